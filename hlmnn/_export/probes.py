"""Rows like the training rows, generated from a model alone, to compare C with Python on."""

import numpy as np

from .._estimators.classifier import ClassifierMixin
from .._preprocessing.imputer import Imputer
from .._preprocessing.tabulation import assign_category_values
from .._types import Array
from .._validation.frame import MISSING_CODE, CategoricalColumn, Frame

MAX_DISAGREEMENT = 0.001
N_RESOLUTION_PROBES = 8000
MAX_PROBE_VALUES = 4_000_000
NEGLIGIBLE_ROUNDING = 1e-6  # of a column's standard deviation
JITTER = 0.02  # of a feature's range
MAX_FLOAT32 = float(np.finfo(np.float32).max)


def get_imputer(model: ClassifierMixin) -> Imputer:
    """Return the imputer. For a format 1 model without one, estimate medians and no bounds."""
    if model._imputer is not None:
        return model._imputer
    rows = model._stored_rows
    if model._projection is not None:
        rows = rows @ np.linalg.pinv(model._projection).T
    infinities, ranges = np.full(rows.shape[1], np.inf), np.ptp(rows, axis=0)
    scales = 1 / np.where(ranges > 0, ranges, np.inf)
    return Imputer(-infinities, infinities, scales, rows).reduce_to_median()


def sample_feature_rows(model: ClassifierMixin) -> Array:
    """Return encoded training rows, or else rows that the projection maps to the prototypes."""
    imputer, projection = get_imputer(model), model._projection
    if len(imputer.donors) > 1:
        return imputer.donors
    if projection is None or model._training_rows is not None:
        return model._stored_rows
    ranges = _compute_ranges(imputer)
    offsets = model._stored_rows - imputer.donors @ projection.T
    return imputer.donors + offsets @ np.linalg.pinv(projection * ranges).T * ranges


def generate_probes(model: ClassifierMixin, n_rows: int) -> Array:
    """Return float32 inputs that mix two rows' values; a tenth have a missing value or an outlier.

    Mixing keeps discrete columns discrete, so the probes have ties where real queries do.
    """
    generator, rows = np.random.default_rng(0), sample_feature_rows(model)
    first, second = rows[generator.integers(len(rows), size=(2, n_rows))]
    features = np.where(
        generator.random(first.shape) < generator.random((n_rows, 1)), first, second
    )
    inputs = _decode_features(model, features, generator)
    if model._imputer is not None:
        columns = generator.integers(inputs.shape[1], size=n_rows // 10)
        is_numeric = ~np.isin(columns, list(model.categories_))
        outliers = inputs.min(axis=0) - 100 * np.ptp(inputs, axis=0)
        is_outlier = is_numeric & (generator.random(len(columns)) < 0.5)
        inputs[np.arange(len(columns)), columns] = np.where(is_outlier, outliers[columns], np.nan)
    return _round_to_float32(inputs)


def convert_to_table(model: ClassifierMixin, inputs: Array) -> Frame:
    """Return the table that means to Python what `inputs` mean to the header."""
    columns: list[Array | CategoricalColumn] = list(inputs.T.astype(np.float64))
    for index, values in assign_category_values(model._encoder).items():
        code_of = {value: code for code, value in enumerate(values.values())}
        codes = [code_of.get(value, MISSING_CODE) for value in inputs[:, index].tolist()]
        columns[index] = CategoricalColumn(np.array(codes), np.array(list(values), object))
    return Frame(columns)


def check_input_resolution(model: ClassifierMixin) -> None:
    """Raise a ValueError if rounding the inputs to float32 changes too many of Python's labels."""
    generator, rows = np.random.default_rng(0), sample_feature_rows(model)
    imputer, n_rows = (
        get_imputer(model),
        min(N_RESOLUTION_PROBES, MAX_PROBE_VALUES // rows.shape[1]),
    )
    # Unlike `generate_probes`, these are continuous: a tie that rounding breaks is no loss.
    first, second = rows[generator.integers(len(rows), size=(2, n_rows))]
    features = first + (second - first) * generator.random((n_rows, 1)) / 2
    ranges = np.minimum(_compute_ranges(imputer), np.ptp(rows, axis=0))
    features += JITTER * ranges * generator.normal(size=features.shape)
    inputs = _decode_features(model, features, generator)
    errors = _round_to_float32(inputs) - inputs
    if len(imputer.donors) > 1:  # a column of large integers may still be exact
        seen = _decode_features(model, rows, generator)
        errors[:, (_round_to_float32(seen) == seen).all(axis=0)] = 0
    deviations = (inputs - inputs[0]).std(axis=0)
    losses = np.abs(errors).mean(axis=0) / np.where(deviations > 0, deviations, np.inf)
    if not (losses > NEGLIGIBLE_ROUNDING).any():
        return
    exact, rounded = (model.predict(convert_to_table(model, x)) for x in (inputs, inputs + errors))
    disagreement = np.mean(exact != rounded)
    if disagreement > MAX_DISAGREEMENT / 2:  # the margin covers the sampling error
        index = int(np.nanargmax(losses))
        column = (
            repr(model.feature_names_in_[index]) if hasattr(model, "feature_names_in_") else index
        )
        raise ValueError(
            f"float32 inputs cannot resolve column {column}, whose values are near "
            f"{inputs[:, index].mean():.6g} with a standard deviation of {deviations[index]:.3g}: "
            f"rounding changes {disagreement:.2%} of the predictions. Subtract an offset from the "
            "column or rescale it, and fit again."
        )


def _compute_ranges(imputer: Imputer) -> Array:
    return 1 / np.where(imputer.scales > 0, imputer.scales, np.inf)


def _round_to_float32(values: Array) -> Array:
    return values.clip(-MAX_FLOAT32, MAX_FLOAT32).astype(np.float32)


def _decode_features(
    model: ClassifierMixin, features: Array, generator: np.random.Generator
) -> Array:
    """Return float64 inputs with these numeric features, and with random categories."""
    if (encoder := model._encoder) is None:
        return features
    inputs = features[:, encoder.feature_offsets[:-1]] / encoder.scales + encoder.offsets
    for index, values in assign_category_values(encoder).items():
        inputs[:, index] = generator.choice(list(values.values()) or [np.nan], len(inputs))
    return inputs
