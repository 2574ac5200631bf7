"""Avoiding contention between OpenBLAS's threads and this package's own.

After a threaded call, OpenBLAS's workers spin for tens of milliseconds on the cores that the next
kernel needs, and its threaded calls from several tasks wait for each other. A fit made of short
calls therefore limits it to one thread, and divides its large products by rows, like a kernel.
"""

import contextlib
import ctypes
import functools
import threading
from collections.abc import Callable, Iterator

import numpy as np

from .._types import Array
from .threads import map_row_ranges

MAX_NARROW_FEATURES, MIN_TALL_ROWS_PER_FEATURE = 256, 16
# The names in NumPy's 64-bit and 32-bit wheels, and in a system's library
THREAD_FUNCTION_NAMES = (
    "scipy_openblas_{}_num_threads64_",
    "scipy_openblas_{}_num_threads",
    "openblas_{}_num_threads",
)
FLOAT32_MULTIPLY_NS = 0.025
MIN_BLOCK_ROWS = 256  # BLAS packs the other factor again for each block

_lock = threading.Lock()
_saved_counts: list[int] = []  # one for each active limit; the first is the user's setting


@functools.cache
def _load_thread_functions() -> tuple[Callable[[], int], Callable[[int], object]]:
    """Return OpenBLAS's getter and setter. For another BLAS they have no effect."""
    # A symbol lookup also searches the libraries that the extension module links to.
    library = ctypes.CDLL(np.linalg._umath_linalg.__file__)
    for name in THREAD_FUNCTION_NAMES:
        if hasattr(library, name.format("get")):
            return library[name.format("get")], library[name.format("set")]
    return lambda: 1, lambda count: None


def is_kernel_bound(rows: Array) -> bool:
    """Whether learning a metric on `rows` gains more from the kernels' threads than from BLAS's."""
    n_rows, n_features = rows.shape
    return n_features <= max(MAX_NARROW_FEATURES, n_rows // MIN_TALL_ROWS_PER_FEATURE)


@contextlib.contextmanager
def limit_blas_threads(is_enabled: bool = True) -> Iterator[None]:
    """Run OpenBLAS on one thread. The setting is process-wide until the last limit ends."""
    if not is_enabled:
        yield
        return
    get_count, set_count = _load_thread_functions()
    with _lock:
        _saved_counts.append(get_count())
    try:
        set_count(1)
        yield
    finally:
        with _lock:
            if (count := _saved_counts.pop()) > 1:  # 1 may be a vendored copy's limit
                set_count(count)


def propagate_blas_limit[Result](task: Callable[[], Result]) -> Callable[[], Result]:
    """Return a picklable task that has the current limit in any process, and so rounds alike."""
    return functools.partial(_run_with_limit, task) if _saved_counts else task


def _run_with_limit[Result](task: Callable[[], Result]) -> Result:
    with limit_blas_threads():
        return task()


def _map_product_ranges[Result](
    multiply: Callable[[int, int], Result], rows: Array, n_columns: int, n_threads: int | None
) -> list[Result]:
    if not _saved_counts:  # BLAS has its own threads
        return [multiply(0, len(rows))]
    row_ns = rows.shape[1] * n_columns * rows.itemsize / 4 * FLOAT32_MULTIPLY_NS
    return map_row_ranges(multiply, len(rows), row_ns, n_threads, MIN_BLOCK_ROWS)


def multiply_rows(rows: Array, matrix: Array, n_threads: int | None) -> Array:
    """Return rows @ matrix, for arguments of one dtype."""
    out = np.empty((len(rows), matrix.shape[1]), rows.dtype)
    _map_product_ranges(
        lambda start, stop: np.matmul(rows[start:stop], matrix, out=out[start:stop]),
        rows,
        matrix.shape[1],
        n_threads,
    )
    return out


def multiply_transposed_rows(rows: Array, other_rows: Array, n_threads: int | None) -> Array:
    """Return rows.T @ other_rows."""
    first, *others = _map_product_ranges(
        lambda start, stop: rows[start:stop].T @ other_rows[start:stop],
        rows,
        other_rows.shape[1],
        n_threads,
    )
    return sum(others, first)
