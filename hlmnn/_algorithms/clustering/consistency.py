"""kNN consistency (Ding and He): a row shares its cluster with all its nearest neighbors."""

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.graph import find_connected_components


def find_neighbor_edges(
    rows: Array, k: int, mutual: bool, n_threads: int | None
) -> tuple[Array, Array]:
    """Return the endpoints of the kNN graph's edges; with `mutual`, only the reciprocal ones."""
    first = np.repeat(np.arange(len(rows)), k)
    second = NeighborSearch(rows, n_threads).query_knn_excluding_self(k)[1].ravel()
    if not mutual:
        return first, second
    # A mutual pair is listed once from each endpoint.
    keys = np.sort(np.minimum(first, second) * len(rows) + np.maximum(first, second))
    mutual_keys = keys[1:][np.diff(keys) == 0]
    low, high = np.divmod(mutual_keys, len(rows))
    return np.concatenate([low, high]), np.concatenate([high, low])


def find_closed_sets(rows: Array, k: int, mutual: bool, n_threads: int | None) -> Array:
    """Return each row's set index. A clustering is consistent when it splits no set."""
    return find_connected_components(len(rows), *find_neighbor_edges(rows, k, mutual, n_threads))


def compute_majority_labels(sets: Array, labels: Array) -> Array:
    """For each row, return its set's most frequent label; on a tie, the one that occurs first."""
    n_labels = int(labels.max()) + 1
    cells, first_rows, counts = np.unique(sets * n_labels + labels, True, return_counts=True)
    cell_sets, cell_labels = np.divmod(cells, n_labels)
    order = np.lexsort((first_rows, -counts, cell_sets))
    return cell_labels[order[np.searchsorted(cell_sets, np.arange(sets.max() + 1))]][sets]
