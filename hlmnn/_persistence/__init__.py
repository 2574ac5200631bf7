"""Models as .npz files without pickle. docs/saving.md describes the format."""

import io
import json
import os
from typing import IO, Any

import numpy as np

from .._estimators.base import Estimator
from .._estimators.registry import ESTIMATORS
from .._npz import read_arrays, write_atomically
from .._types import Array
from .json_values import decode_json_value, decode_parameter, encode_json_value, encode_parameter
from .migrations import migrate_version_1
from .narrowing import narrow_array, restore_arrays
from .state import flatten_state, restore_state

FORMAT, VERSION = "hlmnn-model", 2

type File = str | bytes | os.PathLike[str] | IO[bytes]


def save(model: Estimator, file: File) -> None:
    """Write a fitted estimator. The file holds its training rows.

    Parameters
    ----------
    model : one of this package's estimators.
    file : a path, used exactly as given, or a binary file object. If saving to a path fails, the
        previous file is unchanged.

    Examples
    --------
    >>> save(KNN().fit(X, y), "model.npz")
    >>> model = load("model.npz")
    """
    write_model(model, file, {})


def load(file: File) -> Any:
    """Read an estimator that `save` wrote in this or an earlier release. No code is executed.

    Parameters
    ----------
    file : a path or a binary file object.

    Returns
    -------
    The fitted estimator.
    """
    return read_model(file)[0]


def write_model(model: Estimator, file: File, metadata: dict[str, Any]) -> None:
    """Like `save`, and store `metadata` for the caller as JSON."""
    name = type(model).__name__
    if ESTIMATORS.get(name) is not type(model):
        raise TypeError(f"save takes one of this package's {', '.join(ESTIMATORS)}, not {name}.")
    model._check_fitted()
    model._check_parameters()
    parameters, values, arrays = model.get_params(), {}, {}
    if parameters.get("projection") is not None:
        arrays["parameter_projection"] = np.asarray(parameters.pop("projection"), np.float64)
    for key, (field, value) in flatten_state(model, model._state_schema).items():
        if not isinstance(value, np.ndarray) or value.dtype == object:  # NumPy would pickle it
            values[key] = encode_json_value(value)
        else:
            arrays |= {key: value} if field.dtype == "label" else narrow_array(key, value)
    header = {
        "format": FORMAT,
        "version": VERSION,
        "estimator": name,
        "parameters": {key: encode_parameter(value) for key, value in parameters.items()},
        "values": {"n_columns": model.n_features_in_, **values},
        "metadata": metadata,
        "output": vars(model).get("_sklearn_output_config"),
    }
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    if isinstance(file, str | bytes | os.PathLike):
        write_atomically(os.fsdecode(file), arrays)
    elif isinstance(file, io.TextIOBase) or not hasattr(file, "write"):
        raise TypeError(f"Expected a path or a file opened in binary mode, not {file!r:.60}.")
    else:
        buffer = io.BytesIO()  # so that a failure writes nothing
        np.savez(buffer, allow_pickle=False, **arrays)
        file.write(buffer.getbuffer())


def read_model(file: File) -> tuple[Any, dict[str, Any]]:
    """Return the estimator and its metadata."""
    arrays = read_arrays(file)
    header = _parse_header(arrays)
    try:
        values = {key: decode_json_value(value) for key, value in header["values"].items()}
        entries = values | restore_arrays(arrays)
        if header["version"] == 1:
            header, entries = migrate_version_1(header, entries)
        return _build_estimator(header, entries), dict(header["metadata"])
    except (LookupError, TypeError, ValueError, AttributeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(f"The model file is inconsistent: {cause}") from error


def _parse_header(arrays: dict[str, Array]) -> dict[str, Any]:
    try:
        header = json.loads(arrays["header"].tobytes())
        version = int(header["version"])
        is_model = header["format"] == FORMAT and version >= 1
    except KeyError, TypeError, ValueError, OverflowError, RecursionError:
        is_model = False
    if not is_model:
        raise ValueError("This .npz file is not an hlmnn model: it has no model header.")
    if version > VERSION:
        raise ValueError(
            f"The model file has format version {version}, which is newer than this hlmnn reads "
            f"({VERSION}). Upgrade hlmnn."
        )
    return header


def _build_estimator(header: dict[str, Any], entries: dict[str, Any]) -> Estimator:
    if header["estimator"] not in ESTIMATORS:
        raise ValueError(f"{header['estimator']!r} is not an estimator that this hlmnn has.")
    parameters = {key: decode_parameter(value) for key, value in header["parameters"].items()}
    if "parameter_projection" in entries:
        parameters["projection"] = entries["parameter_projection"]
    model: Any = ESTIMATORS[header["estimator"]](**parameters)
    model._check_parameters()
    if header["output"]:
        model.set_output(**header["output"])
    model._replace_state(**restore_state(entries, model._state_schema))
    model._check_loaded_state()
    return model
