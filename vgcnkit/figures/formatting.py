"""Markdown, tables and labels in which user-supplied names remain plain text."""

import html
import re
import string
from collections.abc import Iterable
from numbers import Number
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Markdown, display


def _escape_markdown(text: str) -> str:
    """Escape the characters that Markdown, HTML or MathJax would interpret."""
    text = re.sub(r"[\\`*_\[\]<>&|~#]", lambda match: f"&#{ord(match[0])};", text)
    return text.replace("$", "<span>&#36;</span>").replace("\n", " ")


class _EscapingFormatter(string.Formatter):
    def format_field(self, value: Any, spec: str) -> str:
        if isinstance(
            value, list | tuple | np.ndarray | pd.Index | pd.Series | pd.api.extensions.ExtensionArray
        ):
            items = [self.format_field(item, spec) for item in value] or ["none"]
            return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))
        text = format(value, spec)
        return text if isinstance(value, Number) else _escape_markdown(text)


def format_markdown(template: str, /, **values: Any) -> Markdown:
    """Fill `template` as `str.format` does. `values` are escaped, and a list becomes "a, b and c"."""
    return Markdown(_EscapingFormatter().format(template, **values))


def display_markdown(template: str, /, **values: Any) -> None:
    """Display `format_markdown(template, **values)`."""
    display(format_markdown(template, **values))


def _format_table_value(value: float) -> str:
    """Round to three decimals, or a small value such as a learning rate to two significant digits."""
    value = round(float(value), 6) + 0  # shows floating-point residue such as -1e-17 as 0
    return f"{value:.2g}" if abs(value) < 0.01 else f"{round(value, 3):,.10g}"


def format_table(
    table: pd.DataFrame, percent: bool | str | Iterable[str] = (), digits: int = 1, index: bool = False
) -> HTML:
    """Return `table` as HTML, with the columns named in `percent` (True: all) shown as percentages."""
    if isinstance(percent, bool):
        percent = table.columns if percent else []
    formatted = table.copy()
    for column in [percent] if isinstance(percent, str) else percent:
        formatted[column] = ["–" if pd.isna(value) else f"{value:.{digits}%}" for value in table[column]]
    text = formatted.to_html(index=index, border=0, na_rep="–", float_format=_format_table_value)
    return HTML(text.replace("$", "<span>$</span>"))  # MathJax does not match delimiters across elements


def format_number(value: float, number_format: str) -> str:
    """Format `value`, writing 120 where a "g" `number_format` would write 1.2e+02."""
    text = format(value, number_format)
    return f"{value:,.0f}" if number_format.endswith("g") and "e+" in text else text


def truncate_text(value: Any, max_length: int = 22) -> str:
    """Replace the middle of a long name with an ellipsis: clip names mostly differ at the end."""
    text = str(value)
    if len(text) <= max_length:
        return text
    return f"{text[: (max_length - 1) // 2]}…{text[-(max_length // 2) :]}"


def escape_plotly_text(value: Any) -> str:
    """Escape the tags and $ delimiters that Plotly interprets in labels."""
    return html.escape(str(value), quote=False).replace("$", "&#36;")
