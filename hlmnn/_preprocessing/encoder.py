"""Encoding a table with categories, dates or missing values as numeric features."""

import functools
from dataclasses import dataclass

import numpy as np

from .._algorithms.common.scaling import clip_outliers
from .._kernels.memory import require_memory
from .._types import Array
from .._validation.columns import convert_to_numbers, factorize_values, is_time, parse_number
from .._validation.frame import MISSING_CODE, CategoricalColumn, Frame
from .._validation.matrices import MIN_DATA_SCALE, check_values

# Feature indices that name no feature.
NO_FEATURE = -1  # all features of the column are 0
UNKNOWN = -2  # all features of the column are NaN, for the imputer to fill

MAX_UNPOOLED_CATEGORIES = 16  # a column with at most this many keeps them all
MAX_SHARED_CATEGORIES = 256  # divided among the other columns
MIN_CATEGORY_COUNT = 3


@dataclass(frozen=True, eq=False)
class Encoder:
    """Maps each input column to consecutive features.

    A numeric column gives (value - offset) * scale. If it had missing values in training, a second
    feature follows: for a missing value the pair is (fill_value, indicator_value), already scaled.
    A categorical column gives one-hot features; two categories share a single one.
    """

    # For each feature:
    source_columns: Array
    # For each input column:
    is_categorical: Array
    is_time: Array
    offsets: Array
    scales: Array
    fill_values: Array
    indicator_values: Array
    missing_features: Array  # the feature that a missing value sets, NO_FEATURE or UNKNOWN
    unseen_features: Array  # the same for a category that was not seen in training
    # For each category seen in training, by column:
    categories: Array
    category_columns: Array
    category_features: Array  # the feature that it sets to 1, or NO_FEATURE

    @property
    def n_features_out(self) -> int:
        return len(self.source_columns)

    @functools.cached_property
    def feature_offsets(self) -> Array:
        """The features of column c are feature_offsets[c] to feature_offsets[c + 1]."""
        return self.source_columns.searchsorted(np.arange(len(self.offsets) + 1))

    @functools.cached_property
    def is_indicator(self) -> Array:
        """For each feature: whether it is 0 or one positive value, rather than a measurement."""
        is_indicator = np.ones(self.n_features_out, bool)
        is_indicator[self.feature_offsets[:-1][~self.is_categorical]] = False
        return is_indicator

    @functools.cached_property
    def category_maps(self) -> dict[int, dict[object, int]]:
        """For each categorical column: the feature of each of its categories."""
        maps: dict[int, dict[object, int]] = {
            column: {} for column in np.flatnonzero(self.is_categorical).tolist()
        }
        columns, features = self.category_columns.tolist(), self.category_features.tolist()
        for category, column, feature in zip(self.categories, columns, features):
            maps[column][category] = feature
        return maps

    def transform_rows(self, table: Array | Frame) -> Array:
        """Encode a table. Values that the training rows gave no encoding for become NaN."""
        frame = convert_to_frame(table)
        require_memory(8 * len(frame) * self.n_features_out, "the encoded rows")
        values = _collect_numbers(frame, self.is_categorical, self.is_time)
        values = (values - self.offsets) * self.scales
        check_values(values, "X, after scaling,", allow_nan=True)

        rows = np.zeros((len(frame), self.n_features_out))
        is_filled = np.isnan(values) & (self.missing_features != UNKNOWN)
        rows[:, self.feature_offsets[:-1]] = np.where(is_filled, self.fill_values, values)
        row_indices, columns = np.nonzero(is_filled)
        rows[row_indices, self.missing_features[columns]] = self.indicator_values[columns]
        for index in self.category_maps:
            column = _convert_to_categories(frame, index)
            lookup = [self._find_feature(index, category) for category in column.categories]
            features = np.array([*lookup, self.missing_features[index]])[column.codes]
            row_indices = np.flatnonzero(features >= 0)
            rows[row_indices, features[row_indices]] = 1
            rows[features == UNKNOWN, slice(*self.feature_offsets[index : index + 2])] = np.nan
        return rows

    def get_feature_names(self, column_names: list[str]) -> list[str]:
        """Name the features like "age", "age=<missing>", "job=nurse" and "job=<other>"."""
        suffixes = [""] * self.n_features_out
        for features, labels in (
            (self.category_features, self.categories),
            (self.unseen_features, ["<other>"] * len(column_names)),
            (self.missing_features, ["<missing>"] * len(column_names)),
        ):
            for feature, label in zip(features.tolist(), labels):
                if feature >= 0:
                    suffixes[feature] = f"={label}"
        columns = self.source_columns.tolist()
        return [column_names[column] + suffix for column, suffix in zip(columns, suffixes)]

    def check_consistency(self) -> None:
        """Check the relations between the arrays of a loaded encoder."""
        is_valid = (
            (np.diff(self.source_columns) >= 0).all()
            and np.diff(self.feature_offsets).all()
            and self.is_categorical[self.category_columns].all()
        )
        if not is_valid:
            raise ValueError("the encoder's features and categories do not match its columns.")

    @functools.cached_property
    def _numeric_category_maps(self) -> dict[int, dict[float | None, int]]:
        return {
            index: {parse_number(category): feature for category, feature in features.items()}
            for index, features in self.category_maps.items()
        }

    def _find_feature(self, index: int, category: object) -> int:
        """Match by value, or else as numbers: a file may give "1" where training had 1."""
        if (feature := self.category_maps[index].get(category)) is not None:
            return feature
        unseen_feature, number = int(self.unseen_features[index]), parse_number(category)
        if number is None:
            return unseen_feature
        return self._numeric_category_maps[index].get(number, unseen_feature)


def convert_to_frame(table: Array | Frame) -> Frame:
    return table if isinstance(table, Frame) else Frame(list(table.T.astype(np.float64)))


def fit_encoder(frame: Frame, is_categorical: Array) -> Encoder:
    """Fit on training rows. The result does not depend on their order.

    Numeric columns are standardized if the table has categories or dates. Otherwise they keep
    their units, as they do without missing values.
    """
    is_time_column = np.array([is_time(column) for column in frame.columns]) & ~is_categorical
    values = _collect_numbers(frame, is_categorical, is_time_column)
    medians, deviations = np.array([_measure_column(column) for column in values.T]).T
    is_mixed = bool(is_categorical.any() or is_time_column.any())

    columns = {
        index: _convert_to_categories(frame, index)
        for index in np.flatnonzero(is_categorical).tolist()
    }
    n_large = sum(len(np.unique(c.codes)) > MAX_UNPOOLED_CATEGORIES for c in columns.values())
    max_categories = max(MAX_SHARED_CATEGORIES // max(n_large, 1), MAX_UNPOOLED_CATEGORIES)

    missing_features, unseen_features = np.full((2, len(medians)), UNKNOWN)
    source_columns: list[int] = []
    categories: list[object] = []
    category_columns: list[int] = []
    category_features: list[int] = []
    for index, has_missing in enumerate(np.isnan(values).any(axis=0).tolist()):
        start = len(source_columns)
        if index in columns:
            seen, features, n_features = _assign_features(columns[index], max_categories)
            features = np.where(features >= 0, start + features, features)
            unseen_features[index], missing_features[index] = features[-2:]
            categories += seen
            category_columns += [index] * len(seen)
            category_features += features[:-2].tolist()
        else:
            n_features = 1 + has_missing
            missing_features[index] = start + 1 if has_missing else UNKNOWN
        source_columns += [index] * n_features
    zeros, ones = np.zeros(len(medians)), np.ones(len(medians))
    return Encoder(
        source_columns=np.array(source_columns),
        is_categorical=is_categorical,
        is_time=is_time_column,
        offsets=medians if is_mixed else zeros,
        scales=1 / deviations if is_mixed else ones,
        fill_values=zeros if is_mixed else medians,
        indicator_values=ones if is_mixed else deviations,
        missing_features=missing_features,
        unseen_features=unseen_features,
        categories=np.array(categories, object),
        category_columns=np.array(category_columns, np.intp),
        category_features=np.array(category_features, np.intp),
    )


def _collect_numbers(frame: Frame, is_categorical: Array, is_time_column: Array) -> Array:
    """Return the validated numeric columns, with zeros in place of the categorical ones."""
    values = np.zeros(frame.shape)
    for index in np.flatnonzero(~is_categorical).tolist():
        values[:, index] = convert_to_numbers(frame, index, "X", is_time_column[index])
    check_values(values, allow_nan=True)
    return values


def _convert_to_categories(frame: Frame, index: int) -> CategoricalColumn:
    column = frame.columns[index]
    if isinstance(column, CategoricalColumn):
        return column
    if is_time(column):
        return factorize_values(column.astype(f"{column.dtype.kind}8[us]"))
    for row in np.flatnonzero(np.isinf(column))[:1]:
        raise ValueError(f"X contains infinity at row {row}, column {index}.")
    numbers, codes = np.unique(column, return_inverse=True)
    present = [int(n) if n.is_integer() else n for n in numbers[~np.isnan(numbers)].tolist()]
    return CategoricalColumn(
        np.where(np.isnan(column), MISSING_CODE, codes), np.array(present, object)
    )


def _measure_column(column: Array) -> tuple[float, float]:
    """Return the median, and the standard deviation with outliers clipped."""
    values = np.sort(column[~np.isnan(column)])
    if not len(values) or values[-1] - values[0] < MIN_DATA_SCALE:
        return float(values[0]) if len(values) else 0.0, 1.0
    median = values[len(values) // 2]
    return float(median), float((clip_outliers(values[:, None]) - median).std())


def _assign_features(
    column: CategoricalColumn, max_categories: int
) -> tuple[list[object], Array, int]:
    """Number one column's features from 0.

    Returns
    -------
    The sorted categories that occur; the feature of each, then of unseen categories and of missing
    values; and the number of features.
    """
    n_missing, *all_counts = np.bincount(column.codes + 1, minlength=1).tolist()
    count_of = {category: count for category, count in zip(column.categories, all_counts) if count}
    seen = sorted(count_of, key=lambda c: (isinstance(c, str), isinstance(c, bytes), c))
    counts = np.array([count_of[category] for category in seen], np.intp)
    is_kept = np.ones(len(seen), bool)
    if len(seen) > MAX_UNPOOLED_CATEGORIES:
        is_kept = counts >= MIN_CATEGORY_COUNT
        is_kept[np.argsort(-counts, kind="stable")[max_categories:]] = False

    n_kept, has_pool = int(is_kept.sum()), not is_kept.all()
    features = np.append(
        np.where(is_kept, np.cumsum(is_kept) - 1, n_kept),
        [n_kept if has_pool else UNKNOWN, n_kept + has_pool if n_missing else UNKNOWN],
    )
    n_features = n_kept + has_pool + bool(n_missing)
    if n_features == 2:
        return seen, np.where(features == UNKNOWN, UNKNOWN, features - 1), 1
    return seen, features, n_features
