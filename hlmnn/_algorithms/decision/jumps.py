"""Abrupt changes of the class shares along one column, which a batch has too few rows to see."""

import numpy as np

from ..._types import Array
from .kernel_ridge import RegressionSet
from .ramps import Ramps

JUMP_RIDGE = 4.0
NOISE_FACTOR = 2.0  # a squared jump counts beyond so many times its sampling variance


def compute_jump_variances(features: Array, data: RegressionSet, ramps: Ramps) -> Array:
    """Estimate each bin's squared gain from a linear regression on all rows.

    Crossing a bin should add as much squared distance as it changes the class shares. That change
    is the bin's coefficient, whose square is corrected for its sampling variance here.
    """
    is_binned = np.bincount(ramps.columns)[ramps.columns] > 1
    if not is_binned.any():
        return np.zeros(len(is_binned))
    heights, roots = ramps.scales * (ramps.upper - ramps.lower), np.sqrt(data.weights)[:, None]
    steps = features * roots.astype(np.float32)
    targets = data.targets * roots.astype(np.float32)
    gram = steps.T @ steps / np.outer(heights, heights)
    ridge = JUMP_RIDGE + 1e-6 * gram.diagonal().max()
    inverse = np.linalg.inv(gram + ridge * np.eye(len(gram)))
    moments = steps.T @ targets / heights[:, None]
    jumps = inverse @ moments
    noise = max(np.square(targets).sum() - np.vdot(jumps, moments), 0) / len(targets)
    sampling_variances = noise * (inverse.diagonal() - ridge * np.square(inverse).sum(axis=1))
    variances = np.square(jumps).sum(axis=1) - NOISE_FACTOR * sampling_variances
    return is_binned * np.maximum(variances, 0) / heights**2
