"""Collect the lesson cells tagged `slide` or `slide-continue` into one notebook, which Sphinx renders."""

import re
from pathlib import Path

import nbformat
from markdown_it import MarkdownIt
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell, new_notebook

RICH_MIME_TYPES = ("image/", "text/html", "text/markdown")
PANEL_HINT = re.compile(r"\*A still picture.*\*")
TITLE = "Tutorial slides"
INTRODUCTION = """\
## Video classification with graph convolutional networks

A two-hour tutorial, made from the [vgcnkit lessons](../README.md). The arrow keys change slides.
"""


def group_slide_cells(lesson: NotebookNode) -> list[list[NotebookNode]]:
    """Return the cells of each slide. The tag `slide` starts a slide, and `slide-continue` extends it."""
    slides: list[list[NotebookNode]] = []
    for cell in lesson.cells:
        tags = cell.metadata.get("tags", [])
        if "slide" in tags or ("slide-continue" in tags and not slides):
            slides.append([cell])
        elif "slide-continue" in tags:
            slides[-1].append(cell)
    return slides


def replace_headings(markdown: str) -> str:
    """Replace headings with rubrics, which look the same but do not open sections that span slides."""
    lines = markdown.split("\n")
    tokens = MarkdownIt().parse(markdown)
    for token, content in zip(tokens, tokens[1:], strict=False):
        if token.type == "heading_open" and token.map:
            lines[token.map[0]] = f":::{{rubric}} {content.content}\n:heading-level: 2\n:::"
    return "\n".join(lines)


def hide_formatting_code(cell: NotebookNode) -> None:
    """Hide the source of a cell that displays a figure, a table or Markdown, and a panel's hint to run it."""
    output_data = [output.get("data", {}) for output in cell.outputs]
    if any(mime_type.startswith(RICH_MIME_TYPES) for data in output_data for mime_type in data):
        cell.metadata["tags"] = [*cell.metadata["tags"], "remove-input"]
    cell.outputs = [
        output
        for output, data in zip(cell.outputs, output_data, strict=True)
        if not PANEL_HINT.fullmatch(data.get("text/markdown", ""))
    ]


def make_slide(cells: list[NotebookNode], footer: str) -> list[NotebookNode]:
    for cell in cells:
        if cell.cell_type == "markdown":
            cell.source = replace_headings(cell.source)
        elif cell.cell_type == "code":
            hide_formatting_code(cell)
    start = new_markdown_cell('<div class="slide"><div class="slide-content">')
    end = new_markdown_cell(f"</div><footer>\n\n{footer}\n\n</footer></div>")
    return [start, *cells, end]


def make_slides_notebook(lesson_paths: list[Path]) -> NotebookNode:
    cells = [new_markdown_cell(f"# {TITLE}"), *make_slide([new_markdown_cell(INTRODUCTION)], footer="")]
    for path in lesson_paths:
        for slide_cells in group_slide_cells(nbformat.read(path, as_version=4)):
            cells += make_slide(slide_cells, footer=f"[]({path.name})")  # MyST fills in the lesson's title
    for index, cell in enumerate(cells):
        cell.id = f"cell-{index}"  # an id is unique only within its lesson
    return new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
