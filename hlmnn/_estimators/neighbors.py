"""Stored rows under a projection: the input path for queries, and the neighbor search."""

import math
from typing import TYPE_CHECKING, Literal, overload

import numpy as np

from .._algorithms.common.projection import CheckedProjection
from .._kernels.memory import require_memory
from .._preprocessing.encoder import Encoder
from .._preprocessing.imputer import Imputer
from .._search import NeighborSearch
from .._types import Array, ArrayLike
from .._validation.matrices import check_column_count, check_values, convert_to_floats
from .._validation.parameters import check_enough_rows, check_parameters
from .._validation.tables import convert_table
from .base import Estimator, cached_from_state
from .preprocessing_state import ENCODER_SCHEMA, IMPUTER_SCHEMA
from .state import StateField, StateRecord

if TYPE_CHECKING:
    from sklearn.utils import Tags


class NeighborsEstimator(Estimator):
    """Input has "columns", which the encoder maps to "features", and `_projection` to "components".

    A model stores either its `_training_rows`, encoded and in the order given, or only
    `_projected_rows`, such as prototypes. The latter has a `_stored_imputer` as well, since it
    cannot derive one.
    """

    _state_schema = (
        *Estimator._state_schema,
        StateRecord("encoder", "_encoder", Encoder, ENCODER_SCHEMA, optional=True),
        StateRecord("imputer", "_stored_imputer", Imputer, IMPUTER_SCHEMA, optional=True),
        StateField("training_rows", "_training_rows", "float", ("rows", "features"), optional=True),
        StateField(
            "projected_rows", "_projected_rows", "float", ("rows", "components"), optional=True
        ),
        StateField("projection", "_projection", "float", ("components", "features"), optional=True),
        StateField("sample_weights", "_sample_weights", "float", ("rows",), optional=True),
    )
    _encoder: Encoder | None = None
    _stored_imputer: Imputer | None = None
    _training_rows: Array | None = None
    _projected_rows: Array | None = None
    _projection: Array | None = None
    _sample_weights: Array | None = None
    n_neighbors: int

    @property
    def categories_(self) -> dict[int, Array]:
        """For each categorical column's index, the sorted categories that `fit` saw."""
        self._check_fitted()
        maps = self._encoder.category_maps if self._encoder else {}
        return {column: np.array(list(features), object) for column, features in maps.items()}

    @property
    def encoded_feature_names_(self) -> Array:
        """The names of the encoded features, which are the columns of `components_`."""
        self._check_fitted()
        names = self._get_column_names()
        return np.array(self._encoder.get_feature_names(names) if self._encoder else names, object)

    @overload
    def kneighbors(
        self,
        X: ArrayLike = ...,
        n_neighbors: int | None = ...,
        return_distance: Literal[True] = ...,
    ) -> tuple[Array, Array]: ...

    @overload
    def kneighbors(
        self, X: ArrayLike = ..., n_neighbors: int | None = ..., *, return_distance: Literal[False]
    ) -> Array: ...

    def kneighbors(
        self, X: ArrayLike = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> tuple[Array, Array] | Array:
        """Find each row's nearest training rows, ordered by distance and then by index.

        Parameters
        ----------
        X : the queries. By default the training rows, each excluded from its own neighbors.
        n_neighbors : the number k of neighbors; by default the estimator's.
        return_distance : whether to return the distances too.

        Returns
        -------
        The distances and the indices, both of shape (n_queries, k); or only the indices.
        """
        self._check_fitted()
        k = self.n_neighbors if n_neighbors is None else n_neighbors
        check_parameters(n_neighbors=k)
        check_enough_rows(k, len(self._stored_rows), exclude_self=X is None)
        if X is None:
            distances, indices = self._search.query_knn_excluding_self(int(k))
        else:
            queries = self._project_rows(self._encode_rows(X))
            distances, indices = self._search.query_knn(queries, int(k))
        return (np.sqrt(distances, out=distances), indices) if return_distance else indices

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    @property
    def _stored_rows(self) -> Array:
        rows = self._projected_rows if self._training_rows is None else self._training_rows
        if rows is None:
            raise ValueError("the model has neither training_rows nor projected_rows.")
        return rows

    @property
    def _n_features(self) -> int:
        return self._encoder.n_features_out if self._encoder else self.n_features_in_

    @cached_from_state
    def _imputer(self) -> Imputer | None:
        return self._stored_imputer

    @cached_from_state
    def _projector(self) -> CheckedProjection:
        assert self._projection is not None
        return CheckedProjection(self._projection, self.n_threads)

    @cached_from_state
    def _search(self) -> NeighborSearch:
        """The stored rows under `_projection`."""
        rows = self._stored_rows
        if self._training_rows is not None and self._projection is not None:
            require_memory(8 * len(rows) * len(self._projection), "the projected rows")
            rows = self._projector(rows)
        return NeighborSearch(rows, self.n_threads, getattr(self, "algorithm", "auto"))

    def _get_column_names(self) -> list[str]:
        default_names = [f"x{index}" for index in range(self.n_features_in_)]
        return list(self.__dict__.get("feature_names_in_", default_names))

    def _encode_rows(self, X: ArrayLike, replace_outliers: bool = False) -> Array:
        """Validate X, and return its finite features. The result may be X itself."""
        self._check_query_columns(X)
        table = check_column_count(convert_table(X), self.n_features_in_, type(self).__name__)
        rows = self._encoder.transform_rows(table) if self._encoder else convert_to_floats(table)
        if replace_outliers and (imputer := self._imputer) and imputer.is_complete(rows):
            return rows
        has_missing = math.isnan(check_values(rows, allow_nan=True))
        if not has_missing and not replace_outliers:
            return rows
        if (imputer := self._imputer) is not None:
            return imputer.transform_rows(rows, replace_outliers)
        if has_missing:
            row, column = np.argwhere(np.isnan(rows))[0]
            raise ValueError(
                f"X contains NaN at row {row}, column {column}, but this model was saved in format "
                "1, which has no feature statistics to impute it from. Fit the model again."
            )
        return rows

    def _project_rows(self, rows: Array) -> Array:
        return rows if self._projection is None else self._projector(rows)

    def _check_loaded_state(self) -> None:
        super()._check_loaded_state()
        if self._training_rows is not None:
            check_values(self._training_rows, "training_rows")
        if self._encoder:
            self._encoder.check_consistency()
        matrices = [self._stored_rows if self._projection is None else self._projection]
        matrices += [self._stored_imputer.donors] if self._stored_imputer else []
        if any(matrix.shape[1] != self._n_features for matrix in matrices):
            raise ValueError(f"the stored arrays do not have {self._n_features} features.")
