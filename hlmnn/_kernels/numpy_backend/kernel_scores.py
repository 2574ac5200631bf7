"""A kernel vote's class scores, with the operations of kernel_scores.h in the same order."""

import numpy as np

from ..._types import Array
from .blocks import iterate_blocks

CENTER_PANEL = 16


class KernelScorer:
    def __init__(self, centers: Array, coefficients: Array) -> None:
        padding = (0, -len(centers) % CENTER_PANEL), (0, 0)
        centers, coefficients = np.pad(centers, padding), np.pad(coefficients, padding)
        self._norms = np.cumsum(centers * centers, axis=1)[:, -1]
        self._columns = np.ascontiguousarray(-2 * centers.T)
        self._panels = coefficients.reshape(-1, CENTER_PANEL, 1, coefficients.shape[1])

    def __call__(self, queries: Array, n_threads: int | None) -> Array:
        n_classes = self._panels.shape[-1]
        scores = np.empty((len(queries), n_classes))
        for block in iterate_blocks(len(queries), len(self._norms) + CENTER_PANEL * n_classes):
            batch = queries[block]
            squares = np.column_stack([np.ones(len(batch), np.float32), batch * batch])
            denominators = self._norms + np.cumsum(squares, axis=1)[:, -1:]
            products = np.empty_like(denominators)
            for query_column, center_column in zip(batch.T, self._columns, strict=True):
                denominators += np.multiply.outer(query_column, center_column, out=products)
            values = (1 / np.maximum(denominators, 1)).T.reshape(-1, CENTER_PANEL, len(batch), 1)
            sums = np.zeros((CENTER_PANEL, len(batch), n_classes), np.float32)
            for panel_values, panel_coefficients in zip(values, self._panels):
                sums += panel_values * panel_coefficients
            scores[block] = np.cumsum(sums, axis=0, dtype=np.float64)[-1]
        return scores
