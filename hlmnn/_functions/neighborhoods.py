"""Nearest-neighbor estimates of cluster consistency, density and the Bayes error."""

import math

import numpy as np

from .._algorithms.clustering.consistency import (
    compute_majority_labels,
    find_closed_sets,
    find_neighbor_edges,
)
from .._algorithms.common.sampling import apply_in_batches
from .._search import NeighborSearch
from .._types import Array, ArrayLike
from .._validation.labels import encode_labels
from .._validation.matrices import check_queries, check_training_rows
from .._validation.parameters import check_enough_rows, check_parameters


def _check_graph_rows(X: ArrayLike, k: int, mutual: bool, n_threads: int | None) -> Array:
    check_parameters(n_neighbors=k, mutual=mutual, n_threads=n_threads)
    rows = check_training_rows(X, copy=False)
    check_enough_rows(k, len(rows), exclude_self=True)
    return rows


def knn_consistency(
    X: ArrayLike,
    labels: ArrayLike,
    n_neighbors: int = 1,
    *,
    mutual: bool = False,
    n_threads: int | None = None,
) -> float:
    """Measure how well a clustering keeps neighbors together.

    Parameters
    ----------
    X, labels : finite numeric rows, and the cluster of each.
    n_neighbors : the number of neighbors of each row.
    mutual : use only the neighbors that also have the row among theirs.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    The fraction of the rows whose neighbors all have the row's label.
    """
    rows = _check_graph_rows(X, n_neighbors, mutual, n_threads)
    cluster_indices = encode_labels(labels, len(rows), "labels")[1]
    first, second = find_neighbor_edges(rows, int(n_neighbors), mutual, n_threads)
    return 1 - len(np.unique(first[cluster_indices[first] != cluster_indices[second]])) / len(rows)


def enforce_consistency(
    X: ArrayLike,
    labels: ArrayLike,
    n_neighbors: int = 1,
    *,
    mutual: bool = False,
    n_threads: int | None = None,
) -> Array:
    """Move each connected set of neighbors to the cluster that holds most of it.

    Parameters
    ----------
    X, labels : finite numeric rows, and the cluster of each.
    n_neighbors : the number of neighbors of each row.
    mutual : use only the neighbors that also have the row among theirs.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    A new label for each row.
    """
    rows = _check_graph_rows(X, n_neighbors, mutual, n_threads)
    clusters, cluster_indices = encode_labels(labels, len(rows), "labels")
    sets = find_closed_sets(rows, int(n_neighbors), mutual, n_threads)
    return clusters[compute_majority_labels(sets, cluster_indices)]


def knn_log_density(
    X: ArrayLike,
    Q: ArrayLike = None,
    n_neighbors: int | None = None,
    *,
    n_threads: int | None = None,
) -> Array:
    """Estimate the log density as log(K / (N V)); V is the ball that reaches the K-th row of X.

    Parameters
    ----------
    X : the N sample rows.
    Q : where to estimate. By default at each row of X, excluded from its own estimate.
    n_neighbors : K. The default is the square root of N, which makes the estimate converge.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    One value for each query; +infinity where K rows equal it.
    """
    rows = check_training_rows(X, copy=False)
    k = math.isqrt(len(rows)) if n_neighbors is None else n_neighbors
    check_parameters(n_neighbors=k, n_threads=n_threads)
    check_enough_rows(k, len(rows), exclude_self=Q is None)
    k, search, half_dimension = int(k), NeighborSearch(rows, n_threads), rows.shape[1] / 2
    # A row excluded from its own k neighbors has the distances of k + 1 with itself.
    queries, rank = (rows, k + 1) if Q is None else (check_queries(Q, rows.shape[1], "X", "Q"), k)
    squared_radii = apply_in_batches(
        lambda batch: search.query_knn(batch, rank)[0][:, -1].copy(), queries, rank
    )
    with np.errstate(divide="ignore"):
        log_volumes = half_dimension * np.log(math.pi * squared_radii) - math.lgamma(
            half_dimension + 1
        )
    return math.log(k / (len(rows) - (Q is None))) - log_volumes


def bayes_error_bounds(
    X: ArrayLike, y: ArrayLike, *, n_threads: int | None = None
) -> tuple[float, float]:
    """Bound the lowest possible error by the leave-one-out 1-NN error (Cover and Hart).

    Parameters
    ----------
    X, y : finite numeric rows, shape (n_rows, n_features), and their labels.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    The lower and the upper bound, which hold asymptotically in the number of rows.
    """
    rows = _check_graph_rows(X, 1, False, n_threads)
    classes, labels = encode_labels(y, len(rows))
    if len(classes) == 1:
        return 0.0, 0.0
    chance_error = (len(classes) - 1) / len(classes)
    nearest = NeighborSearch(rows, n_threads).query_knn_excluding_self(1)[1][:, 0]
    error = min(float(np.mean(labels[nearest] != labels)), chance_error)
    return chance_error * (1 - math.sqrt(1 - error / chance_error)), error
