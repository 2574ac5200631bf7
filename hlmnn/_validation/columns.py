"""One column of a table: its conversion, and whether it holds numbers, dates or categories."""

import datetime
import numbers
from typing import Any, NoReturn

import numpy as np

from .._types import Array, ArrayLike
from .frame import MISSING_CODE, CategoricalColumn, Column, Frame

CATEGORICAL_DTYPE_PREFIXES = "categor", "enum", "dictionary"  # of pandas, polars and Arrow
MISSING_TYPE_NAMES = {"NoneType", "NAType", "NaTType", "MaskedConstant"}
REAL_TYPES = numbers.Real, np.bool_
TIME_TYPES = datetime.date, datetime.timedelta, np.datetime64, np.timedelta64
# Text among numbers is a category, like "5+" among 1 to 4, only within these limits.
MAX_NUMERIC_CATEGORIES = 10
MIN_TEXT_SHARE = 0.1


def convert_column(values: ArrayLike, index: int, name: str) -> Column:
    """Convert a series or a 1-D array. Text is not yet parsed: see `is_categorical`."""
    array = np.asarray(values)
    dtype_name = str(getattr(values, "dtype", None) or values.type).lower()
    if dtype_name.startswith(CATEGORICAL_DTYPE_PREFIXES):
        return factorize_values(array)
    if array.dtype.kind in "mM":
        return array
    if array.dtype.kind in "iuf":
        return array.astype(np.float64)
    cells = array.tolist()
    all_types = set(map(type, cells))
    types = {cls for cls in all_types if cls.__name__ not in MISSING_TYPE_NAMES}
    if types != all_types:
        cells = [cell if type(cell) in types else None for cell in cells]
    if any(issubclass(cls, TIME_TYPES) for cls in types):
        return _convert_times(cells, index, name)
    if any(issubclass(cls, str | bytes | bool | np.bool_) for cls in types):
        _check_cells(cells, types, index, name)
        return factorize_values(cells, is_declared=False)
    try:
        _check_cells(cells, types, index, name)
        return np.array(cells, np.float64)
    except OverflowError:
        _raise_invalid_cell(cells, max(filter(None, cells), key=abs), index, name, "is too large")


def factorize_values(values: Array | list[Any], is_declared: bool = True) -> CategoricalColumn:
    """Code the values in order of first occurrence. Objects other than scalars become text."""
    cells = values.tolist() if isinstance(values, np.ndarray) else values
    codes: dict[object, int] = dict.fromkeys(cells, MISSING_CODE)
    categories: list[object] = []
    for value in codes:
        if not _is_missing(value):
            codes[value] = len(categories)
            scalar = value.item() if isinstance(value, np.generic) else value
            is_scalar = isinstance(scalar, str | bytes | int | float)
            categories.append(scalar if is_scalar else str(scalar))
    row_codes = np.fromiter(map(codes.__getitem__, cells), np.intp, len(cells))
    return CategoricalColumn(row_codes, np.array(categories, object), is_declared)


def is_categorical(column: Column) -> bool:
    """Whether a column holds categories. Mostly numeric text does not, so a typo is an error."""
    if not isinstance(column, CategoricalColumn):
        return False
    values = column.categories.tolist()
    if column.is_declared or (values and all(isinstance(value, bool) for value in values)):
        return True
    parsed = list(map(parse_number, values))
    counts = np.bincount(column.codes + 1, minlength=len(values) + 1)[1:]
    text_counts = counts[[number is None for number in parsed]]
    number_counts = counts[[number is not None and number == number for number in parsed]]
    n_text_cells, n_numeric_cells = text_counts.sum(), number_counts.sum()
    if n_text_cells > n_numeric_cells:
        return True
    return bool(
        n_text_cells > MIN_TEXT_SHARE * (n_text_cells + n_numeric_cells)
        and len(number_counts) <= MAX_NUMERIC_CATEGORIES
        and text_counts.min() > 1
    )


def is_time(column: Column) -> bool:
    return isinstance(column, np.ndarray) and column.dtype.kind in "mM"


def convert_to_numbers(frame: Frame, index: int, name: str, allow_time: bool = False) -> Array:
    """Return a column as float64 with NaN where missing; dates and durations in seconds."""
    column = frame.columns[index]
    if isinstance(column, CategoricalColumn):
        parsed = [*map(parse_number, column.categories), np.nan]
        is_invalid = np.array([number is None for number in parsed])[column.codes]
        if is_invalid.any():
            cells = np.asarray(column).tolist()
            cause = "is not a number, although the column is numeric"
            _raise_invalid_cell(cells, cells[is_invalid.argmax()], index, name, cause)
        return np.array(parsed, np.float64)[column.codes]
    if not is_time(column):
        return column
    if not allow_time:
        raise ValueError(f"Column {index} of {name} must hold real numbers, not {column.dtype}.")
    if column.dtype.kind == "M":
        column = column - np.datetime64(0, "s")
    return column / np.timedelta64(1, "s")


def parse_number(value: Any) -> float | None:
    """Return a cell's number, NaN for blank text, or None if it is not a number."""
    try:
        return float(value)
    except ValueError, OverflowError:
        return np.nan if isinstance(value, str | bytes) and not value.strip() else None


def _is_missing(value: object) -> bool:
    return type(value).__name__ in MISSING_TYPE_NAMES or value != value


def _check_cells(cells: list[Any], types: set[type], index: int, name: str) -> None:
    if any(issubclass(cls, complex | np.complexfloating) for cls in types):
        raise ValueError(f"Complex data not supported: {name} must hold real numbers.")
    unknown_types = {cls for cls in types if not issubclass(cls, (*REAL_TYPES, str, bytes))}
    for row, cell in enumerate(cells if unknown_types else []):
        if type(cell) in unknown_types:
            try:
                float(cell)
            except TypeError as error:
                raise TypeError(
                    f"{name} contains {cell!r:.60} at row {row}, column {index}: {error}."
                ) from None


def _convert_times(cells: list[Any], index: int, name: str) -> Array:
    times: list[object] = []
    for cell in cells:
        if not isinstance(cell, TIME_TYPES) and not _is_missing(cell):
            cause = "is not a date or duration, like other cells of the column"
            _raise_invalid_cell(cells, cell, index, name, cause)
        if isinstance(cell, datetime.datetime) and cell.tzinfo:
            cell = cell.astimezone(datetime.UTC).replace(tzinfo=None)
        times.append(None if _is_missing(cell) else cell)
    is_duration = any(isinstance(time, datetime.timedelta | np.timedelta64) for time in times)
    return np.array(times, "m8[us]" if is_duration else "M8[us]")


def _raise_invalid_cell(
    cells: list[Any], cell: object, index: int, name: str, cause: str
) -> NoReturn:
    raise ValueError(
        f"{name} contains {cell!r:.60} at row {cells.index(cell)}, column {index}, which {cause}."
    )
