"""Tasks in worker threads: their order, errors and Ctrl-C."""

import signal
import threading
from functools import partial

import pytest

from hlmnn._kernels.workers import run_in_workers, run_interruptibly


def test_result_and_error_reach_the_caller():
    assert run_interruptibly(lambda: 7) == 7
    with pytest.raises(ZeroDivisionError):
        run_interruptibly(lambda: 1 / 0)


def test_interrupt_precedes_the_end_of_the_call_and_stops_the_function():
    lock, events, threads = threading.Lock(), [], []

    def block_then_continue():
        threads.append(threading.current_thread())
        threading.Timer(
            0.2, signal.pthread_kill, (threading.main_thread().ident, signal.SIGINT)
        ).start()
        lock.acquire(timeout=20)
        for _ in range(1000):
            pass
        events.append("continued")

    with lock, pytest.raises(KeyboardInterrupt):
        run_interruptibly(block_then_continue)
    threads[0].join()
    assert not events


def test_results_keep_their_order_and_completions_are_reported_in_the_calling_thread():
    is_last_done, reporting_threads = threading.Event(), []
    # The first task ends last, so the others must pass through the one free worker.
    tasks = [partial(is_last_done.wait, 20), lambda: 1, lambda: 2, is_last_done.set]
    results = run_in_workers(tasks, 2, lambda: reporting_threads.append(threading.current_thread()))
    assert results == [True, 1, 2, None]
    assert reporting_threads == 4 * [threading.current_thread()]


def test_error_stops_the_running_task_and_starts_no_other():
    threads, events, has_started = [], [], threading.Event()

    def loop_until_stopped():
        threads.append(threading.current_thread())
        has_started.set()
        for _ in range(2000):
            threading.Event().wait(0.01)
        events.append("finished")

    tasks = [loop_until_stopped, lambda: has_started.wait() / 0, partial(events.append, "started")]
    with pytest.raises(ZeroDivisionError):
        run_in_workers(tasks, 2, lambda: None)
    threads[0].join()
    assert not events


def test_tasks_run_inline_where_threads_cannot_start(monkeypatch):
    def raise_thread_error(thread):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(threading.Thread, "start", raise_thread_error)
    assert run_in_workers(3 * [threading.get_ident], 2, lambda: None) == 3 * [threading.get_ident()]
