"""The machine's description, package versions and hardware limits."""

import json
import platform
import re
import subprocess
import sys
import timeit
from pathlib import Path

import numpy as np

import hlmnn

PACKAGES = [
    "numpy",
    "scipy",
    "scikit-learn",
    "scikit-learn-intelex",
    "pylmnn",
    "metric-learn",
    "mlpack",
    "pykdtree",
    "faiss-cpu",
]
VERSIONS_SCRIPT = """
import importlib.metadata, json, platform
versions = {d.name.lower(): d.version for d in importlib.metadata.distributions() if d.name}
print(json.dumps(versions | {"python": platform.python_version()}))
"""


def read_versions(python):
    """Return the versions of the interpreter `python` and of the PACKAGES installed in it."""
    versions = json.loads(subprocess.check_output([python, "-c", VERSIONS_SCRIPT]))
    return {name: versions[name] for name in ["python", *PACKAGES] if name in versions}


def measure_min_seconds(function):
    return min(timeit.repeat(function, number=1, repeat=7))


def describe_machine():
    path = Path("/proc/cpuinfo")
    cpu_match = re.search(r"model name\s*: (.*)", path.read_text()) if path.exists() else None
    left, right = np.ones((2, 2048, 2048), np.float32)
    product_seconds = measure_min_seconds(lambda: left @ right)
    fill_seconds = measure_min_seconds(lambda: np.full(2**24, 2.0))
    return {
        "cpu": cpu_match[1] if cpu_match else platform.machine(),
        **hlmnn.backend_info(),
        "versions": {"hlmnn": hlmnn.__version__, **read_versions(sys.executable)},
        "float32_gflops": round(2 * 2048**3 / product_seconds / 1e9, 1),
        "fill_gb_per_second": round(2**27 / fill_seconds / 1e9, 2),
    }


def compute_min_seconds(machine_info, hardware_limit, split):
    """Return NumPy's time for all float32 dot products, or for filling the float64 result."""
    n_pairs = len(split.X_train) * len(split.X_test)
    if hardware_limit == "product":
        return 2 * n_pairs * split.X_train.shape[1] / machine_info["float32_gflops"] / 1e9
    return 8 * n_pairs / machine_info["fill_gb_per_second"] / 1e9
