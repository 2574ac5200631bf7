"""Rows grouped by class. Labels here are class indices: 0, 1, 2 and so on."""

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array


def sort_rows_by_class(labels: Array) -> Array:
    """Return the stable order of the rows by label."""
    # NumPy has a radix sort for keys of up to 16 bits.
    return np.argsort(labels.astype(np.min_scalar_type(labels.max(initial=0))), kind="stable")


def group_rows_by_class(labels: Array) -> list[Array]:
    """Return the ascending row indices of each class."""
    order, ends = sort_rows_by_class(labels), np.cumsum(np.bincount(labels)).tolist()
    return [order[start:end] for start, end in zip([0, *ends], ends)]


def renumber_labels(labels: Array) -> Array:
    """Renumber labels so that no class is empty."""
    return (np.cumsum(np.bincount(labels) > 0) - 1)[labels]


def compute_group_means(columns: Array, groups: Array, weights: Array | None = None) -> Array:
    """Return each group's weighted mean. `columns` is features x rows, and no group is empty."""
    sums = [
        np.bincount(groups, column if weights is None else column * weights) for column in columns
    ]
    return np.column_stack(sums) / np.bincount(groups, weights)[:, None]


def assign_stratified_folds(labels: Array, n_folds: int) -> Array:
    """Assign rows to folds round-robin, one class after another."""
    folds = np.empty(len(labels), np.intp)
    folds[sort_rows_by_class(labels)] = np.arange(len(labels)) % n_folds
    return folds


class ClassSearch:
    """Finds each query's nearest rows within a given class."""

    def __init__(self, rows: Array, labels: Array, n_threads: int | None) -> None:
        self._members = group_rows_by_class(labels)
        self._searches = [NeighborSearch(rows[members], n_threads) for members in self._members]

    def query_knn(self, queries: Array, labels: Array, k: int) -> tuple[Array, Array]:
        """Return squared distances and indices, (len(queries), k), padded with infinity and -1."""
        shape = len(queries), k
        distances, indices = np.full(shape, np.inf), np.full(shape, -1, np.intp)
        query_groups = group_rows_by_class(labels)
        for members, search, selected in zip(self._members, self._searches, query_groups):
            if len(selected):
                count = min(k, len(members))
                distances[selected, :count], nearest = search.query_knn(queries[selected], count)
                indices[selected, :count] = members[nearest]
        return distances, indices
