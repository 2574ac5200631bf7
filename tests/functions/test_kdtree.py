"""The public KDTree."""

import copy
import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from support import oracles
from support.datasets import make_grid

import hlmnn

DEGENERATE_TRANSFORMS = {
    "two values": lambda X: np.repeat(X[:, :1] > 0.5, 3, axis=1),
    "constant": np.ones_like,
    "constant column": lambda X: X * [1, 0, 1],
    "sorted": lambda X: np.sort(X, axis=0),
}


def test_knn_query_matches_oracle_after_pickle_and_copy(backends):
    X, queries = make_grid()[0] * 0.1, make_grid(20, seed=1)[0] * 0.1
    original = hlmnn.KDTree(X, leaf_size=3)
    for tree in original, pickle.loads(pickle.dumps(original)), copy.deepcopy(original):
        assert_array_equal(tree.query(queries, 5)[1], oracles.find_neighbors(X, queries, 5)[1])
    assert original.query(queries)[0].shape == (20, 1)


def test_radius_query_includes_boundary_and_is_sorted(backends):
    X, queries = make_grid()[0] * 0.1, make_grid(20, seed=1)[0] * 0.1
    distances = np.sqrt(oracles.compute_squared_distances(queries, X))
    tree = hlmnn.KDTree(X, leaf_size=3)
    for radius in 0, np.inf, distances[:, 7], np.nextafter(distances[:, 7], 0):
        actual_distances, actual_indices = tree.query_radius(queries, radius)
        for query, order in enumerate(oracles.find_neighbors(X, queries, len(X))[1]):
            expected = order[distances[query, order] <= np.broadcast_to(radius, 20)[query]]
            assert_array_equal(actual_indices[query], expected)
            assert_array_equal(actual_distances[query], distances[query, expected])


@pytest.mark.parametrize("radius", [-1, np.nan, [1, 2], "1"], ids=repr)
def test_invalid_radius_raises(radius):
    with pytest.raises(ValueError, match="r must"):
        hlmnn.KDTree([[0.0]]).query_radius([[0.0]], radius)


@pytest.mark.needs_c
@pytest.mark.parametrize(
    "transform", DEGENERATE_TRANSFORMS.values(), ids=list(DEGENERATE_TRANSFORMS)
)
def test_degenerate_rows_do_not_increase_query_cost(transform):
    uniform_rows = np.random.default_rng(0).random((200_000, 3))
    X = transform(uniform_rows).astype(float)
    tree, queries = hlmnn.KDTree(X), X[::20_000].copy()
    assert_array_equal(tree.query(queries, 5)[1], oracles.find_neighbors(X, queries, 5)[1])
    # The cost is computed from the rows and nodes visited, not from a clock.
    cost = tree._search._selector._tree.probe_query_ns(queries, 5)
    assert cost < 3 * hlmnn.KDTree(uniform_rows)._search._selector._tree.probe_query_ns(
        uniform_rows, 5
    )
