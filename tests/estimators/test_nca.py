"""Neighborhood components analysis."""

import numpy as np
from numpy.testing import assert_allclose
from support import oracles
from support.datasets import make_blobs
from support.estimators import compute_test_error

import hlmnn


def test_fit_suppresses_large_noise_features(backends, capsys):
    X, y = make_blobs(300, 2, class_separation=3)
    X = np.hstack([X, 1000 * np.random.default_rng(1).normal(size=(300, 4))])
    model = hlmnn.NCA(n_components=2, verbose=True)
    assert compute_test_error(model, X, y) < compute_test_error(hlmnn.KNN(), X, y) / 3
    assert model.transform(X).shape == (300, 2)
    assert "expected accuracy" in capsys.readouterr().err
    expected = oracles.compute_nca_objective(X[:150], y[:150], model.components_)
    assert_allclose(model.objective_, expected, 1e-4)
