"""Output buffers and threading for the search kernels of the scan and the tree."""

from collections.abc import Callable

import numpy as np

from ..._types import NO_MATCHES, Array, RadiusMatches, SearchResult, concatenate_matches
from ..memory import require_match_memory
from ..native import CData, NativeKernels
from ..threads import map_row_ranges

INITIAL_MATCHES_PER_QUERY = 32

# The query_radii, row_radii, node_radii and row_ranges of an hl_search
type SearchLimits = tuple[Array | None, Array | None, Array | None, Array | None]


def run_search(
    native: NativeKernels,
    kernel: Callable[[CData, int, int, CData], object],
    queries: Array,
    k: int,
    limits: SearchLimits,
    query_ns: float,
    n_threads: int | None,
    alignment: int,
) -> SearchResult:
    """Run kernel(search, start, stop, matches) on all queries."""
    to_pointer, n_queries = native.to_pointer, len(queries)
    distances, indices = np.empty((n_queries, k)), np.empty((n_queries, k), np.intp)
    fields = to_pointer(queries), k, to_pointer(distances), to_pointer(indices)
    search = native.new("hl_search *", (*fields, *map(to_pointer, limits)))
    if limits[0] is None and limits[1] is None:
        map_row_ranges(
            lambda start, stop: kernel(search, start, stop, native.null),
            n_queries,
            query_ns,
            n_threads,
            alignment,
        )
        return SearchResult(distances, indices, NO_MATCHES)

    matches_per_query = INITIAL_MATCHES_PER_QUERY
    n_matches = 0

    def collect_matches(start: int, stop: int) -> RadiusMatches:
        nonlocal matches_per_query, n_matches
        capacity = matches_per_query * (stop - start)
        while True:
            require_match_memory(n_matches + capacity)
            buffers = np.empty(capacity, np.intp), np.empty(capacity, np.intp), np.empty(capacity)
            matches = native.new("hl_matches *", (capacity, 0, *map(to_pointer, buffers)))
            kernel(search, start, stop, matches)
            if matches.count <= capacity:
                n_matches += matches.count
                return RadiusMatches(*(buffer[: matches.count].copy() for buffer in buffers))
            capacity = matches.count
            matches_per_query = 2 * capacity // (stop - start)

    chunks = map_row_ranges(collect_matches, n_queries, query_ns, n_threads, alignment)
    return SearchResult(distances, indices, concatenate_matches(chunks))
