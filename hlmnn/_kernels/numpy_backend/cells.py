"""The cells of a text file: converting numbers, and numbering the distinct texts."""

import contextlib
import itertools
from collections import defaultdict

import numpy as np

from ..._types import Array

MAX_DECIMAL_BYTES = 64
MAX_EXACT_DIGITS = 15  # so the mantissa and its power of ten are exact, and one division rounds
MAX_HASHED_WORDS = 8  # a cell of more 8-byte words represents itself
QUOTE, PLUS, MINUS, ZERO = b'"+-0'

_POWERS_OF_TEN = np.array([10**exponent for exponent in range(MAX_EXACT_DIGITS + 1)], np.float64)
# 0xFF is not valid in UTF-8, so it pads a word without hiding a trailing NUL.
_WORD_PADDING = np.array([2**64 - 2 ** (8 * n_bytes) for n_bytes in range(9)], np.uint64)
_HASH_MULTIPLIER = np.uint64(0x9E3779B97F4A7C15)


def parse_decimals(text: bytes, starts: Array, ends: Array, decimal_mark: str) -> Array:
    padded = text + bytes(MAX_DECIMAL_BYTES)
    characters, lengths = np.frombuffer(padded, np.uint8), ends - starts
    lengths[lengths > MAX_DECIMAL_BYTES] = 0
    if QUOTE in text:
        is_quoted = (characters[starts] == QUOTE) & (characters[ends - 1] == QUOTE) & (lengths > 1)
        starts, lengths = starts + is_quoted, lengths - 2 * is_quoted
    values = _parse_short_decimals(padded, starts, lengths, decimal_mark)
    if len(others := np.flatnonzero(np.isnan(values) & (lengths > 0))):
        values[others] = _parse_any_decimals(padded, starts[others], lengths[others], decimal_mark)
    return values


def _gather_cells(padded: bytes, starts: Array, n_bytes: int) -> Array:
    """The `n_bytes` from each start, as fixed-width strings."""
    return np.ndarray(len(padded) - n_bytes + 1, f"S{n_bytes}", padded, strides=(1,))[starts]


def _parse_short_decimals(padded: bytes, starts: Array, lengths: Array, decimal_mark: str) -> Array:
    """Horner's rule over all cells at once. A cell with spaces or an exponent gives NaN."""
    n_bytes = min(int(lengths.max(initial=1)), MAX_EXACT_DIGITS + 2)
    rows = _gather_cells(padded, starts, n_bytes).view(np.uint8).reshape(-1, n_bytes).T.copy()
    lengths = lengths.astype(np.uint8)
    mantissas = np.zeros(len(starts))
    n_digits, n_marks, n_fraction_digits = np.zeros((3, len(starts)), np.uint8)
    for position, characters in enumerate(rows):
        digits, is_inside = characters - ZERO, position < lengths
        is_digit = ((digits < 10) & is_inside).view(np.uint8)
        mantissas *= 1 + 9 * is_digit
        mantissas += digits * is_digit
        n_digits += is_digit
        n_fraction_digits += is_digit & n_marks
        if decimal_mark:
            n_marks += (characters == ord(decimal_mark)) & is_inside
    is_negative = rows[0] == MINUS
    is_valid = n_digits + n_marks + (is_negative | (rows[0] == PLUS)) == lengths
    is_valid &= (n_marks <= 1) & (n_digits > 0) & (n_digits <= MAX_EXACT_DIGITS)
    mantissas /= _POWERS_OF_TEN.take(n_fraction_digits, mode="clip")
    return np.where(is_valid, mantissas * (1 - 2 * is_negative.view(np.int8)), np.nan)


def _parse_any_decimals(padded: bytes, starts: Array, lengths: Array, decimal_mark: str) -> Array:
    # Other characters become "x", since NumPy would also convert "nan", "1_0" and the other mark.
    translation = bytearray(byte if byte in b"0123456789+-eE " else ord("x") for byte in range(256))
    if decimal_mark:
        translation[ord(decimal_mark)] = ord(".")
    windows = _gather_cells(padded.translate(translation), starts, int(lengths.max()))
    cells: Array = np.strings.slice(windows, lengths)
    # Convert the likely numbers at once, so that a missing value does not cost an exception.
    is_likely = (np.strings.find(cells, b"x") < 0) & (np.strings.strip(cells, b" +-.eE") != b"")
    values = np.full(len(cells), np.nan)
    try:
        with np.errstate(over="ignore"):
            values[is_likely] = cells[is_likely].astype(np.float64)
    except ValueError:
        for index in np.flatnonzero(is_likely):
            with contextlib.suppress(ValueError):
                values[index] = float(cells[index])
    return values


class Vocabulary:
    def __init__(self) -> None:
        self._codes: dict[bytes, int] = defaultdict(itertools.count().__next__)

    def get_cells(self) -> list[str]:
        return [cell.decode() for cell in self._codes]

    def encode_cells(self, text: bytes, starts: Array, ends: Array) -> Array:
        """Only one of each set of equal cells becomes a Python object."""
        if not len(starts):
            return np.empty(0, np.int32)
        representatives = _find_equal_cells(text, starts, ends)
        distinct = np.flatnonzero(representatives == np.arange(len(starts)))
        cells = map(
            text.__getitem__, map(slice, starts[distinct].tolist(), ends[distinct].tolist())
        )
        codes = np.empty(len(starts), np.int32)
        codes[distinct] = np.fromiter(map(self._codes.__getitem__, cells), np.int32, len(distinct))
        return codes[representatives]


def _find_equal_cells(text: bytes, starts: Array, ends: Array) -> Array:
    """For each cell, the index of an equal one that represents it; its own after a collision."""
    lengths = ends - starts
    n_words = min(int(lengths.max()) // 8 + 1, MAX_HASHED_WORDS)
    padded = text + bytes(8 * n_words + 8)
    word_at = np.ndarray(len(padded) - 7, "<u8", padded, strides=(1,))
    words = [
        word_at[starts + shift] | _WORD_PADDING.take(lengths - shift, mode="clip")
        for shift in range(0, 8 * n_words, 8)
    ]
    hashes = np.zeros(len(starts), np.uint64)
    for word in words:
        hashes = (hashes + word) * _HASH_MULTIPLIER
    n_bits, indices = len(starts).bit_length() + 1, np.arange(len(starts))
    slots = (hashes >> np.uint64(64 - n_bits)).view(np.int64)
    hash_table = np.empty(2**n_bits, np.intp)
    hash_table[slots] = indices
    candidates = hash_table[slots]
    is_equal = lengths < 8 * n_words  # so the words include padding, which marks the cell's end
    for word in words:
        is_equal &= word == word[candidates]
    return np.where(is_equal, candidates, indices)
