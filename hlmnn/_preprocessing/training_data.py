"""From the arguments of `fit` to encoded, weighted and merged training rows."""

import functools
import math
from dataclasses import dataclass, replace

import numpy as np

from .._algorithms.common.training_set import TrainingSet, merge_duplicates
from .._types import Array, ArrayLike
from .._validation.columns import is_categorical, is_time
from .._validation.frame import Frame
from .._validation.labels import encode_labels
from .._validation.matrices import check_not_empty, check_scale, check_values, convert_to_floats
from .._validation.tables import convert_table, get_column_labels
from .._validation.weights import ClassWeight, check_sample_weight, compute_class_weights
from .encoder import Encoder, convert_to_frame, fit_encoder
from .imputer import Imputer, fit_imputer

NO_CLASS = -1


@dataclass(eq=False)
class TrainingData:
    """Encoded rows in the order given, and what is derived from them on demand."""

    rows: Array
    classes: Array
    labels: Array  # indices into `classes`; NO_CLASS for a row of weight 0
    sample_weights: Array | None = None
    class_weights: Array | None = None
    encoder: Encoder | None = None

    @property
    def n_columns(self) -> int:
        return len(self.encoder.offsets) if self.encoder else self.rows.shape[1]

    @functools.cached_property
    def weights(self) -> Array | None:
        """How many copies each row counts as; None for one each.

        Weights that average below 1, such as shares of a total, are scaled up to that average.
        """
        if self.sample_weights is None and self.class_weights is None:
            return None
        weights = (self.labels != NO_CLASS).astype(np.float64)
        if self.sample_weights is not None:
            weights *= self.sample_weights
        if self.class_weights is not None:
            weights *= self.class_weights[self.labels]
        mean = np.sort(weights).sum() / max(np.count_nonzero(weights), 1)  # in any row order
        return weights / mean if 0 < mean < 1 else weights

    @functools.cached_property
    def raw_set(self) -> TrainingSet:
        """The merged rows with their outliers."""
        return self._merge(self.rows)

    @functools.cached_property
    def imputer(self) -> Imputer:
        return fit_imputer(self.raw_set)

    @functools.cached_property
    def imputed_rows(self) -> Array:
        """The rows with their sentinels, such as -999, imputed; `rows` itself if there are none."""
        return self.imputer.transform_rows(self.rows)

    @functools.cached_property
    def training_set(self) -> TrainingSet:
        """The merged `imputed_rows`, which the learners fit on."""
        return self.raw_set if self.imputed_rows is self.rows else self._merge(self.imputed_rows)

    def _merge(self, rows: Array) -> TrainingSet:
        return merge_duplicates(rows, np.maximum(self.labels, 0), self.weights)


def prepare_training_data(
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike,
    class_weight: ClassWeight,
    categorical_features: ArrayLike,
) -> TrainingData:
    """Validate the arguments of `fit`, and encode X. The rows may be X itself."""
    table = convert_table(X)
    check_not_empty(table)
    classes, labels = encode_labels(y, len(table))
    sample_weights = check_sample_weight(sample_weight, len(table))
    data = TrainingData(np.empty(0), classes, labels, sample_weights)
    is_active = None
    if sample_weights is not None or class_weight is not None:
        data = apply_weights(data, class_weight)[0]
        is_active = data.labels != NO_CLASS
    is_named = None
    if not isinstance(categorical_features, str):
        is_named = _select_columns(categorical_features, table.shape[1], get_column_labels(X))
    data.rows, data.encoder = _encode_table(table, is_named, is_active)
    return data


def apply_weights(
    data: TrainingData, class_weight: ClassWeight, allow_unknown: bool = False
) -> tuple[TrainingData, Array]:
    """Compute the class weights, and drop the classes that have no weight.

    Returns
    -------
    The updated data, and for each class of `data` its new index or NO_CLASS.
    """
    labels, sample_weights = data.labels, data.sample_weights
    order: Array | slice = slice(None)  # sums in sorted order do not depend on the row order
    if sample_weights is not None:
        labels, order = np.where(sample_weights > 0, labels, NO_CLASS), sample_weights.argsort()
    sorted_weights = None if sample_weights is None else sample_weights[order]
    totals = np.bincount(labels[order] + 1, sorted_weights, len(data.classes) + 1)[1:]
    is_kept, class_weights = totals > 0, None
    if class_weight is not None:
        class_weights = compute_class_weights(class_weight, data.classes, totals, allow_unknown)
        is_kept &= class_weights > 0
        class_weights = class_weights[is_kept]
    indices = np.append(np.where(is_kept, np.cumsum(is_kept) - 1, NO_CLASS), NO_CLASS)
    labels = indices[labels]
    if (labels == NO_CLASS).any():
        sample_weights = (labels != NO_CLASS) * (1.0 if sample_weights is None else sample_weights)
    updated = replace(
        data,
        classes=data.classes[is_kept],
        labels=labels,
        sample_weights=sample_weights,
        class_weights=class_weights,
    )
    return updated, indices[:-1]


def _encode_table(
    table: Array | Frame, is_named_categorical: Array | None, is_active: Array | None
) -> tuple[Array, Encoder | None]:
    """Return the encoded rows and the encoder, which is None for complete numeric input.

    The encoder is fitted on the rows that `is_active` selects, or on all.
    """
    is_categorical_column = np.zeros(table.shape[1], bool)
    if is_named_categorical is not None:
        is_categorical_column |= is_named_categorical
    has_times = False
    if isinstance(table, Frame):
        is_categorical_column |= [is_categorical(column) for column in table.columns]
        has_times = any(map(is_time, table.columns))
    if not has_times and not is_categorical_column.any():
        table = convert_to_floats(table)
        if not math.isnan(max_abs_value := check_values(table, allow_nan=True)):
            check_scale(max_abs_value)
            return table, None
        check_scale(np.nan_to_num(np.abs(table)).max())
    frame = convert_to_frame(table)
    encoder = fit_encoder(frame if is_active is None else frame[is_active], is_categorical_column)
    rows = encoder.transform_rows(frame)
    return rows if is_active is None else np.nan_to_num(rows), encoder


def _select_columns(selection: ArrayLike, n_columns: int, labels: list[object] | None) -> Array:
    """Convert `categorical_features`, which holds indices, names or a mask, to a mask."""
    items = selection.tolist() if hasattr(selection, "tolist") else list(selection)
    if items and all(isinstance(item, bool | np.bool_) for item in items):
        if len(items) != n_columns:
            raise ValueError(
                f"categorical_features is a mask of length {len(items)}, but X has {n_columns} "
                "columns."
            )
        return np.array(items)
    mask = np.zeros(n_columns, bool)
    for item in items:
        if isinstance(item, str) and item in (labels or []):
            mask |= [label == item for label in labels or []]
        elif isinstance(item, int | np.integer) and -n_columns <= item < n_columns:
            mask[int(item)] = True
        else:
            raise ValueError(
                f"categorical_features holds {item!r}, which is neither a column name of X nor an "
                f"index below {n_columns}."
            )
    return mask
