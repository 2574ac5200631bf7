"""The solver's problem. Over the factor L, of shape (n_features, rank), with M = L L', minimize

    sum(pull * diagonal(M))  +  push_weight * sum over triplets of max(0, 1 + d_ij - d_il).

The solver differentiates a smoothed hinge, and sums it over an active set of impostor pairs.
"""

import dataclasses
from functools import cached_property

import numpy as np

from ...._kernels import get_backend
from ...._kernels.blas import multiply_rows, multiply_transposed_rows
from ...._kernels.protocols import HingeTerm, Smoothing
from ...._types import Array
from .active_set import ActiveSet
from .barrier import Barrier
from .triplets import Triplets

MAX_WIDTH, WIDTH_SCALE = 0.6, 4.0
# The smoothed slope is cubic and starts up to this fraction of the width before the corner. Small
# dual weights, which rare categories need, then vary smoothly too.
MAX_OFFSET_FRACTION = 0.7
MAX_FLOAT32_NORM = 1e3  # of a projected row; its rounding error must stay far below the margin


@dataclasses.dataclass(frozen=True, slots=True)
class Iterate:
    """A factor and the objective there. `factor` and `points` are float32 or float64."""

    factor: Array
    points: Array  # the rows times the factor
    value: float
    pull_term: float
    smoothed_value: float  # with the smoothed hinge and the barrier
    push_weight: float  # it converts the sums and slopes of `hinge` to the objective's
    hinge: HingeTerm
    # Set if the active pairs were too many to store: the scatter of all of them, weighted by their
    # slopes. `hinge` then has the complete sums, but only the first batch of pairs.
    scatter: Array | None

    def to_float32(self) -> Iterate:
        factor, points = self.factor.astype(np.float32), self.points.astype(np.float32)
        return dataclasses.replace(self, factor=factor, points=points)


class Objective:
    """The objective of centered `rows`, with the current `smoothing` of the hinge."""

    def __init__(self, rows: Array, pull: Array, triplets: Triplets, push_weight: float) -> None:
        self.rows, self.pull, self.triplets = rows, pull, triplets
        self._push_weight = push_weight
        # Distances concentrate as features are added, so a fixed width would span ever more pairs.
        width = min(WIDTH_SCALE / len(pull) ** 0.5, MAX_WIDTH)
        self.smoothing = Smoothing(MAX_OFFSET_FRACTION * width, width, 3)
        self.active_set = ActiveSet(triplets, len(pull))
        self._max_squares = np.square(np.maximum(rows.max(axis=0), -rows.min(axis=0)))
        self.barrier = Barrier(self._max_squares, triplets.total_target_weight)

    @cached_property
    def _float32_rows(self) -> Array:
        return self.rows.astype(np.float32)

    def get_rows(self, factor: Array) -> Array:
        """Return the rows in the precision of `factor`."""
        return self._float32_rows if factor.dtype == np.float32 else self.rows

    def is_float32_accurate(self, factor: Array) -> bool:
        return bool((self._max_squares @ np.square(factor)).sum() < MAX_FLOAT32_NORM**2)

    def evaluate(self, factor: Array, max_value: float = np.inf) -> Iterate:
        """Evaluate on the active set. A smoothed value above `max_value` may become infinity."""
        points = multiply_rows(self.get_rows(factor), factor, self.triplets.n_threads)
        return self._evaluate_points(factor, points, max_value)

    def scan(self, factor: Array, max_value: float = np.inf) -> Iterate:
        """Evaluate all triplets in float64, and rebuild the active set unless it is complete."""
        factor = factor.astype(np.float64)
        points = multiply_rows(self.rows, factor, self.triplets.n_threads)
        if self.active_set.is_complete(factor, points):
            return self._evaluate_points(factor, points, max_value)
        self.active_set.rebuild(factor, points, self.smoothing)
        iterate = self._evaluate_points(factor, points, max_value)
        self.active_set.adapt_radii(iterate.hinge)
        return iterate

    def _evaluate_points(self, factor: Array, points: Array, max_value: float) -> Iterate:
        pull_term = float(self.pull @ np.einsum("ij,ij->i", factor, factor, dtype=np.float64))
        push_weight = self._push_weight * self.active_set.n_groups
        if (pair_list := self.active_set.pair_list) is not None:
            hinge, scatter = self.triplets.compute_hinge(points, pair_list, self.smoothing), None
        else:
            max_loss = (max_value - pull_term) / push_weight
            hinge, scatter = self.triplets.sum_all_hinges(
                self.rows, points.astype(np.float64, copy=False), self.smoothing, max_loss
            )
        value = pull_term + push_weight * hinge.loss
        smoothed_value = pull_term + push_weight * hinge.smoothed_loss
        smoothed_value += self.barrier.compute_value(factor)
        return Iterate(
            factor, points, value, pull_term, smoothed_value, push_weight, hinge, scatter
        )

    def compute_gradient(self, iterate: Iterate) -> Array:
        """Return the gradient of the smoothed value in the factor."""
        factor, hinge = iterate.factor, iterate.hinge
        if iterate.scatter is None:
            sums = get_backend().sum_pair_differences(iterate.points, hinge.pairs, hinge.slopes)
            gradient = multiply_transposed_rows(
                self.get_rows(factor), sums, self.triplets.n_threads
            )
        else:
            gradient = (iterate.scatter @ factor).astype(factor.dtype)
        gradient *= 2 * iterate.push_weight
        gradient += (2 * self.pull).astype(factor.dtype)[:, None] * factor
        self.barrier.add_gradient(factor, gradient)
        return gradient
