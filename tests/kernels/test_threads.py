"""The thread count, and running a kernel over row ranges."""

import _thread
import os
import signal
import threading
import time

import pytest

import hlmnn
from hlmnn._kernels import threads

N_CPUS = os.process_cpu_count()


@pytest.mark.parametrize(
    ("n_threads", "hlmnn_setting", "omp_setting", "expected"),
    [
        (None, "", "", N_CPUS),
        (None, "5", "", 5),
        (None, "5", "1", 5),
        (None, "", "7", 7),
        (None, "", "7,2", 7),
        (None, "", "0", N_CPUS),
        (None, "", "auto", N_CPUS),
        (9, "5", "1", 9),
        (-1, "1000", "1000", N_CPUS),
    ],
)
def test_thread_count_precedence(monkeypatch, n_threads, hlmnn_setting, omp_setting, expected):
    monkeypatch.setenv("HLMNN_NUM_THREADS", hlmnn_setting)
    monkeypatch.setenv("OMP_NUM_THREADS", omp_setting)
    assert threads.resolve_thread_count(n_threads) == expected
    if n_threads is None:
        assert hlmnn.backend_info()["threads"] == expected


def test_each_range_runs_once_and_results_are_in_order():
    def record_range(start, stop):
        calls.append(start)
        time.sleep(0)  # releases the GIL
        return range(start, stop)

    calls = []
    ranges = threads.map_row_ranges(record_range, 6001, threads.MAX_CHUNK_NS, 4, alignment=3)
    assert sorted(calls) == list(range(0, 6001, 3))
    assert [index for indices in ranges for index in indices] == list(range(6001))


def test_job_runs_inline_if_threads_cannot_start(monkeypatch):
    def raise_thread_error(*_):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(_thread, "start_new_thread", raise_thread_error)
    assert sum(threads.map_row_ranges(lambda start, stop: stop - start, 1000, 1e5, 4)) == 1000


def test_worker_exception_propagates_to_caller():
    def fail_in_worker(start, stop):
        time.sleep(0.002)
        if threading.get_ident() != caller_id:
            raise MemoryError("in a worker")

    caller_id = threading.get_ident()
    with pytest.raises(MemoryError, match="in a worker"):
        threads.map_row_ranges(fail_in_worker, 1000, 1e7, 4)


@pytest.mark.parametrize("total_ns", [0, 1e9])
def test_pipeline_consumes_every_batch_in_order(monkeypatch, total_ns):
    monkeypatch.setenv("HLMNN_NUM_THREADS", "2")
    batches, consumed = iter([[index] for index in range(200)]), []
    threads.run_pipeline(lambda: next(batches, []), consumed.extend, total_ns)
    assert consumed == list(range(200))


def test_interrupt_waits_for_the_running_kernel():
    has_worker_started, events = threading.Event(), []

    def kernel(start, stop):
        if threading.current_thread() is threading.main_thread():
            has_worker_started.wait(20)
            return
        has_worker_started.set()
        time.sleep(0.1)  # until the main thread has no range left
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
        time.sleep(0.1)
        events.append("returned")

    with pytest.raises(KeyboardInterrupt):
        threads.map_row_ranges(kernel, 2, 1e9, 2)
    assert events == ["returned"]
