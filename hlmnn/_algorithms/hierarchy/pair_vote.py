"""The hierarchy vote: a close result between overlapping classes is repeated in their metric."""

import functools

import numpy as np

from ..._types import Array
from ..decision.folds import Entries
from ..decision.local_ridge import LocalRidgeVoter, WeightedNeighbors
from ..decision.voting import sum_weights_by_class
from .levels import GLOBAL, Hierarchy, MetricLevel, iterate_query_groups

# Above this difference between the top two class weights, the local metric rarely changes the
# predicted class, so the local vote is skipped.
MAX_LOCAL_VOTE_MARGIN = 0.8


class RidgeLevel(MetricLevel):
    def __init__(
        self,
        entries: Entries,
        classes: Array | None,
        projection: Array,
        ridge: float,
        n_threads: int | None,
    ) -> None:
        super().__init__(entries.rows, entries.labels, classes, projection, n_threads)
        self._weights, self._ridge = entries.weights, ridge

    @functools.cached_property
    def _voter(self) -> LocalRidgeVoter:
        labels, weights = self._labels[self.members], self._weights[self.members]
        return LocalRidgeVoter(self.search, labels, weights, self._ridge)

    def find_weighted_neighbors(self, queries: Array) -> WeightedNeighbors:
        indices, weights = self._voter.find_weighted_neighbors(self.project_rows(queries))
        return WeightedNeighbors(self.members[indices], weights)


class PairVote:
    def __init__(
        self, entries: Entries, hierarchy: Hierarchy, ridge: float, n_threads: int | None
    ) -> None:
        self._labels, self._n_classes = entries.labels, entries.n_classes
        self._global_level = RidgeLevel(entries, None, hierarchy.projection, ridge, n_threads)
        self._local_levels = [
            RidgeLevel(entries, classes, projection, ridge, n_threads)
            for classes, projection in hierarchy.local_metrics
        ]
        self._pair_groups: dict[tuple[int, int], int] = {}
        for group, (classes, _) in enumerate(hierarchy.local_metrics):
            first, second = classes.tolist()
            self._pair_groups[first, second] = self._pair_groups[second, first] = group

    def compute_scores(self, queries: Array) -> Array:
        """Sum the weights by class. After a local vote, the margin is the mean of the two."""
        scores = self._sum_weights(self._global_level.find_weighted_neighbors(queries))
        if self._local_levels:
            groups, first, second, margins = self._find_close_pairs(scores)
            for group, selected in iterate_query_groups(groups):
                local = self._local_levels[group].find_weighted_neighbors(queries[selected])
                is_first = self._labels[local.indices] == first[selected, None]
                signed_weights = np.where(is_first, local.weights, -local.weights)
                changes = (signed_weights.cumsum(axis=1)[:, -1] - margins[selected]) / 4
                scores[selected, first[selected]] += changes
                scores[selected, second[selected]] -= changes
        return scores

    def find_groups(self, queries: Array) -> Array:
        """Return the index of the local metric that each query uses, or GLOBAL."""
        scores = self._sum_weights(self._global_level.find_weighted_neighbors(queries))
        return self._find_close_pairs(scores)[0]

    def find_weighted_neighbors(self, queries: Array) -> WeightedNeighbors:
        """Return the global neighbors and then the local ones, at half weight if both vote."""
        neighbors = self._global_level.find_weighted_neighbors(queries)
        groups, k = (
            self._find_close_pairs(self._sum_weights(neighbors))[0],
            len(neighbors.indices.T),
        )
        indices, weights = (np.pad(array, ((0, 0), (0, k))) for array in neighbors)
        for group, selected in iterate_query_groups(groups):
            local = self._local_levels[group].find_weighted_neighbors(queries[selected])
            columns = slice(k, k + local.indices.shape[1])
            indices[selected, columns], weights[selected, columns] = local
            weights[selected] /= 2
        return WeightedNeighbors(indices, weights)

    def _sum_weights(self, neighbors: WeightedNeighbors) -> Array:
        labels = self._labels[neighbors.indices]
        return sum_weights_by_class(labels, neighbors.weights, self._n_classes)

    def _find_close_pairs(self, scores: Array) -> tuple[Array, Array, Array, Array]:
        """Return each query's group, its top two classes and the margin between them."""
        query_indices, first = np.arange(len(scores)), scores.argmax(axis=1)
        top_scores = scores[query_indices, first]
        scores[query_indices, first] = -np.inf
        second = scores.argmax(axis=1)
        margins = top_scores - scores[query_indices, second]
        scores[query_indices, first] = top_scores
        groups, is_close = np.full(len(scores), GLOBAL), margins < MAX_LOCAL_VOTE_MARGIN
        pairs = zip(first[is_close].tolist(), second[is_close].tolist())
        groups[is_close] = [self._pair_groups.get(pair, GLOBAL) for pair in pairs]
        return groups, first, second, margins
