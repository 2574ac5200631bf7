"""Importing the package."""

import compileall
import importlib
import subprocess
import sys
from functools import partial

import data

from ..case import Case


def prepare_import(statement, split, k):
    """Time a new interpreter that imports NumPy and runs `statement`, with cached bytecode."""
    compileall.compile_dir(importlib.import_module("hlmnn").__path__[0], quiet=1)
    command = [sys.executable, "-P", "-c", f"import numpy; {statement}"]
    return partial(subprocess.run, command, check=True)


def generate_cases():
    imports = {
        "hlmnn": partial(prepare_import, "import hlmnn"),
        "hlmnn, every name": partial(prepare_import, "from hlmnn import *"),
        "NumPy": partial(prepare_import, ""),
    }
    yield "import/hlmnn", Case(partial(data.make_uniform, 1, 1, 1), imports, None)
