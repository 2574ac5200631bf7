"""Wraps prototypes.h."""

import numpy as np

from ..._types import Array
from ..native import get_native_kernels


def compute_prototype_slopes(logits: Array, prototype_labels: Array, row_labels: Array) -> None:
    native, (n_prototypes, n_rows) = get_native_kernels(), logits.shape
    assert n_rows % 16 == 0 and n_rows <= 128
    assert (len(prototype_labels), len(row_labels)) == logits.shape
    labels = prototype_labels.astype(np.int32), row_labels.astype(np.int32)
    native.table.compute_prototype_slopes(
        native.to_pointer(logits), n_prototypes, n_rows, *map(native.to_pointer, labels)
    )
