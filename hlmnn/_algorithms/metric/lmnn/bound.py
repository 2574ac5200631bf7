"""A lower bound on LMNN's minimum, from the slopes of the smoothed hinge.

Take any weights 0 <= a_t <= push_weight on triplets, and let H be the sum of
a_t (v_il v_il' - v_ij v_ij'), where v are differences of rows. With C the matrix of the pull term,
sum(a_t) / max(1, largest eigenvalue of C^-1/2 H C^-1/2) is at most the minimum. The slopes at any
iterate, on any list of pairs and for any margin, are such weights.
"""

from typing import NamedTuple

import numpy as np

from ...._kernels.protocols import HingeTerm, Smoothing
from ...._types import Array
from .curvature import estimate_margin_density
from .descent import compute_relative_gap
from .objective import Iterate, Objective
from .triplets import PairList

MAX_REPAIRS, MAX_MARGIN_REDUCTIONS = 6, 3
REPAIR_OVERSHOOT = 2.0
MARGIN_OVERSHOOT = 1.3
MAX_MARGIN_REDUCTION = 0.5
MIN_VIOLATION_FRACTION = 0.2  # of the gap between the iterate and the goal


class Bound(NamedTuple):
    value: float
    # The eigenvectors whose eigenvalue is above 1, as columns scaled by sqrt(eigenvalue - 1).
    # The objective falls if the metric grows along them.
    violations: Array
    max_eigenvalue: float
    hinge: HingeTerm  # its slopes are the weights
    pair_list: PairList | None  # that gave `hinge`; None for the iterate's own term


def compute_lower_bound(objective: Objective, iterate: Iterate, goal: float) -> Bound:
    """Return a bound, computed in float64, that is repaired while it may yet reach `goal`.

    An eigenvalue above 1 divides the whole sum. A repair instead lowers only some of the weights.
    """
    search = BoundSearch(objective, iterate, goal)
    violations = search.best.violations
    if iterate.scatter is None:
        search.reduce_violating_weights()
        search.reduce_margin()
    return search.best._replace(violations=violations)


class BoundSearch:
    """Tries other weights on the iterate's active pairs, and keeps the `best` bound."""

    def __init__(self, objective: Objective, iterate: Iterate, goal: float) -> None:
        self._objective, self._iterate, self._goal = objective, iterate, goal
        gap = max(compute_relative_gap(iterate.value, goal), 0)
        self._min_violation = MIN_VIOLATION_FRACTION * gap
        self._pairs = iterate.hinge.pairs[: np.count_nonzero(iterate.hinge.slopes <= 0)]
        self.best = self._compute_bound(iterate.hinge, None)

    def reduce_violating_weights(self) -> None:
        """Lower the weights of the pairs along the violations, which is cheap if they are small."""
        objective, pairs, bound = self._objective, self._pairs, self.best
        for n_remaining in reversed(range(MAX_REPAIRS)):
            if (previous_value := self.best.value) >= self._goal or not bound.violations.size:
                break
            directions = bound.violations * objective.pull[:, None] ** -0.5
            lengths = objective.triplets.compute_distances(objective.rows @ directions, pairs)
            slopes = -self._iterate.push_weight * bound.hinge.slopes[: len(pairs)]
            total_violation = np.square(np.square(bound.violations).sum(axis=0)).sum()
            step = REPAIR_OVERSHOOT * total_violation / (slopes @ np.square(lengths) or 1)
            factors = np.maximum(1 - step * lengths, 0)
            if slopes @ factors < self._goal:
                break
            pair_list = self._get_pair_list(bound).scale_weights(factors)
            bound = self._try_weights(pair_list, objective.smoothing)
            if (bound.value - previous_value) * n_remaining < self._goal - self.best.value:
                break

    def reduce_margin(self) -> None:
        """Take the slopes for a smaller margin, which lowers all eigenvalues in the metric's range.

        That costs a share of the pull term alone. Where classes overlap, it is a small part of the
        objective.
        """
        iterate, bound, reduction = self._iterate, self.best, 0.0
        offset, width, degree = self._objective.smoothing
        density = iterate.push_weight * estimate_margin_density(iterate.hinge, width)
        for _ in range(MAX_MARGIN_REDUCTIONS):
            cost = MARGIN_OVERSHOOT * (bound.max_eigenvalue - 1) * iterate.pull_term
            reduction += cost / density
            slack = iterate.push_weight * bound.hinge.slope_sum - self._goal
            if self.best.value >= self._goal or cost > slack or reduction > MAX_MARGIN_REDUCTION:
                break
            smoothing = Smoothing(offset - reduction, width, degree)
            previous, bound = bound, self._try_weights(self._get_pair_list(bound), smoothing)
            if bound.max_eigenvalue - 1 > 0.7 * (previous.max_eigenvalue - 1):
                break

    def _get_pair_list(self, bound: Bound) -> PairList:
        return bound.pair_list or self._objective.triplets.build_list(self._pairs)

    def _try_weights(self, pair_list: PairList, smoothing: Smoothing) -> Bound:
        hinge = self._objective.triplets.compute_hinge(self._iterate.points, pair_list, smoothing)
        bound = self._compute_bound(hinge, pair_list)
        if bound.value > self.best.value:
            self.best = bound
        return bound

    def _compute_bound(self, hinge: HingeTerm, pair_list: PairList | None) -> Bound:
        objective, push_weight = self._objective, self._iterate.push_weight
        scatter, scales = self._iterate.scatter, objective.pull**-0.5
        if scatter is None:
            scatter = objective.triplets.compute_scatter(objective.rows, hinge.pairs, hinge.slopes)
        eigenvalues, vectors = np.linalg.eigh(scatter * np.outer(-push_weight * scales, scales))
        is_violated, max_eigenvalue = eigenvalues > 1 + self._min_violation, float(eigenvalues[-1])
        return Bound(
            push_weight * hinge.slope_sum / max(max_eigenvalue, 1),
            vectors[:, is_violated] * np.sqrt(eigenvalues[is_violated] - 1),
            max_eigenvalue,
            hinge,
            pair_list,
        )
