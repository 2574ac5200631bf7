"""LMNN's energy decision rule."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs

import hlmnn


@pytest.mark.parametrize("push_weight", [1.0, 0.2])
def test_predictions_and_probabilities_match_oracle(backends, push_weight):
    X, y = make_blobs(110, 3, 4, class_separation=1)
    y[:3] = [4, 5, 5]
    model = hlmnn.LMNN(decision="energy", push_weight=push_weight).fit(X[:70], y[:70])
    Z, targets = model.transform(X), model.target_neighbors_
    energies = np.array(
        [oracles.compute_energies(Z[:70], y[:70], targets, z, 3, push_weight) for z in Z[60:]]
    )
    assert_array_equal(model.predict(X[60:]), energies.argmin(axis=1))
    weights = np.exp(
        model._decision_rule.inverse_temperature * (energies.min(axis=1, keepdims=True) - energies)
    )
    expected = weights / weights.sum(axis=1, keepdims=True)
    assert_allclose(model.predict_proba(X[60:]), expected, atol=1e-5)
