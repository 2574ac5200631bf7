"""Projections, distance matrices and the maximum absolute value."""

import numpy as np

from ..._types import Array
from .blocks import iterate_blocks
from .distances import DistanceExpansion, compute_exact_distances, find_nonzero


def compute_max_abs(values: Array) -> float:
    max_abs = float(max(values.max(initial=0), -values.min(initial=0)))
    return max_abs if max_abs < np.inf else np.inf


def is_within_bounds(rows: Array, lower_bounds: Array, upper_bounds: Array) -> bool:
    return bool(((rows >= lower_bounds) & (rows <= upper_bounds)).all())


class Projector:
    def __init__(self, matrix: Array) -> None:
        self._columns = matrix.T.copy()

    def __call__(self, rows: Array, n_threads: int | None, n_columns: int = 0) -> Array:
        n_components = self._columns.shape[1]
        out = np.zeros((len(rows), n_columns or n_components))
        for block in iterate_blocks(len(rows), 4 * n_components):
            sums = out[block, :n_components]
            for values, column in zip(rows[block].T, self._columns):
                sums += values[:, None] * column
        return out


def compute_distance_matrix(
    queries: Array, rows: Array, squared: bool, out: Array, n_threads: int | None
) -> None:
    expansion = DistanceExpansion(rows, is_lower_bound=False)
    for block in iterate_blocks(len(queries), len(rows), 16):
        distances, norms = expansion.compute_distances(queries[block])
        cancellation_threshold = (
            1.1e10 * expansion.relative_error * (norms[:, None] + expansion.norms)
        )
        i, j = find_nonzero(distances <= cancellation_threshold)
        distances[i, j] = compute_exact_distances(queries[block], i, rows, j)
        out[block] = distances if squared else np.sqrt(distances)
