from typing import TYPE_CHECKING, Self

import numpy as np

from .._algorithms.clustering.consistency import find_closed_sets
from .._algorithms.clustering.kmeans import fit_kmeans
from .._algorithms.common.grouping import compute_group_means
from .._search import NeighborSearch
from .._types import Array, ArrayLike
from .._validation.matrices import check_queries, check_training_rows
from .._validation.parameters import RandomState, check_enough_rows, create_random_generator
from .base import Estimator, cached_from_state
from .state import StateField

if TYPE_CHECKING:
    from sklearn.utils import Tags


class ConsistentKMeans(Estimator):
    """K-means in which every row shares a cluster with all its nearest neighbors.

    Parameters
    ----------
    n_clusters : the number of clusters; none is left empty.
    n_neighbors : how many neighbors share each row's cluster. Sets merge quickly as this grows.
    mutual : keep only the neighbors that also have the row among theirs.
    n_init : the number of K-means++ starts; the best result is kept.
    tol : a start ends when a step lowers the inertia by this fraction or less.
    max_iter : the maximum number of steps of one start.
    random_state : a seed, a NumPy generator, or None for an unseeded one.
    n_threads : by default, the CPUs that the process may use.

    Attributes
    ----------
    labels_ : the cluster of each training row.
    cluster_centers_ : the clusters' means, (n_clusters, n_features).
    inertia_ : the sum of the rows' squared distances to their centers.
    n_iter_ : the steps of the best start.
    """

    _state_schema = (
        *Estimator._state_schema,
        StateField("cluster_centers", "cluster_centers_", "float", ("clusters", "columns")),
        StateField("cluster_indices", "labels_", "int", ("rows",), index_axis="clusters"),
        StateField("inertia", "inertia_", "extended"),
        StateField("n_iter", "n_iter_", "int"),
    )
    cluster_centers_: Array
    labels_: Array

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        n_neighbors: int = 1,
        mutual: bool = False,
        n_init: int = 3,
        tol: float = 1e-4,
        max_iter: int = 300,
        random_state: RandomState = 0,
        n_threads: int | None = None,
    ) -> None:
        self.n_clusters = n_clusters
        self.n_neighbors = n_neighbors
        self.mutual = mutual
        self.n_init = n_init
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike = None) -> Self:
        """Cluster the rows of X. y is ignored. Returns the fitted estimator."""
        self._check_parameters()
        rows, n_clusters = check_training_rows(X, copy=False), int(self.n_clusters)
        check_enough_rows(self.n_neighbors, len(rows), exclude_self=True)
        check_enough_rows(n_clusters, len(rows), "n_clusters")
        sets = find_closed_sets(rows, int(self.n_neighbors), self.mutual, self.n_threads)
        sizes = np.bincount(sets).astype(np.float64)
        if len(sizes) < n_clusters:
            raise ValueError(
                f"With n_neighbors = {self.n_neighbors} the rows form only {len(sizes)} closed "
                f"neighbor set(s), fewer than n_clusters = {n_clusters}. Lower either, or set "
                "mutual=True."
            )
        means, generator = (
            compute_group_means(rows.T, sets),
            create_random_generator(self.random_state),
        )
        arguments = means, sizes, n_clusters, self.tol, self.max_iter, generator, self.n_threads
        best = min(
            (fit_kmeans(*arguments) for _ in range(self.n_init)), key=lambda run: run.inertia
        )
        return self._set_fitted(
            X,
            rows.shape[1],
            cluster_centers_=best.centers,
            labels_=best.labels[sets],
            inertia_=best.inertia + float(np.square(rows - means[sets]).sum()),
            n_iter_=best.n_iter,
        )

    def fit_predict(self, X: ArrayLike, y: ArrayLike = None) -> Array:
        """Fit on X, and return `labels_`."""
        return self.fit(X).labels_

    def predict(self, X: ArrayLike) -> Array:
        """Return each row's nearest center. A training row's label follows its set instead."""
        queries = self._check_queries(X)
        return self._search.query_knn(queries, 1)[1][:, 0]

    def score(self, X: ArrayLike, y: ArrayLike = None) -> float:
        """Return the negated sum of the rows' squared distances to their nearest centers."""
        queries = self._check_queries(X)
        return -float(self._search.query_knn(queries, 1)[0].sum())

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.estimator_type = "clusterer"
        return tags

    def _check_queries(self, X: ArrayLike) -> Array:
        self._check_query_columns(X)
        return check_queries(X, self.n_features_in_, type(self).__name__)

    @cached_from_state
    def _search(self) -> NeighborSearch:
        return NeighborSearch(self.cluster_centers_.copy(), self.n_threads)
