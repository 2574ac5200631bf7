"""Training noise: each row moves by random multiples of its differences to rows of its class.

Near partners follow the class's local shape, and random ones its covariance.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.grouping import sort_rows_by_class
from ..common.targets import find_targets

N_PARTNERS = 8  # of each kind, for each row
PARTNER_WEIGHTS = np.array([1, 1, 0.35, 0.35], np.float32)  # a step takes two near and two random
MAX_SEARCH_RANK = 16
MAX_BLOCK_ROWS = 2048  # larger classes are searched in random blocks, so that time stays linear
N_COEFFICIENT_ROWS = 1024


class TrainingFold(NamedTuple):
    """Everything about a fold that is computed from its training rows alone."""

    indices: Array  # of the training rows, repeated for copies
    axes: Array  # discriminant axes, as rows
    partners: Array  # (2 * N_PARTNERS, n_rows): near ones, then random ones


def find_partners(
    rows: Array, labels: Array, indices: Array, axes: Array, generator: np.random.Generator
) -> Array:
    """Return `TrainingFold.partners`, all among `indices`. A lone row is its own partner."""
    members = generator.permutation(np.unique(indices))
    members = members[sort_rows_by_class(labels[members])]
    positions, member_labels = np.arange(len(members)), labels[members]
    starts, sizes = member_labels.searchsorted(member_labels), np.bincount(member_labels)
    blocks = np.cumsum((positions - starts) % MAX_BLOCK_ROWS == 0) - 1
    projected = (rows[members] @ axes[:MAX_SEARCH_RANK].T).astype(np.float64)

    near = find_targets(projected, blocks, N_PARTNERS, 1)[1].T

    random = starts + generator.integers(sizes[member_labels], size=near.shape)
    partners = np.zeros((2 * N_PARTNERS, len(rows)), np.intp)
    partners[:, members] = members[np.vstack([np.where(near < 0, positions, near), random])]
    return partners


def iterate_noisy_batches(
    rows: Array,
    folds: list[TrainingFold],
    n_steps: int,
    batch_size: int,
    noise_level: float,
    generator: np.random.Generator,
) -> Iterator[tuple[Array, Array]]:
    """Yield row indices, shape (n_folds, batch_size), and those rows with noise."""
    batches = np.stack([_draw_batches(f.indices, n_steps, batch_size, generator) for f in folds], 1)
    partners = np.stack([fold.partners for fold in folds]).ravel()
    fold_offsets = 2 * N_PARTNERS * len(rows) * np.arange(len(folds))[:, None, None]
    choices = generator.integers(N_PARTNERS, size=(n_steps, 4)) + N_PARTNERS * np.array(
        [0, 0, 1, 1]
    )
    # A noisy row is a combination of four partners and the row itself, with coefficients of sum 1.
    factors = generator.standard_normal((N_COEFFICIENT_ROWS + batch_size, 1, 4), np.float32)
    factors *= noise_level * PARTNER_WEIGHTS
    coefficients = np.concatenate([factors, 1 - factors.sum(axis=2, keepdims=True)], axis=2)
    starts = generator.integers(N_COEFFICIENT_ROWS, size=n_steps).tolist()
    for batch, offsets, start in zip(batches[..., None], len(rows) * choices, starts):
        sources = np.concatenate([partners.take(fold_offsets + offsets + batch), batch], axis=2)
        noisy_rows = coefficients[start : start + batch_size] @ rows.take(sources, axis=0)
        yield batch[..., 0], noisy_rows[:, :, 0]


def _draw_batches(
    indices: Array, n_steps: int, batch_size: int, generator: np.random.Generator
) -> Array:
    """Return (n_steps, batch_size) row indices, from one permutation of `indices` per epoch."""
    n_epochs = n_steps * batch_size // len(indices) + 1
    epochs = generator.permuted(np.tile(indices, (n_epochs, 1)), axis=1)
    return epochs.ravel()[: n_steps * batch_size].reshape(n_steps, batch_size)
