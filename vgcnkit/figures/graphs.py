"""Node-link drawings of small graphs."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure

from vgcnkit._validation import KitError
from vgcnkit.figures.axes import (
    add_legend,
    get_figure,
    has_legible_legend,
    mark_points,
    open_axes,
    split_by_label,
)
from vgcnkit.figures.matrices import to_dense_array
from vgcnkit.figures.style import GREY, encode_labels

MAX_NODES = 300
MAX_SMALL_GRAPH_NODES = 16


def sample_row_indices(labels: Any, n_classes: int = 6, per_class: int = 8, seed: int = 0) -> np.ndarray:
    """Return the indices of up to `per_class` rows from each of up to `n_classes` classes, sorted by class."""
    rng, categorical = np.random.default_rng(seed), encode_labels(labels)
    codes = np.sort(rng.permutation(len(categorical.categories))[:n_classes])
    return np.concatenate(
        [np.sort(rng.permutation(np.flatnonzero(categorical.codes == code))[:per_class]) for code in codes]
    )


def _get_circle_points(count: int) -> np.ndarray:
    angles = 2 * np.pi * np.arange(count) / count
    return np.column_stack([np.sin(angles), np.cos(angles)]) * (count > 1)


def compute_layout(class_masks: list[np.ndarray]) -> np.ndarray:
    """Return node positions that depend on the classes alone, so that they are constant when edges change.

    A small graph lies on one circle, where no three points are collinear. A larger one has a circle per class.
    """
    positions = np.zeros((len(class_masks[0]), 2))
    if len(positions) <= MAX_SMALL_GRAPH_NODES:
        order = np.concatenate([np.flatnonzero(mask) for mask in class_masks])
        positions[order] = _get_circle_points(len(positions))
        return positions
    radius = min(0.36, 2 / len(class_masks))
    for mask, center in zip(class_masks, _get_circle_points(len(class_masks)), strict=True):
        positions[mask] = center + radius * _get_circle_points(mask.sum())
    return positions


def route_edge(positions: np.ndarray, source: int, target: int) -> np.ndarray:
    """Return an edge's polyline: straight, or an arc if the straight line would pass through another node."""
    start, end = positions[source], positions[target]
    steps = np.linspace(0, 1, 41)[:, None]
    normal = (end - start)[::-1] * (-1, 1)
    other_nodes = np.delete(positions, [source, target], axis=0)
    clearance = 0.035 * np.ptp(positions, axis=0).max()
    for curvature in (0, 0.5, -0.5, 1, -1):
        path = start + steps * (end - start) + curvature * steps * (1 - steps) * normal
        if np.linalg.norm(path[:, None] - other_nodes, axis=-1).min(initial=np.inf) >= clearance:
            return path
    return positions[[source, target]]


def _draw_edges(ax: Axes, adjacency: np.ndarray, positions: np.ndarray, node_colors: np.ndarray) -> None:
    weights = np.triu(np.maximum(adjacency, adjacency.T), 1)
    edges = np.argwhere(weights)
    is_small = len(positions) <= MAX_SMALL_GRAPH_NODES
    paths = [route_edge(positions, *edge) if is_small else positions[edge] for edge in edges]
    widths = (1.8 if is_small else 1.1) * (0.2 + 0.8 * weights[*edges.T] / (weights.max() or 1))
    source_colors, target_colors = node_colors[edges.T]
    is_within_class = source_colors == target_colors
    between_alpha = min(1, 8 / np.sqrt(1 + np.sum(~is_within_class)))
    for mask, colors, alpha in [
        (~is_within_class, GREY, between_alpha),
        (is_within_class, source_colors[is_within_class].tolist(), 1),
    ]:
        segments = [paths[index] for index in np.flatnonzero(mask)]
        ax.add_collection(
            LineCollection(segments, colors=colors, linewidths=widths[mask], alpha=alpha, zorder=1)
        )


def plot_graph(
    adjacency: Any,
    labels: Any,
    title: str = "",
    positions: Any = None,
    names: Any = None,
    ax: Axes | None = None,
    *,
    values: Any = None,
    highlight: Any = None,
    highlight_label: str = "labelled",
    legend: bool = True,
) -> Figure:
    """Draw a `Graph` or an adjacency matrix as undirected, without self-loops, with nodes coloured by `labels`.

    An edge within a class has the class's colour, others are grey, and width follows weight. `names` are written
    in the nodes and `values` beside them. `highlight` (indices or a mask) circles nodes.
    """
    if len(labels) > MAX_NODES:
        raise KitError(
            f"plot_graph draws at most {MAX_NODES} nodes, not {len(labels):,}: select some with sample_row_indices."
        )
    adjacency = to_dense_array(adjacency)
    if adjacency.shape != (len(labels), len(labels)):
        raise KitError(f"adjacency has shape {adjacency.shape}, but there are {len(labels)} labels.")
    classes = split_by_label(labels)
    masks = [mask for _, _, mask in classes]
    positions = compute_layout(masks) if positions is None else np.asarray(positions, dtype=float)[:, :2]
    node_colors = np.array([color for _, color, _ in classes])[np.argmax(masks, axis=0)]
    node_size = 7 if names is None else 20

    with open_axes(ax, (6.2, 4.2), title) as ax:
        _draw_edges(ax, adjacency, positions, node_colors)
        handles = {
            label: ax.plot(*positions[mask].T, marker, color=color, markersize=node_size, mec="white")[0]
            for (label, color, mask), marker in zip(classes, cycle("osD^v" if names is None else "o"))
        }
        for name, position in zip([] if names is None else names, positions, strict=False):
            ax.annotate(str(name), position, color="white", weight="bold", ha="center", va="center")
        for value, position in zip([] if values is None else values, positions, strict=False):
            offset, box = (
                (0.6 * node_size + 2, 0.4 * node_size),
                {"fc": "white", "ec": "none", "pad": 1, "alpha": 0.8},
            )
            ax.annotate(f"{value:.2f}", position, offset, textcoords="offset points", size=8.5, bbox=box)
        handles = handles if has_legible_legend(handles) else {}
        if highlight is not None:
            handles[highlight_label] = mark_points(ax, positions[highlight].reshape(-1, 2), node_size + 6)
        add_legend(ax, handles if legend else {}, markerscale=7 / node_size)
        ax.margins(0.06 if names is None else 0.15)
        ax.set_aspect("equal", adjustable="datalim")
        ax.set_axis_off()
    return get_figure(ax)
