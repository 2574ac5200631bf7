"""When to narrow the smoothing, to compute a bound, and to stop.

The smoothed hinge narrows as the gap closes. Only an objective that a scan of all pairs confirmed
is reported.
"""

from collections.abc import Callable

import numpy as np

from ...._kernels.protocols import Smoothing
from ...._types import Array
from .bound import compute_lower_bound
from .descent import Descent, compute_relative_gap
from .objective import MAX_OFFSET_FRACTION, Iterate, Objective

MIN_GROUP_SIZE = 700  # rows that are paired with each other in the coarsest sample
MIN_GROUP_COUNT = 3
SAMPLE_GROWTH = 6
SAMPLE_NOISE, MIN_SAMPLE_PROGRESS, MAX_SAMPLE_PROGRESS = 0.5, 0.005, 0.5
INITIAL_TOL, TOL_REDUCTION = 0.01, 0.1
PROGRESS_STEPS = 3
MAX_FAILED_SEARCHES = 3
OFFSET_PER_RAMP = 1.2  # the corner's position, relative to the active triplets' mean position
MIN_WIDTH = 1e-9
MAX_BOUND_INTERVAL = 40  # in steps
MIN_PROGRESS_RATIO, MAX_PROGRESS_RATIO = 0.1, 0.4  # from one bound to the next
# Fractions of `tol`
MAX_SMOOTHING_GAP, TARGET_SMOOTHING_GAP = 0.6, 0.35
BOUND_STALL, REFINEMENT_STALL = 0.2, 0.03


class Solver:
    """Minimizes an objective until `best` is within `tol` of `lower_bound`."""

    def __init__(
        self, objective: Objective, tol: float, max_iter: int, report: Callable[[str], None]
    ) -> None:
        self._objective, self._tol, self._max_iter, self._report = objective, tol, max_iter, report
        self._descent, self.lower_bound = Descent(objective, tol), 0.0

    @property
    def best(self) -> Iterate:
        return self._descent.best

    @property
    def n_steps(self) -> int:
        return self._descent.n_steps

    def solve(self, factor: Array) -> bool:
        """Solve the convex problem from `factor`, and return whether the gap reached `tol`."""
        self._start(factor)
        # Closing the gap in stages leaves a useful bound if `max_iter` ends the solve.
        tol = max(self._tol, INITIAL_TOL)
        while self._close_gap(tol) and self._compute_gap() > self._tol:
            tol = max(self._tol, self._compute_gap() * TOL_REDUCTION)
        return self._compute_gap() <= self._tol

    def _close_gap(self, tol: float) -> bool:
        descent = self._descent
        descent.tol = tol
        # The bound's error is proportional to the gradient, and so to the root of the progress.
        max_progress = tol**2
        while self._descend(max_progress, BOUND_STALL * tol, self._max_iter):
            iterate = descent.iterate
            goal = iterate.value - tol * max(iterate.value, 1)
            violations = self._raise_bound(goal)
            if self.lower_bound >= goal:
                descent.scan()
            else:
                descent.add_columns(violations)
                gap = compute_relative_gap(iterate.value, self.lower_bound)
                reduction = min(max((2 * tol / gap) ** 2, MIN_PROGRESS_RATIO), MAX_PROGRESS_RATIO)
                max_progress = min(reduction * self._progress, tol**2)
            self._report_gap()
            if self._compute_gap() <= tol:
                return True
        descent.scan()
        self._raise_bound(descent.best.value - tol * max(descent.best.value, 1))
        self._report_gap()
        return False

    def refine(self, factor: Array) -> bool:
        """Descend from `factor` without raising its rank, and return whether the value stalled."""
        self._start(factor)
        max_progress = REFINEMENT_STALL * self._tol
        while self._descend(max_progress, max_progress, self._max_iter):
            listed_value = self._descent.iterate.value
            self._descent.scan()
            if compute_relative_gap(self.best.value, listed_value) <= max_progress:
                return True
        self._descent.scan()
        return self._n_failed_searches == MAX_FAILED_SEARCHES

    def _start(self, factor: Array) -> None:
        """Approach the minimum on growing samples of the pairs, whose scans are cheap."""
        active_set, descent = self._objective.active_set, self._descent
        n_groups = len(self._objective.rows) // MIN_GROUP_SIZE
        while n_groups >= MIN_GROUP_COUNT:
            active_set.set_group_count(n_groups)
            descent.start(factor)
            self._n_failed_searches = 0
            # The factor overfits a sample that has few pairs for its size.
            noise = SAMPLE_NOISE * factor.size / (len(descent.iterate.hinge.pairs) + 1)
            max_progress = min(max(noise, MIN_SAMPLE_PROGRESS), MAX_SAMPLE_PROGRESS)
            self._descend(max_progress, max_progress, self._max_iter // 2)
            factor, n_groups = descent.iterate.factor, n_groups // SAMPLE_GROWTH
        active_set.set_group_count(1)
        descent.start(factor)
        self._n_failed_searches = 0

    def _descend(self, max_progress: float, max_late_progress: float, max_steps: int) -> bool:
        """Step until the smoothing is narrow enough and the last steps made little progress.

        The limit is `max_progress`, and `max_late_progress` after MAX_BOUND_INTERVAL steps.

        Returns
        -------
        False if it stopped at `max_steps` in all, or because no step lowers the value.
        """
        descent, first_step = self._descent, self.n_steps
        decreases: list[float] = []
        while self.n_steps < max_steps and self._n_failed_searches < MAX_FAILED_SEARCHES:
            decreases.append(descent.take_step())
            self._n_failed_searches = 0 if decreases[-1] else self._n_failed_searches + 1
            if not self.n_steps % 10:
                self._report(f"step {self.n_steps}, objective about {descent.iterate.value:.6g}")
            if decreases[-1] and len(decreases) < PROGRESS_STEPS:
                continue
            self._progress = progress = sum(decreases[-PROGRESS_STEPS:]) if decreases[-1] else 0
            is_late = self.n_steps >= first_step + MAX_BOUND_INTERVAL
            if self._adapt_smoothing(progress):
                decreases.clear()
            elif progress <= (max_late_progress if is_late else max_progress):
                return True
        return False

    def _adapt_smoothing(self, progress: float) -> bool:
        """Change the smoothing if too large a gap would remain at the smoothed minimum."""
        iterate, tol = self._descent.iterate, max(self._descent.tol, 1e-12)
        tangent = float(np.vdot(self._descent.gradient, iterate.factor)) / 2
        dual_value = iterate.push_weight * iterate.hinge.slope_sum + tangent
        gap = compute_relative_gap(iterate.value, dual_value)
        # Far from the smoothed minimum, where `tangent` is 0, the estimate is unreliable.
        noise = max(progress / 2, abs(tangent) / max(iterate.value, 1))
        offset, width, degree = self._objective.smoothing
        if gap <= max(MAX_SMOOTHING_GAP * tol, noise) or width < MIN_WIDTH:
            return False
        # Where every slope is small, the active triplets lie near the start of the ramp. Moving
        # the corner there closes most of the gap, and keeps the curvature low.
        mean_slope = 1 - iterate.hinge.slope_variance / (iterate.hinge.slope_sum or 1)
        fraction = min(OFFSET_PER_RAMP * max(mean_slope, 1e-9) ** (1 / degree), MAX_OFFSET_FRACTION)
        if not 0.7 * offset < fraction * width < 1.4 * offset:
            self._descent.set_smoothing(Smoothing(fraction * width, width, degree))
        else:  # the gap is proportional to a power of the width between 1 and 2
            ratio = min(max((gap / (TARGET_SMOOTHING_GAP * tol)) ** 0.6, 1.5), 3)
            self._descent.set_smoothing(Smoothing(offset / ratio, width / ratio, degree))
        self._n_failed_searches = 0
        return True

    def _raise_bound(self, goal: float) -> Array:
        """Try to raise `lower_bound` to `goal`, and return the violated directions."""
        if self.lower_bound >= goal:
            return np.empty((len(self._objective.pull), 0))
        bound = compute_lower_bound(self._objective, self._descent.compute_dual_iterate(), goal)
        self.lower_bound = max(self.lower_bound, bound.value)
        return bound.violations

    def _compute_gap(self) -> float:
        return compute_relative_gap(self.best.value, self.lower_bound)

    def _report_gap(self) -> None:
        gap = self._compute_gap()
        self._report(f"step {self.n_steps}, objective {self.best.value:.6g}, gap {gap:.2%}")
