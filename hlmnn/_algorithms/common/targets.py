"""Target neighbors: each row's k nearest rows of its own class."""

import numpy as np

from ..._kernels.memory import require_memory
from ..._search import NeighborSearch, query_knn_within_groups
from ..._types import Array
from .grouping import sort_rows_by_class
from .training_set import TrainingSet

MAX_SCANNED_CLASS_SIZE = 1500  # a larger class gets its own index, which may be a tree


def find_targets(
    rows: Array, labels: Array, k: int, n_threads: int | None, is_selected: Array | None = None
) -> tuple[Array, Array]:
    """Return the targets' squared distances and indices, (n_rows, k), nearest first.

    They are 0 and -1 where a class has too few rows, and may be for rows that `is_selected` omits.
    """
    require_memory(16 * len(rows) * k, "the target neighbors")
    distances, targets = np.zeros((len(rows), k)), np.full((len(rows), k), -1, np.intp)
    order, sizes = sort_rows_by_class(labels), np.bincount(labels)
    counts = np.minimum(sizes - 1, k) * (np.bincount(labels, is_selected) > 0)
    is_large = sizes > MAX_SCANNED_CLASS_SIZE

    for count in set(counts[~is_large].tolist()) - {0}:
        is_included = ~is_large & (counts == count)
        members = order[is_included.repeat(sizes)]
        distances[members, :count], nearest = query_knn_within_groups(
            rows[members], sizes[is_included], count, n_threads
        )
        targets[members, :count] = members[nearest]

    for label in np.flatnonzero(is_large & (counts > 0)):
        members, count = np.flatnonzero(labels == label), int(counts[label])
        positions = None if is_selected is None else np.flatnonzero(is_selected[members])
        selected = members if positions is None else members[positions]
        search = NeighborSearch(rows[members], n_threads)
        distances[selected, :count], nearest = search.query_knn_excluding_self(count, positions)
        targets[selected, :count] = members[nearest]
    return distances, targets


def convert_targets_to_rows(training_set: TrainingSet, targets: Array) -> Array:
    """Convert the entries' targets to one line for each input row, with input row indices."""
    row_targets = np.append(training_set.row_indices, -1)[targets][training_set.entry_indices]
    row_targets[training_set.entry_indices < 0] = -1
    return row_targets


def build_target_pairs(targets: Array) -> Array:
    """Return an int32 pair for each element of `targets`. A missing target is the row itself."""
    row_indices = np.repeat(np.arange(len(targets)), targets.shape[1])
    pairs = np.empty((len(row_indices), 2), np.int32)
    pairs[:, 0] = row_indices
    pairs[:, 1] = np.where(targets.ravel() < 0, row_indices, targets.ravel())
    return pairs
