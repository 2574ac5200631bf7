"""`add_samples`, `remove_samples` and `compute_novelty`."""

import io

import numpy as np
import pytest
from harness import suites
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from support.datasets import draw_dataset, make_blobs, split_train_test
from support.estimators import (
    INCREMENTAL_CLASSIFIERS,
    load_from_bytes,
    parametrize_estimators,
    save_to_bytes,
)

import hlmnn

X, y, QUERIES, QUERY_LABELS = split_train_test(*make_blobs(300, 5, 4, class_separation=3))


@parametrize_estimators(INCREMENTAL_CLASSIFIERS)
def test_added_classes_may_differ_in_directions_that_the_metric_dropped(make_estimator):
    rows, labels, queries, expected = split_train_test(
        *make_blobs(1200, 8, 12, class_separation=1.5)
    )
    is_old = labels < 2
    model = make_estimator().fit(rows[is_old], labels[is_old])
    model = load_from_bytes(save_to_bytes(model.add_samples(rows[~is_old], labels[~is_old])))
    baseline = hlmnn.KNN().fit(rows, labels).score(queries, expected)
    assert model.score(queries, expected) > baseline - 0.03


@given(draw_dataset(), st.data())
def test_removing_rows_equals_fitting_without_them(dataset, data):
    rows, labels = dataset
    removed = data.draw(st.lists(st.integers(0, len(rows) - 1), max_size=len(rows) - 4))
    for estimator_class in hlmnn.KNN, hlmnn.ENN:
        model = estimator_class().fit(rows, labels).remove_samples(removed)
        expected = estimator_class().fit(np.delete(rows, removed, 0), np.delete(labels, removed))
        assert_array_equal(model.classes_, expected.classes_)
        assert_array_equal(model.predict_proba(rows), expected.predict_proba(rows))
        assert_array_equal(model.kneighbors(rows)[1], expected.kneighbors(rows)[1])


@parametrize_estimators(INCREMENTAL_CLASSIFIERS)
def test_removed_rows_and_classes_leave_the_saved_file(make_estimator):
    model, is_removed = make_estimator().fit(X, y), (y == 1) | (np.arange(len(y)) < 10)
    model.predict(QUERIES)
    content = save_to_bytes(model.remove_samples(is_removed))
    for array in np.load(io.BytesIO(content)).values():
        for dtype in np.float64, np.float32:
            removed_rows = X[is_removed].astype(dtype)
            assert array.dtype != dtype or not np.isin(removed_rows, array).all(axis=1).any()
    restored, is_known = load_from_bytes(content), QUERY_LABELS != 1
    assert restored.classes_.tolist() == [0, 2, 3]
    assert restored.score(QUERIES[is_known], QUERY_LABELS[is_known]) > 0.9
    assert_array_equal(restored.predict_proba(QUERIES), model.predict_proba(QUERIES))


def test_targets_follow_removed_rows():
    model = hlmnn.LMNN().fit(X, y)
    previous = model.target_neighbors_[20:] - 20
    targets = model.remove_samples(range(20)).target_neighbors_
    is_intact = (previous >= 0).all(axis=1)
    assert_array_equal(targets[is_intact], previous[is_intact])
    expected = hlmnn.target_neighbors(model.transform(X[20:]), y[20:])
    assert (~is_intact).any()
    assert_array_equal(targets[~is_intact], expected[~is_intact])


@pytest.mark.parametrize(
    ("indices", "message"),
    [
        ([150], "holds 150, but the training rows are 0 to 149"),
        ([-1], "holds -1"),
        ([0.5], "integers or booleans"),
        ([True, False], "mask of shape"),
        (range(150), "every training row"),
        (range(148), "n_neighbors = 3 needs more rows"),
    ],
)
def test_invalid_removal_raises_and_preserves_the_model(indices, message):
    model = hlmnn.KNN().fit(X, y)
    expected = save_to_bytes(model)
    with pytest.raises(ValueError, match=message):
        model.remove_samples(indices)
    assert save_to_bytes(model) == expected


@parametrize_estimators(INCREMENTAL_CLASSIFIERS)
def test_novelty_follows_removed_and_added_classes(make_estimator):
    model, queries = make_estimator().fit(X, y), QUERIES[QUERY_LABELS == 1]
    assert np.median(model.remove_samples(y == 1).compute_novelty(queries)) > 0.95
    assert np.median(model.add_samples(X[y == 1], y[y == 1]).compute_novelty(queries)) < 0.8


@pytest.mark.parametrize(("n_features", "n_classes"), [(2, 3), (60, 100)])
@pytest.mark.parametrize("n_copies", [1, 3])
def test_novelty_of_ordinary_rows_is_uniform(n_features, n_classes, n_copies):
    rows, labels = make_blobs(4000, n_features, n_classes)
    rows *= np.geomspace(1, 1000, n_features)
    model = hlmnn.KNN().fit(rows[:1000].repeat(n_copies, axis=0), labels[:1000].repeat(n_copies))
    novelty = model.compute_novelty(rows[1000:])
    assert 0.02 < np.mean(novelty > 0.95) < 0.08 and 0.42 < np.mean(novelty > 0.5) < 0.58


def test_novelty_increases_with_distance_within_the_unit_interval():
    queries = X[:1] + np.array([[0], [20], [40], [1e50]])
    novelty = hlmnn.LMNN().fit(X, y).compute_novelty(queries)
    assert novelty[0] >= 0 and (np.diff(novelty) > 0).all() and novelty[-1] <= 1


@pytest.mark.needs_data
@pytest.mark.parametrize(("n_shots", "min_rejected_share"), [(10, 0.75), (0, 0.86)])
def test_novelty_rejects_out_of_scope_sentences(n_shots, min_rejected_share):
    split = suites.load_embedding_split(f"clinc150:{n_shots}")
    model = hlmnn.KNN().fit(split.X_train, split.y_train)
    threshold = np.quantile(model.compute_novelty(split.X_test), 0.95)
    novelty = model.compute_novelty(suites.load_embedding_array("clinc150", "X_oos"))
    assert np.mean(novelty > threshold) >= min_rejected_share
