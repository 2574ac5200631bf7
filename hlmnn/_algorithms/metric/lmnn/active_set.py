"""The impostor pairs that the solver's steps evaluate between scans of all pairs."""

import itertools
import math

import numpy as np

from ...._kernels.protocols import HingeTerm, Smoothing
from ...._types import Array
from .triplets import PairList, Triplets, get_max_pairs

MIN_LOG_SLACK, MAX_LOG_SLACK = 0.002, math.log(1.3)
MAX_ATTEMPTS = 3  # to fit all pairs in a list, each with less slack
MIN_SIZE_RATIO, TARGET_SIZE_RATIO = 1.2, 3.5  # of listed to active pairs
MAX_LOAD = 0.5  # of a list's capacity
STABLE_SLACK_FRACTION = 0.4
MAX_RETAINED_PAIRS_PER_ROW = 20
MIN_SINGULAR_VALUE = 1e-6  # relative to the largest
MIN_PROOF_ROWS = 2000  # below it, a scan is as cheap as the proof that none is needed
MAX_UNPROVEN_FRACTION = 0.003
GROUP_GROWTH = 4


class ActiveSet:
    """The pairs within a slack factor of either row's radius, at the last scan.

    With `n_groups` above 1, it is a sample of 1 / `n_groups` of them. `pair_list` is None if the
    pairs are too many to store. Setting `is_stable` reduces the slack, for a metric that now
    changes little.
    """

    def __init__(self, triplets: Triplets, n_features: int) -> None:
        self._triplets = triplets
        # The number of pairs within a radius grows with a power of it, up to n_features / 2.
        self._log_slack = min(MAX_LOG_SLACK, 8 / n_features)
        self.is_stable = False
        self.set_group_count(1)

    def set_group_count(self, n_groups: int) -> None:
        self.n_groups, self._retained = n_groups, np.empty((0, 2), np.int32)
        self.pair_list: PairList | None = None

    def is_complete(self, factor: Array, points: Array) -> bool:
        """Return whether the list provably has every pair with a loss at `factor`.

        If the scan's factor is `factor` times B, no distance has shrunk by more than |B|^2. That
        proves it for nearly all rows, and the others are checked directly.
        """
        triplets, (n_features, rank) = self._triplets, factor.shape
        is_costly = self.n_groups == 1 and len(points) >= MIN_PROOF_ROWS
        if self.pair_list is None or rank < n_features or not is_costly:
            return False
        transform, _, rank, _ = np.linalg.lstsq(factor, self._factor, rcond=MIN_SINGULAR_VALUE)
        radii = triplets.compute_radii(points, Smoothing(0, 0, 1))
        max_reduction = (1 + 1e-6) * np.linalg.norm(transform, 2) ** 2
        unproven_rows = np.flatnonzero(max_reduction * radii > self._radii)
        if rank < n_features or len(unproven_rows) > MAX_UNPROVEN_FRACTION * len(points):
            return False
        for row in unproven_rows.tolist():
            impostors = triplets.find_row_impostors(points, row, radii[row])
            old_distances = np.square((points[impostors] - points[row]) @ transform).sum(axis=1)
            if ((1 + 1e-6) * old_distances > self._radii[impostors].clip(self._radii[row])).any():
                return False
        return True

    def rebuild(self, factor: Array, points: Array, smoothing: Smoothing) -> None:
        triplets = self._triplets
        self.pair_list, self._factor = None, factor
        active_radii = triplets.compute_radii(points, smoothing)
        for attempt in itertools.count(1):
            log_slack = self._log_slack * (STABLE_SLACK_FRACTION if self.is_stable else 1)
            self._radii = radii = active_radii * math.exp(log_slack)
            if (pairs := triplets.find_impostor_pairs(points, radii, self.n_groups)) is not None:
                break
            if self.n_groups > 1:
                self.set_group_count(GROUP_GROWTH * self.n_groups)
            elif attempt < MAX_ATTEMPTS:
                self._log_slack = max(self._log_slack / 3, MIN_LOG_SLACK)
            else:
                return
        assert pairs is not None
        self._n_scanned_pairs = len(pairs)
        if len(retained := self._retained):
            # The tolerance keeps rounding from listing a pair twice.
            limits = (1 + 1e-9) * np.maximum(*radii[retained.T])
            is_new = triplets.compute_distances(points, retained) > limits
            pairs = np.concatenate([pairs, retained[is_new]])
        self.pair_list = triplets.build_list(pairs)

    def adapt_radii(self, hinge: HingeTerm) -> None:
        """Choose the next scan's slack, given the term that was evaluated at the last one."""
        if self.pair_list is not None and not self.is_stable:
            n_active = len(hinge.pairs) + self._triplets.n_rows / self.n_groups
            ratio = max(self._n_scanned_pairs / n_active, MIN_SIZE_RATIO)
            # The list of all pairs must fit too, when this one is a sample.
            max_ratio = MAX_LOAD * get_max_pairs(self._triplets.n_rows) / n_active / self.n_groups
            target_ratio = min(max(max_ratio, MIN_SIZE_RATIO), TARGET_SIZE_RATIO)
            self._log_slack *= math.log(target_ratio) / math.log(ratio)
            self._log_slack = min(max(self._log_slack, MIN_LOG_SLACK), MAX_LOG_SLACK)

    def retain_pairs(self, hinge: HingeTerm) -> None:
        """Keep the active pairs of `hinge` in later lists, even where they are far apart.

        A small step can collapse a direction that separates many pairs, such as a category's.
        These pairs show that cost to the next steps.
        """
        capacity = MAX_RETAINED_PAIRS_PER_ROW * self._triplets.n_rows
        pairs = hinge.pairs[hinge.slopes < 0]
        old_and_new = [part[:: 2 * len(part) // capacity + 1] for part in (self._retained, pairs)]
        keys = np.sort(np.concatenate(old_and_new).view(np.int64), axis=None)
        keys = keys[np.diff(keys, prepend=-1) > 0]  # np.unique would import numpy.ma
        self._retained = keys.view(np.int32).reshape(-1, 2)
