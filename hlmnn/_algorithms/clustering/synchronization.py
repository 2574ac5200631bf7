"""Condensing points by synchronization clustering: neighbors converge into groups."""

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.graph import find_connected_components
from ..common.grouping import compute_group_means, renumber_labels

N_STEPS = 4


def condense_points(points: Array, weights: Array, max_points: int, n_threads: int | None) -> Array:
    """Return at most `max_points` weighted means of groups of the points."""
    while len(points) > max_points:
        groups = _find_synchronized_groups(points, n_threads)
        # Merge only as many groups as needed, those with the smallest residuals first.
        residuals = points - compute_group_means(points.T, groups, weights)[groups]
        costs = np.bincount(groups, np.square(residuals).sum(axis=1) * weights)
        reductions = np.bincount(groups) - 1
        order = np.argsort(costs / reductions, kind="stable")
        n_merged = np.cumsum(reductions[order]).searchsorted(len(points) - max_points) + 1
        singletons = len(order) + np.arange(len(points))
        groups = renumber_labels(np.where(np.isin(groups, order[:n_merged]), groups, singletons))
        points = compute_group_means(points.T, groups, weights)
        weights = np.bincount(groups, weights)
    return points


def _find_synchronized_groups(points: Array, n_threads: int | None) -> Array:
    """Return each point's group index. No group is a single point.

    Each point's radius is the distance to its nearest neighbor. A common radius would merge whole
    dense regions and leave every outlier as a singleton.
    """
    # One factor brings all features within the unit range, and preserves the metric.
    phases = (points - points[0]) / (np.ptp(points, axis=0).max() or 1)
    for _ in range(N_STEPS + 1):
        nearest = NeighborSearch(phases, n_threads).query_knn_excluding_self(1)[1][:, 0]
        phases = phases + np.sin(phases[nearest] - phases) / 2  # the mean includes the point itself
    return find_connected_components(len(points), np.arange(len(points)), nearest)
