"""`sample_weight` and `class_weight`."""

import data
import numpy as np
import pytest
import sklearn
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.metrics import balanced_accuracy_score
from sklearn.model_selection import GridSearchCV
from sklearn.utils.class_weight import compute_class_weight
from support import oracles
from support.datasets import draw_dataset, make_blobs
from support.estimators import CLASSIFIERS, load_from_bytes, parametrize_estimators, save_to_bytes

import hlmnn

WEIGHTED_CLASSIFIERS = {
    **{name: make for name, make in CLASSIFIERS.items() if "class_weight" in make().get_params()},
    "LMNN-paper": lambda: hlmnn.LMNN(shrinkage=0),
}
X, y = make_blobs(90, 3, class_separation=0.7)
COUNTS = np.random.default_rng(0).integers(4, size=90)


@given(draw_dataset(), st.integers(1, 6), st.integers(0, 2**16))
def test_weighted_vote_matches_oracle(dataset, k, seed):
    rows, labels = dataset
    weights = np.random.default_rng(seed).choice([0, 0.25, 1, 2.5], len(rows))
    weights[0] = len(rows)  # so that the mean is at least 1
    model, queries = hlmnn.KNN(k).fit(rows, labels, weights), rows[:8] + 0.5
    expected_labels, expected_probabilities = oracles.vote_knn(rows, labels, queries, k, weights)
    assert_array_equal(model.predict(queries), expected_labels)
    assert_allclose(model.predict_proba(queries), expected_probabilities)


@parametrize_estimators(WEIGHTED_CLASSIFIERS)
def test_integer_weights_equal_copies(make_estimator):
    repeated = make_estimator().fit(np.repeat(X, COUNTS, axis=0), np.repeat(y, COUNTS))
    weighted = make_estimator().fit(X, y, COUNTS)
    for model in weighted, load_from_bytes(save_to_bytes(weighted)):
        assert_allclose(model.predict_proba(X + 0.1), repeated.predict_proba(X + 0.1), atol=1e-9)
    assert not np.allclose(weighted.predict_proba(X), make_estimator().fit(X, y).predict_proba(X))


def test_given_targets_are_weighted_and_skip_rows_of_weight_0():
    model = hlmnn.LMNN(shrinkage=0).fit(X, y, COUNTS, target_neighbors=hlmnn.target_neighbors(X, y))
    targets, Z = model.target_neighbors_, model.transform(X)
    assert (targets[COUNTS == 0] == -1).all() and COUNTS[targets[targets >= 0]].all()
    distances = oracles.compute_squared_distances(Z, Z)
    expected = sum(
        COUNTS[i] * (distances[i, j] + np.maximum(1 + distances[i, j] - distances[i], 0) @ others)
        for i, others in enumerate(COUNTS * (y != y[:, None]))
        for j in targets[i][targets[i] >= 0]
    )
    assert model.objective_ == pytest.approx(expected)


def test_weights_that_sum_to_1_equal_no_weights():
    expected = hlmnn.KNN().fit(X, y).predict_proba(X + 0.1)
    model = hlmnn.KNN().fit(X, y, np.full(90, 1 / 90))
    assert_allclose(model.predict_proba(X + 0.1), expected, atol=1e-9)


def test_class_weight_multiplies_sample_weight_as_in_sklearn():
    factors = compute_class_weight("balanced", classes=np.arange(3), y=y, sample_weight=COUNTS)
    expected = hlmnn.KNN(5).fit(X, y, COUNTS * factors[y]).predict_proba(X + 0.1)
    for class_weight in "balanced", dict(enumerate(factors)):
        model = hlmnn.KNN(5, class_weight=class_weight).fit(X, y, COUNTS)
        restored = load_from_bytes(save_to_bytes(model))
        assert restored.class_weight == class_weight
        assert_allclose(restored.predict_proba(X + 0.1), expected)


@parametrize_estimators(WEIGHTED_CLASSIFIERS)
def test_class_of_weight_0_is_dropped_and_rows_keep_their_indices(make_estimator):
    model = make_estimator().set_params(class_weight={1: 0}).fit(X, y)
    assert model.classes_.tolist() == [0, 2] and set(model.predict(X)) == {0, 2}
    assert_array_equal(model.kneighbors(X, 1)[1][:, 0], np.arange(90))
    assert model.add_samples(X[:3] + 1, y[:3]).remove_samples([0]).classes_.tolist() == [0, 2]


def test_balanced_weights_follow_added_rows():
    model = hlmnn.KNN(class_weight="balanced").fit(X[:20], y[:20]).add_samples(X[20:], y[20:])
    expected = hlmnn.KNN(class_weight="balanced").fit(X, y).predict_proba(X + 0.1)
    assert_array_equal(model.predict_proba(X + 0.1), expected)


@pytest.mark.parametrize(
    ("parameters", "weights", "message"),
    [
        ({}, np.zeros(90), "zero for every row"),
        ({}, -COUNTS, "sample_weight must be from 0"),
        ({}, np.full(90, np.nan), "nan at row 0"),
        ({}, COUNTS[1:], r"shape \(90,\)"),
        ({"class_weight": {"0": 2}}, None, "key '0', which is not among the classes"),
        ({"class_weight": {0: -1}}, None, "class_weight must be"),
        ({"class_weight": dict.fromkeys(range(3), 0)}, None, "zero for every class"),
    ],
)
def test_invalid_weights_raise(parameters, weights, message):
    with pytest.raises(ValueError, match=message):
        hlmnn.KNN(**parameters).fit(X, y, weights)


def test_metadata_routing_passes_sample_weight():
    with sklearn.config_context(enable_metadata_routing=True):
        with pytest.raises(ValueError, match="not explicitly set"):
            GridSearchCV(hlmnn.KNN(), {}).fit(X, y, sample_weight=COUNTS)
        model = hlmnn.KNN().set_fit_request(sample_weight=True)
        search = GridSearchCV(model.set_score_request(sample_weight=False), {"n_neighbors": [5]})
        search.fit(X, y, sample_weight=COUNTS)
    expected = hlmnn.KNN(5).fit(X, y, COUNTS).predict_proba(X)
    assert_array_equal(search.predict_proba(X), expected)


@pytest.mark.needs_data
def test_balanced_weights_recall_a_rare_class():
    table = np.load(data.DATA_DIRECTORY / "data" / "tables" / "mammography.npz")
    rows, labels = table["X"], table["y"]
    model = hlmnn.HLMNN(class_weight="balanced").fit(rows[::2], labels[::2])
    assert balanced_accuracy_score(labels[1::2], model.predict(rows[1::2])) > 0.86
