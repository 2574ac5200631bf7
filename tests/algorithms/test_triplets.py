"""The memory budget of LMNN's active set."""

from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs

import hlmnn
from hlmnn._algorithms.metric.lmnn import triplets


def test_streaming_above_memory_budget_gives_same_result(backends, monkeypatch):
    X, y = make_blobs(150, class_separation=0.3)
    reference, overlap = hlmnn.LMNN(shrinkage=0).fit(X, y), hlmnn.overlap_ratios(X, y)
    monkeypatch.setattr(triplets, "MAX_BASE_PAIRS", 0)
    monkeypatch.setattr(triplets, "MAX_PAIRS_PER_ROW", 1)
    model = hlmnn.LMNN(shrinkage=0).fit(X, y)
    assert reference.lower_bound_ <= model.objective_ <= 1.011 * reference.objective_
    expected = oracles.compute_lmnn_loss(X, y, model.components_, model.target_neighbors_)
    assert_allclose(model.objective_, expected)
    assert_array_equal(hlmnn.overlap_ratios(X, y), overlap)
