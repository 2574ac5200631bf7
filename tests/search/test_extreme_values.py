"""Search stays exact on values that defeat quantization and the dot-product expansion."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from support import oracles

import hlmnn

EXTREME_DATASETS = {
    "near duplicates": lambda rng: (1 + 1e-3 * rng.normal(size=(120, 1000))).astype(np.float32),
    "large offset": lambda rng: rng.normal(size=(200, 5)) + 1e9,
    "outliers": lambda rng: rng.normal(size=(200, 5)) + 1e12 * (np.arange(200) % 150 == 7)[:, None],
    "distant clusters": lambda rng: rng.normal(size=(200, 5)) + 1e9 * (np.arange(200) % 2)[:, None],
    "mixed feature scales": lambda rng: rng.normal(size=(200, 3)) * [1e-12, 1, 1e12],
    "scale 1e-95": lambda rng: rng.normal(size=(200, 3)) * 1e-95,
    "scale 1e99": lambda rng: rng.normal(size=(200, 3)) * 1e99,
    "mixed row scales": lambda rng: (
        rng.normal(size=(200, 3)) * 10.0 ** rng.integers(-90, 90, (200, 1))
    ),
    "constant": lambda rng: np.full((200, 3), 0.1),
}
ELEMENTS = st.floats(-1e90, 1e90) | st.integers(-2, 2).map(float) | st.floats(1e9, 1e9 + 1)
MATRICES = arrays(float, st.tuples(st.integers(2, 70), st.integers(1, 10)), elements=ELEMENTS)


def assert_exact_neighbors(X, queries, k, algorithm):
    distances, indices = oracles.find_neighbors(X.astype(float), queries.astype(float), k)
    actual = hlmnn.KNN(k, algorithm=algorithm).fit(X, np.zeros(len(X))).kneighbors(queries)
    assert_array_equal(actual, (np.sqrt(distances), indices))


@pytest.mark.parametrize("make_rows", EXTREME_DATASETS.values(), ids=list(EXTREME_DATASETS))
def test_neighbors_and_distances_match_oracle(kernels, make_rows):
    rows = make_rows(np.random.default_rng(4))
    for algorithm in "brute", "kd_tree":
        assert_exact_neighbors(rows[:100], rows, 4, algorithm)
    expected = oracles.compute_squared_distances(rows.astype(float), rows[:100].astype(float))
    assert_allclose(hlmnn.pairwise_distances(rows, rows[:100]), np.sqrt(expected), rtol=1e-10)


@given(MATRICES, st.integers(1, 70), st.sampled_from(["brute", "kd_tree"]))
def test_neighbors_match_oracle_on_arbitrary_matrices(kernels, rows, k, algorithm):
    rows[0, 0] = 1  # validation rejects a matrix whose distances all underflow
    X = rows[: len(rows) // 2]
    assert_exact_neighbors(X, rows, min(k, len(X)), algorithm)
