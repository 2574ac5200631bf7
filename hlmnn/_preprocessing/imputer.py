"""Replacing unknown values, which are NaN or outliers, by those of similar training rows."""

from dataclasses import dataclass, replace

import numpy as np

from .._algorithms.common.grouping import group_rows_by_class
from .._algorithms.common.sampling import sample_row_indices
from .._algorithms.common.training_set import TrainingSet
from .._kernels import get_backend
from .._search import NeighborSearch
from .._types import Array
from .._validation.matrices import MAX_ABS_VALUE

OUTLIER_RANGE_FACTOR = 3.0
TAIL_SHARE = 0.05
MAX_QUANTILE_ROWS = 500
SENTINEL_Z_THRESHOLD = 3.0
MIN_ROW_MAJOR_FEATURES = 16  # NumPy reduces narrower row-major arrays slowly
N_DONORS_PER_ROW = 3
MAX_DONOR_VALUES, MIN_DONORS = 2**16, 256  # each pattern of unknown features indexes the donors


@dataclass(frozen=True, eq=False)
class Imputer:
    """An unknown value becomes the mean of that feature in the row's nearest `donors`.

    Distances to donors use the row's known features, times `scales`. A value outside
    [lower_bounds, upper_bounds] is unknown, unless more than half of its row's values are: such a
    row is far from the training rows, not corrupted.
    """

    lower_bounds: Array
    upper_bounds: Array
    scales: Array
    donors: Array

    def is_complete(self, rows: Array) -> bool:
        """Whether all values are within the bounds, and so also valid."""
        return get_backend().is_within_bounds(rows, self.lower_bounds, self.upper_bounds)

    def transform_rows(self, rows: Array, replace_outliers: bool = True) -> Array:
        """Return a copy with the unknown values replaced, or `rows` itself if there are none."""
        if not replace_outliers:
            return self._fill_unknown(rows, np.isnan(rows))
        if self.is_complete(rows):
            return rows
        is_outlier = (rows < self.lower_bounds) | (rows > self.upper_bounds)
        is_outlier[2 * is_outlier.sum(axis=1) > rows.shape[1]] = False
        return self._fill_unknown(rows, is_outlier | np.isnan(rows))

    def reduce_to_median(self) -> Imputer:
        """Keep a single donor, for models that store no training rows."""
        return replace(
            self, donors=np.sort(self.donors, axis=0)[None, len(self.donors) // 2].copy()
        )

    def _fill_unknown(self, rows: Array, is_unknown: Array) -> Array:
        incomplete = np.flatnonzero(is_unknown.any(axis=1))
        if not len(incomplete):
            return rows
        if len(self.donors) == 1:
            return np.where(is_unknown, self.donors, rows)
        rows, scaled_donors = rows.copy(), self.donors * self.scales
        k = min(N_DONORS_PER_ROW, len(self.donors))
        packed = np.packbits(is_unknown[incomplete], axis=1)
        _, patterns = np.unique(packed.view(f"V{packed.shape[1]}")[:, 0], return_inverse=True)
        for members in group_rows_by_class(patterns):
            row_indices = incomplete[members]
            is_known = ~is_unknown[row_indices[0]]
            if is_known.any():
                search = NeighborSearch(scaled_donors * is_known, 1)
                queries = np.where(is_known, rows[row_indices] * self.scales, 0)
                values = sum(self.donors[search.query_knn(queries, k)[1].T]) / k
            else:
                values = self.reduce_to_median().donors
            rows[row_indices] = np.where(is_known, rows[row_indices], values)
        return rows


def fit_imputer(training_set: TrainingSet) -> Imputer:
    """Derive the bounds and the donors. No step uses BLAS, so the result is reproducible."""
    rows, labels = training_set.rows, training_set.labels
    sample = np.sort(rows[sample_row_indices(len(rows), MAX_QUANTILE_ROWS)].T)
    n_tail = int(TAIL_SHARE * sample.shape[1])
    low, median, high = sample[:, [n_tail, sample.shape[1] // 2, -1 - n_tail]].T
    if rows.shape[1] < MIN_ROW_MAJOR_FEATURES:
        rows = np.asfortranarray(rows)
    minima = _exclude_sentinels(rows, labels, rows.min(axis=0), median, high)
    maxima = _exclude_sentinels(rows, labels, rows.max(axis=0), median, low)

    # Each side has its own range, so that a heavy upper tail does not hide a -999 below.
    ranges = np.where(maxima > minima, maxima - minima, np.inf)
    lower_bounds = minima - OUTLIER_RANGE_FACTOR * np.where(high > minima, high - minima, ranges)
    upper_bounds = maxima + OUTLIER_RANGE_FACTOR * np.where(maxima > low, maxima - low, ranges)

    n_donors = max(MAX_DONOR_VALUES // rows.shape[1], MIN_DONORS)
    donors = training_set.rows[sample_row_indices(len(rows), n_donors)]
    donors = np.where((donors < minima) | (donors > maxima), median, donors)
    scales = 1 / np.maximum(np.maximum(high - low, ranges / 4), 1e-40)
    lower_bounds, upper_bounds = np.clip(
        [lower_bounds, upper_bounds], -MAX_ABS_VALUE, MAX_ABS_VALUE
    )
    return Imputer(lower_bounds, upper_bounds, scales, donors)


def _exclude_sentinels(
    rows: Array, labels: Array, extremes: Array, medians: Array, far_quantiles: Array
) -> Array:
    """Replace each feature's minimum, or maximum, by the next value if it is a sentinel.

    A sentinel, such as -999, is an outlier to the other values and is independent of the class.
    `far_quantiles` are from the opposite tail.
    """
    candidates = np.abs(extremes - medians) > OUTLIER_RANGE_FACTOR * np.abs(medians - far_quantiles)
    candidates = np.flatnonzero(candidates & (medians != far_quantiles))
    if not len(candidates):
        return extremes
    signs = np.sign(extremes - medians)[candidates]
    columns = rows.T[candidates] * signs[:, None]
    is_extreme = columns == (extremes[candidates] * signs)[:, None]
    next_values = np.where(is_extreme, -np.inf, columns).max(axis=1) * signs
    gaps = np.abs(extremes[candidates] - next_values)
    is_outlier = gaps > OUTLIER_RANGE_FACTOR * np.abs(next_values - far_quantiles[candidates])
    for index in np.flatnonzero(is_outlier):
        if not _depends_on_class(is_extreme[index], labels):
            extremes[candidates[index]] = next_values[index]
    return extremes


def _depends_on_class(is_selected: Array, labels: Array) -> bool:
    """Whether the selected rows are half of some class, or significantly many of it."""
    class_sizes = np.bincount(labels)
    observed, shares = np.bincount(labels, is_selected), class_sizes / len(labels)
    expected = observed.sum() * shares
    z_scores = (observed - expected) / np.sqrt(expected * (1 - shares) + 1)
    return bool(((z_scores > SENTINEL_Z_THRESHOLD) | (2 * observed >= class_sizes)).any())
