"""Hierarchical large-margin nearest-neighbor classification, and the kNN methods around it."""

# The imports are lazy, so that a program loads only the modules that it uses.
lazy from ._estimators.compact import CompactKNN
lazy from ._estimators.enn import ENN
lazy from ._estimators.hlmnn import HLMNN
lazy from ._estimators.kmeans import ConsistentKMeans
lazy from ._estimators.knn import KNN
lazy from ._estimators.lmnn import LMNN
lazy from ._estimators.nca import NCA
lazy from ._estimators.prototypes import BoostedPrototypes
lazy from ._export import export_c
lazy from ._functions.distances import KDTree, pairwise_distances
lazy from ._functions.lmnn import cluster_classes, lmnn_objective, overlap_ratios, target_neighbors
lazy from ._functions.neighborhoods import (
    bayes_error_bounds,
    enforce_consistency,
    knn_consistency,
    knn_log_density,
)
lazy from ._kernels import FallbackWarning, backend_info
lazy from ._persistence import load, save
lazy from ._plotting import plot_importance, plot_overlap, plot_projection
lazy from ._tables.reader import read_table
lazy from ._validation.exceptions import ConvergenceWarning, NotFittedError

__version__ = "0.2.0"

__all__ = [
    "ENN",
    "HLMNN",
    "KNN",
    "LMNN",
    "NCA",
    "BoostedPrototypes",
    "CompactKNN",
    "ConsistentKMeans",
    "ConvergenceWarning",
    "FallbackWarning",
    "KDTree",
    "NotFittedError",
    "backend_info",
    "bayes_error_bounds",
    "cluster_classes",
    "enforce_consistency",
    "export_c",
    "knn_consistency",
    "knn_log_density",
    "lmnn_objective",
    "load",
    "overlap_ratios",
    "pairwise_distances",
    "plot_importance",
    "plot_overlap",
    "plot_projection",
    "read_table",
    "save",
    "target_neighbors",
]
