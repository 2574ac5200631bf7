"""Wraps quantization.h and scan.h."""

import numpy as np

from ..._types import Array, SearchResult
from ..centering import compute_robust_center, compute_upper_median, sample_rows
from ..native import CData, allocate_aligned_zeros, get_native_kernels, round_up
from ..threads import map_row_ranges
from .search import SearchLimits, run_search

MAX_QUERY_BLOCK_NS = 1e8  # Ctrl-C waits for a block


def estimate_filter_ns(n_rows: int, n_features: int) -> float:
    """Estimate the time of one query's pass through the filter."""
    return n_rows * (14 + n_features) / 16 / get_native_kernels().table.lanes


def estimate_scan_ns(n_rows: int, n_features: int, k: int) -> float:
    """Estimate the time of one query: the filter, and the ranking of its candidates."""
    neighbor_ns = 10 * (n_rows // (k or 1)).bit_length() + 25 + 0.8 * n_features
    return estimate_filter_ns(n_rows, n_features) + 200 + n_features + k * neighbor_ns


def _compute_unit_scale(rows: Array, center: Array) -> float:
    """Return a factor that scales a typical row to about 1, far from the limits of float32."""
    magnitudes = np.abs(sample_rows(rows) - center).max(axis=1)
    return 1 / max(float(compute_upper_median(magnitudes) or magnitudes.max() or 1), 1e-120)


class QuantizedRows:
    """An hl_scan structure, and the arrays that it points to."""

    def __init__(self, rows: Array, n_threads: int | None) -> None:
        self._native = native = get_native_kernels()
        self._n_rows, self._n_features = n_rows, n_features = rows.shape
        n_padded_rows = round_up(n_rows, native.table.scan_panel)
        center = compute_robust_center(rows)
        scale = _compute_unit_scale(rows, center)
        codes = allocate_aligned_zeros(n_padded_rows * ((n_features + 1) // 2), np.int32)
        norms, steps = allocate_aligned_zeros(2 * n_padded_rows, np.float32).reshape(2, -1)
        self._arrays = rows, center, codes, norms, steps  # the structure does not own them
        pointers = [native.to_pointer(array) for array in self._arrays]
        self._struct = native.new(
            "hl_scan *", (n_rows, n_features, *pointers[:2], scale, *pointers[2:])
        )
        map_row_ranges(
            lambda start, stop: native.table.quantize_rows(self._struct, start, stop),
            n_rows,
            10 + 0.7 * n_features,
            n_threads,
            native.table.scan_panel,
        )
        self._filter_ns = estimate_filter_ns(n_rows, n_features)
        self._max_block_size = min(
            native.table.query_block, int(MAX_QUERY_BLOCK_NS / self._filter_ns) // 8 * 8
        )

    def _allocate_scratch(self, n_queries: int, k: int) -> CData:
        n_bytes = self._native.table.get_scan_scratch_bytes(n_queries, self._n_features, k)
        return self._native.to_pointer(np.empty(n_bytes, np.uint8))

    def _select_block_size(self, n_queries: int) -> int:
        """Return how many queries share a pass over the rows, leaving four blocks for threads."""
        return min(self._max_block_size, n_queries // 32 * 8) or 8


class BruteForceIndex(QuantizedRows):
    def __init__(self, rows: Array, row_radii: Array | None, n_threads: int | None) -> None:
        super().__init__(rows, n_threads)
        self._row_radii = row_radii

    def search(
        self,
        queries: Array,
        k: int,
        radii: Array | None,
        use_row_radii: bool,
        n_threads: int | None,
    ) -> SearchResult:
        row_radii = self._row_radii if use_row_radii else None
        return self.scan(queries, k, (radii, row_radii, None, None), self._n_rows, n_threads)

    def scan(
        self, queries: Array, k: int, limits: SearchLimits, n_rows: int, n_threads: int | None
    ) -> SearchResult:
        """`n_rows` is the mean number of rows that a query is compared with."""

        def search_range(search: CData, start: int, stop: int, matches: CData) -> None:
            scratch = self._allocate_scratch(stop - start, k)
            self._native.table.search_scan(self._struct, search, start, stop, scratch, matches)

        query_ns = estimate_scan_ns(n_rows, self._n_features, k)
        block_size = self._select_block_size(len(queries))
        return run_search(
            self._native, search_range, queries, k, limits, query_ns, n_threads, block_size
        )


def search_within_groups(
    rows: Array, group_sizes: Array, k: int, n_threads: int | None
) -> tuple[Array, Array]:
    ends = np.cumsum(group_sizes)
    ranges = np.column_stack([ends - group_sizes, ends]).repeat(group_sizes, axis=0)
    mean_size = int(np.square(group_sizes, dtype=np.float64).sum() / len(rows))
    index = BruteForceIndex(rows, None, n_threads)
    return index.scan(rows, k, (None, None, None, ranges), mean_size, n_threads)[:2]
