"""Invariance to translation, scaling and class names."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from support.datasets import draw_dataset, make_blobs
from support.estimators import CLASSIFIERS, compute_test_error, parametrize_estimators

import hlmnn

X, y = make_blobs(300, seed=1)
FEATURE_SCALES = np.array([1e12, 1e-12, 1, 1e6])


@parametrize_estimators(CLASSIFIERS)
def test_error_is_invariant_to_translation_and_uniform_scaling(backends, make_estimator):
    expected = compute_test_error(make_estimator(), X, y)
    for rows in X * 1e-12, X * 1e12, X + 1e9, X * 1e-95, X * 1e95:
        assert compute_test_error(make_estimator(), rows, y) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("shrinkage", [0, "auto"])
def test_lmnn_with_fixed_targets_is_invariant_to_feature_scales(backends, shrinkage):
    reference, scaled_rows = hlmnn.LMNN(shrinkage=shrinkage).fit(X, y), X * FEATURE_SCALES
    model = hlmnn.LMNN(shrinkage=shrinkage)
    model.fit(scaled_rows, y, target_neighbors=reference.target_neighbors_)
    assert_allclose(model.objective_, reference.objective_, 0.01)
    assert (model.predict(scaled_rows) == reference.predict(X)).mean() > 0.98


@pytest.mark.parametrize("estimator_class", [hlmnn.HLMNN, hlmnn.NCA])
def test_feature_scales_do_not_increase_error(backends, estimator_class):
    unscaled_error = compute_test_error(estimator_class(), X, y)
    assert compute_test_error(estimator_class(), X * FEATURE_SCALES, y) < unscaled_error + 0.03


@given(draw_dataset(), st.integers(-1000, 1000), st.permutations("vwxyz"))
def test_results_are_invariant_to_translation_and_class_names(dataset, offset, names):
    X, y = (dataset[0] * 64).round() / 64, dataset[1]  # so that adding `offset` is exact
    names, queries = np.array(names), X[::-1] + 0.25
    for model in hlmnn.KNN(), hlmnn.ENN():
        expected = model.fit(X, y).predict(queries)  # exact ties follow the order of the classes
        assert_array_equal(model.fit(X + offset, y).predict(queries + offset), expected)
    order = np.argsort(names[np.unique(y)])
    expected = hlmnn.overlap_ratios(X, y)[np.ix_(order, order)]
    assert_array_equal(hlmnn.overlap_ratios(X + offset, names[y]), expected)
    original, translated = (
        hlmnn.LMNN(shrinkage=0).fit(X, y),
        hlmnn.LMNN(shrinkage=0).fit(X + offset, names[y]),
    )
    assert_array_equal(original.target_neighbors_, translated.target_neighbors_)
    assert original.lower_bound_ <= translated.objective_ + 1e-6
    assert translated.lower_bound_ <= original.objective_ + 1e-6
