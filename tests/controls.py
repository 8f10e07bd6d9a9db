"""Checks of a notebook's panels that run inside its kernel. `browser_checks` repeats the moves in a browser."""

import math
import re
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import ipywidgets as w
import pandas as pd
from lesson_inputs import INPUTS

from vgcnkit.widgets import Upload, UploadedFile
from vgcnkit.widgets.outputs import PLOTLY_MIME_TYPE, convert_to_html
from vgcnkit.widgets.panel import PANELS, Panel

SLIDERS = w.IntSlider | w.FloatSlider | w.FloatLogSlider | w.SelectionSlider
MOVES = []  # for each control, the first move that changed its panel's output
_directory = tempfile.TemporaryDirectory()


@dataclass
class Move:
    panel: Panel
    control_name: str
    action: tuple  # how a browser sets the value: (method, argument)
    values: dict
    outputs: tuple


@dataclass
class RecordedOutput:
    output: dict

    def _repr_mimebundle_(self, **_):
        return self.output["data"], self.output["metadata"]


def list_test_values(name, control):
    """Return (value, action) pairs other than the current value: the two ends, then the middle."""
    if isinstance(control, Upload | w.Text | w.Textarea):
        assert name in INPUTS, f"Add a test value for the control {name!r} to tests/lesson_inputs.py."
        value = INPUTS[name](Path(tempfile.mkdtemp(dir=_directory.name)))
        if isinstance(control, Upload):
            return [(UploadedFile(Path(value).name, Path(value)), ("upload", str(value)))]
        return [(value, ("fill", value))]
    if isinstance(control, w.Checkbox | w.ToggleButton):
        return [(not control.value, ("toggle", None))]
    if isinstance(control, w.SelectionSlider | w.Dropdown | w.Select | w.ToggleButtons | w.RadioButtons):
        values = list(control._options_values)
    elif isinstance(control, w.SelectMultiple):
        values = [(value,) for value in control._options_values]
    else:
        assert isinstance(control, SLIDERS), f"{name}: the tests cannot move a {type(control).__name__}."
        step_count = math.floor((control.max - control.min) / control.step + 1e-9)
        values = [min(control.max, control.min + index * control.step) for index in range(step_count + 1)]
        if isinstance(control, w.FloatLogSlider):
            values = [control.base**exponent for exponent in values]
    is_button_group = isinstance(control, w.ToggleButtons | w.RadioButtons)
    method = "slide" if isinstance(control, SLIDERS) else "choose" if is_button_group else "select"
    indices = [index for index, value in enumerate(values) if value != control.value]
    indices = dict.fromkeys([indices[-1], indices[0], indices[len(indices) // 2]] if indices else [])
    return [(values[index], (method, [index, len(values)])) for index in indices]


def set_values(panel, values):
    for name, control in panel.controls.items():
        control.value = values[name]


def raise_panel_errors():
    for panel in PANELS:
        if panel.error:
            panel.error.add_note(f"In the panel {panel.draw.__name__}, at {panel.values}.")
            raise panel.error


def move_control(panel, name, initial_outputs):
    """Set a control to each test value and then restore it. Return the CPU seconds of the slowest move."""
    initial_values, changing_moves, durations = panel.values, [], []
    for value, action in list_test_values(name, panel.controls[name]):
        start_time = time.process_time()
        panel.controls[name].value = value
        if panel.button:
            panel.run()
        durations.append(time.process_time() - start_time)
        raise_panel_errors()
        if panel.output.outputs != initial_outputs:
            changing_moves.append(Move(panel, name, action, panel.values, panel.output.outputs))
        if panel.pages and panel.pages.page_count > 1:
            panel.show_page(panel.pages.page_count - 1)
            raise_panel_errors()
        if panel.button and changing_moves:  # each further value would cost a training run
            break
    set_values(panel, initial_values)
    raise_panel_errors()
    label = f"{panel.draw.__name__}: the control {name!r}"
    assert changing_moves, f"{label} does not change the output."
    assert panel.button or panel.output.outputs == initial_outputs, (
        f"{label} is back at its initial value, but the output differs. Seed the draw function, and check "
        "that no later cell reassigns a variable that it reads."
    )
    MOVES.append(changing_moves[0])
    return max(durations)


def list_shared_values():
    return [(shared, shared.value) for panel in PANELS for shared in panel.shared_values]


def restore_shared_values(shared_values):
    for shared, value in shared_values:
        if shared.value is not value:
            shared.value = value


def check_controls():
    """Assert that every control changes its panel's output and raises no error. Return the CPU times."""
    MOVES.clear()
    shared_values = list_shared_values()
    rows = []
    for panel in PANELS:
        initial_outputs = panel.output.outputs
        for name in panel.controls:
            rows.append((panel.draw.__name__, name, move_control(panel, name, initial_outputs)))
        restore_shared_values(shared_values)
    return pd.DataFrame(rows, columns=["panel", "control", "cpu_seconds"]).round(2)


def describe_output(output):
    """Return what a browser must show for one output."""
    data = output["data"]
    if PLOTLY_MIME_TYPE in data:
        return {"traces": data[PLOTLY_MIME_TYPE]["data"]}
    if "text/markdown" in data:  # MathJax replaces formulas, so the comparison omits them
        output = {"data": {"text/markdown": re.sub(r"\$\$?[^$]+\$\$?", "", data["text/markdown"])}}
    return {"html": convert_to_html(output)}


def display_panels():
    for panel in PANELS:
        panel.display_live()


def start_browser_move(index):
    """Record the calls of the draw function from now on, and return the browser's instructions."""
    move = MOVES[index]
    panel = move.panel
    move.draw, move.initial_values, move.received_values = panel.draw, panel.values, None
    move.shared_values = list_shared_values()

    def draw(**values):
        move.received_values = values
        if not panel.button:
            return move.draw(**values)
        # A button panel trains a model, so its recorded outputs are replayed.
        return [RecordedOutput(output) for output in move.outputs]

    panel.draw, panel.still = draw, None
    panel.set_outputs([])
    return {
        "panel_index": PANELS.index(panel),
        "control_name": move.control_name,
        "action": move.action,
        "has_button": bool(panel.button),
        "expected": [describe_output(output) for output in move.outputs],
    }


def finish_browser_move(index):
    """Assert that the draw function received the intended value, and restore the panel."""
    move = MOVES[index]
    raise_panel_errors()
    actual, expected = move.received_values[move.control_name], move.values[move.control_name]
    if isinstance(expected, UploadedFile):
        assert (actual.name, actual.path.read_bytes()) == (expected.name, expected.path.read_bytes())
    elif isinstance(expected, float):
        assert math.isclose(actual, expected), (actual, expected)
    else:
        assert actual == expected, (actual, expected)
    move.panel.draw = lambda **_: None
    set_values(move.panel, move.initial_values)
    move.panel.draw = move.draw
    restore_shared_values(move.shared_values)
