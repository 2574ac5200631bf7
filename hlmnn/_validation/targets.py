"""Validation of the target neighbors that a user supplies."""

import numpy as np

from .._types import Array, ArrayLike


def check_targets(target_neighbors: ArrayLike, labels: Array) -> Array:
    targets, n_rows = np.asarray(target_neighbors), len(labels)
    if targets.dtype.kind not in "iu":
        raise ValueError(f"target_neighbors must hold integer row indices, not {targets.dtype}.")
    if targets.ndim != 2 or len(targets) != n_rows or not targets.shape[1]:
        raise ValueError(
            f"target_neighbors must have shape ({n_rows}, k), one row for each row of X, not "
            f"{targets.shape}."
        )
    _reject_targets(
        (targets < -1) | (targets >= n_rows), targets, "is neither a row of X nor -1 for none"
    )
    targets = targets.astype(np.intp, order="C")
    _reject_targets(targets == np.arange(n_rows)[:, None], targets, "is the row itself")
    targets[(labels[targets] < 0) | (labels[:, None] < 0)] = -1  # rows of weight 0
    is_other_class = (targets >= 0) & (labels[targets] != labels[:, None])
    _reject_targets(is_other_class, targets, "is of another class")
    return targets


def _reject_targets(is_invalid: Array, targets: Array, cause: str) -> None:
    if is_invalid.any():
        row, column = np.argwhere(is_invalid)[0]
        raise ValueError(
            f"target_neighbors holds {targets[row, column]} at row {row}, column {column}, which "
            f"{cause}."
        )
