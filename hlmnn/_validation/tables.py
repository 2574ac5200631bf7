"""Converting any two-dimensional input to a numeric array or a `Frame`, and checking its names."""

from typing import Any

import numpy as np

from .._kernels.memory import MAX_ROWS
from .._types import Array, ArrayLike
from .columns import convert_column
from .frame import Frame

MAX_NAMES_SHOWN = 5


def convert_table(X: ArrayLike, name: str = "X") -> Array | Frame:
    """Return X as a matrix of any real dtype if it has one, and otherwise column by column.

    Masked cells become missing values. The result may share memory with X.
    """
    if type(X) is not np.ndarray:
        if isinstance(X, Frame):
            return X
        reject_sparse(X, name)
        if (series := _get_mixed_series(X)) is not None:
            return _create_frame(series, name)
        X = _convert_to_array(X, name)
    if X.ndim != 2 or not X.shape[1] or len(X) > MAX_ROWS:
        return _check_matrix_shape(X, name)
    if X.dtype.kind in "biuf":
        return X
    if X.dtype.kind == "c":
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    if X.dtype.kind not in "OUST":
        raise ValueError(f"{name} must hold real numbers, not {X.dtype}.")
    return _create_frame(list(X.T), name)


def reject_sparse(X: ArrayLike, name: str) -> None:
    if hasattr(type(X), "toarray") or hasattr(type(X), "todense"):
        raise TypeError(f"{name} is sparse, but dense data is required. Use {name}.toarray().")


def is_masked(X: ArrayLike) -> bool:
    """Whether X is a masked array or a list with one among its rows; np.asarray drops the mask."""
    types = set(map(type, X)) if isinstance(X, list | tuple) else [type(X)]
    return any(issubclass(cls, np.ndarray) and hasattr(cls, "mask") for cls in types)


def get_column_labels(X: ArrayLike) -> list[object] | None:
    """Return a data frame's column labels, of any type; None for other input."""
    if isinstance(X, Frame):
        return None if X.names is None else list(X.names)
    attribute = "column_names" if hasattr(type(X), "column_names") else "columns"
    labels = getattr(X, attribute, None)
    return None if labels is None else list(labels)


def check_column_names(X: ArrayLike, expected: Array | None) -> None:
    if expected is None or (labels := get_column_labels(X)) is None:
        return
    names = list(map(str, labels))
    if names == expected.tolist():
        return
    unseen, missing = sorted(set(names) - set(expected)), sorted(set(expected) - set(names))
    message = "The feature names should match those that were passed during fit.\n"
    for title, listed in (
        ("unseen at fit time", unseen),
        ("seen at fit time, yet now missing", missing),
    ):
        if listed:
            shown = listed[:MAX_NAMES_SHOWN] + ["..."] * (len(listed) > MAX_NAMES_SHOWN)
            message += f"Feature names {title}:\n" + "".join(f"- {name}\n" for name in shown)
    if not unseen and not missing:
        message += "Feature names must be in the same order as they were in fit.\n"
    raise ValueError(message)


def _create_frame(series: list[ArrayLike], name: str) -> Frame:
    return Frame([convert_column(values, index, name) for index, values in enumerate(series)])


def _get_mixed_series(X: ArrayLike) -> list[ArrayLike] | None:
    """Return a pandas, polars or Arrow table's columns, unless all are known to be numeric."""
    if hasattr(type(X), "column_names"):
        return X.columns or None
    if not hasattr(type(X), "columns") or all(map(_is_numeric, set(getattr(X, "dtypes", ())))):
        return None
    return X.get_columns() if hasattr(type(X), "get_columns") else [s for _, s in X.items()]


def _is_numeric(dtype: Any) -> bool:
    return dtype.kind in "iuf" if hasattr(dtype, "kind") else dtype.is_numeric()


def _convert_to_array(X: ArrayLike, name: str) -> Array:
    try:
        if is_masked(X):
            masked = np.ma.asarray(X)
            is_numeric = masked.dtype.kind in "biuf"
            dtype = np.float64 if is_numeric else object
            return np.where(np.ma.getmaskarray(masked), np.nan, np.asarray(X, dtype))
        array = np.asarray(X)
    except ValueError as error:
        lengths = [len(row) if hasattr(row, "__len__") else 1 for row in X]
        for row, length in enumerate(lengths):
            if length != lengths[0]:
                raise ValueError(
                    f"{name} is ragged: row {row} has {length} value(s), but row 0 has "
                    f"{lengths[0]}."
                ) from error
        raise ValueError(f"{name} is ragged: a cell holds more than one value.") from error
    # One string in a list makes NumPy convert every number to text.
    return np.asarray(X, object) if array.dtype.kind in "US" else array


def _check_matrix_shape(array: Array, name: str) -> Array:
    """Accept an empty list as a matrix without rows, and raise for any other invalid shape."""
    if array.shape in ((0,), (0, 0)):
        return np.empty((0, 0))
    if array.ndim != 2:
        raise ValueError(
            f"Expected a 2D array for {name}, rows by features, but got {array.ndim}D with shape "
            f"{array.shape}. Reshape your data: reshape(1, -1) makes one row, and reshape(-1, 1) "
            "one feature."
        )
    if len(array) > MAX_ROWS:
        raise ValueError(f"{name} has {len(array):,} rows, but the limit is {MAX_ROWS:,}.")
    raise ValueError(
        f"{name} has 0 feature(s) (shape={array.shape}) while a minimum of 1 is required."
    )
