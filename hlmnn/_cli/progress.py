"""A progress bar on standard error, drawn only on a terminal."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterator

type ProgressCallback = Callable[[float, str], None]  # the amount done, and the current step

BAR_WIDTH = 20
MIN_REDRAW_SECONDS = 0.1
DEFAULT_TERMINAL_WIDTH = 80


@contextlib.contextmanager
def show_progress(
    title: str, total: int = 1, is_enabled: bool = True
) -> Iterator[ProgressCallback | None]:
    """Yield a callback that redraws the bar, which is erased at the end; None if there is none."""
    if not (is_enabled and sys.stderr.isatty()):
        yield None
        return
    start, last_redraw = time.monotonic(), -MIN_REDRAW_SECONDS
    # The last column stays free, since a line that wraps cannot be overwritten.
    width = (os.get_terminal_size(sys.stderr.fileno()).columns or DEFAULT_TERMINAL_WIDTH) - 1

    def overwrite_line(text: str) -> None:
        print(text[:width].ljust(width), end="\r", file=sys.stderr, flush=True)

    def redraw(done: float, step: str) -> None:
        nonlocal last_redraw
        if (elapsed := time.monotonic() - start) - last_redraw >= MIN_REDRAW_SECONDS:
            last_redraw, fraction = elapsed, done / total
            bar = ("#" * round(fraction * BAR_WIDTH)).ljust(BAR_WIDTH, "-")
            overwrite_line(f"{title} [{bar}] {fraction:4.0%} {elapsed:.0f} s  {step}")

    try:
        redraw(0, "")
        yield redraw
    finally:
        overwrite_line("")
