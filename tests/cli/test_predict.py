"""`hlmnn predict`, with models from `hlmnn fit`, from Python and from format 1."""

import io
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

import hlmnn
from hlmnn._cli.methods import METHODS
from hlmnn._persistence import read_model, write_model

FEATURES = ["a", "b", "c"]
FORMAT_1_DIRECTORY = Path(__file__).parents[1] / "models" / "v1" / "cli"


@pytest.fixture
def expected(run, frame):
    """Fit KNN on train.csv as `model`, and return the output for its own rows."""
    run("fit train.csv -o model --method knn")
    labels = hlmnn.KNN().fit(frame[FEATURES], frame.kind).predict(frame[FEATURES])
    return "".join(f"{label}\n" for label in labels)


@pytest.mark.parametrize("method", METHODS)
def test_fit_then_predict_equals_library(run, frame, method):
    assert run(f"fit train.csv -o model --method {method}")[:2] == (0, "")
    X = frame[FEATURES].to_numpy()
    model = METHODS[method](3).fit(X, frame.kind)
    assert run("predict model train.csv")[1].split() == list(map(str, model.predict(X)))
    header, *rows = run("predict model train.csv --proba")[1].split()
    assert header == "100,101,102"
    assert_allclose(np.loadtxt(rows, delimiter=","), model.predict_proba(X))
    assert "classes: 3 (100, 101, 102)" in run("info model")[1]


@pytest.mark.parametrize(
    ("columns", "header"),
    [
        ("id a b c kind", False),
        ("id a b c", False),
        ("a b c kind", False),
        ("a b c", False),
        ("c kind a b", True),
    ],
)
def test_features_are_found(run, frame, expected, columns, header):
    frame[columns.split()].rename(columns=str.upper).to_csv("new.csv", index=False, header=header)
    assert run("predict model new.csv")[:2] == (0, expected)


def test_ambiguous_extra_column_needs_drop(run, frame, expected):
    frame[["id", *FEATURES]][:1].to_csv("one.csv", index=False, header=False)
    assert "--drop" in run("predict model one.csv")[2]
    assert run("predict model one.csv --drop 1")[1] == expected[:4]


def test_model_from_python_and_standard_input(frame, expected):
    hlmnn.save(hlmnn.KNN().fit(frame[FEATURES], frame.kind), "model")
    command = [sys.executable, "-m", "hlmnn", "predict", "model", "-"]
    assert subprocess.check_output(command, input=frame.to_csv(), text=True) == expected


def test_class_names_are_not_spreadsheet_formulas(run, frame):
    names = np.array(["=1+1", "-2", "a,b"])
    frame.assign(kind=names[frame.kind - 100]).to_csv("odd.csv", index=False)
    run("fit odd.csv -o model --method knn")
    assert run("predict model odd.csv --proba")[1].startswith('-2,\'=1+1,"a,b"\n')


def test_row_number_does_not_shift_features(run, frame, expected):
    frame[[*FEATURES, "kind"]].to_csv("plain.csv", index=False, header=False)
    frame[FEATURES].to_csv("indexed.csv")
    run("fit plain.csv -o model --method knn")
    assert "does not seem to be the label. Pass --drop" in run("predict model indexed.csv")[2]
    assert run("predict model indexed.csv --drop 1")[1] == expected


def test_feature_names_identify_numeric_header(run, frame, expected):
    frame = frame.drop(columns="id").set_axis(["7", "5", "9", "class"], axis=1)
    frame.to_csv("bands.csv", index=False)
    frame[["9", "7", "5"]].to_csv("new.csv", index=False)
    run("fit bands.csv -o model --method knn")
    assert run("predict model new.csv")[1] == expected


def test_repeated_names_still_check_order(run, frame, expected):
    frame = frame.drop(columns="id").set_axis(["a", "a", "c", "kind"], axis=1)
    frame.to_csv("repeated.csv", index=False)
    frame.iloc[:, [2, 1, 0]].to_csv("new.csv", index=False)
    run("fit repeated.csv -o model --method knn")
    assert run("predict model repeated.csv")[1] == expected
    assert "must be in its order" in run("predict model new.csv")[2]


@pytest.mark.parametrize(
    ("model", "queries"),
    [("named", "queries"), ("unnamed", "queries-unnamed")],
)
def test_format_1_layout(run, monkeypatch, model, queries):
    monkeypatch.chdir(FORMAT_1_DIRECTORY)
    command = f"predict {model}.npz {queries}.csv"
    assert run(command)[1] == Path(f"{model}-labels.txt").read_text("utf-8")
    actual, expected = (
        np.loadtxt(file, delimiter=",", skiprows=1, encoding="utf-8")
        for file in (io.StringIO(run(f"{command} --proba")[1]), f"{model}-probabilities.csv")
    )
    assert_allclose(actual, expected, atol=1e-9)


@pytest.mark.parametrize(
    "change",
    [{"n_columns": 2}, {"label_index": 1}, {"feature_indices": 3}, {"decimal": 5}, {"other": 1}],
)
def test_invalid_layout_is_an_error(run, expected, change):
    model, metadata = read_model("model")
    write_model(model, "model", {"layout": metadata["layout"] | change})
    assert "column layout is invalid" in run("predict model train.csv")[2]
