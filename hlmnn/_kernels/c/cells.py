"""Wraps cells.h."""

from itertools import pairwise

import numpy as np

from ..._types import Array
from ..native import get_native_kernels

INITIAL_SLOT_BITS = 10


def parse_decimals(text: bytes, starts: Array, ends: Array, decimal_mark: str) -> Array:
    native, values = get_native_kernels(), np.empty(len(starts))
    native.table.parse_decimals(
        text,
        native.to_pointer(starts),
        native.to_pointer(ends),
        len(starts),
        ord(decimal_mark) if decimal_mark else -1,
        native.to_pointer(values),
    )
    return values


class Vocabulary:
    def __init__(self) -> None:
        self._allocate(INITIAL_SLOT_BITS, 2**INITIAL_SLOT_BITS)

    def encode_cells(self, text: bytes, starts: Array, ends: Array) -> Array:
        native, codes, n_done = get_native_kernels(), np.empty(len(starts), np.int32), 0
        while n_done < len(starts):
            starts_pointer, ends_pointer, codes_pointer = (
                native.to_pointer(array[n_done:]) for array in (starts, ends, codes)
            )
            n_done += native.table.encode_cells(
                self._struct,
                text + bytes(8),
                starts_pointer,
                ends_pointer,
                len(starts) - n_done,
                codes_pointer,
            )
            if n_done < len(starts):
                self._grow()
        return codes

    def get_cells(self) -> list[str]:
        words = self._words[: 8 * self._offsets[self._struct.count]].tobytes()
        offsets = (8 * self._offsets[: self._struct.count + 1]).tolist()
        return [words[start:end].rstrip(b"\xff").decode() for start, end in pairwise(offsets)]

    def _allocate(self, slot_bits: int, max_words: int) -> None:
        native = get_native_kernels()
        self._words = np.empty(max_words, np.uint64).view(np.uint8)
        self._offsets = np.zeros(2**slot_bits // 2 + 1, np.intp)
        arrays = self._words, self._offsets, np.full(2**slot_bits, -1, np.int32)
        self._pointers = list(map(native.to_pointer, arrays))  # they keep the arrays alive
        self._struct = native.new("hl_vocabulary *", (0, slot_bits, max_words, *self._pointers))

    def _grow(self) -> None:
        """Enlarge whichever part is full, and insert the cells again in code order."""
        count, slot_bits = self._struct.count, self._struct.slot_bits
        words, offsets = self._words.tobytes(), 8 * self._offsets[: count + 1]
        if count >= 2**slot_bits // 2:
            self._allocate(slot_bits + 2, self._struct.max_words)
        else:
            self._allocate(slot_bits, 4 * self._struct.max_words)
        self.encode_cells(words, offsets[:-1], offsets[1:] - 1)  # padded again, they are the same
