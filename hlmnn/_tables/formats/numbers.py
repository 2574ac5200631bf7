"""The decimal mark, and the numeric cells that the back end's `parse_decimals` does not convert."""

import re
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime

from ..._validation.matrices import MAX_ABS_VALUE
from ..cells import is_number
from ..diagnostics import Suggestion, TableError
from ..source import DecimalMark

DECISIVE_MARK_COUNT = 50

_AMBIGUOUS_NUMBER = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_INTEGER = re.compile(r"[+-]?\d+([.,'\s])\d{3}(\1\d{3})*")
OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}


def is_ambiguous_number(cell: str) -> bool:
    """Such as "1.065", whose mark may be a decimal mark or a thousands separator."""
    return _AMBIGUOUS_NUMBER.fullmatch(cell) is not None


def infer_decimal_mark(cells: Iterable[str]) -> DecimalMark | None:
    """The mark that most of the unambiguous numbers have; None if none has a mark."""
    counts = Counter[DecimalMark]()
    for cell in cells:
        mark: DecimalMark = "," if cell.rfind(",") > cell.rfind(".") else "."
        if mark in cell and is_number(cell) and not is_ambiguous_number(cell):
            counts[mark if cell.count(mark) == 1 else OTHER_MARK[mark]] += 1
            if abs(counts[","] - counts["."]) >= DECISIVE_MARK_COUNT:
                break
    return None if not counts else "," if counts[","] > counts["."] else "."


def parse_date(cell: str) -> float:
    """Seconds since 1970. A time without an offset is UTC."""
    try:
        moment = datetime.fromisoformat(cell)
    except ValueError:
        raise TableError(f"not an ISO 8601 date ({cell!r:.40})") from None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def parse_number(cell: str, decimal: DecimalMark, accepts_ambiguous: bool) -> float:
    """`accepts_ambiguous` reads "1,065" as 1065 where `decimal` is a point."""
    if not is_number(cell):
        is_infinite = cell.lstrip("+-").casefold() in ("inf", "infinity")
        raise TableError(f"{'infinite' if is_infinite else 'non-numeric'} value ({cell!r:.40})")
    digits = cell
    if accepts_ambiguous or not is_ambiguous_number(cell):
        integer_part, mark, fraction = cell.partition(decimal)
        if _GROUPED_INTEGER.fullmatch(integer_part):
            digits = re.sub(r"[.,'\s]", "", integer_part) + mark + fraction
    if re.search(r"[.,'\s]", digits.replace(decimal, "", 1)):
        raise create_ambiguity_error(cell)
    value = float(digits.replace(decimal, "."))
    if abs(value) > MAX_ABS_VALUE:
        raise TableError(f"value too large ({cell:.40}; the limit is {MAX_ABS_VALUE:g})")
    return value


def create_ambiguity_error(cell: str) -> TableError:
    suggestions = [
        Suggestion("decimal", mark, f"to read it as {cell.replace(other, '').replace(mark, '.')}")
        for mark, other in OTHER_MARK.items()
        if is_ambiguous_number(cell)
    ]
    return TableError(f"ambiguous decimal mark or thousands separator ({cell!r:.40})", *suggestions)
