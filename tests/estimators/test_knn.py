"""KNN's vote, weights and projection."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs, make_grid

import hlmnn


@pytest.mark.parametrize("algorithm", ["auto", "brute", "kd_tree"])
@pytest.mark.parametrize("k", [1, 2, 4])
def test_votes_and_neighbors_match_oracle_with_ties(backends, algorithm, k):
    (X, y), (queries, _) = make_grid(), make_grid(seed=1)
    model = hlmnn.KNN(k, algorithm=algorithm).fit(X, y)
    expected_labels, expected_probabilities = oracles.vote_knn(X, y, queries, k)
    assert_array_equal(model.predict(queries), expected_labels)
    assert_allclose(model.predict_proba(queries), expected_probabilities)
    assert_array_equal(
        model.kneighbors(return_distance=False), oracles.find_neighbors(X, None, k)[1]
    )


def test_distance_weights_match_closed_form():
    model = hlmnn.KNN(3, weights="distance").fit([[0], [0], [4], [5], [1]], list("abccd"))
    assert_allclose(model.predict_proba([[3]]), [[0, 0, 0.75, 0.25]])
    assert_allclose(model.predict_proba([[0]]), [[0.5, 0.5, 0, 0]])
    assert model.predict([[0], [1.1]]).tolist() == ["a", "d"]


@pytest.mark.parametrize("estimator_class", [hlmnn.KNN, hlmnn.ENN, hlmnn.BoostedPrototypes])
def test_projection_is_copied_and_applied_to_rows_and_queries(estimator_class):
    (X, y), L = make_blobs(), np.random.default_rng(0).normal(size=(2, 4))
    Z, model = oracles.project_rows(X, L), estimator_class(projection=L).fit(X[:80], y[:80])
    L[:] = 0
    assert_array_equal(model.predict(X), estimator_class().fit(Z[:80], y[:80]).predict(Z))
    with pytest.raises(ValueError, match=r"projection must have shape \(n_components, 4\)"):
        estimator_class(projection=L.T).fit(X, y)


def test_parameters_set_after_fit_are_applied_and_validated():
    X, y = make_blobs()
    model = hlmnn.KNN(1).fit(X, y)
    assert model.score(X, y) == 1
    model.n_neighbors = 9
    assert_array_equal(model.predict(X), oracles.predict_knn(X, y, X, 9))
    model.n_neighbors = 0
    with pytest.raises(ValueError, match="n_neighbors"):
        model.predict(X)
