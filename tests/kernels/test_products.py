"""Projection, distance matrices and the magnitude scan."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.shapes import make_rows_and_queries, parametrize_shapes

import hlmnn


@parametrize_shapes
def test_projection_equals_ordered_unfused_sum(kernels, n_threads, shape):
    matrix, rows = make_rows_and_queries(shape)
    project, expected = kernels.Projector(matrix), oracles.project_rows(rows, matrix)
    assert_array_equal(project(rows, n_threads), expected)
    padded = project(rows, n_threads, len(matrix) + 3)
    assert_array_equal(padded, np.pad(expected, ((0, 0), (0, 3))))


@pytest.mark.parametrize("size", [1, 7, 31, 32, 33, 100])
def test_largest_magnitude_is_found_at_every_index(kernels, size):
    assert kernels.compute_max_abs(np.empty((0, size))) == 0
    for value, expected in (-5, 5), (4, 4), (np.nan, np.inf), (-np.inf, np.inf):
        for index in range(size):
            values = np.linspace(-1, 1, size)
            values[index] = value
            assert kernels.compute_max_abs(values) == expected


@parametrize_shapes
@pytest.mark.parametrize("squared", [False, True])
def test_distance_matrix_matches_oracle(kernels, n_threads, shape, squared):
    X, queries = make_rows_and_queries(shape)
    queries[0] = X[-1]
    actual = hlmnn.pairwise_distances(queries, X, squared=squared, n_threads=n_threads)
    expected = oracles.compute_squared_distances(queries, X) ** (1 if squared else 0.5)
    assert_allclose(actual, expected, rtol=1e-10)


@pytest.mark.parametrize("value", [-1.5, 2.5, np.nan, np.inf])
def test_one_value_outside_its_bounds_is_detected(kernels, value):
    rows, lower_bounds, upper_bounds = np.full((3, 11), 2.0), np.full(11, -1.0), np.full(11, 2.0)
    assert kernels.is_within_bounds(rows, lower_bounds, upper_bounds)
    for index in np.ndindex(rows.shape):
        changed = rows.copy()
        changed[index] = value
        assert not kernels.is_within_bounds(changed, lower_bounds, upper_bounds)
