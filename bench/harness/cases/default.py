"""The default HLMNN against an RBF SVM, and its growth with the rows."""

from functools import partial

import data
import numpy as np

from .. import suites
from ..case import Case
from ..implementations import prepare_hlmnn_fit

N_SINGLE_ROW_CALLS = 200
TABLES = [
    "anneal",
    "autos",
    "colic",
    "credit_g",
    "hypothyroid",
    "soybean",
    "chess",
    "spambase",
    "car",
    "cmc",
    "pima",
    "page_blocks",
    "waveform",
    "ring",
    "churn",
    "attrition",
    "cells",
    "alzheimer",
]


def load_encoded_table(name):
    """Encode for both classifiers: one-hot categories, and imputed, standardized numbers."""
    import pandas

    train, y_train, test, y_test = suites.load_table_split(name)
    frame = pandas.concat([train, test])
    numbers = frame.select_dtypes("number")
    is_missing = numbers.isna().loc[:, lambda flags: flags.any()]
    numbers = numbers.fillna(numbers.median()).dropna(axis=1)
    numbers = (numbers - numbers.mean()) / numbers.std().replace(0, 1)
    categories = frame.select_dtypes("category").items()
    indicators = [pandas.get_dummies(column, dummy_na=column.hasnans) for _, column in categories]
    X = np.hstack([part.to_numpy(np.float64) for part in (numbers, is_missing, *indicators)])
    return data.Split(X[: len(train)], y_train, X[len(train) :], y_test)


def prepare_svm_search(split, k):
    from sklearn.model_selection import GridSearchCV
    from sklearn.svm import SVC

    gammas = np.array([0.1, 1 / 3, 1, 3]) / split.X_train.var(axis=0).sum()
    search = GridSearchCV(SVC(), {"C": [1, 10, 100], "gamma": gammas}, cv=3)
    return lambda: search.fit(split.X_train, split.y_train).best_estimator_


def prepare_predict(prepare_fit, is_row_by_row, split, k):
    model = prepare_fit(split, k)()
    if not is_row_by_row:
        return partial(model.predict, split.X_test)
    queries = split.X_test[:N_SINGLE_ROW_CALLS, None]
    return lambda: [model.predict(query) for query in queries]


def generate_cases():
    fits = {"hlmnn": partial(prepare_hlmnn_fit, "HLMNN")}
    classifiers = fits | {"tuned SVC": prepare_svm_search}
    for name in TABLES:
        load_split = partial(load_encoded_table, name)
        yield f"table-fit/{name}", Case(load_split, classifiers, None)
        for prefix, is_row_by_row in ("table-predict", False), ("table-row", True):
            calls = {
                key: partial(prepare_predict, fit, is_row_by_row)
                for key, fit in classifiers.items()
            }
            yield f"{prefix}/{name}", Case(load_split, calls, None)
    yield "large-fit/adult", Case(partial(load_encoded_table, "adult"), fits, None)
    for name in "banking77:10", "banking77:0":
        yield f"large-fit/{name}", Case(partial(suites.load_embedding_split, name), fits, None)
    for n_rows in 12_000, 120_000:
        load_split = partial(data.make_clusters, n_rows, 1, 10, 4, 2.0)
        yield f"large-fit/overlapping-{n_rows}", Case(load_split, fits, None)
