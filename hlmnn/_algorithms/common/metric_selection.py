"""Choosing among simple metrics by their leave-one-out 1-NN error on a sample."""

import functools

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from .sampling import is_significantly_better, sample_row_indices
from .scaling import clip_outliers, compute_principal_axes, has_common_scale, standardize

MAX_VALIDATION_ROWS = 500
MAX_REFERENCE_ROWS = 4000
MIN_DOMINANT_SCALE_RATIO = 10.0  # of a standard deviation to the median one
MIN_ROWS_PER_VALUE = 10  # of a discrete feature
WITHIN_CLASS_SHRINKAGE = 0.1
GENERIC_METRIC_WEIGHTS = 1.0, 0.1, 0.01  # relative to the learned metric


def find_loo_errors(rows: Array, labels: Array, n_threads: int | None) -> Array:
    """For a fixed sample of two or more rows: whether the nearest other row has another class."""
    selected = sample_row_indices(len(rows), MAX_VALIDATION_ROWS)
    nearest = NeighborSearch(rows, n_threads).query_knn_excluding_self(1, selected)[1]
    return labels[nearest[:, 0]] != labels[selected]


class BaselineMetrics:
    """The raw and the standardized features, judged on a sample with its outliers clipped."""

    def __init__(self, rows: Array, labels: Array, n_threads: int | None) -> None:
        self.clipped_rows, self._n_threads = clip_outliers(rows), n_threads
        selected = sample_row_indices(len(rows), MAX_REFERENCE_ROWS)
        self._sample, self._labels = self.clipped_rows[selected], labels[selected]
        self._standardized, self._factors = standardize(self._sample)

    @functools.cached_property
    def _errors(self) -> list[Array]:
        sides = self._sample, self._standardized
        return [find_loo_errors(side, self._labels, self._n_threads) for side in sides]

    def select_feature_scales(self) -> Array | None:
        """Return factors that standardize the features, or None if their units serve as well."""
        factors = self._factors
        varying = np.sort(factors[factors > 0])
        if has_common_scale(1 / varying):
            return None
        raw_errors, errors = self._errors
        # A dominant feature with few values can leave 1-NN intact, and still decide every target.
        max_factor = varying[len(varying) // 2] / MIN_DOMINANT_SCALE_RATIO
        dominant = self._sample.T[(factors > 0) & (factors < max_factor)]
        if any(MIN_ROWS_PER_VALUE * len(np.unique(x)) <= len(x) for x in dominant):
            return None if is_significantly_better(raw_errors, errors) else factors
        return factors if is_significantly_better(errors, raw_errors) else None

    def is_better_than(self, components: Array) -> bool:
        """Return whether either baseline classifies significantly better than a learned metric."""
        points = (self._sample - self._sample[0]) @ components.T
        errors = find_loo_errors(points, self._labels, self._n_threads)
        return any(is_significantly_better(baseline, errors) for baseline in self._errors)


def extend_projection(
    projection: Array, rows: Array, labels: Array, n_threads: int | None
) -> Array:
    """Add a generic metric to a learned one, for classes that it was not fitted on.

    A learned metric has no weight in the directions that its own classes did not need. The generic
    one whitens by the within-class covariance, and has the same weight unless the rows show that
    another mixture is significantly better.
    """
    selected = sample_row_indices(len(rows), MAX_REFERENCE_ROWS)
    rows, labels = clip_outliers(rows[selected]), labels[selected]
    standardized, factors = standardize(rows)
    sums = np.zeros((labels.max() + 1, rows.shape[1]))
    np.add.at(sums, labels, standardized)
    residuals = standardized - sums[labels] / np.bincount(labels)[labels, None]
    total_squares, axes = compute_principal_axes(standardized)
    if not len(total_squares):
        return projection
    residuals = residuals @ axes
    squares, rotation = np.linalg.eigh(residuals.T @ residuals)
    ridge = (WITHIN_CLASS_SHRINKAGE + len(squares) / len(rows)) * total_squares.mean()
    whitening = (axes @ rotation / np.sqrt(squares + ridge)).T * factors

    centered = rows - rows.mean(axis=0)
    learned, generic, diagonal = (
        matrix / (np.linalg.norm(centered @ matrix.T) / len(rows) ** 0.5 or 1)
        for matrix in (projection, whitening, axes.T * factors)
    )
    candidates = [np.vstack([learned, weight**0.5 * generic]) for weight in GENERIC_METRIC_WEIGHTS]
    candidates += [generic, diagonal]
    errors = [find_loo_errors(centered @ m.T, labels, n_threads) for m in candidates]
    best = int(np.argmin(np.sum(errors, axis=1)))
    extended = candidates[best if is_significantly_better(errors[best], errors[0]) else 0]
    return np.linalg.qr(extended, "r") if len(extended) > rows.shape[1] else extended
