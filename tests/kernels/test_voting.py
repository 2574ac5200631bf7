"""The kernels that sort neighbors, weight them and count their votes."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.shapes import make_rows_and_queries, parametrize_shapes

from hlmnn._kernels import numpy_backend


@parametrize_shapes
def test_regression_weights_solve_kernel_ridge_system(kernels, n_threads, shape):
    X, queries = make_rows_and_queries(shape)
    ridges = np.linspace(0.05, 2, len(X))
    for k in {min(k, len(X)) for k in (1, 7, 9, 32)}:
        distances, indices = map(np.ascontiguousarray, oracles.find_neighbors(X, queries, k))
        weights = kernels.compute_regression_weights(X, indices, distances, ridges, n_threads)
        assert_array_equal(
            weights, numpy_backend.compute_regression_weights(X, indices, distances, ridges, 1)
        )
        for actual, nearest, query_distances in zip(weights, indices, distances):
            bandwidth = query_distances.mean()
            neighbor_distances = oracles.compute_squared_distances(X[nearest], X[nearest])
            gram = 1 + bandwidth / (bandwidth + neighbor_distances) + np.diag(ridges[nearest])
            expected = np.linalg.solve(gram, 1 + bandwidth / (bandwidth + query_distances))
            assert_allclose(actual, expected, atol=1e-10)


def test_groups_are_sorted_by_distance_then_index(kernels, n_threads):
    offsets, generator = (
        np.cumsum([0, 0, 1, 5, 128, 129, 0, 400], dtype=np.intp),
        np.random.default_rng(3),
    )
    distances = generator.integers(9, size=offsets[-1]) / 2
    indices = generator.permutation(offsets[-1]).astype(np.intp)
    groups = [slice(start, stop) for start, stop in itertools.pairwise(offsets)]
    expected = [sorted(zip(distances[group], indices[group])) for group in groups]
    kernels.sort_groups(offsets, distances, indices, n_threads)
    assert [list(zip(distances[group], indices[group])) for group in groups] == expected


def test_vote_selects_largest_weight_then_nearest_neighbor(kernels):
    labels, indices = np.array([0, 1, 2, 1]), np.array([[2, 1, 3], [2, 1, 0], [0, 3, 1]])
    assert kernels.select_top_classes(labels, 3, indices, None).tolist() == [1, 2, 1]
    weights = np.array([[2.0, 1, 1], [0.1, 0.2, 0.3], [-1, 3, -5]])
    assert kernels.select_top_classes(labels, 3, indices, weights).tolist() == [2, 0, 0]


@pytest.mark.parametrize("shape", [(1, 1, 1, 1), (15, 3, 4, 2), (16, 9, 7, 3), (700, 40, 403, 19)])
def test_kernel_scores_match_formula_and_numpy_bits(kernels, n_threads, shape):
    (n_centers, n_features, n_queries, n_classes), generator = shape, np.random.default_rng(0)
    centers, queries, coefficients = (
        generator.standard_normal(size, np.float32) / 3
        for size in [(n_centers, n_features), (n_queries, n_features), (n_centers, n_classes)]
    )
    queries[0] = centers[0]
    scorer = kernels.KernelScorer(centers, coefficients)
    scores = scorer(queries, n_threads)
    distances = oracles.compute_squared_distances(queries.astype(float), centers.astype(float))
    assert_allclose(scores, 1 / (1 + distances) @ coefficients, atol=1e-5)
    assert_array_equal(scores, numpy_backend.KernelScorer(centers, coefficients)(queries, 1))
    assert_array_equal(scorer(queries[1:3], 1), scores[1:3])
    assert scorer(queries[:0], 1).shape == (0, n_classes)


@pytest.mark.parametrize(("k", "n_neighbors"), [(1, 2), (3, 3), (3, 4), (4, 5), (4, 6)])
def test_majority_classes_match_definition(kernels, k, n_neighbors):
    generator = np.random.default_rng(k)
    labels = generator.integers(3, size=50).astype(np.intp)
    indices = generator.integers(50, size=(200, n_neighbors)).astype(np.intp)
    distances, expected = np.sort(generator.integers(9, size=indices.shape)).astype(float), []
    for row_labels, row_distances in zip(labels[indices].tolist(), distances):
        row_labels, classes = np.array(row_labels), np.unique(row_labels)
        shares = oracles.compute_vote_shares(row_distances, k)
        totals = [shares[row_labels == label].sum() for label in classes]
        top_class = oracles.select_top_class(totals, classes, row_distances, row_labels)
        n_full_votes = np.sum((row_labels == top_class) & (row_distances < row_distances[k - 1]))
        is_decided = row_distances[-1] > row_distances[k - 1] or 2 * n_full_votes > k
        expected.append(top_class if is_decided else -1)
    classes, n_undecided = kernels.select_majority_classes(labels, 3, distances, indices, k)
    assert classes.tolist() == expected and 0 < n_undecided == expected.count(-1)
