"""Classifying and normalizing the text of one cell or column name."""

import re
from collections.abc import Container, Iterable
from decimal import Decimal
from unicodedata import normalize

MISSING_TOKENS = frozenset(
    {"", "?", "na", "n/a", "nan", "-nan", "nat", "null", "<na>", "\\n", "#n/a", "#na"}
    | {"#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
)
# Missing only in a numeric column: elsewhere "-" and "none" are ordinary categories.
NUMERIC_PLACEHOLDERS = frozenset({"-", "--", "\N{EN DASH}", "\N{EM DASH}", ".", "none"})

CLEAR_LABEL_NAMES = frozenset({"class", "label", "target", "outcome", "species"})
LABEL_NAMES = CLEAR_LABEL_NAMES | {"y", "category", "type", "kind", "result", "diagnosis"}
SUMMARY_ROW_NAMES = frozenset({"total", "totals", "grand total", "sum", "mean", "average"})

_NUMBER = re.compile(r"[+-]?(\d+([.,]\d*)?|[.,]\d+)([eE][+-]?\d+)?", re.ASCII)
_GROUPED_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}([.,'\s])\d{3}(\1\d{3})*((?!\1)[.,]\d+)?")
# "007" and "1E2" are codes. Programs write an exponent with a sign, after a one-digit mantissa.
_INTEGER = re.compile(
    r"[+-]?((0|[1-9]\d{0,99})([.,]0*)?|[1-9]([.,]\d+)?[eE]\+\d\d?|0([.,]0+)?[eE]\+00?)", re.ASCII
)


def is_number(cell: str) -> bool:
    """With either decimal mark, and with or without thousands separators."""
    return bool(_NUMBER.fullmatch(cell) or _GROUPED_NUMBER.fullmatch(cell))


def are_plain_numbers(cells: Iterable[str]) -> bool:
    """A shortcut for the usual numeric column."""
    return all(map(_NUMBER.fullmatch, cells))


def is_missing_number(cell: str, missing_tokens: Container[str] = MISSING_TOKENS) -> bool:
    return cell.casefold() in missing_tokens or cell.casefold() in NUMERIC_PLACEHOLDERS


def is_text(cell: str) -> bool:
    return not is_number(cell) and not is_missing_number(cell)


def parse_integer(cell: str) -> int | None:
    """The exact value of a cell such as "3", "+3.0" or "3.0e+00"; None for any other."""
    if not _INTEGER.fullmatch(cell):
        return None
    value = Decimal(cell.replace(",", "."))
    return int(value) if value == int(value) else None


def unquote_cell(cell: str) -> str:
    """Remove the padding and the RFC 4180 quotes."""
    cell = cell.strip()
    is_quoted = len(cell) > 1 and cell[0] == cell[-1] == '"'
    return cell[1:-1].replace('""', '"').strip() if is_quoted else cell


def normalize_text(cell: str) -> str:
    """Compose accents, and reduce each run of whitespace, line breaks included, to one space."""
    return " ".join(normalize("NFC", cell).split())


def fold_spelling(text: str) -> str:
    """The key that "Owl", "owl", "owl." and the word in full-width letters share."""
    return normalize("NFKC", normalize_text(text)).casefold().removesuffix(".")


def normalize_column_name(name: str) -> str:
    """The key under which names match regardless of letter case and spacing."""
    return normalize_text(name.replace("_", " ")).casefold()
