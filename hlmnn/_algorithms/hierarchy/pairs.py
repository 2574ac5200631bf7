"""Fitting the hierarchy vote: a global LMNN metric, and local ones for overlapping pairs."""

from functools import partial
from typing import NamedTuple

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.grouping import renumber_labels
from ..common.scaling import clip_outliers, compute_principal_axes, rotate_to_principal_axes
from ..common.targets import find_targets
from ..common.tasks import TaskRunner
from ..decision.folds import N_FOLDS, Entries, Fold, sample_class_blocks
from ..decision.kernel_vote import MAX_KERNEL_CLASSES
from ..decision.local_ridge import N_VOTERS, RIDGES, LocalRidgeVoter
from ..decision.ramps import Ramps
from ..decision.stacking import Validation
from ..decision.voting import sum_weights_by_class
from ..metric.lmnn.fit import LMNNConfig, fit_lmnn
from .levels import Hierarchy, LocalMetric
from .overlap import ClassOverlap, compute_class_overlap

# Solves stop early: further steps fit the training rows better, but not the held-out ones.
MAX_STEPS, TOLERANCE = 8, 0.05
EXTRA_GLOBAL_TARGETS = 2
METRIC_ROWS, OVERLAP_ROWS = 3000, 16_384
LARGE_ROW_COUNT, MAX_SAMPLE_FACTOR = 32_768, 4
PAIRS_PER_CLASS, MAX_PAIRS = 2, 64
PAIRED_ROWS_PER_ROW = 4
MAX_LOCAL_FEATURES = 64


class ValidatedMetric(NamedTuple):
    projection: Array  # the mean over the folds
    ridge: float
    scores: Array  # out of fold
    validation: Validation  # with many classes, it has its own numbering of the score columns


def validate_global_metric(
    entries: Entries,
    ramps: Ramps,
    folds: list[Fold],
    validation: Validation,
    config: LMNNConfig,
    runner: TaskRunner,
    end_fraction: float,
) -> ValidatedMetric:
    """Average up to N_FOLDS metrics, each from a sample of a fold's training rows.

    `ramps` define the distance by which the first targets are chosen.
    """
    rows, labels = clip_outliers(entries.rows), entries.labels
    config = _limit_steps(config, entries)
    subsets = [fold.training.indices for fold in folds] or [np.arange(len(rows))]
    samples, sample_size = [], _scale_sample_size(METRIC_ROWS, entries)
    # A subset that is used whole would only give the same metric again.
    is_sampled = bool(folds) and len(subsets[0]) > sample_size
    for seed in range(N_FOLDS if is_sampled else len(subsets)):
        indices = subsets[seed % len(subsets)]
        samples.append(indices[sample_class_blocks(labels[indices], sample_size, seed)])
    tasks = (
        partial(
            _fit_global_metric, rows[sample], labels[sample], entries.weights[sample], ramps, config
        )
        for sample in samples
    )
    fraction = (runner.fraction + 4 * end_fraction) / 5
    parts = runner.run_tasks(tasks, len(samples), "hierarchy vote, global metric", fraction)
    projection = _average_metrics(parts, rows)
    if not folds:
        return ValidatedMetric(projection, RIDGES[0], np.empty((0, 0)), validation)

    fold_tasks = (
        partial(_score_fold, entries, fold, _stack_metrics(parts[index :: len(folds)]), config)
        for index, fold in enumerate(folds)
    )
    by_fold = runner.run_tasks(fold_tasks, len(folds), "hierarchy vote, fold", end_fraction)
    candidates = [np.vstack(scores) for scores in zip(*by_fold)]
    if entries.n_classes > MAX_KERNEL_CLASSES:
        validation = validation._replace(labels=np.zeros_like(validation.labels))
    best = validation.select_best(candidates)
    return ValidatedMetric(projection, RIDGES[best], candidates[best], validation)


def _scale_sample_size(size: int, entries: Entries) -> int:
    """Very many rows have much nearer neighbors than a small sample, and need another metric."""
    return int(size * np.clip((len(entries.rows) / LARGE_ROW_COUNT) ** 2, 1, MAX_SAMPLE_FACTOR))


def _limit_steps(config: LMNNConfig, entries: Entries) -> LMNNConfig:
    return config._replace(max_iter=round(MAX_STEPS * entries.effort), tol=TOLERANCE)


def _fit_global_metric(
    rows: Array, labels: Array, weights: Array, ramps: Ramps, config: LMNNConfig
) -> Array:
    """Return the components, scaled so that a typical target is at distance 1."""
    labels, k = renumber_labels(labels), config.n_neighbors + EXTRA_GLOBAL_TARGETS
    points = ramps.transform_rows(rows) if len(ramps.columns) else rows
    targets = find_targets(points, labels, k, config.n_threads)[1]
    # A second pass selects the targets again, which changes little if they are most of a class.
    has_large_classes = len(rows) > 2 * k * (labels.max() + 1)
    config = config._replace(n_neighbors=k, n_passes=2 if has_large_classes else 1)
    components = _solve_lmnn(rows, labels, weights, targets, config)
    points = (rows - rows.mean(axis=0)) @ components.T
    distances = find_targets(points, labels, k, config.n_threads)[0].mean(axis=1)
    variance = np.square(points).sum() / len(points)
    positive = distances[distances > 1e-24 * variance]
    return components / np.sqrt(np.median(positive) if len(positive) else variance or 1)


def _solve_lmnn(
    rows: Array, labels: Array, weights: Array, targets: Array, config: LMNNConfig
) -> Array:
    row_weights = None if weights.min() == weights.max() else weights / weights.mean()
    return fit_lmnn(rows, labels, config, targets, row_weights=row_weights).components


def _stack_metrics(parts: list[Array]) -> Array:
    """Return components for the mean of the parts' squared distances."""
    stacked = np.vstack(parts) / len(parts) ** 0.5
    return np.linalg.qr(stacked, "r") if len(stacked) > stacked.shape[1] else stacked


def _average_metrics(parts: list[Array], rows: Array) -> Array:
    stacked = _stack_metrics(parts)
    points = (rows - rows.mean(axis=0)) @ stacked.T
    return rotate_to_principal_axes(stacked, points)[: min(rows.shape)]


def _score_fold(entries: Entries, fold: Fold, projection: Array, config: LMNNConfig) -> list[Array]:
    """Return the held-out rows' scores for each ridge."""
    (training, weights), held_out = fold.training, fold.validation.indices
    points = (entries.rows - entries.rows[0]) @ projection.T
    search, labels = NeighborSearch(points[training], config.n_threads), entries.labels[training]
    distances, indices = search.query_knn(points[held_out], min(N_VOTERS, len(training)))
    columns, n_columns = labels[indices], entries.n_classes
    if n_columns > MAX_KERNEL_CLASSES:
        # Number each row's classes by their first occurrence, starting with its own.
        classes = np.column_stack([entries.labels[held_out], columns])
        columns, n_columns = (columns[:, :, None] == classes[:, None]).argmax(axis=2), N_VOTERS + 1
    voters = (LocalRidgeVoter(search, labels, weights, ridge) for ridge in RIDGES)
    return [
        sum_weights_by_class(columns, voter.weigh_neighbors(distances, indices).weights, n_columns)
        for voter in voters
    ]


def fit_pair_hierarchy(
    entries: Entries,
    projection: Array,
    min_threshold: float,
    has_local_metrics: bool,
    config: LMNNConfig,
    runner: TaskRunner,
    end_fraction: float,
) -> Hierarchy:
    """Measure the overlap under the global metric, and fit the most overlapping pairs' metrics."""
    n_classes, labels, config = entries.n_classes, entries.labels, _limit_steps(config, entries)
    sample_size = _scale_sample_size(METRIC_ROWS, entries)
    overlap_size = max(_scale_sample_size(OVERLAP_ROWS, entries), 4 * n_classes)
    selected = sample_class_blocks(labels, overlap_size, 0)
    rows, weights = clip_outliers(entries.rows[selected]), entries.weights[selected]
    labels, points = labels[selected], (rows - rows.mean(axis=0)) @ projection.T
    max_impostors = N_VOTERS if n_classes > MAX_KERNEL_CLASSES else None
    overlap = compute_class_overlap(
        points, renumber_labels(labels), config.n_neighbors, config.n_threads, None, max_impostors
    ).renumber_classes(np.unique(labels))
    class_sizes = np.bincount(labels, minlength=n_classes)
    threshold = _select_threshold_within_budget(overlap, class_sizes, min_threshold)
    runner.report_progress(runner.fraction, f"overlap, threshold {threshold:.3g}")

    is_local = (overlap.ratios >= threshold) & has_local_metrics
    pairs = np.column_stack([overlap.first, overlap.second])[is_local]
    members = (np.flatnonzero(np.isin(labels, pair)) for pair in pairs)
    samples = (indices[sample_class_blocks(labels[indices], sample_size, 0)] for indices in members)
    tasks = (
        partial(_fit_local_metric, rows[s], points[s], labels[s], weights[s], projection, config)
        for s in samples
    )
    projections = runner.run_tasks(tasks, len(pairs), "local metric", end_fraction)
    local_metrics = list(map(LocalMetric, pairs, projections))
    clusters = overlap.compute_clusters(n_classes, threshold)
    return Hierarchy(projection, local_metrics, overlap, clusters, threshold)


def _select_threshold_within_budget(
    overlap: ClassOverlap, class_sizes: Array, min_threshold: float
) -> float:
    """Return the lowest ratio, from `min_threshold` up, whose pairs all fit; infinity for none."""
    if len(class_sizes) < 3:  # the only pair's metric is the global one
        return np.inf
    order = np.argsort(-overlap.ratios)[: np.count_nonzero(overlap.ratios >= min_threshold)]
    ratios = overlap.ratios[order]
    n_rows = np.cumsum(class_sizes[overlap.first[order]] + class_sizes[overlap.second[order]])
    n_affordable = int(np.count_nonzero(n_rows <= PAIRED_ROWS_PER_ROW * class_sizes.sum()))
    count = min(n_affordable, PAIRS_PER_CLASS * len(class_sizes), MAX_PAIRS)
    first_excluded = ratios[count] if count < len(ratios) else 0
    return float(ratios[ratios > first_excluded].min(initial=np.inf))


def _fit_local_metric(
    rows: Array, points: Array, labels: Array, weights: Array, projection: Array, config: LMNNConfig
) -> Array:
    """One pass on two classes, with the targets that the global metric gives them."""
    labels = renumber_labels(labels)
    targets = find_targets(points, labels, config.n_neighbors, config.n_threads)[1]
    if min(rows.shape) <= MAX_LOCAL_FEATURES:
        return _solve_lmnn(rows, labels, weights, targets, config)
    squares, axes = compute_principal_axes(points - points.mean(axis=0))
    axes = axes[:, np.argsort(-squares)[:MAX_LOCAL_FEATURES]]
    components = _solve_lmnn(points @ axes, labels, weights, targets, config)
    return components @ axes.T @ projection
