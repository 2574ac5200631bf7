import copy
from typing import Self

from .._algorithms.decision.enn import ENNRule
from .._preprocessing.training_data import TrainingData
from .._types import ArrayLike
from .._validation.parameters import check_enough_rows
from .classifier import check_fixed_projection
from .incremental import IncrementalMixin, StateChange


class ENN(IncrementalMixin):
    """Extended nearest neighbors: also counts the rows that would have the query as a neighbor.

    Every class has the same weight, whatever its size. `predict_proba` ranks the classes as their
    scores do, but is not calibrated.

    Parameters
    ----------
    n_neighbors : the number of links from each row.
    projection : a matrix (n_components, n_features), such as `LMNN.components_`, to apply first.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    n_threads : by default, the CPUs that the process may use.
    """

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        projection: ArrayLike = None,
        categorical_features: ArrayLike = "auto",
        n_threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.projection = projection
        self.categorical_features = categorical_features
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Store a copy of X, shape (n_rows, n_columns), with its labels y, and link its rows.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y)
        projection = check_fixed_projection(self.projection, data)
        fitted = copy.copy(self)._set_training_state(X, data, _projection=projection)
        # The links are built here, so that the first prediction is as fast as the others.
        _ = fitted._imputer, fitted._decision_rule
        self.__dict__ = fitted.__dict__
        return self

    def _create_decision_rule(self, data: TrainingData) -> ENNRule:
        check_enough_rows(self.n_neighbors, len(data.rows), exclude_self=True)
        rows = self._create_voting_search(data).rows
        return ENNRule(rows, data.labels, int(self.n_neighbors), self.n_threads)

    def _update_state(self, change: StateChange) -> None:
        check_enough_rows(self.n_neighbors, len(self._class_indices), exclude_self=True)
