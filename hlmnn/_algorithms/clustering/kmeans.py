"""Weighted K-means, with K-means++ initialization."""

from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._search import NeighborSearch
from ..._types import Array
from ..common.grouping import compute_group_means


class Clustering(NamedTuple):
    inertia: float
    centers: Array
    labels: Array
    n_iter: int


def fit_kmeans(
    points: Array,
    weights: Array,
    n_clusters: int,
    tol: float,
    max_iter: int,
    generator: np.random.Generator,
    n_threads: int | None,
) -> Clustering:
    """Stop when a step lowers the inertia by a fraction of at most `tol`. No cluster is empty."""
    centers = _initialize_centers(points, weights, n_clusters, generator, n_threads)
    columns = points.T.copy()
    n_iter, inertia, previous_inertia = 0, np.inf, np.inf
    while n_iter < max_iter and (n_iter < 2 or inertia < (1 - tol) * previous_inertia):
        n_iter += 1
        distances, nearest = NeighborSearch(centers, n_threads).query_knn(points, 1)
        costs, labels = distances[:, 0] * weights, nearest[:, 0]
        _fill_empty_clusters(labels, costs, n_clusters)
        previous_inertia, inertia = inertia, float(costs.sum())
        centers = compute_group_means(columns, labels, weights)
    inertia = float((np.square(points - centers[labels]).sum(axis=1) * weights).sum())
    return Clustering(inertia, centers, labels, n_iter)


def _fill_empty_clusters(labels: Array, costs: Array, n_clusters: int) -> None:
    """Move the costliest point of a cluster of several into each, which lowers the inertia."""
    sizes = np.bincount(labels, minlength=n_clusters)
    for cluster in np.flatnonzero(sizes == 0):
        point = np.where(sizes[labels] > 1, costs, -1).argmax()
        sizes[labels[point]] -= 1
        labels[point], costs[point], sizes[cluster] = cluster, 0, 1


def _initialize_centers(
    points: Array,
    weights: Array,
    n_clusters: int,
    generator: np.random.Generator,
    n_threads: int | None,
) -> Array:
    """Greedy K-means++: of a few points sampled by their cost, keep the one that lowers it most."""
    selected: list[int] = []
    min_distances = np.full(len(points), np.inf)
    for _ in range(n_clusters):
        cumulative_costs = np.cumsum(weights * min_distances if selected else weights)
        n_candidates = 2 + int(np.log(n_clusters)) if selected else 1
        samples = generator.random(n_candidates) * cumulative_costs[-1]
        candidates = np.minimum(cumulative_costs.searchsorted(samples, "right"), len(points) - 1)
        distances = np.empty((n_candidates, len(points)))
        get_backend().compute_distance_matrix(
            points[candidates], points, True, distances, n_threads
        )
        np.minimum(distances, min_distances, out=distances)
        best = np.einsum("ij,j->i", distances, weights).argmin()
        selected.append(candidates[best])
        min_distances = distances[best]
    return points[selected]
