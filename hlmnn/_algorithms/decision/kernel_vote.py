"""A fitted kernel vote: its metric, its coefficients and its predictions."""

import functools
from dataclasses import dataclass, replace

import numpy as np

from ..._kernels import get_backend
from ..._search import NeighborSearch
from ..._types import Array
from ..common.sampling import apply_in_batches, sample_row_indices
from .folds import Entries, Subset
from .kernel_metric import INITIAL_SQUARED_DISTANCE
from .kernel_ridge import RegressionSet, build_regression_set, solve_kernel_ridge
from .local_ridge import LocalRidgeVoter, WeightedNeighbors
from .ramps import Ramps

MAX_KERNEL_CLASSES = 256  # the coefficients are centers x classes
MAX_KERNEL_ROWS = 65_536


@dataclass(frozen=True)
class KernelMetric:
    """A row's point is projection @ (gains * its ramp features); None is the identity."""

    ramps: Ramps
    gains: Array
    projection: Array | None

    @property
    def scaled_ramps(self) -> Ramps:
        return replace(self.ramps, scales=self.ramps.scales * self.gains)

    def mix_with_isotropic(self, share: float) -> KernelMetric:
        """Give a share of the squared distance to the metric from which learning started."""
        isotropic = share * INITIAL_SQUARED_DISTANCE
        if self.projection is None:
            return replace(self, gains=np.sqrt((1 - share) * self.gains**2 + isotropic))
        parts = (1 - share) ** 0.5 * self.projection, np.diag(isotropic**0.5 / self.gains)
        return replace(self, projection=np.linalg.qr(np.vstack(parts), "r"))


class PointMapper:
    """Maps encoded rows to float32 points, with the same rounding in every batch."""

    def __init__(self, metric: KernelMetric, n_threads: int | None) -> None:
        self._ramps, self._n_threads = metric.scaled_ramps, n_threads
        projection = metric.projection
        self._project = None if projection is None else get_backend().Projector(projection)

    def __call__(self, rows: Array) -> Array:
        return apply_in_batches(self._map_batch, rows, 16 * len(self._ramps.columns))

    def _map_batch(self, rows: Array) -> Array:
        points = self._ramps.transform_rows(rows)
        if self._project is not None:
            points = self._project(points, self._n_threads, 0)
        return points.astype(np.float32)


@dataclass(frozen=True)
class KernelModel:
    """scores = intercepts + sum over centers j of coefficients[j] / (1 + |point - point_j|^2)."""

    metric: KernelMetric
    ridge: float
    centers: Array  # indices of training rows
    coefficients: Array  # centers x classes; float32 values
    intercepts: Array


def select_regression_set(entries: Entries, subset: Subset) -> RegressionSet:
    """Merge the subset's entries by row. At most about MAX_KERNEL_ROWS rows are kept."""
    indices, weights = subset
    if len(indices) > MAX_KERNEL_ROWS:
        row_ids = entries.row_ids[indices]
        is_kept = np.isin(row_ids, sample_row_indices(row_ids.max() + 1, MAX_KERNEL_ROWS))
        indices, weights = indices[is_kept], weights[is_kept]
    row_ids, labels = entries.row_ids[indices], entries.labels[indices]
    return build_regression_set(indices, row_ids, labels, weights, entries.n_classes)


def fit_kernel_model(
    entries: Entries, metric: KernelMetric, ridge: float, n_threads: int | None
) -> KernelModel:
    """Solve for the coefficients of all entries under a given metric."""
    data = select_regression_set(entries, Subset(np.arange(len(entries.rows)), entries.weights))
    points = PointMapper(metric, n_threads)(entries.rows[data.indices])
    ((centers, coefficients, intercepts),) = solve_kernel_ridge(points, data, [ridge])
    row_indices = entries.row_indices[data.indices[centers]]
    return KernelModel(metric, ridge, row_indices, coefficients.astype(np.float64), intercepts)


class KernelVote:
    def __init__(
        self, model: KernelModel, rows: Array, entries: Entries, n_threads: int | None
    ) -> None:
        """`rows` are the training rows, in the order that `model.centers` indexes."""
        self._model, self._entries, self._n_threads = model, entries, n_threads
        self._map_rows = PointMapper(model.metric, n_threads)
        centers = self._map_rows(rows[model.centers])
        self._score_points = get_backend().KernelScorer(
            centers, model.coefficients.astype(np.float32)
        )

    def compute_scores(self, queries: Array) -> Array:
        scores = self._score_points(self._map_rows(queries), self._n_threads)
        scores += self._model.intercepts
        return scores

    def find_weighted_neighbors(self, queries: Array) -> WeightedNeighbors:
        """Approximate the rows' weights by the same regression among the nearest ones."""
        return self._local_voter.find_weighted_neighbors(self._map_rows(queries).astype(np.float64))

    @functools.cached_property
    def _local_voter(self) -> LocalRidgeVoter:
        entries = self._entries
        search = NeighborSearch(self._map_rows(entries.rows).astype(np.float64), self._n_threads)
        return LocalRidgeVoter(search, entries.labels, entries.weights, self._model.ridge)
