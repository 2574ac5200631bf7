"""Fixtures of the estimator tests."""

import numpy as np
import pytest

from hlmnn._cli.demo import make_two_groups


@pytest.fixture
def heterogeneous_groups():
    """The demo's (X, y), shuffled: two groups of classes whose optimal metrics differ."""
    X, y = make_two_groups()
    order = np.random.default_rng(0).permutation(len(X))
    return X[order], y[order]
