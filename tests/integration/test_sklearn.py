"""The estimators inside scikit-learn."""

import pickle

import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import estimator_checks
from support.datasets import make_blobs
from support.estimators import CLASSIFIERS, ESTIMATORS, METRIC_LEARNERS, parametrize_estimators

import hlmnn

X, y = make_blobs(class_separation=3)
CHECKED_ESTIMATORS = ESTIMATORS | {
    "HLMNN-auto": lambda: hlmnn.HLMNN.as_published("auto"),
    # The default n_clusters, since some checks' rows form only two connected components.
    "ConsistentKMeans": hlmnn.ConsistentKMeans,
}


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_estimators(CHECKED_ESTIMATORS)
def test_estimator_checks_pass(make_estimator):
    results = estimator_checks.check_estimator(make_estimator())
    assert sum(result["status"] == "passed" for result in results) > 35
    estimator_checks.check_dataframe_column_names_consistency("model", make_estimator())


def test_clustering_check_passes():
    estimator_checks.check_clustering("ConsistentKMeans", hlmnn.ConsistentKMeans())


@parametrize_estimators(CLASSIFIERS)
def test_pipeline_supports_cross_validation(make_estimator):
    pipeline = make_pipeline(StandardScaler(), make_estimator())
    assert cross_val_score(pipeline, X, y, cv=3).mean() > 0.9


@parametrize_estimators(ESTIMATORS)
def test_grid_search_runs_in_two_processes(make_estimator):
    grid = {"n_threads": [1, 2]}
    search = GridSearchCV(make_estimator(), grid, cv=2, n_jobs=2, error_score="raise").fit(X, y)
    assert search.predict(X).tolist() == make_estimator().fit(X, y).predict(X).tolist()


@parametrize_estimators(METRIC_LEARNERS)
def test_set_output_returns_data_frames(make_estimator):
    frame, model = pd.DataFrame(X, range(500, 620), list("abcd")), make_estimator()
    pipeline = clone(make_pipeline(model, StandardScaler()).set_output(transform="pandas"))
    result = pipeline.fit_transform(frame, y)
    assert result.index.equals(frame.index)
    assert result.columns[0] == f"{type(model).__name__.lower()}0"
    with sklearn.config_context(transform_output="polars"):
        assert make_estimator().fit_transform(X, y).columns == result.columns.tolist()


def test_not_fitted_error_subclasses_sklearn_error_and_pickles():
    with pytest.raises(NotFittedError) as exception_info:
        hlmnn.LMNN().transform(X)
    assert isinstance(pickle.loads(pickle.dumps(exception_info.value)), hlmnn.NotFittedError)
