"""Comparing, weighting and calibrating votes by their out-of-fold scores.

A vote's scores for a query add up to about 1 over the classes; some are negative.
"""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Array
from .folds import Entries, Fold, Subset

MAX_COMPARED_CLASSES = 12  # for each row; the others are pooled
BRIER_EXPONENTS = np.array([0.6, 1, 1.4, 2, 2.8, 4], np.float32)
SOFTNESSES = 0.02, 0.05, 0.12, 0.3, 0.75
MIN_EXPONENT, MAX_EXPONENT, N_BISECTIONS = 0.01, 16.0, 12
WEIGHT_GRID_STEPS = 8
MIN_VOTE_WEIGHT = 0.1  # a lighter vote would cost more time than it gains


class Calibration(NamedTuple):
    """Probabilities are proportional to (softplus(score) + floor) ** exponent."""

    exponent: float = 1.0
    softness: float = SOFTNESSES[0]
    floor: float = 0.0

    def compute_logs(self, scores: Array) -> Array:
        softplus = (scores + np.sqrt(scores * scores + self.softness**2)) / 2
        return np.log(np.maximum(softplus + self.floor, 1e-30))

    def compute_probabilities(self, scores: Array) -> Array:
        logs = self.compute_logs(scores)
        powers = np.exp(self.exponent * (logs - logs.max(axis=1, keepdims=True)))
        return powers / powers.sum(axis=1, keepdims=True)


class Validation(NamedTuple):
    """The held-out rows of all folds. Scores may omit trailing columns, which are then 0."""

    labels: Array  # the score column of each row's class
    weights: Array
    n_classes: int

    @classmethod
    def from_folds(cls, entries: Entries, folds: list[Fold]) -> Validation:
        parts = [fold.validation for fold in folds] or [Subset(np.empty(0, np.intp), np.empty(0))]
        indices, weights = map(np.concatenate, zip(*parts))
        return cls(entries.labels[indices], weights, entries.n_classes)

    def compute_error(self, scores: Array) -> float:
        """Return the weighted share of errors. Tied top classes share a row."""
        is_top = scores == scores.max(axis=1, keepdims=True)
        hits = is_top[np.arange(len(scores)), self.labels] / is_top.sum(axis=1)
        return 1 - float(np.average(hits, weights=self.weights))

    def select_best(self, candidates: Sequence[Array]) -> int:
        return int(np.argmin([self.compute_loss(scores) for scores in candidates]))

    def compute_loss(self, scores: Array) -> float:
        """Return the Brier score at the best exponent, which does not penalize shrinkage."""
        (compressed,), counts = self._compress([scores])
        return self._compute_brier(compressed, counts)

    def fit_vote_weights(self, votes: Sequence[Array]) -> Array:
        """Average a grid of weights by their likelihood, which hedges where the rows are few."""
        steps = itertools.product(range(WEIGHT_GRID_STEPS + 1), repeat=len(votes))
        grid = np.array([step for step in steps if sum(step) == WEIGHT_GRID_STEPS], np.float32)
        grid /= WEIGHT_GRID_STEPS
        compressed, counts = self._compress(votes)
        losses = np.array(
            [self._compute_brier(np.tensordot(w, compressed, 1), counts) for w in grid]
        )
        likelihoods = np.exp(-len(self.labels) / 2 * np.log(losses / losses.min()))
        weights = likelihoods @ grid / likelihoods.sum()
        weights[weights < MIN_VOTE_WEIGHT] = 0
        return weights / weights.sum()

    def fit_calibration(self, scores: Array) -> Calibration:
        """Minimize the log loss."""
        (compressed,), counts = self._compress([scores])
        # One row's weight goes to the strongest other class, or no errors would select certainty.
        smoothing = 1 / (len(scores) + 2)
        weights, fits = self.weights / self.weights.sum(), []
        for softness in SOFTNESSES:
            logs = Calibration(softness=softness).compute_logs(compressed.astype(np.float64))
            logs -= logs.max(axis=0)
            observed = ((1 - smoothing) * logs[0] + smoothing * logs[1:].max(axis=0)) @ weights
            low, high = MIN_EXPONENT, MAX_EXPONENT
            for _ in range(N_BISECTIONS):  # the loss is convex in the exponent
                exponent = (low * high) ** 0.5
                powers = np.exp(exponent * logs)
                totals = counts @ powers
                is_too_sharp = (counts @ (powers * logs) / totals) @ weights > observed
                low, high = (low, exponent) if is_too_sharp else (exponent, high)
            fits.append((np.log(totals) @ weights - exponent * observed, exponent, softness))
        return Calibration(*min(fits)[1:])

    def _compress(self, votes: Sequence[Array]) -> tuple[Array, Array]:
        """Keep each row's own class, first, its strongest other classes, and the mean of the rest.

        Returns
        -------
        Scores of shape (n_votes, n_columns, n_rows), and how many classes each column stands for.
        """
        priorities = np.sum(votes, axis=0)
        priorities[np.arange(len(priorities)), self.labels] = np.inf
        columns = np.argsort(-priorities, axis=1)[:, :MAX_COMPARED_CLASSES]
        kept = np.array([np.take_along_axis(scores, columns, axis=1).T for scores in votes])
        counts = np.ones(len(columns.T), np.float32)
        if n_pooled := self.n_classes - len(counts):
            rest = np.sum(votes, axis=2) - kept.sum(axis=1)
            kept = np.concatenate([kept, rest[:, None] / n_pooled], axis=1)
            counts = np.append(counts, np.float32(n_pooled))
        return kept.astype(np.float32, order="C"), counts

    def _compute_brier(self, compressed: Array, counts: Array) -> float:
        logs = np.log(np.maximum(compressed, 0) + 0.01)
        powers = np.exp(BRIER_EXPONENTS[:, None, None] * logs)
        powers /= (counts @ powers)[:, None]
        powers[:, 0] -= 1
        losses = (counts @ np.square(powers, out=powers)) @ self.weights
        return float(losses.min() / self.weights.sum()) + 0.1 / len(self.labels)
