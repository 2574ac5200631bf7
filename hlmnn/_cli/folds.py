"""Cross-validation folds that keep each group of related rows together."""

from collections.abc import Iterator

import numpy as np

from .._algorithms.common.grouping import assign_stratified_folds
from .._types import Array
from .._validation.frame import CategoricalColumn, Frame
from .methods import LabeledRows

MAX_EXPECTED_COPIES = 1.0  # of a row, for its copies to be considered duplicates
MIN_EXCESS_RATIO = 1.5  # of the observed number of copies over the expected one
NEGLIGIBLE_EXPECTED_COPIES = 0.01  # below this, copies are duplicates without such an excess


def assign_folds(labels: Array, groups: Array, n_folds: int, seed: int) -> Array:
    """A fold for each row. Shuffled groups are stratified by label, then by size."""
    _, first_rows, group_indices, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    class_indices = np.unique(labels[first_rows], return_inverse=True)[1]
    order = np.random.default_rng(seed).permutation(len(sizes))
    order = order[np.argsort(-sizes[order], stable=True)]
    group_folds = np.empty(len(sizes), np.intp)
    group_folds[order] = assign_stratified_folds(class_indices[order], n_folds)
    return group_folds[group_indices]


def split_folds(rows: LabeledRows, folds: Array) -> Iterator[tuple[LabeledRows, LabeledRows]]:
    for fold in range(folds.max() + 1):
        yield rows.select_rows(folds != fold), rows.select_rows(folds == fold)


def merge_groups(first: Array, second: Array) -> Array:
    """The finest grouping in which rows that share a group of either kind are together."""
    merged, previous = np.arange(len(first)), np.empty(0, np.intp)
    while not np.array_equal(merged, previous):
        previous = merged
        for groups in first, second:
            minima = np.full(groups.max() + 1, len(groups))
            np.minimum.at(minima, groups, merged)
            merged = minima[groups]
        np.minimum.at(merged, previous, merged.copy())  # with the jump below, logarithmic rounds
        merged = merged[merged]
    return merged


def find_duplicate_groups(X: Array | Frame) -> Array:
    """For each row, the first row with its features, unless chance explains the repetition.

    Three binary columns repeat by chance, in future rows too, so grouping them would overstate
    the error. The expected number of copies is that under independent columns.
    """
    n_rows = len(X)
    groups, log_probabilities = np.zeros(n_rows, np.intp), np.zeros(n_rows)
    for codes in _encode_variables(X):
        counts = np.bincount(codes)
        _, first_rows, groups = np.unique(
            groups * len(counts) + codes, return_index=True, return_inverse=True
        )
        if len(first_rows) == n_rows:
            return np.arange(n_rows)
        log_probabilities += np.log(counts[codes] / n_rows)
    expected_copies = (n_rows - 1) * np.exp(log_probabilities)
    observed_copies = np.bincount(groups)[groups] - 1
    is_rare = expected_copies < MAX_EXPECTED_COPIES
    if observed_copies[is_rare].sum() <= MIN_EXCESS_RATIO * expected_copies[is_rare].sum():
        is_rare = expected_copies < NEGLIGIBLE_EXPECTED_COPIES
    return np.where(is_rare, first_rows[groups], np.arange(n_rows))


def _encode_variables(X: Array | Frame) -> Iterator[Array]:
    """Each column's value codes. Adjacent one-hot columns are dependent, so they are merged."""
    one_hot = np.zeros(len(X), np.intp)
    for position, column in enumerate(X.columns if isinstance(X, Frame) else X.T, 1):
        values = column.codes if isinstance(column, CategoricalColumn) else column
        distinct_values, codes = np.unique(values, return_inverse=True)
        if len(distinct_values) != 2 or one_hot[codes == 1].any():
            if one_hot.any():
                yield one_hot
            one_hot = np.zeros(len(X), np.intp)
        if len(distinct_values) == 2:
            one_hot[codes == 1] = position
        else:
            yield codes
    yield one_hot
