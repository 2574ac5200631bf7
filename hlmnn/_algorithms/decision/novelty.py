"""How far a query is from the training rows, as a quantile of their own distances."""

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from ..common.grouping import compute_group_means
from ..common.sampling import sample_row_indices
from ..common.scaling import NOISE_FEATURE_SHARE, has_common_scale

N_NEIGHBORS = 3
MAX_CALIBRATION_ROWS = 2000


class NoveltyScorer:
    """Adds the squared distance to the nearest class mean and the mean one to the nearest rows.

    It uses no learned metric: that ignores the directions that separate no known classes, and
    makes the rows that it was fitted on look more ordinary than new ones.
    """

    def __init__(self, rows: Array, labels: Array, n_threads: int | None) -> None:
        self._scales = _compute_scales(rows)
        rows = rows * self._scales
        means = compute_group_means(rows.T, labels)
        self._row_search, self._mean_search = (
            NeighborSearch(rows, n_threads),
            NeighborSearch(means, n_threads),
        )
        self._k = min(N_NEIGHBORS, len(rows) - 1)
        if not self._k:
            raise ValueError("compute_novelty needs at least 2 distinct training rows.")

        held_out = sample_row_indices(len(rows), MAX_CALIBRATION_ROWS)
        to_rows = self._row_search.query_knn_excluding_self(self._k, held_out)[0].mean(axis=1)
        to_means, nearest = self._mean_search.query_knn(rows[held_out], min(2, len(means)))
        # Without the row, the mean of its class of n is n / (n - 1) times as far.
        sizes = np.bincount(labels)[nearest]
        is_own = nearest == labels[held_out, None]
        to_means[is_own] *= (sizes / np.maximum(sizes - 1, 1))[is_own] ** 2
        to_means[is_own & (sizes == 1)] = np.inf
        to_mean = to_means.min(axis=1)
        # The two terms get equal medians.
        self._mean_weight = np.median(to_rows) / (np.median(to_mean) or np.inf)
        self._reference = np.sort(to_rows + self._mean_weight * to_mean)

    def compute_novelty(self, queries: Array) -> Array:
        queries, reference = queries * self._scales, self._reference
        distances = self._row_search.query_knn(queries, self._k)[0].mean(axis=1)
        distances += self._mean_weight * self._mean_search.query_knn(queries, 1)[0][:, 0]
        step = 1 / (len(reference) + 1)
        novelty = np.interp(distances, [0, *reference], step * np.arange(len(reference) + 1))
        is_beyond = distances > reference[-1]  # these still increase, toward 1
        novelty[is_beyond] = 1 - step * reference[-1] / distances[is_beyond]
        return novelty


def _compute_scales(rows: Array) -> Array:
    """Standardize, unless nearly all features have a common scale, as in an embedding."""
    deviations = (rows - rows[0]).std(axis=0)
    varying = deviations[deviations > 1e-40]
    if has_common_scale(varying, NOISE_FEATURE_SHARE):
        return np.ones(len(deviations))
    return 1 / np.where(deviations > 1e-40, deviations, varying.min())
