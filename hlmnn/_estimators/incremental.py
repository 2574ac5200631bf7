"""Adding and removing training rows without refitting, and scoring novelty against them."""

import copy
from dataclasses import dataclass
from typing import Self

import numpy as np

from .._algorithms.decision.novelty import NoveltyScorer
from .._preprocessing.training_data import NO_CLASS, TrainingData, apply_weights
from .._types import Array, ArrayLike
from .._validation.labels import encode_labels, merge_classes
from .._validation.parameters import check_enough_rows, check_row_indices
from .._validation.weights import check_sample_weight
from .base import cached_from_state
from .classifier import ClassifierMixin

REMOVED = -1


@dataclass(frozen=True)
class StateChange:
    """Where the previous rows and classes are now. Added rows follow all previous ones."""

    row_indices: Array  # for each previous row, its new index or REMOVED
    class_indices: Array  # the same for each previous class
    n_added_rows: int
    n_added_classes: int


class IncrementalMixin(ClassifierMixin):
    """A subclass with more state that depends on the rows updates it in `_update_state`."""

    def add_samples(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike = None) -> Self:
        """Store more rows, of known or new classes, without refitting the metric or the encoder.

        Parameters
        ----------
        X, y : the rows and their labels, as for `fit`.
        sample_weight : their weights, if `fit` takes weights too.

        Returns
        -------
        The estimator, changed in place.
        """
        rows = self._encode_rows(X)
        added_classes, added_labels = encode_labels(y, len(rows))
        if sample_weight is not None and "class_weight" not in self._get_defaults():
            raise TypeError(f"{type(self).__name__} does not support sample_weight.")
        if not len(rows):
            return self
        classes, old_indices, added_indices = merge_classes(self.classes_, added_classes)
        labels = np.append(old_indices, NO_CLASS)[self._class_indices]
        added_weights, weights = check_sample_weight(sample_weight, len(rows)), None
        if added_weights is not None or self._sample_weights is not None:
            weights = np.ones(len(labels) + len(rows))
            weights[: len(labels)] = 1 if self._sample_weights is None else self._sample_weights
            weights[len(labels) :] = 1 if added_weights is None else added_weights
        rows = self._project_rows(rows) if self._training_rows is None else rows
        return self._replace_rows(
            TrainingData(
                np.concatenate([self._stored_rows, rows]),
                classes,
                np.concatenate([labels, added_indices[added_labels]]),
                weights,
            ),
            np.arange(len(labels)),
            old_indices,
        )

    def remove_samples(self, indices: ArrayLike) -> Self:
        """Delete training rows, without refitting the metric or the encoder.

        The remaining rows keep their order and are renumbered from 0, as by `numpy.delete`. A class
        that loses all its rows leaves `classes_`.

        Parameters
        ----------
        indices : row indices, as `kneighbors` returns them, or a boolean mask.

        Returns
        -------
        The estimator, changed in place.
        """
        self._check_fitted()
        is_kept = np.ones(len(self._class_indices), bool)
        is_kept[check_row_indices(indices, len(is_kept))] = False
        if is_kept.all():
            return self
        if (self._class_indices[is_kept] == NO_CLASS).all():
            raise ValueError("indices selects every training row; at least one must remain.")
        weights = None if self._sample_weights is None else self._sample_weights[is_kept]
        return self._replace_rows(
            TrainingData(
                self._stored_rows[is_kept], self.classes_, self._class_indices[is_kept], weights
            ),
            np.where(is_kept, np.cumsum(is_kept) - 1, REMOVED),
            np.arange(len(self.classes_)),
        )

    def compute_novelty(self, X: ArrayLike) -> Array:
        """Score how unlike the training rows each row of X is, to detect unknown classes.

        Returns
        -------
        An array of len(X) values in [0, 1]: the fraction of the training rows that are nearer to
        the others. A row from the training distribution exceeds 0.95 one time in 20.

        Examples
        --------
        >>> is_rejected = model.compute_novelty(X) > 0.95
        """
        rows = self._encode_rows(X)
        return self._novelty_scorer.compute_novelty(
            self._project_rows(rows) if self._training_rows is None else rows
        )

    @cached_from_state
    def _novelty_scorer(self) -> NoveltyScorer:
        training_set = self._get_training_data().training_set
        return NoveltyScorer(training_set.rows, training_set.labels, self.n_threads)

    def _replace_rows(self, data: TrainingData, row_indices: Array, class_indices: Array) -> Self:
        """Update a copy and then adopt its state, so that a failure changes nothing."""
        self._check_parameters()
        check_enough_rows(self.n_neighbors, len(data.rows))
        data, kept_indices = apply_weights(data, self.class_weight, allow_unknown=True)
        class_indices = kept_indices[class_indices]
        updated = copy.copy(self)
        rows_attribute = "_projected_rows" if self._training_rows is None else "_training_rows"
        setattr(updated, rows_attribute, data.rows)
        updated.classes_, updated._class_indices = data.classes, data.labels
        updated._sample_weights, updated._class_weights = data.sample_weights, data.class_weights
        n_added_rows = len(data.rows) - np.count_nonzero(row_indices != REMOVED)
        n_added_classes = len(data.classes) - np.count_nonzero(class_indices != REMOVED)
        updated._update_state(
            StateChange(row_indices, class_indices, int(n_added_rows), int(n_added_classes))
        )
        self.__dict__ = updated.__dict__
        return self

    def _update_state(self, change: StateChange) -> None:
        """Assign the attributes that depend on the rows and classes, which are already updated."""
