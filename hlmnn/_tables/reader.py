"""`read_table`, and its counterpart for the query files of a fitted model."""

from collections.abc import Iterable
from dataclasses import replace

from .categories import CaseRule
from .cells import MISSING_TOKENS, fold_spelling
from .diagnostics import prefix_errors
from .layout import Table, TableSchema
from .matching import read_query_table
from .opening import File, get_file_name, open_source
from .selection import ColumnKey, ColumnKeys
from .source import DecimalMark, FormatOptions
from .training import ColumnOptions, read_training_table


def read_table(
    file: File,
    *,
    label: ColumnKey | None = None,
    drop: ColumnKeys = (),
    keep: ColumnKeys = (),
    categorical: ColumnKeys = (),
    group: ColumnKey | None = None,
    label_case: CaseRule | None = None,
    header: bool | None = None,
    decimal: DecimalMark | None = None,
    missing: Iterable[str] | None = None,
    encoding: str = "utf-8",
    like: Table | None = None,
) -> Table:
    """Read delimited text, ARFF, LIBSVM or .npz into features and labels, ready for `fit`.

    A column is given by its name, or by its number counted from 1. An invalid or ambiguous file
    raises a `ValueError` that names the line, the column and the parameter that resolves it.

    Parameters
    ----------
    file : a path or an open file. A path may end in .gz, .bz2, .xz or .zst.
    label : the column of class labels. By default it is inferred, where that is unambiguous.
    drop : columns to leave out.
    keep : columns to use although they resemble identifiers, free text or leaks of the label.
    categorical : columns to read as categories although they hold numbers.
    group : a column to return as `groups` instead of as a feature.
    label_case : "keep" or "ignore", for labels and categories that differ only in letter case.
    header : whether the first row of delimited text names the columns. By default it is inferred.
    decimal : "." or ",". The other mark then separates thousands. By default it is inferred.
    missing : the cells that denote a missing value, instead of "NA", "?" and the other defaults.
    encoding : of a text file, as for `open`.
    like : a training table. `file` is then read with that table's features, in its order and
        with its spelling of categories, and `y` is None if `file` has no labels.

    Returns
    -------
    A table with the attributes `X`, `y`, `feature_names`, `sample_weight`, `groups` and `notes`.
    It unpacks as `X, y`.

    Examples
    --------
    >>> import io
    >>> X, y = read_table(io.StringIO("size,ripe,class\\n1.5,yes,fig\\nNA,no,plum\\n2,no,fig\\n"))
    >>> X.shape, y.tolist()
    ((3, 2), ['fig', 'plum', 'fig'])
    """
    if label_case not in (None, "keep", "ignore"):
        raise ValueError(f"label_case must be 'keep', 'ignore' or None; got {label_case!r}.")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.', ',' or None; got {decimal!r}.")
    if like is not None:
        if label is not None or keep or categorical or group is not None or label_case:
            raise ValueError("like determines label, keep, categorical, group and label_case.")
        return read_queries(file, like.schema, drop, header, decimal, missing, encoding, None)
    tokens = _list_tokens(missing)
    # A label that is given by name shows which row is the header.
    names = [label] if isinstance(label, str) and not label.isdecimal() else []
    options = FormatOptions(encoding, header, decimal, _fold_tokens(tokens), expected_names=names)
    with prefix_errors(get_file_name(file)):
        source = open_source(file, options)
        column_options = ColumnOptions(label, drop, keep, categorical, group, label_case)
        table = read_training_table(source, column_options)
    layout = replace(table.schema.layout, decimal=decimal, missing=tokens)
    return replace(table, schema=replace(table.schema, layout=layout))


def read_queries(
    file: File,
    schema: TableSchema,
    drop: ColumnKeys,
    header: bool | None,
    decimal: DecimalMark | None,
    missing: Iterable[str] | None,
    encoding: str,
    with_labels: bool | None,
) -> Table:
    """Labels are required if `with_labels` is true, optional if it is None, and else ignored."""
    layout = schema.layout
    is_sparse = layout.first_sparse_index is not None
    options = FormatOptions(
        encoding,
        header,
        decimal or layout.decimal,
        _fold_tokens(layout.missing if missing is None else _list_tokens(missing)),
        keeps_empty_rows=not with_labels,
        expected_names=layout.distinct_names,
        expected_categories=frozenset(
            fold_spelling(str(value)) for values in schema.categories.values() for value in values
        ),
        expects_integers=layout.has_only_integers,
        n_expected_features=layout.n_columns - 1 if is_sparse else len(layout.feature_indices),
        first_sparse_index=layout.first_sparse_index,
    )
    with prefix_errors(get_file_name(file), unavailable_parameters={"categorical"}):
        return read_query_table(open_source(file, options), schema, drop, with_labels)


def _list_tokens(missing: Iterable[str] | None) -> list[str] | None:
    if missing is None:
        return None
    return [missing] if isinstance(missing, str) else list(map(str, missing))


def _fold_tokens(tokens: Iterable[str] | None) -> frozenset[str]:
    if tokens is None:
        return MISSING_TOKENS
    return frozenset({"", *(token.strip().casefold() for token in tokens)})
