"""Times one implementation on one case, in its own process, and reports JSON lines on stdout."""

import json
import os
import re
import resource
import statistics
import sys
import time
import warnings
from pathlib import Path

import numpy as np
from data import Split

from .cases import CASES

MAX_WARMUP_SECONDS = 2.0  # a longer first run is a measurement, not a warm-up
MIN_REPEATS = 3
MAX_COMPARED_VALUES = 2000


def read_cpu_time():
    """Return the CPU seconds of all threads and of finished child processes."""
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


CLOCKS = {"wall": time.perf_counter, "cpu": read_cpu_time}


def read_peak_megabytes():
    """Return the peak RSS, or None without /proc. ru_maxrss would include the parent's peak."""
    status_path = Path("/proc/self/status")
    if not status_path.exists():
        return None
    return int(re.search(r"VmHWM:\s*(\d+)", status_path.read_text())[1]) * 1024 / 1e6


def time_call(function, read_clock):
    start = read_clock()
    result = function()
    return read_clock() - start, result


def summarize_output(output, result, split):
    """Return what the runner needs to compare `result` with other implementations' results."""
    if output == "values":
        return {"values": result.ravel()[:: result.size // MAX_COMPARED_VALUES + 1].tolist()}
    if output == "labels":
        return {"error": 100 * float(np.mean(result != split.y_test[: len(result)]))}
    if output is None:
        return {}
    # The runner evaluates a peer's matrix, since this interpreter may lack hlmnn.
    summary = {"components": getattr(result, "components_", result).tolist()}
    if hasattr(result, "predict"):
        summary["error"] = 100 * (1 - result.score(split.X_test, split.y_test))
    if hasattr(result, "lower_bound_"):
        summary["gap"] = 100 * (result.objective_ - result.lower_bound_) / max(result.objective_, 1)
        summary["steps"] = int(result.n_iter_)
    return summary


def main(case_name, implementation_name, split_path, clock_name, min_seconds):
    report_file = os.fdopen(os.dup(1), "w", buffering=1)
    os.dup2(2, 1)  # some peers print to stdout
    warnings.simplefilter("ignore")

    def report(**measurements):
        print(json.dumps(measurements), file=report_file)

    case, read_clock = CASES[case_name], CLOCKS[clock_name]
    with np.load(split_path) as arrays:
        split = Split(**arrays)
    try:
        function = case.implementations[implementation_name](split, case.k)
    except ModuleNotFoundError as error:
        report(status=f"missing ({error.name})")
        return
    report(is_first_run=True)
    first_seconds, result = time_call(function, read_clock)
    report(is_first_run=False)
    times, min_repeats = (
        ([first_seconds], 1) if first_seconds > MAX_WARMUP_SECONDS else ([], MIN_REPEATS)
    )
    remaining_seconds = float(min_seconds) - sum(times)
    while remaining_seconds > 0 or len(times) < min_repeats:
        del result  # so that the peak memory is that of one run
        seconds, result = time_call(function, read_clock)
        times.append(seconds)
        remaining_seconds -= seconds
    report(
        seconds=statistics.median(times),
        repeats=len(times),
        megabytes=read_peak_megabytes(),
        **summarize_output(case.output, result, split),
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
