"""The kNN vote, defined so that it does not depend on the order of the training rows.

A row of weight w counts as w copies. Rows nearer than the k-th distance vote in full, and the rows
at exactly that distance share the remaining votes.
"""

import functools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._search import NeighborSearch
from ..._types import Array
from ..common.sampling import MAX_BATCH_VALUES
from ..common.training_set import TrainingSet, merge_duplicates
from .voting import break_probability_ties, sum_weights_by_class

WEIGHT_RTOL = 1e-9  # absorbs the rounding in a sum of weights that is k in exact arithmetic
WIDENING_FACTOR = 4

type VoteBatch = tuple[Array | slice, Array, Array | None]  # queries, their voters, the votes


class Voters(NamedTuple):
    """The voting rows of some queries, by distance and then by class; arrays are (n, any width)."""

    query_indices: Array
    distances: Array  # squared
    row_indices: Array
    full_weights: Array  # 0 from the k-th distance on
    tied_weights: Array  # positive only at the k-th distance
    k: int

    def compute_votes(self) -> Array:
        """Return each voter's share, times a factor for each query that keeps integers exact."""
        tied_total = self.tied_weights.sum(axis=1, keepdims=True)
        remaining = np.minimum(self.k - self.full_weights.sum(axis=1, keepdims=True), tied_total)
        return self.full_weights * tied_total + self.tied_weights * remaining


class VoterSearch:
    """Finds all voters of a query. Duplicates are merged, so discrete data stays cheap."""

    def __init__(
        self, search: NeighborSearch, labels: Array, weights: Array | None, k: int
    ) -> None:
        self._search, self._labels, self._weights, self._k = search, labels, weights, k

    @functools.cached_property
    def _merged(self) -> tuple[TrainingSet, NeighborSearch]:
        entries = merge_duplicates(self._search.rows, self._labels, self._weights)
        return entries, NeighborSearch(entries.rows, self._search.n_threads)

    def iterate_voters(
        self, queries: Array, query_indices: Array, exclude_self: bool = False
    ) -> Iterator[Voters]:
        """Yield the voters of queries[query_indices] in batches, in no fixed order.

        With `exclude_self`, the queries are the training rows, each without its own vote.
        """
        (entries, search), k = self._merged, self._k
        n_candidates = 2 * k + 4
        while len(query_indices):
            n_candidates = min(n_candidates, len(entries.rows))
            n_batches = len(query_indices) * 8 * n_candidates // MAX_BATCH_VALUES + 1
            unresolved = []
            for batch in np.array_split(query_indices, min(n_batches, len(query_indices))):
                distances, nearest = search.query_knn(queries[batch], n_candidates)
                weights = entries.weights[nearest]
                if exclude_self:
                    weights -= nearest == entries.entry_indices[batch, None]
                is_before_kth = np.cumsum(weights[:, :-1], axis=1) < k * (1 - WEIGHT_RTOL)
                limits = distances[np.arange(len(batch)), is_before_kth.sum(axis=1), None]
                done = (distances[:, -1] > limits[:, 0]) | (n_candidates == len(entries.rows))
                unresolved.append(batch[~done])
                distances, weights, limits = distances[done], weights[done], limits[done]
                yield Voters(
                    batch[done],
                    distances,
                    entries.row_indices[nearest[done]],
                    weights * (distances < limits),
                    weights * (distances == limits),
                    k,
                )
            query_indices = np.concatenate(unresolved)
            n_candidates *= WIDENING_FACTOR


def find_tied_queries(distances: Array) -> Array:
    """Return the indices of the queries that have two equal distances among their sorted ones."""
    is_tied = distances[:, 1:] == distances[:, :-1]
    return is_tied.any(axis=1).nonzero()[0] if np.count_nonzero(is_tied) else np.empty(0, np.intp)


class KNNRule:
    """A tie between classes goes to the class with the nearest row, and then to the first one."""

    def __init__(
        self,
        search: NeighborSearch,
        labels: Array,
        n_classes: int,
        k: int,
        weights: Array | None = None,
        use_distance_weights: bool = False,
    ) -> None:
        self._search, self._labels, self._n_classes = search, labels, n_classes
        self._k = k if weights is not None else min(k, len(labels))
        self._is_weighted, self._use_distance_weights = weights is not None, use_distance_weights
        self._voter_search = VoterSearch(search, labels, weights, self._k)
        self._backend = get_backend()
        # One more neighbor shows whether the k nearest are the whole vote, as is usual.
        self._n_neighbors = min(k + 1, len(labels))

    def predict_classes(self, queries: Array) -> Array:
        labels, n_classes = self._labels, self._n_classes
        if self._is_weighted or self._use_distance_weights:
            classes, batches = np.empty(len(queries), np.intp), self._iterate_votes(queries)
        else:
            classes, n_undecided = self._vote_among_nearest(queries, self._n_neighbors)
            if n_undecided:  # most ties are short, and need no merged rows
                pending, n_neighbors = (
                    np.flatnonzero(classes < 0),
                    min(2 * self._k + 4, len(labels)),
                )
                classes[pending], n_undecided = self._vote_among_nearest(
                    queries[pending], n_neighbors
                )
            if not n_undecided:
                return classes
            batches = self._iterate_shared_votes(queries, np.flatnonzero(classes < 0))
        for selected, indices, votes in batches:
            classes[selected] = self._backend.select_top_classes(labels, n_classes, indices, votes)
        return classes

    def predict_probabilities(self, queries: Array) -> Array:
        labels, n_classes = self._labels, self._n_classes
        probabilities = np.empty((len(queries), n_classes))
        for selected, indices, votes in self._iterate_votes(queries):
            totals = sum_weights_by_class(labels[indices], votes, n_classes)
            totals /= self._k if votes is None else votes.sum(axis=1, keepdims=True)
            top_classes = self._backend.select_top_classes(labels, n_classes, indices, votes)
            probabilities[selected] = break_probability_ties(totals, top_classes)
        return probabilities

    def _vote_among_nearest(self, queries: Array, n_neighbors: int) -> tuple[Array, int]:
        distances, indices = self._search.query_knn(queries, n_neighbors)
        return self._backend.select_majority_classes(
            self._labels, self._n_classes, distances, indices, self._k
        )

    def _iterate_votes(self, queries: Array) -> Iterator[VoteBatch]:
        """A later batch overrides an earlier one."""
        if self._is_weighted:
            pending = np.arange(len(queries))
        else:
            k = self._k
            distances, indices = self._search.query_knn(queries, self._n_neighbors)
            yield slice(None), indices[:, :k].copy(), self._apply_distances(None, distances[:, :k])
            pending = find_tied_queries(distances)
        if len(pending):
            yield from self._iterate_shared_votes(queries, pending)

    def _iterate_shared_votes(self, queries: Array, query_indices: Array) -> Iterator[VoteBatch]:
        for voters in self._voter_search.iterate_voters(queries, query_indices):
            votes = self._apply_distances(voters.compute_votes(), voters.distances)
            yield voters.query_indices, voters.row_indices, votes

    def _apply_distances(self, votes: Array | None, squared_distances: Array) -> Array | None:
        """Weight by 1 / distance if that is requested. Exact matches then share all the weight."""
        if not self._use_distance_weights:
            return votes
        distances = np.sqrt(squared_distances)
        ones = np.ones(distances.shape)
        factors = np.divide(distances[:, :1], distances, out=ones, where=distances > 0)
        return factors if votes is None else votes * factors
