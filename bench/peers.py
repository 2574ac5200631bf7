"""Other packages' LMNN, with the adapters that they need on current SciPy and scikit-learn.

Each `load_*_fit` imports its package and returns a function from (X, y, k) to the matrix L.
"""

import sys
import types

import numpy as np


def load_pylmnn_class():
    # PyLMNN imports GPyOpt, but uses it only for hyperparameter search.
    stub = types.ModuleType("GPyOpt.methods")
    stub.BayesianOptimization = None
    sys.modules.setdefault("GPyOpt", stub)
    sys.modules.setdefault("GPyOpt.methods", stub)
    from pylmnn import lmnn
    from scipy.optimize import minimize

    lmnn.minimize = lambda x0, **options: minimize(x0=np.ravel(x0), **options)
    return lmnn.LargeMarginNearestNeighbor


def load_pylmnn_fit():
    estimator_class = load_pylmnn_class()
    return lambda X, y, k: estimator_class(n_neighbors=k).fit(X, y).components_


def load_mlpack_fit():
    import mlpack

    def fit(X, y, k):
        class_indices = np.unique(y, return_inverse=True)[1]
        return mlpack.lmnn(input_=X.copy(), labels=class_indices, k=k, optimizer="lbfgs")[
            "output"
        ].T

    return fit


def load_metric_learn_fit():
    from sklearn.utils import extmath, validation

    # scikit-learn 1.10 lacks this function. metric-learn imports it, but LMNN does not call it.
    extmath.stable_cumsum = np.cumsum
    from metric_learn import LMNN, _util

    def adapt_finite_argument(check):
        def adapted_check(*arrays, force_all_finite=True, **options):
            return check(*arrays, **{"ensure_all_finite": force_all_finite, **options})

        return adapted_check

    _util.check_array = adapt_finite_argument(validation.check_array)
    _util.check_X_y = adapt_finite_argument(validation.check_X_y)
    return lambda X, y, k: LMNN(n_neighbors=k).fit(X, y).components_
