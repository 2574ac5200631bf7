from typing import Self

from .._types import ArrayLike
from .._validation.weights import ClassWeight
from .classifier import check_fixed_projection
from .incremental import IncrementalMixin


class KNN(IncrementalMixin):
    """Exact k-nearest-neighbor classifier, under the plain Euclidean distance.

    Rows at exactly the k-th distance share the remaining votes. A tie between classes goes to the
    one with the nearest row, and then to the first in `classes_`.

    Parameters
    ----------
    n_neighbors : the number of votes.
    weights : "uniform", or "distance" for 1 / distance; exact matches then share all the weight.
    algorithm : "auto", "kd_tree" or "brute". All find the same neighbors.
    projection : a matrix (n_components, n_features), such as `LMNN.components_`, to apply first.
    class_weight : None, "balanced" or {label: weight}. It multiplies the sample weights.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    n_threads : by default, the CPUs that the process may use.

    Attributes
    ----------
    classes_ : the sorted distinct labels.

    Examples
    --------
    >>> KNN(1).fit([[0.0], [1.0]], ["low", "high"]).predict([[0.9]]).tolist()
    ['high']
    """

    _replaces_outliers = False

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        weights: str = "uniform",
        algorithm: str = "auto",
        projection: ArrayLike = None,
        class_weight: ClassWeight = None,
        categorical_features: ArrayLike = "auto",
        n_threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.weights = weights
        self.algorithm = algorithm
        self.projection = projection
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Store a copy of the training rows.

        Parameters
        ----------
        X : a table of shape (n_rows, n_columns).
        y : a label for each row.
        sample_weight : for each row, the number of copies that it counts as.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y, sample_weight)
        projection = check_fixed_projection(self.projection, data)
        return self._set_training_state(X, data, _projection=projection)
