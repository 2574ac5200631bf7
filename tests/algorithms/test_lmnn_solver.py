"""The LMNN solver's row weights, sampling, rank changes and bound, against naive sums."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support.datasets import draw_dataset, make_blobs

from hlmnn._algorithms.metric.lmnn import active_set, fit, solver, triplets
from hlmnn._algorithms.metric.lmnn.bound import BoundSearch
from hlmnn._algorithms.metric.lmnn.fit import LMNNConfig, fit_lmnn
from hlmnn._algorithms.metric.lmnn.objective import Objective

EXACT = LMNNConfig(shrinkage=0)


def compute_weighted_loss(X, y, components, targets, weights):
    points, loss = (X - X[0]) @ components.T, 0.0
    for i, point in enumerate(points):
        distances, is_impostor = ((points - point) ** 2).sum(axis=1), y != y[i]
        for j in targets[i][targets[i] >= 0]:
            hinges = np.maximum(1 + distances[j] - distances[is_impostor], 0)
            loss += weights[i] * (distances[j] + weights[is_impostor] @ hinges)
    return loss


def assert_certified(X, y, result, weights=None, tol=0.01):
    weights = np.ones(len(X)) if weights is None else weights
    expected = compute_weighted_loss(X, y, result.components, result.targets, weights)
    assert_allclose(result.objective, expected, 1e-6, 1e-4)
    assert result.converged
    assert result.objective - result.lower_bound <= tol * max(result.objective, 1)


def make_one_hot_table(n_rows=240):
    """Return rare categories next to informative numbers, standardized."""
    generator = np.random.default_rng(0)
    numbers, y = make_blobs(n_rows, 3, 3, 2)
    categories = generator.zipf(1.5, n_rows) % 20
    X = np.column_stack([numbers, categories[:, None] == np.unique(categories)])
    return X / X.std(axis=0), y


@given(draw_dataset(), st.integers(0, 99))
def test_weighted_objective_matches_oracle_and_bound_is_below_it(backends, dataset, seed):
    X, y = dataset[0], np.unique(dataset[1], return_inverse=True)[1]
    weights = np.random.default_rng(seed).lognormal(size=len(X))
    result = fit_lmnn(X, y, EXACT, row_weights=weights)
    assert_certified(X, y, result, weights)
    for components in result.components * 0.9, fit_lmnn(X, y, EXACT).components:
        loss = compute_weighted_loss(X, y, components, result.targets, weights)
        assert result.lower_bound <= loss + 1e-6


def test_integer_weights_equal_repeated_rows(backends):
    X, y = make_blobs(60, class_separation=1)
    counts = np.arange(len(X)) % 3 + 1
    config = EXACT._replace(tol=1e-3)
    weighted = fit_lmnn(X, y, config, row_weights=counts.astype(float))
    first_copies = np.cumsum(counts) - counts
    X, y, targets = (np.repeat(a, counts, axis=0) for a in (X, y, first_copies[weighted.targets]))
    repeated = fit_lmnn(X, y, config, targets)
    assert weighted.lower_bound <= repeated.objective <= 1.002 * weighted.objective
    assert repeated.lower_bound <= weighted.objective


@pytest.mark.parametrize("is_weighted", [False, True])
def test_repaired_bound_is_valid_on_one_hot_table(backends, is_weighted):
    X, y = make_one_hot_table()
    weights = np.random.default_rng(1).lognormal(size=len(X)) if is_weighted else None
    result = fit_lmnn(X, y, EXACT, row_weights=weights)
    assert_certified(X, y, result, weights)
    assert result.n_iter <= 300
    precise = fit_lmnn(X, y, EXACT._replace(tol=1e-3, max_iter=400), row_weights=weights)
    assert result.lower_bound <= precise.objective


@pytest.mark.parametrize("is_weighted", [False, True])
def test_smaller_margin_raises_the_bound_and_keeps_it_valid(backends, monkeypatch, is_weighted):
    X, y = make_blobs(400, class_separation=1)
    weights = np.random.default_rng(0).lognormal(sigma=0.5, size=len(X)) if is_weighted else None
    compute_bound, calls = solver.compute_lower_bound, []
    monkeypatch.setattr(
        solver, "compute_lower_bound", lambda *call: calls.append(call) or compute_bound(*call)
    )
    result = fit_lmnn(X, y, EXACT._replace(tol=1e-3), row_weights=weights)
    assert_certified(X, y, result, weights, 1e-3)

    objective, iterate, _ = calls[-1]
    # Too small a metric has too many hinges, and so eigenvalues above 1.
    search = BoundSearch(objective, objective.scan(0.99 * iterate.factor), 0.96 * iterate.value)
    initial_gap = result.objective - search.best.value
    search.reduce_margin()
    assert 0 <= result.objective - search.best.value < initial_gap / 2


@pytest.mark.parametrize("max_pairs", [10**6, 500])
def test_start_on_sampled_pairs_ends_on_all_triplets(backends, monkeypatch, max_pairs):
    X, y = make_blobs(400, class_separation=1)
    reference = fit_lmnn(X, y, EXACT)
    monkeypatch.setattr(solver, "MIN_GROUP_SIZE", 20)
    monkeypatch.setattr(triplets, "MAX_BASE_PAIRS", max_pairs)
    monkeypatch.setattr(triplets, "MAX_PAIRS_PER_ROW", 1)
    result = fit_lmnn(X, y, EXACT)
    assert_certified(X, y, result)
    assert result.lower_bound <= reference.objective


def test_rank_grows_from_low_initial_rank(backends, monkeypatch):
    X, y = make_blobs(400, 12, 20, 6)
    monkeypatch.setattr(fit, "MAX_FULL_RANK_FEATURES", 0)  # the initial rank is then 4
    result = fit_lmnn(X, y, EXACT)
    assert_certified(X, y, result)
    assert len(result.components) > 4


def test_cluster_offsets_beyond_float32_resolution_are_certified(backends):
    X, y = make_blobs(200, class_separation=1)
    X[::2, 0] += 1e8
    assert_certified(X, y, fit_lmnn(X, y, EXACT))


def test_row_as_its_own_target_has_unit_margin(backends):
    X, y = make_blobs(60, class_separation=1)
    targets = fit_lmnn(X, y, EXACT).targets
    targets[::2, 0], targets[::3, 1:] = np.arange(0, 60, 2), -1
    assert_certified(X, y, fit_lmnn(X, y, EXACT, targets))


def test_skipped_scan_misses_no_triplet(backends, monkeypatch):
    X, y = make_blobs(300, 3, 4, 3)
    X -= X.mean(axis=0)
    order, class_end, targets = triplets.sort_by_class(y, fit_lmnn(X, y, EXACT).targets)
    X, y, generator, outcomes = X[order], y[order], np.random.default_rng(0), set()
    monkeypatch.setattr(active_set, "MIN_PROOF_ROWS", 0)
    monkeypatch.setattr(active_set, "MAX_UNPROVEN_FRACTION", 1)
    for scale in np.geomspace(0.02, 0.5, 12):
        problem = triplets.Triplets(class_end, targets, None, None)
        objective = Objective(X, np.zeros(3), problem, 1.0)
        objective.scan(np.eye(3))
        factor = np.eye(3) + scale * generator.normal(size=(3, 3))
        outcomes.add(objective.active_set.is_complete(factor, X @ factor))
        pull = problem.compute_distances(X @ factor, problem.target_pairs).sum()
        expected = compute_weighted_loss(X, y, factor.T, targets, np.ones(len(X)))
        assert_allclose(objective.scan(factor).value + pull, expected)
    assert outcomes == {False, True}
