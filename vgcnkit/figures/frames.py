"""Grids of video frames."""

import math
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from PIL import Image

from vgcnkit._validation import KitError
from vgcnkit.figures.axes import NotebookFigure
from vgcnkit.figures.formatting import truncate_text
from vgcnkit.figures.style import BLUE, STYLE

# Sizes in pixels, at 100 dots per inch.
MAX_GRID_WIDTH, MAX_THUMBNAIL_SIDE, BORDER, LINE_HEIGHT, CHARACTER_WIDTH = 880, 180, 3, 13, 6.5
TIMELINE_INCHES = 0.4


@mpl.rc_context(STYLE)
def plot_thumbnails(
    images: Any, captions: Any = None, columns: int = 8, title: str = "", outlines: Any = None
) -> Figure:
    """Plot a grid of uint8 RGB `images` of any sizes, each with a caption and an outline colour (or None)."""
    if len(images) == 0:
        raise KitError("images is empty: plot_thumbnails needs at least one image.")
    captions = [""] * len(images) if captions is None else [str(caption) for caption in captions]
    outlines = [None] * len(images) if outlines is None else list(outlines)
    columns = min(columns, len(images))
    width = min(MAX_THUMBNAIL_SIDE, MAX_GRID_WIDTH // columns - 2 * BORDER)
    height = min(MAX_THUMBNAIL_SIDE, max(8, round(width * images[0].shape[0] / images[0].shape[1])))
    caption_height = LINE_HEIGHT * max(len(caption.splitlines()) for caption in captions)
    cell_width, cell_height = width + 2 * BORDER, height + 2 * BORDER + 2 + caption_height
    top = 26 if title else BORDER
    size = (max(columns * cell_width, 8 * len(title)), top + math.ceil(len(images) / columns) * cell_height)

    # One composite image draws many times faster than one Axes for each thumbnail.
    composite = Image.new("RGB", size, "white")
    figure = NotebookFigure((size[0] / 100, size[1] / 100), dpi=100)
    figure.set_layout_engine("none")
    ax = figure.add_axes((0, 0, 1, 1))
    max_length = max(5, int(cell_width / CHARACTER_WIDTH))
    for index, (image, caption, outline) in enumerate(zip(images, captions, outlines, strict=True)):
        x, y = index % columns * cell_width + BORDER, index // columns * cell_height + top
        if outline:
            composite.paste(outline, (x - BORDER, y - BORDER, x + width + BORDER, y + height + BORDER))
        scale = min(width / image.shape[1], height / image.shape[0])
        thumbnail = Image.fromarray(image).resize(
            [max(1, round(scale * side)) for side in image.shape[1::-1]]
        )
        composite.paste(thumbnail, (x + (width - thumbnail.width) // 2, y + (height - thumbnail.height) // 2))
        text = "\n".join(truncate_text(line, max_length) for line in caption.splitlines())
        ax.text(x + width / 2, y + height + BORDER + 1, text, ha="center", va="top", size=8)
    ax.imshow(np.asarray(composite), interpolation="nearest")
    ax.set_axis_off()
    figure.suptitle(title, x=BORDER / size[0], y=1 - 4 / size[1], ha="left", size=10)
    return figure


@mpl.rc_context(STYLE)
def plot_filmstrip(frames: Any, indices: Any, n_total: int, title: str = "") -> Figure:
    """Plot sampled `frames` above a timeline that marks their `indices` among the clip's `n_total` frames."""
    figure = plot_thumbnails(frames, [f"frame {index}" for index in indices], title=title)
    width, height = figure.get_size_inches()
    figure.set_size_inches(width, height + TIMELINE_INCHES)
    fraction = TIMELINE_INCHES / (height + TIMELINE_INCHES)
    figure.axes[0].set_position((0, fraction, 1, 1 - fraction))
    timeline = figure.add_axes((0.01, 0, 0.98, fraction), xlim=(-0.5, n_total - 0.5), ylim=(0, 1))
    timeline.set_axis_off()
    timeline.axhspan(0.55, 0.85, color="#dddddd")
    timeline.vlines(indices, 0.45, 0.95, color=BLUE, linewidth=3, clip_on=False)
    timeline.text(-0.5, 0.1, "first frame (0)", size=8)
    timeline.text(n_total - 0.5, 0.1, f"last ({n_total - 1})", size=8, ha="right")
    return figure
