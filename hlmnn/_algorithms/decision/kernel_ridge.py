"""Kernel ridge regression on class indicators, with the kernel 1 / (1 + squared distance).

Fitting uses BLAS in float32. The fitted vote predicts through a reproducible kernel instead.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.sampling import sample_row_indices
from .cholesky import solve_positive_definite

MAX_EXACT_ROWS = 4096
N_CENTERS = 2048  # past MAX_EXACT_ROWS, which makes time and memory linear in the rows
N_CENTER_ROUNDS, MAX_CENTER_CANDIDATES = 4, 16_384
ROWS_PER_BLOCK = 2048
JITTER = 1e-4  # above the rounding error of a float32 kernel matrix
NYSTROM_JITTER = 1e-7  # the same for its Gram matrix, for each row
MAX_JITTER_RETRIES = 6


class RegressionSet(NamedTuple):
    """Distinct rows, each with the shares of its classes."""

    indices: Array  # into the entries that the set was built from
    targets: Array  # (n_rows, n_classes) float32: the shares minus `priors`
    weights: Array
    priors: Array

    def select_rows(self, selected: Array) -> RegressionSet:
        indices, targets, weights = (array[selected] for array in self[:3])
        return RegressionSet(indices, targets, weights, self.priors)


class RidgeSolution(NamedTuple):
    """A query's scores are intercepts + its kernel values at the centers @ coefficients."""

    centers: Array  # indices into the regression set
    coefficients: Array
    intercepts: Array


def build_regression_set(
    entry_indices: Array, row_ids: Array, labels: Array, weights: Array, n_classes: int
) -> RegressionSet:
    """Merge the entries that have one row and several classes. All arrays have one length."""
    _, first, merged = np.unique(row_ids, return_index=True, return_inverse=True)
    totals = np.bincount(merged, weights)
    priors = np.bincount(labels, weights, n_classes) / totals.sum()
    targets = np.tile(-priors.astype(np.float32), (len(first), 1))
    targets[merged, labels] += weights / totals[merged]
    return RegressionSet(entry_indices[first], targets, totals, priors)


def compute_kernel_matrix(points: Array, centers: Array) -> Array:
    """Both arguments are float32. Two more columns add the norms within the one product."""
    point_norms, center_norms = (np.einsum("ij,ij->i", side, side) for side in (points, centers))
    left = np.column_stack([points, point_norms + 1, np.ones_like(point_norms)])
    right = np.column_stack([-2 * centers, np.ones_like(center_norms), center_norms])
    denominators = left @ right.T
    return np.reciprocal(denominators, out=denominators)


def solve_kernel_ridge(
    points: Array, data: RegressionSet, ridges: Sequence[float]
) -> list[RidgeSolution]:
    """Solve for each ridge. `points` are the rows of `data` under the metric, in float32."""
    if len(points) > MAX_EXACT_ROWS:
        return _solve_with_centers(points, data, ridges)
    kernel, centers = compute_kernel_matrix(points, points), np.arange(len(points))
    return [
        RidgeSolution(
            centers,
            _solve_jittered(kernel, ridge / data.weights, JITTER, data.targets),
            data.priors,
        )
        for ridge in ridges
    ]


def _select_centers(points: Array) -> Array:
    """Start from an even sample, and add rows in proportion to their squared distance from it."""
    pool = sample_row_indices(len(points), MAX_CENTER_CANDIDATES)
    candidates, count = points[pool], N_CENTERS // N_CENTER_ROUNDS
    added, generator = sample_row_indices(len(pool), count), np.random.default_rng(0)
    is_center, similarities = np.zeros(len(pool), bool), np.zeros(len(pool))
    is_center[added] = True
    for _ in range(N_CENTER_ROUNDS - 1):
        nearest = compute_kernel_matrix(candidates[added], candidates).max(axis=0)
        similarities = np.maximum(similarities, nearest)
        distances = np.maximum(1 / similarities - 1, 1e-9) * ~is_center
        added = generator.choice(len(pool), count, replace=False, p=distances / distances.sum())
        is_center[added] = True
    return pool[is_center]


def _solve_with_centers(
    points: Array, data: RegressionSet, ridges: Sequence[float]
) -> list[RidgeSolution]:
    """The Nystrom method: every row enters the loss, but only the centers have coefficients."""
    centers = _select_centers(points)
    center_points = points[centers]
    penalty = compute_kernel_matrix(center_points, center_points)
    # Centering removes the dominant eigenvalue, whose rounding error would swamp the small ones.
    sample = points[sample_row_indices(len(points), 256)]
    means = compute_kernel_matrix(sample, center_points).mean(axis=0)
    gram, moments = np.zeros(penalty.shape), np.zeros((len(centers), len(data.priors)))
    roots = np.sqrt(data.weights, dtype=np.float32)[:, None]
    residual_means = np.zeros(len(centers))
    for start in range(0, len(points), ROWS_PER_BLOCK):
        block = slice(start, start + ROWS_PER_BLOCK)
        kernel = compute_kernel_matrix(points[block], center_points)
        kernel -= means
        kernel *= roots[block]
        gram += kernel.T @ kernel
        moments += kernel.T @ (roots[block] * data.targets[block])
        residual_means += roots[block, 0] @ kernel
    total_weight = data.weights.sum()
    residual_means /= total_weight
    gram -= np.outer(total_weight * residual_means, residual_means)

    solutions, jitter = [], NYSTROM_JITTER * float(np.trace(gram)) / len(gram) + JITTER / 100
    for ridge in ridges:
        system = gram + ridge * penalty
        coefficients = _solve_jittered(system, np.zeros(len(gram)), jitter, moments)
        intercepts = data.priors - (means + residual_means) @ coefficients
        solutions.append(RidgeSolution(centers, coefficients.astype(np.float32), intercepts))
    return solutions


def _solve_jittered(matrix: Array, diagonal: Array, jitter: float, right_side: Array) -> Array:
    """Rounding can make a nearly singular matrix indefinite; a larger diagonal repairs that."""
    for _ in range(MAX_JITTER_RETRIES):
        try:
            return solve_positive_definite(matrix, diagonal + jitter, right_side)
        except np.linalg.LinAlgError:
            jitter *= 10
    return solve_positive_definite(matrix, diagonal + jitter, right_side)
