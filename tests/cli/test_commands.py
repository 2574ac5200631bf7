"""`demo`, `info`, and the form of errors."""

import shlex

import pandas as pd
import pytest

import hlmnn
from hlmnn._cli.console import format_flag


def test_demo(run, monkeypatch):
    monkeypatch.setattr("hlmnn._cli.demo.N_FOLDS", 2)
    status, out, _ = run("demo")
    assert status == 0 and out.count("HLMNN as published") == 2
    assert "flat-1, flat-2" in out


def test_info_names_backend(run):
    assert f"backend: {hlmnn.backend_info()['backend']}" in run("info")[1]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("", "required"),
        ("evaluate absent.csv", "absent.csv: No such file"),
        ("evaluate train.csv --methods svm", "--methods takes"),
        ("evaluate train.csv --folds 1", "--folds"),
        ("evaluate train.csv -k 99", "n_neighbors"),
        ("evaluate train.csv --label zz", "no column 'zz'"),
        ("evaluate train.csv --drop kind", "Pass --label with"),
        ("evaluate train.csv --encoding klingon", "unknown encoding: klingon"),
        ("evaluate train.csv --methods enn --class-weight balanced", "enn cannot use --class-w"),
        ("evaluate train.csv --test short.csv", "column named 'c'"),
        ("fit train.csv -o train.csv --force", "is the input file"),
        ("fit train.csv -o absent/model", "directory that exists"),
        ("predict train.csv train.csv", "train.csv: The file is not an .npz"),
        ("vendor .", "already exists"),
    ],
)
def test_user_error_is_one_line(run, frame, line, cause):
    frame[["a", "b", "kind"]].to_csv("short.csv", index=False)
    status, out, err = run(line)
    assert status != 0 and not out and err.count("error:") == 1
    assert err.splitlines()[-1].startswith("hlmnn: error:") and cause in err.splitlines()[-1]
    assert pd.read_csv("train.csv").shape == frame.shape


def test_suggested_flags_resolve_error(run, frame):
    frame.assign(copy=frame.kind * 2).to_csv("leak.csv", index=False)
    command = "evaluate leak.csv --label kind --methods knn"
    assert "Pass --drop 6, or --keep 6" in run(command)[2]
    assert "3 features" in run(f"{command} --drop 6")[2]
    assert "4 features" in run(f"{command} --keep 6")[2]


@pytest.mark.parametrize(
    ("parameter", "value", "expected"),
    [
        ("header", True, ["--header"]),
        ("header", False, ["--no-header"]),
        ("label", 1, ["--label", "1"]),
        ("label_case", "keep", ["--label-case", "keep"]),
        ("drop", [1, 4], ["--drop", "1", "4"]),
    ],
)
def test_format_flag(parameter, value, expected):
    assert shlex.split(format_flag(parameter, value)) == expected


def test_control_characters_in_names_are_escaped(run, frame):
    frame.rename(columns={"kind": "\x1b[2Jkind"}).to_csv("odd.csv", index=False)
    assert r"(\x1b[2Jkind)" in run("evaluate odd.csv --methods knn")[2]
