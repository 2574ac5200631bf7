"""The forms of X that every estimator and function accepts, and the errors for the rest."""

from functools import Placeholder, partial

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal
from support.datasets import make_grid
from support.estimators import CLASSIFIERS, ESTIMATORS, parametrize_estimators

import hlmnn

X, y = make_grid(40)
SUPERVISED_FUNCTIONS = [
    hlmnn.overlap_ratios,
    hlmnn.target_neighbors,
    hlmnn.knn_consistency,
    hlmnn.enforce_consistency,
    hlmnn.bayes_error_bounds,
]
FUNCTIONS = {
    "KDTree": hlmnn.KDTree,
    "query": lambda rows: hlmnn.KDTree(X).query(rows),
    "query_radius": lambda rows: hlmnn.KDTree(X).query_radius(rows, 1),
    "pairwise_distances": hlmnn.pairwise_distances,
    "knn_log_density": hlmnn.knn_log_density,
    "lmnn_objective": lambda rows: hlmnn.lmnn_objective(rows, y, np.eye(3), np.full((40, 1), -1)),
    **{function.__name__: partial(function, Placeholder, y) for function in SUPERVISED_FUNCTIONS},
}


def replace_cell(value):
    rows = X.tolist()
    rows[5][2] = value
    return rows


def copy_unaligned(rows):
    return np.frombuffer(b"\0" + rows.tobytes(), offset=1).reshape(rows.shape)


INCOMPLETE_MATRICES = [
    (replace_cell(np.nan), "NaN at row 5, column 2"),
    (replace_cell(None), "NaN at row 5, column 2"),
    (pd.DataFrame(replace_cell(pd.NA)), "row 5, column 2"),
    (np.ma.masked_greater(X, 2), "masked"),
    ([X[0], *np.ma.masked_greater(X[1:], 2)], "masked"),
]
INVALID_MATRICES = [
    (replace_cell(-np.inf), "infinity at row 5, column 2"),
    (replace_cell(1e200), "row 5, column 2.*too large"),
    (replace_cell("tall"), "'tall' at row 5, column 2"),
    (replace_cell(1j), "Complex"),
    ([*X[:-1].tolist(), [1.0]], "ragged: row 39"),
    (X[:, 0], "2D"),
    (X[:, :0], r"0 feature\(s\)"),
    (X.astype("datetime64[s]"), "real numbers"),
    (scipy.sparse.csr_array(X), "sparse"),
]
EQUIVALENT_MATRICES = [
    X.tolist(),
    np.asfortranarray(X),
    pd.DataFrame(X),
    copy_unaligned(X),
    np.repeat(X, 2, axis=1)[:, ::2],
    *(X.astype(dtype) for dtype in ("u1", "i8", "f2", "f4", ">f8", "g", "O")),
]


def assert_rejects_invalid_matrices(function, allow_missing=False):
    for rows, message in INVALID_MATRICES + ([] if allow_missing else INCOMPLETE_MATRICES):
        with pytest.raises((ValueError, TypeError), match=message):
            function(rows)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_functions_reject_invalid_matrices(name):
    assert_rejects_invalid_matrices(FUNCTIONS[name])


@parametrize_estimators(ESTIMATORS)
def test_fit_and_predict_reject_invalid_matrices(make_estimator):
    is_classifier = hasattr(make_estimator(), "predict_proba")
    assert_rejects_invalid_matrices(partial(make_estimator().fit, y=y), is_classifier)
    assert_rejects_invalid_matrices(make_estimator().fit(X, y).predict, is_classifier)


@parametrize_estimators(ESTIMATORS)
def test_invalid_shape_or_scale_raises(make_estimator):
    with pytest.raises(ValueError, match="empty"):
        make_estimator().fit(X[:0], y[:0])
    with pytest.raises(ValueError, match="underflow"):
        make_estimator().fit(X * 1e-200, y)
    with pytest.raises(ValueError, match=r"2 features, but \w+ is expecting 3"):
        make_estimator().fit(X, y).predict(X[:, :2])


@parametrize_estimators(CLASSIFIERS)
def test_empty_queries_return_empty_results(backends, make_estimator):
    model = make_estimator().fit(X, y.astype(str))
    for queries in X[:0], []:
        assert model.predict(queries).shape == (0,)
        assert model.predict_proba(queries).shape == (0, 3)
        assert model.kneighbors(queries, 1)[1].shape == (0, 1)
    assert hlmnn.KDTree(X).query_radius(X[:0], 1) == ([], [])


@parametrize_estimators(ESTIMATORS)
def test_dtype_layout_and_container_do_not_change_model(make_estimator):
    expected = make_estimator().fit(X, y).predict(X + 0.25)
    for rows in EQUIVALENT_MATRICES:
        assert_array_equal(make_estimator().fit(rows, y).predict(X + 0.25), expected)


@parametrize_estimators(ESTIMATORS)
def test_fit_neither_modifies_nor_aliases_input(make_estimator):
    expected, rows = make_estimator().fit(X, y).predict(X + 0.25), X.copy()
    model = make_estimator().fit(rows, y)
    assert_array_equal(rows, X)
    rows[:] = 0
    assert_array_equal(model.predict(X + 0.25), expected)


@parametrize_estimators(ESTIMATORS)
@pytest.mark.parametrize("columns", [["a", "b", "c"], [0, 1, 2]], ids=str)
def test_renamed_or_reordered_columns_raise(make_estimator, columns):
    frame = pd.DataFrame(X, columns=columns)
    model = make_estimator().fit(frame, y)
    assert_array_equal(model.predict(frame), model.predict(X))
    with pytest.raises(ValueError, match="same order"):
        model.predict(frame[columns[::-1]])
    with pytest.raises(ValueError, match="unseen at fit time:\n- z"):
        model.predict(frame.rename(columns={columns[0]: "z"}))
    assert not hasattr(model.fit(X, y), "feature_names_in_")
