"""Wraps cholesky.h."""

import numpy as np

from ..._types import Array
from ..native import get_native_kernels

MAX_FLOAT_LANES = 16


def invert_cholesky_factor(matrix: Array) -> Array:
    native, size = get_native_kernels(), len(matrix)
    padded = np.zeros((size, -(-size // MAX_FLOAT_LANES) * MAX_FLOAT_LANES), np.float32)
    padded[:, :size] = matrix
    if not native.table.invert_cholesky_factor(native.to_pointer(padded), *padded.shape):
        raise np.linalg.LinAlgError("matrix is not positive definite.")
    return padded[:, :size]
