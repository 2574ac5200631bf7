"""Measuring classifiers on held-out rows."""

import time
from collections.abc import Iterable
from functools import partial
from typing import TypedDict

import numpy as np

from .._types import Array
from .console import print_table
from .methods import Classifier, LabeledRows, fit_model
from .progress import ProgressCallback

MIN_PROBABILITY = 1e-15  # keeps the log loss finite


class Result(TypedDict):
    """The keys are those of `evaluate --json`."""

    error: float
    standard_error: float | None  # between splits
    errors: list[float]
    balanced_error: float
    log_loss: float
    fit_seconds: float
    predict_seconds: float


def measure_model(
    model: Classifier,
    splits: Iterable[tuple[LabeledRows, LabeledRows]],
    progress: ProgressCallback | None = None,
) -> Result:
    """Errors and log loss over all test rows, by their weights, and the mean times of a split.

    `progress` receives the number of splits done.
    """
    errors, seconds, outcomes = [], [], []
    class_indices: dict[object, int] = {}
    for split_index, (training, test) in enumerate(splits):
        split_progress = progress and partial(_report_split_progress, progress, split_index)
        if split_progress:
            split_progress(0, "")
        start = time.perf_counter()
        fit_model(model, training, split_progress)
        fitted = time.perf_counter()
        predictions = model.predict(test.X)
        seconds.append((fitted - start, time.perf_counter() - fitted))
        labels = test.y.tolist()
        is_error = predictions.astype(object) != test.y.astype(object)
        weights = np.ones(len(labels)) if test.weights is None else test.weights
        if weights.any():
            errors.append(float(np.average(is_error, weights=weights)))
        indices = [class_indices.setdefault(label, len(class_indices)) for label in labels]
        outcomes.append((is_error, _compute_log_losses(model, test), weights, indices))
    is_error, losses, weights, classes = map(np.concatenate, zip(*outcomes))
    if not errors:
        raise ValueError("Every test row has the weight 0.")
    class_weights, class_errors = (
        np.bincount(classes, weights),
        np.bincount(classes, weights * is_error),
    )
    fit_seconds, predict_seconds = np.mean(seconds, axis=0).tolist()
    return Result(
        error=float(np.average(is_error, weights=weights)),
        standard_error=float(np.std(errors, ddof=1) / len(errors) ** 0.5) if errors[1:] else None,
        errors=errors,
        balanced_error=float(
            np.mean(class_errors[class_weights > 0] / class_weights[class_weights > 0])
        ),
        log_loss=float(np.average(losses, weights=weights)),
        fit_seconds=fit_seconds,
        predict_seconds=predict_seconds,
    )


def _report_split_progress(
    progress: ProgressCallback, split_index: int, fraction: float, step: str
) -> None:
    progress(split_index + fraction, step)


def _compute_log_losses(model: Classifier, test: LabeledRows) -> Array:
    """A class that the model lacks has the probability 0."""
    columns = {label: index for index, label in enumerate(model.classes_.tolist())}
    indices = np.array([columns.get(label, -1) for label in test.y.tolist()])
    probabilities = model.predict_proba(test.X)[np.arange(len(indices)), indices]
    probabilities[indices < 0] = 0
    return -np.log(probabilities.clip(min=MIN_PROBABILITY))


def print_results(results: dict[str, Result]) -> None:
    rows = [["method", "error %", "+/-", "balanced error %", "log loss", "fit ms", "predict ms"]]
    for method, result in results.items():
        standard_error = result["standard_error"]
        rows.append(
            [
                method,
                f"{100 * result['error']:.2f}",
                "" if standard_error is None else f"{100 * standard_error:.2f}",
                f"{100 * result['balanced_error']:.2f}",
                f"{result['log_loss']:.3f}",
                f"{1000 * result['fit_seconds']:.1f}",
                f"{1000 * result['predict_seconds']:.1f}",
            ]
        )
    print_table(rows)
