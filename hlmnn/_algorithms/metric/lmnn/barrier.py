"""A log barrier that keeps the metric from collapsing in stiff features.

In a stiff feature, such as a rare category that a row's targets share, a few rows lie very far from
the rest. The minimum then balances a tiny pull against a few steep hinges, and no practical number
of steps finds their slopes well enough for the bound. The barrier keeps the metric larger there, at
a cost below `weight` for each feature, so that these hinges are inactive or vary smoothly.
"""

import numpy as np

from ...._types import Array

MIN_STIFFNESS = 1000.0  # the largest squared value, over the mean squared target difference
MIN_FEATURE_COUNT = 10  # over which the cost is divided


class Barrier:
    """-weight * log det(I + W M W), on the stiff features; W holds their largest magnitudes."""

    def __init__(self, max_squares: Array, total_target_weight: float) -> None:
        # Whitening makes each feature's squared target differences add up to 1.
        self._features = np.flatnonzero(max_squares * total_target_weight > MIN_STIFFNESS)
        self._magnitudes = np.sqrt(max_squares[self._features, None])
        self._identity, self.weight = np.eye(len(self._features)), 0.0

    def set_max_cost(self, max_cost: float) -> bool:
        """Adapt `weight`, and return whether it changed."""
        weight = max_cost / max(len(self._features), MIN_FEATURE_COUNT)
        if not len(self._features) or self.weight / 1.5 <= weight <= self.weight * 1.5:
            return False
        self.weight = weight
        return True

    def compute_value(self, factor: Array) -> float:
        if not self.weight:
            return 0.0
        scaled = self._magnitudes * factor[self._features]
        return -self.weight * float(np.linalg.slogdet(self._identity + scaled @ scaled.T)[1])

    def add_gradient(self, factor: Array, gradient: Array) -> None:
        if self.weight:
            scaled = self._magnitudes * factor[self._features]
            solution = np.linalg.inv(self._identity + scaled @ scaled.T) @ scaled
            gradient[self._features] -= 2 * self.weight * self._magnitudes * solution

    def compute_extents(self, columns: Array) -> Array:
        """Estimate each column's largest squared projection of the stiff features."""
        return np.square(self._magnitudes * columns[self._features]).sum(axis=0)
