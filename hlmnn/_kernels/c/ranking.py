"""Wraps ranking.h."""

import numpy as np

from ..._types import Array
from ..native import get_native_kernels
from ..threads import map_row_ranges


def sort_groups(offsets: Array, distances: Array, indices: Array, n_threads: int | None) -> None:
    native, n_groups = get_native_kernels(), len(offsets) - 1
    offsets_pointer, *entries = map(native.to_pointer, (offsets, distances, indices))
    map_row_ranges(
        lambda start, stop: native.table.sort_groups(offsets_pointer, start, stop, *entries),
        n_groups,
        5 + 30 * len(distances) / max(n_groups, 1),
        n_threads,
    )


def select_top_classes(
    labels: Array, n_classes: int, indices: Array, weights: Array | None
) -> Array:
    native = get_native_kernels()
    to_pointer, top_classes = native.to_pointer, np.empty(len(indices), np.intp)
    native.table.select_top_classes(
        to_pointer(labels),
        to_pointer(indices),
        to_pointer(weights),
        *indices.shape,
        to_pointer(np.empty(n_classes)),
        to_pointer(top_classes),
    )
    return top_classes


def select_majority_classes(
    labels: Array, n_classes: int, distances: Array, indices: Array, k: int
) -> tuple[Array, int]:
    native = get_native_kernels()
    to_pointer, top_classes = native.to_pointer, np.empty(len(indices), np.intp)
    n_undecided = native.table.select_majority_classes(
        to_pointer(labels),
        to_pointer(distances),
        to_pointer(indices),
        *indices.shape,
        k,
        to_pointer(np.empty(n_classes)),
        to_pointer(top_classes),
    )
    return top_classes, n_undecided
