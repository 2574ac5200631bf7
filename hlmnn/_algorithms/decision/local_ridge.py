"""A vote whose weights come from kernel ridge regression among the query's nearest rows.

Unlike weights that only fall with distance, these discount neighbors that are close to each other,
and follow a boundary's direction between rows. They add up to about 1, and some are negative.
"""

from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._search import NeighborSearch
from ..._types import Array

N_VOTERS = 32
RIDGES = 0.02, 0.1, 0.5, 3.0  # from interpolating the labels to nearly a plain vote


class WeightedNeighbors(NamedTuple):
    """Each query's voting rows. The arrays are (n_queries, k); padding has the weight 0."""

    indices: Array
    weights: Array


class LocalRidgeVoter:
    """A row of weight w has the ridge `ridge` / w, as if it were w copies."""

    def __init__(
        self, search: NeighborSearch, labels: Array, row_weights: Array, ridge: float
    ) -> None:
        self._search, self._labels = search, labels
        self._row_ridges = np.maximum(ridge / row_weights, 1e-9)
        self._compute_weights = get_backend().compute_regression_weights

    def find_weighted_neighbors(self, queries: Array) -> WeightedNeighbors:
        k = min(N_VOTERS, len(self._labels))
        return self.weigh_neighbors(*self._search.query_knn(queries, k))

    def weigh_neighbors(self, distances: Array, indices: Array) -> WeightedNeighbors:
        weights, labels = np.full(indices.shape, 1 / indices.shape[1]), self._labels[indices]
        mixed = (labels != labels[:, :1]).any(axis=1).nonzero()[0]  # the others are unanimous
        if len(mixed):
            search = self._search
            weights[mixed] = self._compute_weights(
                search.rows, indices[mixed], distances[mixed], self._row_ridges, search.n_threads
            )
        return WeightedNeighbors(indices, weights)
