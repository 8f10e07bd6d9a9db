"""Conversion of a draw function's result to notebook outputs."""

import html
import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import mistune
import plotly.graph_objects as go
from IPython.core.formatters import DisplayFormatter
from matplotlib.figure import Figure

from vgcnkit._validation import KitError
from vgcnkit.figures.style import render_figure

PLOTLY_MIME_TYPE = "application/vnd.plotly.v1+json"
_FORMATTER = DisplayFormatter()


@dataclass(frozen=True)
class Pages:
    """A panel's result, shown `page_size` of the `items` at a time by `draw_page(items_of_one_page)`."""

    items: Any  # a list, an array or a table
    draw_page: Callable
    page_size: int = 4

    def __post_init__(self) -> None:
        if self.page_size < 1:
            raise KitError(f"page_size must be at least 1, not {self.page_size}.")

    @property
    def page_count(self) -> int:
        return -(-len(self.items) // self.page_size)

    def render_page(self, page_index: int) -> list[dict]:
        start = page_index * self.page_size
        items = self.items[start : start + self.page_size]
        if not len(items):
            return []
        caption = f"{start + 1} to {start + len(items)} of {len(self.items)}"
        return render_outputs([caption, self.draw_page(items)])


def render_outputs(result: Any) -> list[dict]:
    """Convert a displayable object, or a list of them, to outputs in the notebook format."""
    data: dict[str, Any]
    metadata: dict[str, Any]
    match result:
        case None:
            return []
        case list() | tuple():
            return [output for item in result for output in render_outputs(item)]
        case Pages():
            return result.render_page(0)
        case str():
            data, metadata = {"text/plain": result}, {}
        case go.Figure():
            data = {PLOTLY_MIME_TYPE: json.loads(result.to_json()), "text/plain": "(Plotly figure)"}
            metadata = {}
        case _:
            data, metadata = _FORMATTER.format(
                render_figure(result) if isinstance(result, Figure) else result
            )
    return [{"output_type": "display_data", "data": data, "metadata": metadata}]


def convert_to_html(output: dict) -> str:
    """Return static HTML for one output."""
    data = output.get("data") or {"text/plain": output["text"]}
    for mime_type in data.keys() & {"image/png", "image/jpeg"}:
        metadata = output["metadata"].get(mime_type, {})
        attributes = " ".join(f'{name}="{html.escape(str(value))}"' for name, value in metadata.items())
        return f'<div><img src="data:{mime_type};base64,{data[mime_type]}" {attributes}></div>'
    if "text/markdown" in data:
        return str(mistune.html(data["text/markdown"]))
    markup = data.get("text/html") or data.get("image/svg+xml")
    return markup or f"<pre>{html.escape(data['text/plain'])}</pre>"
