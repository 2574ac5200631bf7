"""Limited-memory BFGS: steps from the recent changes of the gradient."""

from collections.abc import Callable

import numpy as np

from ..._types import Array

MAX_SCALE_GROWTH = 10.0
SCALE_UPDATE_RATE = 0.3  # in the logarithm: one step across a kink must not collapse the scale
FLAT_SCALE_GROWTH = 3.0
MAX_RESIDUAL_PAIRS, RESIDUAL_RIDGE = 8, 1e-3


class LBFGSHistory:
    """An inverse Hessian: `scale` times a preconditioner, corrected by the last few steps.

    It uses the compact form of Byrd, Nocedal and Schnabel, in which a step costs four
    matrix-vector products for any number of correction pairs.
    """

    def __init__(self, scale: float, capacity: int = 12) -> None:
        self.scale, self._capacity = scale, capacity
        self.precondition: Callable[[Array], Array] = lambda gradient: gradient
        self.clear()

    def clear(self) -> None:
        """Remove the correction pairs."""
        self._n_added = 0
        self._pairs = np.empty((2, 0, 0))  # steps s and gradient changes y, in ring buffers
        self._products = np.zeros(self._capacity)  # s_i . y_i
        # The inverse of the matrix of s_i . y_j, with 0 where pair i is newer than pair j
        self._inverse = np.zeros((self._capacity, self._capacity))

    def compute_step(self, gradient: Array) -> Array:
        """Return the inverse Hessian times `gradient`: the step to subtract."""
        if not (count := min(self._n_added, self._capacity)):
            return self.scale * self.precondition(gradient)
        (steps, changes), inverse = self._pairs[:, :count], self._inverse[:count, :count]
        flat = gradient.ravel()
        alpha = inverse @ (steps @ flat)
        residual = flat - alpha.astype(flat.dtype) @ changes
        step = self.scale * self.precondition(residual.reshape(gradient.shape)).ravel()
        beta = (self._products[:count] * alpha - changes @ step) @ inverse
        step += beta.astype(flat.dtype) @ steps
        return step.reshape(gradient.shape)

    def compute_residual_step(self, gradient: Array) -> Array:
        """Return the combination of the last steps whose subtraction leaves the least gradient.

        This is Anderson extrapolation, in the norm of the preconditioner.
        """
        count = min(self._n_added, self._capacity, MAX_RESIDUAL_PAIRS)
        if not count:
            return np.zeros_like(gradient)
        steps, changes = self._pairs[:, (self._n_added - 1 - np.arange(count)) % self._capacity]
        scaled = self.precondition(changes.reshape(count, *gradient.shape)).reshape(count, -1)
        gram = (scaled @ changes.T).astype(np.float64)
        gram += np.diag(RESIDUAL_RIDGE * gram.diagonal() + 1e-30)
        weights = np.linalg.solve(gram, scaled @ gradient.ravel())
        return (weights.astype(steps.dtype) @ steps).reshape(gradient.shape)

    def add_correction_pair(self, step: Array, change: Array) -> None:
        """Record that adding `step` changed the gradient by `change`."""
        product = float(np.vdot(step, change))
        norm = float(np.vdot(change, self.precondition(change)))
        if not 0 < product < 100 * MAX_SCALE_GROWTH * self.scale * norm:
            self.scale *= FLAT_SCALE_GROWTH  # the older pairs stay: they describe nearby kinks
            return
        rate = SCALE_UPDATE_RATE if self._n_added else 1
        self.scale *= min(product / norm / self.scale, MAX_SCALE_GROWTH) ** rate
        if not self._n_added:
            self._pairs = np.empty((2, self._capacity, step.size), step.dtype)
        index, self._n_added = self._n_added % self._capacity, self._n_added + 1
        count = min(self._n_added, self._capacity)
        self._pairs[0, index], self._pairs[1, index] = step.ravel(), change.ravel()
        inverse = self._inverse[:count, :count]
        inverse[index] = inverse[:, index] = 0
        inverse[:, index] = inverse @ (self._pairs[0, :count] @ change.ravel()) / -product
        inverse[index, index], self._products[index] = 1 / product, product

    def scale_curvature(self, factor: float) -> None:
        """Adapt the pairs to a function with `factor` times the curvature."""
        self._pairs[0, : self._n_added] /= factor
        self._products /= factor
        self._inverse *= factor

    def transform_columns(self, matrix: Array) -> None:
        """Adapt the pairs to a matrix variable that has been right-multiplied by `matrix`."""
        if self._n_added:
            old_pairs = self._pairs[:, : self._n_added]
            new_pairs = old_pairs.reshape(2, -1, len(matrix)) @ matrix
            new_pairs = new_pairs.reshape(2, old_pairs.shape[1], -1)
            self._pairs = np.empty((2, self._capacity, new_pairs.shape[2]), new_pairs.dtype)
            self._pairs[:, : self._n_added] = new_pairs
