"""Build the lessons, the manual, the API reference and the slides into one static site.

Notebooks are rendered from their committed outputs: nothing is executed.
"""

import argparse
import shutil
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

import nbformat
from slides import make_slides_notebook
from sphinx.cmd.build import build_main

import vgcnkit

CONFIG_DIRECTORY = Path(__file__).resolve().parent
ROOT = CONFIG_DIRECTORY.parents[1]
LESSON_PATTERN = "notebooks/[0-9][0-9]_*.ipynb"
# Pages come from the first two. A link to any other file in these directories becomes a download.
SOURCE_DIRECTORIES = ["docs", "notebooks", "benchmarks", "papermill_runs", "tests", "tools", "vgcnkit"]
FIRST_MANUAL_PAGES = ["docs/install", "docs/data", "docs/api"]
REFERENCE_PAGES = ["docs/glossary", "api_reference", "CHANGELOG"]


def copy_sources(root: Path, source_directory: Path) -> None:
    ignored = shutil.ignore_patterns(".*", "__pycache__", "runs")
    for name in SOURCE_DIRECTORIES:
        if (root / name).is_dir():
            shutil.copytree(root / name, source_directory / name, ignore=ignored)
    for path in root.iterdir():
        if path.is_file():
            shutil.copy(path, source_directory)


def format_toctree(caption: str, pages: list[str]) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", f":caption: {caption}", "", *pages, "```", ""])


def format_contents(source_directory: Path) -> str:
    """Return the MyST directives that put every page in the sidebar."""
    lessons = [f"notebooks/{path.stem}" for path in sorted(source_directory.glob(LESSON_PATTERN))]
    docs = [f"docs/{path.stem}" for path in sorted(source_directory.glob("docs/*.md"))]
    manual = [page for page in dict.fromkeys(FIRST_MANUAL_PAGES + docs) if page in docs]
    return (
        format_toctree("Lessons", [*lessons, "notebooks/slides"])
        + format_toctree("Manual", [page for page in manual if page not in REFERENCE_PAGES])
        + format_toctree("Reference", REFERENCE_PAGES)
    )


def format_api_reference() -> str:
    """Return a reStructuredText page that documents every public name of the package."""
    module_names = [name for name in dir(vgcnkit) if find_spec(f"vgcnkit.{name}")]
    blocks = ["API reference\n=============", "vgcnkit\n-------", ".. currentmodule:: vgcnkit"]
    for name in dir(vgcnkit):
        if name not in module_names:
            kind = "class" if isinstance(getattr(vgcnkit, name), type) else "function"
            blocks.append(f".. auto{kind}:: {name}")
    for name in module_names:
        title = f"vgcnkit.{name}"
        blocks += [f"{title}\n{'-' * len(title)}", f".. automodule:: {title}"]
    return "\n\n".join(blocks) + "\n"


def build_site(output_directory: Path, root: Path = ROOT) -> int:
    """Build the site of the checkout at `root`. Return Sphinx's exit status, which a broken link makes 1."""
    with tempfile.TemporaryDirectory() as temporary_directory:
        source_directory = Path(temporary_directory).resolve() / "source"
        source_directory.mkdir()
        copy_sources(root, source_directory)
        slides = make_slides_notebook(sorted(source_directory.glob(LESSON_PATTERN)))
        nbformat.write(slides, source_directory / "notebooks/slides.ipynb")
        (source_directory / "api_reference.rst").write_text(format_api_reference(), encoding="utf-8")
        with (source_directory / "README.md").open("a", encoding="utf-8") as readme:
            readme.write(format_contents(source_directory))

        html_directory = source_directory.with_name("html")
        options = ["--quiet", "--fail-on-warning", "--conf-dir", str(CONFIG_DIRECTORY)]
        options += ["--doctree-dir", str(source_directory.with_name("doctrees"))]
        status = build_main([*options, str(source_directory), str(html_directory)])
        if (html_directory / "README.html").exists():
            shutil.copy(html_directory / "README.html", html_directory / "index.html")
            shutil.copytree(html_directory, output_directory, dirs_exist_ok=True)
    return status


if __name__ == "__main__":
    argparse.ArgumentParser(description=__doc__).parse_args()
    site_directory = ROOT / "build" / "site"
    shutil.rmtree(site_directory, ignore_errors=True)
    exit_status = build_site(site_directory)
    print(f"Open {site_directory / 'index.html'}")
    sys.exit(exit_status)
