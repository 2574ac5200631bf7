"""LMNN.fit on narrow, wide, one-hot and tall data."""

from functools import partial

import data
import numpy as np
import peers

from .. import suites
from ..case import NUMPY_VARIANT, Case
from ..implementations import get_hlmnn_class, prepare_hlmnn_fit, prepare_peer_fit

LMNN_FITS = {
    "hlmnn": partial(prepare_hlmnn_fit, "LMNN"),
    "PyLMNN": partial(prepare_peer_fit, peers.load_pylmnn_fit),
    "mlpack": partial(prepare_peer_fit, peers.load_mlpack_fit),
}
MAX_METRIC_LEARN_ROWS = 20_000  # it stores all n x n distances
ONE_HOT_ROWS = {"churn": 2000, "soybean": 478, "anneal": 628, "adult": 5000}
MAX_TEST_ROWS = 2000


def load_full_isolet():
    return data.split_dataset(*data.load_dataset("isolet"), data.WORKLOADS["isolet"][0], None)


def make_classification_split():
    from sklearn.datasets import make_classification

    X, y = make_classification(2500, 400, n_informative=20, n_classes=5, random_state=0)
    return data.split_dataset(X, y, 2000, None)


def load_one_hot_split(name, is_standardized):
    """Encode categories as one-hot columns, and a missing number as the median and an indicator."""
    X, y = data.load_dataset(f"tables/{name}")
    with np.load(data.DATA_DIRECTORY / "data" / "tables" / f"{name}.npz") as arrays:
        is_categorical = arrays["is_categorical"]
    columns = []
    for column, is_category in zip(X.T, is_categorical):
        is_missing = np.isnan(column)
        if is_category:
            columns.extend(np.unique(column[~is_missing])[:, None] == column)
        else:
            columns.append(np.where(is_missing, np.nanmedian(column), column))
        if is_missing.any():
            columns.append(is_missing)
    split = data.split_dataset(np.column_stack(columns).astype(float), y, ONE_HOT_ROWS[name], 0)
    split = split._replace(X_test=split.X_test[:MAX_TEST_ROWS], y_test=split.y_test[:MAX_TEST_ROWS])
    return data.standardize_split(split) if is_standardized else split


def prepare_euclidean_target_fit(split, k):
    """Fit on the same targets as the peers; the default may select others."""
    estimator, find_targets = get_hlmnn_class("LMNN"), get_hlmnn_class("target_neighbors")
    X, y = split.X_train, split.y_train
    return lambda: estimator(k).fit(X, y, target_neighbors=find_targets(X, y, k))


def generate_cases():
    for name, (n_train, *_) in data.WORKLOADS.items():
        fits = dict(LMNN_FITS)
        if n_train < MAX_METRIC_LEARN_ROWS:
            fits["metric-learn"] = partial(prepare_peer_fit, peers.load_metric_learn_fit)
        fits[NUMPY_VARIANT] = fits["hlmnn"]
        yield f"lmnn/{name}", Case(partial(data.load_workload, name), fits, "lmnn")

    wide_loaders = {
        f"{name}-{suffix}": partial(suites.load_embedding_split, f"{name}:{shots}")
        for name in ("banking77", "clinc150")
        for suffix, shots in [("10-shots", 10), ("full", 0)]
    } | {
        "isolet617": load_full_isolet,
        "2000x400": make_classification_split,
        "5000x1000": partial(data.make_clusters, 5000, 2000, 1000, 5),
    }
    for name, load_split in wide_loaders.items():
        yield f"lmnn-wide/{name}", Case(load_split, LMNN_FITS, "lmnn")

    fits = LMNN_FITS | {"hlmnn": prepare_euclidean_target_fit}
    for name in ONE_HOT_ROWS:
        for suffix in "raw", "standardized":
            load_split = partial(load_one_hot_split, name, suffix == "standardized")
            yield f"lmnn-one-hot/{name}-{suffix}", Case(load_split, fits, "lmnn")

    load_split = partial(data.make_clusters, 200_000, 2000, 16, 5)
    yield "lmnn-tall/200000x16", Case(load_split, LMNN_FITS, "lmnn")
    load_split = partial(data.make_uniform, 20_000, 100, 20, 10)
    yield "memory/random-labels", Case(load_split, {"hlmnn": LMNN_FITS["hlmnn"]}, "metric")
