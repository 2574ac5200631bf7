"""The origin about which distances are expanded into dot products."""

import numpy as np

from .._types import Array

MAX_SAMPLE_ROWS = 63


def sample_rows(rows: Array) -> Array:
    return rows[:: len(rows) // MAX_SAMPLE_ROWS + 1]


def compute_upper_median(values: Array) -> Array:
    """Return the median along axis 0; for an even count, the larger of the two middle values."""
    return np.sort(values, axis=0)[len(values) // 2].copy()


def compute_robust_center(rows: Array) -> Array:
    """Return the median of a sample, which unlike the mean is insensitive to outliers."""
    return compute_upper_median(sample_rows(rows))
