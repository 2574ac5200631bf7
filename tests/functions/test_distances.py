"""The arguments of pairwise_distances. tests/kernels checks its values."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import oracles
from support.datasets import make_blobs

import hlmnn

X = make_blobs(20)[0]


def test_result_is_written_to_out():
    out = np.empty((20, 20))
    assert hlmnn.pairwise_distances(X, out=out) is out
    assert_allclose(out, np.sqrt(oracles.compute_squared_distances(X, X)))


def test_invalid_out_raises():
    for out in np.empty((20, 19)), np.empty((20, 20), np.float32), np.empty((20, 40))[:, ::2]:
        with pytest.raises(ValueError, match="out must"):
            hlmnn.pairwise_distances(X, out=out)
    square = np.eye(20)
    with pytest.raises(ValueError, match="share memory"):
        hlmnn.pairwise_distances(square, out=square)


def test_feature_count_mismatch_raises():
    with pytest.raises(ValueError, match="4 features, but Y has 3"):
        hlmnn.pairwise_distances(X, X[:, :3])


def test_empty_input_returns_empty_matrix():
    assert hlmnn.pairwise_distances(X[:0], X).shape == (0, 20)
