"""Bar charts with intervals."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import PercentFormatter

from vgcnkit.figures.axes import add_legend, add_reference_lines, check_result_table, get_figure, open_axes
from vgcnkit.figures.formatting import format_number
from vgcnkit.figures.style import GREY, get_palette

GROUP_THICKNESS = 0.8  # of the bars of one row together


def plot_bars(
    table: pd.DataFrame,
    value: str = "accuracy",
    by: str = "model",
    hue: str | None = None,
    *,
    references: Mapping[str, float] | None = None,
    percent: bool = True,
    xlabel: str | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Plot one horizontal bar for each row of `table`, grouped by `by` and coloured by `hue`.

    The columns `low` and `high`, if present, are drawn as an interval. `references` are named vertical lines.
    A `hue` value that starts with "the paper" is grey.
    """
    check_result_table(table, value, [by, hue])
    row_codes, row_names = pd.factorize(table[by])
    hue_codes, hue_names = pd.factorize(table[hue] if hue else pd.Series("", table.index))
    colors = [
        GREY if str(name).startswith("the paper") else color
        for name, color in zip(hue_names, get_palette(len(hue_names)), strict=True)
    ]
    values = table[value].to_numpy(float)
    low, high = table.reindex(columns=["low", "high"]).to_numpy(float).T
    bar_centers = row_codes + GROUP_THICKNESS * ((hue_codes + 0.5) / len(hue_names) - 0.5)
    has_interval = np.isfinite(low)

    with open_axes(ax, (8.4, 1 + len(row_names) * (0.12 + 0.19 * len(hue_names))), title) as ax:
        order = {"order": range(len(row_names)), "hue_order": range(len(hue_names))}
        style = {"palette": colors, "saturation": 1, "width": GROUP_THICKNESS, "gap": 0.1, "legend": False}
        sns.barplot(
            x=values,
            y=row_codes,
            hue=hue_codes,
            orient="y",
            errorbar=None,
            dodge=True,
            ax=ax,
            **order,
            **style,
        )
        ax.hlines(
            bar_centers[has_interval], low[has_interval], high[has_interval], color="black", linewidth=1.2
        )
        label_xs = np.fmax(np.fmax(values, high), 0)
        for x, y, number in zip(label_xs, bar_centers, values, strict=True):
            if np.isfinite(number):
                text = f"{round(100 * number, 1):g}%" if percent else format_number(number, ".3g")
                ax.annotate(text, (x, y), (4, 0), textcoords="offset points", va="center", size=8)
        if values.min() < 0:
            ax.axvline(0, color="black", linewidth=0.8)
        handles = {name: Patch(color=color) for name, color in zip(hue_names, colors, strict=True) if hue}
        add_legend(ax, handles | add_reference_lines(ax.axvline, references))
        ax.set_yticks(range(len(row_names)), [str(name) for name in row_names])
        ax.margins(x=0.12)
        interval_note = " (black line: 95% interval)" if has_interval.any() else ""
        ax.set(ylim=(len(row_names) - 0.5, -0.5), xlabel=(xlabel or value) + interval_note, ylabel="")
        if percent:
            ax.xaxis.set_major_formatter(PercentFormatter(1))
    return get_figure(ax)


def plot_accuracy_bars(
    sources: Mapping[str, pd.DataFrame],
    by: str = "model",
    title: str = "",
    ax: Axes | None = None,
    references: Mapping[str, float] | None = None,
) -> Figure:
    """Plot test accuracies from 0 to 100%, one colour for each of `sources`: {"this run": summary, ...}."""
    table = pd.concat([summary.assign(source=name) for name, summary in sources.items()], ignore_index=True)
    options: dict = {"references": references, "xlabel": "test accuracy", "title": title, "ax": ax}
    figure = plot_bars(table, "accuracy", by, "source", **options)
    (ax or figure.axes[0]).set_xlim(0, 1.12)
    return figure
