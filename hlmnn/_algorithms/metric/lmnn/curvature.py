"""An approximate Hessian, which preconditions the solver's steps and adapts the factor's rank."""

import numpy as np

from ...._kernels import get_backend
from ...._kernels.protocols import HingeTerm
from ...._types import Array
from .objective import Iterate, Objective

DAMPING = 1.5  # the curvature of the terms that are linear in the metric
VARIANCE_RIDGE = 0.1  # relative to the variance of the target differences
CURVATURE_PER_SLOPE_VARIANCE = 28 / 3  # 1 / the integral of u^3 (1 - u^3) over [0, 1]
# Limits on removing columns, since a column that is missing later regrows slowly
MAX_REMOVED_FRACTION = 0.35
MAX_REMOVED_EXTENT = 10.0  # a squared distance, of which the margin is 1
MIN_REMOVAL_SLOPE = 0.02  # relative to the slope of the pull term
MIN_RELATIVE_EIGENVALUE = 1e-12


def estimate_margin_density(hinge: HingeTerm, width: float) -> float:
    """Return the weight of the triplets near the hinge's corner, for each unit of excess."""
    return (1 + CURVATURE_PER_SLOPE_VARIANCE * hinge.slope_variance) / width


def compute_active_variances(objective: Objective, iterate: Iterate) -> Array:
    """Return each feature's mean squared difference over the active pairs, weighted by slope."""
    rows, weights = objective.get_rows(iterate.factor), np.abs(iterate.hinge.slopes)
    weights *= 2 / (weights.sum() or 1)
    sums = get_backend().sum_pair_differences(rows, iterate.hinge.pairs, weights)
    ridge = VARIANCE_RIDGE / max(objective.triplets.total_target_weight, 1)
    return np.maximum(np.einsum("ij,ij->j", rows, sums), 0) + ridge


class CurvatureModel:
    """The Hessian in the factor L, as DAMPING + weight * (S kron L' S L), with S diagonal.

    S holds the `variances`. The Kronecker term comes from the triplets in the smoothed part of the
    hinge, and makes the steps of small columns as effective as those of large ones.
    """

    def __init__(self, objective: Objective, iterate: Iterate, variances: Array) -> None:
        self._factor, self._pull, self._barrier = iterate.factor, objective.pull, objective.barrier
        self._variances = variances = variances.astype(iterate.factor.dtype)
        density = estimate_margin_density(iterate.hinge, objective.smoothing.width)
        self._weight = 2 * iterate.push_weight * density
        eigenvalues, self._rotation = np.linalg.eigh(self._factor.T * variances @ self._factor)
        self._eigenvalues = np.maximum(eigenvalues, 0)
        self._inverse = 1 / (DAMPING + np.outer(variances, self._weight * self._eigenvalues))

    def apply_inverse(self, gradient: Array) -> Array:
        return (gradient @ self._rotation * self._inverse) @ self._rotation.T

    def select_columns(self, gradient: Array, step_scale: float) -> Array:
        """Return orthonormal columns R such that L R lacks only what a step in M would remove."""
        rotation, eigenvalues = self._rotation, self._eigenvalues
        columns = self._factor @ rotation
        slopes = np.einsum("ij,ij->j", columns, gradient @ rotation) / 2
        is_kept = self._weight * eigenvalues**2 > 2 * step_scale * slopes
        is_kept |= slopes < MIN_REMOVAL_SLOPE * (self._pull @ np.square(columns))
        is_kept &= eigenvalues > MIN_RELATIVE_EIGENVALUE * eigenvalues[-1]
        is_kept |= self._barrier.compute_extents(columns) > MAX_REMOVED_EXTENT
        is_kept[int(MAX_REMOVED_FRACTION * len(is_kept)) :] = True
        return rotation[:, is_kept]

    def build_columns(
        self, factor: Array, violations: Array, min_violation: float, step_scale: float
    ) -> Array:
        """Return new columns for the part of a bound's `violations` outside the range of `factor`.

        Their sizes are those of a Newton step in M.
        """
        basis = np.linalg.qr(factor)[0]
        outside = violations - basis @ (basis.T @ violations)
        eigenvalues, rotation = np.linalg.eigh(outside.T @ outside)
        n_features, rank = factor.shape
        selected = np.flatnonzero(eigenvalues > min_violation)[::-1][: n_features - rank]
        columns = outside @ rotation[:, selected]
        variances = self._variances @ np.square(columns) / eigenvalues[selected]
        return (columns * (step_scale / self._weight) ** 0.5 / variances).astype(factor.dtype)
