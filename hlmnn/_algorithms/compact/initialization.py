"""Starting values: discriminant axes for the projection, and training rows for the prototypes."""

import numpy as np

from ..._types import Array
from ..common.grouping import sort_rows_by_class
from .augmentation import TrainingFold
from .training import Parameters

MAX_RANK = 128
MAX_PRINCIPAL_AXES = 256
WHITENING_SHRINKAGE = 0.1  # of the mean variance
MIN_BETWEEN_CLASS_SHARE = 0.02  # orders the axes that do not separate the class means
NEAREST_SQUARED_DISTANCE = 3.0  # the kernel is neither saturated nor flat at this distance
MAX_SCALING_ROWS = 256
MAX_DEVIATION = (
    8.0  # of a coordinate; keeps the step of 8-bit prototypes well below the kernel's width
)


def compute_class_means(rows: Array, labels: Array) -> Array:
    """Return the mean of each row's class, with the shape of `rows`."""
    sums = np.zeros((labels.max() + 1, rows.shape[1]), rows.dtype)
    np.add.at(sums, labels, rows)
    return (sums / np.bincount(labels).clip(1)[:, None].astype(rows.dtype))[labels]


def compute_discriminant_axes(rows: Array, labels: Array, training_indices: list[Array]) -> Array:
    """Return each fold's regularized discriminant axes, best first: (n_folds, rank, n_features)."""
    if len(rows) > rows.shape[1]:
        squares, axes = np.linalg.eigh(rows.T @ rows)
    else:
        squares, row_axes = np.linalg.eigh(rows @ rows.T)
        axes = rows.T @ row_axes / np.sqrt(squares.clip(1e-3))
    variances = squares[-MAX_PRINCIPAL_AXES:].clip(0) / len(rows)
    shrunk_variances = variances + WHITENING_SHRINKAGE * variances.mean() + 1e-6
    whitening = axes[:, -MAX_PRINCIPAL_AXES:] / np.sqrt(shrunk_variances)
    whitened = rows @ whitening
    floor = np.diag(MIN_BETWEEN_CLASS_SHARE * variances / shrunk_variances)
    fold_axes = []
    for indices in training_indices:
        means = compute_class_means(whitened[indices], labels[indices])
        shares, rotation = np.linalg.eigh(means.T @ means / len(indices) + floor)
        lengths = shares.clip(0) ** 0.25 / np.sqrt(1.1 - shares.clip(0, 1))
        fold_axes.append((whitening @ rotation * lengths).T[::-1][:MAX_RANK])
    return np.stack(fold_axes)


def allocate_prototypes(class_sizes: Array, n_prototypes: int) -> Array:
    """Return sorted labels: one for each class, and the others in proportion to sqrt(size - 1)."""
    cumulative = np.cumsum(np.sqrt(class_sizes - 1) + 1e-9)
    ends = np.rint(cumulative / cumulative[-1] * (n_prototypes - len(class_sizes)))
    counts = np.diff(ends, prepend=0).astype(np.intp) + 1
    return np.repeat(np.arange(len(class_sizes)), counts)


def initialize_parameters(
    rows: Array,
    labels: Array,
    folds: list[TrainingFold],
    rank: int,
    n_prototypes: int,
    generator: np.random.Generator,
) -> Parameters:
    """Place the prototypes on random training rows of their classes, and scale both arrays."""
    class_sizes = np.bincount(labels)
    prototype_labels = allocate_prototypes(class_sizes, n_prototypes)
    index_in_class = np.arange(n_prototypes) - prototype_labels.searchsorted(prototype_labels)
    scaled_projections, scaled_prototypes = [], []
    for indices, axes, _ in folds:
        projection = axes[:rank]
        shuffled = generator.permutation(np.unique(indices))
        by_class = shuffled[sort_rows_by_class(labels[shuffled])]
        sizes = np.bincount(labels[by_class], minlength=len(class_sizes))
        starts = np.cumsum(sizes) - sizes
        positions = starts[prototype_labels] + index_in_class % sizes[prototype_labels].clip(1)
        # A class that the fold holds out entirely starts from another class's row.
        prototypes = rows[by_class.take(positions, mode="clip")] @ projection.T
        sample = rows[generator.choice(indices, MAX_SCALING_ROWS)] @ projection.T
        scale = _select_scale(sample, prototypes)
        scaled_projections.append(scale * projection)
        scaled_prototypes.append(scale * prototypes)
    return Parameters(np.stack(scaled_projections), np.stack(scaled_prototypes), prototype_labels)


def _select_scale(sample: Array, prototypes: Array) -> float:
    """Scale by the three nearest prototypes. On discrete data, those at distance 0 do not count."""
    norms = np.vecdot(sample, sample)[:, None] + np.vecdot(prototypes, prototypes)
    distances = norms - 2 * (sample @ prototypes.T)
    nearest = np.sort(np.where(distances > 1e-5 * norms, distances, np.inf), axis=1)[:, :3]
    nearest = nearest[np.isfinite(nearest)]
    return min(
        (NEAREST_SQUARED_DISTANCE / max(float(nearest.mean()), 1e-6)) ** 0.5 if len(nearest) else 1,
        MAX_DEVIATION / max(float(sample.std(axis=0).max()), 1e-6),
    )
