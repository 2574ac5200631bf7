"""Selection of the back end, and the checks at the boundary to C."""

import numpy as np
import pytest

import hlmnn
from hlmnn._kernels import native


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("HLMNN_BACKEND", "gpu"),
        ("HLMNN_ISA", "mmx"),
        ("HLMNN_NUM_THREADS", "0"),
        ("HLMNN_NUM_THREADS", "x"),
    ],
)
def test_invalid_environment_variable_raises(set_backend_variables, name, value):
    set_backend_variables(**{name: value})
    with pytest.raises(ValueError, match=name):
        hlmnn.backend_info()


@pytest.mark.needs_c
@pytest.mark.parametrize(
    "array",
    [np.ones((3, 2), np.float32), np.ones((3, 2), ">f8"), np.ones((3, 4))[:, ::2]],
    ids=["float32", "big-endian", "strided"],
)
def test_invalid_dtype_or_layout_is_rejected_before_c(array):
    library = native.get_native_kernels()
    null = library.to_pointer(None)
    with pytest.raises((TypeError, KeyError, ValueError)):
        library.table.compute_pair_distances(library.to_pointer(array), 2, null, 0, 0, null)
