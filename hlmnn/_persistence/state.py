"""Between an estimator's fitted state and a file's entries, following its `_state_schema`.

A loaded entry is validated here, before it can reach a kernel.
"""

from typing import Any

import numpy as np

from .._estimators.state import StateField, StateRecord, StateSchema
from .._types import Array
from .._validation.labels import encode_labels
from .._validation.matrices import MAX_ABS_PROJECTED_VALUE

DTYPE_KINDS = {
    "float": "fiu",
    "extended": "fiu",
    "int": "iu",
    "bool": "b",
    "label": "biufUSO",
    "text": "O",
    "scalar": "O",
}
OBJECT_TYPES: dict[str, set[type]] = {"text": {str}, "scalar": {str, bytes, int, float, bool}}


def flatten_state(
    owner: object, schema: StateSchema, prefix: str = ""
) -> dict[str, tuple[StateField, object]]:
    """Return each key's field and value. A record's keys start with its own key and a dot."""
    entries: dict[str, tuple[StateField, object]] = {}
    for field in schema:
        if (value := getattr(owner, field.attribute, None)) is None:
            continue
        if isinstance(field, StateRecord):
            entries |= flatten_state(value, field.fields, f"{prefix}{field.key}.")
        else:
            entries[prefix + field.key] = field, value
    return entries


def restore_state(entries: dict[str, Any], schema: StateSchema) -> dict[str, Any]:
    """Return the validated attributes, in native dtypes."""
    n_columns = entries["n_columns"]
    if type(n_columns) is not int or n_columns < 1:
        raise ValueError(f"n_columns must be a positive integer, not {n_columns!r:.60}.")
    lengths = {"columns": n_columns}
    index_fields: list[tuple[str, StateField, Array]] = []

    def restore_fields(fields: StateSchema, prefix: str) -> dict[str, Any]:
        attributes: dict[str, Any] = {}
        for field in fields:
            key = prefix + field.key
            is_present = entries.get(key) is not None or any(
                name.startswith(f"{key}.") for name in entries
            )
            if field.optional and not is_present:
                attributes[field.attribute] = None
            elif isinstance(field, StateRecord):
                arguments = restore_fields(field.fields, f"{key}.")
                attributes[field.attribute] = field.record_type(**arguments)
            else:
                array = _restore_array(key, entries[key], field, lengths)
                index_fields.append((key, field, array))
                attributes[field.attribute] = array if field.axes else array.item()
        return attributes

    state = restore_fields(schema, "")
    for key, field, array in index_fields:  # now that the length of every axis is known
        axis = field.index_axis
        if axis and ((array < field.min_index) | (array >= lengths[axis])).any():
            raise ValueError(f"{key} holds an index that is out of range.")
    return state | {"n_features_in_": n_columns}


def _restore_array(key: str, value: object, field: StateField, lengths: dict[str, int]) -> Array:
    array = np.asarray(value)
    if array.dtype.kind not in DTYPE_KINDS[field.dtype] or array.ndim != len(field.axes):
        raise ValueError(
            f"{key} must be {len(field.axes)}-dimensional {field.dtype}, not {array.ndim}-"
            f"dimensional {array.dtype}."
        )
    for axis, length in zip(field.axes, array.shape):
        if lengths.setdefault(axis, length) != length or not (length or field.allow_empty):
            raise ValueError(f"{key} has shape {array.shape}, which the other entries contradict.")
    match field.dtype:
        case "float" | "extended":
            array = array.astype(np.float64, order="C")
            limit = MAX_ABS_PROJECTED_VALUE if field.dtype == "float" else np.inf
            if not np.abs(array).max(initial=0) <= limit:
                raise ValueError(f"{key} holds NaN, infinity or a value that is too large.")
        case "int" | "bool":
            array = array.astype(np.intp if field.dtype == "int" else bool, order="C")
        case "label":
            array = array.astype(array.dtype.newbyteorder("="))
            if not np.array_equal(encode_labels(array, len(array), key)[1], range(len(array))):
                raise ValueError(f"{key} are not sorted and distinct.")
        case _:
            if not set(map(type, array)) <= OBJECT_TYPES[field.dtype]:
                raise ValueError(f"{key} holds a value that is not {field.dtype}.")
    return array
