"""Running a kernel over row ranges. Threads last for one call, so forking is safe."""

import _thread
import contextlib
import os
from collections import deque
from collections.abc import Callable

MIN_PARALLEL_JOB_NS = 300_000  # starting a thread costs about a fifth of this
MIN_CHUNK_NS = 200_000
MAX_CHUNK_NS = 30_000_000  # Ctrl-C waits for the chunks that are running
MIN_PIPELINE_NS = 5_000_000  # a shorter job has only one batch
CHUNKS_PER_JOB, TAIL_CHUNKS = 32, 3


def resolve_thread_count(n_threads: int | None) -> int:
    """Return the thread count for `n_threads`: a positive count, -1 for all CPUs, or None.

    None means HLMNN_NUM_THREADS, else OMP_NUM_THREADS (which joblib sets in its workers), else
    all CPUs.
    """
    if n_threads is None:
        if setting := os.environ.get("HLMNN_NUM_THREADS", "").strip():
            if not setting.isdecimal() or int(setting) < 1:
                raise ValueError(f"HLMNN_NUM_THREADS must be a positive integer; got {setting!r}.")
            return int(setting)
        # OpenMP has one count for each nesting level. Like its runtimes, ignore an invalid value.
        setting = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
        n_threads = int(setting) if setting.isdecimal() else -1
    return int(n_threads) if n_threads > 0 else os.process_cpu_count() or 1


def map_row_ranges[Result](
    kernel: Callable[[int, int], Result],
    count: int,
    item_ns: float,
    n_threads: int | None,
    alignment: int = 1,
) -> list[Result]:
    """Call kernel(start, stop) on ranges that cover range(count), and return the results in order.

    `item_ns` is the estimated time of one item. The ranges start at multiples of `alignment`, and
    do not depend on `n_threads`.
    """
    total_ns = count * item_ns
    if total_ns < MIN_PARALLEL_JOB_NS or count <= alignment:
        return [kernel(0, count)]
    chunk_ns = min(max(total_ns / CHUNKS_PER_JOB, MIN_CHUNK_NS), MAX_CHUNK_NS)
    ranges, start = [], 0
    while start < count:
        # The last ranges shrink, so that the threads finish together.
        range_ns = min(max((count - start) * item_ns, chunk_ns) / TAIL_CHUNKS, chunk_ns)
        stop = min(start + (int(range_ns / item_ns) // alignment or 1) * alignment, count)
        ranges.append((start, stop))
        start = stop
    return _run_in_threads(kernel, ranges, min(resolve_thread_count(n_threads), len(ranges)))


def run_pipeline[Batch](
    produce: Callable[[], Batch], consume: Callable[[Batch], None], total_ns: float
) -> None:
    """Consume each batch, in order, while the next one is produced. An empty batch ends it."""
    batch = produce()
    n_threads = min(resolve_thread_count(None), 2) if total_ns >= MIN_PIPELINE_NS else 1

    def run_stage(stage: int, _: int) -> Batch:
        if stage:
            return produce()
        consume(batch)
        return batch

    while batch:
        batch = _run_in_threads(run_stage, [(0, 1), (1, 2)], n_threads)[1]


def _run_in_threads[Result](
    kernel: Callable[[int, int], Result], ranges: list[tuple[int, int]], n_threads: int
) -> list[Result]:
    # Unlike a shared iterator, popleft is atomic without the GIL too.
    pending = deque(ranges)
    results: dict[int, Result] = {}
    errors: list[BaseException] = []

    def process_ranges() -> None:
        while not errors:
            try:
                start, stop = pending.popleft()
            except IndexError:
                return
            results[start] = kernel(start, stop)

    def run_worker(running_lock: _thread.LockType) -> None:
        with running_lock:  # a worker that starts too late finds no range, so none waits for it
            try:
                process_ranges()
            except BaseException as error:
                errors.append(error)

    running_locks = [_thread.allocate_lock() for _ in range(n_threads - 1)]
    try:
        with contextlib.suppress(RuntimeError):  # this process cannot start threads
            for running_lock in running_locks:
                # threading.Thread.start would block until the new thread runs.
                _thread.start_new_thread(run_worker, (running_lock,))
        process_ranges()
    except BaseException as error:
        errors.insert(0, error)
    # Ctrl-C must not end this wait: the caller would free the arrays that a kernel is using.
    while running_locks:
        try:
            with running_locks[-1]:
                running_locks.pop()
        except BaseException as error:
            errors.insert(0, error)
    if errors:
        raise errors[0]
    return [results[start] for start, _ in ranges]
