"""Reading columns from delimited records, for CSV and ARFF alike."""

from collections.abc import Iterable, Sequence
from itertools import batched

import numpy as np

from ..._kernels import get_backend
from ..._kernels.threads import run_pipeline
from ..._types import Array
from ..._validation.frame import CategoricalColumn
from ..._validation.matrices import MAX_ABS_VALUE
from ..cells import is_missing_number, is_number, normalize_text, unquote_cell
from ..diagnostics import Suggestion, TableError
from ..kinds import ColumnKind
from ..source import Columns, DecimalMark, TableSource, build_categorical_column
from .numbers import (
    create_ambiguity_error,
    infer_decimal_mark,
    is_ambiguous_number,
    parse_date,
    parse_number,
)
from .tokenizer import Block, count_lines, locate_offset

BLOCKS_PER_BATCH = 4
NS_PER_BYTE = 2


class DelimitedSource(TableSource):
    """A subclass supplies the attributes below, and the blocks that hold its rows."""

    _content: bytearray
    _delimiter: str | None
    _decimal: DecimalMark | None  # None if no sampled cell shows it
    _accepts_ambiguous_numbers = False
    _expects_integers = False
    _missing_tokens: frozenset[str]

    def _read_blocks(
        self, blocks: Iterable[Block], numeric: Sequence[int], text: Sequence[int]
    ) -> Columns:
        numeric_indices, text_indices = np.array(numeric, np.intp), np.array(text, np.intp)
        backend = get_backend()
        text_vocabulary, unparsed_vocabulary = backend.Vocabulary(), backend.Vocabulary()
        # Each row has a line break, and at least one byte for each cell.
        max_rows = min(count_lines(self._content), len(self._content) // len(self.column_kinds))
        numbers, offsets = np.empty((max_rows, len(numeric))), np.empty(max_rows, np.intp)
        text_codes, n_rows = np.empty((len(text), max_rows), np.int32), 0
        unparsed_codes: list[Array] = []
        batches = batched(blocks, BLOCKS_PER_BATCH, strict=False)

        def read_next_batch() -> list[tuple[Block, slice]]:
            """Split the next blocks into cells, and encode their text columns."""
            nonlocal n_rows
            batch = []
            for block in next(batches, ()):
                self._check_cell_counts(block)
                n_records = len(block.cell_counts)
                rows = slice(n_rows, n_rows := n_rows + n_records)
                cells = _select_cells(block, text_indices)
                codes = text_vocabulary.encode_cells(block.text, *cells)
                text_codes[:, rows] = codes.reshape(n_records, len(text)).T
                offsets[rows] = block.offset + block.record_starts
                batch.append((block, rows))
            return batch

        def parse_numbers(batch: list[tuple[Block, slice]]) -> None:
            for block, rows in batch:
                starts, ends = _select_cells(block, numeric_indices)
                values = backend.parse_decimals(block.text, starts, ends, self._decimal or "")
                unparsed = np.flatnonzero(~(np.abs(values) <= MAX_ABS_VALUE))
                values[unparsed] = np.nan
                numbers[rows] = values.reshape(len(block.cell_counts), len(numeric))
                unparsed_codes.append(
                    unparsed_vocabulary.encode_cells(block.text, starts[unparsed], ends[unparsed])
                )

        run_pipeline(read_next_batch, parse_numbers, NS_PER_BYTE * len(self._content))
        if not n_rows:
            raise TableError("it has no rows.")
        columns = Columns(
            numbers[:n_rows],
            [],
            lambda row_index: locate_offset(self._content, int(offsets[row_index])),
        )
        if cells := list(map(unquote_cell, unparsed_vocabulary.get_cells())):
            self._fill_unparsed(columns, numeric, np.concatenate(unparsed_codes), cells)
        for token in filter(is_number, self._missing_tokens):  # such as -999
            columns.numbers[columns.numbers == parse_number(token, ".", True)] = np.nan
        cells = text_vocabulary.get_cells()
        for column_index, codes in zip(text, text_codes[:, :n_rows]):
            columns.text.append(self._decode_column(columns, column_index, codes, cells))
        return columns

    def _check_cell_counts(self, block: Block) -> None:
        n_columns = len(self.column_kinds)
        for record_index in np.flatnonzero(block.cell_counts != n_columns)[:1].tolist():
            line = locate_offset(self._content, block.offset + block.record_starts[record_index])
            if block.get_record(record_index).count('"') % 2:
                raise TableError(f"{line} opens a quote that it does not close.")
            raise TableError(
                f"{line} has {block.cell_counts[record_index]} column(s), but the table has "
                f"{n_columns}."
            )

    def _decode_cell(self, cell: str, column_index: int) -> str | None:
        """The category that a cell holds, or None if it is missing."""
        if cell.lstrip().startswith('"') and cell.count('"') % 2:
            raise TableError("unclosed quote")
        value = normalize_text(unquote_cell(cell))
        return None if value.casefold() in self._missing_tokens else value

    def _decode_column(
        self, columns: Columns, column_index: int, codes: Array, cells: list[str]
    ) -> CategoricalColumn:
        codes = codes.astype(np.intp)  # which NumPy would otherwise do for each use as indices
        is_used = np.zeros(len(cells), bool)
        is_used[codes] = True
        values = []
        for code in np.flatnonzero(is_used).tolist():
            try:
                values.append(self._decode_cell(cells[code], column_index))
            except TableError as error:
                line = columns.locate_row(int(np.argmax(codes == code)))
                location = f"{line}, {self.describe_column(column_index)}"
                raise TableError(f"{error} at {location}.") from None
        distinct = build_categorical_column(np.cumsum(is_used) - 1, values)  # one row for each cell
        return CategoricalColumn(distinct.codes.take(codes), distinct.categories)

    def _fill_unparsed(
        self, columns: Columns, numeric: Sequence[int], codes: Array, cells: list[str]
    ) -> None:
        """Replace the NaNs in `columns.numbers`, in order, with the values of `cells[codes]`."""
        matrix = columns.numbers
        positions = np.flatnonzero(np.isnan(matrix))
        decimal = self._decimal or infer_decimal_mark(cells)
        # A cell has one key for the numeric columns, and another for the date columns.
        is_date = np.array([self.column_kinds[index] is ColumnKind.DATE for index in numeric])
        keys = 2 * codes + is_date[positions % len(numeric)]
        values, errors = np.empty(2 * len(cells)), {}
        for key in np.flatnonzero(np.bincount(keys)).tolist():
            try:
                values[key] = self._parse_cell(cells[key // 2], bool(key % 2), decimal)
            except TableError as error:
                errors[key] = error
        is_invalid = np.isin(keys, list(errors))
        if decimal is None:
            is_invalid |= _find_ambiguous_cells(
                matrix, positions, codes, cells, self._expects_integers
            )
        for index in np.flatnonzero(is_invalid)[:1]:
            row_index, position = divmod(int(positions[index]), len(numeric))
            cause = errors.get(keys[index]) or create_ambiguity_error(cells[codes[index]])
            raise self._locate_number_error(cause, columns, row_index, numeric[position])
        matrix.ravel()[positions] = values[keys]

    def _parse_cell(self, cell: str, is_date: bool, decimal: DecimalMark | None) -> float:
        if is_missing_number(cell, self._missing_tokens):
            return np.nan
        if is_date:
            return parse_date(cell)
        default: DecimalMark = "," if self._delimiter == ";" and "," in cell else "."
        return parse_number(cell, decimal or default, self._accepts_ambiguous_numbers)

    def _locate_number_error(
        self, error: TableError, columns: Columns, row_index: int, column_index: int
    ) -> TableError:
        message, suggestions = error.diagnostic
        if not suggestions and row_index == 0 and self.column_names is None:
            suggestions = (Suggestion("header", True, "if the line is a header"),)
        elif message.startswith("non-numeric"):
            number = [column_index + 1]
            suggestions = (Suggestion("categorical", number, "if the column holds categories"),)
        location = f"{columns.locate_row(row_index)}, {self.describe_column(column_index)}"
        has_no_numbers = row_index == 0 and self.column_names and np.isnan(columns.numbers[0]).all()
        advice = " If the line holds units, delete it." if has_no_numbers else ""
        return TableError(f"{message} at {location}.{advice}", *suggestions)


def _select_cells(block: Block, column_indices: Array) -> tuple[Array, Array]:
    """The starts and ends of the cells in these columns, row by row."""
    shape = len(block.cell_counts), -1
    return (
        block.starts.reshape(shape).take(column_indices, axis=1).ravel(),
        block.ends.reshape(shape).take(column_indices, axis=1).ravel(),
    )


def _find_ambiguous_cells(
    matrix: Array, positions: Array, codes: Array, cells: list[str], expects_integers: bool
) -> Array:
    """Cells such as "1.065" in a column that has, or had in training, integers such as "735"."""
    has_integers = ~np.isnan(matrix).all(axis=0) | expects_integers
    is_ambiguous = np.array(list(map(is_ambiguous_number, cells)))
    return is_ambiguous[codes] & has_integers[positions % matrix.shape[1]]
