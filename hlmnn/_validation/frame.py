"""A minimal data frame: the form of a table with categories where pandas is not available."""

from dataclasses import dataclass

import numpy as np

from .._types import Array, ArrayLike

MISSING_CODE = -1


@dataclass(frozen=True, eq=False)
class CategoricalColumn:
    """`codes` are indices into the distinct `categories`, or MISSING_CODE."""

    codes: Array
    categories: Array
    is_declared: bool = True  # False for plain text, which may turn out to hold numbers

    def __len__(self) -> int:
        return len(self.codes)

    def __getitem__(self, row_indices: ArrayLike) -> CategoricalColumn:
        return CategoricalColumn(self.codes[row_indices], self.categories, self.is_declared)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Array:
        return np.asarray(np.array([*self.categories.tolist(), None], object)[self.codes], dtype)


# An array is float64 with NaN where missing, or datetime64 or timedelta64 with NaT.
type Column = Array | CategoricalColumn


@dataclass(frozen=True, eq=False)
class Frame:
    """Columns of equal length. Indexing with a slice, indices or a mask selects rows."""

    columns: list[Column]
    names: list[str] | None = None

    @property
    def shape(self) -> tuple[int, int]:
        return len(self), len(self.columns)

    def __len__(self) -> int:
        return len(self.columns[0])

    def __getitem__(self, row_indices: ArrayLike) -> Frame:
        if isinstance(row_indices, tuple):  # scikit-learn selects rows as X[indices, ...]
            row_indices, *other_axes = row_indices
            if other_axes not in ([], [...], [slice(None)]):
                raise IndexError("A Frame selects only rows; use its `columns` list for columns.")
        return Frame([column[row_indices] for column in self.columns], self.names)

    def __array__(self, dtype: np.dtype | None = None, copy: bool | None = None) -> Array:
        return np.column_stack([np.asarray(column, dtype) for column in self.columns])
