"""A global metric with local ones for groups of classes: what both kinds of HLMNN share."""

import functools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.projection import CheckedProjection
from ..decision.local_ridge import WeightedNeighbors
from .overlap import ClassOverlap

GLOBAL = -1


class LocalMetric(NamedTuple):
    classes: Array  # ascending
    projection: Array


@dataclass(frozen=True)
class Hierarchy:
    projection: Array  # the global metric
    local_metrics: list[LocalMetric]
    overlap: ClassOverlap
    clusters: Array
    threshold: float

    def renumber_classes(self, class_indices: Array, n_classes: int) -> Hierarchy:
        """Apply an ascending map of the classes, in which a negative index removes one.

        A new class is a cluster of its own, with no overlap measured and no local metric.
        """
        local_metrics = []
        for classes, projection in self.local_metrics:
            if len(kept := class_indices[classes][class_indices[classes] >= 0]) > 1:
                local_metrics.append(LocalMetric(kept, projection))
        clusters, is_kept = len(self.clusters) + np.arange(n_classes), class_indices >= 0
        clusters[class_indices[is_kept]] = self.clusters[is_kept]
        _, first_classes, inverse = np.unique(clusters, return_index=True, return_inverse=True)
        clusters = np.unique(first_classes[inverse], return_inverse=True)[1]
        overlap = self.overlap.renumber_classes(class_indices)
        return Hierarchy(self.projection, local_metrics, overlap, clusters, self.threshold)


class Evidence(NamedTuple):
    """What `explain` shows of some queries."""

    groups: Array  # the index of the local metric that each was decided in, or GLOBAL
    neighbors: WeightedNeighbors  # training rows; one may occur several times


class MetricLevel:
    """The rows of some classes, or of all, under one metric. It indexes them at first use."""

    def __init__(
        self,
        rows: Array,
        labels: Array,
        classes: Array | None,
        projection: Array,
        n_threads: int | None,
    ) -> None:
        self._rows, self._labels, self._classes = rows, labels, classes
        self.project_rows, self._n_threads = CheckedProjection(projection, n_threads), n_threads

    @functools.cached_property
    def members(self) -> Array:
        if self._classes is None:
            return np.arange(len(self._labels))
        return np.flatnonzero(np.isin(self._labels, self._classes))

    @functools.cached_property
    def search(self) -> NeighborSearch:
        rows = self._rows if self._classes is None else self._rows[self.members]
        return NeighborSearch(self.project_rows(rows), self._n_threads)


def iterate_query_groups(groups: Array) -> Iterator[tuple[int, Array]]:
    """Yield each group other than GLOBAL that occurs, with the indices of its queries."""
    for group in set(groups.tolist()) - {GLOBAL}:
        yield group, (groups == group).nonzero()[0]
