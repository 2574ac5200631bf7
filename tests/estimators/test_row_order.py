"""Predictions depend on the set of training rows, not on their order or their copies."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import load_breast_cancer
from support import oracles
from support.datasets import draw_dataset, make_grid
from support.estimators import CLASSIFIERS, parametrize_estimators

import hlmnn

# The published method breaks ties between targets by row index, as the paper's LMNN does.
DEFAULT_CLASSIFIERS = {name: make for name, make in CLASSIFIERS.items() if "published" not in name}


@parametrize_estimators(CLASSIFIERS)
def test_discrete_rows_sorted_by_label_predict_the_majority(backends, make_estimator):
    X = np.repeat([[0.0], [1], [0], [1]], [360, 40, 40, 360], axis=0)
    model = make_estimator().fit(X, np.repeat([0, 1], 400))
    assert model.predict([[0], [1]]).tolist() == [0, 1]


@parametrize_estimators(DEFAULT_CLASSIFIERS)
@settings(max_examples=8)
@given(draw_dataset(), st.integers(0, 2**16))
def test_permuting_rows_preserves_probabilities(make_estimator, dataset, seed):
    X, y = dataset
    order, queries = np.random.default_rng(seed).permutation(len(X)), np.vstack([X, X + 0.5])
    expected = make_estimator().fit(X, y).predict_proba(queries)
    assert_array_equal(make_estimator().fit(X[order], y[order]).predict_proba(queries), expected)


@given(draw_dataset(), st.integers(1, 6))
def test_vote_matches_oracle(dataset, k):
    X, y = dataset
    queries, model = np.vstack([X[:5], X[:5] + 0.5]), hlmnn.KNN(k).fit(X, y)
    expected_labels, expected_probabilities = oracles.vote_knn(X, y, queries, k)
    assert_array_equal(model.predict(queries), expected_labels)
    assert_allclose(model.predict_proba(queries), expected_probabilities)


def test_all_equidistant_distinct_rows_share_the_vote(backends):
    model = hlmnn.KNN(1).fit(np.eye(200), np.arange(200) >= 50)
    assert_allclose(model.predict_proba(np.zeros((1, 200))), [[0.25, 0.75]])


def test_distance_weights_are_shared_at_the_kth_distance():
    model = hlmnn.KNN(2, weights="distance").fit([[1], [2], [-2], [-2]], list("abcc"))
    assert_allclose(model.predict_proba([[0]]), [[6 / 9, 1 / 9, 2 / 9]])


def test_energy_rule_matches_oracle_with_duplicates(backends):
    X, y = make_grid(60, 2)
    model = hlmnn.LMNN(decision="energy", shrinkage=0).fit(X, y)
    queries = X[:20] + np.random.default_rng(0).normal(scale=0.3, size=(20, 2))
    Z, targets = model.transform(X), model.target_neighbors_
    expected = [oracles.compute_energies(Z, y, targets, z, 3, 1) for z in model.transform(queries)]
    assert_allclose(
        model._decision_rule.compute_energies(model.transform(queries), 1e12), expected, atol=1e-9
    )


@parametrize_estimators(DEFAULT_CLASSIFIERS)
def test_noisy_labels_on_binary_features_reach_the_bayes_accuracy(make_estimator):
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(2000, 3))
    clean_labels = X.sum(axis=1) % 2
    model = make_estimator().fit(X, clean_labels ^ (generator.random(2000) < 0.1))
    assert model.score(X, clean_labels) == 1


@pytest.mark.parametrize("estimator_class", [hlmnn.LMNN, hlmnn.HLMNN, hlmnn.NCA])
def test_repeating_every_row_preserves_the_metric(estimator_class):
    X, y = load_breast_cancer(return_X_y=True)
    expected = estimator_class().fit(X[::2], y[::2])
    model = estimator_class().fit(np.repeat(X[::2], 4, axis=0), np.repeat(y[::2], 4))
    assert_array_equal(model.components_, expected.components_)
    assert model.score(X[1::2], y[1::2]) > 0.92


def test_paper_objective_counts_copies():
    X, y = make_grid(120, 2)
    X = X + [0.1, 0] * y[:, None]
    model = hlmnn.LMNN(shrinkage=0).fit(X, y)
    assert_array_equal(model.target_neighbors_, oracles.find_target_neighbors(X, y, 3))
    expected = oracles.compute_lmnn_loss(X, y, model.components_, model.target_neighbors_)
    assert model.objective_ == pytest.approx(expected)
