"""HLMNN, the energy rule, ENN, prototypes, NCA and K-means."""

from functools import partial

import data

from .. import implementations
from ..case import Case
from ..implementations import prepare_hlmnn_fit, prepare_hlmnn_predict
from .lmnn import LMNN_FITS

MEDIUM_WORKLOADS = ["segment", "satimage", "letters", "isolet"]
KMEANS_FITS = {
    "hlmnn": implementations.prepare_hlmnn_kmeans,
    "search + KMeans": implementations.prepare_search_and_sklearn_kmeans,
}


def load_standardized_workload(name):
    return data.standardize_split(data.load_workload(name))


def create_predict_case(workload, class_name, variants=(), **options):
    """`variants` maps further implementation names to hlmnn classes, run at their defaults."""
    predictors = {
        "hlmnn": partial(prepare_hlmnn_predict, class_name, **options),
        **{name: partial(prepare_hlmnn_predict, other) for name, other in dict(variants).items()},
        "scikit-learn kNN": implementations.prepare_sklearn_predict,
    }
    return Case(partial(data.load_workload, workload), predictors, "labels")


def generate_cases():
    for name in [*MEDIUM_WORKLOADS, "mnist"]:
        fits = {"hlmnn": partial(prepare_hlmnn_fit, "HLMNN"), "PyLMNN": LMNN_FITS["PyLMNN"]}
        yield f"hlmnn-fit/{name}", Case(partial(data.load_workload, name), fits, "metric")
        yield f"hlmnn-predict/{name}", create_predict_case(name, "HLMNN")
    for name in MEDIUM_WORKLOADS:
        variants = {"hlmnn vote": "LMNN"}
        yield f"energy/{name}", create_predict_case(name, "LMNN", variants, decision="energy")
        yield f"enn/{name}", create_predict_case(name, "ENN", {"hlmnn KNN": "KNN"})
        yield f"prototypes/{name}", create_predict_case(name, "BoostedPrototypes")
        fits = {"hlmnn": partial(prepare_hlmnn_fit, "NCA")}
        if name != "letters":  # scikit-learn stores several n x n matrices
            fits["scikit-learn"] = implementations.prepare_sklearn_nca
        yield f"nca/{name}", Case(partial(load_standardized_workload, name), fits, "metric")
    yield "kmeans/clusters", Case(partial(data.make_clusters, 200_000, 1, 8, 8), KMEANS_FITS, None)
    yield "kmeans/uniform", Case(partial(data.make_uniform, 200_000, 1, 8), KMEANS_FITS, None)
