"""What the classifiers that learn a metric share."""

import sys
import warnings
from collections.abc import Callable
from typing import TYPE_CHECKING, Self

import numpy as np

from .._algorithms.common.metric_selection import extend_projection
from .._algorithms.common.projection import CheckedProjection
from .._kernels.memory import require_memory
from .._preprocessing.training_data import TrainingData
from .._search import NeighborSearch
from .._types import Array, ArrayLike
from .._validation.exceptions import ConvergenceWarning, make_sklearn_compatible_exception
from .base import cached_from_state
from .incremental import IncrementalMixin, StateChange
from .state import StateField

if TYPE_CHECKING:
    from sklearn.utils import Tags

CONTAINERS = ("default", "pandas", "polars")


class MetricTransformerMixin(IncrementalMixin):
    """`_projection` is `components_` without its rows of zeros, which would slow the search.

    Once classes have been added, votes use `_extended_projection` in its place.
    """

    _state_schema = (
        *IncrementalMixin._state_schema,
        StateField("n_components", "n_components_", "int"),
        StateField(
            "extended_projection",
            "_extended_projection",
            "float",
            ("extended_components", "features"),
            optional=True,
        ),
    )
    _projection: Array
    _extended_projection: Array | None = None
    n_components_: int
    fit: Callable[..., Self]

    @property
    def components_(self) -> Array:
        """The learned map L, shape (n_components_, n_features), by decreasing variance."""
        self._check_fitted()
        return np.pad(self._projection, ((0, self.n_components_ - len(self._projection)), (0, 0)))

    @property
    def mahalanobis_matrix_(self) -> Array:
        """M = L'L, shape (n_features, n_features)."""
        self._check_fitted()
        require_memory(8 * self._n_features**2, "the Mahalanobis matrix")
        return self._projection.T @ self._projection

    def transform(self, X: ArrayLike) -> ArrayLike:
        """Multiply the encoded X by the transposed `components_`.

        Returns
        -------
        An array of shape (len(X), n_components_), or the data frame that `set_output` selects.
        Euclidean distances between its rows are the learned ones.
        """
        rows = self._encode_rows(X)
        return self._wrap_output(self._projector(rows, self.n_components_), X)

    def fit_transform(self, X: ArrayLike, y: ArrayLike = None, **fit_params: object) -> ArrayLike:
        """Fit on X and y, and return `transform(X)`."""
        return self.fit(X, y, **fit_params).transform(X)

    def get_feature_names_out(self, input_features: ArrayLike = None) -> Array:
        """Return the column names of `transform`, such as "lmnn0" and "lmnn1"."""
        self._check_fitted()
        if input_features is not None:
            names = self.__dict__.get("feature_names_in_")
            if names is not None and list(map(str, input_features)) != names.tolist():
                raise ValueError("input_features is not equal to feature_names_in_.")
            if len(input_features) != self.n_features_in_:
                raise ValueError(
                    f"input_features should have length equal to {self.n_features_in_}."
                )
        prefix = type(self).__name__.lower()
        return np.array([f"{prefix}{index}" for index in range(self.n_components_)], object)

    def set_output(self, *, transform: str | None = None) -> Self:
        """Make `transform` return a "pandas" or a "polars" data frame, or the "default" array."""
        if transform is not None:
            if transform not in CONTAINERS:
                raise ValueError(f"transform must be one of {CONTAINERS}, not {transform!r}.")
            self._sklearn_output_config = {"transform": transform}  # clone() copies this name
        return self

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import TransformerTags

        tags = super().__sklearn_tags__()
        tags.transformer_tags = TransformerTags()
        return tags

    @property
    def _voting_projection(self) -> Array:
        return self._projection if self._extended_projection is None else self._extended_projection

    @cached_from_state
    def _voting_projector(self) -> CheckedProjection:
        return CheckedProjection(self._voting_projection, self.n_threads)

    def _prepare_queries(self, X: ArrayLike) -> Array:
        rows = self._encode_rows(X, replace_outliers=True)
        return self._voting_projector(rows)

    def _create_voting_search(self, data: TrainingData) -> NeighborSearch:
        if self._extended_projection is None:
            return super()._create_voting_search(data)
        return NeighborSearch(self._voting_projector(data.imputed_rows), self.n_threads)

    def _update_state(self, change: StateChange) -> None:
        # Classes may arrive one row at a time, so select again whenever the rows have doubled.
        n_rows = len(self._class_indices)
        has_doubled = n_rows.bit_length() > (n_rows - change.n_added_rows).bit_length()
        is_due = change.n_added_classes or (has_doubled and self._extended_projection is not None)
        if is_due and self._training_rows is not None:
            rows, labels = self._get_training_data().training_set[:2]
            extended = extend_projection(self._projection, rows, labels, self.n_threads)
            self._extended_projection = np.ascontiguousarray(extended)

    def _wrap_output(self, projected: Array, X: ArrayLike) -> ArrayLike:
        container = getattr(self, "_sklearn_output_config", {}).get("transform")
        if container is None and (sklearn := sys.modules.get("sklearn")):
            container = sklearn.get_config()["transform_output"]
        if container == "pandas":
            import pandas

            index = X.index if isinstance(X, pandas.DataFrame) else None
            return pandas.DataFrame(projected, index, self.get_feature_names_out())
        if container == "polars":
            import polars

            return polars.DataFrame(projected, self.get_feature_names_out().tolist(), orient="row")
        return projected

    def _check_loaded_state(self) -> None:
        super()._check_loaded_state()
        if self._projection is None:
            raise ValueError("it lacks 'projection'")
        if self._extended_projection is not None and self._training_rows is None:
            raise ValueError("extended_projection requires training_rows.")
        if not len(self._projection) <= self.n_components_ <= self._n_features:
            raise ValueError(
                f"n_components must be between the projection rank ({len(self._projection)}) and "
                f"the number of features ({self._n_features}); got {self.n_components_}."
            )

    def _get_output_width(self, data: TrainingData) -> int:
        """Return n_components_. Its default counts distinct rows, as a weight equals copies."""
        requested, n_features = getattr(self, "n_components", None), data.rows.shape[1]
        if requested is not None and requested > n_features:
            raise ValueError(f"n_components = {requested} is above n_features = {n_features}.")
        return int(requested or min(data.raw_set.rows.shape))

    def _warn_unconverged(self, detail: str) -> None:
        message = f"{type(self).__name__} did not converge: {detail}"
        warnings.warn(make_sklearn_compatible_exception(ConvergenceWarning, message), stacklevel=3)
