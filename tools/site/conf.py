"""Sphinx's configuration. build_site.py assembles the sources."""

import vgcnkit

project = html_title = "vgcnkit"
release = vgcnkit.__version__
extensions = ["myst_nb", "sphinx.ext.autodoc", "sphinx_copybutton", "site_extension"]

root_doc = "README"
include_patterns = [
    "README.md",
    "CHANGELOG.md",
    "api_reference.rst",
    "docs/*.md",
    "notebooks/[0-9][0-9]_*.ipynb",
    "notebooks/slides.ipynb",
]
# These warnings concern only style. Any other, such as a broken link, fails the build.
suppress_warnings = ["docutils", "myst.header", "misc.highlighting_failure"]

myst_enable_extensions = ["colon_fence", "dollarmath", "html_image"]
myst_dmath_double_inline = True
myst_heading_anchors = 4  # the same anchors as on GitHub
nb_execution_mode = "off"
nb_render_markdown_format = "myst"
# A widget needs a kernel. Without these types, an output falls back to its picture or text.
nb_mime_priority_overrides = [
    ("html", "application/vnd.jupyter.widget-view+json", None),
    ("html", "application/javascript", None),
]

smartquotes = False  # it would alter the quotes of code in docstrings
default_role = "literal"  # docstrings put code in single backticks
autodoc_default_options = {"members": True, "undoc-members": True, "exclude-members": "model_config"}
autodoc_inherit_docstrings = False
autodoc_member_order = "bysource"
autodoc_preserve_defaults = True
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"

html_theme = "furo"
html_math_renderer = "mathml"
html_static_path = ["static"]
html_css_files = ["site.css"]
templates_path = ["templates"]
html_copy_source = False
html_show_copyright = False
html_use_index = False  # the search covers it
