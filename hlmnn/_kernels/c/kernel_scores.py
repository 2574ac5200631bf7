"""Wraps kernel_scores.h."""

import numpy as np

from ..._types import Array
from ..native import allocate_aligned_zeros, get_native_kernels
from ..threads import map_row_ranges


class KernelScorer:
    def __init__(self, centers: Array, coefficients: Array) -> None:
        self._native = native = get_native_kernels()
        (n_centers, n_features), panel = centers.shape, native.table.center_panel
        n_padded, n_classes = -(-n_centers // panel) * panel, coefficients.shape[1]
        terms = np.zeros((n_padded, 1 + n_features), np.float32)
        terms[:n_centers, 0] = np.cumsum(centers * centers, axis=1)[:, -1]
        terms[:n_centers, 1:] = -2 * centers
        panels = allocate_aligned_zeros(terms.size, np.float32)
        panels[:] = terms.reshape(-1, panel, 1 + n_features).mT.ravel()
        by_class = allocate_aligned_zeros(n_classes * n_padded, np.float32)
        by_class.reshape(n_classes, n_padded)[:, :n_centers] = coefficients.T
        panel_pointer, coefficient_pointer = native.to_pointer(panels), native.to_pointer(by_class)
        self._arguments = panel_pointer, n_padded, n_features, coefficient_pointer, n_classes
        self._query_ns = n_padded * (4 + n_features + n_classes) / 32

    def __call__(self, queries: Array, n_threads: int | None) -> Array:
        table, to_pointer = self._native.table, self._native.to_pointer
        _, n_padded, n_features, _, n_classes = self._arguments
        if queries.shape[1] != n_features:
            raise ValueError(f"queries must have {n_features} columns; got {queries.shape[1]}.")
        scores, tile = np.empty((len(queries), n_classes)), table.scored_queries
        query_pointer, score_pointer = to_pointer(queries), to_pointer(scores)

        def score_range(start: int, stop: int) -> None:
            scratch = to_pointer(np.empty(tile * n_padded, np.float32))
            table.compute_kernel_scores(
                *self._arguments, query_pointer, start, stop, scratch, score_pointer
            )

        map_row_ranges(score_range, len(queries), self._query_ns, n_threads, tile)
        return scores
