"""The static site: its links, its independence of the network, and its pages in Chromium."""

import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urlsplit

import lxml.html
import nbformat
import pytest
from browser import CHROMIUM, CHROMIUM_ARGUMENTS, needs_chromium
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output
from playwright.sync_api import sync_playwright

ROOT = Path(__file__).parents[1]
LESSONS = sorted(ROOT.glob("notebooks/[0-9][0-9]_*.ipynb"))
VIEWPORTS = {"phone": {"width": 375, "height": 667}, "desktop": {"width": 1366, "height": 768}}
# The theme clips the page at the window's edge, so the content column is checked too.
HORIZONTAL_OVERFLOW = """() => Math.max(...[...document.querySelectorAll('html, .content')]
    .map(element => element.scrollWidth - element.clientWidth))"""


def run_site_build(output_directory, root):
    script = (
        "import sys, pathlib, build_site; sys.exit(build_site.build_site(*map(pathlib.Path, sys.argv[1:])))"
    )
    command = [sys.executable, "-c", script, output_directory, root]
    return subprocess.run(command, cwd=ROOT / "tools/site", capture_output=True, text=True)


@cache
def parse_page(path):
    return lxml.html.fromstring(path.read_text(encoding="utf-8"))


def find_link_errors(site_directory):
    """Return the internal links with no target, and the resources that come from another host."""
    errors = []
    for path in site_directory.rglob("*.html"):
        for element, _, link, _ in parse_page(path).iterlinks():
            url = urlsplit(link)
            target = (path.parent / unquote(url.path)).resolve() if url.path else path
            if url.scheme or url.netloc:
                is_valid = element.tag == "a" or url.scheme == "data"
            elif url.fragment and target.suffix == ".html" and target.is_file():
                is_valid = parse_page(target).xpath("//*[@id=$anchor]", anchor=unquote(url.fragment))
            else:
                is_valid = target.is_file()
            if not is_valid:
                errors.append(f"{path.name}: {link}")
    return errors


@pytest.fixture(scope="module")
def site_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("site")
    build = run_site_build(directory, ROOT)
    assert build.returncode == 0, build.stderr
    return directory


@pytest.fixture(scope="module")
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=CHROMIUM_ARGUMENTS)


@pytest.fixture
def page(chromium):
    """A page with no network. A failed request or a script error fails the test."""
    page, errors = chromium.new_page(offline=True, viewport=VIEWPORTS["desktop"]), []
    page.on("requestfailed", lambda request: errors.append(request.url))
    page.on("pageerror", lambda error: errors.append(error.message))
    page.set_default_timeout(120_000)
    yield page
    page.close()
    assert errors == []


def test_links_resolve_and_no_resource_is_external(site_directory):
    assert find_link_errors(site_directory) == []


def test_link_check_reports_each_kind_of_error(tmp_path):
    links = (
        '<a id="a" href="#a"></a><a href="#b"></a><a href="absent.html"></a><img src="//example.invalid/x">'
    )
    (tmp_path / "page.html").write_text(f"<html><body>{links}</body></html>")
    assert find_link_errors(tmp_path) == [
        "page.html: #b",
        "page.html: absent.html",
        "page.html: //example.invalid/x",
    ]


def test_contents_list_every_lesson_and_manual_page(site_directory):
    links = parse_page(site_directory / "index.html").xpath("//*[@class='sidebar-tree']//a/@href")
    sources = [*LESSONS, *ROOT.glob("docs/*.md")]
    assert {path.relative_to(ROOT).with_suffix(".html").as_posix() for path in sources} <= set(links)
    reference = parse_page(site_directory / "api_reference.html")
    assert {"vgcnkit.compare", "vgcnkit.Report.summary"} <= set(reference.xpath("//dt/@id"))


def test_api_reference_describes_options_and_has_no_raw_markup(site_directory):
    reference = parse_page(site_directory / "api_reference.html")
    assert reference.xpath("//dt[@id='vgcnkit.config.ModelConfig']/../dd/ul/li//code[.='learning_rate']")
    text = reference.xpath("string(//article)")
    assert [markup for markup in ("<factory>", "~typing", "ConfigDict") if markup in text] == []


def test_each_lesson_links_to_the_installation_page(site_directory):
    for path in LESSONS:
        document = parse_page(site_directory / "notebooks" / f"{path.stem}.html")
        assert document.xpath("//p[@class='static-notice']/a/@href") == ["../docs/install.html"], path.name


def test_slides_omit_formatting_code_and_panel_hints(site_directory):
    text = parse_page(site_directory / "notebooks/slides.html").xpath("string(//article)")
    assert [part for part in ("figures.format_", "figures.display_", "Run the cells") if part in text] == []


@needs_chromium
def test_longest_code_line_fits_the_desktop_viewport(site_directory, page):
    page.goto((site_directory / "notebooks" / f"{LESSONS[0].stem}.html").as_uri())
    script = "block => { block.textContent = 'x'.repeat(110); return block.scrollWidth - block.clientWidth }"
    assert page.locator(".cell_input pre").first.evaluate(script) == 0


def test_no_page_has_unconverted_maths_or_a_widget(site_directory):
    for path in site_directory.rglob("*.html"):
        document = parse_page(path)
        # latex2mathml copies a command that it does not know into its output.
        assert [text for text in document.xpath("//math//text()") if "\\" in text] == [], path.name
        prose = document.xpath("//article//p//text()[not(ancestor::code)]")
        assert [text for text in prose if "$$" in text] == [], path.name
        assert not document.xpath("//article//script"), path.name


@needs_chromium
@pytest.mark.parametrize("viewport", VIEWPORTS)
def test_no_page_overflows_horizontally(site_directory, page, viewport):
    page.set_viewport_size(VIEWPORTS[viewport])
    overflows = {}
    for path in sorted(site_directory.rglob("*.html")):
        page.goto(path.as_uri())
        if (pixels := page.evaluate(HORIZONTAL_OVERFLOW)) > 1:
            overflows[path.name] = pixels
    assert overflows == {}


@needs_chromium
def test_maths_is_typeset_in_the_bundled_font(site_directory, page):
    page.goto((site_directory / "docs/glossary.html").as_uri())
    base, exponent = (part.bounding_box() for part in page.locator("#gcn msup").last.locator("> *").all())
    assert exponent["y"] + exponent["height"] < base["y"] + base["height"]
    fonts = page.evaluate("document.fonts.ready.then(fonts => [...fonts].map(font => font.status))")
    assert fonts == ["loaded"]


@needs_chromium
def test_search_finds_a_glossary_term(site_directory, chromium):
    # Not the `page` fixture: on file URLs, the requests for the results' excerpts fail, which is harmless.
    page = chromium.new_page(offline=True, viewport=VIEWPORTS["desktop"])
    page.goto((site_directory / "index.html").as_uri())
    page.fill("input.sidebar-search", "homophily")
    page.keyboard.press("Enter")
    page.locator("#search-results a[href$='glossary.html#homophily']").wait_for()


@needs_chromium
def test_background_follows_the_color_scheme(site_directory, page):
    page.goto((site_directory / "index.html").as_uri())
    backgrounds = set()
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


@needs_chromium
def test_every_tagged_slide_fits_the_window(site_directory, page):
    cells = [cell for path in LESSONS for cell in nbformat.read(path, as_version=4).cells]
    tagged_count = sum("slide" in cell.metadata.get("tags", []) for cell in cells)
    page.goto((site_directory / "notebooks/slides.html").as_uri())
    page.evaluate("document.fonts.ready.then(fitSlides)")
    assert page.locator(".slide").count() == 1 + tagged_count  # the first is the title slide
    overflowing = "slides => slides.filter(s => s.scrollHeight > s.clientHeight).map(s => s.innerText)"
    assert page.locator(".slide-content").evaluate_all(overflowing) == []


@pytest.fixture(scope="module")
def example_build(tmp_path_factory):
    """The site directory and the build result of a minimal checkout, whose lesson has one broken anchor."""
    root = tmp_path_factory.mktemp("example")
    (root / "notebooks/diagrams").mkdir(parents=True)
    (root / "docs").mkdir()
    shutil.copy(ROOT / "docs/glossary.md", root / "docs")
    for name in ("README.md", "CHANGELOG.md"):
        (root / name).write_text(f"# {name}\n")
    svg = '<svg xmlns="http://www.w3.org/2000/svg" width="800" height="900"><circle r="300"/></svg>'
    (root / "notebooks/diagrams/circle.svg").write_text(svg)
    widget = {"application/vnd.jupyter.widget-view+json": {"model_id": "0"}, "text/plain": "fallback text"}
    cells = [
        new_markdown_cell("# Example\n\n$x^2$ is first.", metadata={"tags": ["slide"]}),
        new_markdown_cell("Untagged: [term](../docs/glossary.md#gcn), [typo](../docs/glossary.md#absent)"),
        new_markdown_cell("![circle](diagrams/circle.svg)", metadata={"tags": ["slide-continue"]}),
        new_code_cell("raise SystemExit", metadata={"tags": ["slide"]}),
    ]
    cells[-1].outputs = [new_output("display_data", widget)]
    notebook = new_notebook(cells=cells, metadata={"language_info": {"name": "python"}})
    nbformat.write(notebook, root / "notebooks/14_example.ipynb")
    return root / "site", run_site_build(root / "site", root)


def test_broken_anchor_fails_the_build(example_build):
    _, build = example_build
    assert build.returncode == 1
    (warning,) = [line for line in build.stderr.splitlines() if "WARNING" in line]
    assert "absent" in warning


@needs_chromium
def test_slides_hold_the_tagged_cells_and_respond_to_keys(example_build, page):
    page.goto((example_build[0] / "notebooks/slides.html").as_uri())
    _, first, second = page.locator(".slide").all()
    assert first.locator("h2, math, img").count() == 3
    assert "Untagged" not in first.inner_text()
    assert "fallback text" in second.inner_text()
    for key in ("ArrowRight", "ArrowRight", "ArrowLeft"):
        page.keyboard.press(key)
    assert first.bounding_box()["y"] == 0
