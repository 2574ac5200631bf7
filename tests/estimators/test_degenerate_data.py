"""Rank-deficient features, duplicates, very small classes and outliers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.datasets import make_blobs, split_train_test
from support.estimators import (
    CLASSIFIERS,
    ESTIMATORS,
    METRIC_LEARNERS,
    compute_test_error,
    parametrize_estimators,
)

pytestmark = pytest.mark.usefixtures("backends")
X, y = make_blobs(300, seed=1)
# The published algorithm has neither outlier clipping nor shrinkage.
REGULARIZED_LEARNERS = {
    name: factory for name, factory in METRIC_LEARNERS.items() if "published" not in name
}


@parametrize_estimators(METRIC_LEARNERS)
def test_constant_and_collinear_features_do_not_increase_error(make_estimator):
    model = make_estimator()
    rows = np.column_stack([X, np.full(300, 0.1), X[:, 0], X[:, 1] - X[:, 2]])
    assert compute_test_error(model, rows, y) < compute_test_error(make_estimator(), X, y) + 0.04
    assert np.isfinite(model.components_).all()
    assert not model.components_[:, 4].any()


@parametrize_estimators(METRIC_LEARNERS)
def test_fit_accepts_more_features_than_rows(make_estimator):
    model = make_estimator()
    assert compute_test_error(model, *make_blobs(80, 300, class_separation=0.6)) < 0.05
    assert model.components_.shape == (40, 300)
    assert np.isfinite(model.components_).all()


@parametrize_estimators(REGULARIZED_LEARNERS)
def test_informative_feature_is_found_with_more_features_than_rows(make_estimator):
    labels = np.arange(120) % 3
    rows = np.column_stack([np.random.default_rng(0).normal(size=(120, 80)), labels])
    assert compute_test_error(make_estimator(), rows, labels) == 0


@parametrize_estimators(METRIC_LEARNERS)
@pytest.mark.parametrize("scale", [1e-3, 1, 1e3])
def test_feature_with_zero_within_class_variance_is_used(make_estimator, scale):
    noise, labels = make_blobs(300, class_separation=0)
    rows = np.column_stack([noise, scale * labels])
    assert compute_test_error(make_estimator(), rows, labels) == 0


@parametrize_estimators(CLASSIFIERS)
def test_classes_of_one_to_four_rows_are_retained(make_estimator):
    rows, labels = X.copy(), y.copy()
    labels[:10] = [5, 6, 6, 7, 7, 7, 8, 8, 8, 8]
    rows[:10] += 30 * np.eye(4)[labels[:10] - 5]
    model = make_estimator().fit(rows, labels)
    assert model.classes_.tolist() == [0, 1, 2, 5, 6, 7, 8]
    assert_array_equal(model.predict(rows[1:10]), labels[1:10])


@parametrize_estimators(METRIC_LEARNERS)
@pytest.mark.parametrize("class_separation", [30, 1e6])
def test_metric_does_not_collapse_without_impostors(make_estimator, class_separation):
    assert compute_test_error(make_estimator(), *make_blobs(200, 4, 4, class_separation)) == 0


@parametrize_estimators(METRIC_LEARNERS)
def test_duplicates_with_conflicting_labels_preserve_accuracy(make_estimator):
    X_train, y_train, X_test, y_test = split_train_test(X, y)
    rows = np.vstack([X_train, X_train[:10]])
    labels = np.concatenate([y_train, (y_train[:10] + 1) % 3])
    reference_score = make_estimator().fit(X_train, y_train).score(X_test, y_test)
    assert make_estimator().fit(rows, labels).score(X_test, y_test) > reference_score - 0.08


@parametrize_estimators(CLASSIFIERS)
def test_identical_rows_give_finite_probabilities(make_estimator):
    model = make_estimator().fit(np.full((30, 2), 0.1), y[:30])
    assert np.isfinite(model.predict_proba([[0.1, 0.1], [5, 5]])).all()


@parametrize_estimators(ESTIMATORS)
def test_outlier_row_gives_finite_predictions(make_estimator):
    rows = X.copy()
    rows[0] += 1e12
    model = make_estimator().fit(rows, y)
    assert len(set(model.predict(X))) > 1
    assert np.isfinite(getattr(model, "predict_proba", model.predict)(rows)).all()


@parametrize_estimators(REGULARIZED_LEARNERS)
@pytest.mark.parametrize("outlier", [-999, 1e12])
def test_outlier_preserves_informative_feature(make_estimator, outlier):
    labels = np.arange(600) % 2
    rows = np.random.default_rng(0).normal(size=(600, 4))
    rows[:, 0] += 6 * labels
    rows[0, 0] = outlier
    assert compute_test_error(make_estimator(), rows, labels) < 0.02
