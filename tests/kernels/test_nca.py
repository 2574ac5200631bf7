"""NCA's softmax sums against their definition."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.shapes import make_rows_and_queries, parametrize_shapes

from hlmnn._kernels.c import nca as c_nca
from hlmnn._kernels.numpy_backend import nca as numpy_nca


@parametrize_shapes
@pytest.mark.parametrize("scale", [0.1, 4], ids=["flat", "saturated"])
def test_nca_sums_match_definition(kernels, n_threads, monkeypatch, shape, scale):
    if n_threads > 1:  # several batches and blocks
        monkeypatch.setattr(c_nca, "MAX_CHUNK_NS", 1)
        monkeypatch.setattr(c_nca, "CHUNKS_PER_JOB", 2)
        monkeypatch.setattr(numpy_nca, "LOGITS_PER_BLOCK", 1)
    rows = np.vstack(make_rows_and_queries(shape)).astype(np.float32)
    projected = scale * rows[:, :5].copy()
    labels = np.sort(np.random.default_rng(0).integers(1, 4, len(rows), dtype=np.intp))
    labels[0] = 0  # a class of one row
    labels = np.unique(labels, return_inverse=True)[1]

    distances = oracles.compute_squared_distances(*[projected.astype(np.float64)] * 2)
    np.fill_diagonal(distances, np.inf)
    row_weights = np.random.default_rng(1).uniform(0.2, 2, len(rows)).astype(np.float32)
    softmax = row_weights * np.exp(distances.min(axis=1, keepdims=True) - distances)
    softmax /= softmax.sum(axis=1, keepdims=True)
    is_same_class = labels[:, None] == labels
    probabilities = (softmax * is_same_class).sum(axis=1)
    weights = row_weights[:, None] * softmax * (probabilities[:, None] - is_same_class)

    actual = kernels.compute_nca_sums(rows, projected, np.bincount(labels), row_weights, n_threads)
    for array, expected in zip(actual, (probabilities, weights @ rows, weights.sum(axis=0))):
        assert_allclose(array, expected, atol=4e-6 + 1e-5 * scale**2)


def test_nca_sums_do_not_depend_on_thread_count(kernels):
    rows = np.random.default_rng(0).normal(size=(1500, 3)).astype(np.float32)
    serial, parallel = (
        kernels.compute_nca_sums(rows, rows, np.array([700, 800]), np.ones(1500, np.float32), count)
        for count in (1, 3)
    )
    for first, second in zip(serial, parallel):
        assert_array_equal(first, second)
