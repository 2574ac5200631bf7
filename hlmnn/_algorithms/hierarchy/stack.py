"""The default HLMNN: a weighted mean of the hierarchy vote and two kernel votes."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Protocol

import numpy as np

from ..._kernels.blas import limit_blas_threads
from ..._types import Array
from ..common.sampling import apply_in_batches
from ..common.tasks import TaskRunner
from ..common.training_set import TrainingSet
from ..decision.folds import Entries, Fold, build_entries, split_folds
from ..decision.kernel_training import KernelTrainer, validate_kernel_votes
from ..decision.kernel_vote import MAX_KERNEL_CLASSES, KernelModel, KernelVote, fit_kernel_model
from ..decision.local_ridge import WeightedNeighbors
from ..decision.ramps import fit_ramps
from ..decision.stacking import Calibration, Validation
from ..decision.voting import break_probability_ties
from ..metric.lmnn.fit import LMNNConfig
from .levels import GLOBAL, Evidence, Hierarchy
from .pair_vote import PairVote
from .pairs import fit_pair_hierarchy, validate_global_metric

VOTE_NAMES = "hierarchy", "smooth", "binned"
HIERARCHY_ALONE = np.array([1.0, 0.0, 0.0])
VALUES_PER_QUERY = 256


class Vote(Protocol):
    """A metric and a weighting of the training entries under it."""

    def compute_scores(self, queries: Array) -> Array:
        """Return a new (n_queries, n_classes) array whose rows add up to about 1."""

    def find_weighted_neighbors(self, queries: Array) -> WeightedNeighbors:
        """Return the entries that carry those scores."""


@dataclass(frozen=True)
class Stack:
    """Arrays follow VOTE_NAMES. A kernel vote of weight 0 is None."""

    weights: Array
    hierarchy_ridge: float
    calibration: Calibration
    smooth: KernelModel | None = None
    binned: KernelModel | None = None
    vote_errors: Array | None = None  # out of fold, of the votes that were validated
    error: float | None = None  # the same for their weighted mean

    @property
    def kernel_models(self) -> tuple[KernelModel | None, KernelModel | None]:
        return self.smooth, self.binned


def fit_stack(
    training_set: TrainingSet,
    n_classes: int,
    config: LMNNConfig,
    min_threshold: float,
    runner: TaskRunner,
) -> tuple[Hierarchy, Stack]:
    """Validate every vote on the same folds, weight them, and fit those with weight on all rows."""
    entries = build_entries(training_set, n_classes)
    folds = split_folds(entries, training_set.weights)
    with limit_blas_threads(len(folds) > 1):  # nearly all the work is then in concurrent tasks
        return _fit_votes(entries, folds, config, min_threshold, runner)


def _fit_votes(
    entries: Entries,
    folds: list[Fold],
    config: LMNNConfig,
    min_threshold: float,
    runner: TaskRunner,
) -> tuple[Hierarchy, Stack]:
    n_classes, n_threads = entries.n_classes, config.n_threads
    validation = Validation.from_folds(entries, folds)
    linear, binned = fit_ramps(entries.rows, entries.labels, n_threads)
    runner.report_progress(0.02, f"{len(entries.rows)} distinct rows, {len(folds)} folds")
    projection, ridge, scores, validation = validate_global_metric(
        entries, linear, folds, validation, config, runner, 0.25
    )
    kernels = []
    if folds and len(linear.columns) and n_classes <= MAX_KERNEL_CLASSES:
        trainers = [
            KernelTrainer(entries, folds, linear, is_full=True),
            KernelTrainer(entries, folds, binned, is_full=False),
        ]
        kernels = validate_kernel_votes(trainers, validation, runner, 0.8)
        del trainers  # their features are as large as the rows
    stack = Stack(HIERARCHY_ALONE, ridge, Calibration())
    if folds:
        stack = _combine_votes([scores, *(kernel.scores for kernel in kernels)], validation, ridge)

    has_weight = stack.weights > 0
    hierarchy = fit_pair_hierarchy(
        entries, projection, min_threshold, has_weight[0], config, runner, 0.9
    )
    tasks = {
        name: partial(fit_kernel_model, entries, kernel.metric, kernel.ridge, n_threads)
        for name, kernel, is_used in zip(VOTE_NAMES[1:], kernels, has_weight[1:])
        if is_used
    }
    models = dict(zip(tasks, runner.run_tasks(tasks.values(), len(tasks), "final solve", 0.99)))
    return hierarchy, replace(stack, smooth=models.get("smooth"), binned=models.get("binned"))


def _combine_votes(votes: list[Array], validation: Validation, hierarchy_ridge: float) -> Stack:
    weights = validation.fit_vote_weights(votes).astype(np.float64)
    scores = np.tensordot(weights, votes, 1)
    return Stack(
        np.pad(weights / weights.sum(), (0, len(VOTE_NAMES) - len(votes))),
        hierarchy_ridge,
        validation.fit_calibration(scores),
        vote_errors=np.array([validation.compute_error(vote) for vote in votes]),
        error=validation.compute_error(scores),
    )


def update_stack(
    stack: Stack, entries: Entries, n_added_classes: int, n_threads: int | None
) -> Stack:
    """Solve the kernel votes again for changed rows.

    Their metrics may ignore what separates new classes, so in proportion to those they become
    isotropic, and lose weight to the hierarchy vote, whose metric has been extended.
    """
    if entries.n_classes > MAX_KERNEL_CLASSES:
        return replace(stack, weights=HIERARCHY_ALONE, smooth=None, binned=None)
    share = n_added_classes / entries.n_classes

    def update_model(model: KernelModel | None) -> KernelModel | None:
        if model is None:
            return None
        metric = model.metric.mix_with_isotropic(min(2 * share, 1)) if share else model.metric
        return fit_kernel_model(entries, metric, model.ridge, n_threads)

    weights = (1 - share) * stack.weights + share * HIERARCHY_ALONE
    smooth, binned = map(update_model, stack.kernel_models)
    return replace(stack, weights=weights, smooth=smooth, binned=binned)


class StackRule:
    """Predicts the class with the highest weighted score; on a tie, the first one."""

    def __init__(
        self,
        rows: Array,
        entries: Entries,
        hierarchy: Hierarchy,
        stack: Stack,
        n_threads: int | None,
    ) -> None:
        self._calibration, self._row_indices = stack.calibration, entries.row_indices
        self._values_per_query = VALUES_PER_QUERY + 4 * entries.n_classes
        self._pair_vote = PairVote(entries, hierarchy, stack.hierarchy_ridge, n_threads)
        votes: list[Vote | None] = [self._pair_vote]
        votes += [
            None if model is None else KernelVote(model, rows, entries, n_threads)
            for model in stack.kernel_models
        ]
        self._weighted_votes = [
            (weight, vote) for weight, vote in zip(stack.weights.tolist(), votes) if weight and vote
        ]

    def compute_scores(self, queries: Array) -> Array:
        first, *others = (
            weight * vote.compute_scores(queries) for weight, vote in self._weighted_votes
        )
        return sum(others, first)

    def predict_classes(self, queries: Array) -> Array:
        def predict_batch(batch: Array) -> Array:
            return self.compute_scores(batch).argmax(axis=1)

        return apply_in_batches(predict_batch, queries, self._values_per_query)

    def predict_probabilities(self, queries: Array) -> Array:
        def predict_batch(batch: Array) -> Array:
            scores = self.compute_scores(batch)
            probabilities = self._calibration.compute_probabilities(scores)
            return break_probability_ties(probabilities, scores.argmax(axis=1))

        return apply_in_batches(predict_batch, queries, self._values_per_query)

    def collect_evidence(self, queries: Array) -> Evidence:
        indices, weights, groups = [], [], np.full(len(queries), GLOBAL)
        for weight, vote in self._weighted_votes:
            neighbors = vote.find_weighted_neighbors(queries)
            indices.append(self._row_indices[neighbors.indices])
            weights.append(weight * neighbors.weights)
            if vote is self._pair_vote:
                groups = self._pair_vote.find_groups(queries)
        return Evidence(groups, WeightedNeighbors(np.hstack(indices), np.hstack(weights)))
