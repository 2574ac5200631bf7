"""Reading a data file: all numeric, and with categories and missing values."""

import tempfile
from functools import partial

import data
import numpy as np

from ..case import NUMPY_VARIANT, Case

N_FILE_ROWS = 1_000_000
CATEGORIES = np.array(["red", "green", "dark blue", "yellow", "a much longer name"])
CATEGORICAL_COLUMNS = [0, 3, 6, 9, 12, 15]
INCOMPLETE_COLUMNS = [0, 1, 4, 7, 10]
MISSING_FRACTION = 0.05


def write_csv(split, is_mixed):
    """Repeat the training rows in a temporary file, which exists while the result is referenced."""
    X = split.X_train
    cells = np.column_stack([np.strings.mod("%.6f", X), split.y_train.astype(str)]).astype(object)
    header = []
    if is_mixed:
        generator = np.random.default_rng(0)
        for column in CATEGORICAL_COLUMNS:
            cells[:, column] = generator.choice(CATEGORIES, len(X))
        for column in INCOMPLETE_COLUMNS:
            cells[generator.random(len(X)) < MISSING_FRACTION, column] = ""
        header = [*(f"x{column}," for column in range(X.shape[1])), "class\n"]
    file = tempfile.NamedTemporaryFile("w")  # noqa: SIM115
    file.writelines(header)
    file.writelines(["".join(",".join(row) + "\n" for row in cells)] * (N_FILE_ROWS // len(X)))
    file.flush()
    return file


def prepare_hlmnn_read(split, k, is_mixed):
    from hlmnn import read_table

    file = write_csv(split, is_mixed)
    return lambda: read_table(file.name).X.columns[2] if is_mixed else read_table(file.name).X


def prepare_loadtxt(split, k):
    file = write_csv(split, is_mixed=False)
    return lambda: np.loadtxt(file.name, delimiter=",")[:, :-1]


def prepare_pandas_read(split, k):
    import pandas as pd

    file = write_csv(split, is_mixed=True)
    return lambda: pd.read_csv(file.name)["x2"].to_numpy()


def generate_cases():
    load_split = partial(data.make_clusters, 10_000, 1, 20, 5)
    for name, is_mixed, peers in (
        ("read/1000000x20", False, {"loadtxt": prepare_loadtxt}),
        ("read/1000000x20-mixed", True, {"pandas": prepare_pandas_read}),
    ):
        prepare = partial(prepare_hlmnn_read, is_mixed=is_mixed)
        yield name, Case(load_split, {"hlmnn": prepare, NUMPY_VARIANT: prepare, **peers}, "values")
