"""Turning a text column into categories or class labels, and matching them to known ones."""

import contextlib
from collections.abc import Hashable
from typing import Literal

import numpy as np

from .._types import Array
from .._validation.frame import MISSING_CODE, CategoricalColumn
from .cells import SUMMARY_ROW_NAMES, fold_spelling, normalize_text, parse_integer
from .diagnostics import Suggestion, TableError
from .source import Columns, TableSource, build_categorical_column

type CaseRule = Literal["keep", "ignore"]

BOOLEAN_NAMES = {"true", "false"}


def count_categories(column: CategoricalColumn) -> Array:
    return np.bincount(column.codes + 1, minlength=len(column.categories) + 1)[1:]


def is_mostly_unique(column: CategoricalColumn) -> bool:
    n_distinct, n_values = len(column.categories), np.count_nonzero(column.codes != MISSING_CODE)
    return bool(n_distinct > max((0.5 if n_distinct > 20 else 0.9) * n_values, 3))


def resolve_categories(
    source: TableSource,
    columns: Columns,
    column_index: int,
    column: CategoricalColumn,
    case: CaseRule | None,
) -> CategoricalColumn:
    """Merge the spellings of each category. They become integers if all of them are."""
    names = column.categories.tolist()
    is_declared = column_index in source.nominal_indices  # then "1" and "1.0" are distinct
    integers = list(map(parse_integer, names))
    is_merged = len(set(integers)) < len(names)
    if names and None not in integers and not (is_merged and is_declared):
        column = build_categorical_column(column.codes, list(map(str, integers)))
        with contextlib.suppress(OverflowError):  # past int64, they stay exact as text
            return CategoricalColumn(
                column.codes, np.array(list(map(int, column.categories)), np.int64)
            )
        return column
    keys = list(map(fold_spelling, names))
    if case is None and is_declared:
        case = "keep"
    if case == "keep" or len(set(keys)) == len(keys):
        return column
    spellings: dict[str, str] = {}
    for code in np.argsort(-count_categories(column), kind="stable"):
        spelling = spellings.setdefault(keys[code], names[code])  # the most frequent one
        if spelling != names[code] and case is None and not set(keys) <= BOOLEAN_NAMES:
            line = columns.locate_row(int(np.argmax(column.codes == code)))
            raise TableError(
                f"{spelling!r:.40} and {names[code]!r:.40} ({line}) in "
                f"{source.describe_column(column_index)} differ only in letter case or form.",
                Suggestion("label_case", "ignore", "to merge them"),
                Suggestion("label_case", "keep"),
            )
    return build_categorical_column(column.codes, [spellings[key] for key in keys])


def convert_booleans(column: CategoricalColumn) -> CategoricalColumn:
    """As data frames hold them, so that a model fitted on a file can predict for a frame."""
    keys = [str(category).casefold() for category in column.categories]
    if not set(keys) <= BOOLEAN_NAMES or len(set(keys)) < len(keys):
        return column
    return CategoricalColumn(column.codes, np.array([key == "true" for key in keys], bool))


def check_label_column(
    source: TableSource, columns: Columns, column_index: int, column: CategoricalColumn
) -> None:
    for row_index in np.flatnonzero(column.codes == MISSING_CODE)[:1].tolist():
        location = f"{columns.locate_row(row_index)}, {source.describe_column(column_index)}"
        raise TableError(f"missing label at {location}.")


def check_summary_row(columns: Columns, labels: CategoricalColumn) -> None:
    last_code = labels.codes[-1]
    is_summary_name = labels.categories[last_code].casefold() in SUMMARY_ROW_NAMES
    if is_summary_name and np.count_nonzero(labels.codes == last_code) == 1:
        line = columns.locate_row(len(labels) - 1)
        raise TableError(f"{line} looks like a summary row. Delete it.")


def match_categories(
    column: CategoricalColumn, known_categories: Array, case: CaseRule | None
) -> CategoricalColumn:
    """Replace each category with the known one that it spells. Others remain text."""
    known = known_categories.tolist()
    spellings = [
        normalize_text(value.decode(errors="replace") if isinstance(value, bytes) else str(value))
        for value in known
    ]
    by_spelling = dict(zip(spellings, known)) | {key: key for key in known if isinstance(key, str)}
    by_integer = {parse_integer(spelling): value for spelling, value in zip(spellings, known)}
    by_number = {value: value for value in known if isinstance(value, int | float)}
    by_folded = {fold_spelling(spelling): value for spelling, value in zip(spellings, known)}

    def find_category(name: str) -> Hashable:
        if name in by_spelling:
            return by_spelling[name]
        if (integer := parse_integer(name)) is not None:
            return by_integer.get(integer, by_number.get(integer, name))
        with contextlib.suppress(ValueError, KeyError):
            return by_number[float(name.replace(",", "."))]
        return name if case == "keep" else by_folded.get(fold_spelling(name), name)

    return build_categorical_column(column.codes, list(map(find_category, column.categories)))
