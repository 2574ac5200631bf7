"""A factory for every estimator. One that is added here runs through all the shared tests."""

import io

import pytest

import hlmnn

from .datasets import split_train_test

METRIC_LEARNERS = {
    "LMNN": hlmnn.LMNN,
    "LMNN-energy": lambda: hlmnn.LMNN(decision="energy"),
    "HLMNN": hlmnn.HLMNN,
    "HLMNN-published": lambda: hlmnn.HLMNN.as_published(0.02),
    "NCA": hlmnn.NCA,
}
INCREMENTAL_CLASSIFIERS = METRIC_LEARNERS | {"KNN": hlmnn.KNN, "ENN": hlmnn.ENN}
CLASSIFIERS = INCREMENTAL_CLASSIFIERS | {
    "BoostedPrototypes": hlmnn.BoostedPrototypes,
    "CompactKNN": hlmnn.CompactKNN,
}
ESTIMATORS = CLASSIFIERS | {"ConsistentKMeans": lambda: hlmnn.ConsistentKMeans(3)}


def parametrize_estimators(factories):
    """Run a test once for each factory, passed as `make_estimator`."""
    return pytest.mark.parametrize("make_estimator", factories.values(), ids=list(factories))


def compute_test_error(model, X, y):
    """Fit `model` on the first half of the rows, and return its error rate on the second."""
    X_train, y_train, X_test, y_test = split_train_test(X, y)
    return 1 - model.fit(X_train, y_train).score(X_test, y_test)


def save_to_bytes(model):
    file = io.BytesIO()
    hlmnn.save(model, file)
    return file.getvalue()


def load_from_bytes(content):
    return hlmnn.load(io.BytesIO(content))
