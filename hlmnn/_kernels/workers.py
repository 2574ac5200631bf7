"""Running long Python tasks in worker threads, which stop after Ctrl-C or another task's error.

The calling thread only waits, so it raises KeyboardInterrupt at once, even during a BLAS or LAPACK
call. A worker stops as soon as its current library call returns.
"""

import atexit
import contextvars
import ctypes
import sys
import threading
from collections.abc import Callable, Iterable
from concurrent.futures import FIRST_COMPLETED, Future, wait

SIGNAL_POLL_SECONDS = 0.1  # a signal that arrives just before a wait does not end it


def run_in_workers[Result](
    tasks: Iterable[Callable[[], Result]], n_workers: int, report_completion: Callable[[], None]
) -> list[Result]:
    """Return the results in order. `report_completion` is called in this thread, once for each."""
    futures: list[Future[Result]] = []
    running: dict[Future[Result], threading.Thread] = {}

    def wait_until_fewer(count: int) -> None:
        while len(running) >= count:
            for future in wait(running, SIGNAL_POLL_SECONDS, FIRST_COMPLETED).done:
                del running[future]
                future.result()  # raises the task's error
                report_completion()

    try:
        for task in tasks:
            futures.append(future := Future[Result]())
            running[future] = thread = threading.Thread(
                target=_run_task,
                args=(task, future),
                daemon=True,
                context=contextvars.copy_context(),
            )
            try:
                thread.start()
            except RuntimeError:  # this process cannot start threads
                future.set_result(task())
            wait_until_fewer(n_workers)
        wait_until_fewer(1)
    finally:
        for future, thread in running.items():
            if thread.ident and not future.done():
                atexit.register(_join_before_exit, thread)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(
                    ctypes.c_ulong(thread.ident), ctypes.py_object(KeyboardInterrupt)
                )
    return [future.result() for future in futures]


def run_interruptibly[Result](function: Callable[[], Result]) -> Result:
    """Call `function` in a worker. Only the main thread receives Ctrl-C, and so needs one."""
    if threading.current_thread() is not threading.main_thread():
        return function()
    return run_in_workers([function], 1, lambda: None)[0]


def _run_task[Result](task: Callable[[], Result], future: Future[Result]) -> None:
    try:
        future.set_result(task())
    except BaseException as error:
        if not future.done():
            future.set_exception(error)


def _join_before_exit(thread: threading.Thread) -> None:
    """OpenBLAS's exit handler can deadlock while one of its calls is running.

    A script with an uncaught KeyboardInterrupt ends by SIGINT, which skips that handler.
    """
    is_interrupted = isinstance(getattr(sys, "last_exc", None), KeyboardInterrupt)
    if not is_interrupted or hasattr(sys, "ps1"):
        thread.join()
