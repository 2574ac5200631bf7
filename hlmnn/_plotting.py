"""Plots of a fitted model. They need matplotlib, which the `plot` extra installs."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import numpy as np

from ._estimators.hlmnn import HLMNN
from ._estimators.transformer import MetricTransformerMixin
from ._types import ArrayLike
from ._validation.labels import encode_labels
from ._validation.parameters import POSITIVE_INTEGER, check_parameter

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_NAMED_CLASSES = 40
MAX_LEGEND_ENTRIES = 20
MAX_NAME_LENGTH = 24
LEGEND_OUTSIDE: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (1, 1), "frameon": False}
# A label such as "$5-$10" must stay text, and not be parsed as a formula.
LITERAL_TEXT: dict[str, Any] = {"parse_math": False, "usetex": False}


def _create_axes(width: float, height: float) -> Axes:
    try:
        from matplotlib import pyplot
    except ImportError as error:
        raise ImportError("Plots need matplotlib: pip install 'hlmnn[plot]'.") from error
    return pyplot.subplots(figsize=(width, height), layout="constrained")[1]


def _shorten_names(values: Iterable[object]) -> list[str]:
    return [
        name if len(name) <= MAX_NAME_LENGTH else name[: MAX_NAME_LENGTH - 1] + "…"
        for name in map(str, values)
    ]


def _check_hlmnn(model: object, function_name: str) -> None:
    if not isinstance(model, HLMNN):
        raise TypeError(f"{function_name} takes an HLMNN, not {type(model).__name__}.")
    model._check_fitted()


def plot_importance(model: HLMNN, ax: Axes | None = None, *, max_columns: int = 20) -> Axes:
    """Draw a fitted HLMNN's largest `feature_importances_` as bars.

    Parameters
    ----------
    model : the fitted HLMNN.
    ax : the axes to draw on; by default those of a new figure.
    max_columns : how many input columns to show.

    Returns
    -------
    The axes.
    """
    _check_hlmnn(model, "plot_importance")
    check_parameter("max_columns", max_columns, POSITIVE_INTEGER)
    importances, names = model.feature_importances_, model._get_column_names()
    shown = np.argsort(-importances, kind="stable")[:max_columns]
    ax = ax or _create_axes(7, 1 + 0.3 * len(shown))
    ax.barh(range(len(shown)), 100 * importances[shown])
    ax.set_yticks(range(len(shown)), _shorten_names(names[i] for i in shown), **LITERAL_TEXT)
    ax.set(xlabel="importance, in percent", ylim=(len(shown) - 0.5, -0.5))
    return ax


def plot_overlap(model: HLMNN, ax: Axes | None = None) -> Axes:
    """Draw a fitted HLMNN's overlap ratios under their dendrogram.

    The dashed line is `threshold_`: classes that join below it share a cluster.

    Parameters
    ----------
    model : the fitted HLMNN.
    ax : the axes to draw in; by default those of a new figure.

    Returns
    -------
    The heat map's axes.
    """
    _check_hlmnn(model, "plot_overlap")
    overlap, ratios = model.overlap_, model._overlap.ratios
    frame = ax or _create_axes(7, 7.5)
    from matplotlib.colors import LogNorm

    frame.set_axis_off()  # it only holds the heat map, the dendrogram and the color bar
    ax = frame.inset_axes((0, 0, 0.93, 0.78))
    min_ratio, max_ratio = (ratios.min(), ratios.max()) if len(ratios) else (0.1, 1.0)
    tree = frame.inset_axes((0, 0.8, 0.93, 0.2), sharex=ax)
    links = model._overlap.compute_single_linkage(len(overlap))
    order = _draw_dendrogram(tree, links, max_ratio * 2)
    if tree.get_ylim()[1] < model.threshold_ < np.inf:
        tree.axhline(model.threshold_, color="tab:red", linestyle="--", linewidth=1)

    shown = np.ma.masked_equal(overlap[np.ix_(order, order)], 0)
    image = ax.imshow(shown, cmap="YlOrRd", norm=LogNorm(min_ratio / 2, max_ratio), aspect="auto")
    ax.figure.colorbar(image, frame.inset_axes((0.96, 0, 0.04, 0.78)), label="overlap ratio")
    ticks = np.arange(0, len(order), len(order) // (MAX_NAMED_CLASSES + 1) + 1)
    names = _shorten_names(model.classes_[order][ticks])
    ax.set_xticks(ticks, names, rotation=90 if max(map(len, names)) > 2 else 0, **LITERAL_TEXT)
    ax.set_yticks(ticks, names, **LITERAL_TEXT)
    ax.tick_params(labelsize="small")
    return ax


def _draw_dendrogram(
    ax: Axes, links: list[tuple[float, int, int]], leaf_height: float
) -> list[int]:
    """Return the order of the classes. Those with no overlap at all join at the top."""
    root_height = min((ratio for ratio, _, _ in links if ratio), default=leaf_height / 2) / 4
    members = {label: [label] for label in range(len(links) + 1)}
    clusters, joins = np.arange(len(members)), []
    for ratio, first, second in links:
        kept, absorbed = sorted(clusters[[first, second]])
        joins.append((kept, absorbed, ratio or root_height))
        clusters[members[absorbed]] = kept
        members[kept] += members.pop(absorbed)
    order = members[0]
    tips = {label: (float(position), leaf_height) for position, label in enumerate(order)}
    for kept, absorbed, height in joins:
        (left, left_height), (right, right_height) = tips[kept], tips[absorbed]
        ax.plot([left, left, right, right], [left_height, height, height, right_height], "k", lw=1)
        tips[kept] = (left + right) / 2, height
    ax.set(yscale="log", ylim=(leaf_height, root_height / 2), ylabel="overlap")
    ax.tick_params(which="both", bottom=False, labelbottom=False)
    ax.minorticks_off()
    ax.spines[["top", "right", "bottom"]].set_visible(False)
    return order


def plot_projection(
    model: MetricTransformerMixin, X: ArrayLike, y: ArrayLike = None, ax: Axes | None = None
) -> Axes:
    """Draw X along the first two components of a fitted LMNN, HLMNN or NCA.

    Parameters
    ----------
    model : the fitted model.
    X, y : the rows, and the labels that color them; by default the predicted ones.
    ax : the axes to draw on; by default those of a new figure.

    Returns
    -------
    The axes.
    """
    if not hasattr(model, "transform"):
        raise TypeError(f"plot_projection takes a model with a metric, not {type(model).__name__}.")
    points = np.asarray(model.transform(X))
    points = np.pad(points[:, :2], ((0, 0), (0, int(points.shape[1] < 2))))
    classes, labels = encode_labels(model.predict(X) if y is None else y, len(points))
    ax, size = ax or _create_axes(7, 5.5), float(np.clip(20_000 / max(len(points), 1), 2, 25))
    handles = []
    for index in range(len(classes)):
        (horizontal, vertical), marker = points[labels == index].T, "o^sDv"[index // 10 % 5]
        handles.append(
            ax.scatter(horizontal, vertical, size, f"C{index % 10}", marker=marker, lw=0)
        )
    if 0 < len(classes) <= MAX_LEGEND_ENTRIES:
        placeholders, scale = ["class"] * len(handles), (30 / size) ** 0.5
        legend = ax.legend(handles, placeholders, markerscale=scale, **LEGEND_OUTSIDE)
        for text, name in zip(legend.get_texts(), _shorten_names(classes)):
            text.set(text=name, **LITERAL_TEXT)  # legend() would hide a name that starts with "_"
    ax.set(xlabel="component 1", ylabel="component 2")
    return ax
