"""Sources whose data are already a matrix and labels: .npz archives, and the base of LIBSVM."""

from collections.abc import Sequence

import numpy as np

from ..._types import Array
from ..._validation.frame import CategoricalColumn
from ..._validation.labels import check_labels
from ..._validation.matrices import MAX_ABS_VALUE
from ..diagnostics import TableError
from ..kinds import ColumnKind
from ..source import Columns, TableSource, build_categorical_column


class ArraySource(TableSource):
    """The columns of `matrix`, followed by `labels` if there are any."""

    def __init__(self, matrix: Array, labels: CategoricalColumn | None) -> None:
        self._matrix, self._labels = matrix, labels
        self.column_kinds = [ColumnKind.NUMERIC] * matrix.shape[1]
        if labels is not None:
            self.label_index = matrix.shape[1]
            self.column_kinds.append(ColumnKind.CATEGORICAL)

    def read_columns(self, numeric: Sequence[int], text: Sequence[int]) -> Columns:
        if self.label_index in numeric:
            raise TableError(f"its labels, column {len(self.column_kinds)}, cannot be a feature.")
        is_whole_matrix = list(numeric) == list(range(self._matrix.shape[1]))
        numbers = self._matrix if is_whole_matrix else self._matrix.take(numeric, axis=1)
        return Columns(numbers, list(map(self._read_text_column, text)), self._locate_row)

    def _locate_row(self, row_index: int) -> str:
        return f"row {row_index + 1}"

    def _read_text_column(self, column_index: int) -> CategoricalColumn:
        if self._labels is not None and column_index == self.label_index:
            return self._labels
        return _convert_to_text(self._matrix[:, column_index])


def create_npz_source(arrays: dict[str, Array]) -> ArraySource:
    arrays = {name.lower(): array for name, array in arrays.items()}
    if "x" not in arrays:
        raise TableError(
            "a ZIP archive must be .npz, with the arrays X and y. Extract it, or save a "
            "spreadsheet as CSV."
        )
    matrix = arrays["x"]
    if matrix.ndim != 2 or matrix.dtype.kind not in "biuf" or not matrix.size:
        raise TableError(
            f"X must be a matrix of real numbers; got {matrix.dtype} with shape {matrix.shape}."
        )
    matrix = np.ascontiguousarray(matrix, np.float64)
    for row_index, column_index in np.argwhere(np.abs(matrix) > MAX_ABS_VALUE)[:1]:
        raise TableError(
            f"value too large ({matrix[row_index, column_index]:g}; the limit is "
            f"{MAX_ABS_VALUE:g}) at row {row_index + 1}, column {column_index + 1}."
        )
    if "y" not in arrays:
        return ArraySource(matrix, None)
    try:
        return ArraySource(matrix, _convert_to_text(check_labels(arrays["y"], len(matrix))))
    except ValueError as error:
        raise TableError(str(error)) from error


def _convert_to_text(values: Array) -> CategoricalColumn:
    distinct_values, codes = np.unique(values, return_inverse=True)
    cells = distinct_values.astype(str).tolist()
    is_float = values.dtype.kind == "f"
    return build_categorical_column(
        codes, [None if is_float and cell == "nan" else cell for cell in cells]
    )
