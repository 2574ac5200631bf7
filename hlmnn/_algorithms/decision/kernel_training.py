"""Learning a kernel vote's metric in each fold, and stopping by the out-of-fold loss."""

import copy
import itertools
from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.sampling import apply_in_batches, sample_row_indices
from ..common.tasks import TaskRunner
from .folds import Entries, Fold
from .jumps import compute_jump_variances
from .kernel_metric import MetricLearner
from .kernel_ridge import RegressionSet, compute_kernel_matrix, solve_kernel_ridge
from .kernel_vote import KernelMetric, select_regression_set
from .ramps import Ramps
from .stacking import Validation

STAGE_STEPS = 3, 5, 7, 11  # the first stage keeps the metric isotropic
MIN_STAGE_IMPROVEMENT = 0.005
BATCH_SIZE = 400
CHECK_ROWS = 750  # the training rows of the solve that judges a stage
RIDGE_FACTORS = 0.7, 3.0, 12.0  # of the learned ridge, which is fitted to its batches
MAX_MIXED_FEATURES = 96  # further principal axes keep the common gain
MAX_PROJECTED_FEATURES = 1024

type StageResult = tuple[MetricLearner, Array]  # and its scores of the held-out rows


class FoldFeatures(NamedTuple):
    training: Array
    data: RegressionSet
    validation: Array


class ValidatedKernel(NamedTuple):
    metric: KernelMetric  # the mean over the folds
    ridge: float
    scores: Array  # out of fold


class KernelTrainer:
    """One kernel vote's learners, one for each fold.

    They learn a full matrix if `is_full` and the rows outnumber the features, and otherwise gains.
    """

    def __init__(self, entries: Entries, folds: list[Fold], ramps: Ramps, is_full: bool) -> None:
        n_features, self._ramps, self._effort = len(ramps.columns), ramps, entries.effort
        is_mixed = is_full and n_features <= min(len(entries.rows), MAX_PROJECTED_FEATURES)
        n_mixed = min(n_features, MAX_MIXED_FEATURES) if is_mixed else 0
        self._axes = _compute_axes(entries, ramps) if 0 < n_mixed < n_features else None
        self._features = [_compute_fold_features(entries, ramps, self._axes, f) for f in folds]
        self._learners = [MetricLearner(n_features, n_mixed, seed) for seed in range(len(folds))]
        self._max_stages = 1 if is_full and not is_mixed else len(STAGE_STEPS)
        self._n_stages, self._loss = 0, np.inf

    def create_stage_tasks(self) -> list[Callable[[], StageResult]]:
        stage, effort = self._n_stages, self._effort
        n_steps = round(STAGE_STEPS[stage] * effort)
        return [
            partial(_run_stage, learner, features, n_steps, effort, stage == 0)
            for learner, features in zip(self._learners, self._features)
        ]

    def record_stage(self, results: Sequence[StageResult], validation: Validation) -> bool:
        """Keep the stage if it lowered the out-of-fold loss, and return whether to run another."""
        loss = validation.compute_loss(np.vstack([scores for _, scores in results]))
        if loss > self._loss * (1 - MIN_STAGE_IMPROVEMENT):
            return False
        self._learners, self._loss = [learner for learner, _ in results], loss
        self._n_stages += 1
        return self._n_stages < self._max_stages

    def select_ridge(
        self, validation: Validation, runner: TaskRunner, end_fraction: float
    ) -> ValidatedKernel:
        """Solve on all of each fold's training rows, and average the folds' metrics."""
        ridge = float(np.exp(np.mean(np.log([learner.ridge for learner in self._learners]))))
        ridges = [ridge * factor for factor in RIDGE_FACTORS]
        tasks = [
            partial(_finish_fold, learner, features, self._ramps, ridges)
            for learner, features in zip(self._learners, self._features)
        ]
        results = runner.run_tasks(tasks, len(tasks), "kernel vote, ridges, fold", end_fraction)
        learners = [learner for learner, _ in results]
        candidates = [np.vstack(scores) for scores in zip(*(scores for _, scores in results))]
        best = validation.select_best(candidates)
        has_projection = len(learners[0].mixing) > 0 and self._n_stages > 1
        metric = _average_metrics(learners, self._ramps, self._axes, has_projection)
        return ValidatedKernel(metric, ridges[best], candidates[best])


def validate_kernel_votes(
    trainers: list[KernelTrainer], validation: Validation, runner: TaskRunner, end_fraction: float
) -> list[ValidatedKernel]:
    """Run the votes' stages together, since one vote has too few folds to occupy the workers."""
    active, stages = trainers, itertools.count(1)
    while active:
        stage, fraction = next(stages), runner.fraction + (end_fraction - runner.fraction) / 5
        tasks = [task for trainer in active for task in trainer.create_stage_tasks()]
        results = runner.run_tasks(
            tasks, len(tasks), f"kernel votes, stage {stage}, task", fraction
        )
        by_trainer = zip(active, itertools.batched(results, len(tasks) // len(active), strict=True))
        active = [trainer for trainer, own in by_trainer if trainer.record_stage(own, validation)]
    fractions = np.linspace(runner.fraction, end_fraction, len(trainers) + 1)[1:].tolist()
    return [
        trainer.select_ridge(validation, runner, end) for trainer, end in zip(trainers, fractions)
    ]


def _compute_axes(entries: Entries, ramps: Ramps) -> Array:
    """Return the features' principal axes as columns, by decreasing variance."""
    features = ramps.transform_rows(entries.rows[sample_row_indices(len(entries.rows), 4000)])
    return np.linalg.eigh(features.T @ features)[1][:, ::-1]


def _compute_fold_features(
    entries: Entries, ramps: Ramps, axes: Array | None, fold: Fold
) -> FoldFeatures:
    def compute_batch(indices: Array) -> Array:
        features = ramps.transform_rows(entries.rows[indices]).astype(np.float32)
        return features if axes is None else features @ axes.astype(np.float32)

    data = select_regression_set(entries, fold.training)
    training, validation = (
        apply_in_batches(compute_batch, indices, 4 * len(ramps.columns))
        for indices in (data.indices, fold.validation.indices)
    )
    return FoldFeatures(training, data, validation)


def _run_stage(
    learner: MetricLearner, features: FoldFeatures, n_steps: int, effort: float, isotropic: bool
) -> StageResult:
    """Return an advanced copy of the learner, and its scores from a sample of the training rows."""
    learner, (training, data, validation) = copy.deepcopy(learner), features
    learner.run_steps(training, data, n_steps, int(BATCH_SIZE * effort**0.5), isotropic)
    selected = sample_row_indices(len(training), int(CHECK_ROWS * effort))
    sample = FoldFeatures(training[selected], data.select_rows(selected), validation)
    return learner, _score_fold(learner, sample, [learner.ridge * RIDGE_FACTORS[1]])[0]


def _finish_fold(
    learner: MetricLearner, features: FoldFeatures, ramps: Ramps, ridges: Sequence[float]
) -> tuple[MetricLearner, list[Array]]:
    """Return a copy of the learner with the jumps added, and its scores for each ridge."""
    learner = copy.copy(learner)
    variances = compute_jump_variances(features.training, features.data, ramps)
    learner.gains = np.sqrt(learner.gains**2 + variances)
    return learner, _score_fold(learner, features, ridges)


def _score_fold(
    learner: MetricLearner, features: FoldFeatures, ridges: Sequence[float]
) -> list[Array]:
    """Return the held-out rows' scores for each ridge."""
    points = learner.transform_features(features.training)
    solutions = solve_kernel_ridge(points, features.data, ridges)
    queries = learner.transform_features(features.validation)
    kernel = compute_kernel_matrix(queries, points[solutions[0].centers])
    return [
        kernel @ coefficients + intercepts.astype(np.float32)
        for _, coefficients, intercepts in solutions
    ]


def _average_metrics(
    learners: list[MetricLearner], ramps: Ramps, axes: Array | None, has_projection: bool
) -> KernelMetric:
    """Average the squared distances, which needs no refit and has less variance than one."""
    gains = np.sqrt(np.mean([learner.gains**2 for learner in learners], axis=0))
    if not has_projection:
        return KernelMetric(ramps, gains, None)
    factors = np.hstack([learner.gains[0] * learner.mixing for learner in learners])
    projection, n_mixed = np.eye(len(gains)), len(factors)
    projection[:n_mixed, :n_mixed] = np.linalg.qr(factors.T, "r") / (
        gains[0] * len(learners) ** 0.5
    )
    projection = projection if axes is None else projection @ axes.T
    return KernelMetric(ramps, gains, projection.astype(np.float32).astype(np.float64))
