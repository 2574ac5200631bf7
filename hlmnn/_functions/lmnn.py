"""The parts of LMNN and HLMNN, as public functions."""

import numpy as np

from .._algorithms.common.targets import find_targets
from .._algorithms.hierarchy.overlap import ClassOverlap, compute_class_overlap
from .._algorithms.metric.lmnn.triplets import Triplets, sort_by_class
from .._kernels.memory import require_memory
from .._kernels.protocols import Smoothing
from .._types import Array, ArrayLike
from .._validation.labels import encode_labels
from .._validation.matrices import check_matrix, check_projected_rows, check_training_rows
from .._validation.parameters import NON_NEGATIVE, check_parameter, check_parameters
from .._validation.targets import check_targets


def _check_labeled_rows(X: ArrayLike, y: ArrayLike) -> tuple[Array, Array]:
    rows = check_training_rows(X, copy=False)
    return rows, encode_labels(y, len(rows))[1]


def target_neighbors(
    X: ArrayLike, y: ArrayLike, n_neighbors: int = 3, *, n_threads: int | None = None
) -> Array:
    """Find each row's nearest rows of its own class, by Euclidean distance.

    Parameters
    ----------
    X, y : finite numeric rows, shape (n_rows, n_features), and their labels.
    n_neighbors : the number of targets.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    Row indices of shape (n_rows, n_neighbors), with -1 where a class has too few rows.
    """
    check_parameters(n_neighbors=n_neighbors, n_threads=n_threads)
    return find_targets(*_check_labeled_rows(X, y), int(n_neighbors), n_threads)[1]


def lmnn_objective(
    X: ArrayLike,
    y: ArrayLike,
    M: ArrayLike,
    target_neighbors: ArrayLike,
    *,
    push_weight: float = 1.0,
    smoothing: float = 0.0,
    n_threads: int | None = None,
) -> tuple[float, Array]:
    """Compute LMNN's loss over all triplets, and its gradient.

    Parameters
    ----------
    X, y : finite numeric rows, shape (n_rows, n_features), and their labels.
    M : a positive semidefinite matrix, shape (n_features, n_features).
    target_neighbors : for each row, indices of other rows of its class, or -1 for none.
    push_weight : the weight of the hinge terms.
    smoothing : with s > 0, a hinge's excess e costs e^2 / 2s up to s, and e - s / 2 beyond.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    The loss, and its gradient with respect to M.
    """
    check_parameters(push_weight=push_weight, smoothing=smoothing, n_threads=n_threads)
    rows, labels = _check_labeled_rows(X, y)
    order, class_end, targets = sort_by_class(labels, check_targets(target_neighbors, labels))
    rows = rows[order] - rows[0]
    triplets = Triplets(class_end, targets, None, n_threads)
    points = rows @ _factorize_metric(M, rows.shape[1])
    check_projected_rows(points)
    hinge, gradient = triplets.sum_all_hinges(rows, points, Smoothing(0, float(smoothing), 1))
    pull = triplets.compute_distances(points, triplets.target_pairs).sum()
    gradient *= push_weight
    gradient += triplets.compute_scatter(rows, triplets.target_pairs, triplets.target_weights)
    return float(pull + push_weight * hinge.smoothed_loss), (gradient + gradient.T) / 2


def _factorize_metric(M: ArrayLike, n_features: int) -> Array:
    matrix = check_matrix(M, "M")
    if matrix.shape != (n_features, n_features):
        raise ValueError(f"M must have shape {(n_features,) * 2} to match X, not {matrix.shape}.")
    # With a unit diagonal, features of very different scales all keep their digits.
    scales = np.sqrt(np.where(matrix.diagonal() > 0, matrix.diagonal(), 1))
    values, vectors = np.linalg.eigh((matrix + matrix.T) / 2 / scales / scales[:, None])
    if values[0] < -1e-9 * np.abs(values).max():
        raise ValueError("M must be positive semidefinite, but it has a negative eigenvalue.")
    return scales[:, None] * vectors * np.sqrt(np.maximum(values, 0))


def overlap_ratios(
    X: ArrayLike, y: ArrayLike, n_neighbors: int = 3, *, n_threads: int | None = None
) -> Array:
    """Measure how much each pair of classes overlaps.

    Entry (a, b) is active[a, b] active[b, a] / (n_a n_b). active[a, b] counts the pairs of a row
    of a and a row of b that is strictly nearer to it than its farthest target. Distances are
    Euclidean: pass transformed rows for another metric.

    Parameters
    ----------
    X, y : finite numeric rows, shape (n_rows, n_features), and their labels.
    n_neighbors : the number of targets.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    A symmetric (n_classes, n_classes) matrix, in the order of numpy.unique(y).
    """
    check_parameters(n_neighbors=n_neighbors, n_threads=n_threads)
    rows, labels = _check_labeled_rows(X, y)
    n_classes = int(labels.max()) + 1
    require_memory(8 * n_classes**2, "the overlap ratios")  # before the search, which is slow
    return compute_class_overlap(rows, labels, int(n_neighbors), n_threads).to_matrix(n_classes)


def cluster_classes(overlap: ArrayLike, threshold: float) -> Array:
    """Cluster classes by single linkage.

    Parameters
    ----------
    overlap : a square matrix, as from `overlap_ratios`.
    threshold : classes are joined if their overlap is positive and at least this.

    Returns
    -------
    A cluster index for each class.

    Examples
    --------
    >>> cluster_classes([[0, 2, 0], [2, 0, 0], [0, 0, 0]], threshold=1).tolist()
    [0, 0, 1]
    """
    check_parameter("threshold", threshold, NON_NEGATIVE)
    matrix = check_matrix(overlap, "overlap")
    if matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"overlap must be square, classes by classes, not {matrix.shape}.")
    return ClassOverlap.from_matrix(matrix).compute_clusters(len(matrix), threshold)
