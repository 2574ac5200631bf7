"""Learning a kernel vote's metric and ridge by gradient descent on the leave-one-out error.

For a batch with the kernel matrix K, let G = (K + ridge / weights)^-1 and A = G targets. Row i,
left out, has the residual A_i / G_ii. The loss is the log of the weighted sum of the squared
residuals, without those that overshoot on the correct side.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..._types import Array
from .cholesky import invert_cholesky_factor
from .kernel_ridge import RegressionSet, compute_kernel_matrix

INITIAL_SQUARED_DISTANCE = 0.7
INITIAL_RIDGE, MIN_RIDGE, MAX_RIDGE = 0.1, 0.0025, 10.0
MAX_SQUARED_NORM = 100.0  # beyond it, float32 distances are too coarse for MIN_RIDGE
SCALAR_RATE, DIAGONAL_RATE, FULL_RATE = 0.4, 0.45, 0.4  # step sizes of the logarithms
MOMENTUM, VARIANCE_DECAY = 0.6, 0.9
GAIN_PENALTY = 1.0  # the precision of a Gaussian prior on the log gains
MIN_VARIANCE_SHARE = 0.1  # of the mean variance; keeps gains with tiny gradients still


class LossGradient(NamedTuple):
    loss: float
    points: Array  # half the derivative by each coordinate of the batch
    log_ridge: float


def compute_loss_gradient(points: Array, batch: RegressionSet, ridge: float) -> LossGradient:
    """The loss is scaled by half the number of rows, like a Gaussian negative log likelihood."""
    kernel, weights = compute_kernel_matrix(points, points), batch.weights.astype(points.dtype)
    noise = np.maximum(ridge / weights, MIN_RIDGE / 4)
    np.fill_diagonal(kernel, 1 + noise)
    factor = invert_cholesky_factor(kernel)
    half = len(points) // 2  # the upper right quarter of `factor` is 0
    inverse = factor[half:].T @ factor[half:]
    inverse[:half, :half] += factor[:half, :half].T @ factor[:half, :half]
    precisions, coefficients = inverse.diagonal()[:, None].copy(), inverse @ batch.targets
    residuals, shares = coefficients / precisions, batch.targets + batch.priors.astype(points.dtype)
    is_overshoot = ((residuals > 0) & (shares < 1e-6)) | ((residuals < 0) & (shares > 1 - 1e-6))
    errors = residuals * ~is_overshoot
    row_losses = weights * np.einsum("ij,ij->i", errors, errors)
    total = float(row_losses.sum()) + 1e-6

    # `slopes` is half the derivative of `total` by the system matrix. Allocating more matrices
    # would cost as much as the products, so they are reused.
    adjoints = inverse @ (weights[:, None] * errors / precisions)
    scaled = inverse[row_losses > 0]
    scaled *= np.sqrt(row_losses[:, None] / precisions)[row_losses > 0]
    slopes = np.matmul(scaled.T, scaled, out=factor)
    left, right = np.hstack([adjoints, coefficients]), np.hstack([coefficients, adjoints]) / 2
    slopes -= np.matmul(left, right.T, out=inverse)
    normalizer = len(points) / total
    log_ridge_slope = normalizer * float(slopes.diagonal() @ noise)
    np.fill_diagonal(kernel, 0)
    slopes *= np.square(kernel, out=kernel)
    row_sums = slopes @ np.ones((len(points), 1), points.dtype)
    point_slopes = 2 * normalizer * (slopes @ points - row_sums * points)
    return LossGradient(len(points) / 2 * np.log(total), point_slopes, log_ridge_slope)


@dataclass
class MovingAverage:
    decay: float
    total: Array | float = 0.0
    weight: float = 0.0

    def add_value(self, value: Array | float) -> Array:
        """Return the average so far, corrected for its start at 0."""
        self.total = self.decay * self.total + value
        self.weight = self.decay * self.weight + 1
        return np.asarray(self.total / self.weight)


@dataclass
class AdamMoments:
    mean: MovingAverage = field(default_factory=lambda: MovingAverage(MOMENTUM))
    variance: MovingAverage = field(default_factory=lambda: MovingAverage(VARIANCE_DECAY))


class MetricLearner:
    """Maps features to points by `gains`, and then the leading ones by `mixing`, if any.

    With `n_mixed` = 0 it learns each feature's gain; otherwise one common gain and the matrix.
    """

    def __init__(self, n_features: int, n_mixed: int, seed: int) -> None:
        self.gains = np.full(n_features, INITIAL_SQUARED_DISTANCE**0.5)
        self.mixing = np.eye(n_mixed)
        self.ridge = INITIAL_RIDGE
        self._generator = np.random.default_rng(seed)
        self._scalar_moments, self._shape_moments = AdamMoments(), AdamMoments()

    def transform_features(self, features: Array) -> Array:
        points, n_mixed = features * self.gains.astype(np.float32), len(self.mixing)
        points[:, :n_mixed] = points[:, :n_mixed] @ self.mixing.astype(np.float32)
        return points

    def run_steps(
        self, features: Array, data: RegressionSet, n_steps: int, batch_size: int, isotropic: bool
    ) -> None:
        """`isotropic` changes only the common gain and the ridge."""
        n_rows = len(data.indices)
        for _ in range(n_steps):
            selected = self._generator.choice(n_rows, min(batch_size, n_rows), replace=False)
            batch, points = data.select_rows(selected), self.transform_features(features[selected])
            if (norm := np.einsum("ij,ij->i", points, points).max()) > MAX_SQUARED_NORM:
                self.gains *= (MAX_SQUARED_NORM / norm) ** 0.5
                points *= (MAX_SQUARED_NORM / norm) ** 0.5
            gradient = compute_loss_gradient(points, batch, self.ridge)
            gain_slopes = np.einsum("ij,ij->j", points, gradient.points).astype(np.float64)

            slopes, moments = (
                np.array([gradient.log_ridge, gain_slopes.sum()]),
                self._scalar_moments,
            )
            deviations = np.sqrt(moments.variance.add_value(slopes**2)) + 1e-10
            ridge_step, gain_step = SCALAR_RATE * moments.mean.add_value(slopes) / deviations
            self.ridge = float(np.clip(self.ridge / np.exp(ridge_step), MIN_RIDGE, MAX_RIDGE))
            if isotropic:
                self.gains /= np.exp(gain_step / 2)
            elif len(self.mixing):
                self.gains /= np.exp(gain_step / 4)
                self._update_mixing(points, gradient.points)
            else:
                self._update_gains(gain_slopes, len(selected) / n_rows)

    def _update_gains(self, slopes: Array, batch_share: float) -> None:
        logs, moments = 2 * np.log(self.gains), self._shape_moments
        slopes = slopes + GAIN_PENALTY * batch_share * (logs - logs.mean())
        variances = moments.variance.add_value(slopes**2)
        deviations = np.sqrt(variances + MIN_VARIANCE_SHARE * variances.mean()) + 1e-10
        self.gains /= np.exp(DIAGONAL_RATE / 2 * moments.mean.add_value(slopes) / deviations)

    def _update_mixing(self, points: Array, point_slopes: Array) -> None:
        """A multiplicative step. The square root lets directions with small gradients move too."""
        n_mixed, moments = len(self.mixing), self._shape_moments
        slopes = points[:, :n_mixed].T @ point_slopes[:, :n_mixed]
        values, axes = np.linalg.eigh(
            moments.mean.add_value((slopes + slopes.T).astype(np.float64))
        )
        deviation = np.sqrt(moments.variance.add_value(np.abs(values).max())) + 1e-10
        steps = FULL_RATE / 2 * np.sign(values) * np.sqrt(np.abs(values)) / deviation
        self.mixing = self.mixing @ (axes / np.exp(steps)) @ axes.T
