"""knn_consistency and enforce_consistency."""

import numpy as np
import pytest
from support import oracles
from support.datasets import make_blobs, make_grid

import hlmnn

pytestmark = [
    pytest.mark.usefixtures("backends"),
    pytest.mark.parametrize("make_dataset", [make_blobs, make_grid]),
    pytest.mark.parametrize(("k", "mutual"), [(1, False), (3, True)]),
]


def test_consistency_matches_oracle(make_dataset, k, mutual):
    X, y = make_dataset(120, 2)
    labels = np.array(list("abc"))[y]
    expected = oracles.find_consistent_rows(X, labels, k, mutual).mean()
    assert hlmnn.knn_consistency(X, labels, k, mutual=mutual) == pytest.approx(expected) != 1


def test_enforcement_assigns_majority_label_to_each_component(make_dataset, k, mutual):
    X, y = make_dataset(120, 2)
    labels, neighbors = np.array(list("abc"))[y], oracles.find_neighbors(X, None, k)[1]
    edges = [(i, j) for i in range(120) for j in neighbors[i] if not mutual or i in neighbors[j]]
    components = oracles.find_connected_components(120, edges)
    enforced_labels = hlmnn.enforce_consistency(X, labels, k, mutual=mutual)
    for component in set(components):
        (label,) = set(enforced_labels[components == component])
        original_labels = labels[components == component]
        assert (original_labels == label).sum() == np.unique_counts(original_labels).counts.max()
