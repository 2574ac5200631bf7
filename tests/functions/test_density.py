"""knn_log_density."""

import math

import numpy as np
from numpy.testing import assert_allclose

import hlmnn


def test_density_matches_closed_form(backends):
    X = [[0.0, 0], [3, 0], [0, 4], [0, 4]]
    assert_allclose(hlmnn.knn_log_density(X, [[0, 0]], 2), np.log([2 / (4 * math.pi * 9)]))
    expected = [-np.log(3 * math.pi * 9)] * 2 + [np.inf] * 2
    assert_allclose(hlmnn.knn_log_density(X, None, 1), expected)


def test_density_converges_on_gaussian():
    generator = np.random.default_rng(0)
    queries = generator.normal(size=(200, 3)) / 2
    expected = -np.square(queries).sum(axis=1) / 2 - 1.5 * np.log(2 * np.pi)
    errors = [
        np.abs(hlmnn.knn_log_density(generator.normal(size=(n_rows, 3)), queries) - expected).mean()
        for n_rows in (100, 3000, 90_000)
    ]
    assert errors[0] > errors[1] > errors[2] < 0.06
