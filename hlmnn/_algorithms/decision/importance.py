"""How much a classifier's probabilities depend on each input column."""

import numpy as np

from ..._types import Array
from ..common.grouping import group_rows_by_class
from .rule import DecisionRule

MAX_PREDICTED_ROWS, MAX_PROBABILITY_VALUES = 10_000, 2**20
MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE = 16, 500


def compute_column_importances(
    rule: DecisionRule, rows: Array, source_columns: Array, n_columns: int, n_classes: int
) -> Array:
    """Shuffle each column among a sample of rows, and measure the squared change of probabilities.

    `source_columns` has each feature's column. The result adds up to 1, or is 0 if nothing changes.
    """
    size = min(MAX_PREDICTED_ROWS // n_columns, MAX_PROBABILITY_VALUES // n_classes)
    size, generator = int(np.clip(size, MIN_SAMPLE_SIZE, MAX_SAMPLE_SIZE)), np.random.default_rng(0)
    sample, donors = (rows[np.resize(generator.permutation(len(rows)), size)] for _ in range(2))
    baseline, changes = rule.predict_probabilities(sample), np.zeros(n_columns)
    for column, features in enumerate(group_rows_by_class(source_columns)):
        shuffled = sample.copy()
        shuffled[:, features] = donors[:, features]
        changes[column] = np.square(rule.predict_probabilities(shuffled) - baseline).sum()
    return changes / (changes.sum() or 1)
