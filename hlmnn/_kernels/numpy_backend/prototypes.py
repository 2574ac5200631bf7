"""The gradient of CompactKNN's log loss with respect to its logits."""

import numpy as np

from ..._types import Array

MIN_LOGIT = -30.0  # keeps subnormal numbers, which are slow, out of the products that follow


def compute_prototype_slopes(logits: Array, prototype_labels: Array, row_labels: Array) -> None:
    # Each row's own prototypes are consecutive; a smaller class repeats its last one.
    starts, stops = (prototype_labels.searchsorted(row_labels, side) for side in ("left", "right"))
    positions = starts + np.arange((stops - starts).max())[:, None]
    own_cells = np.minimum(positions, stops - 1) * len(row_labels) + np.arange(len(row_labels))
    own_terms = _compute_terms(logits.take(own_cells))
    own_terms /= (own_terms * (positions < stops)).sum(axis=0)
    _compute_terms(logits)
    logits *= 1 / logits.sum(axis=0)
    logits.put(own_cells, logits.take(own_cells) - own_terms)


def _compute_terms(logits: Array) -> Array:
    logits -= logits.max(axis=0)
    return np.exp(logits.clip(MIN_LOGIT, 0, out=logits), out=logits)
