"""Applying a metric to stored rows and to queries, with the same rounding for both."""

import numpy as np

from ..._kernels import get_backend
from ..._types import Array
from ..._validation.matrices import MAX_ABS_PROJECTED_VALUE, MAX_ABS_VALUE, check_projected_rows


class CheckedProjection:
    """Multiplies validated rows by a transposed matrix, and rejects results that are too large."""

    def __init__(self, projection: Array, n_threads: int | None) -> None:
        self._project, self._n_threads = get_backend().Projector(projection), n_threads
        max_gain = np.abs(projection).sum(axis=1).max()
        self._may_overflow = max_gain > MAX_ABS_PROJECTED_VALUE / MAX_ABS_VALUE

    def __call__(self, rows: Array, n_columns: int = 0) -> Array:
        """Pad the result with zeros to `n_columns`, if that is given."""
        projected = self._project(rows, self._n_threads, n_columns)
        return check_projected_rows(projected) if self._may_overflow else projected
