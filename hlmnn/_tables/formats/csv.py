"""CSV and other delimited text, with titles, comments and empty rows around the data."""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence

import numpy as np

from ..cells import SUMMARY_ROW_NAMES
from ..diagnostics import TableError, format_list
from ..kinds import ColumnKind, infer_column_kind
from ..source import Columns, FormatOptions
from .delimited import DelimitedSource
from .dialect import BLANK_CHARACTERS, COMMENT_MARKS, infer_dialect, is_blank
from .header import MAX_COMPARED_ROWS, find_header, parse_commented_names
from .numbers import infer_decimal_mark
from .tokenizer import Block, locate_offset, split_blocks

MAX_SAMPLE_RECORDS, MIN_SAMPLE_RECORDS = 1000, 50
MAX_SAMPLE_BYTES = 2**17

# One record under any delimiter: a line, extended over the line breaks inside quoted cells.
_RECORD = re.compile(rb'(?:[^"\n]++|(?<![^\n,;|\t ])"(?:[^"]++|"")*+"(?=[\n,;|\t ])|")*+\n')
# A record that may be a comment, or is blank; and the bytes with which it can start.
_SKIPPABLE_RECORD = re.compile(
    rb'[ \t]*+(?:%s)|(?:[ \t,;|"\x1a]|\xc2\xa0)*+\n' % "|".join(COMMENT_MARKS).encode()
)
_IS_SKIPPABLE_START = np.isin(range(256), [*"".join([BLANK_CHARACTERS, *COMMENT_MARKS]).encode()])
_MARKUP = re.compile(rb'[\s[]*\{\s*"|\s*<(\?xml|!doctype|html)', re.IGNORECASE)


class CsvSource(DelimitedSource):
    def __init__(self, content: bytearray, options: FormatOptions) -> None:
        self._content, self._options = content, options
        self._missing_tokens = options.missing_tokens
        if _MARKUP.match(content):
            raise TableError("it is JSON, XML or HTML, not a table. Convert it to CSV.")
        sample = _sample_records(content)
        if not sample:
            raise TableError("it is empty.")
        self._dialect = infer_dialect(list(sample.values()), options)
        self._delimiter = self._dialect.delimiter
        self._read_header()
        rows = [
            cells
            for offset, record in sample.items()
            if offset >= self._start and not self._dialect.is_comment(record)
            if len(cells := self._dialect.split(record)) == self._dialect.n_columns
        ]
        columns = list(zip(*rows)) or [()] * self._dialect.n_columns
        self.column_kinds = [infer_column_kind(cells, self._missing_tokens) for cells in columns]
        self._set_decimal_mark(columns)
        self._check_last_row(rows)
        self._recheck_empty_columns()

    def read_columns(self, numeric: Sequence[int], text: Sequence[int]) -> Columns:
        skipped = dict(self._preamble)
        columns = self._read_blocks(self._iterate_row_blocks(skipped), numeric, text)
        self._check_comments(skipped, len(columns.numbers))
        diagnostics = ["a header"] * (self.column_names is not None)
        if skipped:
            offsets = sorted(skipped)[:6]
            lines = [locate_offset(self._content, offset).split()[1] for offset in offsets]
            diagnostics.append(
                f"{len(skipped)} title, comment or empty line(s) skipped ({format_list(lines, 5)})"
            )
        return columns._replace(diagnostics=diagnostics)

    def _read_header(self) -> None:
        """Set `column_names`, the offset `_start` of the rows, and the records skipped before."""
        dialect, options = self._dialect, self._options
        records, ignored, n_rows = {}, {}, 0
        for match in _RECORD.finditer(self._content):
            record = match[0][:-1].decode()
            if is_blank(record) or dialect.is_comment(record):
                ignored[match.start()] = record
                continue
            records[match.start()] = record
            n_rows += len(dialect.split(record)) == dialect.n_columns
            if n_rows > MAX_COMPARED_ROWS or (n_rows > 20 and match.end() > MAX_SAMPLE_BYTES):
                break
        first_row, names = find_header(list(records.values()), dialect, options)
        if first_row == len(records):
            raise TableError("it has no rows.")
        offsets = list(records)
        # Empty rows and comments between the header and the first row belong to the data.
        header_end = _RECORD.match(self._content, offsets[first_row - 1]) if first_row else None
        self._start = header_end.end() if header_end else 0
        self._preamble = dict.fromkeys(offsets[: first_row - (names is not None)], "")
        self._preamble |= {
            offset: record
            for offset, record in ignored.items()
            if offset < self._start and record.strip()
        }
        if names is None and options.header is not False:
            previous_line = self._content.rfind(b"\n", 0, max(offsets[first_row] - 1, 0)) + 1
            comment = ignored.get(previous_line, "")
            names = parse_commented_names(comment, dialect, options.expected_names)
        elif names is not None:
            self._check_repeated_header(records[offsets[first_row - 1]])
        if names is not None and len(names) != dialect.n_columns:
            raise TableError(f"its header has {len(names)} names for {dialect.n_columns} columns.")
        self.column_names = names

    def _check_repeated_header(self, header: str) -> None:
        """In a table with numbers, the repetition is reported as a non-numeric value."""
        if not any(self._dialect.is_numeric):
            offset = self._content.find(f"\n{header}\n".encode(), self._start - 1)
            if offset >= 0 and not self._options.header:
                line = locate_offset(self._content, offset + 1)
                raise TableError(f"{line} repeats the header. Delete it.")

    def _set_decimal_mark(self, columns: list[tuple[str, ...]]) -> None:
        is_numeric = [kind is ColumnKind.NUMERIC for kind in self.column_kinds]
        cells = itertools.chain.from_iterable(zip(*itertools.compress(columns, is_numeric)))
        self._decimal = self._options.decimal or infer_decimal_mark(cells)
        if self._delimiter == ",":
            self._decimal = self._decimal or "."
        self._expects_integers = self._options.expects_integers
        self._accepts_ambiguous_numbers = bool(self._options.decimal) or (
            self._delimiter == "," and self._decimal == "."
        )

    def _check_last_row(self, rows: list[list[str]]) -> None:
        first_cells = [row[0].casefold() for row in rows]
        if len(rows) > 2 and (cell := first_cells[-1]) in SUMMARY_ROW_NAMES:
            is_known = first_cells.count(cell) > 1 or self._options.is_expected_category(cell)
            if not is_known:
                raise TableError(f"its last row, {rows[-1][0]!r}, looks like a summary. Delete it.")

    def _recheck_empty_columns(self) -> None:
        """A column may have values only outside the sample."""
        kinds = self.column_kinds
        if empty := [index for index, kind in enumerate(kinds) if kind is ColumnKind.EMPTY]:
            for index, column in zip(empty, self.read_columns([], empty).text):
                cells = column.categories[column.codes[column.codes >= 0][:MAX_SAMPLE_RECORDS]]
                kinds[index] = infer_column_kind(cells, self._missing_tokens)

    def _iterate_row_blocks(self, skipped: dict[int, str]) -> Iterator[Block]:
        """Remove the comments and empty rows, and add those with any text to `skipped`."""
        for block in split_blocks(self._content, self._start, self._delimiter):
            first_bytes = np.frombuffer(block.text, np.uint8)[block.record_starts]
            candidates = np.flatnonzero(_IS_SKIPPABLE_START[first_bytes])
            starts = block.record_starts[candidates].tolist()
            matches = map(_SKIPPABLE_RECORD.match, itertools.repeat(block.text), starts)
            is_row = np.ones(len(block.cell_counts), bool)
            for index in itertools.compress(candidates.tolist(), matches):
                record = block.get_record(index)
                if is_blank(record):
                    is_complete = block.cell_counts[index] == self._dialect.n_columns
                    is_row[index] = is_complete and self._keeps_empty_row(block, index)
                else:
                    is_row[index] = not self._dialect.is_comment(record)
                if not is_row[index] and record.strip():
                    skipped[block.offset + block.record_starts[index]] = record
            if is_row.any():
                yield block if is_row.all() else block.select_records(is_row)

    def _keeps_empty_row(self, block: Block, record_index: int) -> bool:
        """In a file of one column, blank lines are rows too, except at the end."""
        offset = block.offset + int(block.record_starts[record_index])
        return self._options.keeps_empty_rows and offset < self._text_end

    @functools.cached_property
    def _text_end(self) -> int:
        return len(self._content.rstrip(b"\n"))

    def _check_comments(self, skipped: dict[int, str], n_rows: int) -> None:
        """A few rows may be commented out. Many, or any that starts with text, may be data."""
        offsets = [key for key, record in skipped.items() if self._dialect.resembles_row(record)]
        if len(offsets) > (max(n_rows / 10, 2) if self._dialect.is_numeric[0] else 0):
            raise TableError(
                f"{len(offsets)} line(s), from {locate_offset(self._content, min(offsets))} on, "
                "could be comments or rows. Delete them, or put their first cell in quotes."
            )


def _sample_records(content: bytearray) -> dict[int, str]:
    """Evenly spaced records that are not blank, by offset. They include the first and the last."""
    head = _RECORD.finditer(content)
    matches = list(itertools.takewhile(lambda match: match.start() < MAX_SAMPLE_BYTES, head))
    if matches[-1].end() < len(content):
        if any(match[0].count(b"\n") > 1 for match in matches):  # a line may start inside quotes
            starts = [match.start() for match in _RECORD.finditer(content)]
            starts = [starts[index] for index in _space_evenly(len(starts))]
        else:
            n_records = min(max(len(matches), MIN_SAMPLE_RECORDS), MAX_SAMPLE_RECORDS)
            positions = _space_evenly(len(content) - 1, n_records)
            starts = [content.rfind(b"\n", 0, position) + 1 for position in positions]
        matches = list(filter(None, (_RECORD.match(content, start) for start in starts)))
    records = {match.start(): match[0][:-1].decode() for match in matches}
    return {offset: record for offset, record in records.items() if not is_blank(record)}


def _space_evenly(stop: int, count: int = MAX_SAMPLE_RECORDS) -> list[int]:
    return np.linspace(0, stop - 1, count).astype(np.intp).tolist()
