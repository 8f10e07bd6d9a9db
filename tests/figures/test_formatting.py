import html
import re

import mistune
import numpy as np
import pandas as pd
from hypothesis import given
from hypothesis import strategies as st

from vgcnkit import figures


@given(st.text(st.sampled_from("ab1 \\`*_[]()<>&|~#$!{};"), min_size=1))
def test_markdown_values_are_rendered_literally(name):
    page = mistune.html(figures.format_markdown("x {name} x", name=name).data)
    assert html.unescape(re.sub("</?(p|span)>", "", page)).strip() == f"x {name} x"
    assert "$" not in page.replace("<span>$</span>", "")


def test_markdown_formats_numbers_and_lists():
    names = pd.Series(["x", "y", "x"]).unique()
    markdown = figures.format_markdown("{n:,} {a:.0%} {b} {c}", n=13320, a=[0.5, 0.25, 1], b=names, c=[])
    assert markdown.data == "13,320 50%, 25% and 100% x and y none"


def test_table_shows_percentages_and_escapes_names():
    table = pd.DataFrame({"name": ["<b>", "$a$"], "accuracy": [0.925, np.nan]})
    page = figures.format_table(table, percent="accuracy").data
    assert "92.5%" in page and "–" in page and "&lt;b&gt;" in page and "$a$" not in page
    assert table.accuracy[0] == 0.925


def test_table_rounds_float32_values():
    assert "<td>0.045</td>" in figures.format_table(pd.DataFrame({"distance": np.float32([0.0451])})).data


def test_table_does_not_round_small_values_to_zero():
    page = figures.format_table(pd.DataFrame({"learning_rate": [0.01, 5e-4, 1e-4, 1e-5, -1e-17]})).data
    assert re.findall("<td>(.*)</td>", page) == ["0.01", "0.0005", "0.0001", "1e-05", "0"]
