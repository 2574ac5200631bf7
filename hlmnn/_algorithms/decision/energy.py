"""The energy rule: predict the class whose label for the query raises LMNN's objective least."""

import functools
from types import EllipsisType

import numpy as np

from ..._kernels import compute_exact_distances, get_backend
from ..._search import NeighborSearch, group_matches_by_query
from ..._types import Array, SearchResult
from ..common.grouping import ClassSearch
from ..common.sampling import apply_in_batches, sample_row_indices
from ..common.targets import build_target_pairs
from ..common.training_set import count_copies, merge_duplicates
from .scoring import ScoringRule, fit_inverse_temperature
from .voting import sum_weights_by_class

NEGLIGIBLE_LOG_ODDS = 14.0  # about one in a million
MAX_CALIBRATION_ROWS = 300
MAX_EXTRA_NEIGHBORS = 200
NO_ROW = -1

type Cells = tuple[Array, Array] | EllipsisType  # an index into (queries, classes) arrays


class EnergyRule(ScoringRule):
    """A distant class's hinges involve nearly every row, so its energy is only bounded from below.

    A row of weight w counts as w copies, and duplicates are merged. A metric whose targets were
    distinct rows has no margin between a row's copies and their neighbors. With
    `has_distinct_targets`, k or more copies of a query therefore decide its class by vote.
    """

    def __init__(
        self,
        rows: Array,
        labels: Array,
        weights: Array | None,
        targets: Array,
        k: int,
        push_weight: float,
        has_distinct_targets: bool,
        n_threads: int | None,
    ) -> None:
        pairs = build_target_pairs(targets)
        distances = compute_exact_distances(rows, pairs[:, 0], rows, pairs[:, 1]).reshape(
            targets.shape
        )
        margins = distances + (targets >= 0)
        entries = merge_duplicates(np.hstack([rows, margins]), labels, weights)
        rows, labels = rows[entries.row_indices], entries.labels
        super().__init__(rows, labels, 4 * k + MAX_EXTRA_NEIGHBORS + len(rows) // 4, n_threads)
        self._k, self._push_weight, self._weights = k, push_weight, entries.weights
        self._margins = np.ascontiguousarray(margins[entries.row_indices].T)
        self._search = NeighborSearch(rows, n_threads, row_radii=self._margins.max(axis=0))
        self._n_classes = len(self._class_sizes)
        self._lets_copies_vote = has_distinct_targets and entries.weights.max() > 1
        # Each copy of a row can be one of the query's targets.
        self._copy_counts = count_copies(entries.weights, k)
        self._copies = np.repeat(np.arange(len(rows)), self._copy_counts)
        self._class_copy_counts = np.bincount(labels[self._copies])
        self._target_search = ClassSearch(rows[self._copies], labels[self._copies], n_threads)

    def compute_scores(self, queries: Array, for_probabilities: bool) -> Array:
        exact_range = NEGLIGIBLE_LOG_ODDS / self.inverse_temperature if for_probabilities else 0
        scores = -self.compute_energies(queries, exact_range)
        if self._lets_copies_vote:
            copies = self._search.query_radius(queries, np.zeros(len(queries)))
            cells = copies.queries * self._n_classes + self._labels[copies.rows]
            votes = np.bincount(cells, self._weights[copies.rows], scores.size).reshape(
                scores.shape
            )
            is_decided = votes.sum(axis=1) >= self._k
            scale = self.inverse_temperature if for_probabilities else 1
            scores[is_decided] = np.log(votes[is_decided] + 1e-30) / scale
        return scores

    @functools.cached_property
    def inverse_temperature(self) -> float:  # type: ignore[override]
        """Fitted on training rows that are each held out in turn."""
        held_out = sample_row_indices(len(self._labels), MAX_CALIBRATION_ROWS)
        held_out = held_out[self._class_sizes[self._labels[held_out]] > 1]
        # About one row's pull and hinges.
        unit = self._k * (1 + self._push_weight * self._k * float(self._weights.mean()))
        if not len(held_out):
            return 1 / unit
        exact_range, candidates = 10 * unit, np.geomspace(1e-4, 1e3, 43) / unit
        while True:  # until the classes beyond exact_range have negligible probability
            compute = functools.partial(self._compute_held_out_energies, exact_range=exact_range)
            energies = apply_in_batches(compute, held_out, self._values_per_query)
            excess = np.minimum(energies - energies.min(axis=1, keepdims=True), exact_range)
            factor = fit_inverse_temperature(-excess, self._labels[held_out], candidates)
            if factor * exact_range >= NEGLIGIBLE_LOG_ODDS:
                return factor
            exact_range = 2 * NEGLIGIBLE_LOG_ODDS / factor

    def _compute_held_out_energies(self, held_out: Array, exact_range: float) -> Array:
        return self.compute_energies(self._rows[held_out], exact_range, held_out)

    def compute_energies(
        self, queries: Array, exact_range: float, held_out: Array | None = None
    ) -> Array:
        """Return (queries, classes): exact to `exact_range` above the minimum, and bounds beyond.

        `held_out` gives an entry to exclude for each query.
        """
        all_queries, k, push_weight = np.arange(len(queries)), self._k, self._push_weight
        n_targets = np.tile(self._class_copy_counts, (len(queries), 1))
        if held_out is None:
            held_out = np.full(len(queries), NO_ROW)
        else:
            n_targets[all_queries, self._labels[held_out]] -= self._copy_counts[held_out]
        np.minimum(n_targets, k, out=n_targets)
        # Each neighbor adds at least k hinges of 1 to the bound of a class that has no neighbor.
        n_neighbors = 4 * k + int(min(exact_range / (k * push_weight), MAX_EXTRA_NEIGHBORS))
        result = self._search.query_row_radii(queries, min(n_neighbors, len(self._labels)))
        caused_hinges = push_weight * self._sum_caused_hinges(result, held_out)
        min_pull, other_weights, other_distances = self._sum_neighbors(result, held_out, n_targets)

        def compute_energy(cells: Cells, pull: Array, hinges: Array) -> Array:
            return k / n_targets[cells] * (pull + push_weight * hinges) + caused_hinges[cells]

        def compute_lower_bound(cells: Cells, pull: Array) -> Array:
            """Use only the neighbors, and take the hinge of their sum."""
            count = n_targets[cells]
            excess = other_weights[cells] * (count + pull) - count * other_distances[cells]
            return compute_energy(cells, pull, np.maximum(excess, 0))

        def refine_energies(selected: Array, labels: Array, upper_bounds: Array) -> None:
            """Find the targets, and then the hinges where the bound is within upper_bounds."""
            pull, margins = self._find_query_targets(queries[selected], labels, held_out[selected])
            energies[selected, labels] = bounds = compute_lower_bound((selected, labels), pull)
            kept = bounds <= upper_bounds[selected]
            selected, labels = selected[kept], labels[kept]
            hinges = self._sum_query_hinges(queries, held_out, selected, labels, margins[kept])
            energies[selected, labels] = compute_energy((selected, labels), pull[kept], hinges)

        energies = compute_lower_bound(..., min_pull)
        best_classes = energies.argmin(axis=1)
        refine_energies(all_queries, best_classes, np.full(len(queries), np.inf))
        upper_bounds = energies[all_queries, best_classes] * (1 + 1e-9) + exact_range
        is_candidate = energies <= upper_bounds[:, None]
        is_candidate[all_queries, best_classes] = False
        selected, labels = np.nonzero(is_candidate)
        refine_energies(selected, labels, upper_bounds)
        return energies

    def _sum_caused_hinges(self, result: SearchResult, held_out: Array) -> Array:
        """For each class: the hinges that the query causes as an impostor of the other classes."""
        # Sorted, so that the sums do not depend on the index that found the rows.
        offsets, distances, rows = group_matches_by_query(
            result.matches, len(held_out), self._n_threads
        )
        queries = np.repeat(np.arange(len(held_out)), np.diff(offsets))
        hinges = sum(np.maximum(margin[rows] - distances, 0) for margin in self._margins)
        hinges *= self._weights[rows] * (rows != held_out[queries])
        shape = len(held_out), self._n_classes
        cells = queries * self._n_classes + self._labels[rows]
        totals = np.bincount(cells, hinges, shape[0] * shape[1]).reshape(shape)
        return totals.sum(axis=1, keepdims=True) - totals

    def _sum_neighbors(
        self, result: SearchResult, held_out: Array, n_targets: Array
    ) -> tuple[Array, Array, Array]:
        """For each class: a bound on its pull, and the other classes' weight and distance sums."""
        labels, is_used = self._labels[result.indices], result.indices != held_out[:, None]
        copies, weights = self._copy_counts[result.indices], self._weights[result.indices]
        counts, pull, weights, distances = (
            sum_weights_by_class(labels, is_used * values, self._n_classes)
            for values in (copies, copies * result.distances, weights, weights * result.distances)
        )
        min_pull = (pull + (n_targets - counts) * result.distances[:, -1:]) * (counts <= n_targets)
        return (
            min_pull,
            weights.sum(axis=1, keepdims=True) - weights,
            distances.sum(axis=1, keepdims=True) - distances,
        )

    def _find_query_targets(
        self, queries: Array, labels: Array, held_out: Array
    ) -> tuple[Array, Array]:
        """Return the pull and the margins that each query would have in its class."""
        n_extra = self._copy_counts[held_out[held_out != NO_ROW]].max(initial=0)
        distances, copies = self._target_search.query_knn(queries, labels, int(self._k + n_extra))
        if n_extra:
            is_held_out = self._copies[copies] == held_out[:, None]
            distances = np.sort(np.where(is_held_out, np.inf, distances))[:, : self._k]
        is_present = distances < np.inf
        pull = np.where(is_present, distances, 0).sum(axis=1)
        return pull, np.where(is_present, distances + 1, 0)

    def _sum_query_hinges(
        self, queries: Array, held_out: Array, selected: Array, labels: Array, margins: Array
    ) -> Array:
        """For each selected query and label. One search serves all of a query's labels."""
        distinct, positions = np.unique(selected, return_inverse=True)
        radii = np.zeros(len(distinct))
        np.maximum.at(radii, positions, margins.max(axis=1))
        matches = self._search.query_radius(queries[distinct], radii)
        if (held_out != NO_ROW).any():
            matches = matches.select(matches.rows != held_out[distinct][matches.queries])
        offsets, distances, rows = group_matches_by_query(matches, len(distinct), self._n_threads)
        ranges = offsets[positions], offsets[positions + 1]
        neighbors = distances, self._labels[rows], self._weights[rows]
        return get_backend().sum_impostor_hinges(
            margins, labels, ranges, neighbors, self._n_threads
        )
