"""Confusion matrices on the paper's hot colour scale."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import plotly.graph_objects as go
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from vgcnkit.figures.axes import get_figure, open_axes
from vgcnkit.figures.formatting import escape_plotly_text
from vgcnkit.figures.matrices import MAX_ANNOTATED_SIDE, draw_heatmap, set_tick_labels

# Colour follows share ** GAMMA. With 101 classes most confusions are under 10% of a row: black on a linear scale.
GAMMA = 1 / 3
COLORBAR_TICKS = np.array([0, 0.01, 0.05, 0.1, 0.25, 0.5, 1])


def _normalize_rows(counts: pd.DataFrame) -> pd.DataFrame:
    return counts.div(counts.sum(axis=1).replace(0, 1), axis=0)


def plot_confusion(
    counts: pd.DataFrame,
    title: str = "",
    ax: Axes | None = None,
    *,
    classes: Sequence | None = None,
    colorbar: bool | None = None,
) -> Figure:
    """Plot `report.confusion()`. Colour is the share of the true class's clips, on a cube-root scale.

    `classes` selects rows and columns; shares remain those of the whole row. By default there is a colour bar
    unless `ax` is given.
    """
    shares = _normalize_rows(counts)
    if classes is not None:
        shares, counts = shares.loc[list(classes), list(classes)], counts.loc[list(classes), list(classes)]
    colorbar = ax is None if colorbar is None else colorbar
    side = float(np.clip(0.13 * len(counts), 4.8, 10.5))
    annotations = counts.astype(str).where(counts > 0, "").to_numpy()
    with open_axes(ax, (side + 0.9, side), title) as ax:
        draw_heatmap(
            ax,
            shares.to_numpy(float),
            cmap="hot",
            norm=PowerNorm(GAMMA, 0, 1),
            square=True,
            annot=annotations if len(counts) <= MAX_ANNOTATED_SIDE else None,
            fmt="",
            annot_kws={"size": 8},
            cbar=colorbar,
            cbar_kws={
                "shrink": 0.7,
                "ticks": COLORBAR_TICKS,
                "format": PercentFormatter(1, decimals=0),
                "label": "share of the true class (cube-root scale)",
            },
        )
        set_tick_labels(ax, "x", list(counts.columns))
        set_tick_labels(ax, "y", list(counts.index))
        ax.set(xlabel="predicted class", ylabel="true class")
        ax.spines[:].set_visible(True)
    return get_figure(ax)


def plot_confusion_interactive(counts: pd.DataFrame, title: str = "") -> go.Figure:
    """Return `plot_confusion` as a Plotly figure, with zoom and each cell's count on hover."""
    heatmap = go.Heatmap(
        x=[escape_plotly_text(name) for name in counts.columns],
        y=[escape_plotly_text(name) for name in counts.index],
        z=_normalize_rows(counts).to_numpy("float32") ** GAMMA,
        customdata=counts.to_numpy(),
        hovertemplate="true: %{y}<br>predicted: %{x}<br>%{customdata} clips<extra></extra>",
        zmin=0,
        zmax=1,
        colorscale="hot",
        colorbar={"tickvals": COLORBAR_TICKS**GAMMA, "ticktext": [f"{tick:.0%}" for tick in COLORBAR_TICKS]},
    )
    axis = {"type": "category", "constrain": "domain"}
    layout = {
        "title": escape_plotly_text(title),
        "height": 480 if len(counts) <= 20 else 760,
        "xaxis": {**axis, "title": "predicted class"},
        "yaxis": {**axis, "title": "true class", "autorange": "reversed", "scaleanchor": "x"},
    }
    return go.Figure(heatmap, layout)
