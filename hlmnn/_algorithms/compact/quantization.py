"""Rounding a compact model to 8 bits, and the bytes that it then takes."""

import bisect
from typing import NamedTuple

import numpy as np

from ..._types import Array
from ..common.packing import ALIGNMENT_BYTES

MAX_CODE = 127
MIN_STEP = 2.0**-10
FLOAT_BYTES = 4


class QuantizedModel(NamedTuple):
    """The kernel is exp(-step^2 |projection_scales * (projection @ x) - prototype|^2)."""

    projection: Array  # int8
    projection_scales: Array  # for each row of `projection`; exact in float32
    prototypes: Array  # int8, sorted by class
    step: float


def quantize_model(projection: Array, prototypes: Array) -> QuantizedModel:
    """One step serves all coordinates, so that distances to prototypes are sums of integers."""
    step = max(float(np.abs(prototypes).max()) / MAX_CODE, MIN_STEP)
    row_maxima = np.abs(projection).max(axis=1).clip(MIN_STEP)
    scales = (row_maxima / (MAX_CODE * step)).astype(np.float32).astype(np.float64)
    return QuantizedModel(
        np.rint(projection / (step * scales[:, None])).astype(np.int8),
        scales,
        np.rint(prototypes / step).astype(np.int8),
        step,
    )


def count_max_bytes(rank: int, n_prototypes: int, n_features: int, n_classes: int) -> int:
    """Return an upper bound on the bytes of a `QuantizedModel` and its class sizes."""
    class_size_bytes = np.min_scalar_type(n_prototypes).itemsize
    sizes = rank * n_features, rank * n_prototypes, class_size_bytes * n_classes
    return sum(size + -size % ALIGNMENT_BYTES for size in sizes) + FLOAT_BYTES * (rank + 1)


def count_max_prototypes(max_bytes: int, rank: int, n_features: int, n_classes: int) -> int:
    """Return the largest prototype count whose bound is at most `max_bytes`, or -1."""
    counts = range(min(max_bytes, 2**30) + 1)
    return -1 + bisect.bisect(
        counts, max_bytes, key=lambda count: count_max_bytes(rank, count, n_features, n_classes)
    )
