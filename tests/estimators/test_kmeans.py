"""ConsistentKMeans."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles
from support.datasets import make_blobs

import hlmnn


@pytest.mark.parametrize(("k", "mutual"), [(1, False), (2, False), (1, True), (3, True)])
def test_clusters_are_consistent_and_attributes_match_definitions(backends, k, mutual):
    X = make_blobs(300, 2, 6, class_separation=8)[0]
    model = hlmnn.ConsistentKMeans(5, n_neighbors=k, mutual=mutual).fit(X)
    centers, labels = model.cluster_centers_, model.labels_
    assert oracles.find_consistent_rows(X, labels, k, mutual).all()
    assert_allclose(centers, [X[labels == cluster].mean(axis=0) for cluster in range(5)])
    assert_allclose(model.inertia_, np.square(X - centers[labels]).sum())
    assert_array_equal(model.predict(X + 1), oracles.find_neighbors(centers, X + 1, 1)[1][:, 0])


def test_inertia_is_nonincreasing_in_max_iter_and_n_init():
    X = np.random.default_rng(0).random((600, 3))
    by_max_iter = [hlmnn.ConsistentKMeans(9, n_init=1, max_iter=n, tol=0) for n in range(1, 12)]
    by_n_init = [hlmnn.ConsistentKMeans(20, n_init=n) for n in (1, 2, 4, 12)]
    for models in by_max_iter, by_n_init:
        inertias = [model.fit(X).inertia_ for model in models]
        assert (np.diff(inertias) <= 1e-12).all()
        assert inertias[-1] < inertias[0]


def test_no_cluster_is_empty_with_duplicate_rows():
    X = np.repeat([[0.0], [1.0]], 10, axis=0)
    assert len(set(hlmnn.ConsistentKMeans(7, mutual=True).fit_predict(X))) == 7


def test_fewer_components_than_clusters_raises():
    with pytest.raises(ValueError, match=r"only 2 closed neighbou?r set"):
        hlmnn.ConsistentKMeans(3).fit(np.repeat([[0.0], [1.0]], 10, axis=0))
