"""Translate each kind of classifier into a `Program`, and choose its precision."""

from dataclasses import replace

import numpy as np

from .._algorithms.decision.folds import build_entries
from .._algorithms.decision.knn import KNNRule
from .._algorithms.decision.local_ridge import N_VOTERS
from .._algorithms.hierarchy.levels import Hierarchy
from .._estimators.classifier import ClassifierMixin
from .._estimators.compact import CompactKNN
from .._estimators.hlmnn import HLMNN
from .._preprocessing.imputer import N_DONORS_PER_ROW, Imputer
from .._preprocessing.tabulation import tabulate_encoder, tabulate_imputer
from .._types import Array
from .levels import Level, add_knn_vote, measure_near_ties
from .probes import MAX_DISAGREEMENT, MAX_FLOAT32, get_imputer, sample_feature_rows
from .program import Program
from .stack import add_calibration, add_hierarchy_vote, add_kernel_votes

MAX_DONOR_TIES = 0.01  # they affect only incomplete rows, and rarely their labels
COMPACT_FRAME_BYTES = 512
MIN_FLOAT_RIDGE = 1e-3  # below it, float32 solves the local regression too inaccurately
MIN_CENTERED_OFFSET = 4.0  # in ranges of the feature; a smaller offset costs float32 few digits


def translate_model(model: ClassifierMixin, precision: str) -> Program:
    if isinstance(model, CompactKNN):
        program = _translate_compact(model, precision)
    elif isinstance(model, HLMNN):
        translate = _translate_clusters if model._stack is None else _translate_stack
        program = translate(model, precision)
    elif isinstance(model._decision_rule, KNNRule):
        program = _translate_knn(model, precision)
    else:
        subject = (
            "LMNN with decision='energy'" if hasattr(model, "decision") else type(model).__name__
        )
        raise ValueError(
            f"{subject} cannot be exported: its rule has no C runtime. Use HLMNN, LMNN with "
            "decision='vote', NCA, KNN, BoostedPrototypes or CompactKNN."
        )
    if program.real_dtype is np.float32:
        for name, values in program.tables.items():
            if "BOUNDS" not in name and np.abs(values).max(initial=0) > MAX_FLOAT32:
                raise ValueError(f"The model's {name} exceed the range of float32. Rescale X.")
    return program


def _translate_compact(model: CompactKNN, precision: str) -> Program:
    if precision == "double":
        raise ValueError("CompactKNN has only float arithmetic; precision must not be 'double'.")
    program = _create_program(model, np.float32)
    program.frame_bytes = COMPACT_FRAME_BYTES
    program.tables, program.arrays = model._tabulate_state()
    program.sizes |= {"USES_PROTOTYPES": True, "RANK": model.n_components_}
    program.reserve(np.float32, model.n_components_, "projected")
    program.reserve(np.int16, model.n_components_, "rounded")
    return program


def _translate_knn(model: ClassifierMixin, precision: str) -> Program:
    data, k = model._get_training_data(), int(model.n_neighbors)
    weights = np.ones(len(data.rows)) if data.weights is None else data.weights
    rows = model._create_voting_search(data).rows
    projection = getattr(model, "_voting_projection", model._projection)
    levels = [Level(projection, rows, data.labels.clip(0), weights).merge_rows()]
    program, centers = _translate_input(model, precision, levels, range(k))
    add_knn_vote(program, levels, centers, k)
    program.sizes["USES_DISTANCE_WEIGHTS"] = getattr(model, "weights", None) == "distance"
    return program


def _translate_clusters(model: HLMNN, precision: str) -> Program:
    hierarchy, k = model._hierarchy, int(model.n_neighbors)
    entries = Level(None, *model._get_training_data().training_set[:3])
    first_classes = np.unique(hierarchy.clusters, return_index=True)[1][hierarchy.clusters]
    top_level = entries._replace(labels=first_classes[entries.labels])
    levels = [top_level.project_rows(hierarchy.projection).merge_rows()]
    levels += _project_local_levels(entries, hierarchy)
    cluster_levels = np.zeros(len(first_classes), np.intp)
    for level, (classes, _) in enumerate(hierarchy.local_metrics, 1):
        cluster_levels[classes] = level
    program, centers = _translate_input(model, precision, levels, range(k))
    add_knn_vote(program, levels, centers, k)
    program.sizes["USES_CLUSTERS"], program.tables["CLUSTER_LEVELS"] = True, cluster_levels
    return program


def _translate_stack(model: HLMNN, precision: str) -> Program:
    hierarchy, stack, data = model._hierarchy, model._stack, model._get_training_data()
    assert stack is not None
    entries = Level(None, *build_entries(data.training_set, len(data.classes))[:3])
    levels = []
    if stack.weights[0]:
        levels = [entries.project_rows(hierarchy.projection)]
        levels += _project_local_levels(entries, hierarchy)
        if precision == "auto" and stack.hierarchy_ridge < MIN_FLOAT_RIDGE * entries.weights.max():
            precision = "double"
    program, centers = _translate_input(model, precision, levels, range(N_VOTERS - 1, N_VOTERS))
    if levels:
        add_hierarchy_vote(program, levels, centers, hierarchy, stack)
    add_kernel_votes(program, data.imputed_rows, centers, stack)
    add_calibration(program, stack.calibration)
    return program


def _project_local_levels(entries: Level, hierarchy: Hierarchy) -> list[Level]:
    return [
        entries.select_rows(np.isin(entries.labels, classes)).project_rows(projection)
        for classes, projection in hierarchy.local_metrics
    ]


def _create_program(model: ClassifierMixin, real_dtype: type[np.floating]) -> Program:
    program, n_categoricals = Program(real_dtype, len(model.classes_)), len(model.categories_)
    program.sizes |= {
        "N_NUMBERS": model.n_features_in_ - n_categoricals,
        "N_CATEGORICALS": n_categoricals,
        "N_ENCODED": model._n_features,
    }
    program.reserve(real_dtype, model._n_features, "features")
    program.reserve(np.uint8, model._n_features, "is_unknown")
    program.reserve(real_dtype, program.n_classes, "scores")
    return program


def _translate_input(
    model: ClassifierMixin, precision: str, levels: list[Level], tie_positions: range
) -> tuple[Program, Array]:
    """Return a program that encodes and imputes, and the centers that it subtracts.

    In double, it repeats Python's operations exactly, so equal distances are equal in both.
    """
    imputer = get_imputer(model)
    if not model._replaces_outliers:
        infinities = np.full(len(imputer.scales), np.inf)
        imputer = replace(imputer, lower_bounds=-infinities, upper_bounds=infinities)
    medians = imputer.reduce_to_median().donors[0]
    has_offset = (np.abs(medians) * imputer.scales > MIN_CENTERED_OFFSET) | (imputer.scales == 0)
    centers = (medians * has_offset).clip(-MAX_FLOAT32, MAX_FLOAT32).astype(
        np.float32
    ) + np.float64(0)
    if precision == "auto":
        features = sample_feature_rows(model)
        needs_double = _has_tied_donors(imputer, centers) or any(
            measure_near_ties(level, centers, features, tie_positions) > MAX_DISAGREEMENT
            for level in levels
        )
        precision = "double" if needs_double else "float"
    if precision == "double":
        centers[:] = 0
    program = _create_program(model, np.float64 if precision == "double" else np.float32)
    program.tables |= tabulate_encoder(model._encoder, model.n_features_in_)
    program.tables |= tabulate_imputer(imputer, centers, np.ones(len(centers)))
    if len(imputer.donors) > 1:
        n_nearest = min(N_DONORS_PER_ROW, len(imputer.donors))
        program.sizes |= {"N_DONORS": len(imputer.donors), "N_NEAREST_DONORS": n_nearest}
        program.reserve_candidates(n_nearest)
    return program, centers


def _has_tied_donors(imputer: Imputer, centers: Array) -> bool:
    if len(imputer.donors) == 1:
        return False
    indices = np.arange(len(imputer.donors))
    donors = Level(None, imputer.donors * imputer.scales, indices, np.ones(len(indices)))
    last = range(N_DONORS_PER_ROW - 1, N_DONORS_PER_ROW)
    return measure_near_ties(donors, centers * imputer.scales, donors.rows, last) > MAX_DONOR_TIES
