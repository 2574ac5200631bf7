"""The impostor, pair and hinge kernels of LMNN."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.shapes import SHAPES, make_rows_and_queries, parametrize_shapes

from hlmnn._kernels.protocols import Smoothing


@parametrize_shapes
def test_impostor_scan_matches_oracle(kernels, n_threads, shape):
    X = np.vstack(make_rows_and_queries(shape))
    generator = np.random.default_rng(1)
    labels = np.sort(generator.integers(4, size=len(X)))
    distances = oracles.compute_squared_distances(X, X)
    radii = generator.random(len(X)) * np.median(distances)
    is_impostor = (labels[:, None] < labels) & (distances <= np.maximum(radii[:, None], radii))
    class_ends = np.searchsorted(labels, labels, "right").astype(np.int32)
    scan, split_index = kernels.ImpostorScan(X, radii, class_ends, n_threads), len(X) // 3
    actual = np.vstack(
        [scan.find_pairs(0, split_index, 10**6), scan.find_pairs(split_index, len(X), 10**6)]
    )
    assert sorted(actual.tolist()) == np.argwhere(is_impostor).tolist()
    if is_impostor.any():
        assert scan.find_pairs(0, len(X), is_impostor.sum() - 1) is None


@pytest.mark.parametrize("shape", [*SHAPES, (20, 139, 5)], ids=str)
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-12), (np.float32, 1e-5)])
def test_pair_distances_and_differences_match_definitions(
    kernels, n_threads, shape, dtype, tolerance
):
    X, generator = np.vstack(make_rows_and_queries(shape)).astype(dtype), np.random.default_rng(2)
    pairs = generator.integers(len(X), size=(101, 2), dtype=np.int32)
    differences = X[pairs[:, 0]].astype(np.float64) - X[pairs[:, 1]]
    distances = kernels.compute_pair_distances(X, pairs, n_threads)
    assert_allclose(distances, (differences**2).sum(axis=1), rtol=tolerance)

    weights, expected = generator.normal(size=101), np.zeros(X.shape)
    for (first, second), term in zip(pairs, weights[:, None] * differences):
        expected[first] += term
        expected[second] -= term
    actual = kernels.sum_pair_differences(X, pairs, weights)
    assert actual.dtype == dtype
    assert_allclose(actual, expected, atol=tolerance * (1 + np.abs(expected).max()))


@pytest.mark.parametrize("k", [1, 3, 8, 9])
@pytest.mark.parametrize("smoothing", [(0, 0, 1), (0, 0.4, 1), (0.3, 0.5, 3)])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_hinge_sums_and_slopes_match_definition(kernels, k, smoothing, is_weighted):
    generator, (offset, width, degree) = np.random.default_rng(k), smoothing
    n_rows, n_pairs = 20, 600
    row_indices = np.repeat(np.arange(n_rows), k)
    target_indices = np.where(generator.random(n_rows * k) < 0.8, row_indices + 100, row_indices)
    impostor_pairs = generator.integers(n_rows, size=(n_pairs, 2))
    pairs = np.vstack([np.column_stack([row_indices, target_indices]), impostor_pairs])
    distances = generator.random(len(pairs)) * np.repeat([1, 3], [n_rows * k, n_pairs])
    weights = generator.random(n_pairs) if is_weighted else np.ones(n_pairs)

    expected_sums, expected_slopes = np.zeros(4), np.zeros((n_rows, n_rows + 100))
    for pair, distance, weight in zip(impostor_pairs, distances[n_rows * k :], weights):
        for index in [row * k + j for row in pair for j in range(k)]:
            if row_indices[index] != target_indices[index]:
                excess = 1 + distances[index] - distance
                ramp = np.clip((excess + offset) / width, 0, 1) if width else float(excess > 0)
                slope = ramp**degree
                integral = width * ramp * slope / (degree + 1) + max(excess + offset - width, 0)
                terms = max(excess, 0), integral, slope, slope * (1 - slope)
                expected_sums += weight * np.array(terms)
                expected_slopes[*pair] -= weight * slope
                expected_slopes[*pairs[index]] += weight * slope

    term = kernels.compute_hinge_loss(
        pairs.astype(np.int32),
        distances,
        weights if is_weighted else None,
        (row_indices != target_indices).reshape(n_rows, k),
        Smoothing(*smoothing),
    )
    actual_slopes = np.zeros_like(expected_slopes)
    np.add.at(actual_slopes, tuple(term.pairs.T), term.slopes)
    assert_allclose(term[:4], expected_sums)
    assert_allclose(actual_slopes, expected_slopes)
    assert_array_equal(term.slopes > 0, np.sort(term.slopes > 0))


@pytest.mark.parametrize("k", [1, 3, 9])
def test_impostor_hinges_match_definition(kernels, n_threads, k):
    generator = np.random.default_rng(k)
    margins, labels = generator.random((40, k)), generator.integers(3, size=40, dtype=np.intp)
    distances, neighbor_labels = (
        np.sort(generator.random(50)),
        generator.integers(3, size=50, dtype=np.intp),
    )
    starts, stops = np.sort(generator.integers(51, size=(2, 40), dtype=np.intp), axis=0)
    weights = generator.random(50)
    expected = [
        sum(
            sum(max(margin - distances[index], 0) for margin in row_margins) * weights[index]
            for index in range(start, stop)
            if neighbor_labels[index] != label
        )
        for row_margins, label, start, stop in zip(margins, labels, starts, stops)
    ]
    neighbors = distances, neighbor_labels, weights
    actual = kernels.sum_impostor_hinges(margins, labels, (starts, stops), neighbors, n_threads)
    assert_array_equal(actual, expected)
