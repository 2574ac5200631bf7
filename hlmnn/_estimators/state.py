"""The schema of an estimator's fitted state, which is all that `save` and `load` need."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

type FieldType = Literal[
    "float",  # finite
    "extended",  # a float that may be infinite
    "int",
    "bool",
    "label",  # sorted distinct class labels
    "text",
    "scalar",  # strings, bytes, numbers and booleans, as Python objects
]


@dataclass(frozen=True)
class StateField:
    """One array, or with no `axes` one number.

    `key` names it in a saved file, and never changes within a released format. Axes of one name
    must have the same length in all fields; "columns" is n_features_in_. An int field with an
    `index_axis` holds indices along that axis, from `min_index` up.
    """

    key: str
    attribute: str
    dtype: FieldType
    axes: tuple[str, ...] = ()
    optional: bool = False
    allow_empty: bool = False
    index_axis: str | None = None
    min_index: int = 0


@dataclass(frozen=True)
class StateRecord:
    """An object that is built from its fields' values, passed by attribute name."""

    key: str
    attribute: str
    record_type: Callable[..., object]
    fields: StateSchema
    optional: bool = False


type StateSchema = tuple[StateField | StateRecord, ...]


def describe_field(
    name: str,
    dtype: FieldType,
    *axes: str,
    optional: bool = False,
    allow_empty: bool = False,
    index_axis: str | None = None,
    min_index: int = 0,
) -> StateField:
    """Describe a record's field whose key is its name. If that changes, use a StateField."""
    return StateField(name, name, dtype, axes, optional, allow_empty, index_axis, min_index)
