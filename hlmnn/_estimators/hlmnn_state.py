"""HLMNN's saved state: its schema, and the checks that a schema cannot express."""

from dataclasses import dataclass

import numpy as np

from .._algorithms.decision.kernel_vote import KernelMetric, KernelModel
from .._algorithms.decision.ramps import Ramps
from .._algorithms.decision.stacking import Calibration
from .._algorithms.hierarchy.clusters import get_multiclass_clusters
from .._algorithms.hierarchy.levels import Hierarchy, LocalMetric
from .._algorithms.hierarchy.overlap import ClassOverlap
from .._algorithms.hierarchy.stack import VOTE_NAMES, Stack
from .._types import Array
from .state import StateField, StateRecord, StateSchema, describe_field

MIN_RIDGE = 1e-6
MAX_KERNEL_MAGNITUDE = 1e15  # float32 sums of squares stay finite below it


@dataclass(frozen=True)
class PackedMetrics:
    """The local metrics, concatenated into arrays."""

    class_counts: Array
    classes: Array
    ranks: Array
    components: Array

    @classmethod
    def from_metrics(cls, metrics: list[LocalMetric], n_features: int) -> PackedMetrics:
        return cls(
            np.array([len(metric.classes) for metric in metrics], np.intp),
            np.concatenate([np.empty(0, np.intp), *(metric.classes for metric in metrics)]),
            np.array([len(metric.projection) for metric in metrics], np.intp),
            np.vstack([np.empty((0, n_features)), *(metric.projection for metric in metrics)]),
        )

    def unpack_metrics(self) -> list[LocalMetric]:
        parts = []
        for lengths, values in (self.class_counts, self.classes), (self.ranks, self.components):
            if (lengths < 1).any() or sum(lengths.tolist()) != len(values):
                raise ValueError("the lengths in local_metrics do not match its arrays.")
            parts.append(np.split(values, np.cumsum(lengths))[:-1])
        return list(map(LocalMetric, *parts))


def _describe_kernel_model(name: str) -> StateRecord:
    ramps, centers = f"{name}_ramps", f"{name}_centers"
    ramp_fields = (
        describe_field("columns", "int", ramps, index_axis="features"),
        *(describe_field(key, "float", ramps) for key in ("lower", "upper", "means", "scales")),
    )
    metric_fields = (
        StateRecord("ramps", "ramps", Ramps, ramp_fields),
        describe_field("gains", "float", ramps),
        describe_field("projection", "float", ramps, ramps, optional=True),
    )
    fields = (
        StateRecord("metric", "metric", KernelMetric, metric_fields),
        describe_field("ridge", "float"),
        describe_field("centers", "int", centers, index_axis="rows"),
        describe_field("coefficients", "float", centers, "classes"),
        describe_field("intercepts", "float", "classes"),
    )
    return StateRecord(name, name, KernelModel, fields, optional=True)


OVERLAP_FIELDS = (
    describe_field("first", "int", "overlaps", index_axis="classes", allow_empty=True),
    describe_field("second", "int", "overlaps", index_axis="classes", allow_empty=True),
    describe_field("ratios", "float", "overlaps", allow_empty=True),
)
LOCAL_METRIC_FIELDS = (
    describe_field("class_counts", "int", "groups", allow_empty=True),
    describe_field("classes", "int", "group_classes", index_axis="classes", allow_empty=True),
    describe_field("ranks", "int", "groups", allow_empty=True),
    describe_field("components", "float", "local_components", "features", allow_empty=True),
)
CALIBRATION_FIELDS = tuple(describe_field(name, "float") for name in Calibration._fields)
STACK_FIELDS: StateSchema = (
    describe_field("weights", "float", "votes"),
    describe_field("hierarchy_ridge", "float"),
    StateRecord("calibration", "calibration", Calibration, CALIBRATION_FIELDS),
    *map(_describe_kernel_model, VOTE_NAMES[1:]),
    describe_field("vote_errors", "float", "validated_votes", optional=True),
    describe_field("error", "float", optional=True),
)
HLMNN_SCHEMA: StateSchema = (
    StateRecord("overlap", "_overlap", ClassOverlap, OVERLAP_FIELDS),
    StateRecord("local_metrics", "_local_metrics", PackedMetrics, LOCAL_METRIC_FIELDS),
    StateField("class_clusters", "class_clusters_", "int", ("classes",), index_axis="classes"),
    StateField("threshold", "threshold_", "extended"),
    StateRecord("stack", "_stack", Stack, STACK_FIELDS, optional=True),
)


def check_hierarchy(hierarchy: Hierarchy, is_published: bool) -> None:
    overlap, groups = hierarchy.overlap, [metric.classes for metric in hierarchy.local_metrics]
    if (overlap.first >= overlap.second).any() or (overlap.ratios <= 0).any():
        raise ValueError("overlap must list positive ratios, each with first < second.")
    if not np.bincount(hierarchy.clusters).all():
        raise ValueError("class_clusters must be numbered without gaps.")
    if is_published:
        expected = get_multiclass_clusters(hierarchy.clusters)
        is_valid = sorted(map(tuple, groups)) == sorted(map(tuple, expected))
    else:
        is_valid = all(len(classes) == 2 and classes[0] < classes[1] for classes in groups)
    if not is_valid:
        raise ValueError("the classes of local_metrics do not match the method and the clusters.")


def check_stack(stack: Stack) -> None:
    weights, (exponent, softness, floor) = stack.weights, stack.calibration
    if len(weights) != len(VOTE_NAMES) or weights.min() < 0 or abs(weights.sum() - 1) > 1e-6:
        raise ValueError(f"stack.weights must be {len(VOTE_NAMES)} shares that add up to 1.")
    if not (0 < exponent < 1e6 and 0 <= softness < 1e6 and 0 <= floor < 1e6):
        raise ValueError(f"stack.calibration is out of range: {stack.calibration}.")
    if stack.hierarchy_ridge < MIN_RIDGE:
        raise ValueError(f"stack.hierarchy_ridge must be at least {MIN_RIDGE}.")
    for name, weight, model in zip(VOTE_NAMES[1:], weights[1:], stack.kernel_models):
        if model is None:
            if weight:
                raise ValueError(f"stack.{name} is missing, but its weight is {weight}.")
            continue
        ramps, projection = model.metric.scaled_ramps, model.metric.projection
        with np.errstate(over="ignore", invalid="ignore"):
            extents = np.abs([ramps.lower - ramps.means, ramps.upper - ramps.means]).max(axis=0)
            extents *= np.abs(ramps.scales)
            extents = extents if projection is None else np.abs(projection) @ extents
        magnitude = max(extents.sum(), np.abs([*model.coefficients, model.intercepts]).max())
        if not magnitude < MAX_KERNEL_MAGNITUDE or model.ridge < MIN_RIDGE:
            raise ValueError(f"the scales, coefficients or ridge of stack.{name} are out of range.")
