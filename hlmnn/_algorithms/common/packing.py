"""The smallest lossless form of a constant array in an exported C header."""

from typing import NamedTuple

import numpy as np

from ..._types import Array

ALIGNMENT_BYTES = 4
NARROW_DTYPES = np.int8, np.uint8, np.int16, np.uint16, np.int32, np.float32


class PackedTable(NamedTuple):
    """Element i is values[codes[i]], or values[i] without codes.

    Without codes, a single value stands for every element, and no value means that element i is i.
    """

    values: Array
    codes: Array | None = None

    @property
    def n_bytes(self) -> int:
        if len(self.values) == 1 and self.values.dtype.kind != "f":
            return 0  # an operand of an instruction
        return sum(count_aligned_bytes(array) for array in self if array is not None)


def count_aligned_bytes(array: Array) -> int:
    return -(-array.nbytes // ALIGNMENT_BYTES) * ALIGNMENT_BYTES


def narrow_values(values: Array) -> Array:
    """Convert to the narrowest type that holds every value exactly."""
    with np.errstate(invalid="ignore", over="ignore"):
        for dtype in NARROW_DTYPES:
            if np.array_equal(narrowed := values.astype(dtype), values):
                return narrowed
    return values


def pack_table(values: Array, real_dtype: type[np.floating] = np.float32) -> PackedTable:
    """Round floating-point `values` to finite ones of `real_dtype`, and pack them."""
    values = np.ravel(values)
    if values.dtype.kind == "f":
        limit = np.float64(np.finfo(real_dtype).max)
        values = values.clip(-limit, limit).astype(real_dtype)
    elif np.array_equal(values, np.arange(len(values))) and len(values) != 1:
        return PackedTable(values[:0])
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= 1:
        return PackedTable(narrow_values(distinct))
    forms = PackedTable(narrow_values(values)), PackedTable(*map(narrow_values, (distinct, codes)))
    return min(forms, key=lambda form: form.n_bytes)
