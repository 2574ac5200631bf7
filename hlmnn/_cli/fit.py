"""`hlmnn fit`."""

import argparse

import numpy as np

from .._persistence import write_model
from .console import print_diagnostic
from .files import LAYOUT_KEY, check_output_path, is_model_file, read_training_file
from .methods import LabeledRows, apply_byte_budget, create_model, fit_model
from .progress import show_progress


def run_fit(arguments: argparse.Namespace) -> None:
    check_output_path(arguments.output, arguments.file, arguments.force, is_model_file, "a model")
    table = read_training_file(arguments)
    model = create_model(
        arguments.method,
        arguments.neighbors,
        arguments.class_weight,
        table.sample_weight is not None,
    )
    apply_byte_budget([model], arguments.max_bytes)
    if "verbose" in model.get_params():
        model.set_params(verbose=arguments.verbose)
    with show_progress(arguments.method, is_enabled=not arguments.verbose) as progress:
        fit_model(model, LabeledRows.from_table(table), progress)
    layout = table.schema.layout
    if layout.distinct_names:  # a matrix has no names of its own
        model.feature_names_in_ = np.array(layout.distinct_names, object)
    write_model(model, arguments.output, {LAYOUT_KEY: layout.to_json()})
    print_diagnostic(f"saved {type(model).__name__} to {arguments.output}")
