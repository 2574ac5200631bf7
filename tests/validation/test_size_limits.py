"""Requests above the memory and index limits raise before any computation."""

import numpy as np
import pytest

import hlmnn


def test_result_larger_than_memory_raises():
    column = np.zeros((3_000_000, 1))
    with pytest.raises(MemoryError, match="distance matrix would take 72,000"):
        hlmnn.pairwise_distances(column)
    with pytest.raises(MemoryError, match=r"neighbou?rs"):
        hlmnn.KNN().fit(column, column[:, 0]).kneighbors(column, 3_000_000)
    with pytest.raises(MemoryError, match="overlap"):
        hlmnn.overlap_ratios(column, np.arange(3_000_000))


def test_input_above_row_or_memory_limit_raises():
    with pytest.raises(ValueError, match="the limit is 2,147,483,519"):
        hlmnn.KDTree(np.broadcast_to(0.0, (2**31, 1)))
    with pytest.raises(MemoryError, match="as float64"):
        hlmnn.KDTree(np.broadcast_to(0.0, (2**30, 2**20)))
