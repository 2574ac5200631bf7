"""Sorting search results, and the vote among them."""

import numpy as np

from ..._types import Array
from .blocks import iterate_blocks


def sort_groups(offsets: Array, distances: Array, indices: Array, n_threads: int | None) -> None:
    groups = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets))
    order = np.lexsort((indices, distances, groups))
    distances[:], indices[:] = distances[order], indices[order]


def select_top_classes(
    labels: Array, n_classes: int, indices: Array, weights: Array | None
) -> Array:
    top_classes = np.empty(len(indices), np.intp)
    for block in iterate_blocks(len(indices), n_classes):
        neighbor_labels = labels[indices[block]]
        query_indices = np.arange(len(neighbor_labels))
        bins = neighbor_labels + n_classes * query_indices[:, None]
        class_weights = np.bincount(
            bins.ravel(), None if weights is None else weights[block].ravel()
        )
        top_classes[block] = neighbor_labels[query_indices, class_weights[bins].argmax(axis=1)]
    return top_classes


def select_majority_classes(
    labels: Array, n_classes: int, distances: Array, indices: Array, k: int
) -> tuple[Array, int]:
    # In this order, a tie between classes goes to the nearest row and then to the first class.
    indices = np.take_along_axis(indices, np.lexsort((labels[indices], distances)), axis=1)
    is_full, is_tied = distances < distances[:, k - 1 : k], distances == distances[:, k - 1 : k]
    is_complete = ~is_tied[:, -1:]
    full_votes = np.where(is_complete, is_tied.sum(axis=1, keepdims=True), 1.0)
    tied_votes = is_complete * (k - is_full.sum(axis=1, keepdims=True))
    votes = is_full * full_votes + is_tied * tied_votes
    top_classes = select_top_classes(labels, n_classes, indices, votes)
    top_votes = (votes * (labels[indices] == top_classes[:, None])).sum(axis=1)
    is_undecided = is_tied[:, -1] & (2 * top_votes <= k)
    top_classes[is_undecided] = -1
    return top_classes, int(is_undecided.sum())
