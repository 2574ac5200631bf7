"""Class labels and sample weights."""

import numpy as np
import pandas as pd
import pytest
from support.datasets import make_blobs, make_grid
from support.estimators import CLASSIFIERS, parametrize_estimators

import hlmnn

X, y = make_grid(40)
INVALID_LABELS = [
    ([*y[:-1], None], "missing label .* row 39"),
    ([*y[:-1], np.nan], "missing label .* row 39"),
    (["a"] * 39 + [np.nan], "missing label .* row 39"),
    (pd.Series(["a"] * 39 + [None], dtype="string"), "missing label .* row 39"),
    (pd.Series(["a"] * 39 + [None], dtype="category"), "missing label .* row 39"),
    ([*y[:-1], "a"], "'a' at row 39"),
    (y + 0.5, "continuous"),
    (y[:-1], "40 rows, but y has 39"),
    (np.column_stack([y, y]), "1d"),
    (np.ma.masked_equal(y, 0), "masked"),
]


@parametrize_estimators(CLASSIFIERS)
def test_invalid_labels_raise(make_estimator):
    for labels, message in INVALID_LABELS:
        with pytest.raises((ValueError, TypeError), match=message):
            make_estimator().fit(X, labels)


@parametrize_estimators(CLASSIFIERS)
@pytest.mark.parametrize(
    "classes",
    [["b", "é", "a b"], [True, False], [-5, 2**63 + 1, 2**63 + 2], [7, -(2**62), 0]],
    ids=str,
)
def test_predictions_preserve_label_values_and_type(make_estimator, classes):
    rows, class_indices = make_blobs(60, 3, len(classes), class_separation=50)
    labels = [classes[index] for index in class_indices]
    predictions = make_estimator().fit(rows, labels).predict(rows).tolist()
    assert predictions == labels
    assert type(predictions[0]) is type(labels[0])


def test_score_rejects_labels_of_different_type():
    with pytest.raises(ValueError, match=r"(holds|contains) strings"):
        hlmnn.KNN().fit(X, y).score(X, y.astype(str))


@pytest.mark.parametrize("weights", [[1, 1], [0, 0, 0], [1, np.nan, 1], [1, -1, 1]], ids=str)
def test_score_rejects_invalid_sample_weights(weights):
    rows, labels = np.eye(3), [0, 1, 1]
    with pytest.raises(ValueError, match="sample_weight"):
        hlmnn.KNN(1).fit(rows, labels).score(rows, labels, weights)


@pytest.mark.parametrize(
    "labels", [["a", "a\0", "b"], [b"a", b"a\0", b"b"], [2**53, 2**53 + 1, 1.0]], ids=ascii
)
def test_labels_that_numpy_would_merge_stay_distinct(labels):
    rows = np.eye(3)
    assert hlmnn.KNN(1).fit(rows, labels).predict(rows).tolist() == labels
    model = hlmnn.KNN(1).fit(rows[::2], labels[::2]).add_samples(rows[1:2], labels[1:2])
    assert model.predict(rows).tolist() == labels and model.score(rows, labels) == 1
