"""`hlmnn demo`: kNN, LMNN and HLMNN on two generated data sets."""

import argparse
import itertools

import numpy as np

from .._estimators.registry import HLMNN, KNN, LMNN
from .._kernels import backend_info
from .._types import Array
from .comparison import measure_model, print_results
from .folds import assign_folds, split_folds
from .methods import Classifier, LabeledRows

N_FOLDS = 5


def make_two_groups(rows_per_class: int = 150) -> tuple[Array, Array]:
    """Three horizontal classes and three vertical ones, as in the HLMNN paper."""
    generator, rows, labels = np.random.default_rng(0), [], []
    for name, center, narrow_axis in ("flat", (0, 0), 1), ("upright", (150, 0), 0):
        for index in range(3):
            offsets = generator.normal(size=(rows_per_class, 2)) * 20
            offsets[:, narrow_axis] = index + generator.normal(size=rows_per_class) * 0.25
            rows.append(center + offsets)
            labels += [f"{name}-{index + 1}"] * rows_per_class
    return np.vstack(rows), np.array(labels)


def make_balance_scale() -> tuple[Array, Array]:
    """A weight and a distance on each side of a scale, and the side with the larger torque."""
    rows = np.array(list(itertools.product(range(1, 6), repeat=4)), np.float64)
    torque_signs = np.sign(rows[:, 0] * rows[:, 1] - rows[:, 2] * rows[:, 3]).astype(int)
    return rows, np.array(["balanced", "left", "right"])[torque_signs]


def run_demo(arguments: argparse.Namespace) -> None:
    print(", ".join(f"{key}: {value}" for key, value in backend_info().items()))
    datasets = {
        "Six classes in two groups": make_two_groups(),
        "Balance Scale": make_balance_scale(),
    }
    for title, (X, y) in datasets.items():
        print(f"\n{title}: {len(X)} rows, {N_FOLDS}-fold cross-validation")
        models: dict[str, Classifier] = {
            "kNN": KNN(),
            "LMNN": LMNN(),
            "HLMNN as published": HLMNN.as_published(0.01),
            "HLMNN": HLMNN(),
        }
        splits = list(
            split_folds(LabeledRows(X, y), assign_folds(y, np.arange(len(y)), N_FOLDS, 0))
        )
        print_results({name: measure_model(model, splits) for name, model in models.items()})
        print()
        HLMNN().fit(X, y).summary()
