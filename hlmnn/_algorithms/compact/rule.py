"""The decision rule: a class's probability is its share of sum_j exp(-|z - w_j|^2)."""

import numpy as np

from ..._types import Array
from ..common.projection import CheckedProjection
from ..common.sampling import apply_in_batches

MIN_LOG_KERNEL = -80.0  # exp is still a normal float32
CACHE_FACTOR = 32  # makes a batch small enough to stay in the cache between passes


class PrototypeRule:
    """`labels` are sorted, and include every class."""

    def __init__(self, prototypes: Array, labels: Array, n_threads: int | None) -> None:
        self._origin = prototypes[0]
        shifted = prototypes - self._origin
        self._multiply = CheckedProjection(2 * shifted, n_threads)
        self._squared_norms = np.square(shifted).sum(axis=1)
        self._class_starts = np.flatnonzero(np.diff(labels, prepend=-1))

    def predict_classes(self, queries: Array) -> Array:
        def predict_batch(batch: Array) -> Array:
            return self._compute_probabilities(batch).argmax(axis=1)

        return apply_in_batches(predict_batch, queries, CACHE_FACTOR * len(self._squared_norms))

    def predict_probabilities(self, queries: Array) -> Array:
        values_per_query = CACHE_FACTOR * len(self._squared_norms)
        return apply_in_batches(self._compute_probabilities, queries, values_per_query)

    def _compute_probabilities(self, queries: Array) -> Array:
        logits = self._multiply(queries - self._origin)
        logits -= self._squared_norms
        logits -= logits.max(axis=1, keepdims=True)
        kernels = np.exp(logits.clip(MIN_LOG_KERNEL, 0, out=logits).astype(np.float32))
        totals = np.add.reduceat(kernels, self._class_starts, axis=1).astype(np.float64)
        return totals / totals.sum(axis=1, keepdims=True)
