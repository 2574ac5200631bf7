"""Saving and loading, pickling and copying preserve a model."""

import copy
import dataclasses
import os
import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.archives import pack_model, unpack_model
from support.datasets import draw_dataset, make_overlapping_pairs
from support.estimators import (
    CLASSIFIERS,
    ESTIMATORS,
    INCREMENTAL_CLASSIFIERS,
    load_from_bytes,
    parametrize_estimators,
    save_to_bytes,
)

import hlmnn

X, y = make_overlapping_pairs(60)
STRING_LABELS = np.array(["a", "b", "c d", "é", "=1"])[y]


def save_and_load(model):
    return load_from_bytes(save_to_bytes(model))


def assert_equal_state(actual, expected):
    if dataclasses.is_dataclass(expected):
        for field in dataclasses.fields(expected):
            assert_equal_state(getattr(actual, field.name), getattr(expected, field.name))
    else:
        assert_array_equal(actual, expected, strict=True)


@parametrize_estimators(ESTIMATORS)
def test_load_pickle_and_deepcopy_preserve_state(make_estimator, tmp_path, select_backend):
    frame = pd.DataFrame(X, columns=["u", "v", "w"])
    model = make_estimator().fit(frame, STRING_LABELS)
    expected = model.predict(frame)
    hlmnn.save(model, tmp_path / "model")
    assert os.listdir(tmp_path) == ["model"]
    select_backend("numpy")
    for restored_model in (
        hlmnn.load(tmp_path / "model"),
        pickle.loads(pickle.dumps(model)),
        copy.deepcopy(model),
    ):
        assert vars(restored_model).keys() == vars(model).keys()
        for name in vars(model).keys() - {"_cache"}:
            assert_equal_state(getattr(restored_model, name), getattr(model, name))
        assert_array_equal(restored_model.predict(frame), expected)


@given(draw_dataset(), st.sampled_from(list(CLASSIFIERS)))
def test_round_trip_preserves_probabilities(dataset, name):
    model, queries = CLASSIFIERS[name]().fit(*dataset), dataset[0] + 0.1
    assert_array_equal(save_and_load(model).predict_proba(queries), model.predict_proba(queries))


@pytest.mark.parametrize(
    "labels",
    [
        pd.Series(STRING_LABELS, dtype="string"),
        pd.Series(STRING_LABELS, dtype="category"),
        pd.Series(STRING_LABELS, dtype=object),
        pd.Series(y, dtype="Int64"),
        y > 1,
        y.astype(np.uint8),
        y.astype(float),
        [2**70 + int(label) for label in y],
        np.strings.encode(STRING_LABELS).astype(object),
    ],
)
def test_round_trip_preserves_labels(labels):
    model = hlmnn.KNN().fit(X, labels)
    assert_array_equal(save_and_load(model).predict(X), model.predict(X), strict=True)


def test_round_trip_preserves_parameters():
    model = hlmnn.KNN(np.int64(5), weights="distance", projection=[[1, 2, 3]]).fit(X, y)
    restored_model, expected = save_and_load(model), model.predict_proba(X + 1)
    assert_array_equal(restored_model.predict_proba(X + 1), expected)
    assert_array_equal(restored_model.fit(X, y).predict_proba(X + 1), expected)
    assert save_and_load(hlmnn.HLMNN.as_published(np.inf).fit(X, y)).threshold == np.inf


@parametrize_estimators(ESTIMATORS)
def test_load_accepts_other_word_size_and_byte_order(make_estimator):
    model = make_estimator().fit(X, y)
    header, arrays = unpack_model(model)
    dtypes = {"i": ">i4", "u": ">i4", "f": ">f8", "b": "?"}
    arrays = {
        key: np.asfortranarray(array.astype(dtypes[array.dtype.kind]))
        for key, array in arrays.items()
    }
    assert_array_equal(load_from_bytes(pack_model(header, arrays)).predict(X), model.predict(X))


@parametrize_estimators(INCREMENTAL_CLASSIFIERS)
def test_loaded_model_supports_add_samples_and_save(make_estimator):
    model = make_estimator().fit(X[y > 0], y[y > 0])
    restored_model = save_and_load(save_and_load(model).add_samples(X[y == 0], y[y == 0]))
    expected = model.add_samples(X[y == 0], y[y == 0]).predict(X)
    assert_array_equal(restored_model.predict(X), expected)
