"""Seeded, generated data sets, each returned as (X, y)."""

import numpy as np
from hypothesis import strategies as st


def make_blobs(n_rows=120, n_features=4, n_classes=3, class_separation=1.5, seed=0):
    """Generate one unit Gaussian for each class, with equal class sizes."""
    generator = np.random.default_rng(seed)
    y = generator.permutation(n_rows) % n_classes
    centers = class_separation * generator.normal(size=(n_classes, n_features))
    return centers[y] + generator.normal(size=(n_rows, n_features)), y


def make_grid(n_rows=90, n_features=3, n_classes=3, seed=0):
    """Generate integers in [0, 4), with many ties and duplicates and unequal class sizes."""
    generator = np.random.default_rng(seed)
    X = generator.integers(4, size=(n_rows, n_features)).astype(float)
    noise = generator.integers(3, size=n_rows)
    return X, np.minimum((X[:, 0] + noise).astype(int) // 2, n_classes - 1)


def make_overlapping_pairs(n_rows=240, seed=0):
    """Generate five classes: 0 overlaps 1, 2 overlaps 3, and 4 is isolated."""
    generator, y = np.random.default_rng(seed), np.arange(n_rows) % 5
    centers = np.array([[0, 0, 0], [1.5, 0, 0], [30, 0, 0], [30, 1.5, 0], [0, 30, 0]])
    return centers[y] + generator.normal(size=(n_rows, 3)), y


def split_train_test(X, y):
    """Return X_train, y_train, X_test, y_test: the first and second half of the rows."""
    n_train = len(X) // 2
    return X[:n_train], y[:n_train], X[n_train:], y[n_train:]


@st.composite
def draw_dataset(draw, max_rows=60):
    """A Hypothesis strategy for small (X, y) from `make_blobs` or `make_grid`."""
    n_rows, n_features = draw(st.integers(6, max_rows)), draw(st.integers(1, 9))
    make_dataset = draw(st.sampled_from([make_blobs, make_grid]))
    n_classes, seed = draw(st.integers(2, 5)), draw(st.integers(0, 2**16))
    return make_dataset(n_rows, n_features, n_classes, seed=seed)
