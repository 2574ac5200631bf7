"""Parameters, scalars and arrays of Python objects, as JSON."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np

from .._validation.parameters import is_generator


def encode_json_value(value: object) -> object:
    if isinstance(value, bytes):
        return {"bytes": value.hex()}
    if isinstance(value, Iterable) and not isinstance(value, str):
        return list(map(encode_json_value, value))
    if isinstance(value, np.floating):
        return float(value)
    return value.item() if isinstance(value, np.generic) else value


def decode_json_value(value: Any) -> Any:
    """A list becomes an array of objects."""
    if isinstance(value, list):
        return np.fromiter(map(decode_json_value, value), object, len(value))
    return bytes.fromhex(value["bytes"]) if isinstance(value, dict) else value


def encode_parameter(value: object) -> object:
    if is_generator(value):
        return None  # its state has advanced, so it cannot reproduce the fit
    if isinstance(value, Mapping):  # the keys of a JSON object could only be strings
        return {"items": encode_json_value(value.items())}
    return encode_json_value(value)


def decode_parameter(value: Any) -> Any:
    if isinstance(value, dict):
        return {decode_json_value(key): item for key, item in value["items"]}
    return value
