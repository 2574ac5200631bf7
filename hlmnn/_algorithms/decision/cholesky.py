"""Positive definite systems in the matrix's own precision.

numpy.linalg computes in float64 and has no triangular solve, so these use matrix products.
"""

import numpy as np

from ..._kernels import get_backend
from ..._types import Array

MAX_KERNEL_SIZE = 128
BLOCK_SIZE = 128


def invert_cholesky_factor(matrix: Array) -> Array:
    """Return the lower triangular T for which T'T is the inverse of a float32 `matrix`."""
    inverse = np.zeros(matrix.shape, matrix.dtype)
    _write_inverse_factor(matrix, inverse)
    return inverse


def _write_inverse_factor(matrix: Array, out: Array) -> None:
    if len(matrix) <= MAX_KERNEL_SIZE:
        out[:] = get_backend().invert_cholesky_factor(matrix)
        return
    half = len(matrix) // 2
    first, second = out[:half, :half], out[half:, half:]
    _write_inverse_factor(matrix[:half, :half], first)
    right = first @ matrix[:half, half:]
    _write_inverse_factor(matrix[half:, half:] - right.T @ right, second)
    np.matmul(-second, right.T @ first, out=out[half:, :half])


def solve_positive_definite(matrix: Array, diagonal: Array, right_side: Array) -> Array:
    """Solve (matrix + diag(diagonal)) x = right_side by a blocked Cholesky factorization.

    It reads the diagonal blocks and those above them, and stores the factor in those below, so
    `matrix` can serve again with another diagonal.
    """
    size, solution = len(matrix), right_side.astype(matrix.dtype)
    blocks = []
    for start in range(0, size, BLOCK_SIZE):
        stop = min(start + BLOCK_SIZE, size)
        block, previous = slice(start, stop), matrix[start:stop, :start]
        panel = matrix[block, start:] - previous @ matrix[start:, :start].T
        np.einsum("ii->i", panel[:, : stop - start])[:] += diagonal[block]
        if matrix.dtype == np.float32:
            inverse = invert_cholesky_factor(panel[:, : stop - start])
        else:
            inverse = np.linalg.inv(np.linalg.cholesky(panel[:, : stop - start]))
        np.matmul(panel[:, stop - start :].T, inverse.T, out=matrix[stop:, block])
        solution[block] = inverse @ (solution[block] - previous @ solution[:start])
        blocks.append((block, inverse))
    for block, inverse in reversed(blocks):
        later = slice(block.stop, size)
        solution[block] = inverse.T @ (solution[block] - matrix[later, block].T @ solution[later])
    return solution
