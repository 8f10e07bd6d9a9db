"""A student fills in an answer in a real JupyterLab, and the panel responds."""

import re

import numpy as np
import pytest
from browser import NOTEBOOK, needs_chromium, start_jupyter_lab
from playwright.sync_api import expect
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from vgcnkit._io.course import get_course_root

pytestmark = needs_chromium
expect.set_options(timeout=120_000)

HANDOUT = get_course_root() / "notebooks" / "assignments"
ANSWER = """def merge_groups(x, groups, radius):
    from scipy.sparse.csgraph import connected_components
    return connected_components((compute_distances(x, x) < radius) | (groups[:, None] == groups))[1]"""


def enter_answer(notebook, source):
    """Type over the answer's cell, then run it and the check below it."""
    notebook.set_cell("def merge_groups", source)
    notebook.page.evaluate(
        f"""({NOTEBOOK}).content.activeCellIndex = [...{NOTEBOOK}.model.cells]
            .findIndex(cell => cell.sharedModel.getSource().includes('def merge_groups'))"""
    )
    for _ in range(2):
        notebook.execute_command("notebook:run-cell-and-select-next")
    notebook.page.get_by_role("button", name="Redraw").click()


@pytest.fixture
def notebook():
    path = HANDOUT / "a4_audit.ipynb"
    with start_jupyter_lab() as lab, lab.open(path, with_directory=True) as opened:
        yield opened


def test_the_panel_follows_the_students_function(notebook):
    notebook.run_all()
    panel = notebook.page.locator(".widget-vbox")
    image = panel.locator("img")
    expect(panel).to_contain_text("Waiting for merge_groups")
    expect(image).to_be_hidden()

    enter_answer(notebook, "def merge_groups(x, groups, radius):\n    return grups")
    expect(panel).to_contain_text("NameError in merge_groups")

    enter_answer(notebook, ANSWER)
    expect(panel).to_contain_text(re.compile(r"At radius 5, the (\d+) groups become \1 sources"))
    expect(image).to_be_visible()
    assert "a4_merge: 2 of 2 visible tests pass" in notebook.get_text()

    before = image.screenshot()
    panel.locator(".widget-readout").fill("20")
    panel.locator(".widget-readout").press("Enter")
    x = np.load(HANDOUT / "data" / "a4_audit.npz")["x"].astype(float)
    source_count, _ = connected_components(cdist(x, x) < 20)
    expect(panel).to_contain_text(re.compile(rf"At radius 20, the \d+ groups become {source_count} sources"))
    assert image.screenshot() != before
    assert notebook.get_errors() == []
