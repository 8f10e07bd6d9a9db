"""Shared code of the matplotlib figures: axes, literal text, legends and reference lines."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import cycle
from typing import Any

import matplotlib as mpl
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from vgcnkit._validation import KitError
from vgcnkit.figures.formatting import truncate_text
from vgcnkit.figures.style import (
    COLORS,
    GREY,
    STYLE,
    encode_labels,
    get_class_colors,
    remove_math_ticks,
    render_figure,
)

UNLABELED = "no label"


class NotebookFigure(Figure):
    """A figure that a notebook displays even if no matplotlib backend has been loaded."""

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return render_figure(self)._repr_mimebundle_(**options)


def create_panels(column_count: int = 2, title: str = "", height: float = 3.6, width: float = 9.0) -> Any:
    """Return `(figure, axes)` with `column_count` axes side by side. Sizes are in inches."""
    with mpl.rc_context(STYLE):
        figure = NotebookFigure((width, height))
        if title:
            figure.suptitle(title)
        return figure, figure.subplots(1, column_count)


def get_figure(ax: Axes) -> Figure:
    figure = ax.get_figure(root=True)
    assert isinstance(figure, Figure)
    return figure


@contextmanager
def open_axes(ax: Axes | None, size: tuple[float, float], title: str) -> Iterator[Axes]:
    """Yield `ax`, or new axes of `size` inches, under STYLE. All of its text is drawn literally."""
    with mpl.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # seaborn's heatmap draws the figure
        ax = ax or NotebookFigure(size).subplots()
        if title:
            ax.set_title(title, parse_math=False)
        yield ax
        remove_math_ticks(get_figure(ax))
        for text in ax.findobj(Text):  # the caller's axes were created with the caller's settings
            text.set_parse_math(False)


def add_legend(ax: Axes, handles: Mapping[Any, Any], title: str | None = None, **options: Any) -> None:
    """Put a legend of `handles`, keyed by label, to the right of `ax`."""
    if handles:
        labels = [truncate_text(label, 44) for label in handles]
        ax.legend(
            list(handles.values()), labels, title=title, loc="upper left", bbox_to_anchor=(1, 1), **options
        )


def add_reference_lines(draw_line: Callable, references: Mapping[str, float] | None) -> dict[str, Any]:
    """Draw `references` with `draw_line` (`ax.axhline` or `ax.axvline`), and return their legend handles."""
    line_styles = cycle(["--", ":", "-.", (0, (8, 3, 1, 2, 1, 2))])
    return {
        name: draw_line(value, color="#444444", linewidth=1.1, linestyle=next(line_styles))
        for name, value in (references or {}).items()
    }


def check_result_table(table: pd.DataFrame, value: str, keys: Iterable[str | None]) -> None:
    """Raise `KitError` unless `table` has one row for each combination of the columns `keys`."""
    columns = [key for key in keys if key is not None]
    for column in [value, *columns]:
        if column not in table:
            raise KitError(f"The table has no column {column!r}. Its columns are {list(table.columns)}.")
    if table.empty:
        raise KitError("The table has no rows to plot.")
    for column in columns:
        if table[column].isna().any():
            raise KitError(
                f"Column {column!r} has missing values: drop those rows, or name them with fillna."
            )
    if table.duplicated(columns).any():
        raise KitError(
            f"The table has several rows for one value of {columns}: filter or summarise it first."
        )


def split_by_label(labels: Any) -> list[tuple[Any, str, np.ndarray]]:
    """Return (label, colour, boolean mask) for each class. Missing labels come first, in grey."""
    codes = encode_labels(labels).codes
    classes = [
        (label, color, codes == i) for i, (label, color) in enumerate(get_class_colors(labels).items())
    ]
    is_missing = codes < 0
    return [(UNLABELED, GREY, is_missing), *classes] if is_missing.any() else classes


def has_legible_legend(handles: Mapping) -> bool:
    return 1 < len(handles) <= len(COLORS) + (UNLABELED in handles)


def mark_points(ax: Axes, points: np.ndarray, size: float = 14) -> Any:
    """Circle `points`, and return the legend handle."""
    (handle,) = ax.plot(*points.T, "o", markersize=size, mfc="none", color="black", mew=1.6, zorder=4)
    return handle
