"""Storing each column of an array in the narrowest dtype that preserves its bits."""

import numpy as np

from .._types import Array

NARROW_DTYPES = "uint8", "int8", "uint16", "int16", "float16", "uint32", "int32", "float32"
N_PROBE_ROWS = 64  # these reject most dtypes without a pass over the whole array
MIN_SAVED_BYTES = 4096  # a split must save more than its archive entries take


def narrow_array(key: str, array: Array) -> dict[str, Array]:
    """Return the archive entries for `array`.

    A matrix whose columns need different dtypes is split: "KEY:parts" gives each column's part
    number N, and "KEY:N" holds those columns.
    """
    if array.dtype.kind not in "if" or not array.size:
        return {key: array}
    is_matrix = array.ndim == 2 and array.dtype.kind == "f"
    matrix = array if is_matrix else array.reshape(-1, 1)
    dtypes = [np.dtype(name) for name in NARROW_DTYPES]
    dtypes = [dtype for dtype in dtypes if array.dtype.kind == "f" or dtype.kind != "f"]
    is_exact = np.ones((len(dtypes) + 1, matrix.shape[1]), bool)
    for number, dtype in enumerate(dtypes):
        columns = np.flatnonzero(_find_exact_columns(matrix[:N_PROBE_ROWS], dtype))
        is_exact[number] = False
        is_exact[number, columns] = _find_exact_columns(matrix.take(columns, axis=1), dtype)
        if is_exact[number].all():
            break
    dtypes.append(array.dtype)
    common_dtype, parts = dtypes[is_exact.all(axis=1).argmax()], is_exact.argmax(axis=0)
    saved_bytes = sum(common_dtype.itemsize - dtypes[part].itemsize for part in parts.tolist())
    if saved_bytes * len(matrix) < MIN_SAVED_BYTES:
        return {key: array.astype(common_dtype, copy=False)}
    return {f"{key}:parts": parts.astype(np.uint8)} | {
        f"{key}:{part}": matrix[:, parts == part].astype(dtypes[part])
        for part in set(parts.tolist())
    }


def restore_arrays(entries: dict[str, Array]) -> dict[str, Array]:
    """Join the matrices that `narrow_array` split. The state's schema restores the dtypes."""
    arrays = {key: array for key, array in entries.items() if ":" not in key}
    for key in (name.removesuffix(":parts") for name in entries if name.endswith(":parts")):
        parts = entries[f"{key}:parts"]
        joined = np.hstack([entries[f"{key}:{part}"] for part in np.unique(parts)], dtype=float)
        if joined.shape[1:] != parts.shape:
            raise ValueError(f"the parts of {key} do not have {parts.size} columns.")
        arrays[key] = joined.take(np.argsort(np.argsort(parts, kind="stable")), axis=1)
    return arrays


def _find_exact_columns(matrix: Array, dtype: np.dtype) -> Array:
    with np.errstate(all="ignore"):
        restored = matrix.astype(dtype).astype(matrix.dtype)
    return ((restored == matrix) & (np.signbit(restored) == np.signbit(matrix))).all(axis=0)
