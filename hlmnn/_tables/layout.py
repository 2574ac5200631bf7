"""The result of reading a file, and the column layout by which later files are matched to it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from .._types import Array
from .._validation.frame import CategoricalColumn, Column, Frame
from .categories import CaseRule
from .diagnostics import Diagnostic
from .source import DecimalMark

# Model format 1 saved the layout under these keys.
FORMAT_1_KEYS = {
    "width": "n_columns",
    "features": "feature_indices",
    "label": "label_index",
    "names": "feature_names",
    "label_name": "label_name",
}


@dataclass(frozen=True)
class ColumnLayout:
    """A training file's columns, not counting empty unnamed ones, and its reading options.

    Saved models hold the field names as JSON keys, so renaming a field needs a migration.
    """

    n_columns: int
    feature_indices: list[int]
    label_index: int | None = None
    feature_names: list[str] = field(default_factory=list)  # empty without a header
    label_name: str = ""
    label_case: CaseRule | None = None
    decimal: DecimalMark | None = None
    missing: list[str] | None = None
    first_sparse_index: int | None = None  # of a LIBSVM file
    has_date_features: bool = False
    has_only_integers: bool = False  # in its numeric features

    @property
    def distinct_names(self) -> list[str]:
        """The feature names if they identify the features, and otherwise none."""
        names = self.feature_names
        return names if all(names) and len(set(names)) == len(names) else []

    def to_json(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def from_json(cls, saved: Any, n_features: int, model_names: Sequence[str]) -> Self:
        """`saved` is None for a model that was fitted from Python."""
        if saved is None:
            return cls(n_features, list(range(n_features)), feature_names=list(model_names))
        try:
            fields = {FORMAT_1_KEYS.get(key, key): value for key, value in saved.items()}
            fields["feature_names"] = list(model_names or fields["feature_names"])
            layout = cls(**fields)
            if layout._is_valid(n_features):
                return layout
        except TypeError, AttributeError, KeyError:
            pass
        raise ValueError("The model file is inconsistent: its column layout is invalid.")

    def _is_valid(self, n_features: int) -> bool:
        indices = [*self.feature_indices, self.label_index]
        strings = [*self.feature_names, self.label_name, *(self.missing or [])]
        return (
            type(self.n_columns) is int
            and all(type(index) is int and 0 <= index < self.n_columns for index in indices)
            and len(set(indices)) == len(indices) == n_features + 1
            and len(self.feature_names) in (0, n_features)
            and all(isinstance(string, str) for string in strings)
            and self.label_case in (None, "keep", "ignore")
            and self.decimal in (None, ".", ",")
            and self.first_sparse_index in (None, 0, 1)
        )


@dataclass(frozen=True)
class TableSchema:
    """What reading a query file needs from a training table or a fitted model."""

    layout: ColumnLayout
    categories: Mapping[int, Array]  # by feature position
    classes: Array


@dataclass(frozen=True, eq=False)
class Table:
    """The data of a file. `X, y = table` unpacks it.

    Attributes
    ----------
    X : a float64 matrix if every feature is numeric, and otherwise a frame of columns that
        every classifier accepts. `X[indices]` selects rows, and `numpy.asarray(X)` converts it.
    y : int64 if every label is an integer, and otherwise str objects; None without labels.
    sample_weight : the row weights of an ARFF file, or None.
    groups : an integer for each row, if `group` was given.
    notes : what was read, skipped and excluded.
    """

    X: Array | Frame
    y: Array | None
    schema: TableSchema = field(repr=False)
    diagnostics: Sequence[Diagnostic] = field(repr=False)
    sample_weight: Array | None = None
    groups: Array | None = None

    @property
    def feature_names(self) -> list[str] | None:
        return self.schema.layout.feature_names or None

    @property
    def notes(self) -> list[str]:
        return list(map(str, self.diagnostics))

    def __iter__(self) -> Iterator[Any]:
        return iter((self.X, self.y))


def assemble_features(
    matrix: Array, matrix_indices: Sequence[int], features: Mapping[int, Column], names: list[str]
) -> Array | Frame:
    """`features` by column index; the numeric ones are the columns `matrix_indices` of `matrix`."""
    if any(isinstance(column, CategoricalColumn) for column in features.values()):
        return Frame(list(features.values()), names or None)
    positions = {index: position for position, index in enumerate(matrix_indices)}
    selected = [positions[index] for index in features]
    return matrix if selected == list(range(matrix.shape[1])) else matrix.take(selected, axis=1)
