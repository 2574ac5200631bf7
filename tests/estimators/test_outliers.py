"""Outliers in queries and in training rows, and features on very different scales."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import oracles
from support.datasets import make_blobs, split_train_test
from support.estimators import CLASSIFIERS, compute_test_error, parametrize_estimators

import hlmnn

ROBUST_CLASSIFIERS = {name: make for name, make in CLASSIFIERS.items() if name != "KNN"}
X, y, QUERIES, QUERY_LABELS = split_train_test(*make_blobs(400, 8, class_separation=2))


def insert_sentinels(rows, share=1.0, value=-999):
    generator, rows = np.random.default_rng(0), rows.copy()
    selected = np.flatnonzero(generator.random(len(rows)) < share)
    rows[selected, generator.integers(rows.shape[1], size=len(selected))] = value
    return rows


@parametrize_estimators(ROBUST_CLASSIFIERS)
@pytest.mark.parametrize("training_share", [0, 0.5])
def test_query_outlier_is_treated_as_missing(make_estimator, training_share):
    model, queries = make_estimator().fit(insert_sentinels(X, training_share), y), QUERIES
    expected = model.predict_proba(insert_sentinels(queries, value=np.nan))
    for value in -999, 1e9:
        assert_array_equal(model.predict_proba(insert_sentinels(queries, value=value)), expected)
    if "clusters" not in model.get_params().values() or not training_share:
        assert model.score(insert_sentinels(queries), QUERY_LABELS) > 0.93


def test_knn_transform_and_kneighbors_keep_outliers():
    queries = insert_sentinels(QUERIES[:30])
    assert_array_equal(
        hlmnn.KNN().fit(X, y).predict(queries), oracles.predict_knn(X, y, queries, 3)
    )
    model = hlmnn.LMNN().fit(X, y)
    Z, projected = (oracles.project_rows(rows, model.components_) for rows in (X, queries))
    assert_array_equal(model.transform(queries), projected)
    assert_array_equal(model.kneighbors(queries)[1], oracles.find_neighbors(Z, projected, 3)[1])


@parametrize_estimators(ROBUST_CLASSIFIERS)
def test_extreme_value_that_identifies_a_class_is_kept(make_estimator):
    rows, labels = X.copy(), y.copy()
    rows[:8, 0], labels[:8] = 9999, 3
    queries = QUERIES[:20].copy()
    queries[:, 0] = 9999
    assert (make_estimator().fit(rows, labels).predict(queries) == 3).all()


@pytest.mark.parametrize("estimator_class", [hlmnn.LMNN, hlmnn.HLMNN])
def test_informative_heavy_tail_is_not_imputed(estimator_class):
    generator = np.random.default_rng(0)
    rows = np.column_stack([generator.lognormal(0, 2, 1200), generator.normal(size=(1200, 2))])
    model = estimator_class().fit(rows[:600], rows[:600, 0] > 5)
    assert model.predict(rows[600:][rows[600:, 0] > 20]).all()


def test_row_that_is_far_in_most_features_is_not_imputed():
    model = hlmnn.LMNN().fit(X, y)
    expected = hlmnn.KNN(projection=model.components_).fit(X, y).predict(1000 * QUERIES)
    assert_array_equal(model.predict(1000 * QUERIES), expected)


@pytest.mark.parametrize("estimator_class", [hlmnn.LMNN, hlmnn.HLMNN])
@pytest.mark.parametrize(("offset", "scale"), [(0, 100), (1.7e9, 1e7)])
def test_large_noise_column_costs_no_more_than_when_standardized(estimator_class, offset, scale):
    rows, labels = make_blobs(600, 4, 30, class_separation=4)
    rows = np.column_stack([rows / rows.std(axis=0), np.random.default_rng(1).normal(size=600)])
    expected = compute_test_error(estimator_class(), rows, labels)
    rows[:, -1] = offset + scale * rows[:, -1]
    assert compute_test_error(estimator_class(), rows, labels) <= expected + 0.02


def test_large_discrete_noise_column_does_not_decide_the_targets():
    rows, labels = make_blobs(300, 4)
    rows = np.column_stack([rows, 1e4 * np.random.default_rng(1).integers(2, size=300)])
    expected = hlmnn.target_neighbors(rows / rows.std(axis=0), labels)
    assert_array_equal(hlmnn.LMNN().fit(rows, labels).target_neighbors_, expected)
