from pathlib import Path

import nbformat
import pandas as pd
import pytest
from browser import create_notebook, needs_chromium, start_jupyter_lab
from labeling_inputs import write_unlabeled_clips
from playwright.sync_api import expect
from scipy.stats import beta

import vgcnkit as vk
from vgcnkit.widgets import label_clips
from vgcnkit.widgets.panel import PANELS

FEATURES = {"backbone": "resnet50", "n_frames": 1}


@pytest.fixture(autouse=True)
def flat_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_unlabeled_clips()
    yield
    for panel in PANELS.copy():
        panel.disconnect()


def open_panel(batch_size=4):
    label_clips(vk.load_dataset("clips"), "labels.csv", batch_size=batch_size, **FEATURES)
    return PANELS[-1]


def send_action(panel, action, label="", step=None):
    panel.form._handle_custom_msg({"action": action, "label": label, "step": step or panel.step}, [])
    assert panel.error is None


def answer_correctly(panel, clip_count):
    for _ in range(clip_count):
        send_action(panel, "label", panel.form.view["clipName"][:-1])


def read_labels():
    return vk.load_dataset("clips", labels="labels.csv").set_index("name").label.dropna().to_dict()


def test_each_label_is_saved_and_the_export_equals_the_fitted_model():
    panel = open_panel()
    for count in range(1, 5):
        answer_correctly(panel, 1)
        assert len(read_labels()) == count
    for _ in range(2):  # the second export keeps the first
        send_action(panel, "export")
    clips = vk.load_dataset("clips", labels="labels.csv")
    expected = vk.fit(clips, **FEATURES).predict_labels(clips).set_index("name").sort_index()
    exported = pd.read_csv("labels-all.csv").set_index("name").sort_index()
    assert exported.label.tolist() == exported.index.str[:-1].tolist() and Path("labels-all-2.csv").exists()
    pd.testing.assert_frame_equal(exported.iloc[:, :-1], expected.iloc[:, :-1], atol=1e-3)


def test_new_panel_continues_from_the_file_and_ends_when_no_clip_is_left():
    answer_correctly(open_panel(), 3)
    panel = open_panel()
    answer_correctly(panel, 9)
    assert len(read_labels()) == 12 and panel.form.view["enabledActions"] == ["undo", "export"]


def test_undo_reverts_labels_and_skips_across_a_batch():
    panel = open_panel(batch_size=2)
    first, initial_outputs = panel.form.view["clipName"], panel.output.outputs
    send_action(panel, "skip")
    answer_correctly(panel, 3)
    assert first not in read_labels() and panel.output.outputs != initial_outputs
    for _ in range(4):
        send_action(panel, "undo")
    assert panel.form.view["clipName"] == first and not read_labels()
    assert panel.output.outputs == initial_outputs


def test_outdated_message_and_failed_write_change_nothing(monkeypatch):
    panel = open_panel()
    step = panel.step
    for _ in range(2):
        send_action(panel, "label", "red", step)
    state = panel.session.state

    def refuse_write(*_):
        raise PermissionError(13, "Permission denied")

    monkeypatch.setattr("vgcnkit._io.label_file.write_file_atomically", refuse_write)
    send_action(panel, "label", "red")
    assert "was not saved" in panel.form.view["message"] and panel.session.state is state
    assert len(read_labels()) == 1


def test_random_check_counts_the_predictions_made_before_it():
    panel = open_panel()
    answer_correctly(panel, 4)
    send_action(panel, "check")
    send_action(panel, "skip")
    send_action(panel, "label", "green")
    answer_correctly(panel, 6)
    low, high = beta.ppf(0.025, 6, 2), beta.ppf(0.975, 7, 1)
    expected = f"from 4 labels: 6 of 7 correct (95% interval {low:.0%} to {high:.0%}). The 1 skipped"
    assert expected in panel.output.outputs[0]["data"]["text/markdown"] and len(read_labels()) == 11


@needs_chromium
def test_clips_are_labelled_in_a_browser(tmp_path):
    source = f"""import vgcnkit as vk
clips = vk.load_dataset({str(tmp_path / "clips")!r})
vk.widgets.label_clips(clips, {str(tmp_path / "labels.csv")!r}, batch_size=4, **{FEATURES})"""
    nbformat.write(create_notebook(source), "panel.ipynb")
    with start_jupyter_lab() as lab, lab.open("panel.ipynb") as notebook:
        notebook.run_all()
        form = notebook.page.locator(".vk-labeling")

        def act_and_wait(action):
            step = int(form.get_attribute("data-step"))
            action()
            expect(form).to_have_attribute("data-step", str(step + 1), timeout=60_000)

        def type_label(label):
            form.locator("input").press_sequentially(label)  # JupyterLab must not take the keys as shortcuts
            act_and_wait(lambda: form.locator("input").press("Enter"))

        type_label(markup := "<b>$1 & $2</b>")
        assert form.locator("img").evaluate("image => image.decode().then(() => image.naturalWidth)") > 0
        act_and_wait(form.get_by_role("button", name=markup).dblclick)
        assert list(read_labels().values()) == [markup] * 2
        for name in ("Skip", "Undo", "Undo", "Undo"):
            act_and_wait(form.get_by_role("button", name=name).click)
        for _ in range(4):
            type_label(form.locator(".vk-clip-name").inner_text()[:-1])
        expect(notebook.page.locator(".vk-output")).to_contain_text(
            "4 of 12 clips have your label. The model"
        )
        act_and_wait(form.get_by_role("button", name="Export").click)
        assert notebook.get_errors() == []
    assert pd.read_csv("labels-all.csv").source.value_counts().to_dict() == {"model": 8, "user": 4}
