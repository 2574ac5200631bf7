"""overlap_ratios and cluster_classes."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import oracles
from support.datasets import make_blobs, make_grid

import hlmnn


def make_inexact_grid():
    """Generate ties that rounding errors can break, since 0.1 has no exact binary form."""
    return make_grid(n_features=9)[0] * 0.1, make_grid()[1]


@pytest.mark.parametrize("make_dataset", [make_blobs, make_grid, make_inexact_grid])
@pytest.mark.parametrize("k", [1, 3])
def test_overlap_matches_oracle(kernels, n_threads, make_dataset, k):
    X, y = make_dataset()
    y[:3] = [7, 8, 8]
    actual = hlmnn.overlap_ratios(X, y, k, n_threads=n_threads)
    assert_array_equal(actual, oracles.compute_overlap(X, y, k))


def test_classes_merge_by_single_linkage_at_or_above_threshold():
    overlap = np.zeros((5, 5))
    overlap[[0, 3, 1], [3, 4, 2]] = 0.5, 0.2, 0.1
    overlap += overlap.T
    expected = {
        0: [0, 1, 1, 0, 0],
        0.2: [0, 1, 2, 0, 0],
        0.21: [0, 1, 2, 0, 3],
        np.inf: [0, 1, 2, 3, 4],
    }
    for threshold, clusters in expected.items():
        assert hlmnn.cluster_classes(overlap, threshold).tolist() == clusters
    with pytest.raises(ValueError, match="square"):
        hlmnn.cluster_classes(overlap[:2], 0.1)
