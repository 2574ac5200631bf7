"""`hlmnn fit`: what it may replace, and where it can write."""

import io
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import hlmnn

FIT_COMMAND = [sys.executable, "-m", "hlmnn", "fit", "--method", "knn"]


@pytest.mark.parametrize("name", ["data.npz", "notes.txt"])
def test_only_model_is_replaced_without_force(run, name):
    np.savez("data.npz", X=np.eye(3), y=[1, 2, 3], header=[1])
    Path("notes.txt").write_text("important")
    content, command = Path(name).read_bytes(), f"fit train.csv -o {name}"
    status, _, err = run(f"{command} --method knn")
    assert status == 1 and "--force" in err and Path(name).read_bytes() == content
    assert run(f"{command} --method knn --force")[0] == 0
    assert run(f"{command} --method enn")[0] == 0
    assert isinstance(hlmnn.load(name), hlmnn.ENN)


def test_empty_file_is_replaced(run):
    Path("model").touch()
    assert run("fit train.csv -o model --method knn")[0] == 0


def test_standard_input_file_is_not_replaced(run):
    content = Path("train.csv").read_bytes()
    with open("train.csv") as file:
        process = subprocess.run([*FIT_COMMAND, "-", "-o", "train.csv"], stdin=file)
    assert process.returncode == 1 and Path("train.csv").read_bytes() == content


def test_model_is_written_to_standard_output(run):
    command = [*FIT_COMMAND, "train.csv", "-o", "/dev/stdout"]
    assert hlmnn.load(io.BytesIO(subprocess.check_output(command))).n_features_in_ == 3
    with open("model", "w+b") as file:
        subprocess.run(command, stdout=file, check=True)
        assert hlmnn.load(file).n_features_in_ == 3


@pytest.mark.parametrize("name", ["SIGTERM", "SIGHUP"])
def test_signal_during_save_leaves_old_model_only(run, name):
    run("fit train.csv -o model --method enn")
    script = f"""
import os, signal
from hlmnn._cli import main
signal.signal(signal.{name}, signal.SIG_DFL)
os.fsync = lambda descriptor: signal.raise_signal(signal.{name})
main("fit train.csv -o model --method knn".split())
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -getattr(signal, name)
    assert sorted(os.listdir()) == ["model", "train.csv"]
    assert isinstance(hlmnn.load("model"), hlmnn.ENN)


def test_save_restores_signal_handler(run):
    handler = signal.getsignal(signal.SIGTERM)
    assert run("fit train.csv -o model --method knn")[0] == 0
    assert signal.getsignal(signal.SIGTERM) == handler
