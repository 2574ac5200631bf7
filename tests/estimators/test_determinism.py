"""Results do not depend on the back end, thread count, batch or global random state."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support.datasets import make_blobs, make_grid
from support.estimators import CLASSIFIERS, ESTIMATORS, parametrize_estimators, save_to_bytes


@parametrize_estimators(CLASSIFIERS)
@pytest.mark.parametrize("make_dataset", [make_blobs, make_grid])
def test_predictions_are_independent_of_backend_threads_and_batch(
    backend_names, select_backend, parallelize_small_jobs, make_estimator, make_dataset
):
    X, y = make_dataset(260)
    model, queries = make_estimator().set_params(n_threads=1).fit(X[:200], y[:200]), X[200:]
    labels, probabilities = model.predict(queries), model.predict_proba(queries)
    neighbors = model.kneighbors(queries)
    parallelize_small_jobs()
    for name in backend_names:
        select_backend(name)
        for n_threads in 3, 1:
            model.set_params(n_threads=n_threads)  # also invalidates the cached indexes
            assert_array_equal(model.predict(queries), labels)
            assert_array_equal(model.predict_proba(queries), probabilities)
            assert_array_equal(model.kneighbors(queries), neighbors)
        assert_array_equal([model.predict(query[None])[0] for query in queries], labels)


@parametrize_estimators(ESTIMATORS)
def test_fit_is_independent_of_thread_count(make_estimator, n_threads):
    X, y = make_blobs(150, 5)
    expected = make_estimator().set_params(n_threads=1).fit(X, y)
    model = make_estimator().set_params(n_threads=n_threads).fit(X, y)
    assert save_to_bytes(model.set_params(n_threads=1)) == save_to_bytes(expected)


@parametrize_estimators(ESTIMATORS)
def test_fit_preserves_global_random_state(make_estimator):
    expected = np.random.get_state()
    make_estimator().fit(*make_blobs())
    assert all(map(np.array_equal, np.random.get_state(), expected))
