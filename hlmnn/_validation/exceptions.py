"""Errors and warnings that can also be caught as scikit-learn's, without importing it."""

import functools
import sys


class NotFittedError(ValueError, AttributeError):
    """An estimator was used before `fit`."""


class ConvergenceWarning(UserWarning):
    """A solver stopped far from its tolerance."""


class DataConversionWarning(UserWarning):
    """An input had an unexpected shape, and was converted."""


@functools.cache
def _create_combined_class(own_class: type[Exception], sklearn_class: type[Exception]) -> type:
    def reduce_exception(self: Exception) -> tuple[object, ...]:
        return make_sklearn_compatible_exception, (own_class, *self.args)

    namespace = {"__reduce__": reduce_exception, "__module__": own_class.__module__}
    return type(own_class.__name__, (own_class, sklearn_class), namespace)


def make_sklearn_compatible_exception[E: Exception](exception_class: type[E], message: str) -> E:
    """Instantiate `exception_class`, combined with scikit-learn's namesake if that is imported."""
    if exceptions := sys.modules.get("sklearn.exceptions"):
        sklearn_class = getattr(exceptions, exception_class.__name__)
        own_class: type = exception_class
        return _create_combined_class(own_class, sklearn_class)(message)
    return exception_class(message)
