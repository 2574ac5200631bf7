"""`hlmnn evaluate`: its metrics and its folds."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import connected_components
from sklearn.metrics import balanced_accuracy_score
from support.datasets import make_blobs

import hlmnn
from hlmnn._cli.folds import assign_folds, find_duplicate_groups, merge_groups


@pytest.fixture
def evaluate_knn(run):
    """A function that saves a frame, and returns the result of evaluating KNN on it."""

    def evaluate(frame, flags=""):
        frame.to_csv("data.csv", index=False)
        status, out, err = run(f"evaluate data.csv --methods knn --json {flags}")
        assert status == 0, err
        return json.loads(out)["methods"]["knn"]

    return evaluate


def test_default_report(run):
    status, out, err = run("evaluate train.csv")
    header, *rows = out.splitlines()
    assert status == 0 and [row.split()[0] for row in rows] == ["knn", "lmnn", "hlmnn"]
    assert "balanced error" in header and "log loss" in header
    assert "60 rows, 3 features, 3 classes; the label is column 5 (kind)" in err
    assert "row number: column 1 (id)" in err and "--keep 1" in err


def test_leave_one_out_error(run, frame):
    X, y = frame[["a", "b", "c"]].to_numpy(), frame.kind.to_numpy()
    report = json.loads(run("evaluate train.csv --methods knn,enn --folds 60 --json")[1])
    is_error = [
        hlmnn.KNN().fit(np.delete(X, row, 0), np.delete(y, row)).predict(X[[row]])[0] != y[row]
        for row in range(60)
    ]
    assert list(report["methods"]) == ["knn", "enn"]
    assert [report[key] for key in ("rows", "features", "classes")] == [60, 3, 3]
    assert report["methods"]["knn"]["error"] == pytest.approx(np.mean(is_error))


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
def test_metrics_on_test_file(evaluate_knn):
    X, y = make_blobs(200, 2, class_separation=1)
    y = np.minimum(y, 1)
    y[-1] = 7  # unseen in training
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "class": y})
    frame[100:].iloc[:, ::-1].to_csv("test.csv", index=False, sep=";")
    result = evaluate_knn(frame[:100], "--test test.csv")
    model = hlmnn.KNN().fit(X[:100], y[:100])
    predictions = model.predict(X[100:])
    probabilities = [*model.predict_proba(X[100:-1])[range(99), y[100:-1]], 0]
    assert result["error"] == pytest.approx(np.mean(predictions != y[100:]))
    assert 1 - result["balanced_error"] == pytest.approx(
        balanced_accuracy_score(y[100:], predictions)
    )
    assert result["log_loss"] == pytest.approx(-np.log(np.maximum(probabilities, 1e-15)).mean())


@pytest.mark.parametrize("n_levels", [None, 4])
def test_duplicated_noise_is_at_chance(evaluate_knn, n_levels):
    generator = np.random.default_rng(0)
    X = generator.integers(n_levels, size=(300, 6)) if n_levels else generator.normal(size=(300, 6))
    frame = pd.DataFrame(X).add_prefix("x").assign(label=generator.integers(3, size=300))
    assert evaluate_knn(pd.concat([frame, frame]), "-k 1")["error"] > 0.58


@pytest.mark.parametrize(("n_columns", "n_levels"), [(3, 2), (10, 2), (14, 2), (4, 8), (3, 5)])
@pytest.mark.parametrize("is_one_hot", [False, True])
def test_chance_repeats_are_not_duplicates(n_columns, n_levels, is_one_hot):
    X = np.random.default_rng(0).integers(n_levels, size=(800, n_columns))
    X = np.eye(n_levels)[X].reshape(800, -1) if is_one_hot else X.astype(float)
    assert len(np.unique(X, axis=0)) < 800
    assert find_duplicate_groups(X).tolist() == list(range(800))


def test_duplicates_with_missing_values_are_found():
    X = np.random.default_rng(0).normal(size=(50, 3))
    X[3, 1] = np.nan
    assert find_duplicate_groups(X[[*range(50), 3]]).tolist() == [*range(50), 3]


def test_group_keeps_subjects_in_one_fold(evaluate_knn):
    generator = np.random.default_rng(0)
    subjects = generator.permutation(600) % 150
    X = generator.normal(size=(150, 4))[subjects] + generator.normal(size=(600, 4)) / 100
    frame = pd.DataFrame(X).add_prefix("x")
    frame = frame.assign(subject=subjects, label=generator.integers(2, size=150)[subjects])
    assert evaluate_knn(frame, "--drop subject")["error"] < 0.1
    assert evaluate_knn(frame, "--group subject")["error"] > 0.35


@given(st.lists(st.tuples(*[st.integers(0, 25)] * 2, st.integers(0, 2)), min_size=1, max_size=40))
def test_folds_never_split_a_connected_group(rows):
    first, second, labels = np.array(rows).T
    groups = merge_groups(first, second)
    expected = connected_components((first[:, None] == first) | (second[:, None] == second))[1]
    assert ((groups[:, None] == groups) == (expected[:, None] == expected)).all()
    folds = assign_folds(labels, groups, 3, seed=0)
    assert len(set(zip(groups, folds))) == len(set(groups))
    assert len(set(folds)) == min(3, len(set(groups)))
