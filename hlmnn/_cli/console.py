"""Writing to the terminal: results on stdout, and everything else on stderr."""

import shlex
import sys
from collections.abc import Sequence

MAX_LISTED_VALUES = 40


def print_diagnostic(message: str) -> None:
    """On one line. Control characters from a data file are escaped, so they cannot act."""
    line = " ".join(message.splitlines())
    escaped = "".join(char if char.isprintable() else ascii(char)[1:-1] for char in line)
    print("hlmnn:", escaped, file=sys.stderr, flush=True)


def print_table(rows: Sequence[Sequence[str]]) -> None:
    """The first column is aligned left, and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows)]
    for first, *others in rows:
        print(first.ljust(widths[0]), *map(str.rjust, others, widths[1:]), sep="  ")


def format_flag(parameter: str, value: object) -> str:
    """The command-line form of a keyword argument of `read_table`."""
    flag = parameter.replace("_", "-")
    if value is False:
        return f"--no-{flag}"
    values = [] if value is True or value is ... else [value]
    if isinstance(value, list):
        values = [*value[:MAX_LISTED_VALUES], *["..."] * (len(value) > MAX_LISTED_VALUES)]
    return shlex.join([f"--{flag}", *map(str, values)])
