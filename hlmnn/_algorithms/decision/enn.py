"""The extended nearest-neighbor rule of Tang and He."""

import numpy as np

from ..._search import NeighborSearch
from ..._types import Array
from .knn import Voters, VoterSearch, find_tied_queries
from .scoring import ScoringRule
from .voting import sum_weights_by_class

LINK_RESOLUTION = 2.0**-20  # sums of its multiples are exact, so their order does not matter


class ENNRule(ScoringRule):
    """Selects the label that keeps the largest share of the neighbor links within their classes.

    Rows at exactly a row's k-th distance share its remaining links, as they would in a vote.
    """

    def __init__(self, rows: Array, labels: Array, k: int, n_threads: int | None) -> None:
        super().__init__(rows, labels, len(rows) // 256, n_threads)
        search, sizes = NeighborSearch(rows, n_threads), self._class_sizes
        self._k, self._voter_search = k, VoterSearch(search, labels, None, k)
        distances, indices = search.query_knn_excluding_self(min(k + 1, len(rows) - 1))
        same_class = labels[indices[:, :k]] == labels[:, None]
        links, last_links = same_class.sum(axis=1) * 1.0, same_class[:, -1] * 1.0
        if len(tied := find_tied_queries(distances[:, max(k - 2, 0) :])):
            for voters in self._voter_search.iterate_voters(rows, tied, exclude_self=True):
                selected = voters.query_indices
                same_class = labels[voters.row_indices] == labels[selected, None]
                links[selected] = (same_class * _compute_links(voters)).sum(axis=1)
                last_links[selected] = _round_links(
                    (same_class * voters.tied_weights).sum(axis=1) / voters.tied_weights.sum(axis=1)
                )
        self._links = np.bincount(labels, links)

        # A row that has the query within its radius gains a link to it, and drops its last one.
        # One of many duplicates represents them all, or an equal query would match each of them.
        radii, self._copy_counts = distances[:, k - 1].copy(), np.ones(len(rows))
        if len(copies := np.flatnonzero(radii == 0)):
            keys = np.minimum(copies, indices[copies, 0]) * len(sizes) + labels[copies]
            _, positions, counts = np.unique(keys, return_index=True, return_counts=True)
            radii[copies] = -1
            radii[copies[positions]], self._copy_counts[copies[positions]] = 0, counts
        self._last_links = last_links * self._copy_counts
        self._search = NeighborSearch(rows, n_threads, row_radii=radii)
        self.inverse_temperature = sizes.mean()  # one link of an average class is a factor of e

    def compute_scores(self, queries: Array, for_probabilities: bool) -> Array:
        """For each query and label: k times the sum of the T_c, minus a term common to all labels.

        Exact sums are divided once, so that equal scores are bitwise equal.
        """
        k, sizes, labels = self._k, self._class_sizes, self._labels
        result = self._search.query_row_radii(queries, k + 1)
        links = sum_weights_by_class(labels[result.indices[:, :k]], None, len(sizes))
        if len(tied := find_tied_queries(result.distances[:, k - 1 :])):
            for voters in self._voter_search.iterate_voters(queries, tied):
                links[voters.query_indices] = sum_weights_by_class(
                    labels[voters.row_indices], _compute_links(voters), len(sizes)
                )
        matched = result.matches.rows
        cells = result.matches.queries * len(sizes) + labels[matched]
        links += np.bincount(cells, self._copy_counts[matched], links.size).reshape(links.shape)
        dropped = np.bincount(cells, self._last_links[matched], links.size).reshape(links.shape)
        return (links * sizes - self._links + dropped) / (sizes * (sizes + 1))


def _compute_links(voters: Voters) -> Array:
    return _round_links(voters.compute_votes() / voters.tied_weights.sum(axis=1, keepdims=True))


def _round_links(links: Array) -> Array:
    return np.round(links / LINK_RESOLUTION) * LINK_RESOLUTION
