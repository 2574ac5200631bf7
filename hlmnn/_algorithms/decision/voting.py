"""Summing votes by class, and making probabilities agree with the predicted class."""

import numpy as np

from ..._types import Array


def sum_weights_by_class(labels: Array, weights: Array | None, n_classes: int) -> Array:
    """Sum (n_queries, k) weights, 1 by default, by their labels into (n_queries, n_classes)."""
    cells = labels + n_classes * np.arange(len(labels))[:, None]
    flat_weights = None if weights is None else weights.ravel()
    totals = np.bincount(cells.ravel(), flat_weights, len(labels) * n_classes)
    return totals.reshape(len(labels), n_classes).astype(np.float64, copy=False)


def break_probability_ties(probabilities: Array, top_classes: Array) -> Array:
    """Break ties in place, by one ulp, so that each row's argmax is its top class."""
    row_indices = np.arange(len(top_classes))
    top_probabilities = probabilities[row_indices, top_classes][:, None]
    is_top = probabilities >= top_probabilities
    if np.count_nonzero(is_top) == len(top_classes):
        return probabilities
    tied = np.flatnonzero(np.count_nonzero(is_top, axis=1) > 1)
    probabilities[tied, top_classes[tied]] = np.nextafter(probabilities[tied].max(axis=1), 2)
    return probabilities
