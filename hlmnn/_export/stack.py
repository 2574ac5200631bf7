"""The default HLMNN's votes, as the tables of csrc/runtime/stack.h and the files it includes."""

import numpy as np

from .._algorithms.decision.kernel_vote import PointMapper
from .._algorithms.decision.local_ridge import N_VOTERS
from .._algorithms.decision.stacking import Calibration
from .._algorithms.hierarchy.levels import Hierarchy
from .._algorithms.hierarchy.pair_vote import MAX_LOCAL_VOTE_MARGIN
from .._algorithms.hierarchy.stack import Stack
from .._types import Array
from .levels import Level, add_levels, compute_starts
from .program import Program


def add_hierarchy_vote(
    program: Program, levels: list[Level], centers: Array, hierarchy: Hierarchy, stack: Stack
) -> None:
    add_levels(program, levels, centers, N_VOTERS)
    pairs = [classes for classes, _ in hierarchy.local_metrics]
    program.sizes |= {"USES_HIERARCHY_VOTE": True, "N_VOTERS": N_VOTERS, "N_PAIRS": len(pairs)}
    weights = np.concatenate([level.weights for level in levels])
    program.tables["ROW_RIDGES"] = np.maximum(stack.hierarchy_ridge / weights, 1e-9)
    program.tables["HIERARCHY_WEIGHT"] = np.array(stack.weights[0])
    if pairs:
        program.tables["PAIR_CLASSES"] = np.array(pairs)
        program.tables["MAX_LOCAL_MARGIN"] = np.array(MAX_LOCAL_VOTE_MARGIN)
    program.reserve(program.real_dtype, N_VOTERS, "weights")
    program.reserve(program.real_dtype, N_VOTERS * (N_VOTERS + 1) // 2, "system")


def add_kernel_votes(program: Program, training_rows: Array, centers: Array, stack: Stack) -> None:
    votes = [(w, model) for w, model in zip(stack.weights[1:], stack.kernel_models) if w and model]
    if not votes:
        return
    weights, models = zip(*votes)
    ramps = [model.metric.scaled_ramps for model in models]
    points = [PointMapper(model.metric, None)(training_rows[model.centers]) for model in models]
    matrices = [np.empty(0) if (p := m.metric.projection) is None else p for m in models]
    ramp_counts, ranks = [len(r.columns) for r in ramps], [p.shape[1] for p in points]
    arrays = {
        "RAMP_FEATURES": [r.columns for r in ramps],
        "RAMP_LOWER_BOUNDS": [r.lower - centers[r.columns] for r in ramps],
        "RAMP_UPPER_BOUNDS": [r.upper - centers[r.columns] for r in ramps],
        "RAMP_MEANS": [r.means - centers[r.columns] for r in ramps],
        "RAMP_SCALES": [r.scales for r in ramps],
        "KERNEL_WEIGHTS": weights,
        "KERNEL_SIZES": [len(p) for p in points],
        "KERNEL_RANKS": ranks,
        "KERNEL_RAMP_COUNTS": ramp_counts,
        "KERNEL_RAMP_STARTS": compute_starts(ramp_counts),
        "KERNEL_HAS_MATRIX": [int(matrix.size > 0) for matrix in matrices],
        "KERNEL_MATRIX_STARTS": compute_starts([matrix.size for matrix in matrices]),
        "KERNEL_MATRICES": matrices if any(map(len, matrices)) else [0.0],
        "KERNEL_POINT_STARTS": compute_starts([p.size for p in points]),
        "KERNEL_POINTS": points,
        "KERNEL_COEFFICIENT_STARTS": compute_starts([m.coefficients.size for m in models]),
        "KERNEL_COEFFICIENTS": [model.coefficients.astype(np.float32) for model in models],
        "KERNEL_INTERCEPTS": [weight * model.intercepts for weight, model in votes],
    }
    program.tables |= {name: np.concatenate([*parts], axis=None) for name, parts in arrays.items()}
    program.sizes["N_KERNELS"] = len(votes)
    program.reserve(program.real_dtype, max(ranks), "point")
    program.reserve(program.real_dtype, max(matrix.shape[-1] or 1 for matrix in matrices), "ramps")


def add_calibration(program: Program, calibration: Calibration) -> None:
    program.sizes["USES_STACK"] = True
    for name, value in calibration._asdict().items():
        program.tables[name.upper()] = np.array(float(value))
