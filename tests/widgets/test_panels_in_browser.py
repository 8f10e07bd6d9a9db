"""Panels in JupyterLab, under the server's default websocket limit. The tests share one notebook."""

import hashlib
import json
import random

import nbformat
import pytest
from browser import NOTEBOOK, create_notebook, needs_chromium, start_jupyter_lab
from browser_checks import apply_action
from playwright.sync_api import expect

pytestmark = needs_chromium
expect.set_options(timeout=60_000)

CELLS = [
    """
import hashlib, pathlib, time
import ipywidgets as w
from matplotlib.figure import Figure
from vgcnkit._progress import show_progress
from vgcnkit.figures import format_markdown
from vgcnkit.widgets import Pages, SharedValue, Upload, check_answer, explore

for _ in show_progress(range(4), "Loading"):
    time.sleep(0.4)
""",
    "scale = 10",
    """
def plot_product(n):
    figure = Figure(figsize=(2, 1))
    figure.add_subplot().plot([0, n])
    return [format_markdown("{name} gives {value}", name="$5 <b>*a*</b> $6", value=scale / n), figure]

explore(plot_product, n=w.IntSlider(1, max=5))
""",
    """
model, runs = SharedValue(), []

def train(mode):
    runs.append(mode)
    if mode == "import":
        import slow_module
        assert slow_module.is_complete
    for _ in show_progress(range(3000), "Training"):
        if mode != "slow" or pathlib.Path("finish").exists():
            break
        time.sleep(0.05)
    model.value = f"{mode} model"
    return f"trained {mode}"

explore(train, button="Train", mode=w.Dropdown(options=["fast", "slow", "import", "other"]))
""",
    """
def classify(upload, model):
    digest = hashlib.sha256(upload.path.read_bytes()).hexdigest() if upload else ""
    return f"{model} reads {upload.name if upload else 'nothing'} {digest}"

explore(classify, upload=Upload(max_megabytes=16), model=model)
""",
    "explore(lambda count: Pages(range(count), lambda page: str(list(page))), count=w.IntSlider(10, max=12))",
    "answer = ...\ncheck_answer(answer, 4, hint='Count again.')",
]
SLOW_MODULE = """
import pathlib, time
pathlib.Path("import_started").touch()
while not pathlib.Path("finish_import").exists():
    time.sleep(0.05)
is_complete = True
"""


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    path = tmp_path_factory.mktemp("panels") / "panels.ipynb"
    nbformat.write(create_notebook(*CELLS), path)
    with start_jupyter_lab() as lab, lab.open(path) as notebook:
        notebook.run_all()
        yield notebook


def get_panel(notebook, control_name):
    return notebook.page.locator(f".vk-panel:has(.vk-control-{control_name})")


def start_training(notebook, mode):
    panel = get_panel(notebook, "mode")
    panel.locator("select").select_option(mode)
    expect(panel).to_contain_text("Press Train to apply the change.")
    panel.get_by_role("button", name="Train").click()
    return panel


def test_user_text_is_literal_and_snapshot_is_hidden(notebook):
    assert notebook.get_text().count("$5 <b>*a*</b> $6 gives 10.0") == 1
    assert "A still picture" not in notebook.get_text()
    assert "Loading" not in notebook.get_text()
    assert notebook.get_errors() == []


def test_error_replaces_output_until_next_change(notebook):
    panel = get_panel(notebook, "n")
    apply_action(panel, "slide", [0, 6])
    expect(panel).to_contain_text("ZeroDivisionError")
    expect(panel.locator("img")).to_have_count(0)
    assert len(notebook.get_errors()) == 1
    apply_action(panel, "slide", [5, 6])
    expect(panel).to_contain_text("gives 2.0")
    assert notebook.get_errors() == []


def test_interrupt_removes_previous_result(notebook):
    panel = start_training(notebook, "slow")
    expect(panel).to_contain_text("Training:")
    notebook.execute_command("notebook:interrupt-kernel")
    expect(panel).to_contain_text("Interrupted.")
    expect(panel.locator(".vk-output")).to_have_text("")
    expect(panel.get_by_role("button", name="Train")).to_be_enabled()


def test_interrupt_lets_import_finish(notebook):
    (notebook.directory / "slow_module.py").write_text(SLOW_MODULE)
    panel = start_training(notebook, "import")
    while not (notebook.directory / "import_started").exists():
        expect(panel).to_contain_text("Working")
    notebook.execute_command("notebook:interrupt-kernel")
    notebook.page.wait_for_timeout(500)
    (notebook.directory / "finish_import").touch()
    expect(panel).to_contain_text("Interrupted.")
    assert notebook.evaluate_python("__import__('sys').modules['slow_module'].is_complete")
    panel.get_by_role("button", name="Train").click()
    expect(panel).to_contain_text("trained import")


@pytest.mark.parametrize("mode", ["fast", "slow"])
def test_double_click_runs_once(notebook, mode):
    panel = get_panel(notebook, "mode")
    button = panel.get_by_role("button", name="Train")
    panel.locator("select").select_option(mode)
    expect(panel).to_contain_text("Press Train")
    notebook.evaluate_python("runs.clear()")
    button.dblclick(delay=150)
    if mode == "slow":
        button.click(force=True)
        (notebook.directory / "finish").touch()
    expect(panel).to_contain_text(f"trained {mode}")
    assert notebook.evaluate_python("runs") == [mode]


def test_dependent_panel_uses_new_model(notebook):
    start_training(notebook, "other")
    expect(get_panel(notebook, "upload")).to_contain_text("other model reads nothing")


def test_upload_names_limit_and_accepts_next_file(notebook):
    panel, path = get_panel(notebook, "upload"), notebook.directory / "new <b>clip.mp4"
    for size in [17_000_000, 15_000_000, 17_000_000, 0]:
        path.write_bytes(random.Random(0).randbytes(size))
        apply_action(panel, "upload", path)
        if size > 16_000_000:
            expect(panel).to_contain_text("new <b>clip.mp4 has 17.0 MB. The limit is 16 MB.")
            expect(panel).to_contain_text("reads nothing")
        else:
            expect(panel).to_contain_text(f"new <b>clip.mp4 {hashlib.sha256(path.read_bytes()).hexdigest()}")
            expect(panel).not_to_contain_text("The limit")


def test_pages_show_every_item(notebook):
    panel = get_panel(notebook, "count")
    for text in ["5 to 8 of 10[4, 5, 6, 7]", "9 to 10 of 10[8, 9]"]:
        panel.get_by_role("button", name="Next").click()
        expect(panel).to_contain_text(text)
    expect(panel.get_by_role("button", name="Next")).to_be_disabled()
    apply_action(panel, "slide", [12, 13])
    expect(panel).to_contain_text("1 to 4 of 12[0, 1, 2, 3]")


def test_rerun_uses_new_settings_and_gives_feedback(notebook):
    assert "Not attempted." in notebook.get_text()
    notebook.set_cell("scale = 10", "scale = 30")
    notebook.set_cell("answer = ...", "check_answer(3, 4, hint='Count again.')")
    notebook.run_all()
    apply_action(get_panel(notebook, "n"), "slide", [5, 6])
    expect(get_panel(notebook, "n")).to_contain_text("gives 6.0")
    assert "Incorrect. The value is 3; expected 4." in notebook.get_text()
    assert notebook.evaluate_python("len(__import__('vgcnkit').widgets.panel.PANELS)") == 4


def test_reopened_notebook_shows_last_picture(notebook):
    page, panel = notebook.page, get_panel(notebook, "n")
    apply_action(panel, "slide", [2, 6])
    expect(panel.locator(".widget-readout")).to_have_text("2")
    notebook.evaluate_python("None")
    source = panel.locator("img").get_attribute("src")
    notebook.execute_command("docmanager:save")
    assert "widgets" not in json.loads((notebook.directory / "panels.ipynb").read_text())["metadata"]

    page.reload()  # the kernel is still running, so the panel is live again
    expect(panel.locator("img")).to_have_attribute("src", source)
    assert notebook.get_errors() == [] and "A still picture" not in notebook.get_text()
    apply_action(panel, "slide", [5, 6])
    expect(panel.locator("img")).not_to_have_attribute("src", source)

    page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
    page.reload()
    expect(page.get_by_text("Error displaying widget")).to_have_count(
        4
    )  # JupyterLab has looked for each model
    assert notebook.get_errors() == []
    assert "A still picture at n = 2. Run the cells up to this one" in notebook.get_text()
    assert "Loading" not in notebook.get_text()
    expect(page.locator(".vk-snapshot img")).to_be_visible()
    expect(page.locator(".vk-snapshot img")).to_have_attribute("src", source)
