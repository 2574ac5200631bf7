"""Fitting an LMNN metric: targets, whitening and the solver, in one or more passes."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from ...._kernels.memory import require_memory
from ...._kernels.workers import run_interruptibly
from ...._types import Array
from ...common.scaling import rotate_to_principal_axes
from ...common.targets import find_targets
from .objective import Objective
from .solver import Solver
from .triplets import Triplets, sort_by_class
from .whitening import WhitenedRows, whiten_rows

MAX_UNINTERRUPTED_PRODUCT = 5e8  # multiplications; a factorization that large takes about 0.3 s
MAX_INITIAL_WEIGHT = 4.0  # relative to the median direction's
MAX_FULL_RANK_FEATURES = 96


def discard_progress(message: str) -> None:
    """Ignore a progress message: the `report` of a fit that is not verbose."""


class LMNNConfig(NamedTuple):
    n_neighbors: int = 3
    push_weight: float = 1.0
    n_components: int | None = None
    shrinkage: float | None = None  # None chooses it from the shape of the rows
    n_passes: int = 1
    tol: float = 0.01
    max_iter: int = 2000
    n_threads: int | None = None


class LMNNResult(NamedTuple):
    components: Array  # as many rows as the metric's rank, and at least one
    targets: Array
    objective: float
    lower_bound: float
    shrinkage: float
    n_iter: int
    converged: bool


def fit_lmnn(
    rows: Array,
    labels: Array,
    config: LMNNConfig,
    targets: Array | None = None,
    report: Callable[[str], None] = discard_progress,
    row_weights: Array | None = None,
) -> LMNNResult:
    """Learn an LMNN metric.

    Parameters
    ----------
    labels
        Class indices, without gaps.
    targets
        The first pass's target neighbors, (n_rows, k) with -1 for none; by default Euclidean.
    row_weights
        Positive float64 weights w with a mean near 1. A target pair of row i has the weight w_i,
        and a triplet with the impostor l has the weight w_i * w_l.
    """
    require_memory(8 * 6 * rows.size, "LMNN's working copies of X")

    def solve_pass(targets: Array) -> LMNNResult:
        solve = partial(solve_metric, rows, labels, targets, config, report, row_weights)
        is_long = rows.size * min(rows.shape) > MAX_UNINTERRUPTED_PRODUCT
        return run_interruptibly(solve) if is_long else solve()

    if targets is None:
        targets = find_targets(rows, labels, config.n_neighbors, config.n_threads)[1]
    result = solve_pass(targets)
    for pass_number in range(2, config.n_passes + 1):
        points = (rows - rows[0]) @ result.components.T
        targets = find_targets(points, labels, config.n_neighbors, config.n_threads)[1]
        if np.array_equal(targets, result.targets):
            break
        report(f"pass {pass_number} of {config.n_passes}")
        n_previous_steps = result.n_iter
        result = solve_pass(targets)
        result = result._replace(n_iter=n_previous_steps + result.n_iter)
    return result


def solve_metric(
    rows: Array,
    labels: Array,
    targets: Array,
    config: LMNNConfig,
    report: Callable[[str], None],
    row_weights: Array | None,
) -> LMNNResult:
    """Minimize the objective for fixed `targets`."""
    order, class_end, sorted_targets = sort_by_class(labels, targets)
    sorted_weights = None if row_weights is None else row_weights[order]
    triplets = Triplets(class_end, sorted_targets, sorted_weights, config.n_threads)
    whitened = whiten_rows(rows[order], np.bincount(labels), triplets, config.shrinkage)
    push_weight, tol = float(config.push_weight), float(config.tol)

    def create_solver() -> Solver:
        objective = Objective(whitened.rows, whitened.pull, triplets, push_weight)
        return Solver(objective, tol, config.max_iter, report)

    solver, initial_factor = create_solver(), _initialize_factor(whitened, triplets)
    converged = solver.solve(initial_factor)
    best, lower_bound, n_steps = solver.best, solver.lower_bound, solver.n_steps
    if best.value >= push_weight * triplets.compute_total_weight():
        # M = 0 is as good, but ranks no neighbors. A tiny metric does, at nearly the same value.
        tiny_factor = initial_factor[:, : config.n_components] * (1e-6 * tol / len(rows)) ** 0.5
        objective = Objective(whitened.rows, whitened.pull, triplets, push_weight)
        best = objective.scan(tiny_factor) if tol else best
    if config.n_components and config.n_components < best.factor.shape[1]:
        rotation = np.linalg.eigh(best.factor.T @ best.factor)[1][:, -config.n_components :]
        solver = create_solver()
        converged = solver.refine(best.factor @ rotation)
        best, n_steps = solver.best, n_steps + solver.n_steps

    components = rotate_to_principal_axes(best.factor.T @ whitened.basis, best.points)
    lower_bound = min(lower_bound, best.value)
    return LMNNResult(
        components, targets, best.value, lower_bound, whitened.shrinkage, n_steps, converged
    )


def _initialize_factor(whitened: WhitenedRows, triplets: Triplets) -> Array:
    """Return a diagonal metric's factor that favors the features with the largest variance.

    The targets' variance is the same in all whitened features, so those separate the classes best.
    """
    variances = np.einsum("ij,ij->j", whitened.rows, whitened.rows) + 1e-300
    order, n_features = np.argsort(-variances), len(variances)
    weights = np.minimum(variances[order] / variances[order[n_features // 2]], MAX_INITIAL_WEIGHT)
    # The solution's rank is seldom above a quarter of the features, and the solver can raise it.
    rank = min(n_features, (3 * MAX_FULL_RANK_FEATURES + n_features) // 4)
    if rank < n_features:
        weights = weights[:rank] - 0.9 * weights[rank]
    # Distances concentrate as features are added. The margin must stay small next to them, or
    # nearly every row would be an impostor.
    target_distance = max(weights.sum() / np.linalg.norm(weights) / 4, 1)
    total_pull = max(weights @ whitened.pull[order[:rank]], 1)
    weights *= target_distance * max(triplets.total_target_weight, 1) / total_pull
    factor = np.zeros((n_features, rank))
    factor[order[:rank], np.arange(rank)] = np.sqrt(weights)
    return factor
