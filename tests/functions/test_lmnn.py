"""target_neighbors and lmnn_objective."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs, make_grid

import hlmnn


@pytest.mark.parametrize("max_scanned_size", [2, 10, 1000])
@pytest.mark.parametrize("make_dataset", [make_blobs, make_grid])
def test_target_neighbors_match_oracle(backends, monkeypatch, make_dataset, max_scanned_size):
    monkeypatch.setattr("hlmnn._algorithms.common.targets.MAX_SCANNED_CLASS_SIZE", max_scanned_size)
    X, y = make_dataset(60)
    y[:10] = [5, 6, 6, 7, 7, 7, 8, 8, 8, 8]  # classes of 1, 2, k and k + 1 rows
    expected = oracles.find_target_neighbors(X, y, 3)
    assert_array_equal(hlmnn.target_neighbors(X, y), expected)
    assert_array_equal(hlmnn.LMNN(shrinkage=0).fit(X, y).target_neighbors_, expected)


@pytest.mark.parametrize("smoothing", [0.0, 0.3])
def test_objective_matches_oracle_and_gradient_matches_finite_differences(backends, smoothing):
    (X, y), generator = make_blobs(50), np.random.default_rng(1)
    y[0] = 9
    targets, L = oracles.find_target_neighbors(X, y, 3), generator.normal(size=(4, 4))
    options, M = {"push_weight": 0.7, "smoothing": smoothing}, L.T @ L
    loss, gradient = hlmnn.lmnn_objective(X, y, M, targets, **options)
    assert_allclose(loss, oracles.compute_lmnn_loss(X, y, L, targets, **options))
    step = generator.normal(size=(4, 4))
    step = 1e-7 * (step + step.T)
    forward_loss, backward_loss = (
        oracles.compute_lmnn_loss(X, y, np.linalg.cholesky(metric).T, targets, **options)
        for metric in (M + step, M - step)
    )
    assert_allclose(np.vdot(gradient, step), (forward_loss - backward_loss) / 2, 1e-5)
    with pytest.raises(ValueError, match="positive semidefinite"):
        hlmnn.lmnn_objective(X, y, -M, targets)
