"""Splitting UTF-8 text into records and cells with array operations, one block at a time.

`numpy.loadtxt` and the `csv` module create an object for each text cell and convert each number
with the general `strtod`, which takes over twice as long as `pandas.read_csv` in all.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._types import Array

BLOCK_BYTES = 2**19  # so that a block's temporary arrays stay in the cache
NEWLINE, QUOTE, SPACE, TAB = b'\n" \t'

_QUOTED_CELL = rb'"(?:[^"]++|"")*+"'


class Block(NamedTuple):
    """Whole records. Cell i is `text[starts[i]:ends[i]]`, with its padding and quotes."""

    offset: int  # of `text` in the file's content
    text: bytes
    starts: Array
    ends: Array
    record_starts: Array
    record_ends: Array  # the positions of the line breaks
    cell_counts: Array  # for each record

    def get_record(self, record_index: int) -> str:
        return self.text[self.record_starts[record_index] : self.record_ends[record_index]].decode()

    def select_records(self, is_selected: Array) -> Block:
        is_selected_cell = np.repeat(is_selected, self.cell_counts)
        return self._replace(
            starts=self.starts[is_selected_cell],
            ends=self.ends[is_selected_cell],
            record_starts=self.record_starts[is_selected],
            record_ends=self.record_ends[is_selected],
            cell_counts=self.cell_counts[is_selected],
        )


def split_blocks(content: bytearray, start: int, delimiter: str | None) -> Iterator[Block]:
    """`content` ends in a line break. A delimiter of None is any run of spaces and tabs."""
    while start < len(content):
        block = split_block(content, start, BLOCK_BYTES, delimiter)
        yield block
        start += len(block.text)


def split_block(content: bytearray, start: int, min_bytes: int, delimiter: str | None) -> Block:
    end = content.find(b"\n", start + min_bytes) + 1 or len(content)
    separators = b"\n" + (delimiter or " \t").encode()
    quotes, end = _find_quote_pairs(content, start, end, separators)
    text = bytes(memoryview(content)[start:end])
    characters = np.frombuffer(text, np.uint8)
    is_separator = characters == NEWLINE
    for separator in separators[1:]:
        is_separator |= characters == separator
    if len(quotes):
        run_lengths = np.diff(quotes, prepend=0, append=len(text))
        is_separator &= np.repeat(np.arange(len(run_lengths)) & 1 == 0, run_lengths)
    ends = np.flatnonzero(is_separator)
    starts = np.concatenate([[0], ends[:-1] + 1])
    last_cells = np.flatnonzero(characters[ends] == NEWLINE)
    record_ends = ends[last_cells]
    if delimiter is None:
        nonempty = np.flatnonzero(starts < ends)
        starts, ends = starts[nonempty], ends[nonempty]
        last_cells = np.searchsorted(nonempty, last_cells, "right") - 1
    record_starts = np.concatenate([[0], record_ends[:-1] + 1])
    cell_counts = np.diff(last_cells, prepend=-1)
    return Block(start, text, starts, ends, record_starts, record_ends, cell_counts)


def _find_quote_pairs(
    content: bytearray, start: int, end: int, separators: bytes
) -> tuple[Array, int]:
    """The opening and closing quotes, relative to `start`, and an `end` that is outside quotes."""
    if content.find(b'"', start, end) < 0:
        return np.empty(0, np.intp), end
    characters = np.frombuffer(content, np.uint8, end - start, start)
    quotes = np.flatnonzero(characters == QUOTE)
    neighbors = np.concatenate([characters[quotes[::2] - 1], characters[quotes[1::2] + 1]])
    if len(quotes) % 2 == 0 and not neighbors.tobytes().translate(None, separators + b'"'):
        return quotes, end
    # Otherwise only a pair around a whole cell counts, so the quote in `5" pipe` is literal.
    quoted_cell = re.compile(_QUOTED_CELL + rb"(?= *[%s])" % re.escape(separators))
    pairs, cursor = [], start
    while (opening := content.find(b'"', cursor, end)) >= 0:
        previous = opening - 1
        while content[previous] == SPACE and SPACE not in separators:
            previous -= 1
        match = content[previous] in separators and quoted_cell.match(content, opening)
        cursor = match.end() if match else opening + 1
        if match:
            pairs += [opening - start, cursor - 1 - start]
        if cursor >= end:
            end = content.find(b"\n", cursor) + 1
    return np.array(pairs, np.intp), end


def count_lines(content: bytearray, end: int | None = None) -> int:
    """The line breaks before `end`. `bytearray.count` takes ten times as long."""
    characters = np.frombuffer(content, np.uint8)[:end]
    blocks = (characters[start : start + 2**18] for start in range(0, len(characters), 2**18))
    return sum(int(np.count_nonzero(block == NEWLINE)) for block in blocks)


def locate_offset(content: bytearray, offset: int) -> str:
    return f"line {count_lines(content, offset) + 1}"
