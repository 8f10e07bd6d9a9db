"""Lesson 11's panels in JupyterLab: train, save, and load in a new kernel without the training clips."""

import shutil

import nbformat
from browser import create_notebook, needs_chromium, start_jupyter_lab
from browser_checks import apply_action
from clips import write_video
from lesson_inputs import write_dataset
from playwright.sync_api import expect
from test_notebooks import get_code_cells, read_text_notebook

TIMEOUT_MS = 300_000  # the first prediction loads the backbone


def write_panel_notebook(path, setup_source, function_names):
    """Write the lesson's first two code cells, `setup_source`, and the cells that define `function_names`."""
    sources = [cell.source for cell in get_code_cells(read_text_notebook("11_your_own_videos"))]
    panels = [source for name in function_names for source in sources if f"def {name}(" in source]
    nbformat.write(create_notebook(*sources[:2], setup_source, *panels), path)
    return path


def get_control(notebook, name):
    return notebook.page.locator(f".vk-control-{name}")


def get_panel(notebook, control_name):
    return notebook.page.locator(f".vk-panel:has(.vk-control-{control_name})")


def wait_for_text(notebook, control_name, text):
    expect(get_panel(notebook, control_name)).to_contain_text(text, timeout=TIMEOUT_MS)


def submit_with_double_click(notebook, control_name, text):
    apply_action(get_control(notebook, control_name), "fill", str(text))
    wait_for_text(notebook, control_name, "to apply the change")
    get_panel(notebook, control_name).locator("button.mod-primary").dblclick()
    wait_for_text(notebook, control_name, "Finished after")
    notebook.wait_until_idle()


@needs_chromium
def test_upload_panel_follows_trained_and_loaded_models(tmp_path):
    dataset_path, model_path = write_dataset(tmp_path), tmp_path / "mine.vgcn"
    clip_path = write_video(tmp_path / "new.mp4", 25, colour=160)
    first_model = (
        f"clips = vk.load_dataset({dataset_path!r}).replace({{'red': 'old-a', 'pink': 'old-b'}})\n"
        "feature_options = {}"
    )
    with start_jupyter_lab() as lab:
        functions = ["train_model", "save_model", "classify_upload"]
        with lab.open(write_panel_notebook(tmp_path / "train.ipynb", first_model, functions)) as notebook:
            notebook.run_all()
            apply_action(get_control(notebook, "upload"), "upload", clip_path)
            wait_for_text(notebook, "upload", "new.mp4 is classified as old-b")
            submit_with_double_click(notebook, "source_path", dataset_path)
            wait_for_text(notebook, "upload", "new.mp4 is classified as pink")
            submit_with_double_click(notebook, "save_as", model_path)
            wait_for_text(
                notebook, "save_as", "Saved the model"
            )  # a second run would refuse the existing file

        shutil.rmtree(dataset_path)
        functions = ["load_saved_model", "classify_upload"]
        with lab.open(write_panel_notebook(tmp_path / "load.ipynb", "pass", functions)) as notebook:
            notebook.run_all()
            wait_for_text(notebook, "upload", "Train or load a model first.")
            apply_action(get_control(notebook, "model_file"), "upload", clip_path)
            wait_for_text(notebook, "model_file", "not a vgcnkit model")
            apply_action(get_control(notebook, "model_file"), "upload", model_path)
            wait_for_text(notebook, "upload", "loaded from mine.vgcn")
            with (oversized_path := tmp_path / "large.mp4").open("wb") as file:
                file.truncate(1_001_000_000)  # sparse, so it uses no disk space
            apply_action(get_control(notebook, "upload"), "upload", oversized_path)
            wait_for_text(notebook, "upload", "The limit is 1,000 MB.")
            apply_action(get_control(notebook, "upload"), "upload", clip_path)
            wait_for_text(notebook, "upload", "new.mp4 is classified as pink")
            assert notebook.get_errors() == []
