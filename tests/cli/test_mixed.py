"""The commands on tables with categories, missing values and weights."""

import json
import os
import pty
import subprocess
import sys
from pathlib import Path

import data
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import hlmnn
from hlmnn._cli.methods import METHODS

FEATURES = ["size", "color", "is_ripe"]


@pytest.fixture
def mixed(run):
    """The content of mixed.csv, whose class depends on each feature."""
    generator = np.random.default_rng(0)
    size, color = generator.normal(size=150).round(3), generator.choice(["Red", "sea green"], 150)
    is_ripe = generator.random(150) < 0.5
    labels = np.where(size + (color == "Red") - is_ripe > 0, "fig", "plum")
    frame = pd.DataFrame({"size": size, "color": color, "is_ripe": is_ripe, "class": labels})
    frame.loc[::11, "size"], frame.loc[::13, "color"] = np.nan, None
    frame.to_csv("mixed.csv", index=False)
    return frame


def read_probabilities(out):
    return np.genfromtxt(out.splitlines()[1:], delimiter=",")


@pytest.mark.parametrize("method", METHODS)
def test_fit_then_predict_equals_library(run, mixed, method):
    assert run(f"fit mixed.csv -o model --method {method}")[0] == 0
    X, y = hlmnn.read_table("mixed.csv")
    queries = mixed[["is_ripe", "color", "size"]].assign(color=mixed.color.str.upper())
    queries.to_csv("new.csv", index=False, sep=";", decimal=",", na_rep="NA")
    expected = METHODS[method](3).fit(X, y).predict_proba(X)
    assert_allclose(read_probabilities(run("predict model new.csv --proba")[1]), expected)
    assert "categories: color (2), is_ripe (2)" in run("info model")[1]


def test_file_and_data_frame_give_same_model(run, mixed):
    model = hlmnn.KNN().fit(mixed[FEATURES], mixed["class"])
    hlmnn.save(model, "from_python")
    run("fit mixed.csv -o from_file --method knn")
    for name in "from_python", "from_file":
        out = run(f"predict {name} mixed.csv --proba")[1]
        assert_allclose(read_probabilities(out), model.predict_proba(mixed[FEATURES]))
    expected = model.predict(mixed[FEATURES]).tolist()
    assert hlmnn.load("from_file").predict(mixed[FEATURES]).tolist() == expected


def test_integer_categories_from_python_match_by_value(run, mixed):
    X = np.column_stack([mixed["size"], np.arange(150) % 3 * 10])
    model = hlmnn.KNN(categorical_features=[1]).fit(X, mixed["class"])
    hlmnn.save(model, "model")
    X[5, 1] = 77  # unseen
    np.savetxt("new.txt", X)
    np.savez("new.npz", X=X)
    for name in "new.txt", "new.npz":
        assert_allclose(
            read_probabilities(run(f"predict model {name} --proba")[1]), model.predict_proba(X)
        )


def test_each_row_gets_one_output_line(run, frame):
    run("fit train.csv -o model --method knn")
    Path("new.csv").write_text(
        "a,b,c\n" + ",,\n".join(f"{row.a},{row.b},{row.c}\n" for row in frame[:9].itertuples())
    )
    labels = run("predict model new.csv")[1].split()
    assert len(labels) == 17 and labels[::2] == run("predict model train.csv")[1].split()[:9]


def test_evaluate_counts_input_columns(run, mixed):
    report = json.loads(run("evaluate mixed.csv --methods lmnn --json")[1])
    assert report["features"] == 3 and report["methods"]["lmnn"]["error"] < 0.2


def test_class_weight_lowers_balanced_error(run):
    generator = np.random.default_rng(0)
    y = (generator.random(1000) < 0.08).astype(int)
    np.savez("rare.npz", X=generator.normal(size=(1000, 2)) + 1.2 * y[:, None], y=y)
    plain, balanced = (
        json.loads(run(f"evaluate rare.npz --methods knn -k 15 --json {flags}")[1])["methods"][
            "knn"
        ]
        for flags in ("", "--class-weight balanced")
    )
    assert balanced["balanced_error"] < plain["balanced_error"] - 0.1


def test_arff_weights_apply_to_fit_and_metrics(run):
    header = "@relation r\n@attribute x real\n@attribute c {p,q}\n@data\n"
    Path("train.arff").write_text(header + "0,p\n0,p\n0,q,{5}\n9,p,{3}\n")
    Path("test.arff").write_text(header + "0,q,{3}\n0,p\n")
    report = json.loads(run("evaluate train.arff --test test.arff --methods knn --json")[1])
    assert report["methods"]["knn"]["error"] == 0.25
    assert "cannot use the file's row weights" in run("fit train.arff -o m --method enn")[2]


def test_reject_marks_novel_rows(run, frame):
    run("fit train.csv -o model --method knn")
    queries = frame[["a", "b", "c"]] + np.arange(60)[:, None] ** 2 / 300
    queries.to_csv("new.csv", index=False)
    model = hlmnn.load("model")
    for flag, threshold in ("--reject", 0.95), ("--reject 0.5", 0.5):
        is_novel = model.compute_novelty(queries) > threshold
        assert 0 < is_novel.sum() < 60
        expected = np.where(is_novel, "?", model.predict(queries).astype(str))
        assert run(f"predict model new.csv {flag}")[1].split() == expected.tolist()
        probabilities = read_probabilities(run(f"predict model new.csv --proba {flag}")[1])
        assert np.isnan(probabilities).all(axis=1).tolist() == is_novel.tolist()
    assert "from 0 to 1" in run("predict model new.csv --reject 95")[2]


@pytest.mark.parametrize("line", ["fit mixed.csv -o model", "evaluate mixed.csv --methods knn"])
def test_progress_bar_appears_only_on_terminal(run, mixed, line):
    assert "\r" not in run(line)[2]
    controller, terminal = pty.openpty()
    command = [sys.executable, "-m", "hlmnn", *line.split()]
    process = subprocess.run(command, stderr=terminal, stdout=subprocess.PIPE, check=True)
    os.set_blocking(controller, False)
    err = os.read(controller, 2**16).decode()
    os.close(controller)
    os.close(terminal)
    assert "[--------------------]   0%" in err and f"\r{' ' * 79}\r" in err
    assert b"\r" not in process.stdout


@pytest.mark.needs_data
@pytest.mark.parametrize(
    ("arguments", "low", "high"),
    [("penguins.csv --label species", 0, 0.03), ("winequality-red.csv", 0.38, 0.5)],
)
def test_downloaded_file(run, monkeypatch, arguments, low, high):
    monkeypatch.chdir(data.DATA_DIRECTORY / "files")
    report = json.loads(run(f"evaluate {arguments} --methods lmnn --json")[1])
    assert low <= report["methods"]["lmnn"]["error"] <= high
