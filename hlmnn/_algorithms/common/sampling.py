"""Deterministic samples and batches of rows, and comparing two classifiers on a sample."""

from collections.abc import Callable

import numpy as np

from ..._types import Array

MAX_BATCH_VALUES = 2**22
DEFAULT_SAMPLE_SIZE = 1000
MCNEMAR_Z_THRESHOLD = 1.65  # a one-sided test at the 5 % level


def apply_in_batches(
    function: Callable[[Array], Array], queries: Array, values_per_query: int
) -> Array:
    """Compute `function(queries)` in batches, which bounds the size of its temporaries."""
    batch_size = max(MAX_BATCH_VALUES // values_per_query, 8)
    if len(queries) <= batch_size:
        return function(queries)
    starts = range(0, len(queries), batch_size)
    return np.concatenate([function(queries[start : start + batch_size]) for start in starts])


def sample_row_indices(n_rows: int, max_size: int = DEFAULT_SAMPLE_SIZE) -> Array:
    """Select evenly spread indices. The irrational stride cannot alias with periodic labels."""
    if n_rows <= max_size:
        return np.arange(n_rows)
    positions, is_selected = np.arange(max_size) * (5**0.5 - 1) / 2, np.zeros(n_rows, bool)
    is_selected[((positions - np.floor(positions)) * n_rows).astype(np.intp)] = True
    return np.flatnonzero(is_selected)


def is_significantly_better(is_misclassified: Array, is_baseline_misclassified: Array) -> bool:
    """Apply McNemar's test to two classifiers' errors on the same rows."""
    n_fixed_errors = np.count_nonzero(is_baseline_misclassified & ~is_misclassified)
    n_new_errors = np.count_nonzero(is_misclassified & ~is_baseline_misclassified)
    standard_error = (n_fixed_errors + n_new_errors) ** 0.5
    return bool(n_fixed_errors - n_new_errors > MCNEMAR_Z_THRESHOLD * standard_error)
