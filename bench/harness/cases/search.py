"""Neighbor search, the KD-tree and distance matrices."""

from functools import partial

import data

from .. import implementations
from ..case import Case

SEARCHES = {
    "hlmnn": implementations.prepare_hlmnn_search,
    "faiss": implementations.prepare_faiss_search,
    "sklearnex": partial(implementations.prepare_sklearn_search, "sklearnex"),
    "scikit-learn": partial(implementations.prepare_sklearn_search, "sklearn"),
}
DISTANCE_MATRICES = {
    name: partial(implementations.prepare_distance_matrix, function_path)
    for name, function_path in {
        "hlmnn": "hlmnn:pairwise_distances",
        "scikit-learn": "sklearn.metrics:pairwise_distances",
        "SciPy": "scipy.spatial.distance:cdist",
    }.items()
}
SINGLE_ROW_PREDICTIONS = {
    "hlmnn": implementations.prepare_hlmnn_single_row_predict,
    "faiss": implementations.prepare_faiss_single_row_predict,
}
# n_rows, n_features and k: where the peers' KD-trees or heaps come closest.
KNEIGHBORS_SHAPES = [
    *((5000, n_features, 3) for n_features in range(2, 7)),
    *((200_000, n_features, 3) for n_features in (2, 3, 6)),
    *((5000, n_features, 100) for n_features in (3, 10)),
]


def get_tree_implementations(stage):
    return {
        name: partial(implementations.prepare_tree, name, stage) for name in implementations.TREES
    }


def generate_cases():
    for name in "letters", "mnist":
        load_split = partial(data.load_workload, name)
        yield f"knn/{name}", Case(load_split, SEARCHES, "values", hardware_limit="product")
    for n_rows, n_features, k in KNEIGHBORS_SHAPES:
        load_split = partial(data.make_clusters, n_rows, 2000, n_features, 5)
        case = Case(load_split, get_tree_implementations("both") | SEARCHES, "values", k)
        yield f"kneighbors/{n_rows}x{n_features},k={k}", case
    for n_rows, n_features, n_queries in (1_000_000, 3, 200_000), (100_000, 8, 20_000):
        load_split = partial(data.make_uniform, n_rows, n_queries, n_features)
        for stage, group in ("both", "tree"), ("build", "tree-build"), ("query", "tree-query"):
            output = None if stage == "build" else "values"
            case = Case(load_split, get_tree_implementations(stage), output, k=5)
            yield f"{group}/{n_rows}x{n_features}", case
    for n_features, limit in (16, "memory"), (128, "product"):
        load_split = partial(data.make_uniform, 4000, 4000, n_features)
        case = Case(load_split, DISTANCE_MATRICES, "values", hardware_limit=limit)
        yield f"pairwise/{n_features}", case
    load_split = partial(data.load_workload, "letters")
    yield "one-row/letters", Case(load_split, SINGLE_ROW_PREDICTIONS, "labels")
