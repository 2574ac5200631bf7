"""Sets of stored rows under a metric each, as the tables of csrc/runtime/neighbors.h and knn.h."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from .._algorithms.common.packing import narrow_values
from .._algorithms.common.projection import CheckedProjection
from .._algorithms.common.sampling import sample_row_indices
from .._algorithms.common.training_set import merge_duplicates
from .._algorithms.decision.knn import WEIGHT_RTOL
from .._search import NeighborSearch
from .._types import Array
from .program import Program

FLOAT_RTOL = 1e-6  # several float32 roundings
FLOAT_EPSILON = 2.0**-23
MAX_TIE_SAMPLE_ROWS, MAX_TIE_WIDENING = 2000, 6
N_SPARE_CANDIDATES = 8  # tied rows that the vote can take without a second scan


class Level(NamedTuple):
    projection: Array | None
    rows: Array  # projected
    labels: Array
    weights: Array

    def select_rows(self, is_selected: Array) -> Level:
        return Level(self.projection, *(array[is_selected] for array in self[1:]))

    def project_rows(self, projection: Array) -> Level:
        """Apply a metric to unprojected rows, with the rounding that Python's rules have."""
        return Level(projection, CheckedProjection(projection, None)(self.rows), *self[2:])

    def merge_rows(self) -> Level:
        return Level(self.projection, *merge_duplicates(*self[1:])[:3])

    def center_rows(self, centers: Array) -> Array:
        return self.rows - (centers if self.projection is None else self.projection @ centers)


def compute_starts(sizes: Sequence[int]) -> Array:
    return np.cumsum([0, *sizes[:-1]])


def _exceeds_float_range(rows: Array) -> bool:
    """Whether squared distances could overflow or underflow in float32."""
    magnitude = np.abs(rows).max()
    return bool(magnitude > 1e15 or 0 < magnitude < 1e-12)


def measure_near_ties(level: Level, centers: Array, features: Array, positions: range) -> float:
    """Estimate the share of queries whose neighbors j and j + 1 float32 could swap.

    Only a j in `positions` counts, and only neighbors of different classes. `features` are typical
    rows before the projection.
    """
    rows = level.center_rows(centers)
    if _exceeds_float_range(rows):
        return 1.0
    # Few rows cannot show rare ties, so further positions stand in for more rows.
    widening = min(max(MAX_TIE_SAMPLE_ROWS // len(rows), 1), MAX_TIE_WIDENING)
    if (k := min(positions.start + widening * len(positions) + 1, len(rows) - 1)) < 2:
        return 0.0
    sample = sample_row_indices(len(rows), MAX_TIE_SAMPLE_ROWS)
    distances, indices = NeighborSearch(rows, None).query_knn_excluding_self(k, sample)
    distances, labels = np.sqrt(distances), level.labels[indices]
    magnitudes = np.linalg.norm(rows[sample], axis=1)[:, None] + distances[:, 1:]
    if level.projection is not None:  # large terms may cancel
        terms = np.abs(level.projection) @ np.abs(features - centers).mean(axis=0)
        magnitudes += np.linalg.norm(terms)
    is_tied = (np.diff(distances) <= FLOAT_EPSILON * magnitudes) & (np.diff(labels) != 0)
    return float(is_tied[:, positions.start :].sum(axis=1).mean()) / widening


def add_levels(program: Program, levels: list[Level], centers: Array, n_candidates: int) -> None:
    sizes, ranks = [len(level.rows) for level in levels], [level.rows.shape[1] for level in levels]
    rows = np.concatenate([level.center_rows(centers) for level in levels], axis=None)
    if program.real_dtype is np.float32 and _exceeds_float_range(rows):
        raise ValueError("The model's distances exceed the range of float. Use precision='double'.")
    program.arrays["rows"] = narrow_values(rows.astype(program.real_dtype))
    program.tables |= {
        "LEVEL_SIZES": np.array(sizes),
        "LEVEL_RANKS": np.array(ranks),
        "LEVEL_ROW_STARTS": compute_starts(sizes),
        "LEVEL_VALUE_STARTS": compute_starts([level.rows.size for level in levels]),
        "ROW_LABELS": np.concatenate([level.labels for level in levels]),
    }
    if projections := [level.projection for level in levels if level.projection is not None]:
        program.sizes["USES_PROJECTION"] = True
        program.tables["PROJECTIONS"] = np.concatenate(projections, axis=None)
        program.tables["LEVEL_PROJECTION_STARTS"] = compute_starts([p.size for p in projections])
        program.reserve(program.real_dtype, max(ranks), "projected")
    program.reserve_candidates(n_candidates)


def add_knn_vote(program: Program, levels: list[Level], centers: Array, k: int) -> None:
    weights = np.concatenate([level.weights for level in levels])
    # The list must reach a total weight of k even if the lightest rows are the nearest.
    n_lightest = int(np.cumsum(np.sort(weights)).searchsorted(k)) + 1
    n_candidates = min(n_lightest + N_SPARE_CANDIDATES, len(weights))
    add_levels(program, levels, centers, n_candidates)
    program.sizes |= {"USES_KNN": True, "N_NEIGHBORS": k, "N_CANDIDATES": n_candidates}
    rtol = WEIGHT_RTOL if program.real_dtype is np.float64 else FLOAT_RTOL
    program.tables |= {"ROW_WEIGHTS": weights, "WEIGHT_RTOL": np.array(rtol)}
    program.reserve(program.real_dtype, program.n_classes, "tied_scores", "class_distances")
