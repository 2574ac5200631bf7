"""The brute-force and KD-tree indexes return exactly the oracle's neighbors."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import oracles
from support.shapes import make_rows_and_queries, parametrize_shapes

from hlmnn._search import NeighborSearch, query_knn_within_groups

parametrize_algorithms = pytest.mark.parametrize("algorithm", ["brute", "kd_tree"])


def sort_matches(matches):
    return sorted(zip(*(array.tolist() for array in matches)))


def select_matches(distances, mask):
    return sort_matches((*np.nonzero(mask), distances[mask]))


@parametrize_shapes
@parametrize_algorithms
@pytest.mark.parametrize("has_ties", [False, True])
def test_knn_query_matches_oracle(kernels, n_threads, shape, algorithm, has_ties):
    X, queries = make_rows_and_queries(shape, has_ties)
    search = NeighborSearch(X, n_threads, algorithm, leaf_size=5)
    distances, indices = oracles.find_neighbors(X, queries, len(X))
    for k in {min(k, len(X)) for k in (1, 3, 7, 17, 25, 33, 129, 300)}:
        actual_distances, actual_indices = search.query_knn(queries, k)
        assert_array_equal(actual_distances, distances[:, :k])
        assert_array_equal(actual_indices, indices[:, :k])


@parametrize_shapes
@parametrize_algorithms
@pytest.mark.parametrize("has_ties", [False, True])
def test_query_radii_and_row_radii_match_oracle(kernels, n_threads, shape, algorithm, has_ties):
    X, queries = make_rows_and_queries(shape, has_ties)
    distances = oracles.compute_squared_distances(queries, X)
    query_radii, row_radii = distances[:, len(X) // 2].copy(), distances[len(queries) // 2].copy()
    search = NeighborSearch(X, n_threads, algorithm, row_radii, leaf_size=5)
    expected = select_matches(distances, distances <= query_radii[:, None])
    assert sort_matches(search.query_radius(queries, query_radii)) == expected
    expected = select_matches(distances, distances <= row_radii)
    for k in 0, min(3, len(X)), min(40, len(X)):
        result = search.query_row_radii(queries, k)
        assert sort_matches(result.matches) == expected
        assert_array_equal(result.indices, oracles.find_neighbors(X, queries, k)[1])


@pytest.mark.parametrize("k", [1, 3, 30])
@pytest.mark.parametrize("has_ties", [False, True])
def test_search_within_groups_matches_oracle(kernels, n_threads, has_ties, k):
    generator = np.random.default_rng(k)
    sizes = k + np.array([1, 1, 14, 2, 300, 33, 1, 60, 1])
    labels = np.repeat(np.arange(len(sizes)), sizes)
    X = generator.normal(size=(len(labels), 3)) + 1e4 * (labels[:, None] == 5)
    X = X.round() if has_ties else X
    distances, indices = query_knn_within_groups(X, sizes, k, n_threads)
    assert_array_equal(indices, oracles.find_target_neighbors(X, labels, k))
    expected = np.take_along_axis(oracles.compute_squared_distances(X, X), indices, axis=1)
    assert_array_equal(distances, expected)


ROW_TRANSFORMS = {
    "random order": lambda rows: rows,
    "decreasing distance": lambda rows: rows[np.argsort(-(rows**2).sum(axis=1))],
    "many ties": np.round,
    "all equal": np.ones_like,
    "differences below the keys' precision": lambda rows: 1 + 1e-9 * rows,
}


@parametrize_algorithms
@pytest.mark.parametrize("transform", ROW_TRANSFORMS.values(), ids=list(ROW_TRANSFORMS))
def test_full_candidate_buffer_matches_oracle(kernels, algorithm, transform):
    X, queries = make_rows_and_queries((4000, 3, 5))
    X, queries[0] = transform(X), 0
    search = NeighborSearch(X, 1, algorithm)
    distances, indices = oracles.find_neighbors(X, queries, 1025)
    for k in 1, 24, 25, 32, 33, 100, 1024, 1025:
        actual_distances, actual_indices = search.query_knn(queries, k)
        assert_array_equal(actual_distances, distances[:, :k])
        assert_array_equal(actual_indices, indices[:, :k])


@parametrize_algorithms
@given(st.integers(1, 400), st.integers(1, 5), st.integers(1, 100), st.integers(0, 3), st.data())
def test_any_size_and_leaf_size_matches_oracle(
    kernels, algorithm, n_rows, n_features, leaf_size, decimals, data
):
    X, queries = (rows.round(decimals) for rows in make_rows_and_queries((n_rows, n_features, 9)))
    k = data.draw(st.integers(1, n_rows))
    actual = NeighborSearch(X, 1, algorithm, leaf_size=leaf_size).query_knn(queries, k)
    assert_array_equal(actual, oracles.find_neighbors(X, queries, k))


def test_large_tree_with_reordered_queries_matches_oracle(kernels, n_threads):
    X, queries = make_rows_and_queries((21_000, 2, 1100))
    indices = NeighborSearch(X, n_threads, "kd_tree").query_knn(queries, 2)[1]
    assert_array_equal(indices[::10], oracles.find_neighbors(X, queries[::10], 2)[1])
