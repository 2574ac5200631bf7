"""The package's imports are relative, follow the layer order, and need only NumPy and cffi."""

import ast
import subprocess
import sys
from importlib.util import resolve_name
from pathlib import Path

import hlmnn

PACKAGE_DIRECTORY = Path(hlmnn.__file__).parent
# The layers that each layer may import, besides itself and _types. A module belongs to the longest
# key that is a prefix of its name.
SEARCH = {"_search", "_kernels"}
COMMON = {"_algorithms.common", "_validation", *SEARCH}
ALGORITHMS = {
    "_algorithms.hierarchy",
    "_algorithms.metric",
    "_algorithms.decision",
    "_algorithms.clustering",
    "_algorithms.compact",
    *COMMON,
}
ALLOWED_IMPORTS = {
    "_types": set(),
    "_npz": set(),
    "_kernels": set(),
    "_search": {"_kernels"},
    "_validation": SEARCH,
    "_algorithms": set(),
    "_algorithms.common": COMMON,
    "_algorithms.clustering": COMMON,
    "_algorithms.compact": {"_algorithms.decision", *COMMON},
    "_algorithms.decision": COMMON,
    "_algorithms.metric": COMMON,
    "_algorithms.hierarchy": {"_algorithms.metric", "_algorithms.decision", *COMMON},
    "_preprocessing": COMMON,
    "_functions": ALGORITHMS,
    "_estimators": {"_preprocessing", *ALGORITHMS},
    "_tables": {"_validation", "_npz", "_kernels"},
    "_plotting": {"_estimators", *ALGORITHMS} - SEARCH,
    "_persistence": {"_tables", "_estimators", "_validation", "_npz"},
    "_export": {"_estimators", "_preprocessing", "_npz", *ALGORITHMS},
}
ALLOWED_IMPORTS["_cli"] = {*ALLOWED_IMPORTS, "__init__"}
ALLOWED_IMPORTS["__init__"] = ALLOWED_IMPORTS["__main__"] = set(ALLOWED_IMPORTS)


def get_layer(module):
    """Return the layer of a dotted name relative to the package, or None if it has none."""
    if module in {"__version__", *hlmnn.__all__}:
        return "__init__"
    layers = [layer for layer in ALLOWED_IMPORTS if f"{module}.".startswith(f"{layer}.")]
    return max(layers, key=len, default=None)


def find_imports(path):
    """Yield (is_relative, absolute name) for each import, including lazy and nested ones."""
    package = ".".join(["hlmnn", *path.relative_to(PACKAGE_DIRECTORY).parent.parts])
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, ast.Import):
            yield from ((False, alias.name) for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from ((node.level > 0, f"{module}.{alias.name}") for alias in node.names)


def test_imports_are_relative_and_follow_layer_order():
    paths, violations = sorted(PACKAGE_DIRECTORY.rglob("*.py")), []
    assert paths
    for path in paths:
        module = ".".join(path.relative_to(PACKAGE_DIRECTORY).with_suffix("").parts)
        layer = get_layer(module)
        assert layer, f"{module} has no entry in ALLOWED_IMPORTS"
        allowed_layers = {layer, "_types", *ALLOWED_IMPORTS[layer]}
        for is_relative, name in find_imports(path):
            package, _, target = name.partition(".")
            if package == "hlmnn" and not (is_relative and get_layer(target) in allowed_layers):
                violations.append(f"{module} imports {name}")
    assert not violations, "\n".join(violations)


def test_fit_imports_no_optional_dependency():
    script = """
import sys
from hlmnn import *
HLMNN().fit([[0], [1], [5], [6]], list("aabb")).transform([[2]])
assert not {"sklearn", "scipy", "pandas", "matplotlib", "setuptools"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
