"""An encoder and an imputer as the flat tables of csrc/runtime/encoder.h and imputer.h."""

import numpy as np

from .._types import Array
from .encoder import UNKNOWN, Encoder
from .imputer import Imputer


def assign_category_values(encoder: Encoder | None) -> dict[int, dict[object, float]]:
    """Return, for each categorical column, the float that stands for each category in C.

    Numbers stand for themselves if float32 keeps them distinct, so that C and Python take the same
    row. Other categories are numbered from 0.
    """
    values_by_column = {}
    for column, categories in (encoder.category_maps if encoder else {}).items():
        rounded = [
            float(np.float32(category))
            for category in categories
            if isinstance(category, int | float)
            and abs(category) <= float(np.finfo(np.float32).max)
        ]
        is_numeric = len(set(rounded)) == len(categories)
        values = rounded if is_numeric else map(float, range(len(categories)))
        values_by_column[column] = dict(zip(categories, values))
    return values_by_column


def tabulate_encoder(encoder: Encoder | None, n_columns: int) -> dict[str, Array]:
    """Return the tables by name. Without an encoder, they describe the identity."""
    if encoder is None:
        columns, zeros = np.arange(n_columns), np.zeros(n_columns)
        return _tabulate_numbers(columns, columns, zeros, zeros + 1, zeros != 0, zeros, zeros)
    tables: dict[str, Array] = {}
    if len(columns := np.flatnonzero(~encoder.is_categorical)):
        tables |= _tabulate_numbers(
            columns,
            encoder.feature_offsets[columns],
            encoder.offsets[columns],
            encoder.scales[columns],
            encoder.missing_features[columns] != UNKNOWN,
            encoder.fill_values[columns],
            encoder.indicator_values[columns],
        )
    if encoder.is_categorical.any():
        tables |= _tabulate_categories(encoder)
    return tables


def tabulate_imputer(imputer: Imputer, centers: Array, scales: Array) -> dict[str, Array]:
    """Return the tables by name, for features that are first mapped to (x - centers) * scales."""
    statistics = {
        "LOWER_BOUNDS": imputer.lower_bounds,
        "UPPER_BOUNDS": imputer.upper_bounds,
        "MEDIANS": imputer.reduce_to_median().donors,
    }
    tables = {"CENTERS": centers, "FEATURE_SCALES": scales}
    if len(imputer.donors) > 1:
        statistics["DONORS"], tables["DONOR_SCALES"] = imputer.donors, imputer.scales / scales
    return tables | {name: (values - centers) * scales for name, values in statistics.items()}


def _tabulate_numbers(
    columns: Array,
    features: Array,
    offsets: Array,
    scales: Array,
    has_indicator: Array,
    fill_values: Array,
    indicator_values: Array,
) -> dict[str, Array]:
    return {
        "NUMBER_COLUMNS": columns,
        "NUMBER_FEATURES": features,
        "OFFSETS": offsets,
        "INPUT_SCALES": scales,
        "HAS_INDICATOR": has_indicator.astype(np.intp),
        # Unused elements repeat a used one, so that they pack well.
        "FILL_VALUES": np.where(has_indicator, fill_values, fill_values[has_indicator.argmax()]),
        "INDICATOR_VALUES": np.where(
            has_indicator, indicator_values, indicator_values[has_indicator.argmax()]
        ),
    }


def _tabulate_categories(encoder: Encoder) -> dict[str, Array]:
    columns = np.flatnonzero(encoder.is_categorical)
    starts, values_by_column = encoder.feature_offsets, assign_category_values(encoder)

    def convert_to_codes(features: Array, columns: Array) -> Array:
        return np.where(features >= 0, features - starts[columns], features)

    # A pooled category needs no entry: it is encoded like an unseen one.
    is_listed = encoder.category_features != encoder.unseen_features[encoder.category_columns]
    entry_columns = encoder.category_columns[is_listed]
    values = [value for column in values_by_column.values() for value in column.values()]
    entry_codes = convert_to_codes(encoder.category_features[is_listed], entry_columns)
    return {
        "CATEGORICAL_COLUMNS": columns,
        "ONE_HOT_STARTS": starts[columns],
        "ONE_HOT_WIDTHS": np.diff(starts)[columns],
        "MISSING_CODES": convert_to_codes(encoder.missing_features[columns], columns),
        "UNSEEN_CODES": convert_to_codes(encoder.unseen_features[columns], columns),
        "ENTRY_STARTS": np.append(entry_columns.searchsorted(columns), len(entry_columns)),
        "ENTRY_VALUES": np.array(values)[is_listed],
        "ENTRY_CODES": entry_codes,
    }
