from typing import Self

import numpy as np

from .._algorithms.common.packing import count_aligned_bytes, pack_table
from .._algorithms.common.scaling import clip_outliers
from .._algorithms.compact.initialization import MAX_RANK
from .._algorithms.compact.quantization import (
    QuantizedModel,
    count_max_bytes,
    count_max_prototypes,
    quantize_model,
)
from .._algorithms.compact.rule import PrototypeRule
from .._algorithms.compact.selection import fit_compact
from .._kernels.blas import limit_blas_threads
from .._preprocessing.encoder import Encoder
from .._preprocessing.imputer import Imputer
from .._preprocessing.tabulation import tabulate_encoder, tabulate_imputer
from .._preprocessing.training_data import TrainingData
from .._types import Array, ArrayLike
from .._validation.parameters import RandomState, create_random_generator
from .prototype_mixin import PrototypeMixin
from .state import StateField

MIN_DEVIATION = 1e-140  # its square is still a normal float64


class CompactKNN(PrototypeMixin):
    """A projection and labeled prototypes, learned together and stored in 8 bits, within a budget.

    A class's probability is its share of the sum of exp(-squared distance) over all prototypes.
    Cross-validation chooses the rank, the number of prototypes and the regularization.
    `export_c` writes the model as a C header. `kneighbors` finds prototypes, not training rows.

    Parameters
    ----------
    max_bytes : the limit on the exported constant data, encoding included and names excluded.
    n_components : the projection's rank, at most 128; by default it is chosen.
    categorical_features : "auto", or the indices, names or mask of further categorical columns.
    random_state : a seed, a NumPy generator, or None for an unseeded one.
    verbose : print progress on stderr.
    n_threads : for predictions; by default, the CPUs that the process may use.

    Attributes
    ----------
    n_bytes_ : the size of the exported constant data. A smaller model is kept if it is better.
    n_components_, components_ : the rank, and the projection of the encoded features.
    prototypes_, prototype_labels_ : the prototypes, in the projected space, and their classes.

    Examples
    --------
    >>> model = CompactKNN(max_bytes=64).fit([[0], [1], [8], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[7]]).tolist(), model.n_bytes_ <= 64
    (['high'], True)
    """

    _state_schema = (
        *PrototypeMixin._state_schema,
        StateField("projection_scales", "_projection_scales", "float", ("components",)),
        StateField("step", "_step", "float"),
    )
    _projection: Array
    _projection_scales: Array
    _step: float
    _stored_imputer: Imputer  # its donor and scales also standardize the features

    def __init__(
        self,
        max_bytes: int = 16384,
        *,
        n_components: int | None = None,
        categorical_features: ArrayLike = "auto",
        random_state: RandomState = 0,
        verbose: bool = False,
        n_threads: int | None = None,
    ) -> None:
        self.max_bytes = max_bytes
        self.n_components = n_components
        self.categorical_features = categorical_features
        self.random_state = random_state
        self.verbose = verbose
        self.n_threads = n_threads

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        """Learn from X, shape (n_rows, n_columns), and its labels y.

        Returns
        -------
        The fitted estimator. If `max_bytes` is too small, a ValueError gives the minimum.
        """
        data = self._prepare_training_data(X, y)
        entries, imputer = data.training_set, _fit_rounded_imputer(data)
        max_prototypes = self._divide_budget(data, imputer)
        rows = (entries.rows - imputer.donors) * imputer.scales
        generator = create_random_generator(self.random_state)
        with limit_blas_threads():  # its steps are thousands of small products
            projection, prototypes, labels = fit_compact(
                entries._replace(rows=rows), max_prototypes, generator, self._log_progress
            )
        is_varying = (rows != rows[0]).any(axis=0)
        codes, scales, prototypes, step = quantize_model(projection * is_varying, prototypes)
        projection = codes * (step * scales)[:, None] * imputer.scales
        return self._set_training_state(
            X,
            data,
            _projection=projection,
            _projected_rows=step * prototypes + projection @ imputer.donors[0],
            _class_indices=labels,
            _stored_imputer=imputer,
            _projection_scales=scales,
            _step=step,
        )

    @property
    def n_bytes_(self) -> int:
        self._check_fitted()
        tables, arrays = self._tabulate_state()
        return _count_table_bytes(tables) + sum(map(count_aligned_bytes, arrays.values()))

    @property
    def n_components_(self) -> int:
        return len(self.components_)

    @property
    def components_(self) -> Array:
        self._check_fitted()
        return self._projection.copy()

    def _divide_budget(self, data: TrainingData, imputer: Imputer) -> dict[int, int]:
        """Return the number of prototypes that `max_bytes` allows at each permitted rank."""
        shape = n_features, n_classes = data.rows.shape[1], len(data.classes)
        n_rows = len(data.training_set.rows)
        max_rank, rank = min(n_rows, n_features, MAX_RANK), int(self.n_components or 0)
        if rank > max_rank:
            raise ValueError(
                f"n_components = {rank} is above the least of n_features = {n_features}, "
                f"the {n_rows} distinct rows and {MAX_RANK}."
            )
        input_bytes = _count_table_bytes(_tabulate_input(data.encoder, imputer, data.n_columns))
        min_bytes = input_bytes + count_max_bytes(rank or 1, n_classes, *shape)
        if self.max_bytes < min_bytes:
            raise ValueError(
                f"max_bytes = {self.max_bytes} is too small: the minimum is {min_bytes} bytes, for "
                f"{n_features} features and {n_classes} classes at rank {rank or 1}."
            )
        counts = {
            candidate: count_max_prototypes(int(self.max_bytes) - input_bytes, candidate, *shape)
            for candidate in ([rank] if rank else range(1, max_rank + 1))
        }
        return {candidate: count for candidate, count in counts.items() if count >= n_classes}

    def _recover_codes(self) -> QuantizedModel:
        """Return the integers, as floats, from which `fit` computed the stored arrays."""
        imputer, step, scales = self._stored_imputer, self._step, self._projection_scales
        projection = self._projection / imputer.scales / (step * scales)[:, None]
        prototypes = (self._stored_rows - self._projection @ imputer.donors[0]) / step
        return QuantizedModel(np.rint(projection), scales, np.rint(prototypes), step)

    def _tabulate_state(self) -> tuple[dict[str, Array], dict[str, Array]]:
        """Return all constant data of csrc/runtime/: tables to pack, and int8 arrays."""
        projection, scales, prototypes, step = self._recover_codes()
        tables = _tabulate_input(self._encoder, self._stored_imputer, self.n_features_in_) | {
            "PROJECTION_SCALES": scales,
            "PROTOTYPE_COUNTS": np.bincount(self._class_indices),
            "SQUARED_STEP": np.array(step**2),
        }
        arrays = {"projection": projection, "prototypes": prototypes}
        return tables, {
            name: codes.clip(-127, 127).astype(np.int8) for name, codes in arrays.items()
        }

    def _create_decision_rule(self, data: TrainingData) -> PrototypeRule:
        return PrototypeRule(data.rows, data.labels, self.n_threads)

    def _check_loaded_state(self) -> None:
        super()._check_loaded_state()
        if any(v is None for v in (self._projection, self._projected_rows, self._stored_imputer)):
            raise ValueError("it lacks 'projection', 'projected_rows' or 'imputer'.")
        if (np.diff(self._class_indices) < 0).any():
            raise ValueError("class_indices must be sorted.")
        if np.r_[self._step, self._projection_scales, self._stored_imputer.scales].min() <= 0:
            raise ValueError("step, projection_scales and the imputer's scales must be positive.")


def _fit_rounded_imputer(data: TrainingData) -> Imputer:
    """Round the statistics of each feature to few distinct values, which pack into a byte each.

    The scale is a power of two near 1 / deviation. In those units, the median is rounded to a
    quarter, and the bounds outward to integers.
    """
    rows, imputer = data.training_set.rows, data.imputer.reduce_to_median()
    deviations = (clip_outliers(rows) - imputer.donors).std(axis=0)
    if data.encoder:  # standardizing would inflate a rare category
        deviations = np.where(data.encoder.is_indicator, rows.max(axis=0) / 2, deviations)
    scales = np.exp2(-np.rint(np.log2(np.where(deviations > MIN_DEVIATION, deviations, 1))))
    centers = np.rint(4 * scales * imputer.donors[0]) / (4 * scales) + 0.0
    lower_bounds = centers + np.floor((imputer.lower_bounds - centers) * scales) / scales
    upper_bounds = centers + np.ceil((imputer.upper_bounds - centers) * scales) / scales
    return Imputer(lower_bounds, upper_bounds, scales, centers[None])


def _tabulate_input(encoder: Encoder | None, imputer: Imputer, n_columns: int) -> dict[str, Array]:
    imputer_tables = tabulate_imputer(imputer, imputer.donors[0], imputer.scales)
    return tabulate_encoder(encoder, n_columns) | imputer_tables


def _count_table_bytes(tables: dict[str, Array]) -> int:
    return sum(pack_table(values).n_bytes for values in tables.values())
