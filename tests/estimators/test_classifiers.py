"""The interface that all classifiers share."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from support.datasets import make_blobs, make_grid, split_train_test
from support.estimators import CLASSIFIERS, INCREMENTAL_CLASSIFIERS, parametrize_estimators


@parametrize_estimators(CLASSIFIERS)
def test_predict_equals_argmax_of_probabilities(make_estimator):
    model = make_estimator().fit(*make_grid(200))
    queries = make_grid(300, seed=1)[0] / 2 + 0.5
    probabilities = model.predict_proba(queries)
    assert_allclose(probabilities.sum(axis=1), 1)
    assert (probabilities >= 0).all()
    assert_array_equal(model.classes_[probabilities.argmax(axis=1)], model.predict(queries))


@parametrize_estimators(INCREMENTAL_CLASSIFIERS)
def test_add_samples_preserves_metric_and_accepts_new_classes(make_estimator):
    X, y, X_test, y_test = split_train_test(*make_blobs(400, 3, 5, class_separation=2.5, seed=3))
    names, is_new = np.array(["d", "c", "e", "f", "a long new name"]), y == 4
    model = make_estimator().fit(X[~is_new], names[y[~is_new]].tolist())
    components = getattr(model, "components_", None)
    model.predict(X_test)  # builds the index that add_samples must invalidate
    assert model.add_samples(X[is_new], names[y[is_new]]) is model
    assert_array_equal(getattr(model, "components_", None), components)
    assert model.classes_.tolist() == sorted(names)
    assert model.score(X_test, names[y_test]) > 0.85
    assert model.kneighbors(X[is_new][-1:], 1)[1] == len(X) - 1
    with pytest.raises(ValueError, match=r"(holds|contains) numbers"):
        model.add_samples(X[:1], [1])
    assert len(model.kneighbors()[1]) == len(X)
