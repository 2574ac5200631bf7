"""Inferring how a CSV file is written: its delimiter, and which of its columns hold numbers."""

import functools
import itertools
import re
from collections import Counter
from typing import NamedTuple

from ..cells import are_plain_numbers, is_missing_number, is_number, is_text, unquote_cell
from ..diagnostics import TableError
from ..source import FormatOptions

DELIMITERS = ("\t", ";", "|", ",")  # the comma is last, since it may be the decimal mark
COMMENT_MARKS = ("#", "%", ";;", "//", "@", "```")
BLANK_CHARACTERS = ' \t\n,;|"\xa0\x1a'  # a record of only these is empty
MIN_SNIFFED_RECORDS, MAX_SNIFFED_RECORDS = 15, 100
MAX_SNIFFED_CHARACTERS = 2**14
MIN_CATEGORY_REPEATS = 2

_CLEAR_COMMENT = re.compile(rf"\s*({'|'.join(COMMENT_MARKS)})(?![^\W\d]|[\da-fA-F]{{6}})")


class Dialect(NamedTuple):
    delimiter: str | None  # None is any run of spaces and tabs
    is_numeric: list[bool]  # for each column: whether it has at least as many numbers as words
    is_empty: list[bool]
    cell_counts: list[Counter[str]]  # for each column, over the sample
    options: FormatOptions

    @property
    def n_columns(self) -> int:
        return len(self.is_numeric)

    def split(self, record: str) -> list[str]:
        return split_record(record, self.delimiter)

    def select_numeric(self, cells: list[str]) -> list[str]:
        return list(itertools.compress(cells, self.is_numeric))

    def has_known_categories(self, cells: list[str]) -> bool:
        """Whether at least half of the text cells also occur in other rows, or in training."""
        is_repeated = [
            counts[cell] > MIN_CATEGORY_REPEATS or self.options.is_expected_category(cell)
            for cell, counts, is_numeric in zip(cells, self.cell_counts, self.is_numeric)
            if not is_numeric and is_text(cell)
        ]
        return any(is_repeated) and 2 * sum(is_repeated) >= len(is_repeated)

    def resembles_row(self, record: str) -> bool:
        cells = self.split(record)
        return len(cells) == self.n_columns and (
            any(map(is_number, self.select_numeric(cells))) or self.has_known_categories(cells)
        )

    def is_comment(self, record: str) -> bool:
        """A row may also start with a comment mark: "#3" can be a label, and "#N/A" is missing."""
        if not record.lstrip().startswith(COMMENT_MARKS):
            return False
        first_cell = self.split(record)[0]
        if self.resembles_row(record):
            disabled_row = r"[#%/@]+[\s\d.+-]" if self.is_numeric[0] else r"[#%/@]+\s"
            return re.match(disabled_row, first_cell) is not None
        return not is_missing_number(first_cell)


def is_blank(record: str) -> bool:
    return not record.strip(BLANK_CHARACTERS)


def split_record(record: str, delimiter: str | None) -> list[str]:
    """The unquoted cells of one record, by the same rules as `tokenizer.split_block`."""
    if '"' not in record and delimiter:
        return list(map(str.strip, record.split(delimiter)))
    return list(map(unquote_cell, _compile_cell_pattern(delimiter).findall(record)))


@functools.cache
def _compile_cell_pattern(delimiter: str | None) -> re.Pattern[str]:
    quoted = r'"(?:[^"]++|"")*+"'
    if delimiter is None:
        return re.compile(rf"{quoted}(?![^ \t])|[^ \t]+")
    return re.compile(rf"(?<![^{delimiter}])(?: *{quoted} *(?![^{delimiter}])|[^{delimiter}]*)")


def infer_dialect(sample: list[str], options: FormatOptions) -> Dialect:
    """`sample` holds records that are not blank, from throughout the file."""
    n_records = MAX_SNIFFED_CHARACTERS * len(sample) // sum(map(len, sample))
    n_records = min(max(n_records, MIN_SNIFFED_RECORDS), MAX_SNIFFED_RECORDS)
    sample = sample[:: len(sample) // n_records + 1]
    unmarked = [record for record in sample if not record.lstrip().startswith(COMMENT_MARKS)]
    # A mark that no space follows may start a cell, as in "#ff0000" or "@name".
    possible_rows = [record for record in sample if not _CLEAR_COMMENT.match(record)]
    attempts = itertools.product([unmarked, sample], [DELIMITERS, [None]])
    for records, delimiters in [(possible_rows, DELIMITERS), *attempts]:
        tables = {key: rows for key in delimiters if (rows := _split_consistently(records, key))}
        if not tables:
            continue
        delimiter = _choose_delimiter(tables)
        rows = tables[delimiter]
        if delimiter is None and options.n_expected_features == 1:
            is_one_cell = any(options.is_expected_category(record) for record in records)
            if is_one_cell or len(rows[0]) == 1:  # so spaces do not separate columns
                delimiter, rows = "\t", [split_record(record, "\t") for record in records]
        return _summarize_columns(delimiter, rows, options)
    raise TableError("it is not a table: no delimiter splits it into rows of equal width.")


def _choose_delimiter(tables: dict[str | None, list[list[str]]]) -> str | None:
    """The one that gives the most numbers, unless another also splits a header above them."""
    counts = {key: sum(map(is_number, itertools.chain(*rows))) for key, rows in tables.items()}
    best = max(tables, key=lambda key: (counts[key], len(tables[key])))
    for key, rows in tables.items():
        if len(rows) > len(tables[best]) and not any(map(is_number, rows[0])):
            best = key
    return best


def _split_consistently(records: list[str], delimiter: str | None) -> list[list[str]]:
    """The rows of the most common width, or none if `delimiter` does not explain the records."""
    rows = [split_record(record, delimiter) for record in records if (delimiter or "") in record]
    n_data_records = sum(bool(re.search(r"\d", record)) for record in records) or len(records)
    if not rows or len(rows) < min(n_data_records / 2, 10):
        return []
    # Rows with numbers outweigh any number of titles, unless the numbers are only in the titles.
    numeric_rows = [row for row in rows if any(map(is_number, row))]
    voters = numeric_rows if len(numeric_rows) > len(rows) / 4 else rows
    n_columns = Counter(map(len, reversed(voters))).most_common(1)[0][0]
    rows = [row for row in rows if len(row) == n_columns]
    if delimiter is None:
        return rows
    n_spaced = sum(any(map(_has_several_numbers, row)) for row in rows)
    is_partial = voters is not numeric_rows and len(rows) < len(records) / 2
    return rows if n_columns > 1 and n_spaced < len(rows) / 2 and not is_partial else []


def _has_several_numbers(cell: str) -> bool:
    return " " in cell and all(map(is_number, cell.split(" ")))


def _summarize_columns(
    delimiter: str | None, rows: list[list[str]], options: FormatOptions
) -> Dialect:
    numeric_rows = [row for row in rows if any(map(is_number, row))]
    columns = list(zip(*(numeric_rows if len(numeric_rows) > len(rows) / 4 else rows)))
    is_empty = [not any(column) for column in columns]
    is_numeric = [
        are_plain_numbers(column)
        or sum(map(is_number, column)) >= max(sum(map(is_text, column)), 1)
        for column in columns
    ]
    return Dialect(
        delimiter, is_numeric, is_empty, [Counter(column) for column in zip(*rows)], options
    )
