"""Describing a fitted HLMNN and its predictions."""

from typing import Any, NamedTuple

import numpy as np

from .._algorithms.common.grouping import group_rows_by_class
from .._algorithms.common.projection import CheckedProjection
from .._algorithms.hierarchy.levels import GLOBAL, Evidence, Hierarchy
from .._algorithms.hierarchy.stack import VOTE_NAMES, Stack
from .._preprocessing.training_data import TrainingData
from .._types import Array

MAX_CLASSES_SHOWN = 3
MAX_ROWS_SHOWN = 5
MAX_COLUMNS_SHOWN = 5


class Explanation(NamedTuple):
    """Why one row got its label."""

    label: Any
    classes: dict[Any, float]  # the leading classes and their probabilities, likeliest first
    metric: str | tuple[Any, ...]  # "global", or the classes whose local metric took part
    rows: list[int]  # the training rows that support the label most, strongest first
    distances: list[float]  # to those rows, under that metric


def build_explanations(
    queries: Array,
    probabilities: Array,
    evidence: Evidence,
    hierarchy: Hierarchy,
    data: TrainingData,
) -> list[Explanation]:
    names, explanations = data.classes.tolist(), []
    metrics: dict[int, tuple[str | tuple[Any, ...], Array]] = {
        group: (tuple(data.classes[classes].tolist()), projection)
        for group, (classes, projection) in enumerate(hierarchy.local_metrics)
    }
    metrics[GLOBAL] = "global", hierarchy.projection
    groups = evidence.groups.tolist()
    projectors = {group: CheckedProjection(metrics[group][1], 1) for group in set(groups)}
    for query, shares, group, indices, weights in zip(
        queries, probabilities, groups, *evidence.neighbors
    ):
        leading = np.argsort(-shares, kind="stable")[:MAX_CLASSES_SHOWN].tolist()
        rows = _rank_supporting_rows(indices, weights, data.labels, leading[0])
        points = projectors[group](np.vstack([query, data.imputed_rows[rows]]))
        explanations.append(
            Explanation(
                names[leading[0]],
                {names[label]: float(shares[label]) for label in leading if shares[label] > 0},
                metrics[group][0],
                rows,
                np.linalg.norm(points[1:] - points[0], axis=1).tolist(),
            )
        )
    return explanations


def _rank_supporting_rows(indices: Array, weights: Array, labels: Array, label: int) -> list[int]:
    """Sum each row's weight over the votes. Equal sums keep their order, which is by distance."""
    totals: dict[int, float] = {}
    has_label = labels[indices] == label
    for row, weight in zip(indices[has_label].tolist(), weights[has_label].tolist()):
        totals[row] = totals.get(row, 0) + weight
    ranked = sorted(totals, key=lambda row: -totals[row])
    return [row for row in ranked[:MAX_ROWS_SHOWN] if totals[row] > 0]


def format_summary(
    hierarchy: Hierarchy,
    stack: Stack | None,
    data: TrainingData,
    importances: Array,
    column_names: list[str],
) -> str:
    (n_rows, n_features), n_classes = data.rows.shape, len(data.classes)
    lines = [f"HLMNN on {n_rows} rows, {n_features} features and {n_classes} classes"]
    if stack is None:
        lines.append("Method: as published; a vote picks the cluster, and a second the class")
    else:
        lines += _format_votes(stack)
    ranked = np.argsort(-importances, kind="stable")[:MAX_COLUMNS_SHOWN]
    if shown := [f"{column_names[i]} ({importances[i]:.0%})" for i in ranked if importances[i]]:
        lines.append(f"Most important columns: {', '.join(shown)}")
    return "\n".join(lines + _format_hierarchy(hierarchy, data))


def _format_votes(stack: Stack) -> list[str]:
    errors = [] if stack.vote_errors is None else stack.vote_errors.tolist()
    lines = [f"{'Vote':<12}{'Weight':>8}{'Out-of-fold error' if errors else '':>20}"]
    for name, weight, error in zip(VOTE_NAMES, stack.weights, errors or [None]):
        lines.append(f"  {name:<10}{weight:>8.2f}{'' if error is None else f'{error:.1%}':>20}")
    if stack.error is not None:
        lines.append(f"  {'combined':<10}{1:>8.2f}{stack.error:>20.1%}")
    return [line.rstrip() for line in lines]


def _format_hierarchy(hierarchy: Hierarchy, data: TrainingData) -> list[str]:
    def format_classes(classes: Array) -> str:
        return ", ".join(map(str, data.classes[classes].tolist()))

    class_sizes, overlap = np.bincount(data.labels + 1)[1:], hierarchy.overlap
    by_cluster = [
        [f"  Cluster {cluster}: {format_classes(classes)} ({class_sizes[classes].sum()} rows)"]
        for cluster, classes in enumerate(group_rows_by_class(hierarchy.clusters))
    ]
    for classes, projection in hierarchy.local_metrics:
        is_inside = np.isin(overlap.first, classes) & np.isin(overlap.second, classes)
        by_cluster[hierarchy.clusters[classes[0]]].append(
            f"    Local metric for {format_classes(classes)}: rank {len(projection)}, "
            f"overlap {overlap.ratios[is_inside].max(initial=0):.3g}"
        )
    return [
        f"Overlap threshold: {hierarchy.threshold:.3g}",
        f"Global metric: rank {len(hierarchy.projection)}",
        *(line for lines in by_cluster for line in lines),
    ]
