"""Generated inputs that differ in a few parameters from the defaults of `make_split`."""

from functools import partial

import data
import numpy as np

from .. import implementations
from ..case import Case
from .lmnn import LMNN_FITS
from .search import SEARCHES, get_tree_implementations

ROW_COUNTS = [{"rows": n_rows} for n_rows in (100, 1000, 20_000, 200_000)]
FEATURE_COUNTS = [{"features": n_features} for n_features in (2, 5, 30, 200, 1000)]
NEIGHBOR_COUNTS = [{"k": k} for k in (1, 20, 100)]
FLOAT32, UNIFORM = {"dtype": "float32"}, {"distribution": "uniform"}
MANY_CLASSES = {"classes": 200}
OVERLAPPING_CLASSES = {"classes": 2, "features": 5, "separation": 1}
COMMON_SHAPES = [*ROW_COUNTS, *FEATURE_COUNTS, FLOAT32, UNIFORM, *NEIGHBOR_COUNTS]
TALL_UNIFORM_SHAPES = [{"rows": 200_000, "features": count} | UNIFORM for count in (3, 6, 14)]
QUERY_COUNTS = [{"queries": 1}, {"queries": 200_000}, {"features": 200, "queries": 20_000}]


def make_split(
    rows=5000,
    features=10,
    classes=5,
    queries=2000,
    separation=4,
    distribution="clusters",
    dtype=np.float64,
):
    """Generate a split. The parameter names appear in the case names."""
    if distribution == "uniform":
        split = data.make_uniform(rows, queries, features, classes)
    else:
        split = data.make_clusters(rows, queries, features, classes, separation)
    return split._replace(X_train=split.X_train.astype(dtype), X_test=split.X_test.astype(dtype))


def prepare_knn_predict(split, k):
    return implementations.prepare_hlmnn_predict("KNN", split, k, n_neighbors=k)


def add_single_thread_variant(variants):
    return variants | {"hlmnn 1 thread": partial(variants["hlmnn"], n_threads=1)}


def generate_sweep(operation, variants, output, shapes):
    for shape in shapes:
        name = ",".join(f"{key}={value}" for key, value in shape.items())
        load_split = partial(make_split, **{key: shape[key] for key in shape if key != "k"})
        yield f"sweep-{operation}/{name}", Case(load_split, variants, output, shape.get("k", 3))


def generate_cases():
    searches = get_tree_implementations("both") | SEARCHES
    for algorithm in "kd_tree", "brute":
        searches[f"hlmnn {algorithm}"] = partial(SEARCHES["hlmnn"], algorithm=algorithm)
    shapes = COMMON_SHAPES + TALL_UNIFORM_SHAPES
    yield from generate_sweep("kneighbors", add_single_thread_variant(searches), "values", shapes)

    predictors = {
        "hlmnn": prepare_knn_predict,
        "scikit-learn kNN": implementations.prepare_sklearn_predict,
    }
    shapes = [*ROW_COUNTS, *FEATURE_COUNTS[::2], *NEIGHBOR_COUNTS[1:], MANY_CLASSES]
    yield from generate_sweep("predict", predictors, "labels", shapes)

    shapes = [*COMMON_SHAPES, {"classes": 2}, MANY_CLASSES, {"separation": 40}, OVERLAPPING_CLASSES]
    yield from generate_sweep("fit", add_single_thread_variant(LMNN_FITS), "metric", shapes)

    transforms = {
        "hlmnn": implementations.prepare_hlmnn_transform,
        "PyLMNN": implementations.prepare_pylmnn_transform,
    }
    shapes = [*FEATURE_COUNTS[::2], FLOAT32, *QUERY_COUNTS]
    yield from generate_sweep("transform", transforms, None, shapes)

    overlaps = add_single_thread_variant({"hlmnn": implementations.prepare_hlmnn_overlap})
    shapes = [*ROW_COUNTS[::3], *FEATURE_COUNTS[::4], {"k": 100}, MANY_CLASSES, OVERLAPPING_CLASSES]
    yield from generate_sweep("overlap", overlaps, None, shapes)
