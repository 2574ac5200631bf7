"""Finding columns by name or number, and choosing the label where the user names none."""

import re
from collections.abc import Iterable

import numpy as np

from .._validation.frame import CategoricalColumn, Column
from .categories import count_categories, is_mostly_unique
from .cells import CLEAR_LABEL_NAMES, LABEL_NAMES, is_number, normalize_column_name, parse_integer
from .diagnostics import Diagnostic, Suggestion, TableError, format_list
from .kinds import ColumnKind
from .source import TableSource

type ColumnKey = str | int  # a name, or a number from 1
type ColumnKeys = ColumnKey | Iterable[ColumnKey]

MAX_CLASSES_WITH_RARE_VALUES = 20
MAX_INSPECTED_ROWS = 1000
LABEL_SUGGESTION = Suggestion("label", ..., "with the label column's name or number")


def list_keys(keys: ColumnKeys) -> list[ColumnKey]:
    return list(keys) if isinstance(keys, Iterable) and not isinstance(keys, str) else [keys]


def list_used_columns(source: TableSource) -> list[int]:
    """All but the empty, unnamed ones that spreadsheets and trailing delimiters leave."""
    return [
        index
        for index, kind in enumerate(source.column_kinds)
        if kind is not ColumnKind.EMPTY or source.get_column_name(index)
    ]


class ColumnFinder:
    def __init__(self, source: TableSource) -> None:
        self._source = source
        self._indices_by_key: dict[str, list[int]] = {}
        for index, name in enumerate(source.column_names or []):
            self._indices_by_key.setdefault(normalize_column_name(name), []).append(index)
        self.diagnostics: list[Diagnostic] = []

    def find_named(self, name: str) -> list[int]:
        """The columns with exactly this name or, failing that, in another case or spacing."""
        similar = self._indices_by_key.get(normalize_column_name(name), [])
        return [
            index for index in similar if self._source.get_column_name(index) == name
        ] or similar

    def find_column(self, key: ColumnKey) -> int:
        source, n_columns = self._source, len(self._source.column_kinds)
        named = self.find_named(key) if isinstance(key, str) else []
        is_number_in_range = str(key).isdecimal() and 1 <= int(key) <= n_columns
        if len(named) > 1:
            numbers = format_list([index + 1 for index in named])
            raise TableError(f"several columns are named {key!r}. Give one number of {numbers}.")
        if not named and not is_number_in_range:
            names = source.column_names
            raise TableError(
                f"there is no column {key!r}. Give a number from 1 to {n_columns}"
                + (f" or a name from: {format_list(names, 30)}." if names else ".")
            )
        if named and is_number_in_range and named[0] != int(key) - 1:
            message = f"{key} is both a name and a number: using {source.describe_column(named[0])}"
            self.diagnostics.append(Diagnostic(message))
        return named[0] if named else int(key) - 1

    def find_columns(self, keys: ColumnKeys) -> set[int]:
        return set(map(self.find_column, list_keys(keys)))


def is_last_column_label(source: TableSource, indices: list[int]) -> bool:
    """Whether the names and kinds alone make the last of `indices` the default label."""
    name = normalize_column_name(source.get_column_name(indices[-1]))
    return name in CLEAR_LABEL_NAMES or not any(
        source.column_kinds[key].is_categorical for key in indices
    )


def infer_label(source: TableSource, columns: dict[int, Column]) -> int:
    """A last column that is named as a label; else the only text column; else the last column."""
    first, *_, last = [*columns] * 2
    names = {index: normalize_column_name(source.get_column_name(index)) for index in columns}
    named = [index for index in columns if names[index] in CLEAR_LABEL_NAMES]
    categorical = [
        index
        for index, column in columns.items()
        if isinstance(column, CategoricalColumn) and source.column_kinds[index].is_text
        if not is_mostly_unique(column)
    ]
    if last in named or (last in categorical and _is_label_name(names[last]) and not named):
        return last
    last_column = columns[last]
    n_last_values = len(
        last_column.categories
        if isinstance(last_column, CategoricalColumn)
        else np.unique(last_column)
    )
    guess = categorical[0] if len(categorical) == 1 else last
    # In `age,sex,weight,disease`, the only text column is as likely to be a feature.
    has_alternative = guess not in (first, last) and n_last_values == 2
    if len(categorical) <= 1 and (_is_label_name(names[guess]) or not (named or has_alternative)):
        return guess
    binary = [
        index
        for index, column in columns.items()
        if isinstance(column, np.ndarray) and len(np.unique(column[:MAX_INSPECTED_ROWS])) == 2
    ]
    candidates = sorted(
        {*categorical, *binary, *[last] * (n_last_values <= MAX_CLASSES_WITH_RARE_VALUES)}
    )
    candidates = [*named, *candidates]
    descriptions = list(map(source.describe_column, dict.fromkeys(candidates)))
    if len(descriptions) == 1:
        raise TableError(f"the label may be {descriptions[0]}.", Suggestion("label", named[0] + 1))
    if len(descriptions) > 12:  # the first and last columns are the likely ones
        descriptions[6:-6] = ["..."]
    raise TableError(f"the label could be any of {', '.join(descriptions)}.", LABEL_SUGGESTION)


def check_inferred_label(source: TableSource, column_index: int, column: CategoricalColumn) -> None:
    if problem := _find_label_problem(column):
        suggestions = [LABEL_SUGGESTION]
        if source.column_kinds[column_index].is_text:
            suggestions.append(Suggestion("drop", [column_index + 1]))
        description = source.describe_column(column_index)
        raise TableError(f"the default label, {description}, {problem}.", *suggestions)


def _is_label_name(normalized_name: str) -> bool:
    words = normalized_name.split()
    return normalized_name in LABEL_NAMES or not CLEAR_LABEL_NAMES.isdisjoint(words)


def _find_label_problem(column: CategoricalColumn) -> str | None:
    names = column.categories.tolist()
    is_distinct = len(names) > max(len(column) / 2, 2)
    if not all(map(is_number, names)):
        return "is mostly unique, like names or times" if is_distinct else None
    n_rare = np.count_nonzero(count_categories(column) == 1)
    has_tails = len(names) > MAX_CLASSES_WITH_RARE_VALUES and n_rare >= len(names) / 10
    has_fractions = any(
        re.search(r"[.,]|[eE]-", name) and parse_integer(name) is None for name in names
    )
    if is_distinct or has_tails or has_fractions:
        return f"looks like a measurement, with {len(names)} distinct values"
    return None
