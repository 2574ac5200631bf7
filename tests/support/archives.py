"""Reading and writing the parts of a model file, as docs/saving.md describes them."""

import io
import json

import numpy as np

from .estimators import save_to_bytes


def unpack_model(model):
    """Save `model`, and return the file's JSON header and its other arrays."""
    arrays = dict(np.load(io.BytesIO(save_to_bytes(model)), allow_pickle=False))
    return json.loads(arrays.pop("header").tobytes()), arrays


def pack_model(header, arrays):
    file = io.BytesIO()
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)
    return file.getvalue()
