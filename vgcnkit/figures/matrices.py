"""Heatmaps of labelled matrices."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import seaborn as sns
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from scipy import sparse

from vgcnkit.figures.axes import create_panels, get_figure, open_axes, split_by_label
from vgcnkit.figures.formatting import format_number, truncate_text
from vgcnkit.figures.style import ORANGE

MAX_ANNOTATED_SIDE = 12  # matrices up to this size show their values
MIN_FONT_SIZE = 4.5  # if all tick labels would need a smaller size, only every n-th is drawn
THINNED_FONT_SIZE = 6.5


def to_dense_array(matrix: Any) -> np.ndarray:
    """Convert an array, a SciPy sparse matrix or a `Graph` to a 2D float array. A vector becomes a column."""
    if hasattr(matrix, "to_dense"):
        matrix = matrix.to_dense()
    values = np.asarray(matrix.toarray() if sparse.issparse(matrix) else matrix, dtype=float)
    return values.reshape(len(values), -1)


def draw_heatmap(ax: Axes, values: np.ndarray, **options: Any) -> None:
    """Call `sns.heatmap` without tick labels, which `set_tick_labels` adds at a size that fits."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The set_bad function")  # called by seaborn 0.13.2
        sns.heatmap(values, xticklabels=False, yticklabels=False, rasterized=True, ax=ax, **options)


def set_tick_labels(ax: Axes, axis: str, names: Sequence, positions: np.ndarray | None = None) -> None:
    """Label `axis` ("x" or "y") of a heatmap with as many of `names` as fit at a legible size."""
    positions = np.arange(len(names)) + 0.5 if positions is None else positions
    labels = [truncate_text(name) for name in names]
    # Measure the grid cell: the final size of `ax` is unknown until the layout has run.
    cell = ax.get_subplotspec()
    box = cell.get_position(ax.figure).transformed(ax.figure.transSubfigure) if cell else ax.bbox  # type: ignore[arg-type]
    width, height = np.array(box.size) * 72 / get_figure(ax).dpi
    length = 0.95 * (width if axis == "x" else height)
    if ax.get_aspect() == 1:
        # The labels shorten both sides of a square heatmap. The layout adds 30% to the cell, titles take
        # 70 points, and a character is 0.6 font sizes wide.
        side, label_ems = max(1.3 * min(width, height) - 70, 20), 0.6 * max(map(len, labels))
        font_size = min(9, side / (len(names) + label_ems))
        label_length = label_ems * (font_size if font_size >= MIN_FONT_SIZE else THINNED_FONT_SIZE)
        length = min(0.95 * min(width, height), max(side - label_length, side / 4))
    points_per_name = length / len(names)
    stride = (
        1 if points_per_name >= MIN_FONT_SIZE else int(np.ceil(1.3 * THINNED_FONT_SIZE / points_per_name))
    )
    size = min(9, points_per_name) if stride == 1 else THINNED_FONT_SIZE
    labels = labels[::stride]
    options: dict[str, Any] = {"size": size, "parse_math": False, "rotation": 0}
    if axis == "x" and 6 * max(map(len, labels)) > points_per_name * stride:
        rotation = 90 if points_per_name < 14 else 45
        options |= {"rotation": rotation, "ha": "right", "va": "center", "rotation_mode": "anchor"}
    (ax.set_xticks if axis == "x" else ax.set_yticks)(positions[::stride], labels, **options)
    ax.tick_params(length=2)


def get_color_scale(values: np.ndarray, limits: tuple[float, float] | None) -> dict[str, Any]:
    """Return a sequential scale from 0, or a diverging one around 0 if there are negative values."""
    largest = np.abs(values[np.isfinite(values)]).max(initial=0) or 1
    low, high = limits or (-largest if (values < 0).any() else 0, largest)
    return {"cmap": "vlag" if low == -high else "Blues", "vmin": low, "vmax": high}


def plot_matrix(
    matrix: Any,
    row_names: Sequence | None = None,
    column_names: Sequence | None = None,
    *,
    number_format: str = ".2g",
    limits: tuple[float, float] | None = None,
    xlabel: str = "",
    ylabel: str = "",
    title: str = "",
    ax: Axes | None = None,
) -> Figure:
    """Plot `matrix` as a heatmap: with its values up to 12 x 12, and with a colour bar beyond that.

    The names default to a DataFrame's index and columns. `limits` fixes the range of the colour scale.
    """
    if isinstance(matrix, pd.DataFrame):
        row_names = list(matrix.index) if row_names is None else row_names
        column_names = list(matrix.columns) if column_names is None else column_names
    values = to_dense_array(matrix)
    is_small = max(values.shape) <= MAX_ANNOTATED_SIDE
    size = (2 + 0.55 * values.shape[1], 1.3 + 0.42 * len(values)) if is_small else (6, 4.4)
    with open_axes(ax, size, title) as ax:
        if is_small:
            # Rounding first shows floating-point residue such as -1e-17 as 0.
            texts = np.vectorize(lambda value: format_number(value, number_format))(values.round(10) + 0)
            options = {"annot": texts, "fmt": "", "annot_kws": {"size": 8.5}, "cbar": False, "linewidths": 1}
        else:
            options = {}
        draw_heatmap(ax, values, **options, **get_color_scale(values, limits))
        for axis, names in [("y", row_names), ("x", column_names)]:
            if names is not None:
                set_tick_labels(ax, axis, list(names))
        ax.set(xlabel=xlabel, ylabel=ylabel)
    return get_figure(ax)


def plot_matrices(
    matrices: Mapping[str, Any], row_names: Sequence | None = None, title: str = "", **options: Any
) -> Figure:
    """Plot `matrices` side by side, titled by their keys. `options` go to `plot_matrix`.

    `row_names` label the rows of each matrix that has that many, and the columns too if it is square.
    """
    shapes = [to_dense_array(matrix).shape for matrix in matrices.values()]
    widths = [min(column_count, MAX_ANNOTATED_SIDE) for _, column_count in shapes]
    height = min(3.6, 1 + 0.4 * max(row_count for row_count, _ in shapes))
    figure, axes = create_panels(len(shapes), title, height, width=min(9.5, 0.55 * sum(widths) + len(shapes)))
    axes = np.atleast_1d(axes)
    axes[0].get_gridspec().set_width_ratios(widths)
    for ax, (name, matrix), (row_count, column_count) in zip(axes, matrices.items(), shapes, strict=True):
        names = row_names if row_names is not None and len(row_names) == row_count else None
        plot_matrix(matrix, names, names if column_count == row_count else None, title=name, ax=ax, **options)
    return figure


def plot_adjacency(
    matrix: Any,
    labels: Any,
    title: str = "",
    ax: Axes | None = None,
    *,
    limits: tuple[float, float] | None = None,
    colorbar_label: str | None = None,
) -> Figure:
    """Plot a node-by-node matrix sorted by `labels`, with each class's diagonal block outlined.

    For similarities or distances, give `colorbar_label`, and `limits` to fix the range of the colour scale.
    """
    names, _, masks = zip(*split_by_label(labels), strict=True)
    order = np.concatenate([np.flatnonzero(mask) for mask in masks])
    sizes = np.sum(masks, axis=1)
    starts = np.cumsum(sizes) - sizes
    values = to_dense_array(matrix)[np.ix_(order, order)]
    with open_axes(ax, (5.8 if colorbar_label else 5, 4.6), title) as ax:
        colorbar = {"cbar": bool(colorbar_label), "cbar_kws": {"label": colorbar_label, "shrink": 0.7}}
        draw_heatmap(ax, values, square=True, **colorbar, **get_color_scale(values, limits))
        for start, size in zip(starts, sizes, strict=True):
            ax.add_patch(Rectangle((start, start), size, size, fill=False, color=ORANGE, linewidth=1.2))
        for axis in "xy":
            set_tick_labels(ax, axis, names, starts + sizes / 2)
        ax.spines[:].set_visible(True)
    return get_figure(ax)
