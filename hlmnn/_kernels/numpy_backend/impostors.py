"""The impostor scan: pairs of rows of different classes that lie within either row's radius."""

import numpy as np

from ..._types import Array
from .blocks import iterate_blocks
from .distances import DistanceExpansion, find_nonzero
from .hinge import compute_pair_distances


class ImpostorScan:
    def __init__(self, rows: Array, radii: Array, class_end: Array, n_threads: int | None) -> None:
        self._rows, self._radii, self._class_end = rows, radii, class_end
        self._expansion = DistanceExpansion(rows)

    def find_pairs(self, first: int, last: int, max_pairs: int) -> Array | None:
        rows, radii = self._rows[first:], self._radii
        chunks, n_pairs = [np.empty((0, 2), np.int32)], 0
        for block in iterate_blocks(last - first, len(radii), 32):
            start, stop = first + block.start, first + block.stop
            next_class = self._class_end[start]
            if next_class == len(radii):
                break
            lower, _ = self._expansion.compute_distances(rows[block], next_class)
            i, j = find_nonzero((lower <= radii[start:stop, None]) | (lower <= radii[next_class:]))
            pairs = np.column_stack([i + start, j + next_class]).astype(np.int32)
            pairs = pairs[pairs[:, 1] >= self._class_end[pairs[:, 0]]]
            pair_radii = np.maximum(radii[pairs[:, 0]], radii[pairs[:, 1]])
            chunks.append(pairs[compute_pair_distances(self._rows, pairs, None) <= pair_radii])
            n_pairs += len(chunks[-1])
            if n_pairs > max_pairs:
                return None
        return np.concatenate(chunks)
