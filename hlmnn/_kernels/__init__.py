"""The primitives, in C or in NumPy. Only this package depends on cffi, back ends and threads.

`get_backend()` returns one of two packages that implement `Backend`: `c` or `numpy_backend`.
"""

import functools
import importlib.util
import os
import warnings
from typing import Literal, TypedDict

from . import native, numpy_backend
from .numpy_backend.distances import compute_exact_distances
from .protocols import Backend
from .threads import resolve_thread_count

__all__ = ["Backend", "FallbackWarning", "backend_info", "compute_exact_distances", "get_backend"]


class FallbackWarning(UserWarning):
    """The C kernels could not be loaded, so the slower NumPy kernels are in use."""


class BackendInfo(TypedDict):
    backend: Literal["c", "numpy"]
    isa: str | None
    threads: int


def _get_requested_backend() -> str:
    """Return "c", "numpy", or "" for C with a fallback to NumPy."""
    name = os.environ.get("HLMNN_BACKEND", "").strip().lower()
    if name not in ("", "c", "numpy"):
        raise ValueError(f"HLMNN_BACKEND must be 'c' or 'numpy'; got {name!r}.")
    if not name and not importlib.util.find_spec(".c", __package__):  # `vendor --numpy-only`
        name = "numpy"
    if os.environ.get("HLMNN_ISA"):
        if name == "numpy":
            raise ValueError("HLMNN_ISA selects among the C kernels, but the back end is numpy.")
        return "c"
    return name


@functools.cache
def get_backend() -> Backend:
    """Return the kernels in use, which are selected at the first call."""
    resolve_thread_count(None)  # an invalid HLMNN_NUM_THREADS fails now, not at the first large job
    requested = _get_requested_backend()
    if requested == "numpy":
        return numpy_backend
    try:
        native.get_native_kernels()
    except native.KernelsUnavailableError as error:
        if requested == "c":
            raise
        warnings.warn(
            f"{error} Using the slower NumPy kernels; HLMNN_BACKEND=numpy silences this warning.",
            FallbackWarning,
            stacklevel=2,
        )
        return numpy_backend
    from . import c

    return c


def backend_info() -> BackendInfo:
    """Describe the kernels in use.

    Returns
    -------
    A dict with the keys "backend" ("c" or "numpy"), "isa" (the instruction set; None on NumPy) and
    "threads" (the thread count for `n_threads=None`).
    """
    uses_c = get_backend() is not numpy_backend
    return {
        "backend": "c" if uses_c else "numpy",
        "isa": native.get_native_kernels().instruction_set if uses_c else None,
        "threads": resolve_thread_count(None),
    }
