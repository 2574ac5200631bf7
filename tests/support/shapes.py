"""Kernel inputs at sizes that cross the vector, tile and chunk boundaries."""

import numpy as np
import pytest

# n_rows, n_features, n_queries
SHAPES = [
    (1, 1, 1),
    (7, 2, 9),
    (31, 3, 8),
    (33, 7, 17),
    (64, 8, 1),
    (65, 9, 33),
    (130, 17, 257),
    (300, 70, 40),
]
parametrize_shapes = pytest.mark.parametrize("shape", SHAPES, ids=str)


def make_rows_and_queries(shape, has_ties=False):
    n_rows, n_features, n_queries = shape
    values = np.random.default_rng(shape).normal(size=(n_rows + n_queries, n_features))
    values = values.round() if has_ties else values
    return values[:n_rows], values[n_rows:]
