"""The inverse Cholesky factor of a small matrix."""

import numpy as np

from ..._types import Array


def invert_cholesky_factor(matrix: Array) -> Array:
    return np.tril(np.linalg.inv(np.linalg.cholesky(matrix, upper=True).T))
