"""Wraps pairs.h and hinge.h."""

import numpy as np

from ..._types import Array
from ..native import allocate_aligned_zeros, get_native_kernels, round_up
from ..protocols import HingeTerm, Smoothing
from ..threads import map_row_ranges


def _estimate_pair_ns(rows: Array) -> float:
    return 1.5 + rows.shape[1] * rows.itemsize / 100


def compute_pair_distances(rows: Array, pairs: Array, n_threads: int | None) -> Array:
    native, out = get_native_kernels(), np.empty(len(pairs))
    table, is_float32 = native.table, rows.dtype == np.float32
    kernel = table.compute_float_pair_distances if is_float32 else table.compute_pair_distances
    arguments = native.to_pointer(rows), rows.shape[1], native.to_pair_pointer(pairs)
    out_pointer = native.to_pointer(out)
    map_row_ranges(
        lambda start, stop: kernel(*arguments, start, stop, out_pointer),
        len(pairs),
        _estimate_pair_ns(rows),
        n_threads,
    )
    return out


def sum_pair_differences(rows: Array, pairs: Array, weights: Array) -> Array:
    native, (n_rows, n_features) = get_native_kernels(), rows.shape
    table, is_float32 = native.table, rows.dtype == np.float32
    kernel = table.add_float_pair_differences if is_float32 else table.add_pair_differences
    stride = round_up(n_features, table.lanes * 8 // rows.itemsize)
    sums = allocate_aligned_zeros(n_rows * stride, rows.dtype.type).reshape(n_rows, stride)
    arguments = native.to_pointer(rows), n_features, native.to_pair_pointer(pairs)
    weights_pointer, sums_pointer = native.to_pointer(weights), native.to_pointer(sums)
    # One thread, because the pairs share rows of `sums`. The ranges let Ctrl-C interrupt.
    map_row_ranges(
        lambda start, stop: kernel(*arguments, weights_pointer, start, stop, sums_pointer),
        len(pairs),
        _estimate_pair_ns(rows) / 20,
        1,
    )
    return sums[:, :n_features]


def compute_hinge_loss(
    pairs: Array,
    distances: Array,
    weights: Array | None,
    has_target: Array,
    smoothing: Smoothing,
) -> HingeTerm:
    native, (n_rows, k) = get_native_kernels(), has_target.shape
    scratch = allocate_aligned_zeros(n_rows * (2 * round_up(k, native.table.lanes) + 1), np.float64)
    active_pairs, slopes = np.empty_like(pairs), np.empty(len(pairs))
    sums = native.table.compute_hinge_loss(
        native.to_pair_pointer(pairs),
        native.to_pointer(distances),
        native.to_pointer(weights),
        len(pairs),
        native.to_pointer(has_target.view(np.uint8)),
        n_rows,
        k,
        *smoothing,
        native.to_pointer(scratch),
        native.to_pair_pointer(active_pairs),
        native.to_pointer(slopes),
    )
    return HingeTerm(
        sums.loss,
        sums.smoothed_loss,
        sums.slope_sum,
        sums.slope_variance,
        active_pairs[: sums.n_active_pairs],
        slopes[: sums.n_active_pairs],
    )


def sum_impostor_hinges(
    margins: Array,
    labels: Array,
    ranges: tuple[Array, Array],
    neighbors: tuple[Array, Array, Array],
    n_threads: int | None,
) -> Array:
    native, (n_rows, k), out = get_native_kernels(), margins.shape, np.empty(len(labels))
    arguments = (
        native.to_pointer(margins),
        k,
        *map(native.to_pointer, (labels, *ranges, *neighbors)),
    )
    out_pointer = native.to_pointer(out)
    map_row_ranges(
        lambda start, stop: native.table.sum_impostor_hinges(*arguments, start, stop, out_pointer),
        n_rows,
        5 + k * (ranges[1] - ranges[0]).sum() / max(n_rows, 1),
        n_threads,
    )
    return out
