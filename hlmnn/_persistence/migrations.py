"""Converting the files of released format versions to the current one."""

from typing import Any

import numpy as np

# The keys of version 1 that have a counterpart in version 2. `_rows` depends on the estimator.
VERSION_1_KEYS = {
    "parameter_projection": "parameter_projection",
    "n_features_in_": "n_columns",
    "feature_names_in_": "feature_names",
    # Classifiers
    "classes_": "classes",
    "_labels": "class_indices",
    "_projection": "projection",
    # LMNN, NCA and BoostedPrototypes
    "n_components_": "n_components",
    "target_neighbors_": "target_neighbors",
    "objective_": "objective",
    "lower_bound_": "lower_bound",
    "shrinkage_": "shrinkage",
    "n_iter_": "n_iter",
    "converged_": "converged",
    "n_rounds_": "n_rounds",
    # HLMNN
    "_local_rows": "local_metrics.components",
    "class_clusters_": "class_clusters",
    "threshold_": "threshold",
    # ConsistentKMeans
    "cluster_centers_": "cluster_centers",
    "labels_": "cluster_indices",
    "inertia_": "inertia",
}


def migrate_version_1(
    header: dict[str, Any], entries: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the header and the entries in version 2."""
    migrated = {new: entries[old] for old, new in VERSION_1_KEYS.items() if old in entries}
    if "_rows" in entries:
        is_projected = header["estimator"] != "HLMNN" and entries["_projection"] is not None
        is_prototypes = header["estimator"] == "BoostedPrototypes"
        rows_key = "projected_rows" if is_projected or is_prototypes else "training_rows"
        migrated[rows_key] = entries["_rows"]
    if header["estimator"] == "HLMNN":
        migrated |= _migrate_hierarchy(entries)
    return header | {"metadata": header["notes"]}, migrated


def _migrate_hierarchy(entries: dict[str, Any]) -> dict[str, Any]:
    """Version 1 has dense class matrices, and no vote but the hierarchy's."""
    overlap, masks = np.asarray(entries["overlap_"]), np.asarray(entries["_groups"])
    groups, n_classes = np.asarray(entries["_local_groups"]), len(entries["classes_"])
    if overlap.shape != (n_classes, n_classes) or masks.shape[1:] != (n_classes,):
        raise ValueError("overlap_ and _groups must have a column for each class.")
    if groups.ndim != 1 or (np.diff(groups, prepend=0, append=len(masks)) < 0).any():
        raise ValueError("_local_groups must be ascending indices into _groups.")
    first, second = np.nonzero(np.triu(overlap, 1))
    migrated: dict[str, Any] = {
        "overlap.first": first,
        "overlap.second": second,
        "overlap.ratios": overlap[first, second],
        "local_metrics.class_counts": np.count_nonzero(masks, axis=1),
        "local_metrics.classes": masks.nonzero()[1],
        "local_metrics.ranks": np.bincount(groups, minlength=len(masks)),
    }
    if entries["_calibration"] is not None:
        ridge, exponent = entries["_calibration"]
        migrated |= {
            "stack.weights": np.array([1.0, 0.0, 0.0]),
            "stack.hierarchy_ridge": ridge,
            "stack.calibration.exponent": exponent,
            "stack.calibration.softness": 0.0,
            "stack.calibration.floor": 0.03,
        }
    return migrated
