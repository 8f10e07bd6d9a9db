"""The figures that the notebooks share. They draw results and compute none."""

from vgcnkit.figures.axes import create_panels
from vgcnkit.figures.bars import plot_accuracy_bars, plot_bars
from vgcnkit.figures.confusion import plot_confusion, plot_confusion_interactive
from vgcnkit.figures.curves import plot_curves, plot_learning_curves, plot_lines
from vgcnkit.figures.embeddings import plot_embedding, plot_embedding_interactive
from vgcnkit.figures.formatting import (
    display_markdown,
    escape_plotly_text,
    format_markdown,
    format_table,
    truncate_text,
)
from vgcnkit.figures.frames import plot_filmstrip, plot_thumbnails
from vgcnkit.figures.graphs import plot_graph, sample_row_indices
from vgcnkit.figures.histograms import plot_histogram
from vgcnkit.figures.matrices import plot_adjacency, plot_matrices, plot_matrix
from vgcnkit.figures.style import (
    BLUE,
    COLORS,
    GREEN,
    GREY,
    ORANGE,
    PINK,
    RED,
    SKY,
    STYLE,
    get_class_colors,
    render_figure,
    use_style,
)
from vgcnkit.figures.timelines import plot_timeline

__all__ = [
    "BLUE",
    "COLORS",
    "GREEN",
    "GREY",
    "ORANGE",
    "PINK",
    "RED",
    "SKY",
    "STYLE",
    "create_panels",
    "display_markdown",
    "escape_plotly_text",
    "format_markdown",
    "format_table",
    "get_class_colors",
    "plot_accuracy_bars",
    "plot_adjacency",
    "plot_bars",
    "plot_confusion",
    "plot_confusion_interactive",
    "plot_curves",
    "plot_embedding",
    "plot_embedding_interactive",
    "plot_filmstrip",
    "plot_graph",
    "plot_histogram",
    "plot_learning_curves",
    "plot_lines",
    "plot_matrices",
    "plot_matrix",
    "plot_thumbnails",
    "plot_timeline",
    "render_figure",
    "sample_row_indices",
    "truncate_text",
    "use_style",
]
