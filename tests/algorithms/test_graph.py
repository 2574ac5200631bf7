"""Connected components."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support import oracles

from hlmnn._algorithms.common.graph import find_connected_components


@given(st.lists(st.tuples(st.integers(0, 29), st.integers(0, 29)), max_size=40))
def test_connected_components_match_oracle(edges):
    first, second = np.array(edges, np.intp).reshape(-1, 2).T
    expected = oracles.find_connected_components(30, edges)
    assert_array_equal(find_connected_components(30, first, second), expected)
