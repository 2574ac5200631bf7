from typing import Self

import numpy as np

from .._algorithms.common.targets import convert_targets_to_rows, find_targets
from .._algorithms.decision.energy import EnergyRule
from .._algorithms.decision.rule import DecisionRule
from .._algorithms.metric.lmnn.descent import compute_relative_gap
from .._algorithms.metric.lmnn.fit import LMNNConfig, LMNNResult
from .._algorithms.metric.lmnn.variants import fit_default_lmnn, fit_paper_lmnn, fit_with_targets
from .._kernels.blas import is_kernel_bound, limit_blas_threads
from .._preprocessing.training_data import TrainingData
from .._types import Array, ArrayLike
from .._validation.targets import check_targets
from .._validation.weights import ClassWeight
from .incremental import REMOVED, StateChange
from .state import StateField
from .transformer import MetricTransformerMixin


class LMNN(MetricTransformerMixin):
    """Large-margin nearest neighbors: learns a metric, then transforms or classifies under it.

    The metric pulls each row's k targets in, and pushes the rows of other classes a margin beyond
    them. The problem is convex, and the solver proves how close to its minimum it stopped.

    Parameters
    ----------
    n_neighbors : the number of targets and of votes.
    push_weight : the weight c of the hinge terms, against 1 for the pull.
    n_components : the output dimension. Below the solution's rank the problem is not convex.
    shrinkage : limits overfitting with few rows for the features. "auto" is
        4 (n_features / n_rows)^2, up to 4, and also clips outliers where they harm the metric.
        0 is exactly the paper's objective, with its Euclidean targets.
    n_passes : each further pass selects the targets again under the learned metric, and refits.
    decision : "vote", or "energy" for the class that would raise the objective least.
    tol : the solver stops once (objective_ - lower_bound_) / max(objective_, 1) is this small.
    max_iter : the maximum number of steps of one solve.
    class_weight : None, "balanced" or {label: weight}. It multiplies the sample weights.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    verbose : print progress on stderr.
    n_threads : by default, the CPUs that the process may use.

    Attributes
    ----------
    components_, mahalanobis_matrix_ : the map L, and M = L'L.
    target_neighbors_ : the last pass's targets, (n_rows, k); -1 where a class has too few rows,
        and for pairs with a clipped outlier.
    objective_, lower_bound_ : the minimum lies between these two.
    shrinkage_ : the shrinkage that was used.
    n_iter_, converged_ : the total number of steps, and whether the last solve met `tol`.

    Examples
    --------
    >>> embedding = LMNN(n_components=2).fit_transform(X, y)
    """

    _state_schema = (
        *MetricTransformerMixin._state_schema,
        StateField(
            "target_neighbors",
            "target_neighbors_",
            "int",
            ("rows", "targets"),
            index_axis="rows",
            min_index=-1,
        ),
        StateField("objective", "objective_", "float"),
        StateField("lower_bound", "lower_bound_", "float"),
        StateField("shrinkage", "shrinkage_", "float"),
        StateField("n_iter", "n_iter_", "int"),
        StateField("converged", "converged_", "bool"),
    )
    target_neighbors_: Array
    shrinkage_: float

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        push_weight: float = 1.0,
        n_components: int | None = None,
        shrinkage: float | str = "auto",
        n_passes: int = 1,
        decision: str = "vote",
        tol: float = 0.01,
        max_iter: int = 2000,
        class_weight: ClassWeight = None,
        categorical_features: ArrayLike = "auto",
        verbose: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.push_weight = push_weight
        self.n_components = n_components
        self.shrinkage = shrinkage
        self.n_passes = n_passes
        self.decision = decision
        self.tol = tol
        self.max_iter = max_iter
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.verbose = verbose
        self.n_threads = n_threads

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        *,
        target_neighbors: ArrayLike = None,
    ) -> Self:
        """Learn the metric.

        Parameters
        ----------
        X : a table of shape (n_rows, n_columns).
        y : a label for each row.
        sample_weight : for each row, the number of copies that it counts as.
        target_neighbors : the first pass's targets, shape (n_rows, any k). It holds indices of
            other rows of the same class, or -1 for none.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y, sample_weight)
        n_components = self._get_output_width(data)
        with limit_blas_threads(is_kernel_bound(data.rows)):
            result = self._fit_metric(data, target_neighbors)
        gap = compute_relative_gap(result.objective, result.lower_bound)
        if not result.converged and gap > 2 * self.tol:
            is_at_limit = result.n_iter >= self.max_iter
            self._warn_unconverged(
                f"after {result.n_iter} steps its objective may be up to {gap:.2%} above the "
                f"minimum, and tol is {self.tol:g}. "
                + ("Raise max_iter or tol." if is_at_limit else "No step lowers the objective.")
            )
        return self._set_training_state(
            X,
            data,
            _projection=result.components,
            n_components_=n_components,
            target_neighbors_=result.targets,
            objective_=result.objective,
            lower_bound_=result.lower_bound,
            shrinkage_=result.shrinkage,
            n_iter_=result.n_iter,
            converged_=result.converged,
        )

    def _fit_metric(self, data: TrainingData, target_neighbors: ArrayLike) -> LMNNResult:
        config = LMNNConfig(
            n_neighbors=int(self.n_neighbors),
            push_weight=float(self.push_weight),
            n_components=self.n_components and int(self.n_components),
            shrinkage=None if self.shrinkage == "auto" else float(self.shrinkage),
            n_passes=int(self.n_passes),
            tol=float(self.tol),
            max_iter=int(self.max_iter),
            n_threads=self.n_threads,
        )
        if target_neighbors is not None:
            targets = check_targets(target_neighbors, data.labels)
            return fit_with_targets(
                data.rows, data.labels, data.weights, targets, config, self._log_progress
            )
        if config.shrinkage == 0:
            return fit_paper_lmnn(data.rows, data.labels, data.weights, config, self._log_progress)
        return fit_default_lmnn(data.training_set, config, self._log_progress)

    def _create_decision_rule(self, data: TrainingData) -> DecisionRule:
        if self.decision == "vote":
            return super()._create_decision_rule(data)
        return EnergyRule(
            self._create_voting_search(data).rows,
            np.maximum(data.labels, 0),
            data.weights,
            self.target_neighbors_,
            int(self.n_neighbors),
            float(self.push_weight),
            has_distinct_targets=self.shrinkage_ > 0,
            n_threads=self.n_threads,
        )

    def _update_state(self, change: StateChange) -> None:
        """Select targets for the added rows, and for those that lost one."""
        super()._update_state(change)
        previous = self.target_neighbors_[change.row_indices != REMOVED]
        targets = np.append(change.row_indices, -1)[previous]
        is_stale = ((targets < 0) != (previous < 0)).any(axis=1)
        is_stale = np.pad(is_stale, (0, change.n_added_rows), constant_values=True)
        targets = np.pad(targets, ((0, change.n_added_rows), (0, 0)), constant_values=-1)

        data = self._get_training_data()
        entries, rows = data.training_set, self._create_voting_search(data).rows
        stale_rows = np.flatnonzero(is_stale & (entries.entry_indices >= 0))
        is_selected = np.zeros(len(entries.rows), bool)
        is_selected[entries.entry_indices[stale_rows]] = True
        selected = find_targets(
            rows[entries.row_indices], entries.labels, targets.shape[1], self.n_threads, is_selected
        )[1]
        targets[stale_rows] = convert_targets_to_rows(entries, selected)[stale_rows]
        self.target_neighbors_ = targets
