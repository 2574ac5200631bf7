"""The HLMNN estimator."""

from concurrent.futures import Executor
from typing import Any, Self

import numpy as np

from .._algorithms.common.tasks import ProgressCallback, TaskRunner
from .._algorithms.decision.folds import build_entries
from .._algorithms.decision.importance import compute_column_importances
from .._algorithms.hierarchy.clusters import ClusterRule, LabeledRows, fit_cluster_hierarchy
from .._algorithms.hierarchy.levels import Hierarchy
from .._algorithms.hierarchy.overlap import ClassOverlap
from .._algorithms.hierarchy.stack import VOTE_NAMES, Stack, StackRule, fit_stack, update_stack
from .._algorithms.metric.lmnn.fit import LMNNConfig
from .._kernels.memory import require_memory
from .._preprocessing.training_data import NO_CLASS, TrainingData
from .._types import Array, ArrayLike
from .._validation.weights import ClassWeight
from .base import cached_from_state
from .hlmnn_reports import Explanation, build_explanations, format_summary
from .hlmnn_state import HLMNN_SCHEMA, PackedMetrics, check_hierarchy, check_stack
from .incremental import StateChange
from .transformer import MetricTransformerMixin


class HLMNN(MetricTransformerMixin):
    """Hierarchical LMNN, combined with two kernel votes by their out-of-fold predictions.

    The hierarchy is a global metric, and local metrics for the classes that it confuses. The
    defaults need no tuning. `HLMNN.as_published` gives the algorithm of Chen and Sun (2010).
    `transform` and `kneighbors` use the global metric.

    Parameters
    ----------
    n_neighbors : the number of targets; with method="clusters", also of voters.
    method : "pairs" is the weighted votes, whose hierarchy has metrics for pairs of classes.
        "clusters" is the paper's algorithm.
    threshold : the lowest overlap that gets a local metric; infinity allows none. "auto" takes as
        many pairs as the budget allows, or cross-validates the clusters.
    class_weight : "balanced", or {label: weight}; by default all classes have the weight 1.
    categorical_features : "auto", or the categorical columns as indices, names or a mask.
    verbose : print progress on stderr.
    n_threads : by default, the CPUs that the process may use.

    Attributes
    ----------
    classes_ : the sorted distinct labels.
    vote_weights_ : {name: weight} for the "hierarchy", "smooth" and "binned" votes.
    out_of_fold_error_ : the share of held-out training rows that were misclassified, or None.
    feature_importances_ : a share for each input column.
    overlap_ : classes x classes; under the global metric for pairs, and Euclidean for clusters.
    threshold_ : the threshold that was used.
    class_clusters_ : a cluster number for each class, from joining those at or above `threshold_`.
    components_, mahalanobis_matrix_ : the global map L, and M = L'L.

    Examples
    --------
    >>> model = HLMNN().fit(X_train, y_train)
    >>> probabilities = model.predict_proba(X_test)
    """

    _state_schema = (*MetricTransformerMixin._state_schema, *HLMNN_SCHEMA)
    _overlap: ClassOverlap
    _local_metrics: PackedMetrics
    _stack: Stack | None = None  # None if the method was "clusters"
    _decision_rule: cached_from_state[StackRule | ClusterRule]
    class_clusters_: Array
    threshold_: float

    def __init__(
        self,
        n_neighbors: int = 3,
        *,
        method: str = "pairs",
        threshold: float | str = "auto",
        class_weight: ClassWeight = None,
        categorical_features: ArrayLike = "auto",
        verbose: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.method = method
        self.threshold = threshold
        self.class_weight = class_weight
        self.categorical_features = categorical_features
        self.verbose = verbose
        self.n_threads = n_threads

    @classmethod
    def as_published(cls, threshold: float | str, n_neighbors: int = 3, **params: Any) -> Self:
        """Create the paper's algorithm, with its overlap threshold z or "auto"."""
        return cls(n_neighbors, method="clusters", threshold=threshold, **params)

    def fit(
        self,
        X: ArrayLike,
        y: ArrayLike,
        sample_weight: ArrayLike = None,
        *,
        executor: Executor | None = None,
        progress: ProgressCallback | None = None,
    ) -> Self:
        """Learn the metrics, the votes and their weights.

        Parameters
        ----------
        X, y : the rows, of shape (n_rows, n_columns), and their labels.
        sample_weight : how many copies each row counts as.
        executor : any `concurrent.futures.Executor`, to run the folds and the local metrics.
        progress : called as progress(fraction, message), with a fraction that rises to 1.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y, sample_weight)
        if executor is not None and not hasattr(executor, "submit"):
            raise TypeError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
        if progress is not None and not callable(progress):
            raise TypeError(f"progress must be callable, not {progress!r}.")

        def report_progress(fraction: float, message: str) -> None:
            self._log_progress(f"{fraction:4.0%} {message}")
            if progress is not None:
                progress(fraction, message)

        runner = TaskRunner(executor, report_progress, self.n_threads)
        config = LMNNConfig(int(self.n_neighbors), n_threads=self.n_threads)
        threshold, stack = None if self.threshold == "auto" else float(self.threshold), None
        if self.method == "clusters":
            rows = LabeledRows(data.rows, data.labels, data.weights)
            hierarchy, n_unconverged = fit_cluster_hierarchy(
                rows.select_rows(data.labels != NO_CLASS),
                config._replace(shrinkage=0),
                threshold,
                runner,
            )
            if n_unconverged:
                self._warn_unconverged(f"{n_unconverged} of its metrics may be far from optimal.")
        else:
            n_classes = len(data.classes)
            hierarchy, stack = fit_stack(
                data.training_set, n_classes, config, threshold or 0, runner
            )
        runner.report_progress(1.0, "done")
        return self._set_training_state(
            X,
            data,
            _projection=hierarchy.projection,
            n_components_=self._get_output_width(data),
            _stack=stack,
            **_pack_hierarchy(hierarchy),
        )

    @property
    def overlap_(self) -> Array:
        """The overlap ratios, classes x classes. The model stores only the positive ones."""
        self._check_fitted()
        return self._overlap.to_matrix(len(self.classes_))

    @property
    def vote_weights_(self) -> dict[str, float]:
        """Each vote's weight. The published method is a hierarchy alone."""
        self._check_fitted()
        return dict(
            zip(VOTE_NAMES, self._stack.weights.tolist() if self._stack else (1.0, 0.0, 0.0))
        )

    @property
    def out_of_fold_error_(self) -> float | None:
        """The weighted share of the held-out rows that `fit` misclassified; None without folds."""
        self._check_fitted()
        return self._stack.error if self._stack else None

    @property
    def feature_importances_(self) -> Array:
        """For each input column, its share of the change in probabilities when it is shuffled."""
        self._check_fitted()
        return self._importances.copy()

    def explain(self, X: ArrayLike) -> list[Explanation]:
        """Name the leading classes and the training rows that support each prediction.

        Returns
        -------
        One `Explanation` for each row of X.
        """
        queries, rule = self._prepare_queries(X), self._decision_rule
        require_memory(len(queries) * (24 * len(self.classes_) + 4096), "the explanations")
        probabilities, evidence = (
            rule.predict_probabilities(queries),
            rule.collect_evidence(queries),
        )
        data = self._get_training_data()
        return build_explanations(queries, probabilities, evidence, self._hierarchy, data)

    def summary(self) -> str:
        """Print the votes' weights and errors, the most important columns and the hierarchy.

        Returns
        -------
        The printed text.
        """
        importances, names = self.feature_importances_, self._get_column_names()
        data = self._get_training_data()
        text = format_summary(self._hierarchy, self._stack, data, importances, names)
        print(text)
        return text

    @cached_from_state
    def _importances(self) -> Array:
        rows, n_columns = self._get_training_data().training_set.rows, self.n_features_in_
        sources = self._encoder.source_columns if self._encoder else np.arange(n_columns)
        return compute_column_importances(
            self._decision_rule, rows, sources, n_columns, len(self.classes_)
        )

    @cached_from_state
    def _hierarchy(self) -> Hierarchy:
        local_metrics, clusters = self._local_metrics.unpack_metrics(), self.class_clusters_
        projection = self._voting_projection
        return Hierarchy(projection, local_metrics, self._overlap, clusters, self.threshold_)

    def _create_decision_rule(self, data: TrainingData) -> StackRule | ClusterRule:
        if self._stack is None:
            rows = LabeledRows(data.imputed_rows, np.maximum(data.labels, 0), data.weights)
            return ClusterRule(rows, self._hierarchy, int(self.n_neighbors), self.n_threads)
        entries = build_entries(data.training_set, len(data.classes))
        return StackRule(data.imputed_rows, entries, self._hierarchy, self._stack, self.n_threads)

    def _prepare_queries(self, X: ArrayLike) -> Array:
        return self._encode_rows(X, replace_outliers=True)  # each vote applies its own metric

    def _check_loaded_state(self) -> None:
        super()._check_loaded_state()
        if self._training_rows is None:
            raise ValueError("it lacks 'training_rows'")
        check_hierarchy(self._hierarchy, is_published=self._stack is None)
        if self._stack is not None:
            check_stack(self._stack)

    def _update_state(self, change: StateChange) -> None:
        super()._update_state(change)
        n_classes = len(self.classes_)
        hierarchy = self._hierarchy.renumber_classes(change.class_indices, n_classes)
        for name, value in _pack_hierarchy(hierarchy).items():
            setattr(self, name, value)
        if self._stack is not None:
            entries = build_entries(self._get_training_data().training_set, n_classes)
            self._stack = update_stack(self._stack, entries, change.n_added_classes, self.n_threads)


def _pack_hierarchy(hierarchy: Hierarchy) -> dict[str, object]:
    """Return the attributes that store all but the global metric."""
    n_features = hierarchy.projection.shape[1]
    return {
        "_overlap": hierarchy.overlap,
        "_local_metrics": PackedMetrics.from_metrics(hierarchy.local_metrics, n_features),
        "class_clusters_": hierarchy.clusters,
        "threshold_": hierarchy.threshold,
    }
