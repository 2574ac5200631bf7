"""Boosted prototypes: a set of condensed rows that grows where its 1-NN rule misclassifies."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.grouping import group_rows_by_class
from ..common.training_set import TrainingSet, hash_rows
from .synchronization import condense_points

FIRST_ROUND_SHARE = 0.8  # of the budget
INITIAL_SAMPLES_PER_ROW = 4  # which selects 98 % of the rows
ROWS_PER_CANDIDATE = 5  # a single error is often label noise; the mean of its neighborhood is not


class PrototypeSet(NamedTuple):
    points: Array
    labels: Array


class PrototypeBooster:
    """Of equal rows with different classes it uses the heaviest, since 1-NN predicts just one."""

    def __init__(
        self, training_set: TrainingSet, generator: np.random.Generator, n_threads: int | None
    ) -> None:
        rows, labels, weights = training_set[:3]
        hashes = hash_rows(rows)
        order = np.lexsort((-weights, hashes))
        kept = np.sort(order[np.unique(hashes[order], return_index=True)[1]])
        self._rows, self._labels, self._weights = rows[kept], labels[kept], weights[kept]
        self._total_weight = weights.sum()
        self._members = [members for members in group_rows_by_class(self._labels) if len(members)]
        self._generator, self._n_threads = generator, n_threads

    def select_prototypes(
        self,
        budget: int,
        max_rounds: int,
        target_accuracy: float,
        log_progress: Callable[[str], None],
    ) -> tuple[PrototypeSet, int]:
        """Return the prototypes and the number of rounds. `budget` is at least n_classes."""
        initial_size = int(FIRST_ROUND_SHARE * budget) if max_rounds > 1 else budget
        prototypes = self._initialize_prototypes(initial_size)
        error_counts = np.zeros(len(self._rows))
        for n_rounds in range(1, max_rounds + 1):
            distances, nearest = self._find_nearest(prototypes)
            is_misclassified = prototypes.labels[nearest] != self._labels
            accuracy = self._weights[~is_misclassified].sum() / self._total_weight
            size = len(prototypes.labels)
            log_progress(f"round {n_rounds}, {size} prototypes, accuracy {accuracy:.2%}")
            is_accurate = accuracy >= target_accuracy or not is_misclassified.any()
            if n_rounds == max_rounds or size == budget or is_accurate:
                break
            error_counts = (error_counts + 1) * is_misclassified
            candidates = self._sample_candidates(error_counts * self._weights)
            gains = self._compute_gains(candidates, distances, is_misclassified)
            n_added = min((gains > 0).sum(), (budget - size) // 2 or 1)
            best = np.argsort(-gains, kind="stable")[:n_added]
            prototypes = PrototypeSet(
                *(np.concatenate([old, new[best]]) for old, new in zip(prototypes, candidates))
            )
        return prototypes, n_rounds

    def _find_nearest(self, prototypes: PrototypeSet) -> tuple[Array, Array]:
        distances, indices = NeighborSearch(prototypes.points, self._n_threads).query_knn(
            self._rows, 1
        )
        return distances[:, 0], indices[:, 0]

    def _initialize_prototypes(self, size: int) -> PrototypeSet:
        if size >= len(self._rows):
            return PrototypeSet(self._rows, self._labels)
        n_spare, points = max(size - len(self._members), 0), []
        for members in self._members:
            weights = self._weights[members]
            n_samples = INITIAL_SAMPLES_PER_ROW * int(weights.sum())
            sample = members[self._generator.multinomial(n_samples, weights / weights.sum()) > 0]
            max_points = 1 + n_spare * len(members) // len(self._rows)
            rows, weights = self._rows[sample], self._weights[sample]
            points.append(condense_points(rows, weights, max_points, self._n_threads))
        return self._join_classes(points)

    def _sample_candidates(self, priorities: Array) -> PrototypeSet:
        """Sample misclassified rows, and average each with its nearest rows of the same class."""
        n_samples = np.count_nonzero(priorities)
        is_sampled = self._generator.multinomial(n_samples, priorities / priorities.sum()) > 0
        points = []
        for members in self._members:
            rows, count = self._rows[members], min(ROWS_PER_CANDIDATE, len(members))
            nearest = NeighborSearch(rows, self._n_threads).query_knn(
                rows[is_sampled[members]], count
            )[1]
            # A row that has copies supplies several of the `count` itself.
            copies = np.minimum(np.cumsum(self._weights[members][nearest], axis=1), count)
            shares = np.diff(copies, axis=1, prepend=0) / count
            points.append(np.einsum("ij,ijk->ik", shares, rows[nearest]))
        return self._join_classes(points)

    def _compute_gains(
        self, candidates: PrototypeSet, distances: Array, is_misclassified: Array
    ) -> Array:
        """For each candidate: the weight of the errors that it fixes, minus that of new ones."""
        new_distances, nearest = self._find_nearest(candidates)
        changes = is_misclassified.astype(int) - (candidates.labels[nearest] != self._labels)
        gains = changes * self._weights * (new_distances < distances)
        return np.bincount(nearest, gains, len(candidates.labels))

    def _join_classes(self, points: list[Array]) -> PrototypeSet:
        classes = [self._labels[members[0]] for members in self._members]
        return PrototypeSet(np.vstack(points), np.repeat(classes, list(map(len, points))))
