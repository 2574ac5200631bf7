"""Reading a training file: choosing its label and features, and excluding what would leak."""

from dataclasses import dataclass

import numpy as np

from .._types import Array
from .._validation.frame import MISSING_CODE, CategoricalColumn, Column
from .categories import (
    CaseRule,
    check_label_column,
    check_summary_row,
    convert_booleans,
    is_mostly_unique,
    resolve_categories,
)
from .diagnostics import Diagnostic, Suggestion, TableError, format_list
from .kinds import ColumnKind
from .layout import ColumnLayout, Table, TableSchema, assemble_features
from .leakage import find_label_copies, find_row_order_columns, is_identifier
from .selection import (
    ColumnFinder,
    ColumnKey,
    ColumnKeys,
    check_inferred_label,
    infer_label,
    is_last_column_label,
    list_used_columns,
)
from .source import Columns, TableSource

EXCLUSION_REASONS = {
    ColumnKind.EMPTY: "empty",
    ColumnKind.DATE: "dates",
    ColumnKind.FREE_TEXT: "mostly unique text",
}


@dataclass(frozen=True)
class ColumnOptions:
    label: ColumnKey | None = None
    drop: ColumnKeys = ()
    keep: ColumnKeys = ()
    categorical: ColumnKeys = ()
    group: ColumnKey | None = None
    label_case: CaseRule | None = None


def read_training_table(source: TableSource, options: ColumnOptions) -> Table:
    finder, kinds = ColumnFinder(source), source.column_kinds
    categorical, kept = finder.find_columns(options.categorical), finder.find_columns(options.keep)
    group_index = None if options.group is None else finder.find_column(options.group)
    dropped = finder.find_columns(options.drop) | {group_index}
    indices = [index for index in list_used_columns(source) if index not in dropped]
    label_index = source.label_index if source.label_index in indices else None
    if options.label is not None:
        label_index = finder.find_column(options.label)
        if label_index not in indices:
            description = source.describe_column(label_index)
            raise TableError(f"the label, {description}, is dropped, empty or the group column.")

    exclusions = {
        index: EXCLUSION_REASONS[kinds[index]]
        for index in indices
        if kinds[index] in EXCLUSION_REASONS and index not in {label_index, *kept, *categorical}
    }
    indices = [index for index in indices if index not in exclusions]
    if len(indices) < 2:
        raise _create_no_features_error(source, exclusions)
    text = {index for index in indices if kinds[index].is_categorical} | categorical
    columns, features, label_index = _read_with_label(source, indices, text, label_index)

    def resolve(index: int, column: Column) -> CategoricalColumn:
        assert isinstance(column, CategoricalColumn)
        return resolve_categories(source, columns, index, column, options.label_case)

    labels = resolve(label_index, features.pop(label_index))
    for position, (index, column) in enumerate(list(features.items())):
        name = source.get_column_name(index) if source.column_names else None
        if index not in kept and is_identifier(column, name, position == 0):
            exclusions[index] = "an identifier or row number"
        elif isinstance(column, CategoricalColumn):
            is_declared = index in categorical or index in source.nominal_indices
            if index not in kept and not is_declared and is_mostly_unique(column):
                exclusions[index] = EXCLUSION_REASONS[ColumnKind.FREE_TEXT]
            else:
                features[index] = convert_booleans(resolve(index, column))
    numeric_indices = [key for key, column in features.items() if isinstance(column, np.ndarray)]
    features = {index: column for index, column in features.items() if index not in exclusions}
    if not features:
        raise _create_no_features_error(source, exclusions)
    _check_leakage(
        source, {key: features[key] for key in features if key not in kept}, labels.codes
    )

    schema = _build_schema(source, features, label_index, labels, options.label_case)
    X = assemble_features(columns.numbers, numeric_indices, features, schema.layout.distinct_names)
    summary = [
        f"{len(labels)} rows, {len(features)} features"
        + f" ({len(schema.categories)} categorical)" * bool(schema.categories)
        + f", {len(labels.categories)} classes",
        f"the label is {source.describe_column(label_index)}",
        *columns.diagnostics,
    ]
    diagnostics = [*finder.diagnostics, *_describe_exclusions(source, exclusions)]
    diagnostics.append(Diagnostic("; ".join(summary)))
    groups = None if group_index is None else _read_groups(source, group_index)
    return Table(X, labels.categories[labels.codes], schema, diagnostics, columns.weights, groups)


def _read_with_label(
    source: TableSource, indices: list[int], text: set[int], label_index: int | None
) -> tuple[Columns, dict[int, Column], int]:
    """Read the label and the `text` columns as text, and the other `indices` as numbers."""

    def read(extra_text_index: int | None) -> tuple[Columns, dict[int, Column]]:
        text_indices = [index for index in indices if index in text or index == extra_text_index]
        numeric_indices = sorted(set(indices) - set(text_indices))
        columns = source.read_columns(numeric_indices, text_indices)
        by_index = dict(zip([*numeric_indices, *text_indices], [*columns.numbers.T, *columns.text]))
        return columns, dict(sorted(by_index.items()))

    is_inferred = label_index is None
    if label_index is None:
        columns, by_index = read(indices[-1] if is_last_column_label(source, indices) else None)
        label_index = infer_label(source, by_index)
    if not is_inferred or not isinstance(by_index[label_index], CategoricalColumn):
        columns, by_index = read(label_index)
    labels = by_index[label_index]
    assert isinstance(labels, CategoricalColumn)
    if is_inferred:
        check_inferred_label(source, label_index, labels)
    check_label_column(source, columns, label_index, labels)
    check_summary_row(columns, labels)
    return columns, by_index, label_index


def _create_no_features_error(source: TableSource, exclusions: dict[int, str]) -> TableError:
    if not exclusions:
        return TableError("it needs a label and a feature, but has fewer than 2 columns to use.")
    reasons = [
        f"{source.describe_column(index)} is {reason}" for index, reason in exclusions.items()
    ]
    numbers = [index + 1 for index in exclusions]
    return TableError(f"it has no features: {format_list(reasons)}.", Suggestion("keep", numbers))


def _check_leakage(source: TableSource, features: dict[int, Column], label_codes: Array) -> None:
    for find_positions, problem in (
        (find_label_copies, "the label is copied or encoded in {}"),
        (find_row_order_columns, "the rows are sorted by label, and the row order shows in {}"),
    ):
        positions = find_positions(list(features.values()), label_codes)
        if indices := np.array(list(features), np.intp)[positions].tolist():
            numbers = [index + 1 for index in indices]
            raise TableError(
                problem.format(format_list(list(map(source.describe_column, indices))))
                + ", so a model would seem more accurate than it is.",
                Suggestion("drop", numbers),
                Suggestion("keep", numbers, "for a real feature"),
            )


def _build_schema(
    source: TableSource,
    features: dict[int, Column],
    label_index: int,
    labels: CategoricalColumn,
    label_case: CaseRule | None,
) -> TableSchema:
    positions = {index: position for position, index in enumerate(list_used_columns(source))}
    layout = ColumnLayout(
        n_columns=len(positions),
        feature_indices=[positions[index] for index in features],
        label_index=positions[label_index],
        feature_names=list(map(source.get_column_name, features)) if source.column_names else [],
        label_name=source.get_column_name(label_index),
        label_case=label_case,
        first_sparse_index=source.first_sparse_index,
        has_date_features=any(source.column_kinds[key] is ColumnKind.DATE for key in features),
        has_only_integers=all(
            _holds_integers(column)
            for column in features.values()
            if isinstance(column, np.ndarray)
        ),
    )
    categories = {
        position: column.categories
        for position, column in enumerate(features.values())
        if isinstance(column, CategoricalColumn)
    }
    return TableSchema(layout, categories, np.sort(labels.categories))


def _describe_exclusions(source: TableSource, exclusions: dict[int, str]) -> list[Diagnostic]:
    indices_by_reason: dict[str, list[int]] = {}
    for index, reason in sorted(exclusions.items()):
        indices_by_reason.setdefault(reason, []).append(index)
    return [
        Diagnostic(
            f"left out as {reason}: {format_list(list(map(source.describe_column, indices)))}.",
            (Suggestion("keep", [index + 1 for index in indices], "to override this"),),
        )
        for reason, indices in indices_by_reason.items()
    ]


def _read_groups(source: TableSource, column_index: int) -> Array:
    """A row whose group is missing is a group of its own."""
    columns = source.read_columns([], [column_index])
    column = resolve_categories(source, columns, column_index, columns.text[0], "keep")
    own_groups = len(column.categories) + np.arange(len(column))
    return np.where(column.codes == MISSING_CODE, own_groups, column.codes)


def _holds_integers(column: Array) -> bool:
    """Check a sample. This only decides whether a query's lone "1,065" is ambiguous."""
    return not (column[:: len(column) // 1000 + 1] % 1 > 0).any()
