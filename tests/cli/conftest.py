import numpy as np
import pandas as pd
import pytest
from support.datasets import make_blobs

from hlmnn._cli import main


@pytest.fixture
def frame():
    """The content of train.csv: an identifier, the features a, b and c, and the label kind."""
    X, y = make_blobs(60, 3, class_separation=2)
    return pd.DataFrame({"id": np.arange(1, 61), **dict(zip("abc", X.round(4).T)), "kind": y + 100})


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, frame):
    """A function that runs a command line beside train.csv, and returns (status, out, err)."""
    monkeypatch.chdir(tmp_path)
    frame.to_csv("train.csv", index=False)

    def run_command(line):
        try:
            status = main(line.split())
        except SystemExit as error:
            status = error.code
        return status, *capsys.readouterr()

    return run_command
