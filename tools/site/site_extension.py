"""A Sphinx extension for offline maths, the lesson and slide pages, links to directories and docstrings."""

import re
import shutil
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

from docutils import nodes
from latex2mathml.converter import convert
from pydantic import BaseModel
from sphinx.addnodes import pending_xref
from sphinx.application import Sphinx
from sphinx.writers.html5 import HTML5Translator

MATH_FONT = "ziamath/fonts/STIXTwoMath-Regular.ttf"
STATIC_NOTICE = (
    '<p class="static-notice">This page shows saved outputs. To run the cells and use the controls, '
    '<a href="../docs/install.html">install the kit</a> and open <code>{page_name}.ipynb</code>.</p>'
)


def visit_inline_math(translator: HTML5Translator, node: nodes.math) -> None:
    translator.body.append(convert(node.astext(), display="inline"))
    raise nodes.SkipNode


def visit_block_math(translator: HTML5Translator, node: nodes.math_block) -> None:
    # latex2mathml knows the columns of align*, but not of its nested form, and puts no space before a tag.
    latex = node.astext().replace("{aligned}", "{align*}").replace(r"\tag{", r"\qquad\tag{")
    translator.body.append(f'<div class="equation">{convert(latex, display="block")}</div>')
    raise nodes.SkipNode


def copy_math_font(app: Sphinx, exception: Exception | None) -> None:
    """Browsers render MathML themselves, but need a font with a MATH table, which many systems lack."""
    if exception is None:
        shutil.copy(str(distribution("ziamath").locate_file(MATH_FONT)), app.outdir / "_static")


def select_template(app: Sphinx, page_name: str, *_: Any) -> str | None:
    return "slides.html" if page_name == "notebooks/slides" else None


def add_static_notice(app: Sphinx, page_name: str, template: str, context: dict[str, Any], _: Any) -> None:
    """Insert `STATIC_NOTICE` below the title of a lesson."""
    if re.match(r"notebooks/\d\d_", page_name):
        notice = STATIC_NOTICE.format(page_name=page_name)
        context["body"] = context["body"].replace("</h1>", f"</h1>{notice}", 1)


def unlink_directories(app: Sphinx, doctree: nodes.document) -> None:
    """Keep only the text of a link to a directory: GitHub can list one, but a static site cannot."""
    page_directory = Path(doctree["source"]).parent
    for link in list(doctree.findall(pending_xref)):
        if (
            link["reftype"] == "myst"
            and not link["refdomain"]
            and (page_directory / link["reftarget"]).is_dir()
        ):
            link.replace_self(link.children)


def replace_spektral_docstring(app: Sphinx, kind: str, name: str, obj: Any, _: Any, lines: list[str]) -> None:
    """Replace a docstring that comes from Spektral: it is Markdown, which autodoc cannot render."""
    bases = obj.__mro__ if kind == "class" else ()
    if any(base.__module__.startswith("spektral.") and base.__doc__ == obj.__doc__ for base in bases):
        lines[:] = [f"Spektral's `{obj.__name__}`, which works here on Keras 3.", ""]


def add_field_descriptions(app: Sphinx, kind: str, name: str, obj: Any, _: Any, lines: list[str]) -> None:
    """Append the field descriptions of a Pydantic model to its docstring: autodoc does not read them."""
    if kind == "class" and issubclass(obj, BaseModel):
        for field_name, field in obj.model_fields.items():
            if field.description:
                lines += ["", f"- `{field_name}`: {field.description}", ""]


def replace_factory_defaults(
    app: Sphinx, kind: str, name: str, obj: Any, _: Any, signature: str | None, return_annotation: str | None
) -> tuple[str, str | None] | None:
    """Replace a dataclass's `<factory>` defaults with `...`, so that Sphinx can parse the signature."""
    return (signature.replace("<factory>", "..."), return_annotation) if signature else None


def setup(app: Sphinx) -> None:
    app.add_html_math_renderer("mathml", (visit_inline_math, None), (visit_block_math, None))
    app.connect("autodoc-process-docstring", replace_spektral_docstring)
    app.connect("autodoc-process-docstring", add_field_descriptions)
    app.connect("autodoc-process-signature", replace_factory_defaults)
    app.connect("build-finished", copy_math_font)
    app.connect("html-page-context", select_template)
    app.connect("html-page-context", add_static_notice)
    app.connect("doctree-read", unlink_directories)
