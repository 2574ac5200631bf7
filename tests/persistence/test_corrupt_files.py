"""A corrupt model file raises ValueError in `load`, or loads as a model that predicts."""

import io
import itertools
import pickle

import numpy as np
import pytest
from support.archives import pack_model, unpack_model
from support.datasets import make_overlapping_pairs
from support.estimators import ESTIMATORS, load_from_bytes, parametrize_estimators, save_to_bytes

import hlmnn

X, y = make_overlapping_pairs(60)
ARRAY_CORRUPTIONS = [
    np.zeros_like,
    np.negative,
    np.transpose,
    np.ravel,
    np.flip,
    lambda array: array[1:],
    lambda array: array[..., :0],
    lambda array: array + 10**6,
    lambda array: array * np.nan,
    lambda array: array.astype(str),
]
HEADER_VALUES = [None, -1, 10**30, 0.5, "auto", [1], {}]


def try_load_and_predict(content):
    """Return whether `content` loads. If it does, the model must predict without an error."""
    try:
        model = load_from_bytes(content)
    except ValueError:
        return False
    if hasattr(model, "kneighbors") and model.n_neighbors > len(X):
        # Not corruption: set_params after fit produces the same file.
        with pytest.raises(ValueError, match="n_neighbors"):
            model.predict(X)
        return True
    assert len(model.predict(X)) == len(X)
    if hasattr(model, "predict_proba"):
        assert np.isfinite(model.predict_proba(X)).all()
    return True


def corrupt_array(array, corrupt):
    if array.dtype != bool:
        return corrupt(
            array.astype({"i": int, "u": int, "f": float}.get(array.dtype.kind, array.dtype))
        )
    corrupted = corrupt(array.astype(int))  # np.negative rejects booleans
    return corrupted.astype(bool) if corrupted.dtype == int else corrupted


def generate_corrupt_files(header, arrays):
    for key, array in arrays.items():
        yield pack_model(header, {other: arrays[other] for other in arrays if other != key})
        for corrupt in ARRAY_CORRUPTIONS:
            yield pack_model(header, arrays | {key: corrupt_array(array, corrupt)})
    for section in "parameters", "values":
        for key, value in itertools.product(header[section], HEADER_VALUES):
            yield pack_model(header | {section: header[section] | {key: value}}, arrays)


def test_truncated_foreign_and_newer_files_raise():
    model = hlmnn.KNN().fit(X, y)
    (header, arrays), foreign_file = unpack_model(model), io.BytesIO()
    np.savez(foreign_file, X=X)
    for content, message in [
        (b"", "empty"),
        (pickle.dumps(model), "not an .npz"),
        (save_to_bytes(model)[:-40], "truncated"),
        (foreign_file.getvalue(), "not an hlmnn model"),
        (pack_model(header | {"version": header["version"] + 1}, arrays), "newer"),
        (pack_model(header | {"estimator": "os.system"}, arrays), "not an estimator"),
        (pack_model(header, arrays | {"classes": np.array([print], object)}), "Python objects"),
        (pack_model(header, arrays | {"class_indices": y + 1}), "class_indices .* out of range"),
        (pack_model(header, arrays | {"training_rows": X[:, :2]}), "inconsistent"),
    ]:
        with pytest.raises(ValueError, match=message):
            load_from_bytes(content)


@parametrize_estimators(ESTIMATORS)
def test_corrupt_field_raises_or_loads_usable_model(make_estimator):
    files = generate_corrupt_files(*unpack_model(make_estimator().fit(X, y)))
    assert set(map(try_load_and_predict, files)) == {True, False}


def test_corrupt_encoder_raises_or_loads_usable_model():
    rows = np.where(X > 31, np.nan, X.round())
    model = hlmnn.KNN(categorical_features=[2], class_weight="balanced").fit(rows, y, 1 + y)
    assert set(map(try_load_and_predict, generate_corrupt_files(*unpack_model(model)))) == {
        True,
        False,
    }


def test_corrupt_byte_raises_or_loads_usable_model():
    content, generator = save_to_bytes(hlmnn.HLMNN().fit(X, y)), np.random.default_rng(0)
    n_loaded = 0
    for _ in range(500):
        corrupted = bytearray(content)
        corrupted[generator.integers(len(content))] = generator.integers(256)
        n_loaded += try_load_and_predict(bytes(corrupted))
    assert n_loaded < 250
