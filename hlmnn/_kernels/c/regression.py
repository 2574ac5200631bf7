"""Wraps regression.h."""

import numpy as np

from ..._types import Array
from ..native import get_native_kernels
from ..threads import map_row_ranges


def compute_regression_weights(
    rows: Array, indices: Array, distances: Array, row_ridges: Array, n_threads: int | None
) -> Array:
    native, weights, k = get_native_kernels(), np.empty(indices.shape), indices.shape[1]
    table, to_pointer = native.table, native.to_pointer
    if not 1 <= k <= table.max_regression_neighbors:
        raise ValueError(
            f"indices must have 1 to {table.max_regression_neighbors} columns; got {k}."
        )
    arguments = (
        to_pointer(rows),
        rows.shape[1],
        to_pointer(indices),
        to_pointer(distances),
        k,
        to_pointer(row_ridges),
    )
    out_pointer = to_pointer(weights)
    map_row_ranges(
        lambda start, stop: table.compute_regression_weights(*arguments, start, stop, out_pointer),
        len(indices),
        1500 + 30 * rows.shape[1],
        n_threads,
    )
    return weights
