"""bayes_error_bounds."""

import math

import numpy as np
import pytest

import hlmnn


@pytest.mark.parametrize("class_separation", [1.0, 3.0])
def test_bounds_contain_bayes_error(class_separation):
    y = np.arange(20_000) % 2
    X = np.random.default_rng(0).normal(size=(20_000, 2)) + np.outer(y, [class_separation, 0])
    lower, upper = hlmnn.bayes_error_bounds(X, y)
    assert upper / 2 <= lower < math.erfc(class_separation / 8**0.5) / 2 < upper


def test_bounds_for_identical_classes_and_single_class():
    X = np.repeat(np.arange(5.0), 2)[:, None]
    assert hlmnn.bayes_error_bounds(X, [0, 1] * 5) == (0.5, 0.5)
    assert hlmnn.bayes_error_bounds(X, [0] * 10) == (0, 0)
