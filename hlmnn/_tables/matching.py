"""Reading a query file: finding the training file's columns in it, by name or by position."""

from typing import NamedTuple

import numpy as np

from .._types import Array
from .._validation.frame import CategoricalColumn, Column
from .categories import check_label_column, is_mostly_unique, match_categories
from .cells import normalize_column_name, parse_integer
from .diagnostics import Diagnostic, Suggestion, TableError, format_list
from .kinds import ColumnKind
from .layout import ColumnLayout, Table, TableSchema, assemble_features
from .leakage import is_running_count
from .selection import ColumnFinder, ColumnKeys, list_used_columns
from .source import TableSource

DROP_SUGGESTION = Suggestion("drop", ..., "with the extra column's number")


class ColumnMapping(NamedTuple):
    feature_indices: tuple[int, ...]
    label_index: int | None


def read_query_table(
    source: TableSource, schema: TableSchema, drop: ColumnKeys, with_labels: bool | None
) -> Table:
    """The features in the training order, with their categories spelled as in training."""
    finder, layout = ColumnFinder(source), schema.layout
    dropped = finder.find_columns(drop)
    indices = [index for index in list_used_columns(source) if index not in dropped]
    is_matched_by_name = bool(layout.distinct_names and source.column_names)
    if is_matched_by_name:
        feature_indices, label_index = _match_by_name(source, finder, layout, indices)
    else:
        all_indices = [index for index in range(len(source.column_kinds)) if index not in dropped]
        feature_indices, label_index = _match_by_position(
            source, schema, all_indices, bool(with_labels)
        )
        _check_name_order(source, layout, feature_indices)
    if with_labels and label_index is None:
        raise TableError("it has no label column to test against.")

    categories = {feature_indices[key]: known for key, known in sorted(schema.categories.items())}
    numeric_indices = [index for index in feature_indices if index not in categories]
    # By position, a leading row number would shift the last feature into the label's column.
    is_label_uncertain = (
        label_index is not None
        and not is_matched_by_name
        and source.column_kinds[label_index] is not ColumnKind.EMPTY
        and (source.column_kinds[label_index] is ColumnKind.NUMERIC or bool(categories))
        and label_index != source.label_index
    )
    text_indices = list(categories)
    if label_index is not None and (with_labels is not False or is_label_uncertain):
        text_indices.append(label_index)
    columns = source.read_columns(numeric_indices, text_indices)
    if is_label_uncertain and (
        not _find_known(columns.text[-1], schema.classes).any()
        or (numeric_indices and is_running_count(columns.numbers[:, 0]))
    ):
        raise TableError(
            "it has one column more than the model's features, and "
            f"{source.describe_column(text_indices[-1])} does not seem to be the label.",
            DROP_SUGGESTION,
        )

    if with_labels is None:
        with_labels = label_index is not None and len(columns.text[-1].categories) > 0
    notes = list(columns.diagnostics)
    if unused := sorted(set(indices) - {*feature_indices, label_index if with_labels else None}):
        notes.append(f"not used: {format_list(list(map(source.describe_column, unused)))}")
    summary = (
        f"{len(columns.numbers)} rows, {len(feature_indices)} features matched by "
        f"{'name' if is_matched_by_name else 'position'}"
    )
    diagnostics = [*finder.diagnostics, Diagnostic("; ".join([summary, *notes]))]
    features: dict[int, Column] = dict(zip(numeric_indices, columns.numbers.T))
    for (index, known), column in zip(categories.items(), columns.text):
        features[index] = matched = match_categories(column, known, layout.label_case)
        diagnostics += _describe_unseen(source, index, matched, known)
    features = {index: features[index] for index in feature_indices}
    y = None
    if with_labels and label_index is not None:
        check_label_column(source, columns, label_index, columns.text[-1])
        labels = match_categories(columns.text[-1], schema.classes, layout.label_case)
        diagnostics += _describe_unseen(source, label_index, labels, schema.classes)
        y = _convert_labels(labels.categories, schema.classes)[labels.codes]
    X = assemble_features(columns.numbers, numeric_indices, features, layout.distinct_names)
    return Table(X, y, schema, diagnostics, columns.weights)


def _convert_labels(labels: Array, classes: Array) -> Array:
    """Give the labels the type of `classes`, unless an unseen one is not an integer."""
    if classes.dtype.kind == "i":
        integers = [parse_integer(str(label)) for label in labels]
        if all(integer is not None and abs(integer) < 2**63 for integer in integers):
            return np.array(integers, np.int64)
    return labels


def _find_known(column: CategoricalColumn, known: Array) -> Array:
    """Whether each distinct value of `column` is one of `known`."""
    known_set = set(known.tolist())
    return np.array(
        [value in known_set for value in match_categories(column, known, None).categories], bool
    )


def _describe_unseen(
    source: TableSource, column_index: int, column: CategoricalColumn, known: Array
) -> list[Diagnostic]:
    unseen = sorted(map(repr, set(column.categories) - set(known.tolist())))
    message = f"{source.describe_column(column_index)} has values unseen in training"
    return [Diagnostic(f"{message}: {format_list(unseen):.200}")] if unseen else []


def _check_name_order(
    source: TableSource, layout: ColumnLayout, feature_indices: tuple[int, ...]
) -> None:
    """Names that are blank or repeated can still show that the order is wrong."""
    for name, index in zip(layout.feature_names, feature_indices):
        key = normalize_column_name(source.get_column_name(index))
        if name and key not in ("", normalize_column_name(name)):
            raise TableError(
                f"{source.describe_column(index)} is where the training file had {name!r}. That "
                "file had blank or repeated names, so the columns must be in its order."
            )


def _match_by_name(
    source: TableSource, finder: ColumnFinder, layout: ColumnLayout, indices: list[int]
) -> ColumnMapping:
    feature_indices, available = [], set(indices)
    for name in layout.feature_names:
        matches = [index for index in finder.find_named(name) if index in available]
        if len(matches) != 1:
            raise TableError(
                f"the model needs one column named {name!r}, but there are {len(matches)} among: "
                f"{format_list(source.column_names or [], 30)}."
            )
        feature_indices += matches
        available -= set(matches)
    labels = [index for index in finder.find_named(layout.label_name) if index in available]
    return ColumnMapping(tuple(feature_indices), labels[0] if len(labels) == 1 else None)


def _match_by_position(
    source: TableSource, schema: TableSchema, indices: list[int], with_labels: bool
) -> ColumnMapping:
    """An empty, unnamed column may be padding, or a feature whose values are all missing."""
    used = set(list_used_columns(source))
    nonempty = [index for index in indices if index in used]
    mappings = _list_mappings(source, schema, indices) | _list_mappings(source, schema, nonempty)
    if not mappings:
        n_text = sum(source.column_kinds[index].is_text for index in nonempty)
        n_features, n_categorical = len(schema.layout.feature_indices), len(schema.categories)
        raise TableError(
            f"it has {len(nonempty) - n_text} numeric and {n_text} text column(s), but the model "
            f"needs {n_features} features"
            + f", {n_categorical} categorical" * bool(n_categorical)
            + ".",
            *[DROP_SUGGESTION] * (not with_labels and len(nonempty) > n_features),
        )
    if with_labels:
        mappings = {item for item in mappings if item.label_index is not None} or mappings
    if len(mappings) > 1 and schema.categories:
        counts = {item: _count_recognized_columns(source, schema, item) for item in mappings}
        mappings = {item for item in mappings if counts[item] == max(counts.values())}
    if len({mapping.feature_indices for mapping in mappings}) > 1:
        mappings = {item for item in mappings if _is_plausible(source, schema, item, nonempty)}
        if len({mapping.feature_indices for mapping in mappings}) != 1:
            raise TableError(
                "its extra column could be the label or a dropped column.", DROP_SUGGESTION
            )
    return max(mappings, key=lambda mapping: mapping.label_index is not None)


def _list_mappings(
    source: TableSource, schema: TableSchema, indices: list[int]
) -> set[ColumnMapping]:
    """The file may lack the label, the dropped columns, or both."""
    layout, kinds = schema.layout, source.column_kinds
    text = {index for index in indices if kinds[index].is_text}
    if layout.has_date_features:
        text -= {index for index in text if kinds[index] is ColumnKind.DATE}
    features = set(layout.feature_indices)
    label = set() if layout.label_index is None else {layout.label_index}
    every_column = set(range(layout.n_columns)) if layout.n_columns <= len(indices) + 1 else set()
    mappings = set()
    for present in every_column, every_column - label, features | label, features:
        if present and len(present) == len(indices):
            moved: dict[int | None, int] = dict(zip(sorted(present), indices))
            feature_indices = tuple(moved[index] for index in layout.feature_indices)
            mappings.add(ColumnMapping(feature_indices, moved.get(layout.label_index)))
    mappings = {
        mapping
        for mapping in mappings
        if not any(
            index in text and position not in schema.categories
            for position, index in enumerate(mapping.feature_indices)
        )
    }
    # In any position, a declared label is not a feature, and neither is text if none was.
    others = [] if schema.categories else sorted(text)
    if source.label_index in indices and not others:
        others = [source.label_index]
    if not mappings and others and len(indices) - len(others) == len(features):
        feature_indices = tuple(sorted(set(indices) - set(others)))
        mappings.add(ColumnMapping(feature_indices, others[0] if len(others) == 1 else None))
    return mappings


def _count_recognized_columns(
    source: TableSource, schema: TableSchema, mapping: ColumnMapping
) -> int:
    """The number of categorical features whose column has a known category."""
    indices = [mapping.feature_indices[position] for position in schema.categories]
    columns = source.read_columns([], indices).text
    return sum(any(_find_known(*pair)) for pair in zip(columns, schema.categories.values()))


def _is_plausible(
    source: TableSource, schema: TableSchema, mapping: ColumnMapping, nonempty: list[int]
) -> bool:
    """Whether the columns that are not features hold what `mapping` implies."""
    extra = sorted(set(nonempty) - set(mapping.feature_indices))
    if len(extra) != 1:
        return not extra
    if mapping.label_index is None and source.column_kinds[extra[0]] is ColumnKind.NUMERIC:
        return is_running_count(source.read_columns(extra, []).numbers[:, 0])
    (column,) = source.read_columns([], extra).text
    if mapping.label_index is None:
        return is_mostly_unique(column)
    return len(column) >= 3 and bool(_find_known(column, schema.classes).all())
