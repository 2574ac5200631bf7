"""HLMNN's local metrics, reports and executors."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import data
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.datasets import make_blobs, make_overlapping_pairs, split_train_test
from support.estimators import compute_test_error, parametrize_estimators

import hlmnn
from hlmnn import HLMNN
from hlmnn._algorithms.hierarchy import stack

parametrize_methods = parametrize_estimators(
    {"pairs": HLMNN, "clusters": lambda: HLMNN.as_published("auto")}
)


@pytest.fixture
def hierarchy_alone(monkeypatch):
    """Give the hierarchy vote all the weight, so that its local metrics are fitted."""
    monkeypatch.setattr(stack, "MAX_KERNEL_CLASSES", 0)


def test_local_metrics_reduce_error_on_heterogeneous_groups(heterogeneous_groups, hierarchy_alone):
    local_error, global_error, lmnn_error = (
        compute_test_error(model, *heterogeneous_groups)
        for model in (HLMNN(), HLMNN(threshold=np.inf), hlmnn.LMNN())
    )
    assert local_error < 0.8 * global_error < 0.8 * lmnn_error


@pytest.mark.needs_data
@pytest.mark.parametrize("name", ["segment", "vowel", "libras"])
def test_default_error_is_below_best_peer(name):
    splits = data.load_suite_splits(name, 2)
    errors = [1 - HLMNN().fit(X, y).score(X_test, y_test) for X, y, X_test, y_test in splits]
    assert 100 * np.mean(errors) < data.read_suite()[name]["best_peer"]


def test_brier_score_is_below_knn():
    X, y, X_test, y_test = split_train_test(*make_blobs(800, class_separation=1))
    hlmnn_score, knn_score = (
        np.square(model.fit(X, y).predict_proba(X_test) - np.eye(3)[y_test]).sum()
        for model in (HLMNN(), hlmnn.KNN())
    )
    assert hlmnn_score < 0.9 * knn_score


def test_local_metric_count_and_row_count_are_bounded(hierarchy_alone):
    X, y = make_blobs(900, 3, 30, class_separation=0.5)
    model = HLMNN().fit(X, y)
    assert 30 < len(model._hierarchy.local_metrics) <= 60
    expected = hlmnn.cluster_classes(model.overlap_, model.threshold_)
    assert_array_equal(model.class_clusters_, expected)
    y[200:] = 0
    local_metrics = HLMNN().fit(X, y)._hierarchy.local_metrics
    assert sum(np.isin(y, classes).sum() for classes, _ in local_metrics) <= 4 * len(X)


def test_local_metrics_of_wide_rows_use_64_principal_axes(hierarchy_alone):
    X, y = make_blobs(240, 70, class_separation=0.05)
    model = HLMNN().fit(X, y)
    assert len(model._hierarchy.local_metrics) > 0
    assert np.linalg.matrix_rank(model.components_) > 64
    for classes, components in model._hierarchy.local_metrics:
        rows = model.transform(X[np.isin(y, classes)])
        principal_axes = np.linalg.svd(rows - rows.mean(axis=0))[2][:64]
        basis = np.linalg.qr((principal_axes @ model.components_).T)[0]
        assert_allclose(components @ basis @ basis.T, components, atol=1e-8)


@parametrize_methods
@pytest.mark.parametrize(
    "labels", [[0] * 12, [0, 1] * 6, range(12), [0] * 5 + [1] * 5 + [2, 3]], ids=str
)
def test_fit_accepts_few_classes_and_singleton_classes(make_estimator, labels):
    X = np.array(labels)[:, None] * 100 + make_blobs(12, 2)[0]
    model = make_estimator().fit(X, labels)
    assert model.predict(X[:10]).tolist() == list(labels)[:10]
    assert not model.overlap_.any()
    assert len(set(model.class_clusters_)) == len(set(labels))


@parametrize_estimators({"pairs": HLMNN, "clusters": lambda: HLMNN.as_published(0.01)})
def test_explain_and_summary_describe_model(make_estimator, capsys, hierarchy_alone):
    X, y, queries, _ = split_train_test(*make_overlapping_pairs(400))
    y = np.array(list("abcde"))[y]
    model = make_estimator().fit(X, y)
    explanations = model.explain(queries)
    assert [explanation.label for explanation in explanations] == model.predict(queries).tolist()
    assert {explanation.metric for explanation in explanations} == {
        "global",
        ("a", "b"),
        ("c", "d"),
    }
    for explanation, probabilities, query in zip(
        explanations, model.predict_proba(queries), model.transform(queries)
    ):
        assert next(iter(explanation.classes.items())) == (explanation.label, probabilities.max())
        assert set(y[explanation.rows]) == {explanation.label}
        if explanation.metric == "global":
            expected = np.linalg.norm(model.transform(X[explanation.rows]) - query, axis=1)
            assert_allclose(explanation.distances, expected, atol=1e-9)
    summary = model.summary()
    assert capsys.readouterr().out == summary + "\n"
    assert "Cluster 1: c, d (80 rows)" in summary
    assert "Local metric for a, b" in summary


@parametrize_methods
def test_verbose_logs_final_stage_to_stderr(make_estimator, capsys):
    make_estimator().set_params(verbose=True).fit(*make_overlapping_pairs())
    stdout, stderr = capsys.readouterr()
    assert not stdout
    assert "local metric 2 of 2" in stderr or "fold 5 of 5" in stderr


@pytest.fixture(scope="module", params=["processes", "dask"])
def executor(request):
    if request.param == "processes":
        with ProcessPoolExecutor(2, multiprocessing.get_context("spawn")) as pool:
            yield pool
    else:
        from distributed import Client

        with Client(
            n_workers=2, threads_per_worker=1, dashboard_address=None, host="127.0.0.1"
        ) as client:
            yield client.get_executor()


@parametrize_methods
def test_executor_gives_same_model(make_estimator, executor, heterogeneous_groups, monkeypatch):
    X, y, queries, _ = split_train_test(*heterogeneous_groups)
    expected, submit, tasks = make_estimator().fit(X, y), executor.submit, []
    monkeypatch.setattr(executor, "submit", lambda *task: tasks.append(task) or submit(*task))
    model = make_estimator().fit(X, y, executor=executor)
    assert len(tasks) > 5
    assert_array_equal(model.class_clusters_, expected.class_clusters_)
    assert_array_equal(model.predict_proba(queries), expected.predict_proba(queries))
