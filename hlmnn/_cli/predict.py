"""`hlmnn predict`."""

import argparse
import csv
import sys

import numpy as np

from .._tables.cells import is_number
from .console import print_diagnostic
from .files import read_model_file, read_query_file

DEFAULT_NOVELTY_THRESHOLD = 0.95
REJECTED_LABEL = "?"  # the reader treats it as missing, so it is never a class


def run_predict(arguments: argparse.Namespace) -> None:
    model, schema = read_model_file(arguments.model)
    threshold = arguments.reject
    if arguments.proba and not hasattr(model, "predict_proba"):
        raise ValueError(f"{type(model).__name__} gives no probabilities.")
    if threshold is not None and not hasattr(model, "compute_novelty"):
        raise ValueError(f"{type(model).__name__} gives no novelty, which --reject needs.")
    if threshold is not None and not 0 <= threshold <= 1:
        raise ValueError(f"--reject must be from 0 to 1; got {threshold}.")
    X = read_query_file(arguments.file, schema, arguments, with_labels=False).X
    is_rejected = np.zeros(len(X), bool)
    if threshold is not None:
        is_rejected = model.compute_novelty(X) > threshold
        print_diagnostic(
            f"{is_rejected.sum()} of {len(X)} rows rejected: novelty above {threshold}"
        )
    if arguments.proba:
        writer = csv.writer(sys.stdout, lineterminator="\n")
        writer.writerow(map(_escape_formula, map(str, schema.classes.tolist())))
        writer.writerows(
            [""] * len(row) if is_row_rejected else row.tolist()
            for row, is_row_rejected in zip(model.predict_proba(X), is_rejected)
        )
    else:
        labels = model.predict(X).astype(object)
        labels[is_rejected] = REJECTED_LABEL
        sys.stdout.write("".join(f"{label}\n" for label in labels))


def _escape_formula(text: str) -> str:
    """A spreadsheet would evaluate a class name such as "=1+1"."""
    return f"'{text}" if text.startswith(tuple("=+-@\t\r")) and not is_number(text) else text
