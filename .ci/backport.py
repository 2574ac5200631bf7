"""Rewrite a temporary copy of the sources, in place, for Debian's Python 3.13.

Debian has no Python 3.15 with NumPy for the architectures that .ci/emulated tests.
Usage: python .ci/backport.py DIRECTORY ...
"""

import ast
import sys
from pathlib import Path


def backport_statement(statement):
    """Make a lazy import eager. It may then fail: its module can be optional, or form a cycle."""
    if not getattr(statement, "is_lazy", False):
        return ast.unparse(statement)
    statement.is_lazy = False
    return f"try: {ast.unparse(statement)}\nexcept ImportError: pass"


for directory in sys.argv[1:]:
    for path in Path(directory).rglob("*.py"):
        statements = map(backport_statement, ast.parse(path.read_text()).body)
        path.write_text("\n".join(["from __future__ import annotations", *statements]))
