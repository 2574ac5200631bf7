"""The contracts of the primitives, which both back ends implement.

Arrays are C-contiguous. Rows are float64, pairs are int32 of shape (n, 2), and indices and labels
are intp. Distances are squared. The NumPy back end ignores `n_threads`.
"""

from typing import Literal, NamedTuple, Protocol

from .._types import Array, SearchResult


class Index(Protocol):
    """Exact search among stored rows, each of which may have a radius."""

    def search(
        self,
        queries: Array,
        k: int,
        radii: Array | None,
        use_row_radii: bool,
        n_threads: int | None,
    ) -> SearchResult:
        """Find each query's k nearest rows or, with k=0, the rows within its radius.

        With `use_row_radii`, the matches include the rows whose radius contains the query.
        Neighbors are ordered by (distance, index); matches are unordered.
        """


class TreeIndex(Index, Protocol):
    """A KD-tree, with the cost model that decides between it and brute force."""

    def __init__(
        self, rows: Array, row_radii: Array | None, n_threads: int | None, leaf_size: int
    ) -> None: ...

    @staticmethod
    def estimate_build_ns(n_rows: int, n_features: int) -> float:
        """Estimate the construction time."""

    @staticmethod
    def estimate_query_ns(n_rows: int, n_features: int, k: int) -> float:
        """Estimate the time of one query, for rows of full intrinsic dimension."""

    @staticmethod
    def estimate_brute_force_ns(n_rows: int, n_features: int, k: int) -> float:
        """Estimate the time of one query without a tree."""

    def probe_query_ns(self, queries: Array, k: int) -> float:
        """Estimate the time of one query from the nodes that a sample of `queries` visits."""


class RowProjector(Protocol):
    def __call__(self, rows: Array, n_threads: int | None, n_columns: int = 0) -> Array:
        """Return rows @ matrix.T, padded with zero columns to `n_columns`."""


class CellEncoder(Protocol):
    """Assigns the codes 0, 1, 2, ... to the distinct cells of a UTF-8 file, in any order."""

    def encode_cells(self, text: bytes, starts: Array, ends: Array) -> Array:
        """Return the int32 code of each `text[start:end]`."""

    def get_cells(self) -> list[str]:
        """Return the cell of each code."""


class ImpostorFinder(Protocol):
    def find_pairs(self, first: int, last: int, max_pairs: int) -> Array | None:
        """Return the pairs (i, l) with first <= i < last and i < l; None if over `max_pairs`."""


class PointScorer(Protocol):
    def __call__(self, queries: Array, n_threads: int | None) -> Array:
        """Return float64 scores, (n_queries, n_classes), for float32 queries."""


class Smoothing(NamedTuple):
    """A smoothed hinge, whose slope at the excess e is clip((e + offset) / width, 0, 1)^degree."""

    offset: float
    width: float
    degree: Literal[1, 3]


class HingeTerm(NamedTuple):
    """Weighted sums over triplets, and the derivatives of `smoothed_loss` in the distances."""

    loss: float
    smoothed_loss: float
    slope_sum: float
    slope_variance: float  # the sum of slope (1 - slope)
    pairs: Array  # the active impostor pairs, then the active target pairs
    slopes: Array  # one for each of `pairs`: positive for a target pair only


class Backend(Protocol):
    # Search

    def BruteForceIndex(self, rows: Array, row_radii: Array | None, n_threads: int | None) -> Index:
        """Build an index that scans every row."""

    def search_within_groups(
        self, rows: Array, group_sizes: Array, k: int, n_threads: int | None
    ) -> tuple[Array, Array]:
        """Return the distances and indices of each row's k nearest rows in its group, by a scan.

        The groups are consecutive, and have k rows or more.
        """

    @property
    def KDTreeIndex(self) -> type[TreeIndex] | None:
        """None if the back end has no tree."""

    def sort_groups(
        self, offsets: Array, distances: Array, indices: Array, n_threads: int | None
    ) -> None:
        """Sort each group [offsets[g], offsets[g + 1]) by (distance, index), in place."""

    def select_top_classes(
        self, labels: Array, n_classes: int, indices: Array, weights: Array | None
    ) -> Array:
        """Return the class with the largest total weight among each query's neighbors.

        On a tie, it is the tied class with the nearest neighbor.
        """

    def select_majority_classes(
        self, labels: Array, n_classes: int, distances: Array, indices: Array, k: int
    ) -> tuple[Array, int]:
        """Return each query's class by an unweighted vote of k, and the number left undecided.

        Neighbors at the k-th distance share the remaining votes. If the last neighbor is one of
        them, more may exist, so the class is -1 unless it has over k / 2 nearer neighbors.
        """

    # Products

    def is_within_bounds(self, rows: Array, lower_bounds: Array, upper_bounds: Array) -> bool:
        """Return whether every value is within its feature's bounds. NaN is not."""

    def compute_max_abs(self, values: Array) -> float:
        """Return the maximum absolute value; infinity if any value is not finite."""

    def Projector(self, matrix: Array) -> RowProjector:
        """Prepare products that sum in feature order without FMA, and so are reproducible."""

    def parse_decimals(self, text: bytes, starts: Array, ends: Array, decimal_mark: str) -> Array:
        """Return the correctly rounded value of each `text[start:end]`, or NaN if it is no number.

        A number has at most 64 bytes: a sign, digits, `decimal_mark` (which may be "") and an
        exponent, optionally inside spaces and then inside double quotes.
        """

    def Vocabulary(self) -> CellEncoder:
        """Return an empty vocabulary."""

    def compute_distance_matrix(
        self, queries: Array, rows: Array, squared: bool, out: Array, n_threads: int | None
    ) -> None:
        """Fill `out` with the distances, with a relative error below 1e-10."""

    # CompactKNN

    def compute_prototype_slopes(
        self, logits: Array, prototype_labels: Array, row_labels: Array
    ) -> None:
        """Overwrite `logits` with the softmax over all prototypes minus that over the row's class.

        `logits` is float32 of shape (n_prototypes, n_rows), where n_rows is a multiple of 16 up to
        128. `prototype_labels` are sorted, and include every label of `row_labels`.
        """

    # NCA

    def compute_nca_sums(
        self,
        rows: Array,
        projected: Array,
        class_sizes: Array,
        row_weights: Array,
        n_threads: int | None,
    ) -> tuple[Array, Array, Array]:
        """Sum the terms of NCA's objective and gradient, for two or more rows sorted by class.

        `rows`, `projected` and the positive `row_weights` w are float32. p_ij, for j != i, is
        proportional to w_j exp(-distance between the projected rows), and sums to 1 over j.

        Returns
        -------
        Each row's p_i, the sum of p_ij over its class; W @ rows, where
        W_ij = w_i p_ij (p_i - [same class]); and the column sums of W.
        """

    # Regression

    def compute_regression_weights(
        self,
        rows: Array,
        indices: Array,
        distances: Array,
        row_ridges: Array,
        n_threads: int | None,
    ) -> Array:
        """Return the kernel ridge regression weights of each query's neighbors (at most 32).

        The kernel is 1 + h / (h + distance), where h is the query's mean distance to them.
        `row_ridges` has the ridge of each row.
        """

    def invert_cholesky_factor(self, matrix: Array) -> Array:
        """Return the lower triangular T for which T'T is the inverse of a small float32 matrix.

        It reads the upper triangle, and raises LinAlgError unless that is positive definite.
        """

    def KernelScorer(self, centers: Array, coefficients: Array) -> PointScorer:
        """Prepare sums of coefficients[j] / (1 + distance to center j), in a fixed order.

        Both arguments are float32, and `coefficients` is centers x classes.
        """

    # LMNN

    def ImpostorScan(
        self, rows: Array, radii: Array, class_end: Array, n_threads: int | None
    ) -> ImpostorFinder:
        """Prepare to find the pairs of rows of different classes within either row's radius.

        `rows` are sorted by class, and `class_end` (int32) is the end index of each row's class.
        """

    def compute_pair_distances(self, rows: Array, pairs: Array, n_threads: int | None) -> Array:
        """Return each pair's distance as float64, summed in any order. `rows` may be float32."""

    def sum_pair_differences(self, rows: Array, pairs: Array, weights: Array) -> Array:
        """For each row, sum weight * (row - other row) over its pairs. `rows` may be float32.

        rows.T times the result is the weighted sum of the outer products of the differences.
        """

    def compute_hinge_loss(
        self,
        pairs: Array,
        distances: Array,
        weights: Array | None,
        has_target: Array,
        smoothing: Smoothing,
    ) -> HingeTerm:
        """Sum the hinge loss of the triplets in which one row of a pair is the other's impostor.

        `pairs` and their `distances` start with a target pair for each element of the boolean
        `has_target`, (n_rows, k). `weights` belong to the impostor pairs that follow.
        """

    def sum_impostor_hinges(
        self,
        margins: Array,
        labels: Array,
        ranges: tuple[Array, Array],
        neighbors: tuple[Array, Array, Array],
        n_threads: int | None,
    ) -> Array:
        """For each row of `margins`, sum its hinge losses with the neighbors of another label.

        `neighbors` are (distances, labels, weights). `ranges` are each row's (begin, end) indices
        into them, within which the distances ascend. The sums are taken in that order.
        """
