"""Decision rules that score every class, and the calibration of such scores."""

import functools

import numpy as np

from ..._types import Array
from ..common.grouping import ClassSearch
from ..common.sampling import apply_in_batches
from .voting import break_probability_ties


class ScoringRule:
    """Predicts the class with the highest score.

    A tie goes to the tied class with the nearest row, and then to the first one.
    """

    inverse_temperature: float  # probabilities are the softmax of the scores times this

    def __init__(
        self, rows: Array, labels: Array, values_per_query: int, n_threads: int | None
    ) -> None:
        self._rows, self._labels, self._n_threads = rows, labels, n_threads
        self._class_sizes = np.bincount(labels)
        self._values_per_query = len(self._class_sizes) + values_per_query

    def compute_scores(self, queries: Array, for_probabilities: bool) -> Array:
        raise NotImplementedError

    def predict_classes(self, queries: Array) -> Array:
        def predict_batch(batch: Array) -> Array:
            return self._select_top_classes(batch, self.compute_scores(batch, False))

        return apply_in_batches(predict_batch, queries, self._values_per_query)

    def predict_probabilities(self, queries: Array) -> Array:
        def predict_batch(batch: Array) -> Array:
            scores = self.compute_scores(batch, True)
            probabilities = softmax(self.inverse_temperature * scores)
            return break_probability_ties(probabilities, self._select_top_classes(batch, scores))

        return apply_in_batches(predict_batch, queries, self._values_per_query)

    @functools.cached_property
    def _class_search(self) -> ClassSearch:
        return ClassSearch(self._rows, self._labels, self._n_threads)

    def _select_top_classes(self, queries: Array, scores: Array) -> Array:
        top_classes = scores.argmax(axis=1)
        is_top = scores == scores[np.arange(len(scores)), top_classes, None]
        tied = np.flatnonzero(np.count_nonzero(is_top, axis=1) > 1)
        if len(tied):
            positions, labels = np.nonzero(is_top[tied])
            distances = self._class_search.query_knn(queries[tied[positions]], labels, 1)[0]
            order = np.lexsort((distances[:, 0], positions))
            top_classes[tied] = labels[order[positions.searchsorted(np.arange(len(tied)))]]
        return top_classes


def softmax(scores: Array) -> Array:
    exponentials = np.exp(scores - scores.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)


def fit_inverse_temperature(scores: Array, labels: Array, candidates: Array) -> float:
    """Select the factor for the scores whose softmax has the lowest log loss.

    The labels are smoothed by one row's weight, or a sample without errors would select certainty.
    """
    row_indices, label_smoothing = np.arange(len(labels)), 1 / (len(labels) + 2)
    other_scores = scores.copy()
    other_scores[row_indices, labels] = -np.inf
    top_other_classes = other_scores.argmax(axis=1)
    losses = []
    for factor in candidates:
        probabilities = softmax(factor * scores)
        true_logs = np.log(probabilities[row_indices, labels] + 1e-9)
        other_logs = np.log(probabilities[row_indices, top_other_classes] + 1e-9)
        losses.append(-((1 - label_smoothing) * true_logs + label_smoothing * other_logs).sum())
    return float(candidates[np.argmin(losses)])
