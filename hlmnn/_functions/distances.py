"""Distance matrices and the KD-tree."""

import numpy as np

from .._kernels import get_backend
from .._kernels.memory import require_memory
from .._search import LEAF_SIZE, NeighborSearch, group_matches_by_query
from .._types import Array, ArrayLike
from .._validation.matrices import check_matrix, check_queries, check_training_rows
from .._validation.parameters import check_enough_rows, check_parameters


def pairwise_distances(
    X: ArrayLike,
    Y: ArrayLike = None,
    *,
    squared: bool = False,
    out: Array | None = None,
    n_threads: int | None = None,
) -> Array:
    """Compute the Euclidean distance from each row of X to each row of Y.

    The relative error is below 1e-10, and equal rows are at exactly 0.

    Parameters
    ----------
    X, Y : finite numeric matrices with equally many columns. Y is X by default.
    squared : whether to return squared distances.
    out : a writable C-contiguous float64 array for the result.
    n_threads : by default, the CPUs that the process may use.

    Returns
    -------
    A float64 array of shape (len(X), len(Y)).

    Examples
    --------
    >>> pairwise_distances([[0, 0]], [[3, 4]]).tolist()
    [[5.0]]
    """
    check_parameters(squared=squared, n_threads=n_threads)
    queries = check_matrix(X)
    rows = queries if Y is None else check_matrix(Y, "Y")
    if rows.shape[1] != queries.shape[1] and rows.shape[1] and queries.shape[1]:
        raise ValueError(f"X has {queries.shape[1]} features, but Y has {rows.shape[1]}.")
    shape = len(queries), len(rows)
    if out is None:
        require_memory(8 * shape[0] * shape[1], "the distance matrix")
        out = np.empty(shape)
    else:
        _check_out(out, shape, (queries, rows))
    if out.size:
        get_backend().compute_distance_matrix(queries, rows, bool(squared), out, n_threads)
    return out


def _check_out(out: Array, shape: tuple[int, int], inputs: tuple[Array, Array]) -> None:
    if not isinstance(out, np.ndarray) or out.shape != shape or out.dtype != np.float64:
        raise ValueError(f"out must be a float64 array of shape {shape}.")
    if not out.flags.carray:
        raise ValueError("out must be writable, aligned and C-contiguous.")
    if any(np.may_share_memory(out, rows) for rows in inputs):
        raise ValueError("out must not share memory with X or Y.")


class KDTree:
    """Exact Euclidean search. Neighbors are ordered by distance, and then by row index.

    Parameters
    ----------
    X : finite numeric rows, shape (n_rows, n_features). The tree copies them.
    leaf_size : the approximate number of rows in a leaf. It affects only the speed.
    n_threads : by default, the CPUs that the process may use.

    Examples
    --------
    >>> KDTree([[0.0], [2.0], [5.0]]).query([[4.0]], k=2)[1].tolist()
    [[2, 1]]
    """

    def __init__(
        self, X: ArrayLike, leaf_size: int = LEAF_SIZE, *, n_threads: int | None = None
    ) -> None:
        check_parameters(leaf_size=leaf_size, n_threads=n_threads)
        self.leaf_size, self.n_threads = int(leaf_size), n_threads
        self._search = NeighborSearch(
            check_training_rows(X), n_threads, "kd_tree", None, self.leaf_size
        )

    def query(self, Q: ArrayLike, k: int = 1) -> tuple[Array, Array]:
        """Find the k nearest rows of each row of Q.

        Returns
        -------
        The distances and the indices, both of shape (len(Q), k).
        """
        check_parameters(k=k)
        check_enough_rows(k, len(self._search.rows), "k")
        distances, indices = self._search.query_knn(self._check_queries(Q), int(k))
        return np.sqrt(distances, out=distances), indices

    def query_radius(self, Q: ArrayLike, r: ArrayLike) -> tuple[list[Array], list[Array]]:
        """Find the rows within a radius of each row of Q, inclusive.

        Parameters
        ----------
        Q : the queries.
        r : one radius, or one for each query.

        Returns
        -------
        The distances and the indices: two lists with an array for each query.
        """
        queries = self._check_queries(Q)
        radii = _check_radii(r, len(queries))
        # Squaring rounds, so search a slightly larger radius and filter the returned distances.
        matches = self._search.query_radius(queries, np.minimum(radii, 1e150) ** 2 * (1 + 1e-15))
        is_inside = np.sqrt(matches.distances) <= radii[matches.queries]
        matches = matches if is_inside.all() else matches.select(is_inside)
        offsets, distances, indices = group_matches_by_query(matches, len(queries), self.n_threads)
        np.sqrt(distances, out=distances)
        bounds = offsets.tolist()
        groups = list(map(slice, bounds, bounds[1:]))
        return [distances[group] for group in groups], [indices[group] for group in groups]

    def __getstate__(self) -> tuple[Array, int, int | None]:
        return self._search.rows, self.leaf_size, self.n_threads

    def __setstate__(self, state: tuple[Array, int, int | None]) -> None:
        KDTree.__init__(self, state[0], state[1], n_threads=state[2])

    def _check_queries(self, Q: ArrayLike) -> Array:
        return check_queries(Q, self._search.rows.shape[1], "KDTree", "Q")


def _check_radii(r: ArrayLike, n_queries: int) -> Array:
    radii = np.asarray(r)
    if radii.dtype.kind not in "iuf" or radii.shape not in ((), (n_queries,)):
        raise ValueError(f"r must be one number, or one for each of the {n_queries} queries.")
    if not (radii >= 0).all():
        raise ValueError("r must not be negative or NaN.")
    return np.full(n_queries, radii, np.float64)
