"""From a user's rows to an LMNN problem: by default, as in the paper, or with given targets.

Each result's targets have one line for each input row, and index the input rows.
"""

from collections.abc import Callable

import numpy as np

from ...._types import Array
from ...common.metric_selection import BaselineMetrics
from ...common.targets import convert_targets_to_rows, find_targets
from ...common.training_set import TrainingSet, count_copies, merge_duplicates
from .fit import LMNNConfig, LMNNResult, discard_progress, fit_lmnn


def fit_default_lmnn(
    training_set: TrainingSet, config: LMNNConfig, report: Callable[[str], None]
) -> LMNNResult:
    """Targets are distinct rows, found on standardized features where that classifies better.

    With automatic shrinkage, outliers that make the metric worse than none are then clipped.
    """
    rows, labels, weights = training_set.rows, training_set.labels, training_set.normalized_weights
    baselines = BaselineMetrics(rows, labels, config.n_threads)
    scales, clipped_rows = baselines.select_feature_scales(), baselines.clipped_rows

    def fit_rows(training_rows: Array) -> LMNNResult:
        scaled = training_rows if scales is None else training_rows * scales
        targets = find_targets(scaled, labels, config.n_neighbors, config.n_threads)[1]
        return fit_lmnn(training_rows, labels, config, targets, report, weights)

    result = fit_rows(rows)
    targets, may_clip = result.targets, config.shrinkage is None and clipped_rows is not rows
    if may_clip and baselines.is_better_than(result.components):
        report("outliers made the metric worse than none; fitting again with them clipped")
        result = fit_rows(clipped_rows)
        # At its unclipped distance, a target pair with an outlier would dominate the energy rule.
        has_outlier = (clipped_rows != rows).any(axis=1)
        targets = np.where(has_outlier[:, None] | has_outlier[result.targets], -1, result.targets)
    return result._replace(targets=convert_targets_to_rows(training_set, targets))


def fit_paper_lmnn(
    rows: Array,
    labels: Array,
    weights: Array | None,
    config: LMNNConfig,
    report: Callable[[str], None] = discard_progress,
) -> LMNNResult:
    """Targets are the Euclidean ones, so a row's copies come first.

    The solver sees the merged entries, so that weights and copies give the same result. Each is
    split again into up to k + 1 equal parts, which leaves the objective unchanged.
    """
    k, sources = config.n_neighbors, np.arange(len(rows))
    if weights is not None:
        sources = np.repeat(sources, count_copies(weights, k + 1))
    targets = np.full((len(rows), k), -1)
    copy_targets = find_targets(rows[sources], labels[sources], k, config.n_threads)[1]
    targets[sources] = np.append(sources, -1)[copy_targets]

    entries = merge_duplicates(rows, np.maximum(labels, 0), weights)
    entry_targets = np.append(entries.entry_indices, -1)[targets[entries.row_indices]]
    part_counts = count_copies(entries.weights, k + 1)
    parts = np.repeat(np.arange(len(part_counts)), part_counts)
    # A target is its entry's last part, except that the last part itself takes the first.
    last_parts = np.append(np.cumsum(part_counts) - 1, -1)
    part_targets = last_parts[entry_targets[parts]]
    part_targets -= (part_targets == np.arange(len(parts))[:, None]) * (
        part_counts[parts, None] - 1
    )
    part_weights = (entries.weights / part_counts)[parts]
    result = fit_lmnn(
        entries.rows[parts],
        entries.labels[parts],
        config,
        part_targets,
        report,
        None if (part_weights == 1).all() else part_weights,
    )
    if not np.array_equal(result.targets, part_targets):  # a further pass selected others
        entry_targets = np.append(parts, -1)[result.targets[last_parts[:-1]]]
        targets = convert_targets_to_rows(entries, entry_targets)
    return result._replace(targets=targets)


def fit_with_targets(
    rows: Array,
    labels: Array,
    weights: Array | None,
    targets: Array,
    config: LMNNConfig,
    report: Callable[[str], None],
) -> LMNNResult:
    """No rows are merged, since copies may have different targets."""
    if weights is None:
        return fit_lmnn(rows, labels, config, targets, report)
    kept = np.flatnonzero(weights)
    new_indices = np.where(weights > 0, np.cumsum(weights > 0) - 1, -1)
    entries = TrainingSet(rows[kept], labels[kept], weights[kept], kept, new_indices)
    entry_targets = np.append(new_indices, -1)[targets[kept]]
    result = fit_lmnn(entries.rows, entries.labels, config, entry_targets, report, entries.weights)
    return result._replace(targets=convert_targets_to_rows(entries, result.targets))
