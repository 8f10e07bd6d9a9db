import io
import signal
from contextlib import suppress

import controls
import ipywidgets as w
import numpy as np
import plotly.graph_objects as go
import pytest
from matplotlib.figure import Figure
from PIL import Image

from vgcnkit import KitError, figures
from vgcnkit.widgets import Pages, SharedValue, explore, play
from vgcnkit.widgets.panel import PANELS


@pytest.fixture(autouse=True)
def clear_panels():
    PANELS.clear()


def get_texts(panel):
    return [output.get("text") or output["data"]["text/plain"] for output in panel.output.outputs]


def test_panel_follows_controls():
    n, word = w.IntSlider(2), w.Dropdown(options=["a", "b"])
    explore(lambda n, word: word * n, n=n, word=word)
    assert get_texts(PANELS[0]) == ["aa"]
    n.value, word.value = 3, "b"
    assert get_texts(PANELS[0]) == ["bbb"]


def test_panel_renders_each_result_type():
    explore(lambda: [Figure(), go.Figure(), None, figures.format_markdown("*a*"), "<b>"])
    mime_types = [set(output["data"]) - {"text/plain"} for output in PANELS[0].output.outputs]
    assert mime_types == [{"image/png"}, {"application/vnd.plotly.v1+json"}, {"text/markdown"}, set()]


def test_input_that_is_not_a_control_is_refused():
    with pytest.raises(KitError, match="n must be a control"):
        explore(str, n=3)


def test_button_panel_marks_output_outdated_until_pressed():
    model = SharedValue("old")
    explore(lambda model: model, button="Predict", model=model)
    (panel,) = PANELS
    model.value = "new"
    assert get_texts(panel) == ["old"] and "vk-outdated" in panel.output._dom_classes
    panel.run()
    assert get_texts(panel) == ["new"] and "vk-outdated" not in panel.output._dom_classes


def test_kit_error_is_shown_without_traceback():
    def draw(n):
        if n:
            raise KitError("n must be 0.")

    n = w.IntSlider(0)
    explore(draw, n=n)
    n.value = 1
    assert get_texts(PANELS[0]) == ["n must be 0."]


def test_interrupt_that_draw_catches_still_discards_result():
    def draw(n):
        with suppress(KeyboardInterrupt):
            if n:
                signal.raise_signal(signal.SIGINT)
        return "partial"

    n, handler = w.IntSlider(0), signal.getsignal(signal.SIGINT)
    explore(draw, n=n)
    n.value = 1
    assert (get_texts(PANELS[0]), PANELS[0].status.value) == ([], "Interrupted.")
    assert signal.getsignal(signal.SIGINT) is handler


def test_pages_keep_surrounding_outputs():
    count = w.IntSlider(3)
    explore(lambda count: ["before", Pages("abc"[:count], str.upper, 2), "after"], count=count)
    PANELS[0].next_button.click()
    assert get_texts(PANELS[0]) == ["before", "3 to 3 of 3", "C", "after"]
    count.value = 0
    assert get_texts(PANELS[0]) == ["before", "after"]


def test_control_check_rejects_one_ignored_control():
    explore(lambda used, ignored: str(used), used=w.IntSlider(1), ignored=w.Checkbox())
    with pytest.raises(AssertionError, match="'ignored' does not change the output"):
        controls.check_controls()


def test_control_check_raises_callback_error():
    explore(lambda n: str(1 / n), n=w.IntSlider(1))
    with pytest.raises(ZeroDivisionError):
        controls.check_controls()


def test_control_check_rejects_reassigned_variable():
    scale = 1
    explore(lambda n: str(scale * n), n=w.IntSlider(1))
    scale = 2
    with pytest.raises(AssertionError, match="back at its initial value"):
        controls.check_controls()


def test_preview_keeps_frame_order(tmp_path, empty_cache):
    colors = [(255, 0, 0), (0, 255, 0), (0, 0, 255)]
    (tmp_path / "clip").mkdir()
    for index, color in enumerate(colors):
        Image.new("RGB", (40, 30), color).save(tmp_path / "clip" / f"{index}.png")
    preview = Image.open(io.BytesIO(play(tmp_path / "clip").data))
    assert preview.n_frames == 3
    for index, color in enumerate(colors):
        preview.seek(index)
        assert np.allclose(preview.convert("RGB").getpixel((5, 5)), color, atol=8)
    assert Image.open(io.BytesIO(play(tmp_path / "clip" / "0.png").data)).n_frames == 1
