"""Wraps impostors.h."""

import numpy as np

from ..._types import Array
from ..threads import map_row_ranges
from .scan import QuantizedRows

INITIAL_PAIRS_PER_ROW = 256


class ImpostorScan(QuantizedRows):
    def __init__(self, rows: Array, radii: Array, class_end: Array, n_threads: int | None) -> None:
        super().__init__(rows, n_threads)
        self._radii, self._class_end, self._n_threads = radii, class_end, n_threads
        self._pairs_per_row = INITIAL_PAIRS_PER_ROW

    def find_pairs(self, first: int, last: int, max_pairs: int) -> Array | None:
        native = self._native
        radii, class_end = native.to_pointer(self._radii), native.to_pointer(self._class_end)
        counts: list[int] = []

        def scan_range(start: int, stop: int) -> Array:
            scratch = self._allocate_scratch(stop - start, 0)
            capacity = min(self._pairs_per_row * (stop - start), max_pairs)
            while sum(counts) <= max_pairs:
                out = np.empty((capacity, 2), np.int32)
                count = native.table.find_impostors(
                    self._struct,
                    radii,
                    class_end,
                    first + start,
                    first + stop,
                    scratch,
                    native.to_pair_pointer(out),
                    capacity,
                )
                if count <= capacity or count > max_pairs:
                    counts.append(count)
                    return out[:count].copy()
                capacity, self._pairs_per_row = count, 2 * count // (stop - start)
            return np.empty((0, 2), np.int32)

        n_rows = last - first
        chunks = map_row_ranges(
            scan_range,
            n_rows,
            300 + self._filter_ns / 2,
            self._n_threads,
            self._select_block_size(n_rows),
        )
        return np.concatenate(chunks) if sum(counts) <= max_pairs else None
