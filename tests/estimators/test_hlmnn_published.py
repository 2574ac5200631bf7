"""HLMNN.as_published, the algorithm of Chen and Sun (2010)."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs, make_overlapping_pairs, split_train_test

import hlmnn


def test_prediction_equals_cluster_vote_then_class_vote(backends):
    X, y, queries, _ = split_train_test(*make_overlapping_pairs())
    model = hlmnn.HLMNN.as_published(0.01).fit(X, y)
    assert model.class_clusters_.tolist() == [0, 0, 1, 1, 2]
    assert_array_equal(model.overlap_, oracles.compute_overlap(X, y, 3))
    row_clusters = model.class_clusters_[y]
    query_clusters = hlmnn.LMNN(shrinkage=0).fit(X, row_clusters).predict(queries)
    expected = np.zeros((len(queries), 5))
    for cluster in range(3):
        row_mask, query_mask = row_clusters == cluster, query_clusters == cluster
        local_model = hlmnn.LMNN(shrinkage=0).fit(X[row_mask], y[row_mask])
        probabilities = local_model.predict_proba(queries[query_mask])
        expected[np.ix_(query_mask, local_model.classes_)] = probabilities
    assert_allclose(model.predict_proba(queries), expected)
    assert_array_equal(model.predict(queries), expected.argmax(axis=1))


@pytest.mark.parametrize(("threshold", "n_clusters"), [(0, 1), (np.inf, 3)])
def test_trivial_hierarchy_equals_lmnn(threshold, n_clusters):
    X, y, queries, _ = split_train_test(*make_blobs(200, class_separation=0.7))
    model, lmnn = hlmnn.HLMNN.as_published(threshold).fit(X, y), hlmnn.LMNN(shrinkage=0).fit(X, y)
    assert len(set(model.class_clusters_)) == n_clusters
    assert_array_equal(model.predict(queries), lmnn.predict(queries))
    assert_array_equal(model.transform(queries), lmnn.transform(queries))


def test_auto_threshold_selects_hierarchy_only_if_significantly_better(heterogeneous_groups):
    model = hlmnn.HLMNN.as_published("auto")
    assert len(set(model.fit(*heterogeneous_groups).class_clusters_)) == 2
    assert model.fit(*make_overlapping_pairs()).threshold_ == np.inf
