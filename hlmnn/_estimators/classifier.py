"""What the classifiers share: validated training data, class labels and a decision rule."""

from typing import TYPE_CHECKING, ClassVar, Self

import numpy as np

from .._algorithms.decision.knn import KNNRule
from .._algorithms.decision.rule import DecisionRule
from .._kernels.memory import require_memory
from .._preprocessing.imputer import Imputer
from .._preprocessing.training_data import NO_CLASS, TrainingData, prepare_training_data
from .._search import NeighborSearch
from .._types import Array, ArrayLike
from .._validation.labels import check_labels, check_same_label_type
from .._validation.matrices import check_projection, copy_if_shared
from .._validation.parameters import check_enough_rows
from .._validation.weights import ClassWeight, check_sample_weight
from .base import cached_from_state
from .neighbors import NeighborsEstimator
from .routing import MetadataRoutingMixin
from .state import StateField

if TYPE_CHECKING:
    from sklearn.utils import Tags


class ClassifierMixin(MetadataRoutingMixin, NeighborsEstimator):
    """Each `fit` starts with `_prepare_training_data` and ends with `_set_training_state`."""

    _state_schema = (
        *NeighborsEstimator._state_schema,
        StateField("classes", "classes_", "label", ("classes",)),
        StateField(
            "class_indices",
            "_class_indices",
            "int",
            ("rows",),
            index_axis="classes",
            min_index=NO_CLASS,
        ),
        StateField("class_weights", "_class_weights", "float", ("classes",), optional=True),
    )
    _replaces_outliers: ClassVar[bool] = True
    _requires_rows_of_every_class: ClassVar[bool] = True
    classes_: Array
    _class_indices: Array
    _class_weights: Array | None = None
    class_weight: ClassWeight = None
    categorical_features: ArrayLike

    def predict(self, X: ArrayLike) -> Array:
        """Predict the class of each row of X.

        Returns
        -------
        An array of len(X) labels from `classes_`.
        """
        queries = self._prepare_queries(X)
        return self.classes_[self._decision_rule.predict_classes(queries)]

    def predict_proba(self, X: ArrayLike) -> Array:
        """Predict the class probabilities of each row of X.

        Returns
        -------
        An array of shape (len(X), len(classes_)). Each row's argmax is its predicted class.
        """
        queries = self._prepare_queries(X)
        require_memory(16 * len(queries) * len(self.classes_), "the probabilities")
        return self._decision_rule.predict_probabilities(queries)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> float:
        """Compute the accuracy on X and its labels y.

        Returns
        -------
        The fraction of the rows, weighted by `sample_weight`, that are predicted as y.
        """
        predicted = self.predict(X)
        labels = check_labels(y, len(predicted))
        if not len(labels):
            raise ValueError("X is empty, so its accuracy is undefined.")
        check_same_label_type(self.classes_, labels)
        weights = check_sample_weight(sample_weight, len(labels))
        return float(np.average(predicted == labels, weights=weights))

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import ClassifierTags

        tags = super().__sklearn_tags__()
        tags.estimator_type, tags.classifier_tags = "classifier", ClassifierTags()
        tags.target_tags.required = True
        return tags

    def _prepare_training_data(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None
    ) -> TrainingData:
        """Validate the parameters and the arguments of `fit`. The rows may be X itself."""
        self._check_parameters()
        data = prepare_training_data(
            X, y, sample_weight, self.class_weight, self.categorical_features
        )
        check_enough_rows(self.n_neighbors, len(data.rows))
        return data

    def _set_training_state(self, X: ArrayLike, data: TrainingData, **state: object) -> Self:
        """Store `data` and `state`, which may override its entries, as the fitted state."""
        if "_projected_rows" not in state:
            state["_training_rows"] = data.rows if data.encoder else copy_if_shared(data.rows, X)
        if imputer := vars(data).get("imputer"):  # reuse it if the fit has computed it
            state["_cache"] = {"_imputer": state.get("_stored_imputer", imputer)}
        state = {
            "classes_": data.classes,
            "_class_indices": data.labels,
            "_sample_weights": data.sample_weights,
            "_class_weights": data.class_weights,
            "_encoder": data.encoder,
        } | state
        return self._set_fitted(X, data.n_columns, **state)

    def _get_training_data(self) -> TrainingData:
        """Rebuild the training data from the state. It caches merged rows, so do not keep it."""
        data = TrainingData(
            self._stored_rows,
            self.classes_,
            self._class_indices,
            self._sample_weights,
            self._class_weights,
            self._encoder,
        )
        if self._training_rows is None or not self._replaces_outliers:
            data.imputed_rows = data.rows
        elif "_imputer" in self._cache:
            data.imputer = self._cache["_imputer"]
        return data

    @cached_from_state
    def _imputer(self) -> Imputer | None:
        if self._training_rows is None:
            return self._stored_imputer
        return self._get_training_data().imputer

    @cached_from_state
    def _decision_rule(self) -> DecisionRule:
        """Takes the queries that `_prepare_queries` returns."""
        check_enough_rows(self.n_neighbors, len(self._class_indices))
        return self._create_decision_rule(self._get_training_data())

    def _create_decision_rule(self, data: TrainingData) -> DecisionRule:
        return KNNRule(
            self._create_voting_search(data),
            np.maximum(data.labels, 0),
            len(data.classes),
            int(self.n_neighbors),
            data.weights,
            use_distance_weights=getattr(self, "weights", None) == "distance",
        )

    def _create_voting_search(self, data: TrainingData) -> NeighborSearch:
        """Index the rows that vote, in the same space as the prepared queries."""
        if data.imputed_rows is data.rows:
            return self._search
        return NeighborSearch(self._project_rows(data.imputed_rows), self.n_threads)

    def _prepare_queries(self, X: ArrayLike) -> Array:
        return self._project_rows(self._encode_rows(X, self._replaces_outliers))

    def _check_loaded_state(self) -> None:
        super()._check_loaded_state()
        data = self._get_training_data()
        for weights in data.sample_weights, data.class_weights:
            if weights is not None:
                check_sample_weight(weights, len(weights))
        is_active = data.labels != NO_CLASS
        expected = np.full(len(is_active), True) if data.weights is None else data.weights > 0
        if not np.array_equal(is_active, expected):
            raise ValueError("class_indices must be -1 for exactly the rows of weight 0.")
        class_sizes = np.bincount(data.labels[is_active], minlength=len(data.classes))
        if self._requires_rows_of_every_class and not class_sizes.all():
            raise ValueError(f"class {data.classes[class_sizes.argmin()]!r} has no rows.")


def check_fixed_projection(projection: ArrayLike, data: TrainingData) -> Array | None:
    """Validate a `projection` parameter, and return it with one column for each feature."""
    if projection is None:
        return None
    encoder, n_features = data.encoder, data.rows.shape[1]
    if encoder is None or encoder.is_categorical.any() or encoder.is_time.any():
        return check_projection(projection, n_features)
    matrix = check_projection(projection, data.n_columns, n_features)
    if matrix.shape[1] == n_features:
        return matrix
    # It was made for complete rows, so it gives the missing-value indicators no weight.
    return matrix.take(encoder.source_columns, axis=1) * ~encoder.is_indicator
