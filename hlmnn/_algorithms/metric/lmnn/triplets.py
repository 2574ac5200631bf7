"""LMNN's triplets: the scan for impostor pairs, and the hinge loss over a list of them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...._kernels import get_backend
from ...._kernels.blas import multiply_transposed_rows
from ...._kernels.protocols import HingeTerm, Smoothing
from ...._types import Array
from ...common.grouping import sort_rows_by_class
from ...common.targets import build_target_pairs

# A list holds at most the sum of these; a pair takes up to 60 bytes while it is evaluated.
MAX_BASE_PAIRS, MAX_PAIRS_PER_ROW = 2_000_000, 50


class PairList(NamedTuple):
    pairs: Array  # every target pair, then the impostor pairs
    weights: Array | None  # of the impostor pairs; None means 1

    def scale_weights(self, factors: Array) -> PairList:
        return PairList(self.pairs, factors if self.weights is None else factors * self.weights)


def sort_by_class(labels: Array, targets: Array) -> tuple[Array, Array, Array]:
    """Return the row order that groups the classes and, in it, `class_end` and the targets."""
    order = sort_rows_by_class(labels)
    positions = np.full(len(order) + 1, -1)  # the last entry maps a missing target to -1
    positions[order] = np.arange(len(order))
    class_end = np.cumsum(np.bincount(labels), dtype=np.int32)[labels[order]]
    return order, class_end, positions[targets[order]]


def get_max_pairs(n_rows: int) -> int:
    return MAX_BASE_PAIRS + MAX_PAIRS_PER_ROW * n_rows


def iterate_impostor_pairs(
    rows: Array, radii: Array, class_end: Array, n_threads: int | None
) -> Iterator[Array]:
    """Yield every pair of rows of different classes within either's radius, in bounded batches."""
    scan = get_backend().ImpostorScan(rows, radii, class_end, n_threads)
    first, count = 0, len(rows)
    while first < len(rows):
        last = min(first + count, len(rows))
        pairs = scan.find_pairs(first, last, get_max_pairs(len(rows)))
        if pairs is None:
            count = count // 4 or 1
        else:
            yield pairs
            first = last


class Triplets:
    """The triplets (row, target, impostor) of rows that are sorted by class.

    The methods take `points`, the rows as projected by a metric. A triplet's weight is the product
    of the `row_weights` of its row and its impostor.
    """

    def __init__(
        self, class_end: Array, targets: Array, row_weights: Array | None, n_threads: int | None
    ) -> None:
        self._backend, self.n_threads, self.n_rows = get_backend(), n_threads, len(targets)
        self._class_end, self._row_weights = class_end, row_weights
        self._has_target = np.ascontiguousarray(targets >= 0)
        self._has_any_target = self._has_target.any(axis=1)
        self.target_pairs = build_target_pairs(targets)
        self.target_weights = self._has_target.ravel() * (
            1.0 if row_weights is None else np.repeat(row_weights, targets.shape[1])
        )
        self.total_target_weight = float(self.target_weights.sum())

    def compute_total_weight(self) -> float:
        """Return the sum of the weights of all triplets, which is their loss at M = 0."""
        class_weights = np.bincount(self._class_end, self._row_weights)
        impostor_weights = class_weights.sum() - class_weights[self._class_end]
        return float((impostor_weights @ self.target_weights.reshape(self.n_rows, -1)).sum())

    def compute_distances(self, points: Array, pairs: Array) -> Array:
        return self._backend.compute_pair_distances(points, pairs, self.n_threads)

    def compute_scatter(self, rows: Array, pairs: Array, weights: Array) -> Array:
        """Return the weighted sum of the outer products of the pairs' differences."""
        sums = self._backend.sum_pair_differences(rows, pairs, weights)
        return multiply_transposed_rows(rows, sums, self.n_threads)

    def compute_radii(self, points: Array, smoothing: Smoothing) -> Array:
        """Return the distance from each row beyond which an impostor has no smoothed loss."""
        distances = self.compute_distances(points, self.target_pairs).reshape(self.n_rows, -1)
        # Reducing over a short last axis is far slower than this copy.
        return (1 + smoothing.offset + distances.T.copy().max(axis=0)) * self._has_any_target

    def find_impostor_pairs(self, points: Array, radii: Array, n_groups: int = 1) -> Array | None:
        """Return the pairs within either row's radius, or None if they exceed a list's capacity.

        Rows are paired only if their indices are equal modulo `n_groups`, which samples the pairs.
        """
        capacity, group_pairs = get_max_pairs(len(points)), []
        for group in range(n_groups):
            members = slice(group, None, n_groups)
            class_end = (self._class_end[members] - group + n_groups - 1) // n_groups
            scan = self._backend.ImpostorScan(
                np.ascontiguousarray(points[members]),
                np.ascontiguousarray(radii[members]),
                class_end,
                self.n_threads,
            )
            pairs = scan.find_pairs(0, len(class_end), capacity)
            if pairs is None or n_groups == 1:
                return pairs
            capacity -= len(pairs)
            group_pairs.append(pairs * n_groups + group)
        return np.concatenate(group_pairs)

    def find_row_impostors(self, points: Array, row: int, radius: float) -> Array:
        """Return the indices of the rows of other classes within `radius` of one row."""
        others = np.flatnonzero(self._class_end != self._class_end[row])
        pairs = np.stack([np.full(len(others), row), others], axis=1, dtype=np.int32)
        return others[self.compute_distances(points, pairs) <= radius]

    def build_list(self, impostor_pairs: Array) -> PairList:
        weights = self._row_weights
        if weights is not None:
            weights = weights.take(impostor_pairs[:, 0]) * weights.take(impostor_pairs[:, 1])
        return PairList(np.concatenate([self.target_pairs, impostor_pairs]), weights)

    def compute_hinge(self, points: Array, pair_list: PairList, smoothing: Smoothing) -> HingeTerm:
        """Sum over the listed triplets only, which gives at most the loss of all triplets."""
        pairs, weights = pair_list
        distances = self.compute_distances(points, pairs)
        return self._backend.compute_hinge_loss(
            pairs, distances, weights, self._has_target, smoothing
        )

    def sum_all_hinges(
        self, rows: Array, points: Array, smoothing: Smoothing, max_loss: float = np.inf
    ) -> tuple[HingeTerm, Array]:
        """Sum over all triplets in bounded memory, or until the smoothed loss exceeds `max_loss`.

        Returns
        -------
        The term, with only the first batch of pairs, and with infinite losses if it stopped early;
        the gradient of the smoothed loss in the metric of `rows`.
        """
        radii = self.compute_radii(points, smoothing)
        sums, scatter, first_term = np.zeros(4), np.zeros((rows.shape[1], rows.shape[1])), None
        for pairs in iterate_impostor_pairs(points, radii, self._class_end, self.n_threads):
            term = self.compute_hinge(points, self.build_list(pairs), smoothing)
            first_term = first_term or term
            sums += term[:4]
            if sums[1] > max_loss:
                sums[:] = np.inf, np.inf, 0, 0
                break
            scatter += self.compute_scatter(rows, term.pairs, term.slopes)
        return HingeTerm._make([*sums.tolist(), *(first_term or term)[4:]]), scatter
