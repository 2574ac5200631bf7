"""The valid values of each parameter. A name means the same in every estimator and function."""

import math
from collections.abc import Callable, Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from .._search import ALGORITHMS
from .._types import Array, ArrayLike
from .weights import MAX_WEIGHT

type RandomState = int | np.random.Generator | np.random.RandomState | None


class Constraint(NamedTuple):
    description: str
    accepts: Callable[[Any], bool | np.bool_]

    def __or__(self, other: Constraint) -> Constraint:
        return Constraint(
            f"{self.description} or {other.description}",
            lambda value: self.accepts(value) or other.accepts(value),
        )


def _is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def _is_real(value: object) -> bool:
    return _is_integer(value) or isinstance(value, float | np.floating)


def is_generator(value: object) -> bool:
    return isinstance(value, np.random.Generator | np.random.RandomState)


def _allow_range(low: float, high: float) -> Constraint:
    return Constraint(
        f"a number from {low:g} to {high:g}", lambda value: _is_real(value) and low <= value <= high
    )


def _allow_options(*options: str) -> Constraint:
    return Constraint(
        " or ".join(map(repr, options)), lambda value: isinstance(value, str) and value in options
    )


NONE = Constraint("None", lambda value: value is None)
POSITIVE_INTEGER = Constraint("a positive integer", lambda value: _is_integer(value) and value >= 1)
BOOLEAN = Constraint("True or False", lambda value: isinstance(value, int | np.integer | np.bool_))
NON_NEGATIVE = Constraint("a non-negative number", _allow_range(0, math.inf).accepts)
SEED = Constraint("a non-negative integer", lambda value: _is_integer(value) and value >= 0)
GENERATOR = Constraint("a NumPy generator", is_generator)
ALL_CPUS = Constraint("-1", lambda value: _is_integer(value) and value == -1)
COLUMN_SELECTION = Constraint(
    "a list of column indices, names or booleans",
    lambda value: isinstance(value, Collection) and not isinstance(value, str | bytes | Mapping),
)
WEIGHT_BY_LABEL = Constraint(
    f"a dict from labels to weights from 0 to {MAX_WEIGHT:g}",
    lambda value: (
        isinstance(value, Mapping) and all(map(_allow_range(0, MAX_WEIGHT).accepts, value.values()))
    ),
)

CONSTRAINTS = {
    "algorithm": _allow_options(*ALGORITHMS),
    "categorical_features": _allow_options("auto") | COLUMN_SELECTION,
    "class_weight": NONE | _allow_options("balanced") | WEIGHT_BY_LABEL,
    "decision": _allow_options("vote", "energy"),
    "k": POSITIVE_INTEGER,
    "leaf_size": POSITIVE_INTEGER,
    "max_bytes": POSITIVE_INTEGER,
    "max_iter": POSITIVE_INTEGER,
    "max_prototypes": NONE | POSITIVE_INTEGER,
    "max_rounds": POSITIVE_INTEGER,
    "method": _allow_options("pairs", "clusters"),
    "mutual": BOOLEAN,
    "n_clusters": POSITIVE_INTEGER,
    "n_components": NONE | POSITIVE_INTEGER,
    "n_init": POSITIVE_INTEGER,
    "n_neighbors": POSITIVE_INTEGER,
    "n_passes": POSITIVE_INTEGER,
    "n_threads": NONE | POSITIVE_INTEGER | ALL_CPUS,
    "projection": Constraint("a matrix", lambda value: True),  # checked against X
    "push_weight": _allow_range(1e-12, 1e12),
    "random_state": NONE | SEED | GENERATOR,
    "shrinkage": _allow_options("auto") | _allow_range(0, 1e12),
    "smoothing": _allow_range(0, 1e12),
    "squared": BOOLEAN,
    "target_accuracy": _allow_range(0, 1),
    "threshold": _allow_options("auto") | NON_NEGATIVE,
    "tol": _allow_range(0, 1),
    "verbose": BOOLEAN,
    "weights": _allow_options("uniform", "distance"),
}


def check_parameter(name: str, value: object, constraint: Constraint) -> None:
    if not constraint.accepts(value):
        raise ValueError(f"{name} must be {constraint.description}, not {value!r:.80}.")


def check_parameters(**values: object) -> None:
    for name, value in values.items():
        check_parameter(name, value, CONSTRAINTS[name])


def check_enough_rows(
    k: int, n_rows: int, name: str = "n_neighbors", exclude_self: bool = False
) -> None:
    if k > n_rows - exclude_self:
        detail = ", and a row is not its own neighbor" if exclude_self else ""
        raise ValueError(f"{name} = {k} needs more rows: n_samples = {n_rows}{detail}.")


def check_row_indices(indices: ArrayLike, n_rows: int) -> Array:
    """Convert one index, an array of them or a boolean mask to a 1-D array of indices."""
    array = np.asarray(indices)
    if array.dtype == bool:
        if array.shape != (n_rows,):
            raise ValueError(f"indices is a mask of shape {array.shape}, not ({n_rows},).")
        return np.flatnonzero(array)
    if array.size and array.dtype.kind not in "iu":
        raise ValueError(f"indices must hold integers or booleans, not {array.dtype}.")
    for index in array[(array < 0) | (array >= n_rows)][:1]:
        raise ValueError(f"indices holds {index}, but the training rows are 0 to {n_rows - 1}.")
    return array.ravel().astype(np.intp)


def create_random_generator(random_state: RandomState) -> np.random.Generator:
    if isinstance(random_state, np.random.RandomState):
        random_state = random_state.randint(2**31)
    return np.random.default_rng(random_state)
