"""The limit on OpenBLAS's threads, and the products that are divided by rows under it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import hlmnn
from hlmnn._kernels.blas import limit_blas_threads, multiply_rows, multiply_transposed_rows


@pytest.fixture
def get_blas_thread_count():
    """Give NumPy's OpenBLAS three threads, and read its count through an independent library."""
    controller = pytest.importorskip("threadpoolctl").ThreadpoolController()
    openblas = controller.select(internal_api="openblas")
    if not openblas.info():
        pytest.skip("NumPy does not use OpenBLAS")
    with openblas.limit(limits=3):
        yield lambda: min(library["num_threads"] for library in openblas.info())


def test_setting_returns_when_the_last_of_overlapping_limits_ends(get_blas_thread_count):
    first, second = limit_blas_threads(), limit_blas_threads()
    first.__enter__()
    with second:
        first.__exit__(None, None, None)
        assert get_blas_thread_count() == 1
    assert get_blas_thread_count() == 3
    with limit_blas_threads(False):
        assert get_blas_thread_count() == 3


def test_interrupted_fit_restores_the_setting(get_blas_thread_count):
    counts = []

    def interrupt(fraction, message):
        counts.append(get_blas_thread_count())
        if fraction > 0.1:
            raise KeyboardInterrupt

    X = np.random.default_rng(0).normal(size=(200, 4))
    with pytest.raises(KeyboardInterrupt):
        hlmnn.HLMNN(n_threads=2).fit(X, X[:, 0] > 0, progress=interrupt)
    assert set(counts) == {1}
    assert get_blas_thread_count() == 3


@pytest.mark.parametrize("is_limited", [False, True])
@pytest.mark.parametrize("shape", [(5, 3, 2), (2621, 10, 10), (3001, 90, 80)], ids=str)
def test_products_match_matmul_for_any_thread_count(shape, is_limited):
    n_rows, n_features, n_outputs = shape
    normal = np.random.default_rng(0).normal
    rows, matrix = normal(size=(n_rows, n_features)), normal(size=(n_features, n_outputs))
    points = rows @ matrix
    with limit_blas_threads(is_limited):
        assert_allclose(multiply_rows(rows, matrix, 2), points, atol=1e-10)
        product = multiply_transposed_rows(rows, points, 3)
        assert_array_equal(multiply_transposed_rows(rows, points, 1), product)
    assert_allclose(product, rows.T @ points, atol=1e-8)
