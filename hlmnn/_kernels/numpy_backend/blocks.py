"""Splitting array operations into blocks whose temporaries fit the cache."""

from collections.abc import Iterator

VALUES_PER_BLOCK = 2**18


def iterate_blocks(count: int, values_per_item: int, min_size: int = 1) -> Iterator[slice]:
    size = max(VALUES_PER_BLOCK // max(values_per_item, 1), min_size)
    return (slice(start, min(start + size, count)) for start in range(0, count, size))
