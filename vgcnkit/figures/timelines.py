"""The labelled segments of a long recording, as a strip."""

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from vgcnkit.figures.axes import add_legend, get_figure, open_axes
from vgcnkit.figures.style import GREY, get_class_colors


def plot_timeline(segments: pd.DataFrame, title: str = "", *, ax: Axes | None = None) -> Figure:
    """Plot the table of `predict_timeline`. Uncertain segments are hatched, and those with no label are grey."""
    class_colors = get_class_colors(segments.label)
    with open_axes(ax, (7.8, max(1.5, 0.9 + 0.22 * len(class_colors))), title) as ax:
        for (label, is_uncertain), rows in segments.groupby(["label", "uncertain"], dropna=False):
            ax.broken_barh(
                list(zip(rows.start, rows.end - rows.start, strict=True)),
                (0, 1),
                facecolor=class_colors.get(label, GREY),
                hatch="///" if is_uncertain else None,
                edgecolor="white",
                linewidth=0,
            )
        handles = {label: Patch(color=color) for label, color in class_colors.items()}
        if segments.uncertain.any():
            handles["(uncertain)"] = Patch(facecolor=GREY, edgecolor="white", hatch="///")
        add_legend(ax, handles)
        ax.set(
            xlabel="time, seconds", xlim=(segments.start.min(), segments.end.max()), ylim=(0, 1), yticks=[]
        )
        ax.spines["left"].set_visible(False)
    return get_figure(ax)
