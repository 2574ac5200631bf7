"""`hlmnn export`."""

import argparse
import os
import re
from pathlib import Path

from .._estimators.classifier import ClassifierMixin
from .._export import PRECISIONS, generate_header, is_header_file, write_header
from .._export.header import ExportReport
from .._export.probes import MAX_DISAGREEMENT
from .._export.verification import compare_predictions, find_compiler
from .console import print_diagnostic
from .files import check_output_path, read_model_file

MAX_MEAN_PROBABILITY_ERROR = 0.002


def add_export_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("-o", "--output", required=True, metavar="HEADER", help="the file to write")
    parser.add_argument("--name", help="the identifiers' prefix (default: the file's name)")
    parser.add_argument(
        "--precision", choices=PRECISIONS, default="auto", help="the arithmetic (default: auto)"
    )
    parser.add_argument(
        "--check",
        action=argparse.BooleanOptionalAction,
        default=True,
        help="compile the header and compare it with Python (default: if there is a compiler)",
    )
    parser.add_argument(
        "--force", action="store_true", help="replace a file that is not an exported header"
    )


def run_export(arguments: argparse.Namespace) -> None:
    path = arguments.output
    check_output_path(path, arguments.model, arguments.force, is_header_file, "an exported header")
    model, _ = read_model_file(arguments.model)
    if not isinstance(model, ClassifierMixin):
        raise ValueError(f"{type(model).__name__} is not a classifier, so it cannot be exported.")
    name = _derive_name(path) if arguments.name is None else arguments.name
    header, report = generate_header(model, name, arguments.precision)
    check = _check_header(model, header, name, report) if arguments.check else "skipped"
    write_header(header, path)
    print_diagnostic(f"exported {type(model).__name__} to {path} as {name}_predict")
    is_on_stdout = os.path.samestat(os.stat(path), os.fstat(1))
    print_line = print_diagnostic if is_on_stdout else print
    print_line(
        f"flash: {report.constant_bytes} bytes of constants and {report.name_bytes} of class "
        "names, plus the code"
    )
    print_line(f"stack: at most {report.stack_bytes} bytes, with {report.precision} arithmetic")
    print_line(f"check: {check}")


def _derive_name(path: str) -> str:
    """Return the file's stem as an identifier."""
    name = "_".join(re.findall("[A-Za-z0-9]+", Path(path).stem))
    return name if name[:1].isalpha() else f"model_{name}".rstrip("_")


def _check_header(model: ClassifierMixin, header: str, name: str, report: ExportReport) -> str:
    """Return a summary, or raise a ValueError if the header disagrees with Python."""
    if (compiler := find_compiler()) is None:
        return "skipped, because there is no C compiler on PATH"
    try:
        result = compare_predictions(model, header, name, report.constant_bytes, compiler)
    except (OSError, ValueError) as error:
        raise ValueError(f"The check could not run; --no-check skips it. {error}") from error
    summary = (
        f"{result.n_rows - result.n_different_labels} of {result.n_rows} generated rows get "
        f"Python's label; probabilities differ by {result.mean_probability_error:.1g} on average"
    )
    if (
        result.n_different_labels > MAX_DISAGREEMENT * result.n_rows
        or not result.mean_probability_error <= MAX_MEAN_PROBABILITY_ERROR
    ):
        raise ValueError(
            f"The header was not written: with {report.precision} arithmetic only {summary}. "
            "Pass --precision double, or --no-check to accept the differences."
        )
    return summary
