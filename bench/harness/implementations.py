"""The calls that are timed.

Each `prepare_*` function ends in the parameters (split, k), does its untimed setup, and returns the
function to time. It imports its own package, so that a trial's process contains one package, and a
missing package affects no other implementation.
"""

from functools import partial
from pkgutil import resolve_name

import numpy as np
import peers

N_SINGLE_ROW_CALLS = 1000
# The class and its query options.
TREES = {
    "hlmnn": ("hlmnn:KDTree", {}),
    "pykdtree": ("pykdtree.kdtree:KDTree", {}),
    "cKDTree": ("scipy.spatial:cKDTree", {"workers": -1}),
}


def get_hlmnn_class(class_name):
    return resolve_name(f"hlmnn:{class_name}")


# Metric learners return the matrix L, or a fitted hlmnn estimator.


def prepare_hlmnn_fit(class_name, split, k, **options):
    estimator_class = get_hlmnn_class(class_name)
    return lambda: estimator_class(k, **options).fit(split.X_train, split.y_train)


def prepare_peer_fit(load_fit, split, k):
    return partial(load_fit(), split.X_train, split.y_train, k)


def prepare_sklearn_nca(split, k):
    from sklearn.neighbors import NeighborhoodComponentsAnalysis

    labels = np.unique(split.y_train, return_inverse=True)[1]  # it refuses strings
    return lambda: NeighborhoodComponentsAnalysis().fit(split.X_train, labels).components_


# Searches build an index, query it, and return the distances.


def prepare_hlmnn_search(split, k, **options):
    fit = prepare_hlmnn_fit("KNN", split, k, **options)
    return lambda: fit().kneighbors(split.X_test)[0]


def prepare_sklearn_search(package, split, k):
    """`package` is "sklearn", or "sklearnex" for scikit-learn-intelex."""
    create_index = partial(
        resolve_name(f"{package}.neighbors:NearestNeighbors"), n_neighbors=k, n_jobs=-1
    )
    return lambda: create_index().fit(split.X_train).kneighbors(split.X_test)[0]


def prepare_faiss_search(split, k):
    import faiss

    # The conversion is not timed, which favors faiss.
    rows, queries = split.X_train.astype(np.float32), split.X_test.astype(np.float32)

    def build_and_query():
        index = faiss.IndexFlatL2(rows.shape[1])
        index.add(rows)
        return np.sqrt(np.maximum(index.search(queries, k)[0], 0))

    return build_and_query


def prepare_tree(tree_name, stage, split, k):
    """`stage` is "build", "query" or "both"."""
    class_path, options = TREES[tree_name]
    build_tree = partial(resolve_name(class_path), split.X_train)

    def query_tree(tree):
        return tree.query(split.X_test, k=k, **options)[0].reshape(len(split.X_test), k)

    if stage == "query":
        return partial(query_tree, build_tree())
    return build_tree if stage == "build" else lambda: query_tree(build_tree())


def prepare_distance_matrix(function_path, split, k):
    return partial(resolve_name(function_path), split.X_test, split.X_train)


# Predictors are fitted during setup, and return labels.


def prepare_hlmnn_predict(class_name, split, k, **options):
    model = get_hlmnn_class(class_name)(**options).fit(split.X_train, split.y_train)
    return partial(model.predict, split.X_test)


def prepare_sklearn_predict(split, k):
    from sklearn.neighbors import KNeighborsClassifier

    return partial(KNeighborsClassifier(k).fit(split.X_train, split.y_train).predict, split.X_test)


def prepare_hlmnn_single_row_predict(split, k):
    model, queries = prepare_hlmnn_fit("KNN", split, k)(), split.X_test[:N_SINGLE_ROW_CALLS, None]
    return lambda: np.concatenate([model.predict(query) for query in queries])


def prepare_faiss_single_row_predict(split, k):
    import faiss

    index = faiss.IndexFlatL2(split.X_train.shape[1])
    index.add(split.X_train.astype(np.float32))
    queries = split.X_test[:N_SINGLE_ROW_CALLS, None].astype(np.float32)
    return lambda: split.y_train[[index.search(query, k)[1][0, 0] for query in queries]]


# The output of the remaining calls is not checked.


def prepare_hlmnn_transform(split, k):
    return partial(prepare_hlmnn_fit("LMNN", split, k, max_iter=1)().transform, split.X_test)


def prepare_pylmnn_transform(split, k):
    model = peers.load_pylmnn_class()(n_neighbors=k, max_iter=1).fit(split.X_train, split.y_train)
    return partial(model.transform, split.X_test)


def prepare_hlmnn_overlap(split, k, **options):
    from hlmnn import overlap_ratios

    return partial(overlap_ratios, split.X_train, split.y_train, k, **options)


def prepare_hlmnn_kmeans(split, k):
    from hlmnn import ConsistentKMeans

    return lambda: ConsistentKMeans(8).fit(split.X_train)


def prepare_search_and_sklearn_kmeans(split, k):
    """Time hlmnn's neighbor search, which is the fastest, plus scikit-learn's K-means."""
    from sklearn.cluster import KMeans

    fit_index, kmeans = prepare_hlmnn_fit("KNN", split, 1), KMeans(8, random_state=0)
    return lambda: (fit_index().kneighbors(), kmeans.fit(split.X_train))
