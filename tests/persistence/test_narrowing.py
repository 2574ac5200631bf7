"""Saved arrays use the narrowest dtype that preserves their bits."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from support.estimators import load_from_bytes, save_to_bytes

import hlmnn

VALUES = [0, -0.0, 1, 255, 256, -129, 65_536, 2**31, 2**32, 2**24 + 1, 0.5, 0.1, 2.0**-30, 1e90]


@given(st.lists(st.lists(st.sampled_from(VALUES), min_size=2, max_size=2), min_size=1, max_size=6))
def test_rows_round_trip_bitwise(columns):
    # Only the last row holds each column's second value.
    X = np.repeat(np.array(columns, float).T, [999, 1], axis=0)
    model = load_from_bytes(save_to_bytes(hlmnn.KNN().fit(X, np.arange(1000) % 300)))
    assert model._training_rows.tobytes() == X.tobytes()


def test_digits_take_one_byte_per_value():
    X, y = load_digits(return_X_y=True)
    assert len(save_to_bytes(hlmnn.KNN().fit(X, y))) < 1.05 * X.size


def test_one_wide_column_does_not_widen_the_others():
    X, y = load_digits(return_X_y=True)
    X[:, 5] = np.random.default_rng(0).random(len(X))
    assert len(save_to_bytes(hlmnn.KNN().fit(X, y))) < 1.05 * len(X) * (63 + 8 + 1)
