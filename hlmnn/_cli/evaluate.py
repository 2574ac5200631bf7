"""`hlmnn evaluate`."""

import argparse
import json

import numpy as np

from .._types import Array
from .comparison import measure_model, print_results
from .console import print_diagnostic
from .files import read_query_file, read_training_file
from .folds import assign_folds, find_duplicate_groups, merge_groups, split_folds
from .methods import METHODS, LabeledRows, apply_byte_budget, create_model
from .progress import show_progress


def run_evaluate(arguments: argparse.Namespace) -> None:
    methods = [name for item in arguments.methods for name in item.lower().split(",") if name]
    for name in sorted(set(methods or arguments.methods) - set(METHODS)):
        raise ValueError(f"--methods takes {', '.join(METHODS)}, not {name!r}.")
    if arguments.seed < 0:
        raise ValueError(f"--seed must not be negative; got {arguments.seed}.")
    table = read_training_file(arguments)
    rows = LabeledRows.from_table(table)
    has_row_weights = rows.weights is not None
    models = {
        method: create_model(method, arguments.neighbors, arguments.class_weight, has_row_weights)
        for method in methods
    }
    apply_byte_budget(models.values(), arguments.max_bytes)
    if arguments.test:
        test_table = read_query_file(arguments.test, table.schema, arguments, with_labels=True)
        test_split = rows, LabeledRows.from_table(test_table)
        protocol = {"test": arguments.test}
    else:
        folds = _assign_folds(rows, table.groups, arguments.folds, arguments.seed)
        protocol = {"folds": arguments.folds, "seed": arguments.seed}

    results = {}
    for method, model in models.items():
        print_diagnostic(f"evaluating {method}")
        splits = [test_split] if arguments.test else split_folds(rows, folds)
        with show_progress(method, total=1 if arguments.test else arguments.folds) as progress:
            results[method] = measure_model(model, splits, progress)
    if arguments.json:
        n_rows, n_features = table.X.shape
        sizes = {"rows": n_rows, "features": n_features, "classes": len(table.schema.classes)}
        print(json.dumps({**sizes, **protocol, "methods": results}, indent=2))
    else:
        print_results(results)


def _assign_folds(rows: LabeledRows, user_groups: Array | None, n_folds: int, seed: int) -> Array:
    groups, n_rows = find_duplicate_groups(rows.X), len(rows.X)
    if n_duplicates := n_rows - len(np.unique(groups)):
        print_diagnostic(f"{n_duplicates} row(s) duplicate another, and stay in its fold")
    if user_groups is not None:
        groups = merge_groups(groups, user_groups)
    n_groups = len(np.unique(groups))
    if not 2 <= n_folds <= n_groups:
        unit = "rows" if n_groups == n_rows else "groups"
        raise ValueError(f"--folds must be from 2 to the number of {unit}, {n_groups}.")
    return assign_folds(rows.y, groups, n_folds, seed)
