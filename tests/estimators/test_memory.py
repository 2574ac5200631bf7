"""Peak memory and leaks. tracemalloc sees NumPy's arrays, and the C kernels allocate nothing."""

import gc
import tracemalloc

import numpy as np
import pytest
from support.datasets import make_blobs
from support.estimators import ESTIMATORS, parametrize_estimators

import hlmnn


@pytest.fixture
def trace_memory():
    tracemalloc.start()
    yield
    tracemalloc.stop()


@parametrize_estimators(ESTIMATORS)
def test_repeated_fit_and_predict_do_not_leak(make_estimator, trace_memory):
    X, y = make_blobs(40, 3)

    def measure_memory_after(n_fits):
        for _ in range(n_fits):
            make_estimator().fit(X, y).predict(X)
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    initial_bytes = measure_memory_after(5)
    assert measure_memory_after(20) - initial_bytes < 20 * 500  # X alone has 960 bytes


@pytest.mark.parametrize("positive_rate", [0.5, 0.99])
def test_peak_memory_is_subquadratic_with_random_labels(backends, trace_memory, positive_rate):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(3000, 6)), generator.random(3000) < positive_rate
    model = hlmnn.LMNN().fit(X, y)
    assert tracemalloc.get_traced_memory()[1] < 8 * 3000**2 / 2
    assert np.linalg.matrix_rank(model.components_) > 3


def test_hlmnn_peak_memory_is_subquadratic_past_exact_solve_limit(trace_memory):
    generator = np.random.default_rng(0)
    X, y = generator.normal(size=(12_000, 6)), generator.random(12_000) < 0.5
    hlmnn.HLMNN().fit(X, y)
    assert tracemalloc.get_traced_memory()[1] < 4 * 12_000**2 / 3
