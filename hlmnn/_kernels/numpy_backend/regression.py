"""Kernel ridge regression among each query's nearest rows."""

import numpy as np

from ..._types import Array
from .blocks import iterate_blocks


def compute_regression_weights(
    rows: Array, indices: Array, distances: Array, row_ridges: Array, n_threads: int | None
) -> Array:
    weights, k = np.empty(indices.shape), indices.shape[1]
    for block in iterate_blocks(len(indices), 4 * k * k):
        # Queries are the last axis, for speed.
        system, differences = np.zeros((2, k, k, block.stop - block.start))
        for column in rows.T:
            features = column[indices[block].T]
            np.subtract(features[:, None], features, out=differences)
            system += np.square(differences, out=differences)
        bandwidth = np.cumsum(distances[block], axis=1)[:, -1] / k + 1e-300
        system = bandwidth / (bandwidth + system) + 1
        system[range(k), range(k)] += row_ridges[indices[block].T]
        values = bandwidth / (bandwidth + distances[block].T) + 1
        # Plain Gaussian elimination, unlike LAPACK's, gives the same bits on every machine.
        for pivot in range(k):
            trailing = slice(pivot + 1, k)
            factors = system[pivot, trailing] * (1 / system[pivot, pivot])
            system[trailing, trailing] -= factors[:, None] * system[pivot, trailing]
            values[trailing] -= factors * values[pivot]
        for pivot in reversed(range(k)):
            values[pivot] /= system[pivot, pivot]
            values[:pivot] -= system[:pivot, pivot] * values[pivot]
        weights[block] = values.T
    return weights
