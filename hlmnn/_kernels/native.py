"""Loading the compiled kernels, and the only conversion of arrays to C pointers."""

import ctypes
import functools
import importlib
import os
from types import ModuleType
from typing import Any

import numpy as np

from .._types import Array
from . import extension_build

INSTRUCTION_SETS = ("avx512", "avx2", "baseline")  # fastest first
CACHE_LINE_BYTES = 64
C_TYPE_NAMES: dict[type, str] = {
    np.float64: "double[]",
    np.float32: "float[]",
    np.int32: "int32_t[]",
    np.uint16: "uint16_t[]",
    np.uint8: "uint8_t[]",
    # On a 32-bit CPU intp is int32, and only void * converts to both of their C types.
    np.intp: "intptr_t[]" if np.dtype(np.intp) != np.int32 else "void *",
}

# A pointer, structure or function. cffi creates their types at run time, from csrc/hlmnn.h.
type CData = Any


class KernelsUnavailableError(ImportError):
    """The compiled kernels are missing or do not match their sources."""


class NativeKernels:
    """The kernels of one instruction set. `table` is its hl_kernels structure."""

    def __init__(self, extension: ModuleType, instruction_set: str) -> None:
        ffi = extension.ffi
        self.table = extension.lib.hl_get_kernels(instruction_set.encode())
        self.instruction_set = instruction_set
        self.new = ffi.new
        self.null = ffi.NULL
        self._from_buffer = ffi.from_buffer
        self._pair_type = ffi.typeof("hl_pair[]")
        self._array_types: dict[np.dtype, CData] = {
            np.dtype(dtype): ffi.typeof(name) for dtype, name in C_TYPE_NAMES.items()
        }

    def to_pointer(self, array: Array | None) -> CData:
        """Return a pointer of the array's own type, so that a call with a wrong dtype fails.

        cffi alone would reinterpret any buffer. The pointer keeps the array alive.
        """
        if array is None:
            return self.null
        return self._from_buffer(self._array_types[array.dtype], array)

    def to_pair_pointer(self, pairs: Array) -> CData:
        if pairs.dtype != np.int32:
            raise TypeError(f"pairs must have dtype int32; got {pairs.dtype}.")
        return self._from_buffer(self._pair_type, pairs)


def allocate_aligned_zeros(count: int, dtype: type) -> Array:
    """Return a flat array that starts on a cache line, so that no vector load crosses one."""
    buffer: Array = np.zeros(count + CACHE_LINE_BYTES, dtype)
    # Reading `buffer.ctypes` or its array interface would take longer than a small allocation.
    address = ctypes.addressof(ctypes.c_char.from_buffer(buffer))
    start = -address % CACHE_LINE_BYTES // buffer.itemsize
    return buffer[start : start + count]


def round_up(count: int, multiple: int) -> int:
    return -(-count // multiple) * multiple


@functools.cache
def _load_extension() -> ModuleType:
    package = __name__.rsplit(".", 2)[0]
    build_hint = (
        f"With a C compiler, cffi and setuptools installed, run `python -m {package} build`."
    )
    try:
        extension = importlib.import_module(f".{extension_build.MODULE_NAME}", __package__)
        checksum = extension_build.compute_source_checksum(
            extension_build.get_resource_path("csrc")
        )
    except (ImportError, OSError) as error:
        raise KernelsUnavailableError(
            f"The C kernels cannot be loaded ({error}). {build_hint}"
        ) from error
    # The name of this constant is fixed: a stale binary must have it too.
    if checksum != extension.lib.HL_FINGERPRINT:
        raise KernelsUnavailableError(
            f"The C kernels are stale: their sources have changed. {build_hint}"
        )
    return extension


def get_supported_instruction_sets() -> list[str]:
    library = _load_extension().lib
    return [name for name in INSTRUCTION_SETS if library.hl_get_kernels(name.encode())]


@functools.cache
def get_native_kernels() -> NativeKernels:
    """Return the kernels for HLMNN_ISA, or for the fastest supported instruction set."""
    supported = get_supported_instruction_sets()
    name = os.environ.get("HLMNN_ISA", "").strip().lower() or supported[0]
    if name not in supported:
        raise ValueError(f"HLMNN_ISA is {name!r}, but this CPU supports {', '.join(supported)}.")
    return NativeKernels(_load_extension(), name)
