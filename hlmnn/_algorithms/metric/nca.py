"""Neighborhood components analysis: maximize the expected accuracy of a stochastic 1-NN rule."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._kernels.centering import compute_upper_median
from ..._search import NeighborSearch
from ..._types import Array
from ..common.lbfgs import LBFGSHistory
from ..common.sampling import sample_row_indices
from ..common.scaling import (
    clip_outliers,
    compute_principal_axes,
    rotate_to_principal_axes,
    standardize_within_classes,
)

INITIAL_NEIGHBOR_DISTANCE = 0.5  # squared; the softmax is then neither flat nor saturated
MAX_BACKTRACKS = 8


class NCAResult(NamedTuple):
    components: Array
    objective: float
    n_iter: int
    converged: bool


def compute_nca_objective(
    rows: Array, class_sizes: Array, row_weights: Array, components: Array, n_threads: int | None
) -> tuple[float, Array]:
    """Return the weighted sum of the p_i and its gradient, for centered rows sorted by class."""
    # float32 is twice as fast, and its error is far below any useful `tol`.
    projected = (rows @ components.T).astype(np.float32)
    probabilities, weighted_sums, column_sums = get_backend().compute_nca_sums(
        rows.astype(np.float32), projected, class_sizes, row_weights.astype(np.float32), n_threads
    )
    # The gradient is 2 A sum(W_ij (x_i - x_j)(x_i - x_j)'), and each row of W sums to 0.
    half = rows.T @ (column_sums[:, None] / 2 * rows - weighted_sums)
    return float((probabilities * row_weights).sum()), 2 * components @ (half + half.T)


def fit_nca(
    rows: Array,
    labels: Array,
    row_weights: Array | None,
    n_components: int,
    tol: float,
    max_iter: int,
    n_threads: int | None,
    log_progress: Callable[[str], None],
) -> NCAResult:
    """Run L-BFGS until a step adds at most `tol` to the expected accuracy.

    `rows` are sorted by class, and `row_weights` have the mean 1.
    """
    class_sizes = np.bincount(labels)
    weights = np.ones(len(rows)) if row_weights is None else row_weights
    standardized, scale_factors = standardize_within_classes(clip_outliers(rows), class_sizes)
    eigenvalues, axes = compute_principal_axes(standardized)
    if not len(eigenvalues):  # all rows are equal
        return NCAResult(np.eye(1, rows.shape[1]), 0.0, 0, True)
    standardized = standardized @ axes
    components = _initialize_components(standardized, class_sizes, n_components, n_threads)

    def evaluate_objective(components: Array) -> tuple[float, Array]:
        return compute_nca_objective(standardized, class_sizes, weights, components, n_threads)

    objective, gradient = evaluate_objective(components)
    history = LBFGSHistory(0.2 * _compute_norm_ratio(components, gradient))
    n_iter, converged = 0, False
    while n_iter < max_iter and not converged:
        n_iter += 1
        step = history.compute_step(gradient)
        step *= min(_compute_norm_ratio(components, step), 1)
        for _ in range(MAX_BACKTRACKS):
            trial_objective, trial_gradient = evaluate_objective(components + step)
            if trial_objective > objective:
                break
            step *= 0.3
        converged = trial_objective - objective <= tol * len(rows)
        if trial_objective > objective:
            history.add_correction_pair(step, gradient - trial_gradient)
            components, objective, gradient = components + step, trial_objective, trial_gradient
        log_progress(f"step {n_iter}, expected accuracy {objective / len(rows):.2%}")
    projected = standardized @ components.T
    components = rotate_to_principal_axes(components @ axes.T * scale_factors, projected)
    return NCAResult(components, objective, n_iter, converged)


def _compute_norm_ratio(numerator: Array, denominator: Array) -> float:
    return float(np.linalg.norm(numerator) / (np.linalg.norm(denominator) or 1))


def _initialize_components(
    rows: Array, class_sizes: Array, n_components: int, n_threads: int | None
) -> Array:
    """Return the identity, or the top axes of the between-class scatter, with a suitable scale."""
    components = np.eye(rows.shape[1])
    if n_components < len(components):
        class_sums = np.add.reduceat(rows, np.cumsum(class_sizes) - class_sizes)
        weighted_means = class_sums / np.sqrt(class_sizes)[:, None]
        # A fraction of the total scatter orders the null space of the between-class scatter.
        scatter = weighted_means.T @ weighted_means + 1e-3 * rows.T @ rows
        components = np.linalg.eigh(scatter)[1].T[-n_components:]
    search = NeighborSearch(rows @ components.T, n_threads)
    k, row_indices = min(3, len(rows) - 1), sample_row_indices(len(rows))
    distances = search.query_knn_excluding_self(k, row_indices)[0]
    distances = distances[distances > 1e-12]
    median_distance = compute_upper_median(distances) if len(distances) else 1
    return components * np.sqrt(INITIAL_NEIGHBOR_DISTANCE / median_distance)
