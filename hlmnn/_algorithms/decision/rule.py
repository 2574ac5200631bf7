"""The interface of every decision rule."""

from typing import Protocol

from ..._types import Array


class DecisionRule(Protocol):
    """Classifies validated queries. A result never depends on the other queries of the batch."""

    def predict_classes(self, queries: Array) -> Array:
        """Return a class index for each query."""

    def predict_probabilities(self, queries: Array) -> Array:
        """Return (n_queries, n_classes); each row's argmax is what `predict_classes` returns."""
