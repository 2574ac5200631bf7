"""The column model that every file format implements. Indices count from 0, messages from 1."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Container, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from .._types import Array
from .._validation.frame import MISSING_CODE, CategoricalColumn
from .cells import MISSING_TOKENS, fold_spelling, normalize_text
from .diagnostics import TableError
from .kinds import ColumnKind

MAX_DENSE_CELLS = 250_000_000  # of a sparse file: 2 GB as float64
MAX_DENSE_COLUMNS = 1_000_000

type DecimalMark = Literal[".", ","]


@dataclass(frozen=True)
class FormatOptions:
    """The user's settings and, for a query file, what is known from the training file."""

    encoding: str = "utf-8"
    header: bool | None = None
    decimal: DecimalMark | None = None
    missing_tokens: frozenset[str] = MISSING_TOKENS
    keeps_empty_rows: bool = False
    expected_names: Sequence[str] = ()
    expected_categories: frozenset[str] = frozenset()  # by `fold_spelling`
    expects_integers: bool = False
    n_expected_features: int | None = None
    first_sparse_index: int | None = None

    def is_expected_category(self, cell: str) -> bool:
        return fold_spelling(cell) in self.expected_categories


class Columns(NamedTuple):
    numbers: Array  # (n_rows, n_numeric), with NaN where missing
    text: list[CategoricalColumn]  # with distinct str categories, each of which occurs
    locate_row: Callable[[int], str]  # such as "line 7"
    weights: Array | None = None
    diagnostics: Sequence[str] = ()  # what was read as something other than rows


class TableSource(ABC):
    column_names: list[str] | None = None
    column_kinds: list[ColumnKind]
    label_index: int | None = None  # if the format identifies the label
    nominal_indices: Container[int] = ()  # columns whose categories the file declares
    first_sparse_index: int | None = None  # of a LIBSVM file: 0 or 1

    @abstractmethod
    def read_columns(self, numeric: Sequence[int], text: Sequence[int]) -> Columns:
        """Read two disjoint lists of columns, whatever their inferred kinds."""

    def get_column_name(self, column_index: int) -> str:
        return self.column_names[column_index] if self.column_names else ""

    def describe_column(self, column_index: int) -> str:
        name = normalize_text(self.get_column_name(column_index))
        return f"column {column_index + 1}" + f" ({name:.60})" * bool(name)


def build_categorical_column(codes: Array, values: Sequence[Hashable]) -> CategoricalColumn:
    """The column `values[codes]`. Equal values are merged, and None is missing."""
    categories = [value for value in dict.fromkeys(values) if value is not None]
    new_codes = {value: code for code, value in enumerate(categories)} | {None: MISSING_CODE}
    translation = np.array([*map(new_codes.__getitem__, values), MISSING_CODE], np.int32)
    return CategoricalColumn(translation[codes], np.array(categories, object))


def check_dense_size(n_rows: int, n_columns: int) -> None:
    if n_rows * n_columns > MAX_DENSE_CELLS or n_columns > MAX_DENSE_COLUMNS:
        raise TableError(
            f"its dense form has {n_rows:,} rows and {n_columns:,} columns, but the limits are "
            f"{MAX_DENSE_CELLS:,} cells and {MAX_DENSE_COLUMNS:,} columns."
        )
