"""Rejecting an allocation above physical memory, before the system swaps or kills the process."""

import os

MAX_ROWS = 2**31 - 129  # row indices are int32 in C, and panels are padded
MIN_CHECKED_BYTES = 2**27


def require_memory(n_bytes: float, purpose: str) -> None:
    """Raise MemoryError, naming `purpose`, if `n_bytes` exceeds the physical memory."""
    if n_bytes < MIN_CHECKED_BYTES or not hasattr(os, "sysconf"):
        return
    physical_bytes = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    if n_bytes > physical_bytes:
        raise MemoryError(
            f"Too large for memory: {purpose} would take {n_bytes / 1e9:,.1f} GB, and this machine "
            f"has {physical_bytes / 1e9:,.1f} GB."
        )


def require_match_memory(n_matches: int) -> None:
    # A match is three 8-byte values, and concatenating the chunks copies it.
    require_memory(2 * 24 * n_matches, "the rows within the radius")
