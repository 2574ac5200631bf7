"""The benchmark scripts run and report correctly. No time is asserted."""

import json
import os
import shlex
import subprocess
import sys

import pytest
import speed
from harness import runner, speedups

# A stand-in for another checkout of hlmnn.
FAKE_SEARCH_MODULE = """
from sklearn.neighbors import NearestNeighbors
def KNN(k):
    return NearestNeighbors(n_neighbors=k)
"""
SEARCH_CASE = "sweep-kneighbors/features=2"


def run_script(script, *arguments, **variables):
    command = [sys.executable, runner.BENCH_DIRECTORY / script, *arguments]
    result = subprocess.run(command, env=os.environ | variables, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def write_module(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(source)


def create_config(**overrides):
    defaults = {"min_seconds": 0, "run_timeout": 60, "clock": "wall", "included_names": []}
    defaults |= {"excluded_names": [], "peer_python": None, "checkout": None}
    return runner.RunConfig(**defaults | overrides)


@pytest.fixture
def module_directory(tmp_path, monkeypatch):
    """A directory whose modules shadow the installed ones in subprocesses."""
    directory = tmp_path / "modules"
    paths = [str(directory), *filter(None, [os.getenv("PYTHONPATH")])]
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join(paths))
    return directory


def test_speed_script_reports_generated_data_and_missing_peer(tmp_path, module_directory):
    write_module(module_directory / "faiss.py", "raise ModuleNotFoundError(name='faiss')")
    arguments = ["knn/letters", "--seconds", "0", "--without", "sklearnex"]
    arguments += ["--json", tmp_path / "out.json", "--chart", tmp_path / "out.png"]
    stdout = run_script("speed.py", *arguments, HLMNN_DATA=str(tmp_path))
    report = json.loads((tmp_path / "out.json").read_text())
    results = report["cases"]["knn/letters"]
    assert report["machine"]["data"] == "generated"
    assert list(results) == ["hlmnn", "faiss", "scikit-learn"]
    assert "missing (faiss)" in stdout
    assert results["hlmnn"]["repeats"] == 3
    assert "seconds" in results["scikit-learn"]
    assert (tmp_path / "out.png").stat().st_size > 0


def test_missing_peer_runs_under_interpreter_without_hlmnn(tmp_path, module_directory):
    write_module(module_directory / "mlpack.py", "raise ModuleNotFoundError(name='mlpack')")
    peer_directory, python = tmp_path / "peer", tmp_path / "python"
    write_module(peer_directory / "hlmnn.py", "raise ModuleNotFoundError(name='hlmnn')")
    source = "import numpy\ndef lmnn(**_): return {'output': numpy.zeros((4, 4))}"
    write_module(peer_directory / "mlpack.py", source)
    python.write_text(
        f'#!/bin/sh\nPYTHONPATH={shlex.quote(str(peer_directory))}:"$PYTHONPATH" '
        f'exec {shlex.quote(sys.executable)} "$@"'
    )
    python.chmod(0o755)
    config = create_config(included_names=["mlpack"], peer_python=str(python))
    result = runner.run_case("lmnn/iris", config, {})["mlpack"]
    assert result["python"] == str(python)
    # With L = 0, each of about 105 * 3 * 70 triplets costs 1.
    assert result["objective"] == pytest.approx(105 * 3 * 70, rel=0.02)


@pytest.mark.parametrize("is_correct", [True, False])
def test_checkout_is_imported_and_timed_only_if_output_matches(tmp_path, is_correct):
    source = FAKE_SEARCH_MODULE if is_correct else FAKE_SEARCH_MODULE.replace("=k", "=k, p=np.inf")
    write_module(tmp_path / "hlmnn" / "__init__.py", "import numpy as np" + source)
    results = runner.run_case(SEARCH_CASE, create_config(checkout=tmp_path), {})
    assert ("output differs" in results[runner.CHECKOUT].get("status", "")) != is_correct
    assert list(speedups.compute_speedups(results)) == ["the checkout"] * is_correct


def test_timeout_gives_lower_bound(module_directory):
    write_module(module_directory / "mlpack.py", "import time\ndef lmnn(**_): time.sleep(600)")
    config = create_config(included_names=["mlpack"], run_timeout=0.1)
    result = runner.run_case("lmnn/iris", config, {})["mlpack"]
    assert result == {"seconds": 0.1, "is_lower_bound": True}


def test_speedups_use_fastest_peer_and_exclude_variants(capsys):
    results = {
        "hlmnn": {"seconds": 2, "repeats": 3},
        "hlmnn 1 thread": {"seconds": 3},
        runner.CHECKOUT: {"seconds": 4},
        "slow": {"seconds": 80},
        "fast": {"seconds": 16},
        "absent": {"status": "missing (absent)"},
    }
    assert speedups.compute_speedups(results) == {
        "the fastest peer": (8, False),
        "the checkout": (2, False),
    }
    stopped = {"hlmnn": results["hlmnn"], "slow": {"seconds": 4, "is_lower_bound": True}}
    speedups.print_geometric_means({"group/a": results, "group/b": stopped})
    assert capsys.readouterr().out == "group, geometric mean of 2 cases: >4.00x the fastest peer\n"


def test_output_comparison_tolerates_only_rounding():
    assert runner.has_matching_output({"values": [1.0, 2.0001]}, {"values": [1.0, 2.0]})
    assert not runner.has_matching_output({"values": [1.0, 2.1]}, {"values": [1.0, 2.0]})
    assert not runner.has_matching_output({"values": [1.0]}, {"values": [1.0, 1.0]})


def test_cases_are_selected_by_prefix_or_glob():
    assert speed.select_cases(["knn/l", "lmnn/*ris", "lmnn/iris"]) == ["lmnn/iris", "knn/letters"]
    with pytest.raises(SystemExit, match="No case starts with 'iris'"):
        speed.select_cases(["iris"])


@pytest.mark.needs_data
def test_accuracy_script_prints_each_table():
    options = "--sets wine autos --splits 1 --lightgbm --suites tables numeric family prototypes"
    stdout = run_script("accuracy.py", *options.split())
    assert stdout.count("| wine") == 5
    assert stdout.count("| autos") == 3


@pytest.mark.needs_data
def test_paper_script_prints_errors_and_times():
    assert run_script("paper.py", "--splits", "1").count("| balance") == 2
