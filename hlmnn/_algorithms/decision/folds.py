"""The training entries of the stacked votes, and their split into validation folds."""

from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.grouping import assign_stratified_folds
from ..common.sampling import sample_row_indices
from ..common.training_set import TrainingSet, merge_duplicates

N_FOLDS = 4
MIN_VALIDATION_ROWS = 1000  # further folds are skipped once so many rows have been held out
MAX_VALIDATION_ROWS = 4000
MIN_RECURRENT_WEIGHT = 8.0
MIN_EXPECTED_COPIES = 2.0
ROWS_PER_CLASS_BLOCK = 8
ROWS_PER_EFFORT, MAX_EFFORT = 5000, 2


class Entries(NamedTuple):
    """Distinct (row, class) pairs, sorted by class."""

    rows: Array
    labels: Array
    weights: Array  # their median is 1
    row_ids: Array  # the same for the entries of one row
    row_indices: Array  # for each entry, its first training row
    n_classes: int

    @property
    def effort(self) -> float:
        """A factor on the steps of metric learning, since more rows take longer to overfit."""
        return min(max(len(self.rows) / ROWS_PER_EFFORT, 1), MAX_EFFORT)


class Subset(NamedTuple):
    indices: Array  # into the entries, ascending
    weights: Array


class Fold(NamedTuple):
    training: Subset
    validation: Subset


def build_entries(training_set: TrainingSet, n_classes: int) -> Entries:
    rows, labels, weights = training_set[:3]
    row_ids = merge_duplicates(rows, np.zeros_like(labels)).entry_indices
    return Entries(
        rows, labels, normalize_weights(weights), row_ids, training_set.row_indices, n_classes
    )


def normalize_weights(weights: Array) -> Array:
    """Divide by the median, so that a ridge means the same however often all rows are repeated."""
    return np.clip(weights / np.median(weights), 1e-9, 1e9)


def split_folds(entries: Entries, copy_counts: Array) -> list[Fold]:
    """Hold out what a future query would be: an unseen row, or another copy of a recurrent one.

    Entries of one row share a fold. A class's only entry always trains. There are no folds if too
    few rows remain.
    """
    labels, weights, row_ids = entries.labels, entries.weights, entries.row_ids
    first_entries = np.unique(row_ids, return_index=True)[1]
    row_folds = assign_stratified_folds(labels[first_entries], N_FOLDS)
    row_folds[row_ids[np.bincount(labels)[labels] == 1]] = -1
    is_recurrent = _find_recurrent_entries(entries, copy_counts)

    folds: list[Fold] = []
    for fold in range(N_FOLDS):
        shares = np.where(is_recurrent, 1 / N_FOLDS, row_folds[row_ids] == fold)
        held_out = np.flatnonzero(shares)
        if len(held_out) > MAX_VALIDATION_ROWS:
            selected = held_out[sample_row_indices(len(held_out), MAX_VALIDATION_ROWS)]
            shares *= np.isin(row_ids, row_ids[selected])
        training, validation = (
            Subset(np.flatnonzero(part), (part * weights)[part > 0])
            for part in (1 - shares, shares)
        )
        if len(validation.indices) and len(np.unique(labels[training.indices])) > 1:
            folds.append(Fold(training, validation))
        if sum(len(fold.validation.indices) for fold in folds) >= MIN_VALIDATION_ROWS:
            break
    return folds


def _find_recurrent_entries(entries: Entries, copy_counts: Array) -> Array:
    """Mark frequent rows whose copies the columns' few values explain, as duplication does not."""
    is_recurrent = (
        np.bincount(entries.row_ids, copy_counts)[entries.row_ids] >= MIN_RECURRENT_WEIGHT
    )
    total = copy_counts.sum()
    expected_copies = np.full(len(copy_counts), total)  # if the columns were independent
    for column in entries.rows.T:
        if not is_recurrent.any():
            break
        values = np.unique(column, return_inverse=True)[1]
        expected_copies *= np.bincount(values, copy_counts)[values] / total
        is_recurrent &= expected_copies >= MIN_EXPECTED_COPIES
    return is_recurrent


def sample_class_blocks(labels: Array, max_size: int, seed: int) -> Array:
    """Sample ascending indices into sorted labels, in blocks so that small classes stay whole."""
    if len(labels) <= max_size:
        return np.arange(len(labels))
    ranks = np.arange(len(labels)) - labels.searchsorted(labels)
    blocks = np.cumsum(ranks % ROWS_PER_CLASS_BLOCK == 0) - 1
    generator = np.random.default_rng(seed)
    shuffled = np.lexsort((generator.random(len(labels)), labels))
    priorities = generator.permutation(blocks[-1] + 1)[blocks]
    return np.sort(shuffled[np.argsort(priorities, kind="stable")[:max_size]])
