"""LMNN's hinge loss and its gradient, over a list of pairs of rows."""

import numpy as np

from ..._types import Array
from ..protocols import HingeTerm, Smoothing
from .blocks import iterate_blocks


def _compute_pair_differences(rows: Array, pairs: Array) -> Array:
    differences = rows.take(pairs[:, 0], axis=0)
    differences -= rows.take(pairs[:, 1], axis=0)
    return differences


def compute_pair_distances(rows: Array, pairs: Array, n_threads: int | None) -> Array:
    out = np.empty(len(pairs))
    for block in iterate_blocks(len(pairs), 8 * rows.shape[1]):
        differences = _compute_pair_differences(rows, pairs[block])
        np.einsum("ij,ij->i", differences, differences, out=out[block])
    return out


def sum_pair_differences(rows: Array, pairs: Array, weights: Array) -> Array:
    sums, (first, second) = np.empty_like(rows.T, order="C"), pairs.T.astype(np.intp, order="C")
    for column, column_sums in zip(rows.T.astype(np.float64, order="C"), sums):
        terms = weights * (column.take(first) - column.take(second))
        column_sums[:] = np.bincount(first, terms, len(rows))
        column_sums -= np.bincount(second, terms, len(rows))
    return sums.T


def compute_hinge_loss(
    pairs: Array,
    distances: Array,
    weights: Array | None,
    has_target: Array,
    smoothing: Smoothing,
) -> HingeTerm:
    (n_rows, k), (offset, width, degree) = has_target.shape, smoothing
    target_pairs, pairs = pairs[: n_rows * k], pairs[n_rows * k :]
    margins = (1 + offset + distances[: n_rows * k]) * has_target.ravel()
    margins, distances = margins.reshape(n_rows, k).T.copy(), distances[n_rows * k :]
    radii = margins.max(axis=0)
    active = np.flatnonzero(distances < np.maximum(*radii.take(pairs.T)))
    pairs, distances = pairs.take(active, axis=0), distances.take(active)
    weights = np.ones(len(pairs)) if weights is None else weights.take(active)

    pair_slopes, target_slopes = np.zeros(len(pairs)), np.zeros((k, n_rows))
    loss = smoothed_loss = slope_variance = 0.0
    for row_indices in pairs.T.astype(np.intp, order="C"):
        for margin, slope_sums in zip(margins, target_slopes):
            excess = np.maximum(margin.take(row_indices) - distances, 0)
            ramp = np.minimum(excess, width) / width if width else np.sign(excess)
            unit_slopes = ramp if degree == 1 else ramp * ramp * ramp
            slopes = unit_slopes * weights
            loss += np.einsum("i,i", weights, np.maximum(excess - offset, 0))
            smoothed_loss += np.einsum("i,i", slopes, excess - width * degree / (degree + 1) * ramp)
            slope_variance += np.einsum("i,i", slopes, 1 - unit_slopes)
            pair_slopes += slopes
            slope_sums += np.bincount(row_indices, slopes, n_rows)
    is_active = target_slopes.T.ravel() > 0
    return HingeTerm(
        float(loss),
        float(smoothed_loss),
        float(pair_slopes.sum()),
        float(slope_variance),
        np.concatenate([pairs, target_pairs[is_active]]),
        np.concatenate([-pair_slopes, target_slopes.T.ravel()[is_active]]),
    )


def sum_impostor_hinges(
    margins: Array,
    labels: Array,
    ranges: tuple[Array, Array],
    neighbors: tuple[Array, Array, Array],
    n_threads: int | None,
) -> Array:
    (begin, end), (distances, neighbor_labels, weights) = ranges, neighbors
    out, lengths = np.empty(len(labels)), end - begin
    for block in iterate_blocks(len(labels), int(lengths.max(initial=0))):
        sizes = lengths[block]
        row = np.repeat(np.arange(len(sizes)), sizes)
        neighbor = np.arange(len(row)) + (end[block] - np.cumsum(sizes))[row]
        losses = sum(
            np.maximum(margin[row] - distances[neighbor], 0) for margin in margins[block].T
        )
        is_impostor = neighbor_labels[neighbor] != labels[block][row]
        out[block] = np.bincount(row, losses * weights[neighbor] * is_impostor, len(sizes))
    return out
