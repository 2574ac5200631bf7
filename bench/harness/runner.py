"""Runs a case's trials in subprocesses, and checks and compares their results.

A result is a dict of measurements. It has "seconds", or else a "status" that gives the cause.
"is_lower_bound" marks a run that was stopped after that many seconds.
"""

import json
import os
import queue
import subprocess
import sys
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import hlmnn

from . import machine
from .case import NUMPY_VARIANT, PRIMARY, is_peer
from .cases import CASES

BENCH_DIRECTORY = Path(__file__).resolve().parents[1]
CHECKOUT = "hlmnn checkout"
SETUP_TIMEOUT_SECONDS = 600  # for everything but the first run
# A peer is stopped once it has run this much longer than the fastest peer so far.
PEER_TIMEOUT_FACTOR, PEER_TIMEOUT_MARGIN_SECONDS = 1.2, 1.0


@dataclass(frozen=True)
class RunConfig:
    """The options of bench/speed.py that affect a trial."""

    min_seconds: float
    run_timeout: float
    clock: str
    included_names: list[str] | None
    excluded_names: list[str]
    peer_python: str | None
    checkout: Path | None

    def is_selected(self, name):
        if any(text in name for text in self.excluded_names):
            return False
        return self.included_names is None or any(text in name for text in self.included_names)


def run_trial(command, environment, run_timeout):
    """Return the trial's measurements, or only "is_lower_bound" if its first run times out."""
    measurements, lines = {}, queue.Queue()
    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, env=environment) as process,
    ):

        def read_lines():
            for line in process.stdout:
                lines.put(line)
            lines.put(None)

        reader = threading.Thread(target=read_lines)
        reader.start()
        is_first_run = False
        try:
            while line := lines.get(timeout=run_timeout if is_first_run else SETUP_TIMEOUT_SECONDS):
                measurements = json.loads(line)
                is_first_run = measurements.pop("is_first_run", False)
        except queue.Empty:
            return {"is_lower_bound": True} if is_first_run else {"status": "timed out"}
        finally:
            process.kill()
            reader.join()
        log.seek(0)
        last_line = (log.read().strip().splitlines() or ["killed"])[-1]
        return measurements or {"status": f"failed: {last_line:.100}"}


def create_environment(name, config):
    paths = [
        config.checkout if name == CHECKOUT else None,
        BENCH_DIRECTORY,
        os.getenv("PYTHONPATH"),
    ]
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(str(path) for path in paths if path),
        # Required explicitly, so that a checkout without its extension fails and is not timed.
        "HLMNN_BACKEND": hlmnn.backend_info()["backend"],
    }
    if name == NUMPY_VARIANT:
        environment |= {"HLMNN_BACKEND": "numpy", "HLMNN_ISA": ""}
    return environment


def measure_implementation(case_name, name, split_path, run_timeout, config):
    arguments = ["-P", "-m", "harness.trial", case_name, PRIMARY if name == CHECKOUT else name]
    arguments += [split_path, config.clock, str(config.min_seconds)]
    environment = create_environment(name, config)
    result = run_trial([sys.executable, *arguments], environment, run_timeout)
    if config.peer_python and is_peer(name) and result.get("status", "").startswith("missing"):
        result = run_trial([config.peer_python, *arguments], environment, run_timeout)
        result["python"] = config.peer_python
    if not result.get("is_lower_bound"):
        return result
    # Elapsed time is no lower bound on CPU time.
    return result | {"seconds": run_timeout} if config.clock == "wall" else {"status": "timed out"}


def get_run_timeout(name, results, config):
    """Return the timeout of the first run. A peer slower than another cannot change the speedup."""
    fastest_peer = find_fastest_peer(results)
    if not (is_peer(name) and fastest_peer and config.clock == "wall"):
        return config.run_timeout
    peer_timeout = PEER_TIMEOUT_FACTOR * fastest_peer["seconds"] + PEER_TIMEOUT_MARGIN_SECONDS
    return min(config.run_timeout, peer_timeout)


def evaluate_metric(result, case, split):
    """Add the test error of a peer's matrix, and the LMNN objective without shrinkage."""
    L, X, y = np.array(result.pop("components")), split.X_train, split.y_train
    if "error" not in result:
        model = hlmnn.KNN(case.k, projection=L).fit(X, y)
        result["error"] = 100 * (1 - model.score(split.X_test, split.y_test))
    if case.output == "lmnn":
        targets = hlmnn.target_neighbors(X, y, case.k)
        result["objective"] = hlmnn.lmnn_objective(X, y, L.T @ L, targets)[0]


def run_case(case_name, config, machine_info):
    """Return the result of each selected implementation, by name."""
    case, results = CASES[case_name], {}
    names = [name for name in case.implementations if name != PRIMARY and config.is_selected(name)]
    split = case.load_split()
    with tempfile.TemporaryDirectory() as directory:
        split_path = os.path.join(directory, "split.npz")
        np.savez(split_path, **split._asdict())
        for name in [PRIMARY, *([CHECKOUT] if config.checkout else []), *names]:
            run_timeout = get_run_timeout(name, results, config)
            results[name] = measure_implementation(case_name, name, split_path, run_timeout, config)
            if not has_matching_output(results[name], results[PRIMARY]):
                results[name] = {"status": "output differs from hlmnn's; time not counted"}
    for result in results.values():
        result.pop("values", None)
        if "components" in result:
            try:
                evaluate_metric(result, case, split)
            except ValueError as error:  # such as a matrix with NaN
                result.clear()
                result["status"] = f"invalid metric: {error!s:.100}"
    if case.hardware_limit and config.clock == "wall" and "repeats" in results[PRIMARY]:
        min_seconds = machine.compute_min_seconds(machine_info, case.hardware_limit, split)
        results[PRIMARY]["fraction_of_limit"] = min_seconds / results[PRIMARY]["seconds"]
    return results


def has_matching_output(result, reference):
    """Compare the sampled values with a tolerance that admits peers that compute in float32."""
    if "values" not in result or "values" not in reference:
        return True
    actual, expected = result["values"], reference["values"]
    tolerance = np.abs(expected).mean() / 100
    return len(actual) == len(expected) and np.allclose(actual, expected, 1e-3, tolerance)


def find_fastest_peer(results):
    """Return the result of the fastest peer, or None if no peer has a time."""
    peers = [result for name, result in results.items() if is_peer(name) and "seconds" in result]
    return min(peers, key=lambda result: result["seconds"], default=None)
