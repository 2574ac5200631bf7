"""Type names that every layer shares."""

from typing import Any, NamedTuple

import numpy as np

type Array = np.ndarray[Any, Any]
# Lists, arrays and data frames share no static type.
type ArrayLike = Any


class RadiusMatches(NamedTuple):
    """Pairs of a query and a stored row, with their squared distances."""

    queries: Array
    rows: Array
    distances: Array

    def select(self, kept: Array) -> RadiusMatches:
        return RadiusMatches(*(array[kept] for array in self))


class SearchResult(NamedTuple):
    """A search's result: each query's k nearest rows and, if it had radii, the pairs in them."""

    distances: Array
    indices: Array
    matches: RadiusMatches


NO_MATCHES = RadiusMatches(np.empty(0, np.intp), np.empty(0, np.intp), np.empty(0))


def concatenate_matches(parts: list[RadiusMatches]) -> RadiusMatches:
    return (
        parts[0]
        if len(parts) == 1
        else RadiusMatches(*map(np.concatenate, zip(NO_MATCHES, *parts)))
    )
