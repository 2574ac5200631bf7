"""The `hlmnn` command's entry point, which turns a user's error into one line and a status."""

import io
import os
import sys
import warnings
from collections.abc import Sequence

from .._tables.diagnostics import TableError
from .arguments import create_parser
from .console import format_flag, print_diagnostic


def main(argv: Sequence[str] | None = None) -> int:
    arguments = create_parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # whatever the locale
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: print_diagnostic(f"warning: {message}")
            arguments.run(arguments)
        sys.stdout.flush()
    except BrokenPipeError:  # as under `| head`; otherwise the flush at exit fails again
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        if argv is None:  # a normal exit would wait for a running LAPACK call
            sys.stderr.flush()
            os._exit(130)
        return 130
    except (ValueError, OSError, MemoryError, ImportError) as error:
        print_diagnostic(f"error: {_format_error(error)}")
        return 1
    return 0


def _format_error(error: Exception) -> str:
    if isinstance(error, TableError):
        return error.diagnostic.format(format_flag)
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    return str(error)
