from typing import Self

from .._algorithms.metric.nca import fit_nca
from .._kernels.blas import is_kernel_bound, limit_blas_threads
from .._types import ArrayLike
from .state import StateField
from .transformer import MetricTransformerMixin


class NCA(MetricTransformerMixin):
    """Neighborhood components analysis: learns a metric, then transforms or votes under it.

    Features need no scaling. A step takes time quadratic in the rows, and memory linear in them.

    Parameters
    ----------
    n_neighbors : the number of votes. It does not affect the metric.
    n_components : the number of output dimensions.
    tol : stop when a step adds less than this to the expected accuracy on the training rows.
    max_iter : the maximum number of steps. Stopping early limits overfitting, so it does not warn.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    verbose : print progress on stderr.
    n_threads : the number of threads; -1 for all CPUs.

    Attributes
    ----------
    components_, mahalanobis_matrix_ : the map A, and A'A.
    objective_ : the sum over the distinct training rows of the probability of their class, each
        weighted by its number of duplicates relative to the mean.
    n_iter_, converged_ : the number of steps, and whether `tol` ended them.
    """

    _state_schema = (
        *MetricTransformerMixin._state_schema,
        StateField("objective", "objective_", "float"),
        StateField("n_iter", "n_iter_", "int"),
        StateField("converged", "converged_", "bool"),
    )

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        n_components: int | None = None,
        tol: float = 3e-4,
        max_iter: int = 50,
        categorical_features: ArrayLike = "auto",
        verbose: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.n_components = n_components
        self.tol = tol
        self.max_iter = max_iter
        self.categorical_features = categorical_features
        self.verbose = verbose
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn the metric from X, shape (n_rows, n_columns), and its labels y.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y)
        n_components, training_set = self._get_output_width(data), data.training_set
        with limit_blas_threads(is_kernel_bound(data.rows)):
            result = fit_nca(
                training_set.rows,
                training_set.labels,
                training_set.normalized_weights,
                n_components,
                self.tol,
                self.max_iter,
                self.n_threads,
                self._log_progress,
            )
        return self._set_training_state(
            X,
            data,
            _projection=result.components,
            n_components_=n_components,
            objective_=result.objective,
            n_iter_=result.n_iter,
            converged_=result.converged,
        )
