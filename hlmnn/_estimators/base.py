"""scikit-learn's estimator conventions, without importing it."""

import functools
import inspect
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Self

import numpy as np

from .._types import Array, ArrayLike
from .._validation.exceptions import NotFittedError, make_sklearn_compatible_exception
from .._validation.parameters import check_parameters
from .._validation.tables import check_column_names, get_column_labels
from .state import StateField, StateSchema

if TYPE_CHECKING:
    from sklearn.utils import Tags


class cached_from_state[T]:
    """A property that is derived from the fitted state at first use, and is never saved."""

    def __init__(self, build: Callable[[Any], T]) -> None:
        self._build, self._name, self.__doc__ = build, build.__name__, build.__doc__

    def __get__(self, estimator: Estimator | None, owner: type) -> T:
        if estimator is None:
            return self  # type: ignore[return-value]
        cache = estimator._cache
        if self._name not in cache:
            estimator._check_parameters()  # they may have been set since the fit
            cache[self._name] = self._build(estimator)
        return cache[self._name]


class Estimator:
    """Parameters, column names and atomic fitted state.

    The fitted state is plain arrays and numbers, listed in `_state_schema`.
    """

    _state_schema: ClassVar[StateSchema] = (
        StateField("feature_names", "feature_names_in_", "text", ("columns",), optional=True),
        # Labels that are not all strings are still checked, as text.
        StateField("column_labels", "_column_labels", "text", ("columns",), optional=True),
    )
    _cache: dict[str, Any]
    _column_labels: Array | None = None
    feature_names_in_: Array
    n_features_in_: int
    n_threads: int | None

    @classmethod
    @functools.cache
    def _get_defaults(cls) -> dict[str, Any]:
        parameters = inspect.signature(cls).parameters
        return {name: parameter.default for name, parameter in parameters.items()}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the constructor's arguments by name. `deep` has no effect."""
        return {name: getattr(self, name) for name in self._get_defaults()}

    def set_params(self, **params: Any) -> Self:
        """Set constructor arguments by name, and return the estimator."""
        valid = list(self._get_defaults())
        for name in params.keys() - valid:
            raise ValueError(f"Invalid parameter {name!r} for {type(self).__name__}: use {valid}.")
        for name, value in params.items():
            setattr(self, name, value)
        return self

    def __setattr__(self, name: str, value: object) -> None:
        super().__setattr__(name, value)
        if "_cache" in self.__dict__ and name != "__dict__":  # a whole state has its own cache
            self.__dict__["_cache"] = {}

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": {}} if "_cache" in self.__dict__ else self.__dict__

    def __repr__(self) -> str:
        changed = [
            f"{name}=<{value.shape} array>"
            if isinstance(value, np.ndarray)
            else f"{name}={value!r}"
            for name, value in self.get_params().items()
            if repr(value) != repr(self._get_defaults()[name])
        ]
        return f"{type(self).__name__}({', '.join(changed)})"

    def __sklearn_is_fitted__(self) -> bool:
        return "_cache" in self.__dict__

    def __sklearn_tags__(self) -> Tags:
        from sklearn.utils import Tags, TargetTags

        return Tags(estimator_type=None, target_tags=TargetTags(required=False))

    def _check_parameters(self) -> None:
        check_parameters(**self.get_params())

    def _check_fitted(self) -> None:
        if "_cache" not in self.__dict__:
            message = f"This {type(self).__name__} instance is not fitted yet. Call fit first."
            raise make_sklearn_compatible_exception(NotFittedError, message)

    def _check_query_columns(self, X: ArrayLike) -> None:
        self._check_fitted()
        if type(X) is not np.ndarray:
            check_column_names(X, self.__dict__.get("feature_names_in_", self._column_labels))

    def _check_loaded_state(self) -> None:
        """Check what `_state_schema` cannot express about a state that was read from a file."""

    def _set_fitted(self, X: ArrayLike, n_columns: int, **state: object) -> Self:
        """Replace the whole fitted state in one step, so that a failed fit changes nothing."""
        if (labels := get_column_labels(X)) is not None:
            is_text = all(isinstance(label, str) for label in labels)
            attribute = "feature_names_in_" if is_text else "_column_labels"
            state[attribute] = np.array(list(map(str, labels)), object)
        return self._replace_state(n_features_in_=n_columns, **state)

    def _replace_state(self, **state: object) -> Self:
        """An optional field that is None or omitted takes the class attribute, if there is one."""
        stale = {field.attribute for field in self._state_schema}
        kept = {name: value for name, value in self.__dict__.items() if name not in stale}
        present = {name: value for name, value in state.items() if value is not None}
        self.__dict__ = {**kept, "_cache": {}, **present}
        return self

    def _log_progress(self, message: str) -> None:
        if getattr(self, "verbose", False):
            print(f"{type(self).__name__}: {message}", file=sys.stderr, flush=True)
