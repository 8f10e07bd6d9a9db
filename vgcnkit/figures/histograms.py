"""Histograms with a threshold."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from vgcnkit.figures.axes import add_legend, add_reference_lines, get_figure, open_axes
from vgcnkit.figures.style import GREY, RED, get_palette


def plot_histogram(
    samples: Any,
    xlabel: str = "",
    *,
    threshold: float | None = None,
    interval: tuple[float, float] | None = None,
    references: Mapping[str, float] | None = None,
    bins: Any = 40,
    normalize: bool = False,
    percent: bool = False,
    ylabel: str | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Plot the histogram of one array, or of a mapping of names to arrays on shared `bins`.

    `normalize` scales each sample to a total of 100%, so that a small one is visible beside a large one.
    `interval` is shaded, `references` are named vertical lines, and `percent` formats the x axis.
    """
    is_named = isinstance(samples, Mapping)
    arrays = {name: np.ravel(values) for name, values in (samples if is_named else {"": samples}).items()}
    all_values = np.concatenate(list(arrays.values()))
    edges = np.histogram_bin_edges(all_values[np.isfinite(all_values)], bins)
    with open_axes(ax, (7.8, 3.2), title) as ax:
        handles: dict[str, Any] = {}
        for (name, values), color in zip(arrays.items(), get_palette(len(arrays)), strict=True):
            # NumPy bins millions of distances without the DataFrame copy that seaborn would make.
            counts = np.histogram(values, edges)[0]
            heights = counts / (counts.sum() or 1) if normalize else counts
            sns.histplot(
                x=edges[:-1],
                weights=heights,
                bins=edges.tolist(),
                element="step",
                color=color,
                alpha=0.35,
                ax=ax,
            )
            if is_named:
                handles[name] = Patch(facecolor=(color, 0.35), edgecolor=color)
        if interval is not None:
            handles["interval"] = ax.axvspan(*interval, color=GREY, alpha=0.2, zorder=0)
        if threshold is not None:
            handles["threshold"] = ax.axvline(threshold, color=RED, linewidth=1.8)
        add_legend(ax, handles | add_reference_lines(ax.axvline, references))
        ax.set(xlabel=xlabel, ylabel=ylabel or ("share of each sample" if normalize else "count"))
        if normalize:
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        if percent:
            ax.xaxis.set_major_formatter(PercentFormatter(1))
    return get_figure(ax)
