"""One model used from several threads, or after a fork."""

import copy
import multiprocessing
from concurrent.futures import ThreadPoolExecutor

import pytest
from numpy.testing import assert_array_equal
from support.datasets import make_blobs
from support.estimators import CLASSIFIERS, parametrize_estimators

import hlmnn


@parametrize_estimators(CLASSIFIERS)
def test_concurrent_first_predictions_are_correct(make_estimator):
    X, y = make_blobs(3000, 5)
    model = make_estimator().fit(X[:500], y[:500])
    expected = copy.deepcopy(model).predict(X)  # leaves the indexes of `model` unbuilt
    with ThreadPoolExecutor(8) as pool:
        for labels in pool.map(model.predict, [X] * 8):
            assert_array_equal(labels, expected)


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_forked_child_predicts_and_fits():
    X, y = make_blobs(4000, 12)
    model = hlmnn.HLMNN(n_threads=2).fit(X[:1000], y[:1000])
    expected = model.predict(X)

    def predict_and_fit():
        assert_array_equal(model.predict(X), expected)
        assert hlmnn.LMNN(n_threads=2).fit(X, y).converged_

    child = multiprocessing.get_context("fork").Process(target=predict_and_fit, daemon=True)
    child.start()
    child.join(60)
    assert child.exitcode == 0
