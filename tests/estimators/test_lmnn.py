"""LMNN's parameters, transform and test error."""

import data
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs
from support.estimators import compute_test_error

import hlmnn


@pytest.mark.needs_data
@pytest.mark.parametrize(("name", "n_train"), [("libras", 252), ("orl", 320)])
def test_accuracy_exceeds_knn_with_few_rows_per_feature(name, n_train):
    splits = [data.split_dataset(*data.load_dataset(name), n_train, seed) for seed in range(2)]
    knn_score, lmnn_score = (
        sum(model.fit(X, y).score(X_test, y_test) for X, y, X_test, y_test in splits)
        for model in (hlmnn.KNN(), hlmnn.LMNN())
    )
    assert lmnn_score > knn_score


def test_metric_suppresses_noise_features():
    X, y = make_blobs(400, 2, class_separation=3)
    X = np.hstack([X, 20 * np.random.default_rng(1).normal(size=(400, 4))])
    knn_error = compute_test_error(hlmnn.KNN(), X, y)
    assert compute_test_error(hlmnn.LMNN(n_passes=3), X, y) < knn_error / 3


def test_shrinkage_adds_documented_penalty():
    X, y = make_blobs(60)
    X *= [1, 10, 0.1, 5]
    model = hlmnn.LMNN(shrinkage=0.5, push_weight=2).fit(X, y)
    differences = (X[:, None] - X[model.target_neighbors_]).reshape(-1, 4)
    ridge = 0.5 * np.mean((differences**2).sum(axis=0) / X.var(axis=0)) * X.var(axis=0)
    loss = oracles.compute_lmnn_loss(X, y, model.components_, model.target_neighbors_, 2)
    assert_allclose(model.objective_, loss + ridge @ model.mahalanobis_matrix_.diagonal())
    assert hlmnn.LMNN().fit(X, y).shrinkage_ == pytest.approx(4 * (4 / 60) ** 2)


def test_low_rank_fit_improves_on_truncation():
    X, y = make_blobs(200, 6, 5)
    truncated = hlmnn.LMNN(shrinkage=0).fit(X, y).components_[:2]
    model = hlmnn.LMNN(n_components=2, shrinkage=0).fit(X, y)
    assert model.converged_
    assert model.components_.shape == (2, 6)
    assert model.transform(X).shape == (200, 2)
    targets = model.target_neighbors_
    assert_allclose(model.objective_, oracles.compute_lmnn_loss(X, y, model.components_, targets))
    assert model.objective_ < oracles.compute_lmnn_loss(X, y, truncated, targets)
    with pytest.raises(ValueError, match="n_components = 7"):
        hlmnn.LMNN(n_components=7).fit(X, y)


def test_transform_applies_metric_in_order_of_decreasing_variance():
    X, y = make_blobs(100, 5, 2, class_separation=3)
    model = hlmnn.LMNN().fit(X, y)
    Z = model.transform(X)
    assert_array_equal(Z, oracles.project_rows(X, model.components_))
    assert_allclose(model.components_.T @ model.components_, model.mahalanobis_matrix_)
    assert Z.shape == X.shape
    assert (np.diff(Z.var(axis=0)) <= 0).all()
    assert_array_equal(model.predict(X), oracles.predict_knn(Z, y, Z, 3))


def test_second_pass_selects_targets_under_learned_metric():
    X, y = make_blobs()
    X[:, 0] *= 30
    one_pass, two_passes = hlmnn.LMNN().fit(X, y), hlmnn.LMNN(n_passes=2).fit(X, y)
    expected = oracles.find_target_neighbors(one_pass.transform(X), y, 3)
    assert_array_equal(two_passes.target_neighbors_, expected)
    assert two_passes.objective_ < one_pass.objective_


@pytest.mark.parametrize(
    ("target", "message"),
    [(0, "the row itself"), (4, "another class"), (6, "neither a row"), (-2, "neither a row")],
)
def test_invalid_target_neighbor_raises(target, message):
    targets = np.array([[target], [0], [0], [4], [3], [-1]])
    with pytest.raises(ValueError, match=f"row 0, column 0, which .*{message}"):
        hlmnn.LMNN(1).fit(np.eye(6), [0, 0, 0, 1, 1, 1], target_neighbors=targets)


def test_verbose_logs_to_stderr_and_max_iter_warns(capsys):
    X, y = make_blobs()
    with pytest.warns(hlmnn.ConvergenceWarning, match="max_iter"):
        model = hlmnn.LMNN(max_iter=1, verbose=True).fit(X, y)
    stdout, stderr = capsys.readouterr()
    assert not model.converged_
    assert not stdout
    assert "step 1, objective" in stderr
    assert hlmnn.LMNN().fit(X, y).converged_
    assert capsys.readouterr() == ("", "")
