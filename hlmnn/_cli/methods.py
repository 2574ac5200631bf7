"""The methods that the command offers."""

import inspect
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple, Self

from .._estimators.registry import ENN, HLMNN, KNN, LMNN, NCA, BoostedPrototypes, CompactKNN
from .._tables.layout import Table
from .._types import Array
from .._validation.frame import Frame
from .progress import ProgressCallback

type Classifier = BoostedPrototypes | CompactKNN | ENN | HLMNN | KNN | LMNN | NCA

METHODS: dict[str, Callable[[int], Classifier]] = {
    "knn": KNN,
    "lmnn": LMNN,
    "hlmnn": HLMNN,
    "published": lambda n_neighbors: HLMNN.as_published("auto", n_neighbors),
    "nca": NCA,
    "enn": ENN,
    "prototypes": lambda n_neighbors: BoostedPrototypes(),
    "compact": lambda n_neighbors: CompactKNN(),
}


class LabeledRows(NamedTuple):
    X: Array | Frame
    y: Array
    weights: Array | None = None

    @classmethod
    def from_table(cls, table: Table) -> Self:
        assert table.y is not None
        return cls(table.X, table.y, table.sample_weight)

    def select_rows(self, is_selected: Array) -> LabeledRows:
        weights = None if self.weights is None else self.weights[is_selected]
        return LabeledRows(self.X[is_selected], self.y[is_selected], weights)


def create_model(
    method: str, n_neighbors: int, class_weight: str | None, has_row_weights: bool
) -> Classifier:
    model = METHODS[method](n_neighbors)
    if (class_weight or has_row_weights) and "class_weight" not in model.get_params():
        source = "--class-weight" if class_weight else "the file's row weights"
        raise ValueError(f"The method {method} cannot use {source}. Use knn, lmnn or hlmnn.")
    return model.set_params(class_weight=class_weight) if class_weight else model


def apply_byte_budget(models: Iterable[Classifier], max_bytes: int | None) -> None:
    if max_bytes is None:
        return
    compact_models = [model for model in models if isinstance(model, CompactKNN)]
    if not compact_models:
        raise ValueError("--max-bytes applies only to the method compact.")
    for model in compact_models:
        model.set_params(max_bytes=max_bytes)


def fit_model(model: Classifier, rows: LabeledRows, progress: ProgressCallback | None) -> None:
    options: dict[str, Any] = {} if rows.weights is None else {"sample_weight": rows.weights}
    if progress and "progress" in inspect.signature(model.fit).parameters:
        options["progress"] = progress
    model.fit(rows.X, rows.y, **options)
