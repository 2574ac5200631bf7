"""Minimize the log loss of a projection P and labeled prototypes w_j with Adam.

A class's probability is its share of sum_j exp(-|P x - w_j|^2). Every array has a leading axis of
folds, so one NumPy call steps the models of all folds. Arithmetic is float32.
"""

from typing import NamedTuple

import numpy as np

from ..._kernels import get_backend
from ..._types import Array
from .augmentation import TrainingFold, iterate_noisy_batches

BATCH_SIZE, BATCH_MULTIPLE = 128, 16  # the limits of `compute_prototype_slopes`
LEARNING_RATE = 0.05
PROJECTION_RATE_FACTOR = 2.0  # divided by sqrt(n_features): a step moves P x as far as a prototype
MOMENTUM_DECAY, VARIANCE_DECAY = 0.9, 0.99


class Parameters(NamedTuple):
    projections: Array  # (n_folds, rank, n_features)
    prototypes: Array  # (n_folds, n_prototypes, rank), sorted by class
    prototype_labels: Array  # (n_prototypes,)


def compute_gradients(
    parameters: Parameters, rows: Array, labels: Array, scratch: Array
) -> tuple[Array, Array]:
    """Return half the gradient of the summed log loss, for the projections and the prototypes.

    `rows` has the shape (n_folds, n_rows, n_features), `labels` (n_folds, n_rows), and `scratch`
    (n_folds, n_prototypes, n_rows). Allocating `scratch` in each step doubles the time.
    """
    projections, prototypes, prototype_labels = parameters
    # The logit is 2 w.z - |w|^2, since |z|^2 cancels in the softmax; z gets a last coordinate of 1.
    extended = np.ones((*labels.shape, projections.shape[1] + 1), rows.dtype)
    extended[..., :-1] = rows @ projections.mT
    squared_norms = np.einsum("fjr,fjr->fj", prototypes, prototypes)[..., None]
    coefficients = np.concatenate([2 * prototypes, -squared_norms], axis=-1)
    slopes = np.matmul(coefficients, extended.mT, out=scratch)
    for fold_slopes, fold_labels in zip(slopes, labels):
        get_backend().compute_prototype_slopes(fold_slopes, prototype_labels, fold_labels)
    sums = slopes @ extended
    projection_gradients = prototypes.mT @ slopes @ rows
    return projection_gradients, sums[..., :-1] - sums[..., -1:] * prototypes


def train_parameters(
    initial: Parameters,
    rows: Array,
    labels: Array,
    folds: list[TrainingFold],
    n_steps: int,
    penalty: float,
    noise_level: float,
    generator: np.random.Generator,
) -> Parameters:
    """Train each fold's model, with a cosine decay of the step size.

    `penalty` weights the sum of the norms of P's columns, which removes irrelevant features.
    """
    batch_size = min(BATCH_SIZE, (len(folds[0].indices) // BATCH_MULTIPLE + 1) * BATCH_MULTIPLE)
    batches = iterate_noisy_batches(rows, folds, n_steps, batch_size, noise_level, generator)
    penalty *= batch_size / len(folds[0].indices)

    # One flat vector holds both parameter arrays, so each Adam operation is one call.
    values = np.concatenate(initial[:2], axis=None)
    gradient, momentum, variance = np.zeros((3, len(values)), values.dtype)
    boundary = initial.projections.size
    projections = values[:boundary].reshape(initial.projections.shape)
    prototypes = values[boundary:].reshape(initial.prototypes.shape)
    parameters = Parameters(projections, prototypes, initial.prototype_labels)
    rates = np.full_like(values, LEARNING_RATE)
    rates[:boundary] *= PROJECTION_RATE_FACTOR / rows.shape[1] ** 0.5
    scratch = np.empty((*prototypes.shape[:2], batch_size), values.dtype)

    steps = np.arange(1, n_steps + 1)
    ages = np.minimum(steps, 2000)  # higher powers would underflow
    bias_correction = np.sqrt(1 - VARIANCE_DECAY**ages) / (1 - MOMENTUM_DECAY**ages)
    schedule = (bias_correction * np.cos(np.pi / 2 * steps / (n_steps + 1)) ** 2).tolist()
    for (batch, noisy_rows), factor in zip(batches, schedule):
        gradients = compute_gradients(parameters, noisy_rows, labels.take(batch), scratch)
        column_norms = np.sqrt(np.square(projections).sum(axis=1, keepdims=True) + 1e-6)
        shrinkage = projections * (penalty / column_norms)
        np.concatenate([gradients[0] + shrinkage, gradients[1]], axis=None, out=gradient)
        gradient += 1e-15  # keeps an idle parameter's momentum from becoming subnormal and slow
        momentum += (1 - MOMENTUM_DECAY) * (gradient - momentum)
        variance += (1 - VARIANCE_DECAY) * (np.square(gradient) + 1e-12 - variance)
        values -= factor * rates * momentum / np.sqrt(variance)
    return parameters
