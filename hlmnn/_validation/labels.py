"""Validation of class labels, and their conversion to class indices."""

import warnings

import numpy as np

from .._types import Array, ArrayLike
from .exceptions import DataConversionWarning, make_sklearn_compatible_exception
from .tables import is_masked, reject_sparse

MAX_EXACT_FLOAT_INTEGER = 2**53


def check_labels(y: ArrayLike, n_rows: int, name: str = "y") -> Array:
    """Return a 1-D array of n_rows labels: all strings, or all whole numbers or booleans."""
    if y is None:
        raise ValueError("This estimator requires y to be passed, but the target y is None.")
    reject_sparse(y, name)
    if is_masked(y):
        raise TypeError(f"{name} is or contains a masked array, but labels must not be missing.")
    labels = np.asarray(y) if hasattr(y, "__array__") else np.array(y, object)
    if labels.ndim == 2 and labels.shape[1] == 1:
        message = f"A column-vector y was passed when a 1d array was expected. Use {name}.ravel()."
        warning = make_sklearn_compatible_exception(DataConversionWarning, message)
        warnings.warn(warning, stacklevel=4)
        labels = labels[:, 0]
    if labels.ndim != 1:
        raise ValueError(f"{name} should be a 1d array of labels, but has shape {labels.shape}.")
    if len(labels) != n_rows:
        raise ValueError(
            f"Found inconsistent numbers of samples: X has {n_rows} rows, but {name} has "
            f"{len(labels)} labels."
        )
    if labels.dtype.kind in "OT":
        keep_objects = hasattr(y, "__array__")
        labels = _coerce_label_type(labels.astype(object), name, keep_objects)
    if labels.dtype.kind == "f":
        _check_whole_numbers(labels, name)
    elif labels.dtype.kind not in "biuUSO":
        raise ValueError(
            f"Unknown label type: {name} holds {labels.dtype}, not strings or integers."
        )
    return labels


def encode_labels(y: ArrayLike, n_rows: int, name: str = "y") -> tuple[Array, Array]:
    """Return the sorted distinct labels, and each row's index among them."""
    labels = check_labels(y, n_rows, name)
    if labels.dtype.kind == "i" and n_rows and labels.min() >= 0 and labels.max() < n_rows:
        # Counting is several times faster than the sort in np.unique.
        integers = labels.astype(np.intp, copy=False)
        is_class = np.bincount(integers) > 0
        return np.flatnonzero(is_class).astype(labels.dtype), (is_class.cumsum() - 1).take(integers)
    if labels.dtype != object:
        classes, class_indices = np.unique(labels, return_inverse=True)
        return classes, class_indices
    indices = {label: index for index, label in enumerate(sorted(set(labels)))}
    return np.array(list(indices), object), np.fromiter(map(indices.get, labels), np.intp, n_rows)


def merge_classes(classes: Array, added_classes: Array) -> tuple[Array, Array, Array]:
    """Return the sorted union, and the indices in it of `classes` and of `added_classes`."""
    check_same_label_type(classes, added_classes)
    union: ArrayLike = np.concatenate([classes, added_classes])
    if union.dtype.kind == "f" and classes.dtype != added_classes.dtype:
        # Promotion to float would merge large integers.
        union = classes.tolist() + added_classes.tolist()
        union = union if classes.dtype.kind == "f" else list(map(int, union))
    merged, indices = encode_labels(union, len(union))
    return merged, indices[: len(classes)], indices[len(classes) :]


def check_same_label_type(classes: Array, labels: Array) -> None:
    expected = _describe_type(type(classes[0]))
    if len(labels) and (actual := _describe_type(type(labels[0]))) != expected:
        raise ValueError(f"y holds {actual}, but the model's classes are {expected}.")


def _describe_type(label_type: type) -> str | None:
    if issubclass(label_type, int | float | np.integer | np.floating | np.bool_):
        return "numbers"
    if issubclass(label_type, str):
        return "strings"
    return "bytes" if issubclass(label_type, bytes) else None


def _coerce_label_type(labels: Array, name: str, keep_objects: bool) -> Array:
    """Convert objects to a NumPy dtype only where that keeps distinct labels distinct."""
    types = set(map(type, labels))
    descriptions = set(map(_describe_type, types))
    if len(descriptions) > 1 or None in descriptions:
        _raise_invalid_label(labels, name)
    values = labels.tolist()
    if descriptions != {"numbers"}:
        if keep_objects:
            return labels
        distinct = list(set(values))  # NumPy's fixed-width strings drop trailing NULs
        return np.array(values) if np.array(distinct).tolist() == distinct else labels
    if any(issubclass(cls, float | np.floating) for cls in types):
        floats = np.array(values, np.float64)
        if not np.abs(floats).max() >= MAX_EXACT_FLOAT_INTEGER:
            return floats
        _check_whole_numbers(floats, name)
        values = list(map(int, values))
    integers = np.array(values)
    return np.array(values, object) if integers.dtype.kind == "f" else integers


def _raise_invalid_label(labels: Array, name: str) -> None:
    for row, label in enumerate(labels):
        is_nan = isinstance(label, float) and label != label
        if label is None or is_nan or str(label) in ("<NA>", "NaT"):
            shown = "NaN" if is_nan else label
            raise ValueError(f"{name} contains a missing label ({shown}) at row {row}.")
    expected = _describe_type(type(labels[0]))
    for row, label in enumerate(labels):
        if expected is None or _describe_type(type(label)) != expected:
            raise ValueError(
                f"Unknown label type: {name} holds {label!r:.60} at row {row}. Labels must be all "
                "strings, or all integers or booleans."
            )


def _check_whole_numbers(labels: Array, name: str) -> None:
    invalid_rows = np.flatnonzero(~np.isfinite(labels) | (labels != np.floor(labels)))
    if not len(invalid_rows):
        return
    row, label = invalid_rows[0], labels[invalid_rows[0]]
    if np.isfinite(label):
        raise ValueError(
            f"Unknown label type: continuous. {name} holds {label} at row {row}, but labels must "
            "be strings, integers or booleans."
        )
    shown = "a missing label (NaN)" if np.isnan(label) else "infinity"
    raise ValueError(f"{name} contains {shown} at row {row}.")
