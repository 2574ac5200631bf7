"""The kernel votes' linear algebra and gradients, against float64 formulas."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from support import oracles

from hlmnn._algorithms.decision import kernel_ridge
from hlmnn._algorithms.decision.cholesky import invert_cholesky_factor, solve_positive_definite
from hlmnn._algorithms.decision.kernel_metric import compute_loss_gradient


def compute_kernel(points, centers):
    return 1 / (1 + oracles.compute_squared_distances(points.astype(float), centers.astype(float)))


def make_problem(n_rows, n_classes=3):
    generator, indices = np.random.default_rng(0), np.arange(n_rows)
    points = generator.standard_normal((n_rows, 3), np.float32) / 2
    labels = (points + generator.normal(size=points.shape) / 3)[:, :n_classes].argmax(axis=1)
    weights = generator.uniform(0.5, 2, n_rows)
    return points, kernel_ridge.build_regression_set(indices, indices, labels, weights, n_classes)


@pytest.mark.parametrize("size", [1, 7, 16, 17, 129, 300])
def test_cholesky_inverts_and_solves_repeatedly(backends, size):
    points, data = make_problem(size)
    matrix = compute_kernel(points, points) + 0.1 * np.eye(size)
    factor = invert_cholesky_factor(matrix.astype(np.float32))
    assert not np.triu(factor, 1).any()
    assert_allclose(factor.T @ factor, np.linalg.inv(matrix), atol=1e-3)
    reused_matrix = matrix.astype(np.float32)
    for diagonal in data.weights, data.weights / 10:
        expected = np.linalg.solve(matrix + np.diag(diagonal), points)
        assert_allclose(
            solve_positive_definite(reused_matrix, diagonal, points), expected, atol=1e-3
        )


def test_cholesky_rejects_indefinite_matrix(backends):
    with pytest.raises(np.linalg.LinAlgError):
        invert_cholesky_factor(np.array([[1, 2], [2, 1]], np.float32))


@pytest.mark.parametrize(("max_exact_rows", "tolerance"), [(600, 1e-3), (100, 0.03)])
def test_scores_match_weighted_kernel_ridge(monkeypatch, max_exact_rows, tolerance):
    monkeypatch.setattr(kernel_ridge, "MAX_EXACT_ROWS", max_exact_rows)
    monkeypatch.setattr(kernel_ridge, "N_CENTERS", 100)
    points, data = make_problem(600)
    kernel = compute_kernel(points, points)
    expected = data.priors + kernel @ np.linalg.solve(
        kernel + np.diag(1 / data.weights), data.targets
    )
    ((centers, coefficients, intercepts),) = kernel_ridge.solve_kernel_ridge(points, data, [1.0])
    assert len(set(centers)) == max_exact_rows
    assert np.abs(intercepts + kernel[:, centers] @ coefficients - expected).mean() < tolerance / 3
    assert_allclose((intercepts + kernel[:, centers] @ coefficients).sum(axis=1), 1, atol=1e-2)


def test_loss_and_gradient_match_explicit_leave_one_out():
    points, data = make_problem(25)

    def compute_loss(points, ridge):
        kernel, total = compute_kernel(points, points), 0
        for row, others in enumerate(~np.eye(25, dtype=bool)):
            system = kernel[np.ix_(others, others)] + np.diag(ridge / data.weights[others])
            scores = data.priors + kernel[row, others] @ np.linalg.solve(
                system, data.targets[others]
            )
            errors = np.where(
                data.targets[row] > 0, np.minimum(scores - 1, 0), np.maximum(scores, 0)
            )
            total += data.weights[row] * np.square(errors).sum()
        return 25 / 2 * np.log(total)

    gradient, step = compute_loss_gradient(points, data, 0.1), 1e-5
    direction = np.random.default_rng(1).normal(size=points.shape)
    loss = compute_loss(points, 0.1)
    assert gradient.loss == pytest.approx(loss, rel=1e-3)
    point_slope = (compute_loss(points + step * direction, 0.1) - loss) / step
    assert 2 * np.vdot(gradient.points, direction) == pytest.approx(point_slope, rel=1e-2)
    ridge_slope = (compute_loss(points, 0.1 * np.exp(step)) - loss) / step
    assert gradient.log_ridge == pytest.approx(ridge_slope, rel=1e-2)
