"""The default HLMNN's votes: accuracy, calibration, reports and size."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs, split_train_test
from support.estimators import load_from_bytes, save_to_bytes

from hlmnn import HLMNN
from hlmnn._algorithms.decision import kernel_ridge


def make_threshold_rule(n_rows, seed=0):
    """Two of ten columns decide the class, by thresholds."""
    X = np.random.default_rng(seed).normal(size=(n_rows, 10))
    return X, ((X[:, 2] > -0.5) & (X[:, 7] < 0.6)).astype(int)


@pytest.fixture(scope="module")
def threshold_model():
    return HLMNN().fit(*make_threshold_rule(400))


def test_binned_vote_learns_thresholds_among_noise_columns(threshold_model):
    assert threshold_model.vote_weights_["binned"] > 0.5
    assert threshold_model.score(*make_threshold_rule(2000, seed=1)) > 0.96
    assert 0 < threshold_model.out_of_fold_error_ < 0.06


def test_scores_match_kernel_ridge_formula(threshold_model):
    (X, y), queries = make_threshold_rule(400), make_threshold_rule(20, seed=1)[0]
    model = threshold_model._stack.binned
    ramps = model.metric.scaled_ramps
    points, query_points = (
        np.clip(rows[:, ramps.columns], ramps.lower, ramps.upper) * ramps.scales
        for rows in (X, queries)
    )
    kernel, query_kernel = (
        1 / (1 + oracles.compute_squared_distances(rows, points)) for rows in (points, query_points)
    )
    system = kernel + (model.ridge + kernel_ridge.JITTER) * np.eye(400)
    expected = y.mean() + query_kernel @ np.linalg.solve(system, y - y.mean())
    vote = threshold_model._decision_rule._weighted_votes[-1][1]
    assert_allclose(vote.compute_scores(queries)[:, 1], expected, atol=5e-3)


def test_explained_rows_are_near_in_the_columns_that_matter(threshold_model):
    (X, y), queries = make_threshold_rule(400), make_threshold_rule(40, seed=1)[0]
    differences = []
    for query, explanation in zip(queries, threshold_model.explain(queries)):
        assert set(y[explanation.rows]) == {explanation.label}
        differences.append(np.abs(X[explanation.rows[0]] - query))
    assert set(np.argsort(np.median(differences, axis=0))[:2]) == {2, 7}


def test_importances_and_summary_name_input_columns():
    X, y = make_threshold_rule(200)
    frame = pd.DataFrame(
        {"noise": X[:, 0], "size": X[:, 2], "kind": np.where(X[:, 7] < 0.6, "a", "b")}
    )
    model = HLMNN().fit(frame, y)
    assert model.feature_importances_.sum() == pytest.approx(1)
    assert model.feature_importances_[0] < 0.05
    summary = model.summary()
    assert all(name in summary for name in ("size (", "kind (", *model.vote_weights_))
    assert f"{model.out_of_fold_error_:.1%}" in summary


def test_confidence_on_random_labels_is_near_chance():
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(400, 50)), generator.integers(2, size=200)
    model = HLMNN().fit(X[:200].repeat(10, axis=0), y.repeat(10))
    assert model.predict_proba(X[200:]).max(axis=1).mean() < 0.6


def test_probabilities_of_discrete_rows_are_their_class_shares():
    generator = np.random.default_rng(0)
    X = generator.integers(2, size=(2000, 3))
    parity = X.sum(axis=1) % 2
    model = HLMNN().fit(X, parity ^ (generator.random(2000) < 0.1))
    assert_allclose(model.predict_proba(X)[np.arange(2000), parity], 0.9, atol=0.08)


def test_single_values_of_a_column_are_resolved_with_bounded_centers(monkeypatch):
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT_ROWS", 256)
    monkeypatch.setattr(kernel_ridge, "N_CENTERS", 256)
    X = np.random.default_rng(0).normal(size=(3000, 5))
    X[:, 0] = np.arange(3000) % 9
    X, y, X_test, y_test = split_train_test(X, X[:, 0] % 2)
    model = HLMNN().fit(X, y)
    assert len(model._stack.binned.centers) == 256
    assert model.score(X_test, y_test) > 0.99


def test_kernel_votes_follow_added_and_removed_rows():
    X, y = make_threshold_rule(300)
    model, queries = HLMNN().fit(X, y), X[:50] + 0.05
    expected = model.predict_proba(queries)
    model.add_samples(queries.repeat(20, axis=0), (1 - expected.argmax(axis=1)).repeat(20))
    assert np.mean(model.predict(queries) != expected.argmax(axis=1)) > 0.6
    model.remove_samples(range(300, 1300))
    assert_array_equal(model.predict_proba(queries), expected)


def test_file_size_is_linear_in_the_classes():
    X, y = make_blobs(3000, 4, 1000, class_separation=20)
    model = HLMNN().fit(X, y)
    content = save_to_bytes(model)
    assert len(content) < 2 * X.nbytes + 50_000
    assert model.vote_weights_["hierarchy"] == 1
    assert model.overlap_.shape == (len(set(y)),) * 2
    assert np.mean(load_from_bytes(content).predict(X + 0.01) == y) > 0.9


@pytest.mark.parametrize("method", ["pairs", "clusters"])
def test_progress_rises_to_1(method):
    fractions = []
    HLMNN(method=method).fit(*make_blobs(), progress=lambda share, _: fractions.append(share))
    assert fractions == sorted(fractions)
    assert 0 < fractions[0] < fractions[-1] == 1
