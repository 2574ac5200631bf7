"""Reading the data and model files that the arguments name, and checking an output path."""

import argparse
import json
import os
import sys
import zipfile
from collections.abc import Callable
from typing import Any

import numpy as np

from .._persistence import FORMAT, read_model
from .._tables.layout import ColumnLayout, Table, TableSchema
from .._tables.opening import File, get_file_name
from .._tables.reader import read_queries, read_table
from .console import format_flag, print_diagnostic

LAYOUT_KEY = "layout"  # in a saved model's metadata


def read_training_file(arguments: argparse.Namespace) -> Table:
    file = _resolve_file(arguments.file)
    parameters = "label drop keep categorical group label_case header decimal missing encoding"
    table = read_table(file, **{name: getattr(arguments, name) for name in parameters.split()})
    _print_notes(file, table)
    return table


def read_query_file(
    path: str, schema: TableSchema, arguments: argparse.Namespace, with_labels: bool
) -> Table:
    file = _resolve_file(path)
    table = read_queries(
        file,
        schema,
        drop=() if with_labels else arguments.drop,  # `evaluate --drop` numbers the training file
        header=arguments.header,
        decimal=arguments.decimal,
        missing=arguments.missing,
        encoding=arguments.encoding,
        with_labels=with_labels,
    )
    _print_notes(file, table)
    return table


def read_model_file(path: str) -> tuple[Any, TableSchema]:
    try:
        model, metadata = read_model(path)
        names = list(getattr(model, "feature_names_in_", []))
        layout = ColumnLayout.from_json(metadata.get(LAYOUT_KEY), model.n_features_in_, names)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from error
    categories, classes = getattr(model, "categories_", {}), getattr(model, "classes_", np.empty(0))
    return model, TableSchema(layout, categories, classes)


def is_model_file(path: str) -> bool:
    """Whether it has a model's header, of any version. The other arrays are not read."""
    try:
        with zipfile.ZipFile(path) as archive, archive.open("header.npy") as header:
            return json.loads(np.lib.format.read_array(header).tobytes())["format"] == FORMAT
    except zipfile.BadZipFile, KeyError, TypeError, ValueError:
        return False


def check_output_path(
    path: str, input_path: str, force: bool, is_replaceable: Callable[[str], bool], kind: str
) -> None:
    """Refuse to replace the input or, without `force`, a file that is not of this `kind`."""
    if os.path.isdir(path) or not os.path.isdir(os.path.dirname(path) or "."):
        raise ValueError(f"{path}: -o needs a file name, in a directory that exists.")
    if not os.path.isfile(path) or not os.path.getsize(path):  # a pipe or a device loses nothing
        return
    if input_path != "-" and os.path.exists(input_path) and os.path.samefile(path, input_path):
        raise ValueError(f"{path} is the input file. Give -o another name.")
    if not force and not is_replaceable(path):
        raise ValueError(f"{path} exists and is not {kind}. Pass --force to replace it.")


def _resolve_file(path: str) -> File:
    return sys.stdin.buffer if path == "-" else path


def _print_notes(file: File, table: Table) -> None:
    for diagnostic in table.diagnostics:
        print_diagnostic(f"{get_file_name(file)}: {diagnostic.format(format_flag)}")
