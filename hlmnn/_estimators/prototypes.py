from typing import Self

from .._algorithms.clustering.prototypes import PrototypeBooster
from .._algorithms.common.projection import CheckedProjection
from .._algorithms.common.training_set import merge_duplicates
from .._types import ArrayLike
from .._validation.parameters import RandomState, create_random_generator
from .classifier import check_fixed_projection
from .prototype_mixin import PrototypeMixin
from .state import StateField


class BoostedPrototypes(PrototypeMixin):
    """A 1-NN classifier on a small set of prototypes, for devices that cannot store every row.

    The first round condenses each class. Each further round adds prototypes where training rows
    are misclassified. `kneighbors` finds prototypes, not training rows.

    Parameters
    ----------
    max_prototypes : at least the number of classes; by default a quarter of the rows.
    max_rounds : the maximum number of rounds.
    target_accuracy : stop at this accuracy on the training rows.
    projection : a matrix (n_components, n_features), such as `LMNN.components_`, to apply first.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    random_state : a seed, a NumPy generator, or None for an unseeded one.
    verbose : print progress on stderr.
    n_threads : by default, the CPUs that the process may use.

    Attributes
    ----------
    prototypes_, prototype_labels_ : the prototypes, encoded and projected, and their classes.
    n_rounds_ : the number of rounds that were run.
    """

    _state_schema = (*PrototypeMixin._state_schema, StateField("n_rounds", "n_rounds_", "int"))
    _requires_rows_of_every_class = False

    def __init__(
        self,
        max_prototypes: int | None = None,
        *,
        max_rounds: int = 10,
        target_accuracy: float = 1.0,
        projection: ArrayLike = None,
        categorical_features: ArrayLike = "auto",
        random_state: RandomState = 0,
        verbose: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.max_prototypes = max_prototypes
        self.max_rounds = max_rounds
        self.target_accuracy = target_accuracy
        self.projection = projection
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.verbose = verbose
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Condense X, shape (n_rows, n_columns), with its labels y.

        Returns
        -------
        The fitted estimator.
        """
        data = self._prepare_training_data(X, y)
        projection, n_classes = check_fixed_projection(self.projection, data), len(data.classes)
        budget = int(self.max_prototypes or max(len(data.rows) // 4, n_classes))
        if budget < n_classes:
            raise ValueError(f"max_prototypes = {budget} is too few for {n_classes} classes.")
        training_set = data.training_set
        if projection is not None:
            projected = CheckedProjection(projection, self.n_threads)(training_set.rows)
            training_set = merge_duplicates(projected, training_set.labels, training_set.weights)
        generator = create_random_generator(self.random_state)
        booster = PrototypeBooster(training_set, generator, self.n_threads)
        prototypes, n_rounds = booster.select_prototypes(
            budget, int(self.max_rounds), self.target_accuracy, self._log_progress
        )
        return self._set_training_state(
            X,
            data,
            _projection=projection,
            _projected_rows=prototypes.points,
            _class_indices=prototypes.labels,
            _stored_imputer=data.imputer.reduce_to_median(),
            n_rounds_=n_rounds,
        )
