"""Wraps nca.h."""

from functools import partial

import numpy as np

from ..._types import Array
from ..native import allocate_aligned_zeros, get_native_kernels, round_up
from ..threads import CHUNKS_PER_JOB, MAX_CHUNK_NS, map_row_ranges

# The largest tile of any instruction set.
MAX_TILE_QUERIES, MAX_TILE_FEATURES = 32, 8


def compute_nca_sums(
    rows: Array, projected: Array, class_sizes: Array, row_weights: Array, n_threads: int | None
) -> tuple[Array, Array, Array]:
    native, (n_rows, n_features), n_components = (
        get_native_kernels(),
        rows.shape,
        projected.shape[1],
    )
    padded_rows = np.zeros((n_rows, round_up(n_features, MAX_TILE_FEATURES)), np.float32)
    padded_rows[:, :n_features] = rows
    biases = np.log(row_weights) - np.einsum("ij,ij->i", projected, projected)
    labels = np.repeat(np.arange(len(class_sizes), dtype=np.int32), class_sizes)
    probabilities, weighted_sums = np.empty(n_rows, np.float32), np.empty_like(rows)
    arrays = padded_rows, projected, row_weights, biases, labels, probabilities, weighted_sums
    sizes = n_rows, n_features, padded_rows.shape[1], n_components
    problem = native.new("hl_nca *", (*sizes, *map(native.to_pointer, arrays)))
    n_scratch_bytes = native.table.get_nca_scratch_bytes(problem)

    def process_range(first: int, start: int, stop: int) -> Array:
        scratch = native.to_pointer(allocate_aligned_zeros(n_scratch_bytes, np.uint8))
        sums = np.zeros(n_rows, np.float32)
        native.table.compute_nca_sums(
            problem, first + start, first + stop, scratch, native.to_pointer(sums)
        )
        return sums

    # Each range returns n_rows sums, so a batch has a bounded number of ranges.
    row_ns = n_rows * (16 + n_features + n_components) / 12 / native.table.lanes
    batch_size = round_up(int(MAX_CHUNK_NS / row_ns) + 1, MAX_TILE_QUERIES) * CHUNKS_PER_JOB
    column_sums = np.zeros(n_rows)
    for first in range(0, n_rows, batch_size):
        count = min(batch_size, n_rows - first)
        for sums in map_row_ranges(
            partial(process_range, first), count, row_ns, n_threads, MAX_TILE_QUERIES
        ):
            column_sums += sums
    return probabilities, weighted_sums, column_sums
