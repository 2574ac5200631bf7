"""Validation of `sample_weight` and `class_weight`, with scikit-learn's meaning."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from .._types import Array, ArrayLike
from .tables import is_masked

MIN_WEIGHT, MAX_WEIGHT = 1e-30, 1e30  # products of several weights must stay in range

type ClassWeight = Mapping[Any, float] | str | None


def check_sample_weight(sample_weight: ArrayLike, n_rows: int) -> Array | None:
    """Return a float64 copy, with zeros for weights below MIN_WEIGHT."""
    if sample_weight is None:
        return None
    if is_masked(sample_weight):
        raise TypeError("sample_weight is a masked array, but weights must not be missing.")
    try:
        weights = np.asarray(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(f"sample_weight must hold numbers: {error}.") from None
    if weights.shape not in ((), (n_rows,)):
        raise ValueError(f"sample_weight must have shape ({n_rows},), not {weights.shape}.")
    weights = np.broadcast_to(weights, n_rows)
    for row in np.flatnonzero(~((weights >= 0) & (weights <= MAX_WEIGHT)))[:1]:
        raise ValueError(
            f"sample_weight must be from 0 to {MAX_WEIGHT:g}, but is {weights[row]} at row {row}."
        )
    if not (weights >= MIN_WEIGHT).any():
        raise ValueError("sample_weight is zero for every row; at least one must be positive.")
    return np.where(weights < MIN_WEIGHT, 0, weights)


def compute_class_weights(
    class_weight: ClassWeight, classes: Array, class_totals: Array, allow_unknown: bool = False
) -> Array:
    """Return each class's factor. `class_totals` are the sums of its sample weights."""
    if not isinstance(class_weight, Mapping):
        is_present = class_totals > 0
        mean_total = class_totals.sum() / is_present.sum()
        return np.divide(mean_total, class_totals, out=np.zeros(len(classes)), where=is_present)
    labels = classes.tolist()
    unknown = class_weight.keys() - labels
    # A cross-validation fold may lack a class, so extra keys are an error only beside omitted ones.
    if unknown and set(labels) - class_weight.keys() and not allow_unknown:
        raise ValueError(
            f"class_weight has the key {unknown.pop()!r}, which is not among the classes "
            f"{labels!r:.200}."
        )
    weights = np.array([class_weight.get(label, 1) for label in labels], np.float64)
    weights[weights < MIN_WEIGHT] = 0
    if not (weights * class_totals).any():
        raise ValueError("class_weight is zero for every class; at least one must be positive.")
    return weights
