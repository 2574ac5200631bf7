"""Wraps tree_build.h and tree_search.h."""

import numpy as np

from ..._types import Array, SearchResult
from ..native import CData, allocate_aligned_zeros, get_native_kernels, round_up
from ..threads import map_row_ranges
from .scan import estimate_scan_ns
from .search import run_search

COLUMN_PADDING = 32  # a leaf's last vector loads may extend past the rows
MIN_QUERIES_TO_SORT = 1000
MIN_ROWS_TO_SORT_QUERIES = 20_000  # a smaller tree stays in the cache in any query order
ROWS_PER_BUILD_TASK = 100_000
MAX_PROBE_QUERIES = 16
MAX_CACHED_VALUES = 500_000


def _estimate_search_ns(cost: float, n_rows: int, n_features: int, k: int) -> float:
    """Estimate the time of one query; `cost` is as returned by the search_tree kernel."""
    cache_miss_factor = 1.7 if n_rows * n_features > MAX_CACHED_VALUES else 1
    distance_ns = 0.3 + 0.67 * n_features / get_native_kernels().table.lanes
    return cost * distance_ns * cache_miss_factor + 30 * k


class KDTreeIndex:
    def __init__(
        self, rows: Array, row_radii: Array | None, n_threads: int | None, leaf_size: int
    ) -> None:
        self._native = native = get_native_kernels()
        self._n_rows, self._n_features = n_rows, n_features = rows.shape
        self._depth = depth = ((n_rows - 1) // leaf_size).bit_length()
        n_nodes, stride = max(2 << depth, 8), round_up(n_rows, 8) + COLUMN_PADDING
        columns = allocate_aligned_zeros(n_features * stride, np.float64).reshape(
            n_features, stride
        )
        columns[:, n_rows:] = np.inf
        order = np.empty(n_rows, np.int32)
        begin, end, min_index, split_feature = np.zeros((4, n_nodes), np.int32)
        end[1] = n_rows
        self._arrays = (  # the structure does not own them
            columns,
            *(order, begin, end, min_index, split_feature),
            np.zeros(n_nodes // 2),
            allocate_aligned_zeros(n_nodes * n_features * 2, np.float64),
        )
        self._struct = native.new(
            "hl_tree *", (n_rows, n_features, depth, stride, *map(native.to_pointer, self._arrays))
        )
        self._build_tree(rows, n_threads)
        self._radii: tuple[Array | None, Array | None] = (None, None)
        if row_radii is not None:
            ordered_radii = np.append(row_radii[order], np.full(stride - n_rows, -1.0))
            self._radii = ordered_radii, self._compute_node_maxima(ordered_radii, begin)

    @staticmethod
    def estimate_build_ns(n_rows: int, n_features: int) -> float:
        depth = max(n_rows.bit_length() - 6, 0)
        return 30_000 + n_rows * (depth * (2 + 0.2 * n_features) + 3 * n_features)

    @staticmethod
    def estimate_query_ns(n_rows: int, n_features: int, k: int) -> float:
        # Exponential in n_features, until it approaches the cost of visiting every row.
        cost = 1 / (1 / (110 * 1.55 ** min(n_features, 50)) + 1 / (1.2 * n_rows))
        return 50 + _estimate_search_ns(cost, n_rows, n_features, k)

    @staticmethod
    def estimate_brute_force_ns(n_rows: int, n_features: int, k: int) -> float:
        return estimate_scan_ns(n_rows, n_features, k)

    def probe_query_ns(self, queries: Array, k: int) -> float:
        native = self._native
        sample = np.ascontiguousarray(queries[:: len(queries) // MAX_PROBE_QUERIES + 1])
        outputs = np.empty((len(sample), k)), np.empty((len(sample), k), np.intp)
        search = native.new(
            "hl_search *", (native.to_pointer(sample), k, *map(native.to_pointer, outputs))
        )
        cost = native.table.search_tree(
            self._struct,
            search,
            native.null,
            0,
            len(sample),
            self._allocate_scratch(k),
            native.null,
        )
        return 50 + _estimate_search_ns(cost / len(sample), self._n_rows, self._n_features, k)

    def search(
        self,
        queries: Array,
        k: int,
        radii: Array | None,
        use_row_radii: bool,
        n_threads: int | None,
    ) -> SearchResult:
        native, tree = self._native, self._struct
        order = native.to_pointer(self._sort_queries_by_cell(queries, n_threads))
        return run_search(
            native,
            lambda search, start, stop, matches: native.table.search_tree(
                tree, search, order, start, stop, self._allocate_scratch(k), matches
            ),
            queries,
            k,
            (radii, *(self._radii if use_row_radii else (None, None)), None),
            self.estimate_query_ns(self._n_rows, self._n_features, k),
            n_threads,
            1,
        )

    def _allocate_scratch(self, k: int) -> CData:
        n_bytes = self._native.table.get_candidate_buffer_bytes(k)
        return self._native.to_pointer(np.empty(n_bytes, np.uint8))

    def _build_tree(self, rows: Array, n_threads: int | None) -> None:
        """Split the top levels one at a time, then build each subtree in one task."""
        table, tree, rows_pointer = self._native.table, self._struct, self._native.to_pointer(rows)
        depth, build_ns = self._depth, self.estimate_build_ns(*rows.shape)

        def run_on_level(level: int, kernel: CData, n_levels: int, total_ns: float) -> None:
            def run_on_nodes(start: int, stop: int) -> None:
                for node in range(start, stop):
                    kernel(tree, (1 << level) + node, n_levels)

            map_row_ranges(run_on_nodes, 1 << level, total_ns / (1 << level), n_threads)

        map_row_ranges(
            lambda start, stop: table.load_tree_rows(tree, rows_pointer, start, stop),
            len(rows),
            self._n_features,
            n_threads,
            4096,
        )
        n_top_levels = min(
            depth, max((len(rows) // ROWS_PER_BUILD_TASK).bit_length(), build_ns > 5e5)
        )
        for level in range(n_top_levels):
            run_on_level(level, table.split_tree_node, 1, build_ns / depth)
        run_on_level(n_top_levels, table.split_tree_node, depth - n_top_levels, build_ns)
        run_on_level(n_top_levels, table.compute_tree_bounds, depth - n_top_levels + 1, rows.size)
        table.compute_tree_bounds(tree, 1, n_top_levels)

    def _compute_node_maxima(self, values: Array, begin: Array) -> Array:
        # An empty leaf gets the next leaf's first value, which is still an upper bound.
        maxima = np.full(len(begin), -1.0)
        first = 1 << self._depth
        maxima[first : 2 * first] = np.maximum.reduceat(values, begin[first : 2 * first])
        while first := first // 2:
            children = maxima[2 * first : 4 * first]
            maxima[first : 2 * first] = np.maximum(children[::2], children[1::2])
        return maxima

    def _sort_queries_by_cell(self, queries: Array, n_threads: int | None) -> Array | None:
        """Return a query order with cache locality, or None if sorting would cost more."""
        if len(queries) < MIN_QUERIES_TO_SORT or self._n_rows < MIN_ROWS_TO_SORT_QUERIES:
            return None
        native, cells = self._native, np.empty(len(queries), np.uint16)
        queries_pointer, cells_pointer = native.to_pointer(queries), native.to_pointer(cells)
        map_row_ranges(
            lambda start, stop: native.table.locate_tree_cells(
                self._struct, queries_pointer, start, stop, cells_pointer
            ),
            len(queries),
            2 * self._depth,
            n_threads,
        )
        return np.argsort(cells, kind="stable")
