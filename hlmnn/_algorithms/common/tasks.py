"""Running independent tasks, on an executor or in threads, and reporting their progress."""

import itertools
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Executor, Future

from ..._kernels.blas import limit_blas_threads, propagate_blas_limit
from ..._kernels.threads import resolve_thread_count
from ..._kernels.workers import run_in_workers

MAX_PENDING_TASKS = 64  # each holds a copy of its rows
MAX_WORKERS = 8  # more would mostly wait for the GIL, and each needs its own memory

type ProgressCallback = Callable[[float, str], None]


class TaskRunner:
    def __init__(
        self,
        executor: Executor | None = None,
        progress: ProgressCallback | None = None,
        n_threads: int | None = 1,
    ) -> None:
        self._executor, self._progress, self.fraction = executor, progress, 0.0
        self._n_workers = min(resolve_thread_count(n_threads), MAX_WORKERS)

    def report_progress(self, fraction: float, message: str) -> None:
        self.fraction = max(self.fraction, fraction)
        if self._progress:
            self._progress(self.fraction, message)

    def run_tasks[Result](
        self, tasks: Iterable[Callable[[], Result]], count: int, name: str, end_fraction: float
    ) -> list[Result]:
        """Return the results of `count` picklable tasks in order, advancing to `end_fraction`."""
        start_fraction, numbers = self.fraction, itertools.count(1)

        def report_completion() -> None:
            number = next(numbers)
            fraction = end_fraction - (end_fraction - start_fraction) * (1 - number / count)
            self.report_progress(fraction, f"{name} {number} of {count}")

        # The limit depends on `count` alone, so that BLAS rounds the same way for any `n_threads`.
        with limit_blas_threads(count > 1):
            if self._executor is not None:
                return _run_on_executor(self._executor, tasks, report_completion)
            if min(self._n_workers, count) > 1:
                return run_in_workers(tasks, self._n_workers, report_completion)
            results = []
            for task in tasks:
                results.append(task())
                report_completion()
            return results


def _run_on_executor[Result](
    executor: Executor, tasks: Iterable[Callable[[], Result]], report_completion: Callable[[], None]
) -> list[Result]:
    results: list[Result] = []
    pending: deque[Future[Result]] = deque()

    def wait_until_fewer(count: int) -> None:
        while len(pending) >= count:
            results.append(pending.popleft().result())
            report_completion()

    try:
        for task in tasks:
            pending.append(executor.submit(propagate_blas_limit(task)))
            wait_until_fewer(MAX_PENDING_TASKS)
        wait_until_fewer(1)
    finally:
        for future in pending:
            future.cancel()
    return results
