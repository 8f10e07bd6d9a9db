"""The root conftest.py and tools/refresh_notebooks.py, on a small lesson with each type of control."""

import runpy
import subprocess
import sys
from pathlib import Path

import nbformat
from browser import create_notebook, needs_chromium

ROOT = Path(__file__).parents[2]
SETUP = """
import time
import ipywidgets as w
import pandas as pd
import plotly.graph_objects as go
from matplotlib.figure import Figure
from vgcnkit._progress import show_progress
from vgcnkit.figures import format_markdown, format_table
from vgcnkit.widgets import Upload, check_answer, explore

for _ in show_progress(range(4), "Loading"):
    time.sleep(0.4)
"""
FILL_IN = "def double(x):\n    return ...\ncheck_answer(double, [4], inputs=[(2,)])"
SOLUTION = (
    "<details><summary>Solution</summary>\n\n```python\ndef double(x):\n    return 2 * x\n```\n</details>"
)
PLOTLY_PANEL = (
    "explore(lambda n: go.Figure(go.Bar(y=pd.Series([1, n]))), still=lambda n: Figure(), n=w.IntSlider(7))"
)
OTHER_PANELS = """
def format_values(**values):
    text = format_markdown("# Title\\n**{values}** $x^2$", values=str(values))
    return [text, format_table(pd.DataFrame({"a": ["$1"]})), Figure(figsize=(1, 1))]

options = {"one": 1, "two": 2, "three": 3}
explore(
    format_values, rate=w.FloatLogSlider(1, min=-2, max=2), share=w.FloatSlider(0.3, max=0.3),
    size=w.SelectionSlider(options=options), menu=w.Dropdown(options=options),
    radio=w.RadioButtons(options=options), box=w.Checkbox(), toggle=w.ToggleButton(),
    group=w.ToggleButtons(options=options), many=w.SelectMultiple(options=options),
)
explore(lambda save_as, upload: [save_as, upload and upload.name], button="Train", save_as=w.Text(), upload=Upload())
"""


def create_lesson(*panel_sources):
    notebook = create_notebook(SETUP, FILL_IN, *panel_sources)
    notebook.cells.insert(2, nbformat.v4.new_markdown_cell(SOLUTION))
    return notebook


@needs_chromium
def test_nbval_checks_solution_controls_and_browser(tmp_path):
    for name in ["conftest.py", "tests"]:
        (tmp_path / name).symlink_to(ROOT / name)
    nbformat.write(create_lesson(PLOTLY_PANEL, OTHER_PANELS), tmp_path / "lesson.ipynb")
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-v",
        "--tb=short",
        "--nbval-lax",
        "--nbval-current-env",
        "lesson.ipynb",
    ]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, errors="replace")
    assert result.returncode == 0, result.stdout
    assert "7 passed" in result.stdout  # four cells, the solution, the controls and the browser


def test_refresh_stores_still_picture_and_reports_failed_check(monkeypatch):
    monkeypatch.delenv("VGCNKIT_PROGRESS", raising=False)
    notebook = create_lesson(PLOTLY_PANEL, "explore(lambda n: 'constant', n=w.IntSlider(1))")
    (failure,) = runpy.run_path(str(ROOT / "tools" / "refresh_notebooks.py"))["execute_notebook"](notebook)
    assert "'n' does not change the output" in failure
    setup, fill_in, _, panel, _ = notebook.cells
    assert setup.outputs == []  # no progress bar
    assert "Not attempted" in fill_in.outputs[0].data["text/markdown"]
    caption, still = panel.outputs
    assert "n = 7" in caption.data["text/markdown"] and set(still.data) == {"image/png", "text/plain"}
    assert panel.execution_count == 3
