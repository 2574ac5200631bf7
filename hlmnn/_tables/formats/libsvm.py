"""The LIBSVM and SVMlight format: `label [qid:n] index:value ... [# comment]` on each line."""

import itertools
import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._kernels.protocols import CellEncoder
from ..._types import Array
from ..._validation.matrices import MAX_ABS_VALUE
from ..diagnostics import TableError
from ..source import Columns, FormatOptions, build_categorical_column, check_dense_size
from .arrays import ArraySource
from .tokenizer import Block, locate_offset, split_blocks

MAX_SNIFFED_LINES = 50

_LINE = re.compile(rb"[^\n]+")
_IGNORED_TEXT = re.compile(rb"#[^\n]*|qid:\S*")
_SPARSE_ROW = re.compile(rb"\s*(?:(?:[^\s:,;|]+|[\d,]+)\s+)?\d+:[-+.\deE]+(?:\s+\d+:\S+)*\s*")


class Entries(NamedTuple):
    """A block's rows, and their nonzero cells in order."""

    row_offsets: Array
    label_codes: Array  # -1 where a row has no label
    entry_counts: Array  # for each row
    indices: Array
    values: Array


def is_libsvm(content: bytearray) -> bool:
    lines = (_IGNORED_TEXT.sub(b"", match[0]) for match in _LINE.finditer(content))
    # A line with only a label, which is a row of zeros, is evidence of neither format.
    informative = (
        line for line in itertools.islice(lines, 5000) if re.search(rb"[:,;]|\S\s+\S", line)
    )
    sample = list(itertools.islice(informative, MAX_SNIFFED_LINES))
    return sum(bool(_SPARSE_ROW.fullmatch(line)) for line in sample) > len(sample) / 2


class LibsvmSource(ArraySource):
    """Indices count from 0 if the training file has the index 0, and otherwise from 1."""

    def __init__(self, content: bytearray, options: FormatOptions) -> None:
        self._content = bytearray(_IGNORED_TEXT.sub(b"", content))
        vocabulary = get_backend().Vocabulary()
        blocks = split_blocks(self._content, 0, None)
        parts = [self._parse_block(block, vocabulary) for block in blocks]
        self._row_offsets, label_codes, entry_counts, indices, values = map(
            np.concatenate, zip(*parts)
        )
        n_rows = len(entry_counts)
        row_indices = np.repeat(np.arange(n_rows), entry_counts)
        first_index, n_features = options.first_sparse_index, options.n_expected_features
        if first_index is None:
            first_index = int(indices.min(initial=1))
        if n_features is None:
            n_features = int(indices.max(initial=0)) + 1 - first_index
        self.first_sparse_index = first_index
        check_dense_size(n_rows, n_features)
        for row_index in row_indices[indices < first_index][:1].tolist():
            line = self._locate_row(row_index)
            raise TableError(f"{line} has the index 0, but the model's indices count from 1.")
        # A feature that a LIBSVM training file lacks was always 0, so it cannot help.
        is_known = indices < first_index + n_features
        self._n_ignored = np.count_nonzero(~is_known)
        if self._n_ignored and options.first_sparse_index is None:
            line = self._locate_row(int(row_indices[np.argmin(is_known)]))
            raise TableError(f"{line} has an index beyond the model's {n_features} features.")
        positions = row_indices[is_known] * n_features + indices[is_known].astype(np.intp)
        positions -= first_index
        self._check_distinct(positions, n_features)
        matrix = np.zeros((n_rows, n_features))
        matrix.ravel()[positions] = values[is_known]
        names = vocabulary.get_cells()
        if any("," in name for name in names):
            raise TableError("it has several labels in a row, but a row must have one class.")
        labels = [None if name.casefold() in options.missing_tokens else name for name in names]
        super().__init__(matrix, build_categorical_column(label_codes, labels))

    def read_columns(self, numeric: Sequence[int], text: Sequence[int]) -> Columns:
        note = f"{self._n_ignored} value(s) ignored, at indices beyond the model's features"
        columns = super().read_columns(numeric, text)
        return columns._replace(diagnostics=[note] if self._n_ignored else [])

    def _locate_row(self, row_index: int) -> str:
        return locate_offset(self._content, self._row_offsets[row_index])

    def _parse_block(self, block: Block, vocabulary: CellEncoder) -> Entries:
        block = block.select_records(block.cell_counts > 0)
        text, starts, ends = block.text, block.starts, block.ends
        colons = np.flatnonzero(np.frombuffer(text + b":", np.uint8) == ord(":"))
        splits = np.minimum(colons[np.searchsorted(colons, starts)], ends)
        first_cells = np.cumsum(block.cell_counts) - block.cell_counts
        has_label = splits[first_cells] == ends[first_cells]
        label_cells = first_cells[has_label]
        label_codes = np.full(len(first_cells), -1)
        label_codes[has_label] = vocabulary.encode_cells(
            text, starts[label_cells], ends[label_cells]
        )
        starts, splits, ends = (np.delete(array, label_cells) for array in (starts, splits, ends))
        indices = get_backend().parse_decimals(text, starts, splits, "")
        values = get_backend().parse_decimals(text, np.minimum(splits + 1, ends), ends, ".")
        is_valid = (indices >= 0) & (indices < np.inf) & (indices == np.floor(indices))
        for entry in np.flatnonzero(~(is_valid & (np.abs(values) <= MAX_ABS_VALUE))):
            cell = text[starts[entry] : ends[entry]].decode()
            if not (is_valid[entry] and cell.casefold().endswith((":nan", ":?"))):
                line = locate_offset(self._content, block.offset + starts[entry])
                raise TableError(f"{line} has {cell!r:.40} where LIBSVM needs index:number.")
        row_offsets = block.offset + block.record_starts
        return Entries(row_offsets, label_codes, block.cell_counts - has_label, indices, values)

    def _check_distinct(self, positions: Array, n_columns: int) -> None:
        positions = np.sort(positions, kind="stable")  # linear, since it is usually sorted
        for position in positions[1:][positions[1:] == positions[:-1]][:1]:
            raise TableError(f"{self._locate_row(position // n_columns)} repeats an index.")
