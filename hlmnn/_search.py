"""Exact neighbor search: a KD-tree or brute force behind one interface. Distances are squared."""

import numpy as np

from ._kernels import get_backend
from ._kernels.memory import require_memory
from ._kernels.protocols import Index, TreeIndex
from ._types import Array, RadiusMatches, SearchResult

ALGORITHMS = ("auto", "kd_tree", "brute")
LEAF_SIZE = 64
MAX_UNPROBED_TREE_FEATURES = 4  # up to here a tree is always faster
MIN_EXPECTED_SAVING = 0.03  # real data often prune far better than n_features suggests
RADIUS_PROBE_NEIGHBORS = 8  # the k that stands in for a radius query in the cost model


class IndexSelector:
    """Builds indexes on demand, and selects the fastest one for each k.

    All indexes return the same results, so this state affects only speed, and a race between
    threads is harmless.
    """

    def __init__(
        self,
        rows: Array,
        n_threads: int | None,
        algorithm: str,
        row_radii: Array | None,
        leaf_size: int,
    ) -> None:
        self._rows, self._row_radii = rows, row_radii
        self._n_threads, self._leaf_size = n_threads, leaf_size
        self._backend = get_backend()
        self._tree_class = None if algorithm == "brute" else self._backend.KDTreeIndex
        self._brute_force: Index | None = None
        self._tree: TreeIndex | None = None
        self._indexes_by_k: dict[int, Index] = {}
        self._total_brute_force_ns = 0.0
        self._requested_tree = (
            self._get_tree(self._tree_class)
            if self._tree_class and algorithm == "kd_tree"
            else None
        )

    def select_index(self, queries: Array, k: int) -> Index:
        """Use brute force until a tree would have amortized its construction; then probe one."""
        if index := self._requested_tree or self._indexes_by_k.get(k):
            return index
        tree_class = self._tree_class
        if tree_class is None or not len(queries):
            return self._get_brute_force()
        n_rows, n_features = self._rows.shape
        brute_force_ns = tree_class.estimate_brute_force_ns(n_rows, n_features, k)
        self._total_brute_force_ns += len(queries) * brute_force_ns
        saving = 1 - tree_class.estimate_query_ns(n_rows, n_features, k) / brute_force_ns
        saved_ns = max(saving, MIN_EXPECTED_SAVING) * self._total_brute_force_ns
        if saved_ns < tree_class.estimate_build_ns(n_rows, n_features):
            return self._get_brute_force()
        tree = self._get_tree(tree_class)
        is_tree_faster = (
            n_features <= MAX_UNPROBED_TREE_FEATURES
            or tree.probe_query_ns(queries, min(k or RADIUS_PROBE_NEIGHBORS, n_rows))
            < brute_force_ns
        )
        self._indexes_by_k[k] = tree if is_tree_faster else self._get_brute_force()
        return self._indexes_by_k[k]

    def _get_brute_force(self) -> Index:
        if self._brute_force is None:
            self._brute_force = self._backend.BruteForceIndex(
                self._rows, self._row_radii, self._n_threads
            )
        return self._brute_force

    def _get_tree(self, tree_class: type[TreeIndex]) -> TreeIndex:
        if self._tree is None:
            self._tree = tree_class(self._rows, self._row_radii, self._n_threads, self._leaf_size)
        return self._tree


class NeighborSearch:
    """Finds neighbors among `rows`, which it does not copy."""

    def __init__(
        self,
        rows: Array,
        n_threads: int | None,
        algorithm: str = "auto",
        row_radii: Array | None = None,
        leaf_size: int = LEAF_SIZE,
    ) -> None:
        self.rows, self.n_threads = rows, n_threads
        self._selector = IndexSelector(rows, n_threads, algorithm, row_radii, leaf_size)

    def query_knn(self, queries: Array, k: int) -> tuple[Array, Array]:
        """Return the distances and indices of each query's k nearest rows."""
        result = self._search(queries, k, None, False)
        return result.distances, result.indices

    def query_knn_excluding_self(
        self, k: int, row_indices: Array | None = None
    ) -> tuple[Array, Array]:
        """Run `query_knn` for the stored rows at `row_indices` (default: all), leave-one-out."""
        if row_indices is None:
            queries, row_indices = self.rows, np.arange(len(self.rows))
        else:
            queries = self.rows[row_indices]
        return _exclude_self(*self.query_knn(queries, k + 1), row_indices)

    def query_radius(self, queries: Array, radii: Array) -> RadiusMatches:
        """Return the rows within each query's radius, unordered."""
        return self._search(queries, 0, radii, False).matches

    def query_row_radii(self, queries: Array, k: int = 0) -> SearchResult:
        """Return the rows whose radius contains each query, unordered, and its k nearest rows."""
        return self._search(queries, k, None, True)

    def _search(
        self, queries: Array, k: int, radii: Array | None, use_row_radii: bool
    ) -> SearchResult:
        require_memory(16 * len(queries) * k, "the neighbors")
        index = self._selector.select_index(queries, k)
        return index.search(queries, k, radii, use_row_radii, self.n_threads)


def query_knn_within_groups(
    rows: Array, group_sizes: Array, k: int, n_threads: int | None
) -> tuple[Array, Array]:
    """Find each row's k nearest other rows in its group. Groups are consecutive, and exceed k rows.

    One scan serves all groups, which for small ones is much faster than an index for each.
    """
    distances, indices = get_backend().search_within_groups(rows, group_sizes, k + 1, n_threads)
    return _exclude_self(distances, indices, np.arange(len(rows)))


def _exclude_self(distances: Array, indices: Array, row_indices: Array) -> tuple[Array, Array]:
    """Remove each row from its own neighbors, or the last one if earlier duplicates displace it."""
    is_shifted = np.logical_or.accumulate(indices.T[:-1] == row_indices).T
    return (
        np.where(is_shifted, distances[:, 1:], distances[:, :-1]),
        np.where(is_shifted, indices[:, 1:], indices[:, :-1]),
    )


def group_matches_by_query(
    matches: RadiusMatches, n_queries: int, n_threads: int | None
) -> tuple[Array, Array, Array]:
    """Return the offsets of each query's matches, and their distances and rows, nearest first."""
    # NumPy has a radix sort for keys of up to 16 bits.
    order = np.argsort(matches.queries.astype(np.min_scalar_type(n_queries)), kind="stable")
    offsets = np.zeros(n_queries + 1, np.intp)
    np.cumsum(np.bincount(matches.queries, minlength=n_queries), out=offsets[1:])
    distances, rows = matches.distances[order], matches.rows[order]
    get_backend().sort_groups(offsets, distances, rows, n_threads)
    return offsets, distances, rows
