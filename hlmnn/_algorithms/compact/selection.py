"""Choose the rank, prototype count and regularization by cross-validation, then fit all rows."""

import bisect
import functools
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.scaling import clip_outliers
from ..common.training_set import TrainingSet
from ..decision.folds import Subset, build_entries, split_folds
from .augmentation import TrainingFold, find_partners
from .initialization import MAX_RANK, compute_discriminant_axes, initialize_parameters
from .rule import PrototypeRule
from .training import BATCH_SIZE, Parameters, train_parameters

PENALTIES = (1.0, 3.0, 10.0, 30.0, 100.0)
RANKS = (1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, MAX_RANK)  # these vectorize well in C
PROTOTYPE_DIVISORS = (1, 4, 16, 64)
NOISE_LEVELS = (0.1, 0.22, 0.5, 1.0)
INITIAL_PENALTY, MAX_INITIAL_RANK, INITIAL_NOISE_LEVEL = 3.0, 12, 0.22
CALIBRATION_SCALES = 1 / 16, 1 / 8, 1 / 4, 0.35, 0.5, 0.6, 0.7, 0.85, 1.0, 1.2, 1.4

MAX_ABS_FEATURE = 32.0  # bounds the influence of an outlier
MIN_ROWS_PER_PROTOTYPE = 4
MAX_RECURRENT_ROWS = 256  # copies count as rows up to this total, which serves few discrete values
MIN_RELATIVE_GAIN, MIN_ABSOLUTE_GAIN = 0.01, 1e-4  # in Brier score, for the search to move

# Time is limited by counts, not by a clock, so that a fit is repeatable.
MIN_TRIALS, MAX_TRIALS = 6, 12
MIN_ROWS_PER_TRIAL = 24  # few rows cannot rank many candidates
MIN_TRIAL_STEPS, MAX_TRIAL_STEPS = 60, 350
MAX_TRIAL_PROTOTYPES = 1200  # over all folds; larger models are validated on fewer folds
FINAL_EPOCHS, MAX_FINAL_STEPS = 100, 8000
MIN_FINAL_TO_TRIAL_STEPS = 3
MAX_SEARCH_KERNELS, MAX_FINAL_KERNELS = 250_000_000, 320_000_000  # values of exp(-|z - w|^2)


class Hyperparameters(NamedTuple):
    penalty: float
    rank: int
    prototype_divisor: int  # divides the largest count that the budget and the rows allow
    noise_level: float


class CompactFit(NamedTuple):
    projection: Array
    prototypes: Array
    prototype_labels: Array


def fit_compact(
    training_set: TrainingSet,
    max_prototypes: dict[int, int],
    generator: np.random.Generator,
    log_progress: Callable[[str], None],
) -> CompactFit:
    """Fit a projection and prototypes to about standardized rows, whose weights count copies.

    `max_prototypes` maps each permitted rank to the prototype count that the budget allows, which
    is at least the number of classes.
    """
    rows = training_set.rows.clip(-MAX_ABS_FEATURE, MAX_ABS_FEATURE)
    mean = rows.mean(axis=0)
    centered = training_set._replace(rows=rows - mean)
    search = _HyperparameterSearch(centered, max_prototypes, generator, log_progress)
    (projection,), (prototypes,), prototype_labels = search.fit_best()
    return CompactFit(projection, prototypes + projection @ mean, prototype_labels)


class _HyperparameterSearch:
    def __init__(
        self,
        training_set: TrainingSet,
        max_prototypes: dict[int, int],
        generator: np.random.Generator,
        log_progress: Callable[[str], None],
    ) -> None:
        rows, (labels, counts) = training_set.rows.astype(np.float32), training_set[1:3]
        self._rows, self._labels, self._log_progress = rows, labels, log_progress
        self._n_rows = int(counts.sum())
        self._max_prototypes, self._n_classes = max_prototypes, int(labels.max()) + 1
        self._ranks = sorted({*max_prototypes} & {*RANKS, max(max_prototypes)})
        # Start with at least a third of the budget in prototypes.
        sizes = {rank: rank * max_prototypes[rank] for rank in self._ranks}
        ranks = [r for r in sizes if r <= MAX_INITIAL_RANK and 3 * sizes[r] >= max(sizes.values())]
        rank = max(ranks, default=self._ranks[0])
        self._initial = Hyperparameters(INITIAL_PENALTY, rank, 1, INITIAL_NOISE_LEVEL)

        max_folds = MAX_TRIAL_PROTOTYPES // self._count_prototypes(self._initial)
        entries = build_entries(training_set, self._n_classes)._replace(weights=counts)
        folds = split_folds(entries, counts)[: max(max_folds, 1)]
        self._validation = [fold.validation for fold in folds]
        subsets = [*(fold.training for fold in folds), Subset(np.arange(len(rows)), counts)]
        *self._training, self._all_rows = _prepare_folds(rows, labels, subsets, generator)
        self._seed = generator.integers(2**63)
        self._n_trial_steps = min(max(self._n_rows, MIN_TRIAL_STEPS), MAX_TRIAL_STEPS)
        self._trials: dict[tuple[float, ...], tuple[float, Parameters]] = {}
        self._n_kernels = 0

    def fit_best(self) -> Parameters:
        """Train on all rows with the best hyperparameters, and apply the calibrated scale."""
        best, scale = self._initial, 1.0
        if self._validation:
            grids = PENALTIES, self._ranks, PROTOTYPE_DIVISORS, NOISE_LEVELS
            best = search_coordinates(best, grids, self._run_trial)
            validated = self._trials[self._get_trial_key(best)][1]
            scale = self._calibrate_scale(validated)
        max_rows = min(
            FINAL_EPOCHS * self._n_rows, MAX_FINAL_KERNELS // self._count_prototypes(best)
        )
        n_steps = min(max_rows // BATCH_SIZE, MAX_FINAL_STEPS)
        n_steps = max(n_steps, MIN_FINAL_TO_TRIAL_STEPS * self._n_trial_steps)
        self._log_progress(f"training on all rows for {n_steps} steps: {self._describe(best)}")
        projections, prototypes, labels = self._train(best, [self._all_rows], n_steps)
        return Parameters(scale * projections, scale * prototypes, labels)

    def _calibrate_scale(self, parameters: Parameters) -> float:
        """Find the minimum of the log loss, which is unimodal in the scale, by bisection."""
        get_loss = functools.cache(
            lambda i: self._compute_losses(parameters, CALIBRATION_SCALES[i])[1]
        )
        indices = range(len(CALIBRATION_SCALES) - 1)
        return CALIBRATION_SCALES[
            bisect.bisect(indices, 0.0, key=lambda i: get_loss(i + 1) - get_loss(i))
        ]

    def _count_prototypes(self, setting: Hyperparameters) -> int:
        n_effective_rows = min(self._n_rows, max(len(self._rows), MAX_RECURRENT_ROWS))
        max_useful = n_effective_rows // MIN_ROWS_PER_PROTOTYPE
        limit = min(self._max_prototypes[setting.rank], max_useful)
        return max(limit // setting.prototype_divisor, self._n_classes)

    def _describe(self, setting: Hyperparameters) -> str:
        return (
            f"rank {setting.rank}, {self._count_prototypes(setting)} prototypes, "
            f"penalty {setting.penalty:g}, noise {setting.noise_level:g}"
        )

    def _get_trial_key(self, setting: Hyperparameters) -> tuple[float, ...]:
        return setting.penalty, setting.rank, self._count_prototypes(setting), setting.noise_level

    def _train(
        self, setting: Hyperparameters, folds: list[TrainingFold], n_steps: int
    ) -> Parameters:
        generator = np.random.default_rng(self._seed)  # one seed, so that trials are paired
        data, n_prototypes = (self._rows, self._labels, folds), self._count_prototypes(setting)
        initial = initialize_parameters(*data, setting.rank, n_prototypes, generator)
        return train_parameters(
            initial, *data, n_steps, setting.penalty, setting.noise_level, generator
        )

    def _run_trial(self, setting: Hyperparameters) -> float:
        """Return the validation Brier score, or infinity if the search has reached its limit."""
        key = self._get_trial_key(setting)
        if key not in self._trials:
            max_trials = MIN_TRIALS if self._n_kernels > MAX_SEARCH_KERNELS else MAX_TRIALS
            if len(self._trials) >= min(max_trials, self._n_rows / MIN_ROWS_PER_TRIAL):
                return np.inf
            parameters = self._train(setting, self._training, self._n_trial_steps)
            n_prototypes = len(self._training) * self._count_prototypes(setting)
            self._n_kernels += self._n_trial_steps * BATCH_SIZE * n_prototypes
            self._trials[key] = self._compute_losses(parameters, 1.0)[0], parameters
            self._log_progress(f"Brier score {self._trials[key][0]:.4f}: {self._describe(setting)}")
        return self._trials[key][0]

    def _compute_losses(self, parameters: Parameters, scale: float) -> tuple[float, float]:
        """Return the validation Brier score and log loss, with all coordinates times `scale`."""
        brier_score = log_loss = 0.0
        for projection, prototypes, (indices, weights) in zip(*parameters[:2], self._validation):
            rule = PrototypeRule(np.float64(scale) * prototypes, parameters.prototype_labels, 1)
            projected = np.float64(scale) * (self._rows[indices] @ projection.T)
            probabilities = rule.predict_probabilities(projected)
            correct = probabilities[np.arange(len(indices)), self._labels[indices]]
            brier_score += (np.square(probabilities).sum(axis=1) + 1 - 2 * correct) @ weights
            log_loss -= np.log(correct + 1e-4) @ weights
        n_rows = sum(fold.weights.sum() for fold in self._validation)
        return brier_score / n_rows, log_loss / n_rows


def _prepare_folds(
    rows: Array, labels: Array, subsets: list[Subset], generator: np.random.Generator
) -> list[TrainingFold]:
    fold_indices = [
        np.repeat(indices, np.ceil(counts).astype(np.intp)) for indices, counts in subsets
    ]
    fold_axes = compute_discriminant_axes(clip_outliers(rows), labels, fold_indices)
    return [
        TrainingFold(indices, axes, find_partners(rows, labels, indices, axes, generator))
        for indices, axes in zip(fold_indices, fold_axes)
    ]


def search_coordinates(
    start: Hyperparameters,
    grids: Sequence[Sequence[float]],
    compute_loss: Callable[[Hyperparameters], float],
) -> Hyperparameters:
    """Step through each hyperparameter's sorted grid while the loss falls, until no step helps."""
    best, previous = start, None
    while best != previous:
        previous = best
        for name, grid in zip(best._fields, grids):
            index = grid.index(getattr(best, name))
            for values in grid[index + 1 :], grid[:index][::-1]:
                for value in values:
                    limit = (1 - MIN_RELATIVE_GAIN) * compute_loss(best) - MIN_ABSOLUTE_GAIN
                    candidate = best._replace(**{name: value})  # type: ignore[arg-type]
                    if not compute_loss(candidate) < limit:
                        break
                    best = candidate
                if getattr(best, name) != grid[index]:
                    break
    return best
