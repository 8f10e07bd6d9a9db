"""Line plots: a result against a setting, plain series, and training histories."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator, NullLocator, PercentFormatter

from vgcnkit.figures.axes import (
    add_legend,
    add_reference_lines,
    check_result_table,
    create_panels,
    get_figure,
    open_axes,
)
from vgcnkit.figures.style import RED, get_palette

MAX_MARKED_POINTS = 25  # longer curves have no point markers
MAX_TICKED_VALUES = 12  # up to this many x values, each has its own tick


def plot_curves(
    table: pd.DataFrame,
    x: str,
    y: str = "accuracy",
    hue: str | None = None,
    *,
    references: Mapping[str, float] | None = None,
    selected_x: Any = None,
    log_x: bool = False,
    log_y: bool = False,
    percent: bool = True,
    xlabel: str | None = None,
    ylabel: str | None = None,
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Plot column `y` against column `x`, one curve for each value of `hue`.

    The columns `low` and `high`, if present, are drawn as a band. `references` are named horizontal lines, and
    `selected_x` is a vertical one. Values of a non-numeric `x` are evenly spaced, in order of appearance.
    """
    check_result_table(table, y, [x, hue])
    is_numeric = pd.api.types.is_numeric_dtype(table[x])
    codes, x_values = pd.factorize(table[x], sort=is_numeric)
    ticks = x_values.to_numpy(float) if is_numeric else np.arange(len(x_values))
    points = (
        table.reindex(columns=["low", "high"])
        .astype(float)
        .assign(x=ticks[codes], y=table[y].to_numpy(float))
    )
    curves = points.groupby(table[hue].to_numpy() if hue else np.zeros(len(table)), sort=False)

    with open_axes(ax, (7.8, 3.4), title) as ax:
        handles = {}
        for (name, curve), color, marker in zip(curves, get_palette(len(curves)), cycle("osD^v")):
            curve = curve.sort_values("x")
            point_marker = marker if len(curve) <= MAX_MARKED_POINTS else None
            sns.lineplot(curve, x="x", y="y", estimator=None, color=color, marker=point_marker, ax=ax)
            handles[name] = ax.lines[-1]
            if curve.low.notna().any():
                ax.fill_between(curve.x, curve.low, curve.high, color=color, alpha=0.15, linewidth=0)
        add_legend(ax, (handles if hue else {}) | add_reference_lines(ax.axhline, references))
        if selected_x is not None:
            ax.axvline(selected_x if is_numeric else x_values.get_loc(selected_x), color=RED, linewidth=1)
        if log_x and ticks.min() == 0:  # a setting such as k may start at 0
            ax.set_xscale("symlog", linthresh=np.min(ticks[1:], initial=1), linscale=0.3)
        elif log_x:
            ax.set_xscale("log")
        if log_y:
            ax.set_yscale("log")
        ax.autoscale_view()  # recompute the margins on the new scales
        has_integer_values = np.array_equal(ticks, ticks.round())
        if not is_numeric or (len(ticks) <= MAX_TICKED_VALUES and log_x):
            ax.set_xticks(
                ticks, [f"{value:g}" if isinstance(value, float) else str(value) for value in x_values]
            )
            ax.xaxis.set_minor_locator(NullLocator())
        elif has_integer_values and not log_x:
            ax.xaxis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
        if percent:
            ax.yaxis.set_major_formatter(PercentFormatter(1))
        ax.set(xlabel=x if xlabel is None else xlabel, ylabel=y if ylabel is None else ylabel)
    return get_figure(ax)


def plot_lines(series: Any, xlabel: str = "", ylabel: str = "", **options: Any) -> Figure:
    """Plot one sequence, a mapping of names to sequences, or the columns of a DataFrame.

    A pandas object is plotted against its index, others against 0, 1, ... `options` go to `plot_curves`.
    """
    is_named = isinstance(series, Mapping | pd.DataFrame)
    named_series = series if is_named else {"": series}
    table = pd.concat(
        pd.Series(values).rename_axis("x").reset_index(name="y").assign(name=str(name))
        for name, values in named_series.items()
    )
    options.setdefault("percent", False)
    return plot_curves(table, "x", "y", "name" if is_named else None, xlabel=xlabel, ylabel=ylabel, **options)


def plot_learning_curves(histories: pd.DataFrame | Mapping[str, pd.DataFrame], title: str = "") -> Figure:
    """Plot loss and accuracy by epoch, for one history or several by name. Validation curves are dashed."""
    named_histories = {"": histories} if isinstance(histories, pd.DataFrame) else histories
    figure, axes = create_panels(2, title, height=3.2)
    for ax, metric in zip(axes, ["loss", "accuracy"], strict=True):
        with open_axes(ax, (0, 0), ""):
            handles = {}
            for (name, history), color in zip(
                named_histories.items(), get_palette(len(named_histories)), strict=True
            ):
                for column, subset, line_style in [
                    (metric, "training", "-"),
                    (f"val_{metric}", "validation", "--"),
                ]:
                    if column in history and history[column].notna().any():
                        line_options = {"estimator": None, "color": color, "linestyle": line_style}
                        sns.lineplot(
                            x=history["epoch"].to_numpy(), y=history[column].to_numpy(), ax=ax, **line_options
                        )
                        handles[f"{name}, {subset}" if name else subset] = ax.lines[-1]
            ax.set(xlabel="epoch", ylabel=metric)
            ax.xaxis.set_major_locator(MaxNLocator(6, integer=True))
            if metric == "accuracy":
                ax.set_ylim(0, 1.03)
                ax.yaxis.set_major_formatter(PercentFormatter(1))
                add_legend(ax, handles)
    return figure
