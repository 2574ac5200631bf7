"""The extended nearest neighbor rule."""

import numpy as np
import pytest
from support import oracles
from support.datasets import make_blobs, make_grid, split_train_test

import hlmnn


@pytest.mark.parametrize("make_dataset", [make_blobs, make_grid])
@pytest.mark.parametrize("k", [1, 3])
def test_predictions_match_oracle(backends, make_dataset, k):
    X, y, queries, _ = split_train_test(*make_dataset(60, 2))
    y[:3] = [4, 5, 5]
    expected = [oracles.predict_enn(X, y, query, k) for query in queries]
    assert hlmnn.ENN(k).fit(X, y).predict(queries).tolist() == expected


def test_score_tie_selects_class_of_nearest_row():
    X, y = np.array([[0.0], [1], [10], [11]]), np.array([0, 0, 1, 1])
    queries = np.array([[5.0], [5.5], [6]])
    for rows, labels in (X, y), (X[::-1], y[::-1]):
        expected = [oracles.predict_enn(rows, labels, query, 2) for query in queries]
        assert hlmnn.ENN(2).fit(rows, labels).predict(queries).tolist() == expected


def test_duplicate_rows_yield_one_reverse_match_per_class(backends):
    X, y = np.arange(3000)[:, None] % 2, np.arange(3000) % 3
    rule = hlmnn.ENN().fit(X, y)._decision_rule
    assert len(rule._search.query_row_radii(np.zeros((1, 1)), 3).matches.rows) == 3
