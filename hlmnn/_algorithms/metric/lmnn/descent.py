"""Preconditioned L-BFGS steps on the factor of the metric.

Steps see only the active set, which is trusted only near the factor at which a scan built it. They
use float32 while that is accurate enough; scans use float64.
"""

import numpy as np

from ...._kernels.protocols import Smoothing
from ...._types import Array
from ...common.lbfgs import LBFGSHistory
from .curvature import CurvatureModel, compute_active_variances
from .objective import Iterate, Objective

MAX_BARRIER_COST = 0.25  # as a fraction of the permitted gap
MIN_HISTORY_SIZE, MAX_HISTORY_SIZE = 10, 30
HISTORY_VALUES = 2_000_000  # the limit on the size times n_features^2
INITIAL_STEP_SCALE = 0.5
MIN_FLOAT32_TOL = 1e-4
NEGLIGIBLE_MISS = 0.01  # of a scan's value, as a fraction of the permitted gap
MIN_SCAN_INTERVAL = 10
LIST_ERROR_FRACTION = 0.03
MAX_BACKTRACKS = 12
MAX_TRUST_RADIUS = 0.5  # relative to the norm of the factor
MAX_ACCEPTED_INCREASE = 1.5  # a scan that finds a larger multiple of the best value is rejected
MAX_MODEL_INTERVAL, MAX_VARIANCE_INTERVAL = 12, 30  # in steps
MAX_KEPT_FRACTION = 0.9  # removing fewer columns does not repay its evaluation


def compute_relative_gap(objective: float, lower_bound: float) -> float:
    return (objective - lower_bound) / max(objective, 1)


def _compute_norm(matrix: Array) -> float:
    return float(np.vdot(matrix, matrix)) ** 0.5


class Descent:
    """Holds the current `iterate` and its `gradient`, and `best`, the lowest scanned iterate."""

    iterate: Iterate
    gradient: Array
    best: Iterate

    def __init__(self, objective: Objective, tol: float) -> None:
        self._objective, self.tol = objective, tol
        # A long history suits ill-conditioned problems, but each step reads all of it.
        size = HISTORY_VALUES // len(objective.pull) ** 2
        size = min(max(size, MIN_HISTORY_SIZE), MAX_HISTORY_SIZE)
        self._history = LBFGSHistory(INITIAL_STEP_SCALE, size)
        self._uses_float32, self._trust_radius = tol >= MIN_FLOAT32_TOL, MAX_TRUST_RADIUS
        self._next_model_step = self._next_variance_step = self.n_steps = 0
        self._may_remove_columns, self._n_exact_scans = True, 0

    def start(self, factor: Array) -> None:
        """Start on a new sample of the pairs, at the first factor or at the current one."""
        self.best = self._objective.scan(factor)
        self._move_to_scanned(self.best)

    def take_step(self) -> float:
        """Return the relative decrease of the smoothed value; 0 if the line search failed."""
        if self.n_steps >= self._next_model_step:
            self._update_model()
        self.n_steps += 1
        previous, previous_gradient = self.iterate, self.gradient
        if (trial := self._search_line()) is None:
            self._uses_float32 = False
            self._clear_history()
            self.scan()
            return 0.0
        if self._is_scan_due(trial):
            self.iterate = trial
            is_continuous = self.scan()
        else:
            self._move_to(trial)
            is_continuous = True
        if is_continuous:
            step = self.iterate.factor - previous.factor
            self._history.add_correction_pair(step, self.gradient - previous_gradient)
        return (previous.smoothed_value - trial.smoothed_value) / max(previous.value, 1)

    def scan(self) -> bool:
        """Evaluate all pairs, and return to `best` if the active set missed too much.

        Returns
        -------
        Whether the current factor and its precision remain.
        """
        objective, listed = self._objective, self.iterate
        max_value = MAX_ACCEPTED_INCREASE * self.best.value
        objective.active_set.is_stable = self._n_exact_scans > 0
        scanned = objective.scan(listed.factor, 2 * max_value)
        missed, predicted = scanned.value - listed.value, self._scanned_value - listed.value
        is_accurate = missed <= max(0.3 * predicted, self.tol / 4 * max(listed.value, 1), 0)
        is_accepted = is_accurate or scanned.value < max_value
        is_exact = missed <= NEGLIGIBLE_MISS * self.tol * max(listed.value, 1)
        self._n_exact_scans = self._n_exact_scans + 1 if is_exact else 0
        if is_accurate:
            self._trust_radius = min(2 * self._trust_radius, MAX_TRUST_RADIUS)
        else:
            objective.active_set.retain_pairs(scanned.hinge)
            self._trust_radius /= 2 if is_accepted else 3
        if not is_accepted:
            scanned = objective.scan(self.best.factor)
            self._clear_history()
        if scanned.value < self.best.value:
            self.best = scanned
        self._may_remove_columns = is_accepted  # a removal may have been what the list misjudged
        self._move_to_scanned(scanned)
        return is_accepted and self.iterate.factor.dtype == listed.factor.dtype

    def compute_dual_iterate(self) -> Iterate:
        """Return a nearby iterate whose slopes give a better bound.

        The bound's error is proportional to the gradient, which oscillates from step to step.
        """
        step = self._history.compute_residual_step(self.gradient)
        return self._objective.evaluate(self.iterate.factor - step)

    def set_smoothing(self, smoothing: Smoothing) -> None:
        old, self._objective.smoothing = self._objective.smoothing, smoothing
        factor = self.iterate.factor
        if smoothing.width == old.width:  # a new offset only rescales the smoothed problem
            factor = factor * ((1 + smoothing.offset) / (1 + old.offset)) ** 0.5
        self._history.scale_curvature(old.width / smoothing.width)
        self._move_to(self._objective.evaluate(factor))
        self._next_model_step = 0

    def add_columns(self, violations: Array) -> None:
        """Raise the rank along a bound's `violations`, in which the gradient cannot move."""
        factor = self.iterate.factor
        if factor.shape[1] >= len(factor) or not violations.size:
            return
        columns = self._model.build_columns(factor, violations, self.tol / 3, self._history.scale)
        rank = factor.shape[1]
        transform = np.eye(rank, rank + columns.shape[1], dtype=factor.dtype)
        for scale in (3, 0.5, 0.05) if columns.size else ():
            if self._try_rank_change(np.hstack([factor, scale * columns]), transform):
                break

    def _move_to(self, iterate: Iterate) -> None:
        self.iterate, self.gradient = iterate, self._objective.compute_gradient(iterate)

    def _move_to_scanned(self, scanned: Iterate) -> None:
        if self._uses_float32 and not self._objective.is_float32_accurate(scanned.factor):
            self._uses_float32 = False
            self._clear_history()
        self._move_to(scanned.to_float32() if self._uses_float32 else scanned)
        self._trust_center, self._scanned_value = self.iterate.factor, scanned.value
        # The interval grows with the cost of a scan relative to a step, and while scans agree.
        n_rows, n_features = self._objective.rows.shape
        group_size = n_rows / self._objective.active_set.n_groups
        interval = MIN_SCAN_INTERVAL + 0.3 * group_size / (n_features + 100)
        self._next_scan_step = self.n_steps + interval * (1 + self._n_exact_scans)

    def _clear_history(self) -> None:
        self._history.clear()
        self._next_model_step = 0

    def _is_scan_due(self, trial: Iterate) -> bool:
        drift = _compute_norm(trial.factor - self._trust_center)
        max_drift = 0.8 * self._trust_radius * _compute_norm(self._trust_center)
        # The list's error grows with the decrease since its scan, and soon exceeds a step's gain.
        total_decrease = self._scanned_value - (1 + self.tol) * trial.value
        decrease = self.iterate.smoothed_value - trial.smoothed_value
        is_stale = decrease < LIST_ERROR_FRACTION * total_decrease
        return drift > max_drift or is_stale or self.n_steps >= self._next_scan_step

    def _search_line(self) -> Iterate | None:
        iterate, step = self.iterate, self._history.compute_step(self.gradient)
        slope = float(np.vdot(self.gradient, step))
        if not 0 < slope < np.inf:
            return None
        max_norm = self._trust_radius * _compute_norm(iterate.factor)
        length = min(1, max_norm / (_compute_norm(step) or 1))
        for _ in range(MAX_BACKTRACKS):
            trial = self._objective.evaluate(iterate.factor - length * step, iterate.smoothed_value)
            increase = trial.smoothed_value - iterate.smoothed_value
            if increase < 0:
                return trial
            # The minimum of the parabola through both values, but at least a tenth
            length *= max(0.1, length * slope / 2 / (increase + length * slope or 1))
        return None

    def _update_model(self) -> None:
        """Renew the preconditioner, and remove the columns that are shrinking to 0."""
        step = self.n_steps
        if step >= self._next_variance_step:
            self._variances = compute_active_variances(self._objective, self.iterate)
            self._next_variance_step = step + min(4 + step, MAX_VARIANCE_INTERVAL)
        self._next_model_step = step + min(2 + step // 2, MAX_MODEL_INTERVAL)
        if self._objective.barrier.set_max_cost(MAX_BARRIER_COST * self.tol * self.iterate.value):
            self._move_to(self._objective.evaluate(self.iterate.factor))
        self._build_model()
        transform = self._model.select_columns(self.gradient, self._history.scale)
        if self._may_remove_columns and transform.shape[1] < MAX_KEPT_FRACTION * len(transform):
            self._try_rank_change(self.iterate.factor @ transform, transform)

    def _build_model(self) -> None:
        self._model = CurvatureModel(self._objective, self.iterate, self._variances)
        self._history.precondition = self._model.apply_inverse

    def _try_rank_change(self, factor: Array, transform: Array) -> bool:
        """Move to `factor` unless its value is notably higher. `transform` maps the old columns."""
        max_value = self.iterate.smoothed_value + self.tol / 50 * max(self.iterate.value, 1)
        trial = self._objective.evaluate(factor, max_value)
        if is_accepted := trial.smoothed_value <= max_value:
            self._history.transform_columns(transform)
            self._trust_center = self._trust_center @ transform
            self._move_to(trial)
            self._build_model()
        return is_accepted
