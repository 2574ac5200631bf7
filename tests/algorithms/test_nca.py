"""The NCA objective and its gradient."""

import numpy as np
from numpy.testing import assert_allclose
from support import oracles
from support.datasets import make_blobs

from hlmnn._algorithms.metric import nca


def test_objective_matches_oracle_and_gradient_matches_finite_differences(backends):
    X, y = make_blobs(70)
    y[0] = 3
    X, y = X[np.argsort(y)], np.sort(y)
    A = np.random.default_rng(0).normal(size=(2, 4))
    objective, gradient = nca.compute_nca_objective(X, np.bincount(y), np.ones(len(y)), A, None)
    assert_allclose(objective, oracles.compute_nca_objective(X, y, A), rtol=1e-6)
    for index in np.ndindex(A.shape):
        step = np.zeros_like(A)
        step[index] = 1e-6
        forward, backward = (oracles.compute_nca_objective(X, y, B) for B in (A + step, A - step))
        assert_allclose(gradient[index], (forward - backward) / 2e-6, rtol=1e-3)


def test_weighted_gradient_matches_finite_differences_of_the_objective(backends):
    X, y = make_blobs(70)
    X, class_sizes, generator = X[np.argsort(y)], np.bincount(y), np.random.default_rng(0)
    weights, (A, direction) = generator.uniform(0.2, 3, 70), generator.normal(size=(2, 2, 4))
    (backward, _), (_, gradient), (forward, _) = (
        nca.compute_nca_objective(X, class_sizes, weights, A + step * direction, None)
        for step in (-0.003, 0, 0.003)
    )
    assert_allclose(np.vdot(gradient, direction), (forward - backward) / 0.006, rtol=5e-3)
