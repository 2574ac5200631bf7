"""Centering, standardizing, and the subspace that the rows span."""

import numpy as np

from ..._types import Array

EPSILON = 2.0**-52
MIN_ACCURATE_VARIANCE = 1e-9  # relative to the largest; a Gram matrix loses smaller ones
MIN_SINGULAR_VALUE = 1e-12  # relative to the largest; a smaller one is rounding error
MIN_WITHIN_CLASS_SHARE = 0.01  # of a feature's variance
MAX_COMMON_SCALE_RATIO = 3.0  # standardizing features this similar hardly changes the neighbors
NOISE_FEATURE_SHARE = 0.05  # in an embedding, so many features may be far smaller than the rest
MAX_QUANTILE_ROWS, TAIL_SHARE, CLIP_RANGE_FACTOR = 1000, 0.05, 2.0


def standardize(rows: Array) -> tuple[Array, Array]:
    """Return the centered rows with unit variances, and each feature's factor: 0 if constant."""
    centered = rows - rows[0]  # first, so that a constant feature becomes exactly 0
    centered -= np.einsum("ij->j", centered) / len(rows)
    deviations = np.sqrt(np.einsum("ij,ij->j", centered, centered) / len(rows))
    is_varying = deviations > np.maximum(2 * EPSILON * np.abs(rows[0]), 1e-140)
    factors = is_varying / np.where(is_varying, deviations, 1)
    centered *= factors
    return centered, factors


def standardize_within_classes(rows: Array, class_sizes: Array) -> tuple[Array, Array]:
    """Like `standardize` for rows sorted by class, but by the within-class variances.

    Among many features, this gives more weight to the few that separate the classes.
    """
    standardized, factors = standardize(rows)
    sums = np.add.reduceat(standardized, np.cumsum(class_sizes) - class_sizes)
    between_variances = np.einsum("ij,ij,i->j", sums, sums, 1 / class_sizes) / len(rows)
    corrections = (1 - between_variances + MIN_WITHIN_CLASS_SHARE) ** -0.5
    standardized *= corrections
    return standardized, factors * corrections


def has_common_scale(deviations: Array, ignored_share: float = 0.0) -> bool:
    """Whether positive standard deviations are similar, apart from a share of the smallest."""
    if not len(deviations):
        return True
    smallest = np.sort(deviations)[int(ignored_share * len(deviations))]
    return bool(deviations.max() <= MAX_COMMON_SCALE_RATIO * smallest)


def clip_outliers(rows: Array) -> Array:
    """Clip each feature to [p5 - 2 r, p95 + 2 r], where r = p95 - p5 on a sample of `rows`.

    One outlier can drive its feature's learned weight to 0. Features with r = 0 are not clipped.

    Returns
    -------
    A new (n_rows, n_features) array, or `rows` itself if no value was clipped.
    """
    sample = np.sort(rows[:: len(rows) // MAX_QUANTILE_ROWS + 1].T)
    n_tail = int(TAIL_SHARE * sample.shape[1] + 0.5)
    low, high = sample[:, n_tail], sample[:, -1 - n_tail]
    margins = np.where(high > low, CLIP_RANGE_FACTOR * (high - low), np.inf)
    clipped = np.clip(rows, low - margins, high + margins)
    return rows if np.array_equal(clipped, rows) else clipped


def compute_principal_axes(centered: Array) -> tuple[Array, Array]:
    """Return the sums of squares along the axes on which rows vary, and those axes as columns."""
    if len(centered) > centered.shape[1]:
        squares, axes = np.linalg.eigh(centered.T @ centered)
        is_inaccurate = squares <= MIN_ACCURATE_VARIANCE * squares[-1]
        if not is_inaccurate.any():
            return squares, axes
        # An SVD of the rows themselves keeps twice as many digits.
        weak_axes = axes[:, is_inaccurate]
        _, singular_values, rotation = np.linalg.svd(centered @ weak_axes, full_matrices=False)
        squares[is_inaccurate], axes[:, is_inaccurate] = singular_values**2, weak_axes @ rotation.T
    else:
        axes, singular_values, _ = np.linalg.svd(centered.T, full_matrices=False)
        squares = singular_values**2
    is_kept = squares > MIN_SINGULAR_VALUE**2 * squares.max()
    return squares[is_kept], axes[:, is_kept]


def rotate_to_principal_axes(components: Array, projected_rows: Array) -> Array:
    """Return the same metric, with components by decreasing variance of the centered rows."""
    rotated = np.linalg.eigh(projected_rows.T @ projected_rows)[1].T[::-1] @ components
    largest = rotated[np.arange(len(rotated)), np.abs(rotated).argmax(axis=1)]
    return rotated * np.where(largest < 0, -1, 1)[:, None]
