"""Exact distances, and the bounds that decide which of them to compute."""

import numpy as np

from ..._types import Array
from ..centering import compute_robust_center
from .blocks import iterate_blocks


def find_nonzero(mask: Array) -> tuple[Array, Array]:
    return np.divmod(np.flatnonzero(mask), mask.shape[1])  # several times faster than np.nonzero


def compute_exact_distances(a: Array, a_indices: Array, b: Array, b_indices: Array) -> Array:
    """Return the distances between a[a_indices] and b[b_indices], summed in feature order."""
    out = np.empty(len(a_indices))
    for block in iterate_blocks(len(out), a.shape[1]):
        differences = a.take(a_indices[block], axis=0) - b.take(b_indices[block], axis=0)
        out[block] = np.cumsum(differences * differences, axis=1)[:, -1]  # sum adds pairwise
    return out


class DistanceExpansion:
    """Distances to `rows` as |x|^2 + |y|^2 - 2 x.y, in one matrix product.

    The rounding error is at most `relative_error` times the sum of the two centered rows' squared
    norms. With `is_lower_bound`, that error is subtracted.
    """

    def __init__(self, rows: Array, is_lower_bound: bool = True) -> None:
        self.relative_error = (rows.shape[1] + 8) * 2.0**-51
        self._norm_factor = 1 - is_lower_bound * self.relative_error
        self._underflow_error = is_lower_bound * 1e-300
        self._center = compute_robust_center(rows)
        centered = rows - self._center
        self.norms = np.einsum("ij,ij->i", centered, centered)
        self._rows = np.column_stack([centered, np.ones(len(rows)), self._norm_factor * self.norms])

    def compute_distances(self, queries: Array, first_row: int = 0) -> tuple[Array, Array]:
        """Return the distances to rows[first_row:], and the queries' squared norms."""
        centered = queries - self._center
        norms = np.einsum("ij,ij->i", centered, centered)
        reduced_norms = self._norm_factor * norms - self._underflow_error
        left = np.column_stack([-2 * centered, reduced_norms, np.ones(len(queries))])
        return left @ self._rows[first_row:].T, norms
