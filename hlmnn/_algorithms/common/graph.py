"""Connected components."""

import numpy as np

from ..._types import Array


def find_connected_components(n_nodes: int, first: Array, second: Array) -> Array:
    """Return each node's component, given the edges' endpoints. They are ordered by lowest node."""
    roots = np.arange(n_nodes)
    while len(first):
        # Link each edge's higher root to its lower one, then compress the paths.
        np.minimum.at(roots, np.maximum(first, second), np.minimum(first, second))
        while not np.array_equal(parents := roots[roots], roots):
            roots = parents
        first, second = roots[first], roots[second]
        is_crossing = first != second
        first, second = first[is_crossing], second[is_crossing]
    return (np.cumsum(roots == np.arange(n_nodes)) - 1)[roots]
