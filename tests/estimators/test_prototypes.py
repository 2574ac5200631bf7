"""BoostedPrototypes."""

import data
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import oracles
from support.datasets import make_blobs

import hlmnn


@pytest.mark.needs_data
@pytest.mark.parametrize("name", ["segment", "satimage"])
def test_error_is_close_to_knn_with_quarter_of_rows(name):
    errors = []
    for X, y, X_test, y_test in map(data.standardize_split, data.load_suite_splits(name, 2)):
        model = hlmnn.BoostedPrototypes().fit(X, y)
        n_prototypes = len(model.prototypes_)
        assert n_prototypes <= len(X) / 4
        baselines = hlmnn.KNN().fit(X, y), hlmnn.KNN(1).fit(X[:n_prototypes], y[:n_prototypes])
        errors.append([1 - fitted.score(X_test, y_test) for fitted in (model, *baselines)])
    prototype_error, knn_error, subset_error = np.mean(errors, axis=0)
    assert prototype_error <= knn_error + 0.02
    assert prototype_error < subset_error


@pytest.mark.parametrize("budget", [3, 4, 17, 1000])
def test_prototype_count_is_within_budget(backends, budget):
    X, y = make_blobs(300)
    model = hlmnn.BoostedPrototypes(budget).fit(X, y)
    assert len(model.prototypes_) <= budget
    assert set(model.prototype_labels_) == {0, 1, 2}
    expected = oracles.predict_knn(model.prototypes_, model.prototype_labels_, X, 1)
    assert_array_equal(model.predict(X), expected)


def test_budget_below_class_count_raises():
    with pytest.raises(ValueError, match="3 classes"):
        hlmnn.BoostedPrototypes(2).fit(*make_blobs())


def test_boosting_rounds_reduce_training_error():
    X, y = make_blobs(600, class_separation=0.7)
    single_round = hlmnn.BoostedPrototypes(target_accuracy=0).fit(X, y)
    assert single_round.n_rounds_ == 1
    assert hlmnn.BoostedPrototypes().fit(X, y).score(X, y) > single_round.score(X, y)


@pytest.mark.parametrize("make_state", [np.random.default_rng, np.random.RandomState, int])
def test_random_state_determines_prototypes(make_state):
    X, y = make_blobs(400)
    first, same_seed, other_seed = (
        hlmnn.BoostedPrototypes(random_state=make_state(seed)).fit(X, y).prototypes_
        for seed in (1, 1, 2)
    )
    assert_array_equal(first, same_seed)
    assert not np.array_equal(first, other_seed)
