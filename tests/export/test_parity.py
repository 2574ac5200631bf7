"""Every exported header predicts as Python does, on every target."""

import functools
from typing import NamedTuple
from unittest import mock

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.c_targets import TARGETS, Job, run_headers
from support.estimators import CLASSIFIERS

import hlmnn
from hlmnn._algorithms.decision.stacking import Validation

N_TRAIN, N_TEST = 300, 400
EXPORTABLE = {
    name: factory for name, factory in CLASSIFIERS.items() if name not in {"ENN", "LMNN-energy"}
}
COLORS = ["blue", "green", "red"]


def make_continuous(generator, n_rows):
    """Five classes, of which two pairs overlap."""
    y = np.arange(n_rows) % 5
    X = generator.normal(size=(n_rows, 5))
    X[:, 0] += 7 * (y // 2)
    X[:, 1] += 2 * (y % 2)
    return (X * [1, 2, 1, 0.5, 1] + [0, 0, 500, 0, 0]).astype(np.float32).astype(float), y


def make_discrete(generator, n_rows):
    """Duplicate rows, conflicting labels and tied distances."""
    X = generator.integers(4, size=(n_rows, 4)).astype(float)
    return X, (X[:, 0] + X[:, 1] + generator.integers(2, size=n_rows)).astype(int) // 2


def make_mixed(generator, n_rows):
    X, y = make_continuous(generator, n_rows)
    X[(generator.random(n_rows) < 0.1 * y), 3] = np.nan
    colors = np.array([*COLORS, None], object)[(y + (generator.random(n_rows) < 0.3)) % 4]
    columns = {
        "color": colors,
        **{f"x{index}": column for index, column in enumerate(X.T)},
        "flag": X[:, 1] + generator.normal(size=n_rows) > 2,
        "code": pd.Categorical(10 * generator.geometric(0.15, n_rows)),  # some are pooled or unseen
    }
    return pd.DataFrame(columns), y


def corrupt_rows(X, generator):
    """Add missing values and outliers, an empty row and a distant row."""
    X = X.copy()
    values = (X.filter(like="x") if isinstance(X, pd.DataFrame) else pd.DataFrame(X)).copy()
    draws = generator.random(values.shape)
    values = values.mask(draws < 0.03).mask(draws > 0.99, -9999.0)
    values.iloc[0], values.iloc[1] = (
        np.nan,
        2000.0 * np.sqrt(np.arange(values.shape[1]) + 2).round(1),
    )
    if not isinstance(X, pd.DataFrame):
        return values.to_numpy()
    X.loc[2, "color"] = "violet"
    return X.assign(**values)


def convert_to_inputs(X):
    if not isinstance(X, pd.DataFrame):
        return X
    color_values = dict(zip([*COLORS, "violet"], range(4)))
    return X.assign(color=X.color.map(color_values)).astype(float).to_numpy()


def fit_weighted(X, y):
    weights = np.random.default_rng(1).choice([0, 0.25, 1, 3], len(y))
    return hlmnn.KNN(4, weights="distance", class_weight="balanced").fit(X, y, weights)


def fit_extended(factory, X, y):
    """Add two classes after the fit, and remove some rows."""
    is_early = y < 2
    model = factory().fit(X[is_early], y[is_early]).add_samples(X[~is_early], y[~is_early])
    return model.remove_samples(np.arange(20))


def fit_all_votes(X, y):
    """Give every vote weight, whichever of them validation would select."""
    with mock.patch.object(Validation, "fit_vote_weights", return_value=np.array([0.5, 0.3, 0.2])):
        return hlmnn.HLMNN(class_weight={0: 2}).fit(X, y)


def fit_with(factory, X, y):
    return factory().fit(X, y)


FITS = {name: functools.partial(fit_with, factory) for name, factory in EXPORTABLE.items()} | {
    "KNN-weighted": fit_weighted,
    "KNN-distance": functools.partial(fit_with, lambda: hlmnn.KNN(5, weights="distance")),
    "LMNN-reduced": functools.partial(fit_with, lambda: hlmnn.LMNN(n_components=2)),
    "HLMNN-extended": functools.partial(fit_extended, hlmnn.HLMNN),
    "HLMNN-all-votes": fit_all_votes,
    "LMNN-extended": functools.partial(fit_extended, hlmnn.LMNN),
}
DATASETS = {"continuous": make_continuous, "discrete": make_discrete, "mixed": make_mixed}
CASES = [f"{fit}_{dataset}".replace("-", "_") for fit in FITS for dataset in DATASETS]
# Together these use every file of csrc/runtime/, in both precisions.
PORTABILITY_CASES = [
    "CompactKNN_mixed",
    "KNN_distance_continuous",
    "KNN_weighted_discrete",
    "HLMNN_published_continuous",
    "HLMNN_all_votes_continuous",
    "HLMNN_all_votes_discrete",
]


class Case(NamedTuple):
    job: Job
    probabilities: np.ndarray
    report: tuple


@pytest.fixture(scope="module")
def directory(tmp_path_factory):
    return tmp_path_factory.mktemp("headers")


@pytest.fixture(scope="module")
def cases(directory):
    cases, names = {}, iter(CASES)
    for fit in FITS.values():
        for make_dataset in DATASETS.values():
            generator, name = np.random.default_rng(0), next(names)
            model = fit(*make_dataset(generator, N_TRAIN))
            X_test = corrupt_rows(make_dataset(generator, N_TEST)[0], generator)
            report = hlmnn.export_c(model, directory / f"{name}.h", name=name)
            job = Job(convert_to_inputs(X_test), len(model.classes_))
            cases[name] = Case(job, model.predict_proba(X_test), report)
    return cases


@pytest.fixture(scope="module")
def native_outputs(directory, cases):
    return run_headers(directory, {name: case.job for name, case in cases.items()}, "gcc-sanitized")


def assert_matches_python(output, case, name):
    expected = case.probabilities[: len(output.class_indices)]
    assert_array_equal(output.class_indices, expected.argmax(axis=1), name)
    assert_array_equal(output.class_indices, output.probabilities.argmax(axis=1), name)
    assert_allclose(output.probabilities, expected, atol=1e-3, err_msg=name)


@pytest.mark.parametrize("name", CASES)
def test_header_matches_python(cases, native_outputs, name):
    assert_matches_python(native_outputs[name], cases[name], name)


@pytest.mark.parametrize("target", [target for target in TARGETS if target != "gcc-sanitized"])
def test_target_matches_python_within_stack_bound(directory, cases, target):
    jobs = {name: cases[name].job for name in PORTABILITY_CASES}
    jobs = {name: job._replace(rows=job.rows[:100]) for name, job in jobs.items()}
    for name, output in run_headers(directory, jobs, target).items():
        assert_matches_python(output, cases[name], name)
        if target.startswith("cortex"):
            assert 0 < output.stack_bytes <= cases[name].report.stack_bytes


def test_precision_is_double_only_for_tied_distances(cases):
    assert cases["LMNN_continuous"].report.precision == "float"
    assert cases["LMNN_discrete"].report.precision == "double"
