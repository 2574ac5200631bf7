import re

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.datasets import make_blobs, make_grid, split_train_test

import hlmnn
from hlmnn._algorithms.compact.selection import Hyperparameters, search_coordinates
from hlmnn._algorithms.compact.training import Parameters, compute_gradients


def compute_naive_probabilities(projected, prototypes, labels):
    kernels = np.exp(-np.square(projected[:, None] - prototypes).sum(axis=2))
    totals = np.stack([kernels[:, labels == label].sum(axis=1) for label in np.unique(labels)], 1)
    return totals / totals.sum(axis=1, keepdims=True)


def make_checkerboard(n_rows, n_noise_features):
    """Two informative features that no linear classifier can use, and noise."""
    X = np.random.default_rng(0).uniform(0, 1, (n_rows, 2 + n_noise_features))
    return X * np.geomspace(1e-3, 1e3, X.shape[1]), (2 * X[:, :2]).astype(int).sum(axis=1) % 2


def test_probabilities_match_definition():
    X, y = make_blobs(200, 5, 4)
    model = hlmnn.CompactKNN(300).fit(X, y)
    expected = compute_naive_probabilities(
        X @ model.components_.T, model.prototypes_, model.prototype_labels_
    )
    assert_allclose(model.predict_proba(X), expected, atol=1e-6)


def test_gradients_match_finite_differences():
    generator, labels = np.random.default_rng(0), np.array([0, 0, 1, 2, 2])
    arrays = [generator.normal(size=(1, 2, 3)), generator.normal(size=(1, 5, 2))]
    rows, y = generator.standard_normal((16, 3), np.float32) / 2, np.arange(16) % 3

    def compute_loss():
        probabilities = compute_naive_probabilities(rows @ arrays[0][0].T, arrays[1][0], labels)
        return -np.log(probabilities[np.arange(16), y]).sum()

    parameters = Parameters(*(array.astype(np.float32) for array in arrays), labels)
    gradients = compute_gradients(parameters, rows[None], y[None], np.empty((1, 5, 16), np.float32))
    for array, gradient in zip(arrays, gradients):
        for index in np.ndindex(array.shape):
            before = compute_loss()
            array[index] += 1e-7
            assert (compute_loss() - before) / 2e-7 == pytest.approx(gradient[index], abs=1e-3)


def test_search_moves_in_both_directions():
    grids = [1, 3, 10], [1, 2, 4, 8], [1, 4], [0.1, 0.5]
    optimum = Hyperparameters(10, 1, 4, 0.1)
    start = Hyperparameters(1, 4, 1, 0.1)
    assert (
        search_coordinates(start, grids, lambda h: np.abs(np.subtract(h, optimum)).sum()) == optimum
    )


def test_nonlinear_boundary_is_learned_among_noise_features():
    X_train, y_train, X_test, y_test = split_train_test(*make_checkerboard(2000, 6))
    model = hlmnn.CompactKNN(256).fit(X_train, y_train)
    assert model.n_bytes_ <= 256
    assert model.score(X_test, y_test) > 0.95


@pytest.mark.parametrize("n_copies", [1, 4])
def test_random_labels_give_low_confidence(n_copies):
    X, y = make_blobs(400, 10, 2, class_separation=0)
    model = hlmnn.CompactKNN().fit(X[:200].repeat(n_copies, axis=0), y[:200].repeat(n_copies))
    assert model.predict_proba(X[200:]).max(axis=1).mean() < 0.65


@pytest.mark.parametrize("n_components", [None, 3])
@pytest.mark.parametrize("make_dataset", [make_blobs, make_grid])
def test_small_budget_error_gives_exact_minimum(make_dataset, n_components):
    X, y = make_dataset(60, 9, 3)
    with pytest.raises(ValueError, match="too small") as error:
        hlmnn.CompactKNN(1, n_components=n_components).fit(X, y)
    minimum = int(re.search(r"minimum is (\d+)", str(error.value))[1])
    model = hlmnn.CompactKNN(minimum, n_components=n_components).fit(X, y)
    assert model.n_bytes_ <= minimum
    assert model.n_components_ == (n_components or 1)
    with pytest.raises(ValueError, match="too small"):
        hlmnn.CompactKNN(minimum - 1, n_components=n_components).fit(X, y)


def test_rank_above_feature_count_is_refused():
    with pytest.raises(ValueError, match=r"n_components = 5 .* n_features = 4"):
        hlmnn.CompactKNN(n_components=5).fit(*make_blobs())


def test_constant_feature_has_no_weight():
    X, y = make_blobs(60, 3)
    model = hlmnn.CompactKNN().fit(np.c_[X, np.full(60, 7.3)], y)
    assert_array_equal(model.components_[:, 3], 0)
