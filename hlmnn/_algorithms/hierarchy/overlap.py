"""How much classes overlap, and the clusters of classes that follow from it."""

from dataclasses import dataclass

import numpy as np

from ..._kernels import compute_exact_distances, get_backend
from ..._kernels.memory import require_memory
from ..._search import NeighborSearch
from ..._types import Array
from ..common.graph import find_connected_components
from ..common.grouping import sort_rows_by_class
from ..common.targets import find_targets
from ..common.training_set import count_copies
from ..metric.lmnn.triplets import iterate_impostor_pairs

DISTANCE_RTOL = 1e-9  # far more than the order of summation can change a distance


@dataclass(frozen=True)
class ClassOverlap:
    """The positive overlap ratios, each once: first < second, in lexicographic order."""

    first: Array
    second: Array
    ratios: Array

    @classmethod
    def from_matrix(cls, matrix: Array) -> ClassOverlap:
        matrix = np.maximum(matrix, matrix.T)
        first, second = np.nonzero(np.triu(matrix > 0, 1))
        return cls(first, second, matrix[first, second])

    def to_matrix(self, n_classes: int) -> Array:
        require_memory(8 * n_classes**2, "the overlap ratios")
        matrix = np.zeros((n_classes, n_classes))
        matrix[self.first, self.second] = matrix[self.second, self.first] = self.ratios
        return matrix

    def renumber_classes(self, class_indices: Array) -> ClassOverlap:
        """Apply an ascending map of the classes, in which a negative index removes one."""
        first, second = class_indices[self.first], class_indices[self.second]
        is_kept = (first >= 0) & (second >= 0)
        return ClassOverlap(first[is_kept], second[is_kept], self.ratios[is_kept])

    def compute_clusters(self, n_classes: int, threshold: float) -> Array:
        """Single linkage: join the classes whose overlap is at least `threshold`."""
        is_joined = self.ratios >= threshold
        return find_connected_components(n_classes, self.first[is_joined], self.second[is_joined])

    def compute_single_linkage(self, n_classes: int) -> list[tuple[float, int, int]]:
        """Return the spanning tree as (ratio, class, class), from the strongest link down to 0."""
        parents, links = list(range(n_classes)), []

        def find_root(node: int) -> int:
            while parents[node] != node:
                parents[node] = parents[parents[node]]
                node = parents[node]
            return node

        order = np.argsort(-self.ratios, kind="stable")
        edges = zip(*(array[order].tolist() for array in (self.ratios, self.first, self.second)))
        for ratio, first, second in (*edges, *((0.0, 0, other) for other in range(n_classes))):
            if (root := find_root(first)) != (other_root := find_root(second)):  # Kruskal
                parents[other_root] = root
                links.append((ratio, first, second))
        return links


def compute_class_overlap(
    rows: Array,
    labels: Array,
    k: int,
    n_threads: int | None,
    weights: Array | None = None,
    max_impostors: int | None = None,
) -> ClassOverlap:
    """Equation 5 of Chen and Sun, under the Euclidean metric.

    A row of weight w counts as w copies. With `max_impostors`, only so many nearest rows count,
    so the size of the result is linear in the rows.
    """
    sizes, order = np.bincount(labels), sort_rows_by_class(labels)
    rows, labels, n_classes = rows[order], labels[order], len(sizes)
    weights = np.ones(len(rows)) if weights is None else weights[order]
    copies, limits = (
        np.repeat(np.arange(len(rows)), count_copies(weights, k + 1)),
        np.zeros(len(rows)),
    )
    limits[copies] = find_targets(rows[copies], labels[copies], k, n_threads)[0].max(axis=1)
    if max_impostors is not None and max_impostors < len(rows) - 1:
        nearest = NeighborSearch(rows, n_threads).query_knn_excluding_self(max_impostors + 1)[0]
        limits = np.minimum(limits, nearest[:, -1])
    radii = np.where(limits > 0, limits * (1 + DISTANCE_RTOL), -1)
    class_end = np.cumsum(sizes, dtype=np.int32)[labels]

    cell_batches, count_batches = [np.empty(0, np.int64)], [np.empty(0)]
    for pairs in iterate_impostor_pairs(rows, radii, class_end, n_threads):
        distances = get_backend().compute_pair_distances(rows, pairs, n_threads)
        for anchors, others in (pairs.T, pairs.T[::-1]):
            limit = limits[anchors]
            is_active = distances < limit
            tied = np.flatnonzero(np.abs(distances - limit) <= DISTANCE_RTOL * limit)
            exact = compute_exact_distances(rows, anchors[tied], rows, others[tied])
            is_active[tied] = exact < limit[tied]
            anchors, others = anchors[is_active], others[is_active]
            cells = labels[anchors].astype(np.int64) * n_classes + labels[others]
            cell_batches.append(np.unique(cells))
            positions = cell_batches[-1].searchsorted(cells)
            count_batches.append(np.bincount(positions, weights[anchors] * weights[others]))
    cells, inverse = np.unique(np.concatenate(cell_batches), return_inverse=True)
    active = np.bincount(inverse, np.concatenate(count_batches))
    first, second = (part.astype(np.intp) for part in np.divmod(cells, n_classes))
    transposed = np.where(first > second, second.astype(np.int64) * n_classes + first, -1)
    _, upper, lower = np.intersect1d(cells, transposed, return_indices=True)
    first, second = first[upper], second[upper]
    totals = np.bincount(labels, weights)
    ratios = active[upper] * active[lower] / (totals[first] * totals[second])
    return ClassOverlap(first, second, ratios)
