"""The attributes of the classifiers that store labeled prototypes instead of training rows."""

from .._types import Array
from .classifier import ClassifierMixin


class PrototypeMixin(ClassifierMixin):
    n_neighbors = 1

    @property
    def prototypes_(self) -> Array:
        self._check_fitted()
        return self._stored_rows.copy()

    @property
    def prototype_labels_(self) -> Array:
        self._check_fitted()
        return self.classes_[self._class_indices]
