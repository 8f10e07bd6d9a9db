"""The colours and style of the figures, and their rendering as compact notebook images."""

import io
import warnings
from typing import Any

import matplotlib as mpl
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import plotly.graph_objects as go
import plotly.io
import seaborn as sns
from IPython import get_ipython
from IPython.display import Image, display
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatterMathtext, NullFormatter
from PIL import Image as Bitmap

# Okabe and Ito's colour-blind-safe palette, with wine for its pale yellow, then two of Paul Tol's.
COLORS = "#0072B2 #E69F00 #009E73 #CC79A7 #56B4E9 #D55E00 #882255 #222222 #999933 #332288".split()  # noqa: SIM905
BLUE, ORANGE, GREEN, PINK, SKY, RED = COLORS[:6]
GREY = "#999999"
STYLE: dict[Any, Any] = {
    "figure.figsize": (7.5, 3.4),
    "figure.dpi": 100,
    "figure.constrained_layout.use": True,
    "figure.titlesize": 11,
    "font.size": 9.5,
    "axes.titlesize": 10.5,
    "axes.titley": 1.0,  # a fixed position avoids a layout search on every draw
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": mpl.rcsetup.cycler(color=COLORS),
    "legend.frameon": False,
    "text.parse_math": False,  # a class may be named "$5_to_$10"
}


def use_style() -> None:
    """Apply the style to all later matplotlib and Plotly figures, and display them with `render_figure`."""
    plt.switch_backend(plt.get_backend())  # loading a backend sets its own defaults, so load it first
    mpl.rcParams.update(STYLE)
    axis = {"automargin": True, "gridcolor": "#eee", "zeroline": False}
    layout = {
        "colorway": COLORS,
        "xaxis": axis,
        "yaxis": axis,
        "margin": {"t": 50, "b": 40, "l": 40, "r": 20},
    }
    plotly.io.templates["vgcnkit"] = go.layout.Template(layout=layout)
    plotly.io.templates.default = "vgcnkit"
    plotly.io.renderers.default = "plotly_mimetype"  # other renderers store megabytes of JavaScript
    if shell := get_ipython():
        formatter = shell.display_formatter.ipython_display_formatter
        formatter.for_type(Figure, lambda figure: display(render_figure(figure)))


def remove_math_ticks(figure: Figure) -> None:
    """Label logarithmic axes with plain numbers: their default labels are mathtext, which is disabled."""
    for ax in figure.axes:
        for axis in (ax.xaxis, ax.yaxis):
            if isinstance(axis.get_major_formatter(), LogFormatterMathtext):
                axis.set_major_formatter("{x:g}")
                axis.set_minor_formatter(NullFormatter())


def render_figure(figure: Figure) -> Image:
    """Close `figure` and return it as a JPEG if it contains RGB images, otherwise as a 256-colour PNG."""
    plt.close(figure)
    remove_math_ticks(figure)
    canvas, file = FigureCanvasAgg(figure), io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        canvas.draw()
    bitmap = Bitmap.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    if any(np.asarray(image.get_array()).ndim == 3 for ax in figure.axes for image in ax.images):
        bitmap.save(file, "jpeg", quality=85)
    else:
        bitmap = bitmap.quantize(method=Bitmap.Quantize.FASTOCTREE)
        # Quantisation makes the white background slightly grey.
        bitmap.putpalette([255 if level > 247 else level for level in bitmap.getpalette() or []])
        bitmap.save(file, "png")
    titles = filter(None, [figure.get_suptitle(), *(ax.get_title() for ax in figure.axes)])
    return Image(file.getvalue(), alt="; ".join(titles) or None)


def get_palette(color_count: int) -> list[str]:
    """Return `color_count` distinct colours: COLORS if they suffice, otherwise evenly spaced hues."""
    if color_count <= len(COLORS):
        return COLORS[:color_count]
    return list(sns.color_palette("husl", color_count).as_hex())


def encode_labels(labels: Any) -> pd.Categorical:
    """Return `labels` with sorted categories, and the code -1 for a missing label."""
    # Without `object`, NumPy converts NaN in a list to "nan".
    return pd.Categorical(np.asarray(labels, object))


def get_class_colors(labels: Any) -> dict[Any, str]:
    """Return a colour for each distinct label that is not missing, in sorted order."""
    classes = encode_labels(labels).categories.tolist()
    return dict(zip(classes, get_palette(len(classes)), strict=True))
