"""The commands and their arguments."""

import argparse
from collections.abc import Callable
from typing import NoReturn

from .. import __version__
from . import demo, evaluate, export, fit, info, predict, vendor
from .methods import METHODS


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"hlmnn: error: {message} (see `{self.prog} --help`)\n")


def create_parser() -> argparse.ArgumentParser:
    parser = _Parser(prog="hlmnn", description="Nearest-neighbor classifiers with learned metrics.")
    parser.add_argument("--version", action="version", version=f"hlmnn {__version__}")
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(
        name: str, run: Callable[[argparse.Namespace], None], purpose: str
    ) -> argparse.ArgumentParser:
        subparser = subparsers.add_parser(name, help=purpose, description=purpose)
        subparser.set_defaults(run=run)
        return subparser

    add_command("demo", demo.run_demo, "compare kNN, LMNN and HLMNN on generated data")
    _add_evaluate_arguments(
        add_command("evaluate", evaluate.run_evaluate, "cross-validate methods on a file")
    )
    _add_fit_arguments(add_command("fit", fit.run_fit, "fit a model and save it"))
    _add_predict_arguments(
        add_command("predict", predict.run_predict, "print a label for each row of a file")
    )
    export.add_export_arguments(
        add_command("export", export.run_export, "write a model as one C header")
    )
    command = add_command("info", info.run_info, "show the back end, or describe a model")
    command.add_argument("model", nargs="?", metavar="MODEL")

    command = add_command(
        "vendor", vendor.run_vendor, "write a self-contained copy of this package"
    )
    command.add_argument("destination", metavar="DEST", help="the new package's directory")
    command.add_argument("--numpy-only", action="store_true", help="omit the C kernels")
    add_command("build", vendor.run_build, "compile this copy's C kernels in place")
    return parser


def _add_evaluate_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--methods",
        nargs="+",
        default=["knn", "lmnn", "hlmnn"],
        metavar="NAME",
        help=f"any of {', '.join(METHODS)} (default: knn lmnn hlmnn)",
    )
    parser.add_argument("--folds", type=int, default=5, help="(default: 5)")
    parser.add_argument("--seed", type=int, default=0, help="for the folds (default: 0)")
    parser.add_argument("--test", metavar="FILE", help="test on this file instead of on folds")
    parser.add_argument("--json", action="store_true", help="print JSON")
    _add_training_arguments(parser)


def _add_fit_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-o", "--output", required=True, metavar="MODEL", help="the file to write")
    parser.add_argument("--force", action="store_true", help="replace a file that is not a model")
    parser.add_argument(
        "--method", type=str.lower, choices=METHODS, default="hlmnn", help="(default: hlmnn)"
    )
    parser.add_argument("-v", "--verbose", action="store_true", help="log the fit's progress")
    _add_training_arguments(parser)


def _add_predict_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL")
    parser.add_argument("--proba", action="store_true", help="print probabilities, as CSV")
    parser.add_argument(
        "--reject",
        nargs="?",
        type=float,
        const=predict.DEFAULT_NOVELTY_THRESHOLD,
        metavar="NOVELTY",
        help=f"print {predict.REJECTED_LABEL} for a row whose novelty is above this "
        "(default: %(const)s, which rejects 1 ordinary row in 20)",
    )
    _add_file_arguments(parser, {"--drop": "columns to leave out"})


def _add_training_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("-k", "--neighbors", type=int, default=3, metavar="K", help="(default: 3)")
    parser.add_argument(
        "--class-weight", choices=["balanced"], help="give every class the same total weight"
    )
    parser.add_argument(
        "--max-bytes",
        type=int,
        metavar="N",
        help="the method compact's limit on its exported constants (default: 16384)",
    )
    column_lists = {
        "--drop": "columns to leave out",
        "--keep": "features that only resemble identifiers or leaks of the label",
        "--categorical": "columns whose numbers are category codes",
    }
    columns = _add_file_arguments(parser, column_lists)
    columns.add_argument("--label", metavar="COL", help="the class labels (default: infer)")
    columns.add_argument(
        "--group",
        metavar="COL",
        help="not a feature: evaluate keeps the rows with the same value in one fold",
    )
    columns.add_argument(
        "--label-case",
        choices=["keep", "ignore"],
        help="whether labels or categories that differ only in letter case are distinct",
    )


def _add_file_arguments(
    parser: argparse.ArgumentParser, column_lists: dict[str, str]
) -> argparse._ArgumentGroup:
    """Return the group of the column arguments."""
    parser.add_argument(
        "file", metavar="FILE", help="delimited text, ARFF, LIBSVM, .npz, or - for standard input"
    )
    columns = parser.add_argument_group("columns", "COL is a name, or a number from 1.")
    for flag, purpose in column_lists.items():
        columns.add_argument(
            flag, nargs="+", action="extend", default=[], metavar="COL", help=purpose
        )
    text = parser.add_argument_group("text files")
    text.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns (default: infer)",
    )
    text.add_argument(
        "--decimal",
        choices=[".", ","],
        metavar="MARK",
        help="the decimal mark, . or , (default: infer)",
    )
    text.add_argument(
        "--missing",
        nargs="+",
        action="extend",
        metavar="TOKEN",
        help="the cells that denote a missing value (default: NA, ?, NaN and others)",
    )
    text.add_argument("--encoding", default="utf-8", help="(default: utf-8)")
    return columns
