"""LMNN reaches the optimum, and its lower bound is valid."""

import data
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from support import oracles
from support.datasets import draw_dataset, make_blobs

import hlmnn

PROBLEMS = ["balance", "glass", "iris", "letters", "orl", "satimage", "segment", "vehicle", "wine"]


@pytest.mark.needs_data
@pytest.mark.parametrize("name", PROBLEMS)
def test_objective_is_within_tolerance_of_known_optima(name):
    problem = np.load(data.DATA_DIRECTORY / "optima" / f"{name}.npz")
    X, y, targets = problem["X"].astype(float), problem["y"], problem["target_neighbors"]
    for options, max_ratio in ({}, 1.01), ({"tol": 1e-3}, 1.001):
        model = hlmnn.LMNN(shrinkage=0, **options).fit(X, y, target_neighbors=targets)
        assert model.converged_
        assert model.lower_bound_ <= problem["upper"]
        assert problem["lower"] <= model.objective_ <= max_ratio * problem["upper"]
    expected = oracles.compute_lmnn_loss(X, y, model.components_, targets)
    assert_allclose(model.objective_, expected, 1e-9)


def test_solution_matches_closed_form(backends):
    # With M = m, the pull term is 4m; the triplets cost (1 - 3m)+ twice, (1 - 8m)+ four times and
    # (1 - 15m)+ twice. The slope changes from -2 to 4 at m = 1/3.
    model = hlmnn.LMNN(1, shrinkage=0, tol=1e-5).fit([[0], [1], [3], [4]], [0, 0, 1, 1])
    assert_allclose(model.mahalanobis_matrix_, [[1 / 3]], 1e-4)
    assert model.lower_bound_ <= 4 / 3 + 1e-12
    assert model.objective_ >= 4 / 3 - 1e-12


@given(draw_dataset(), st.sampled_from([0.1, 1.0, 10.0]), st.integers(0, 99))
def test_lower_bound_is_below_every_objective(backends, dataset, push_weight, seed):
    X, y = dataset
    model = hlmnn.LMNN(shrinkage=0, push_weight=push_weight).fit(X, y)
    L, targets = model.components_, model.target_neighbors_
    expected = oracles.compute_lmnn_loss(X, y, L, targets, push_weight)
    assert_allclose(model.objective_, expected, 1e-6, 1e-4)
    perturbed = L * (1 + 0.02 * np.random.default_rng(seed).normal(size=L.shape))
    for components in L, perturbed, 0.9 * L, 1.1 * L, np.eye(X.shape[1]):
        loss = oracles.compute_lmnn_loss(X, y, components, targets, push_weight)
        assert model.lower_bound_ <= loss + 1e-6


def test_lower_bound_is_valid_with_singular_pull_matrix(backends):
    X, y = make_blobs(300, seed=1)
    X = np.column_stack([X, y == 0])
    coarse, precise = (hlmnn.LMNN(shrinkage=0, tol=tol).fit(X, y) for tol in (0.01, 1e-4))
    assert 0 < coarse.lower_bound_ <= precise.objective_
    assert precise.lower_bound_ <= coarse.objective_


@pytest.mark.parametrize("seed", range(8))
def test_solver_converges_on_separated_classes(backends, seed):
    assert hlmnn.LMNN().fit(*make_blobs(500, 10, 5, 20, seed)).converged_


@pytest.mark.filterwarnings("ignore::hlmnn.ConvergenceWarning")
def test_zero_tolerance_reaches_small_duality_gap():
    model = hlmnn.LMNN(tol=0, max_iter=300).fit(*make_blobs())
    assert model.objective_ - model.lower_bound_ < 1e-4 * model.objective_
