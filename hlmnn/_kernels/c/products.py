"""Wraps products.h and max_abs.h."""

import numpy as np

from ..._types import Array
from ..centering import compute_robust_center
from ..native import allocate_aligned_zeros, get_native_kernels, round_up
from ..threads import map_row_ranges

MIN_ROWS_TO_PACK = 8


def compute_max_abs(values: Array) -> float:
    native = get_native_kernels()
    return native.table.compute_max_abs(native.to_pointer(values), values.size)


def is_within_bounds(rows: Array, lower_bounds: Array, upper_bounds: Array) -> bool:
    native = get_native_kernels()
    to_pointer = native.to_pointer
    return bool(
        native.table.is_within_bounds(
            to_pointer(rows), *rows.shape, to_pointer(lower_bounds), to_pointer(upper_bounds)
        )
    )


class _PackedRows:
    """An hl_packed structure, and the arrays that it points to."""

    def __init__(
        self, rows: Array, center: Array, n_threads: int | None, with_panels: bool = True
    ) -> None:
        self.native = native = get_native_kernels()
        n_rows, n_features = rows.shape
        n_padded_rows = round_up(n_rows, native.table.product_panel)
        panels = (
            allocate_aligned_zeros(n_padded_rows * n_features, np.float64) if with_panels else None
        )
        norms = np.empty(n_padded_rows)
        # The structure does not own its arrays; these pointers keep them alive.
        self._pointers = [native.to_pointer(array) for array in (rows, center, panels, norms)]
        self.struct = native.new("hl_packed *", (n_rows, n_features, *self._pointers))
        if with_panels:
            map_row_ranges(
                lambda start, stop: native.table.pack_rows(self.struct, start, stop),
                n_rows,
                5 + n_features,
                n_threads,
                native.table.product_panel,
            )


class Projector:
    def __init__(self, matrix: Array) -> None:
        self._n_components = len(matrix)
        self._row_ns = 2 + matrix.shape[1] * round_up(len(matrix), 16) / 40
        self._packed = _PackedRows(matrix, np.zeros(matrix.shape[1]), 1)

    def __call__(self, rows: Array, n_threads: int | None, n_columns: int = 0) -> Array:
        native, matrix = self._packed.native, self._packed.struct
        n_columns = n_columns or self._n_components
        out = (np.zeros if n_columns > self._n_components else np.empty)((len(rows), n_columns))
        rows_pointer, out_pointer = native.to_pointer(rows), native.to_pointer(out)
        map_row_ranges(
            lambda start, stop: native.table.project_rows(
                matrix, rows_pointer, start, stop, out_pointer, n_columns
            ),
            len(rows),
            self._row_ns,
            n_threads,
            8,
        )
        return out


def compute_distance_matrix(
    queries: Array, rows: Array, squared: bool, out: Array, n_threads: int | None
) -> None:
    n_features = rows.shape[1]
    with_panels = min(len(queries), len(rows)) >= MIN_ROWS_TO_PACK
    center = compute_robust_center(rows) if with_panels else rows[0]
    packed = _PackedRows(rows, center, n_threads, with_panels)
    native = packed.native
    queries_pointer, out_pointer = native.to_pointer(queries), native.to_pointer(out)

    def fill_rows(start: int, stop: int) -> None:
        scratch = native.to_pointer(np.empty((stop - start) * (n_features + 1) * with_panels))
        native.table.compute_distance_matrix(
            packed.struct, queries_pointer, start, stop, not squared, scratch, out_pointer
        )

    query_ns = n_features + len(rows) * (0.6 + n_features / 40)
    map_row_ranges(fill_rows, len(queries), query_ns, n_threads, 16)
