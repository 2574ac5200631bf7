"""Features that reveal the label: identifiers, the row order of a sorted file, and label copies."""

import re
from collections.abc import Sequence

import numpy as np

from .._types import Array
from .._validation.frame import MISSING_CODE, CategoricalColumn, Column

MIN_ROWS_FOR_ANY_START = 30
MAX_SAMPLE_ROWS = 2000
# With fewer rows than both of these, a column can be constant in each class by chance.
MIN_ROWS_PER_CLASS, MIN_REDUNDANT_ROWS = 5, 50
MAX_SORTED_CHANGE_RATIO = 0.2  # label changes between adjacent rows, over those of a shuffled file
MIN_EXPLAINED_VARIANCE = 0.7
MAX_FALSE_ALARM_PROBABILITY = 1e-3

_WORD_BOUNDARY = re.compile(r"[\s_.-]+|(?<=[a-z])(?=[A-Z])|(?<=ID)(?=[A-Z][a-z])")
_ENTITY = "row|record|sample|subject|patient|customer|client|user|passenger|case|person|student"
_IDENTIFIER_NAME = re.compile(rf"(.* )?(id|uid|uuid|guid|identifier)|id .*|({_ENTITY}) ?id")
# These also name measurements ("refractive index", "NO"), so the values must be distinct too.
_COUNTER_NAME = re.compile(
    rf"|#|(.* )?(idx|index|key|no|nr)|row(name)?|({_ENTITY}|serial) ?(num|number|#)|unnamed: \d+"
)


def is_running_count(values: Array) -> bool:
    """A count from 0 or 1 or, in a longer file, any rising or falling count with few gaps."""
    if len(values) < 3 or not abs(values[2] - values[0]) >= 2 or values[0] % 1:
        return False
    values = values if values[0] < values[1] else values[::-1]
    if not (np.diff(values[:8]) >= 1).all():  # decides nearly every column without a full pass
        return False
    steps = np.diff(values)
    if len(values) < MIN_ROWS_FOR_ANY_START:
        return values[0] in (0, 1) and bool((steps == 1).all())
    return bool(steps.min() >= 1 and steps.mean() < 2 and not (steps % 1).any())


def is_identifier(column: Column, name: str | None, is_first_feature: bool) -> bool:
    """`name` is None in a file without a header."""
    words = _WORD_BOUNDARY.sub(" ", name or "").strip().casefold()
    if isinstance(column, CategoricalColumn):
        return bool(_IDENTIFIER_NAME.fullmatch(words))
    if _IDENTIFIER_NAME.fullmatch(words):
        return not (column % 1 > 0).any()
    if not _COUNTER_NAME.fullmatch(words) or len(column) < 3:
        return False
    if is_running_count(column):
        return True
    if (name is None and not is_first_feature) or (column[:100] % 1).any() or (column % 1).any():
        return False
    n_distinct, n_rows = len(np.unique(column)), len(column)
    if name is not None:
        return n_distinct > 0.9 * n_rows
    return n_distinct == n_rows >= MIN_ROWS_FOR_ANY_START and np.ptp(column) < 2 * n_rows


def find_row_order_columns(columns: Sequence[Column], label_codes: Array) -> list[int]:
    """In a file sorted by label, the positions of the columns that follow the row order.

    Such a column both separates the runs of equal labels and trends inside them. A good feature
    does only the first, and a counter that restarts in each class only the second.
    """
    n_rows = len(label_codes)
    is_change = label_codes[1:] != label_codes[:-1]
    counts = np.bincount(label_codes)
    n_shuffled_changes = n_rows - (counts @ counts) / n_rows
    max_changes = max(MAX_SORTED_CHANGE_RATIO * n_shuffled_changes, len(counts) - 1)
    if not 0 < np.count_nonzero(is_change) <= max_changes:
        return []
    sample = slice(None, None, n_rows // MAX_SAMPLE_ROWS + 1)
    runs = np.unique(np.cumsum(np.append(False, is_change))[sample], return_inverse=True)[1]
    positions = []
    for position, column in enumerate(columns):
        values = _convert_to_numbers(column[sample])
        is_present = ~np.isnan(values)
        if is_present.mean() > 0.5 and _follows_row_order(
            values[is_present], runs[is_present], MAX_FALSE_ALARM_PROBABILITY / len(columns)
        ):
            positions.append(position)
    return positions


def _follows_row_order(values: Array, runs: Array, max_probability: float) -> bool:
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (np.cumsum(counts) - counts / 2)[codes]
    run_sizes = np.maximum(np.bincount(runs), 1)
    residuals, offsets = (
        series - (np.bincount(runs, series) / run_sizes)[runs]
        for series in (ranks, np.arange(len(runs), dtype=float))
    )
    within_variance = residuals @ residuals
    if not 0 < within_variance < 0.5 * len(ranks) * ranks.var():
        return False
    r_squared = min((residuals @ offsets) ** 2 / (within_variance * (offsets @ offsets)), 1)
    probability = (1 - r_squared) ** ((len(runs) - len(run_sizes) - 1) / 2)
    is_significant = len(runs) >= 2 * MIN_ROWS_PER_CLASS and probability < max_probability
    steps = np.diff(values)
    is_monotonic = len(counts) > len(run_sizes) and ((steps >= 0).all() or (steps <= 0).all())
    return bool(is_significant and (is_monotonic or r_squared > MIN_EXPLAINED_VARIANCE))


def find_label_copies(columns: Sequence[Column], label_codes: Array) -> list[int]:
    """The positions of columns that are constant in each class and together identify the class."""
    n_classes = label_codes.max() + 1
    min_rows = min(MIN_ROWS_PER_CLASS * n_classes, n_classes + MIN_REDUNDANT_ROWS)
    if n_classes < 2 or len(label_codes) <= min_rows:
        return []
    sample = slice(None, None, len(label_codes) // MAX_SAMPLE_ROWS + 1)
    class_values = {}
    for position, column in enumerate(columns):
        if _find_class_values(column[sample], label_codes[sample], n_classes) is not None:
            values = _find_class_values(column, label_codes, n_classes)
            if values is not None and len(np.unique(values)) > 1:
                class_values[position] = values
    if coded := [key for key, values in class_values.items() if len(set(values)) == n_classes]:
        return coded
    signatures = set(zip(*(values.tolist() for values in class_values.values())))
    return list(class_values) if len(signatures) == n_classes else []


def _find_class_values(column: Column, label_codes: Array, n_classes: int) -> Array | None:
    """The column's one value in each class, or None if it has several or is mostly missing."""
    values = _convert_to_numbers(column)
    is_present = ~np.isnan(values)
    values, label_codes = values[is_present], label_codes[is_present]
    class_values = np.full(n_classes, np.inf)
    class_values[label_codes] = values
    is_constant = is_present.mean() >= 0.5 and (class_values[label_codes] == values).all()
    return class_values if is_constant else None


def _convert_to_numbers(column: Column) -> Array:
    """A category becomes the index of its first row, so consecutive groups give rising values."""
    if not isinstance(column, CategoricalColumn):
        return column
    _, first_rows, codes = np.unique(column.codes, return_index=True, return_inverse=True)
    return np.where(column.codes == MISSING_CODE, np.nan, first_rows[codes])
