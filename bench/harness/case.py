"""The definition of a speed case."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from data import Split

# Takes the split and k, does the untimed setup, and returns the function to time.
type Implementation = Callable[[Split, int], Callable[[], object]]

PRIMARY = "hlmnn"
NUMPY_VARIANT = "hlmnn on NumPy"  # runs with HLMNN_BACKEND=numpy


class Case(NamedTuple):
    """One workload, and the implementations that are timed on it.

    Attributes
    ----------
    load_split : returns the input. It is called once, and its arrays go to every implementation.
    implementations : by name. "hlmnn" is required, "hlmnn ..." are its variants, the rest peers.
    output : what the timed function returns, which determines how it is checked.
        "values": an array that must match hlmnn's. "labels": predictions for `X_test`.
        "metric": a fitted classifier or a matrix L. "lmnn": the same, and the LMNN objective is
        reported too. None: not checked.
    k : the number of neighbors.
    hardware_limit : the limit to compare with: float32 products, or writing the result to memory.
    """

    load_split: Callable[[], Split]
    implementations: dict[str, Implementation]
    output: Literal["values", "labels", "metric", "lmnn"] | None
    k: int = 3
    hardware_limit: Literal["product", "memory"] | None = None


def is_peer(implementation_name: str) -> bool:
    return not implementation_name.startswith(PRIMARY)
