"""Inferring the kind of a column from a sample of its cells."""

import enum
import re
from collections import Counter
from collections.abc import Container, Iterable

from .cells import are_plain_numbers, is_missing_number, is_number

MAX_LEVELS = 12
MIN_LEVEL_COUNT, MIN_LEVEL_FRACTION = 5, 0.05
MIN_DISTINCT_CODES, MIN_CODE_FRACTION = 20, 0.1
MIN_FREE_TEXT_SAMPLE = 400

_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_TIME = r"\d\d?:\d\d(:\d\d([.,]\d+)?)? ?([ap]m)? ?(z|utc|[+-]\d\d:?\d\d)?"
# Compiled on first use, since most files do not need them.
_DATE = (
    rf"(?i)(\d{{4}}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d{{4}}|\d\d?/\d\d?/\d\d"
    rf"|\d\d?[- ]{_MONTH}[- ]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}})([t ]{_TIME})?"
)
# A number with a unit, a currency or a comparison sign: "3 kg", "$5", "<0.1", "12%".
_QUANTITY = r"[<>~\N{MINUS SIGN}-]?[$€£¥]? ?(?P<number>[\d.,]+) ?([%$€£¥]|°?[^\W\d_]{1,5})?"


class ColumnKind(enum.Enum):
    NUMERIC = enum.auto()
    CATEGORICAL = enum.auto()
    DATE = enum.auto()
    FREE_TEXT = enum.auto()  # so many distinct values that the sample already rules out categories
    EMPTY = enum.auto()

    @property
    def is_text(self) -> bool:
        return self not in (ColumnKind.NUMERIC, ColumnKind.EMPTY)

    @property
    def is_categorical(self) -> bool:
        """As a feature: dates are read as numbers."""
        return self in (ColumnKind.CATEGORICAL, ColumnKind.FREE_TEXT)


def infer_column_kind(cells: Iterable[str], missing_tokens: Container[str]) -> ColumnKind:
    """A column with a few invalid numbers is NUMERIC, so that reading it reports the first."""
    counts = Counter(cells)
    if counts and are_plain_numbers(counts):
        return ColumnKind.NUMERIC
    numbers = {cell: count for cell, count in counts.items() if is_number(cell)}
    words = {
        cell: count
        for cell, count in counts.items()
        if cell not in numbers and not is_missing_number(cell, missing_tokens)
    }
    if not words:
        if numbers:
            return ColumnKind.NUMERIC
        is_empty = all(cell.casefold() in missing_tokens for cell in counts)
        return ColumnKind.EMPTY if is_empty else ColumnKind.CATEGORICAL
    n_words = sum(words.values())
    n_cells = n_words + sum(numbers.values())
    if sum(count for cell, count in words.items() if re.fullmatch(_DATE, cell)) > n_cells / 2:
        return ColumnKind.DATE
    if _is_numeric_with_errors(numbers, words):
        return ColumnKind.NUMERIC
    is_distinct = n_cells >= MIN_FREE_TEXT_SAMPLE and len(counts) > 0.99 * n_cells
    return ColumnKind.FREE_TEXT if is_distinct else ColumnKind.CATEGORICAL


def _is_numeric_with_errors(numbers: dict[str, int], words: dict[str, int]) -> bool:
    n_cells = sum(numbers.values()) + sum(words.values())
    min_level_count = max(MIN_LEVEL_COUNT, MIN_LEVEL_FRACTION * n_cells)
    if len(numbers) + len(words) <= MAX_LEVELS and min(words.values()) >= min_level_count:
        return False  # levels such as 2, 3, 4, "5more": no word is rare
    codes = {cell: count for cell, count in words.items() if not _is_quantity(cell)}
    n_codes = sum(codes.values())
    if len(codes) >= MIN_DISTINCT_CODES and n_codes > MIN_CODE_FRACTION * n_cells:
        return False  # such as ticket numbers, of which some have letters
    return n_codes <= n_cells / 2 or len(numbers) > max(len(words), MAX_LEVELS)


def _is_quantity(cell: str) -> bool:
    match = re.fullmatch(_QUANTITY, cell)
    return match is not None and any(map(str.isdigit, match["number"]))
