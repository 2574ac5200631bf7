"""Markers, options and the fixtures that select a back end and a thread count."""

import os
import signal

import data
import pytest
from hypothesis import HealthCheck, settings

import hlmnn
from hlmnn import _kernels
from hlmnn._kernels import native, threads

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")
# A shell's background job ignores SIGINT, which the interrupt tests send.
signal.signal(signal.SIGINT, signal.default_int_handler)
os.environ["MPLBACKEND"] = "Agg"
# Unless HLMNN_BACKEND is numpy, a missing extension must fail the tests, not fall back.
os.environ.setdefault("HLMNN_BACKEND", "c")

USES_C_BACKEND = os.environ["HLMNN_BACKEND"] == "c"
BACKEND_NAMES = [*(native.get_supported_instruction_sets() if USES_C_BACKEND else []), "numpy"]


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail if any test is skipped")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_data: reads the directory HLMNN_DATA")
    config.addinivalue_line("markers", "needs_c: tests the C kernels themselves")


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_data") and not data.has_data_directory():
        pytest.skip(f"no data sets in {data.DATA_DIRECTORY}; set HLMNN_DATA")
    if item.get_closest_marker("needs_c") and not USES_C_BACKEND:
        pytest.skip("HLMNN_BACKEND is numpy")


def pytest_sessionfinish(session):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    if session.config.getoption("--no-skips") and reporter.stats.get("skipped"):
        session.exitstatus = pytest.ExitCode.TESTS_FAILED


def clear_backend_cache():
    _kernels.get_backend.cache_clear()
    native.get_native_kernels.cache_clear()


@pytest.fixture
def set_backend_variables(monkeypatch):
    """A function that sets environment variables and makes hlmnn read them again."""

    def set_variables(**variables):
        for name, value in variables.items():
            monkeypatch.setenv(name, value)
        clear_backend_cache()

    yield set_variables
    clear_backend_cache()


@pytest.fixture
def select_backend(set_backend_variables):
    """A function that selects an instruction set by name, or "numpy"."""

    def select(name):
        backend, isa = ("numpy", "") if name == "numpy" else ("c", name)
        set_backend_variables(HLMNN_BACKEND=backend, HLMNN_ISA=isa)
        assert (hlmnn.backend_info()["isa"] or "numpy") == name

    return select


@pytest.fixture
def backend_names():
    """Every argument that `select_backend` accepts on this CPU."""
    return BACKEND_NAMES


@pytest.fixture(params=BACKEND_NAMES)
def kernels(request, select_backend):
    """Run the test on each instruction set and on NumPy, and return the back end."""
    select_backend(request.param)
    return _kernels.get_backend()


@pytest.fixture(params=sorted({BACKEND_NAMES[0], "numpy"}))
def backends(request, select_backend):
    """Run the test on the fastest instruction set and on NumPy."""
    select_backend(request.param)


@pytest.fixture
def parallelize_small_jobs(monkeypatch):
    """A function after whose call every kernel job is split into chunks, however small."""

    def parallelize():
        monkeypatch.setattr(threads, "MIN_PARALLEL_JOB_NS", 1)
        monkeypatch.setattr(threads, "MIN_CHUNK_NS", 1)

    return parallelize


@pytest.fixture(params=[1, 3])
def n_threads(request, parallelize_small_jobs):
    """Run the test on one thread, and on three with small jobs split into chunks."""
    if request.param > 1:
        parallelize_small_jobs()
    return request.param
