"""Constructor parameters, and the use of an unfitted estimator."""

import numpy as np
import pytest
from support.datasets import make_grid
from support.estimators import ESTIMATORS, parametrize_estimators

import hlmnn

X, y = make_grid(40)


@parametrize_estimators(ESTIMATORS)
def test_predict_before_fit_raises(make_estimator):
    with pytest.raises(hlmnn.NotFittedError):
        make_estimator().predict(X)


@parametrize_estimators(ESTIMATORS)
def test_invalid_parameter_value_raises(make_estimator):
    parameters = make_estimator().get_params()
    for name in parameters.keys() - {"projection"}:
        for value in "invalid", np.nan, -1.5:
            with pytest.raises(ValueError, match=f"{name} must be"):
                make_estimator().set_params(**{name: value}).fit(X, y)
    if "n_neighbors" in parameters:
        with pytest.raises(ValueError, match="n_neighbors = 41 needs more rows"):
            make_estimator().set_params(n_neighbors=41).fit(X, y)
