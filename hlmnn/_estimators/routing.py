"""scikit-learn's metadata routing. These methods run only in programs that have imported it."""

import inspect
from typing import TYPE_CHECKING, Self

if TYPE_CHECKING:
    from sklearn.utils.metadata_routing import MetadataRequest


class MetadataRoutingMixin:
    """Lets pipelines and searches pass `sample_weight` and other arguments to `fit` and `score`."""

    def set_fit_request(self, **requests: bool | str | None) -> Self:
        """Request arguments of `fit` from a meta-estimator, such as sample_weight=True."""
        return self._set_requests("fit", requests)

    def set_score_request(self, **requests: bool | str | None) -> Self:
        """Request arguments of `score` from a meta-estimator, such as sample_weight=True."""
        return self._set_requests("score", requests)

    def get_metadata_routing(self) -> MetadataRequest:
        """Return the requests, in the form that scikit-learn's meta-estimators read."""
        from sklearn.utils.metadata_routing import MetadataRequest, get_routing_for_object

        if hasattr(self, "_metadata_request"):
            return get_routing_for_object(self._metadata_request)
        request = MetadataRequest(owner=type(self).__name__)
        for method in "fit", "score":
            for name in list(inspect.signature(getattr(self, method)).parameters)[2:]:
                getattr(request, method).add_request(param=name, alias=None)
        return request

    def _set_requests(self, method: str, requests: dict[str, bool | str | None]) -> Self:
        from sklearn.utils.metadata_routing import UNCHANGED

        request = self.get_metadata_routing()
        method_request = getattr(request, method)
        for name, alias in requests.items():
            if name not in method_request.requests:
                raise TypeError(f"{type(self).__name__}.{method} has no parameter {name!r}.")
            if alias is not UNCHANGED:
                method_request.add_request(param=name, alias=alias)
        self._metadata_request: MetadataRequest = request  # sklearn.clone copies this attribute
        return self
