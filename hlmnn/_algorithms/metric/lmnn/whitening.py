"""The coordinates in which LMNN is solved: there its pull term is diagonal, and mostly 1."""

from typing import NamedTuple

import numpy as np

from ...._kernels.blas import multiply_rows
from ...._kernels.centering import compute_upper_median
from ...._types import Array
from ...common.scaling import compute_principal_axes, standardize, standardize_within_classes
from .triplets import Triplets

MAX_AUTO_SHRINKAGE = 4.0
MAX_RELATIVE_DISTANCE = 1e4  # squared, relative to the median; a larger one is an outlier's
MAX_STRETCH = 1e5  # of a direction's squared length, relative to the median direction's
MIN_ACCURATE_PULL = 1e-12  # relative to the largest; smaller eigenvalues are mostly rounding error
MIN_PULL = 1e-18  # replaces a pull of 0, by which the bound would divide


class WhitenedRows(NamedTuple):
    rows: Array  # the centered rows times the transposed basis
    basis: Array
    pull: Array  # the pull term is the sum of `pull` times the metric's diagonal
    shrinkage: float


def _compute_inlier_fraction(distances: Array) -> float:
    """Return the fraction of the sum of `distances` that remains when outliers are clipped."""
    positive = distances[distances > 0]
    if not len(positive):
        return 1.0
    max_distance = MAX_RELATIVE_DISTANCE * compute_upper_median(positive)
    return float(np.minimum(positive, max_distance).sum() / positive.sum())


def whiten_rows(
    rows: Array, class_sizes: Array, triplets: Triplets, shrinkage: float | None
) -> WhitenedRows:
    """Whiten rows that are sorted by class. A `shrinkage` of None is chosen here."""
    standardized, factors = (
        standardize_within_classes(rows, class_sizes) if shrinkage is None else standardize(rows)
    )
    n_features = int(np.count_nonzero(factors)) or 1
    pairs, weights = triplets.target_pairs, triplets.target_weights
    distances = triplets.compute_distances(standardized, pairs)
    if shrinkage is None:
        shrinkage = min(4 * (n_features / len(rows)) ** 2, MAX_AUTO_SHRINKAGE)
        # The ridge grows with the sum of the distances, which one outlier could dominate.
        shrinkage *= _compute_inlier_fraction(distances)
    ridge = shrinkage * np.einsum("i,i", distances, weights) / n_features

    # Whitening by the total scatter first keeps the eigenvalues below accurate.
    squares, axes = compute_principal_axes(standardized)
    if not len(squares):  # all rows are equal
        basis = np.eye(1, len(factors))
        return WhitenedRows(np.zeros((len(rows), 1)), basis, np.full(1, MIN_PULL), shrinkage)
    axes /= np.sqrt(squares + ridge)
    standardized = multiply_rows(standardized, axes, triplets.n_threads)
    ridges = ridge / (squares + ridge)
    scatter = triplets.compute_scatter(standardized, pairs, weights) + np.diag(ridges)
    pull, rotation = np.linalg.eigh(scatter)
    is_small = pull <= MIN_ACCURATE_PULL * max(pull[-1], 1e-3)
    if is_small.any():
        # Measured on their own, these directions keep twice as many digits.
        small_axes = rotation[:, is_small]
        scatter = triplets.compute_scatter(standardized @ small_axes, pairs, weights)
        pull[is_small], small_rotation = np.linalg.eigh(
            scatter + small_axes.T * ridges @ small_axes
        )
        rotation[:, is_small] = small_axes @ small_rotation

    # A direction with little or no pull separates classes at no cost. It stays, but stretching it
    # without limit would leave no step size that suits all directions.
    min_scale = 1 if is_small.all() else compute_upper_median(pull[~is_small]) / MAX_STRETCH
    scales = np.maximum(pull, min_scale)
    rotation /= np.sqrt(scales)
    return WhitenedRows(
        multiply_rows(standardized, rotation, triplets.n_threads),
        (axes @ rotation).T * factors,
        np.maximum(pull / scales, MIN_PULL),
        shrinkage,
    )
