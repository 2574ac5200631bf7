"""HLMNN as Chen and Sun published it: a vote picks a cluster of classes, and a second the class."""

import functools
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.grouping import assign_stratified_folds, group_rows_by_class, renumber_labels
from ..common.sampling import is_significantly_better
from ..common.tasks import TaskRunner
from ..common.training_set import merge_duplicates
from ..decision.knn import KNNRule, VoterSearch
from ..decision.local_ridge import WeightedNeighbors
from ..metric.lmnn.fit import LMNNConfig
from ..metric.lmnn.variants import fit_paper_lmnn
from .levels import GLOBAL, Evidence, Hierarchy, LocalMetric, MetricLevel, iterate_query_groups
from .overlap import ClassOverlap, compute_class_overlap

N_FOLDS = 5
MAX_THRESHOLDS = 12


class LabeledRows(NamedTuple):
    rows: Array
    labels: Array
    weights: Array | None

    def select_rows(self, selected: Array) -> LabeledRows:
        weights = None if self.weights is None else self.weights[selected]
        return LabeledRows(self.rows[selected], self.labels[selected], weights)


def fit_cluster_hierarchy(
    data: LabeledRows, config: LMNNConfig, threshold: float | None, runner: TaskRunner
) -> tuple[Hierarchy, int]:
    """A threshold of None is cross-validated. Also return how many solves did not converge."""
    rows, labels, weights = data
    overlap = compute_class_overlap(rows, labels, config.n_neighbors, config.n_threads, weights)
    if threshold is None:
        # Merging keeps a row's copies in one fold, and makes the folds independent of row order.
        entries = merge_duplicates(*data)
        weights = None if (entries.weights == 1).all() else entries.weights
        merged = LabeledRows(entries.rows, entries.labels, weights)
        threshold = _select_threshold(merged, config, overlap, runner)
    return _fit_at_threshold(data, config, overlap, threshold, runner)


def get_multiclass_clusters(clusters: Array) -> list[Array]:
    """Return the classes of each cluster that has several."""
    return [classes for classes in group_rows_by_class(clusters) if len(classes) > 1]


def _fit_at_threshold(
    data: LabeledRows,
    config: LMNNConfig,
    overlap: ClassOverlap,
    threshold: float,
    runner: TaskRunner,
) -> tuple[Hierarchy, int]:
    clusters = overlap.compute_clusters(data.labels.max() + 1, threshold)
    groups = get_multiclass_clusters(clusters)
    problems = [data.select_rows(np.isin(data.labels, classes)) for classes in groups]
    if clusters.any() or not problems:  # a lone cluster's own metric serves as the global one
        problems.insert(0, data._replace(labels=clusters[data.labels]))
    tasks = (
        partial(fit_paper_lmnn, rows, renumber_labels(labels), weights, config)
        for rows, labels, weights in problems
    )
    results = runner.run_tasks(tasks, len(problems), "metric", 0.99)
    projections = [result.components for result in results]
    local_metrics = list(map(LocalMetric, groups, projections[len(results) - len(groups) :]))
    hierarchy = Hierarchy(projections[0], local_metrics, overlap, clusters, threshold)
    return hierarchy, sum(not result.converged for result in results)


def _select_threshold(
    data: LabeledRows, config: LMNNConfig, overlap: ClassOverlap, runner: TaskRunner
) -> float:
    """Return the best threshold of those significantly better than flat LMNN, or infinity."""
    # The last link leaves one cluster, which is flat LMNN again.
    links = [ratio for ratio, _, _ in overlap.compute_single_linkage(data.labels.max() + 1)]
    thresholds = sorted({ratio for ratio in links if ratio > links[-1]}, reverse=True)
    if len(thresholds) > MAX_THRESHOLDS:
        positions = np.linspace(0, len(thresholds) - 1, MAX_THRESHOLDS).round().astype(int)
        thresholds = [thresholds[position] for position in positions]
    if not thresholds:
        return np.inf
    thresholds.insert(0, np.inf)

    # A class's only row always trains, so that every fold has every class.
    is_splittable = np.bincount(data.labels)[data.labels] > 1
    folds = np.where(is_splittable, assign_stratified_folds(data.labels, N_FOLDS), -1)
    tasks = (
        partial(_compute_fold_errors, data, config, overlap, thresholds, folds == fold)
        for fold in range(N_FOLDS)
    )
    errors = np.hstack(runner.run_tasks(tasks, N_FOLDS, "fold", 0.9))
    better = [index for index, row in enumerate(errors) if is_significantly_better(row, errors[0])]
    return thresholds[min(better, key=lambda index: errors[index].sum(), default=0)]


def _compute_fold_errors(
    data: LabeledRows,
    config: LMNNConfig,
    overlap: ClassOverlap,
    thresholds: list[float],
    is_held_out: Array,
) -> Array:
    """Return whether each held-out row is misclassified, (n_thresholds, n_held_out)."""
    training, held_out, errors = data.select_rows(~is_held_out), data.select_rows(is_held_out), []
    for threshold in thresholds:
        hierarchy = _fit_at_threshold(training, config, overlap, threshold, TaskRunner())[0]
        rule = ClusterRule(training, hierarchy, config.n_neighbors, config.n_threads)
        errors.append(rule.predict_classes(held_out.rows) != held_out.labels)
    return np.array(errors)


class KNNLevel(MetricLevel):
    """A kNN vote on `outputs`, which numbers the level's classes or clusters from 0."""

    def __init__(
        self,
        data: LabeledRows,
        classes: Array | None,
        outputs: Array,
        projection: Array,
        k: int,
        n_threads: int | None,
    ) -> None:
        super().__init__(data.rows, data.labels, classes, projection, n_threads)
        self._weights, self._outputs, self._k = data.weights, outputs, k

    @functools.cached_property
    def _voting_rows(self) -> tuple[Array, Array | None]:
        labels = self._labels[self.members]
        positions = labels if self._classes is None else self._classes.searchsorted(labels)
        weights = None if self._weights is None else self._weights[self.members]
        return self._outputs[positions], weights

    @functools.cached_property
    def rule(self) -> KNNRule:
        labels, weights = self._voting_rows
        return KNNRule(self.search, labels, int(self._outputs.max()) + 1, self._k, weights)

    def iterate_neighbors(self, queries: Array) -> Iterator[tuple[Array, WeightedNeighbors]]:
        """Yield the indices of some queries and their voting rows, until all are covered."""
        search = VoterSearch(self.search, *self._voting_rows, self._k)
        for voters in search.iterate_voters(self.project_rows(queries), np.arange(len(queries))):
            is_voting = voters.compute_votes() > 0
            neighbors = WeightedNeighbors(self.members[voters.row_indices], is_voting * 1.0)
            yield voters.query_indices, neighbors


class ClusterRule:
    def __init__(
        self, data: LabeledRows, hierarchy: Hierarchy, k: int, n_threads: int | None
    ) -> None:
        clusters, self._local_metrics = hierarchy.clusters, hierarchy.local_metrics
        self._global_level = KNNLevel(data, None, clusters, hierarchy.projection, k, n_threads)
        self._local_levels = [
            KNNLevel(data, classes, np.arange(len(classes)), projection, k, n_threads)
            for classes, projection in hierarchy.local_metrics
        ]
        self._n_classes = len(clusters)
        self._cluster_classes = np.unique(clusters, return_index=True)[1]
        self._cluster_groups = np.full(len(self._cluster_classes), GLOBAL)
        for group, (classes, _) in enumerate(hierarchy.local_metrics):
            self._cluster_groups[clusters[classes[0]]] = group

    def predict_classes(self, queries: Array) -> Array:
        predicted, groups = self._predict_clusters(queries)
        for group, selected in iterate_query_groups(groups):
            level, classes = self._local_levels[group], self._local_metrics[group].classes
            points = level.project_rows(queries[selected])
            predicted[selected] = classes[level.rule.predict_classes(points)]
        return predicted

    def predict_probabilities(self, queries: Array) -> Array:
        predicted, groups = self._predict_clusters(queries)
        probabilities = np.zeros((len(queries), self._n_classes))
        probabilities[np.arange(len(queries)), predicted] = 1
        for group, selected in iterate_query_groups(groups):
            level, classes = self._local_levels[group], self._local_metrics[group].classes
            points = level.project_rows(queries[selected])
            probabilities[np.ix_(selected, classes)] = level.rule.predict_probabilities(points)
        return probabilities

    def collect_evidence(self, queries: Array) -> Evidence:
        groups = self._predict_clusters(queries)[1]
        levels = [(self._global_level, np.flatnonzero(groups == GLOBAL))]
        levels += [
            (self._local_levels[group], rows) for group, rows in iterate_query_groups(groups)
        ]
        parts = [
            (selected[positions], neighbors)
            for level, selected in levels
            for positions, neighbors in level.iterate_neighbors(queries[selected])
        ]
        shape = len(queries), max((len(part.indices.T) for _, part in parts), default=0)
        indices, weights = np.zeros(shape, np.intp), np.zeros(shape)
        for selected, part in parts:
            columns = slice(part.indices.shape[1])
            indices[selected, columns], weights[selected, columns] = part
        return Evidence(groups, WeightedNeighbors(indices, weights))

    def _predict_clusters(self, queries: Array) -> tuple[Array, Array]:
        """Return the first class of each query's cluster, and that cluster's group."""
        level = self._global_level
        clusters = level.rule.predict_classes(level.project_rows(queries))
        return self._cluster_classes[clusters], self._cluster_groups[clusters]
