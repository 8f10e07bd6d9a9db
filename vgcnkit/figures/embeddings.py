"""Scatter plots of two-dimensional embeddings, coloured by class or group."""

from itertools import cycle
from typing import Any

import numpy as np
import plotly.graph_objects as go
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from vgcnkit.figures.axes import (
    add_legend,
    get_figure,
    has_legible_legend,
    mark_points,
    open_axes,
    split_by_label,
)
from vgcnkit.figures.formatting import escape_plotly_text


def plot_embedding(
    points: Any,
    labels: Any,
    title: str = "",
    *,
    highlight: Any = None,
    highlight_label: str = "selected",
    limits: tuple[float, float] | None = None,
    legend: bool = True,
    xlabel: str = "component 1",
    ylabel: str = "component 2",
    ax: Axes | None = None,
) -> Figure:
    """Plot the first two columns of `points`, coloured by `labels`. Missing labels are grey.

    `highlight` (indices or a mask) circles points. `limits` fixes both axes, to compare several plots.
    """
    points = np.asarray(points)[:, :2]
    size = float(np.clip(9000 / len(points), 4, 36))
    with open_axes(ax, (6.4, 4.2), title) as ax:
        handles: dict[Any, Any] = {}
        for (label, color, mask), marker in zip(split_by_label(labels), cycle("osD^v")):
            sns.scatterplot(x=points[mask, 0], y=points[mask, 1], color=color, marker=marker, s=size, ax=ax)
            handles[label] = ax.collections[-1]
        handles = handles if has_legible_legend(handles) else {}
        if highlight is not None:
            handles[highlight_label] = mark_points(ax, points[highlight].reshape(-1, 2), size=11)
        add_legend(ax, handles if legend else {})
        ax.set(xlabel=xlabel, ylabel=ylabel)
        if limits is not None:
            ax.set(xlim=limits, ylim=limits)
    return get_figure(ax)


def plot_embedding_interactive(points: Any, labels: Any, names: Any, title: str = "") -> go.Figure:
    """Return `plot_embedding` as a Plotly figure that shows each point's entry of `names` on hover."""
    points, names = np.asarray(points, dtype="float32"), np.asarray(names)
    traces = {
        label: go.Scatter(
            x=points[mask, 0],
            y=points[mask, 1],
            mode="markers",
            marker={"color": color},
            name=escape_plotly_text(label),
            text=[escape_plotly_text(name) for name in names[mask]],
            hoverinfo="text+name",
        )
        for label, color, mask in split_by_label(labels)
    }
    layout = {"title": escape_plotly_text(title), "height": 480, "showlegend": has_legible_legend(traces)}
    return go.Figure(list(traces.values()), layout)
