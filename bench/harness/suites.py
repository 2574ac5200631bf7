"""The accuracy suites: their splits, and the peers' recorded errors. See docs/data.md."""

import csv

import data
import numpy as np

TABLE_PEERS = "knn", "logistic", "svm", "forest", "lightgbm"
LARGE_TABLES = {"adult": 32_561, "mammography": 7828}  # n_train


def read_rows(directory):
    data.read_suite()  # exits with advice if there is no data directory
    with open(data.DATA_DIRECTORY / "data" / directory / "suite.csv", newline="") as file:
        rows = list(csv.DictReader(file))
    return [{key: cell if key == "name" else float(cell) for key, cell in r.items()} for r in rows]


def read_table_suite():
    return {row["name"]: row for row in read_rows("tables")}


def read_embedding_suite():
    """Name each experiment NAME:SHOTS; 0 shots means all training rows."""
    return {f"{row['name']}:{row['shots']:.0f}": row for row in read_rows("embeddings")}


def load_table_split(name, seed=0):
    """Return a split of pandas frames, whose categorical columns have the category dtype."""
    import pandas

    n_train = LARGE_TABLES.get(name) or int(read_table_suite()[name]["n_train"])
    with np.load(data.DATA_DIRECTORY / "data" / "tables" / f"{name}.npz") as arrays:
        frame = pandas.DataFrame(arrays["X"].astype(np.float64)).add_prefix("x")
        frame = frame.astype(dict.fromkeys(frame.columns[arrays["is_categorical"]], "category"))
        y = arrays["y"]
    train, test = np.split(np.random.default_rng(seed).permutation(len(y)), [n_train])
    return data.Split(frame.iloc[train], y[train], frame.iloc[test], y[test])


def load_embedding_split(experiment):
    name, shots = experiment.split(":")
    X, y = data.load_dataset(f"embeddings/{name}")
    n_train = int(load_embedding_array(name, "n_train"))
    train = np.random.default_rng(0).permutation(n_train)
    if int(shots):
        train = np.concatenate([train[y[train] == label][: int(shots)] for label in np.unique(y)])
    return data.Split(X[train], y[train], X[n_train:], y[n_train:])


def load_embedding_array(name, key):
    with np.load(data.DATA_DIRECTORY / "data" / "embeddings" / f"{name}.npz") as arrays:
        return arrays[key]
