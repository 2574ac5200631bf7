"""Merging duplicate rows into weighted entries, in an order that depends only on their values."""

from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._types import Array
from .grouping import sort_rows_by_class
from .sampling import apply_in_batches


class TrainingSet(NamedTuple):
    """The distinct (row, class) pairs of positive weight, sorted by class and then by value.

    Permuting the input, or replacing copies of a row by an integer weight, gives the same `rows`,
    `labels` and `weights`. So does every computation that reads only those.
    """

    rows: Array
    labels: Array
    weights: Array  # the sum of each entry's input weights
    row_indices: Array  # for each entry, its first input row
    entry_indices: Array  # for each input row, its entry; -1 if its weight is 0

    @property
    def normalized_weights(self) -> Array | None:
        """The weights divided by their mean, or None if they are all equal."""
        is_uniform = self.weights.min() == self.weights.max()
        return None if is_uniform else self.weights / self.weights.mean()


def hash_rows(rows: Array) -> Array:
    """Compute a uint64 for each row. Equal rows have equal hashes, on every platform."""
    multipliers = np.arange(1, rows.shape[1] + 1, dtype=np.uint64)
    for _ in range(2):
        multipliers *= 0x9E3779B97F4A7C15
        multipliers ^= multipliers >> 29
    multipliers |= 1

    def hash_batch(batch: Array) -> Array:
        bits = (batch + 0.0).view(np.uint64)  # the addition turns -0.0 into 0.0
        bits ^= bits >> 32  # round numbers differ only in their high bits
        return np.einsum("ij,j->i", bits, multipliers)

    return apply_in_batches(hash_batch, rows, 64 * rows.shape[1])


def merge_duplicates(rows: Array, labels: Array, weights: Array | None = None) -> TrainingSet:
    """Merge the rows that have equal values and labels. `weights` are 1 by default."""
    # Unlike a hash, a projection gives the same order after the data are shifted or scaled.
    direction = 1 + np.sin(np.arange(rows.shape[1]) + 1.0).round(9)[None] / 2
    keys = get_backend().Projector(direction)(rows, 1)[:, 0]
    order = np.argsort(keys)
    order = order[sort_rows_by_class(labels[order])]
    is_first, has_collision = _find_distinct(rows, labels, keys, order)
    if has_collision or weights is not None:
        # Sorted weights are summed with the same rounding in any row order.
        order = np.lexsort((keys if weights is None else weights, hash_rows(rows), keys, labels))
        order = order if weights is None else order[weights[order] > 0]
        is_first = _find_distinct(rows, labels, keys, order)[0]

    sorted_entries, entry_indices = np.cumsum(is_first) - 1, np.full(len(rows), -1)
    entry_indices[order] = sorted_entries
    row_indices = order if is_first.all() else np.minimum.reduceat(order, np.flatnonzero(is_first))
    totals = np.bincount(sorted_entries, None if weights is None else weights[order])
    entries = rows.take(row_indices, axis=0)
    entries += 0.0
    return TrainingSet(
        entries, labels[row_indices], totals.astype(np.float64), row_indices, entry_indices
    )


def _find_distinct(rows: Array, labels: Array, keys: Array, order: Array) -> tuple[Array, bool]:
    """Mark the rows in `order` that differ from their predecessor, and detect key collisions."""
    keys, labels = keys[order], labels[order]
    is_first = np.concatenate([[True], (keys[1:] != keys[:-1]) | (labels[1:] != labels[:-1])])
    repeats = np.flatnonzero(~is_first)
    is_first[repeats] = (rows[order[repeats]] != rows[order[repeats - 1]]).any(axis=1)
    return is_first, bool(is_first[repeats].any())


def count_copies(weights: Array, max_copies: int) -> Array:
    """Round weights to numbers of copies: at least 1 if positive, and at most `max_copies`."""
    return np.clip(np.round(weights), weights > 0, max_copies).astype(np.intp)
