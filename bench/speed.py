"""Times hlmnn and its peers. docs/speed.md gives the method and the current figures."""

import argparse
import json
import shutil
from fnmatch import fnmatchcase
from pathlib import Path

import data
from harness import machine, speedups
from harness.cases import CASES, QUICK_CASES
from harness.runner import RunConfig, run_case


def select_cases(patterns):
    """Return the names that start with one of the glob `patterns`, in definition order."""
    selected_names = set()
    for pattern in patterns:
        if not (names := [name for name in CASES if fnmatchcase(name, f"{pattern}*")]):
            raise SystemExit(f"No case starts with {pattern!r}. See --list.")
        selected_names.update(names)
    return [name for name in CASES if name in selected_names]


def parse_arguments():
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("cases", nargs="*", help="name prefixes, with * and ? (default: all but the sweeps)")
    add("--list", action="store_true", help="print the cases and their implementations, and exit")
    add("--quick", action="store_true", help="a few cases, in about a minute")
    add("--only", nargs="*", metavar="TEXT", help="besides hlmnn, run only names that contain TEXT")
    add("--without", nargs="+", default=[], metavar="TEXT", help="skip names that contain TEXT")
    add("--peer-python", metavar="PATH", help="interpreter for the peers that this one lacks")
    add("--checkout", type=Path, metavar="DIRECTORY", help="also time this built checkout of hlmnn")
    add("--clock", choices=["wall", "cpu"], default="wall", help="(default: wall)")
    add("--seconds", type=float, default=1, help="minimum total time of the repeats (default: 1)")
    add("--cap", type=float, default=120, help="timeout of one run in seconds (default: 120)")
    add("--json", type=Path, metavar="FILE", help="write all measurements")
    add("--chart", type=Path, metavar="FILE", help="draw the speedups")
    options = parser.parse_args()
    if options.checkout and not (options.checkout / "hlmnn" / "__init__.py").is_file():
        parser.error(f"--checkout: {options.checkout} does not contain hlmnn/__init__.py")
    if options.peer_python and not shutil.which(options.peer_python):
        parser.error(f"--peer-python: {options.peer_python} is not an executable")
    return options


def main():
    options = parse_arguments()
    case_names = select_cases(options.cases + (QUICK_CASES if options.quick else []))
    if options.list:
        for name in case_names or CASES:
            print(f"{name:24}", "; ".join(CASES[name].implementations))
        return
    config = RunConfig(
        min_seconds=options.seconds,
        run_timeout=options.cap,
        clock=options.clock,
        included_names=options.only,
        excluded_names=options.without,
        peer_python=options.peer_python,
        checkout=options.checkout,
    )
    machine_info = machine.describe_machine()
    machine_info["data"] = "real" if data.has_data_directory() else "generated"
    machine_info["clock"] = options.clock
    if options.peer_python:
        machine_info["peer_python_versions"] = machine.read_versions(options.peer_python)
    if options.checkout:
        machine_info["checkout"] = str(options.checkout)
    print(*(f"{key}: {value}" for key, value in machine_info.items()), "", sep="\n")

    results = {}
    for name in case_names or [name for name in CASES if not name.startswith("sweep")]:
        results[name] = run_case(name, config, machine_info)
        speedups.print_case(name, results[name])
        if options.json:  # after every case, so that an interrupted run keeps its results
            report = {"machine": machine_info, "cases": results}
            options.json.write_text(json.dumps(report, indent=1))
    speedups.print_geometric_means(results)
    if options.chart:
        speedups.draw_chart(results, options.chart)


if __name__ == "__main__":
    main()
