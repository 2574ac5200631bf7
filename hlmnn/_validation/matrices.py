"""Validation of numeric matrices. Messages contain the phrases that scikit-learn's checks match."""

import numpy as np

from .._kernels import get_backend
from .._kernels.memory import require_memory
from .._types import Array, ArrayLike
from .columns import convert_to_numbers
from .frame import Frame
from .tables import convert_table, is_masked

MAX_ABS_VALUE = 1e100
MAX_ABS_PROJECTED_VALUE = 1e150  # its square, summed over the features, is still finite
MIN_DATA_SCALE = 1e-100


def check_matrix(X: ArrayLike, name: str = "X") -> Array:
    """Return a finite C-contiguous float64 matrix, which may have no rows and may be X itself."""
    rows = _convert_unmasked(X, name)
    check_values(rows, name)
    return rows


def check_training_rows(X: ArrayLike, name: str = "X", copy: bool = True) -> Array:
    """Like `check_matrix`, but require at least one row and a scale that does not underflow."""
    rows = _convert_unmasked(X, name)
    check_not_empty(rows, name)
    check_scale(check_values(rows, name), name)
    return copy_if_shared(rows, X) if copy else rows


def check_queries(X: ArrayLike, n_features: int, owner: str, name: str = "X") -> Array:
    return check_column_count(check_matrix(X, name), n_features, owner, name)


def check_projection(projection: ArrayLike, *allowed_widths: int) -> Array:
    matrix = check_training_rows(projection, "projection")
    if matrix.shape[1] not in allowed_widths:
        raise ValueError(
            f"projection must have shape (n_components, {allowed_widths[0]}) to match the features "
            f"of X, not {matrix.shape}."
        )
    return matrix


def check_projected_rows(rows: Array) -> Array:
    if get_backend().compute_max_abs(rows) > MAX_ABS_PROJECTED_VALUE:
        row = np.argwhere(~(np.abs(rows) <= MAX_ABS_PROJECTED_VALUE))[0, 0]
        raise ValueError(
            f"Under the metric, row {row} of X is too large: its distances would overflow."
        )
    return rows


def check_not_empty(table: Array | Frame, name: str = "X") -> None:
    if not len(table):
        raise ValueError(
            f"{name} is empty: found 0 sample(s) (shape={table.shape}) while a minimum of 1 is "
            "required."
        )


def check_scale(max_abs_value: float, name: str = "X") -> None:
    if 0 < max_abs_value < MIN_DATA_SCALE:
        raise ValueError(
            f"Every value in {name} is below {MIN_DATA_SCALE:g} in magnitude, so squared distances "
            f"would underflow. Multiply {name} by a constant."
        )


def check_column_count[T: (Array, Array | Frame)](
    table: T, n_columns: int, owner: str, name: str = "X"
) -> T:
    if table.shape[1] == n_columns:
        return table
    if table.shape == (0, 0):
        return np.empty((0, n_columns))
    raise ValueError(
        f"{name} has {table.shape[1]} features, but {owner} is expecting {n_columns} features as "
        "input."
    )


def check_values(rows: Array, name: str = "X", allow_nan: bool = False) -> float:
    """Reject infinite and too large values. Return the largest magnitude, or NaN if any is NaN."""
    max_abs_value = get_backend().compute_max_abs(rows)
    if max_abs_value <= MAX_ABS_VALUE:
        return max_abs_value
    is_invalid = np.abs(rows) > MAX_ABS_VALUE
    if not allow_nan:
        is_invalid |= np.isnan(rows)
    if not is_invalid.any():
        return np.nan
    row, column = np.argwhere(is_invalid)[0]
    value, location = rows[row, column], f"at row {row}, column {column}"
    if np.isfinite(value):
        raise ValueError(
            f"{name} contains {value:g} {location}. Values above {MAX_ABS_VALUE:g} in magnitude "
            "are too large: squared distances could overflow."
        )
    raise ValueError(f"{name} contains {'NaN' if np.isnan(value) else 'infinity'} {location}.")


def copy_if_shared(rows: Array, X: ArrayLike) -> Array:
    """Return `rows`, or a copy unless the conversion from X has already made one."""
    is_new = isinstance(X, list | tuple) or (
        isinstance(X, np.ndarray) and not np.may_share_memory(rows, X)
    )
    return rows if is_new else rows.copy()


def convert_to_floats(table: Array | Frame, name: str = "X") -> Array:
    """Return a table as a C-contiguous float64 matrix, with NaN for missing values."""
    if isinstance(table, np.ndarray):
        if table.dtype == np.float64 and table.flags.c_contiguous and table.flags.aligned:
            return table
        require_memory(8 * table.size, f"{name} as float64")
        with np.errstate(over="ignore"):
            return table.astype(np.float64, order="C")
    rows = np.empty(table.shape)
    for index in range(table.shape[1]):
        rows[:, index] = convert_to_numbers(table, index, name)
    return rows


def _convert_unmasked(X: ArrayLike, name: str) -> Array:
    if is_masked(X):
        raise TypeError(
            f"{name} is or contains a masked array, and only the classifiers accept missing "
            "values. Fill the masked cells, or drop their rows."
        )
    return convert_to_floats(convert_table(X, name), name)
