"""The features of the kernel votes: clipped linear functions of one encoded column each."""

from dataclasses import dataclass, fields, replace
from typing import Self

import numpy as np

from ..._types import Array
from ..common.metric_selection import find_loo_errors
from ..common.sampling import is_significantly_better, sample_row_indices
from ..common.scaling import NOISE_FEATURE_SHARE, clip_outliers, has_common_scale, standardize

MAX_SAMPLE_ROWS = 8192
CLIP_DEVIATIONS = 3.5
ROWS_PER_FINE_BIN = 400
MAX_BINS = 384  # in all columns together, which bounds the cost of wide rows
BIN_SQUARED_RANGE = 2.0  # the squared distance between the two ends of a binned column
LINEAR_SHARE = 0.5  # the scale of a column's linear ramp beside its bins


@dataclass(frozen=True)
class Ramps:
    """Feature f is (clip(x[columns[f]], lower[f], upper[f]) - means[f]) * scales[f]."""

    columns: Array
    lower: Array
    upper: Array
    means: Array
    scales: Array

    def transform_rows(self, rows: Array) -> Array:
        features = rows.take(self.columns, axis=1)
        np.maximum(features, self.lower, out=features)
        np.minimum(features, self.upper, out=features)
        features -= self.means
        features *= self.scales
        return features

    def select_features(self, indices: Array) -> Self:
        return type(self)(*(getattr(self, field.name)[indices] for field in fields(self)))


def fit_ramps(rows: Array, labels: Array, n_threads: int | None) -> tuple[Ramps, Ramps]:
    """Return the linear ramps, one for each varying column, and those together with bins.

    In both, the mean squared distance between two rows is 1. They are empty if no column varies.
    """
    selected = sample_row_indices(len(rows), MAX_SAMPLE_ROWS)
    sample, n_bins = rows[selected], int(max(len(rows) ** (1 / 3), len(rows) / ROWS_PER_FINE_BIN))
    linear, is_binary = _fit_linear_ramps(sample, labels[selected], n_threads)

    n_bins = min(n_bins, MAX_BINS // (int(np.count_nonzero(~is_binary)) or 1))
    scales = np.where(is_binary, 1, LINEAR_SHARE) * linear.scales
    parts = [(linear.columns, linear.lower, linear.upper, scales)]
    for column in linear.columns[~is_binary] if n_bins > 1 else ():
        edges = _compute_bin_edges(rows[:, column], n_bins)
        widths = np.diff(edges)
        scales = (BIN_SQUARED_RANGE / max(len(widths), 1)) ** 0.5 / widths
        parts.append((np.full(len(widths), column), edges[:-1], edges[1:], scales))
    columns, lower, upper, scales = map(np.concatenate, zip(*parts))
    binned = Ramps(columns, lower, upper, lower, scales)
    return _normalize(linear, sample), _normalize(binned, sample)


def _fit_linear_ramps(rows: Array, labels: Array, n_threads: int | None) -> tuple[Ramps, Array]:
    """Standardize, unless the columns' own units classify better. Also return which are binary."""
    clipped = clip_outliers(rows)
    factors = standardize(clipped)[1]
    columns = np.flatnonzero(factors)
    clipped, deviations = clipped[:, columns], 1 / factors[columns]
    low, high, means = clipped.min(axis=0), clipped.max(axis=0), clipped.mean(axis=0)
    is_binary = ((clipped == low) | (clipped == high)).all(axis=0)

    def build_ramps(units: Array) -> Ramps:
        radii = CLIP_DEVIATIONS * np.maximum(units, deviations)
        lower = np.where(is_binary, low, means - radii)
        return Ramps(columns, lower, np.where(is_binary, high, means + radii), means, 1 / units)

    # Standardizing a rare category's indicator would make its rows distant from all others.
    standardized = build_ramps(np.where(is_binary, high - low, deviations))
    if is_binary.all():
        return standardized, is_binary
    unit = np.sqrt(np.mean(deviations**2))
    unscaled = build_ramps(np.full(len(columns), unit))
    # Such columns, as in an embedding, are comparable already, and the few small ones are noise.
    if has_common_scale(deviations, NOISE_FEATURE_SHARE) and not is_binary.any():
        return unscaled, is_binary
    errors = (
        find_loo_errors(ramps.transform_rows(rows), labels, n_threads)
        for ramps in (unscaled, standardized)
    )
    return unscaled if is_significantly_better(*errors) else standardized, is_binary


def _compute_bin_edges(values: Array, n_bins: int) -> Array:
    """A value counts by the root of its frequency, so a mostly zero column keeps its bins."""
    distinct, counts = np.unique(values, return_counts=True)
    if len(distinct) <= n_bins + 1:
        return distinct
    masses = np.sqrt(counts)
    ends = np.cumsum(masses)
    edges = np.interp(np.linspace(0.9, ends[-1] - 0.9, n_bins + 1), ends - masses / 2, distinct)
    return edges[np.diff(edges, prepend=-np.inf) > 1e-140]


def _normalize(ramps: Ramps, rows: Array) -> Ramps:
    features = ramps.transform_rows(rows)
    return replace(
        ramps,
        means=ramps.means + features.mean(axis=0) / ramps.scales,
        scales=ramps.scales / (np.sqrt(2 * features.var(axis=0).sum()) or 1),
    )
