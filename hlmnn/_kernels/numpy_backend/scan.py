"""Exact brute-force search: filter the rows by lower bounds, then rank by exact distance."""

import numpy as np

from ..._types import Array, RadiusMatches, SearchResult, concatenate_matches
from ..memory import require_match_memory
from .blocks import iterate_blocks
from .distances import DistanceExpansion, compute_exact_distances, find_nonzero


class BruteForceIndex:
    def __init__(self, rows: Array, row_radii: Array | None, n_threads: int | None) -> None:
        self._rows, self._row_radii = rows, row_radii
        self._expansion = DistanceExpansion(rows)
        self._duplicate_counts: Array | None = None

    def search(
        self,
        queries: Array,
        k: int,
        radii: Array | None,
        use_row_radii: bool,
        n_threads: int | None,
    ) -> SearchResult:
        distances, indices = np.empty((len(queries), k)), np.empty((len(queries), k), np.intp)
        chunks, n_matches = [], 0
        for block in iterate_blocks(len(queries), len(self._rows), 16):
            lower, norms = self._expansion.compute_distances(queries[block])
            if k:
                distances[block], indices[block] = self._select_nearest(
                    queries[block], lower, norms, k
                )
            if radii is None and not use_row_radii:
                continue
            limits = np.maximum(
                -1 if radii is None else radii[block, None],
                self._row_radii if use_row_radii and self._row_radii is not None else -1,
            )
            i, j = find_nonzero(lower <= limits)
            exact = compute_exact_distances(queries[block], i, self._rows, j)
            is_match = exact <= np.broadcast_to(limits, lower.shape)[i, j]
            chunks.append(RadiusMatches(i[is_match] + block.start, j[is_match], exact[is_match]))
            n_matches += len(chunks[-1].rows)
            require_match_memory(n_matches)
        return SearchResult(distances, indices, concatenate_matches(chunks))

    def _select_nearest(
        self, queries: Array, lower: Array, norms: Array, k: int
    ) -> tuple[Array, Array]:
        # The minima of disjoint segments are distinct rows, so the k-th bounds the k-th distance.
        n_rows, query_indices = len(self._rows), np.arange(len(queries))[:, None]
        length = max(n_rows // (8 * k + 32), 1)
        segments = lower[:, : n_rows - n_rows % length].reshape(len(queries), -1, length)
        minima = segments.argmin(axis=2) + np.arange(0, n_rows - length + 1, length)
        norm_sums = norms[:, None] + self._expansion.norms[minima]
        upper = (
            lower[query_indices, minima]
            + 2.01 * self._expansion.relative_error * norm_sums
            + 2e-300
        )
        is_candidate = lower <= np.partition(upper, k - 1, axis=1)[:, k - 1 : k]
        if np.count_nonzero(is_candidate) > len(queries) * (16 * k + 256):
            # A row with k earlier duplicates is never among the k nearest.
            is_candidate &= self._count_earlier_duplicates() < k
        i, j = find_nonzero(is_candidate)
        exact = compute_exact_distances(queries, i, self._rows, j)
        top_k = np.lexsort((exact, i))[np.searchsorted(i, query_indices) + np.arange(k)]
        return exact[top_k], j[top_k]

    def _count_earlier_duplicates(self) -> Array:
        if self._duplicate_counts is None:
            order = np.lexsort(self._rows.T)
            sorted_rows, positions = self._rows[order], np.arange(len(order))
            is_new = np.append(True, (sorted_rows[1:] != sorted_rows[:-1]).any(axis=1))
            counts = np.empty_like(order)
            counts[order] = positions - np.maximum.accumulate(positions * is_new)
            self._duplicate_counts = counts
        return self._duplicate_counts


def search_within_groups(
    rows: Array, group_sizes: Array, k: int, n_threads: int | None
) -> tuple[Array, Array]:
    distances, indices = np.empty((len(rows), k)), np.empty((len(rows), k), np.intp)
    ends = np.cumsum(group_sizes).tolist()
    for group in map(slice, [0, *ends], ends):
        result = BruteForceIndex(rows[group], None, None).search(rows[group], k, None, False, None)
        distances[group], indices[group] = result.distances, result.indices + group.start
    return distances, indices
