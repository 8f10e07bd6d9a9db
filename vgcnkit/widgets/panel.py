"""Panels: controls, above the output that a draw function returns for their values."""

import gc
import html
import time
import traceback
from collections.abc import Callable
from typing import Any

import ipywidgets as w
import matplotlib.pyplot as plt
from IPython.display import DisplayHandle, display

from vgcnkit._progress import get_kernel_request, is_interactive, redirect_progress
from vgcnkit._validation import KitError
from vgcnkit.figures.formatting import format_markdown
from vgcnkit.widgets.controls import STATIC_DIRECTORY, RunButton, SharedValue, UploadedFile
from vgcnkit.widgets.interrupts import defer_interrupt_during_import
from vgcnkit.widgets.outputs import Pages, convert_to_html, render_outputs

PANELS: list[Panel] = []  # the open panels of this kernel
MAX_CAPTION_CONTROLS = 6
_CSS = (STATIC_DIRECTORY / "panel.css").read_text(encoding="utf-8")


def _format_value(control: Any) -> str:
    if isinstance(control.value, UploadedFile):
        return control.value.name
    return "none" if control.value in (None, "") else str(getattr(control, "label", None) or control.value)


class Panel:
    """The widgets and the current result of one `explore` call."""

    def __init__(
        self, draw: Callable, inputs: dict[str, Any], button: str | None, still: Callable | None
    ) -> None:
        self.draw, self.still, self.inputs = draw, still, inputs
        self.controls = {name: item for name, item in inputs.items() if not isinstance(item, SharedValue)}
        self.shared_values = [item for item in inputs.values() if isinstance(item, SharedValue)]
        self.request = get_kernel_request()
        self.error: Exception | None = None
        self.pages: Pages | None = None
        self.page_index = 0
        self._leading_outputs: list[dict] = []  # what precedes and follows the pages
        self._trailing_outputs: list[dict] = []
        self._snapshot: DisplayHandle | None = None
        self.button = RunButton(description=button) if button else None
        self._build_layout()

    def _build_layout(self) -> None:
        for name, control in self.controls.items():
            control.description = control.description or name.replace("_", " ")
            control.add_class(f"vk-control-{name}")
            if hasattr(getattr(control, "style", None), "description_width"):
                control.style.description_width = "initial"
        self.status = w.HTML().add_class("vk-status")
        self.output = w.Output().add_class("vk-output")
        self.previous_button, self.next_button = (
            w.Button(description="Previous"),
            w.Button(description="Next"),
        )
        self.previous_button.on_click(lambda _: self.show_page(self.page_index - 1))
        self.next_button.on_click(lambda _: self.show_page(self.page_index + 1))
        self.pager = w.HBox([self.previous_button, self.next_button], layout={"display": "none"})
        row = [*self.controls.values(), *([self.button] if self.button else []), self.status]
        # This rule is in the page only while the widget is live, so the snapshot shows at any other time.
        rule = f".vk-snapshot-{self.output.model_id} {{ display: none; }}"
        stylesheet = w.HTML(f"<style>{rule}</style>", layout={"display": "none"})
        children = [w.Box(row).add_class("vk-controls"), self.pager, self.output, stylesheet]
        self.box = w.VBox(children).add_class("vk-panel")

    @property
    def values(self) -> dict[str, Any]:
        return {name: item.value for name, item in self.inputs.items()}

    def connect(self) -> None:
        for control in self.controls.values():
            control.observe(self._handle_change, "value")
        for shared_value in self.shared_values:
            shared_value.observers.append(self._handle_change)
        if self.button:
            self.button.on_msg(lambda *_: self.run())
        PANELS.append(self)

    def disconnect(self) -> None:
        for control in self.controls.values():
            control.unobserve(self._handle_change, "value")
        for shared_value in self.shared_values:
            shared_value.observers.remove(self._handle_change)
        # Not `close`: a closed child widget prevents JupyterLab from restoring any widget after a reload.
        self.output.outputs = ()
        PANELS.remove(self)

    def _handle_change(self, _change: Any = None) -> None:
        if self.button:
            self.status.value = f"Press {html.escape(self.button.description)} to apply the change."
            self.output.add_class("vk-outdated")
        else:
            self.run()

    def render(self) -> list[dict]:
        """Call `draw` with the current values, and return the outputs of the first page."""
        result = self.draw(**self.values)
        items = list(result) if isinstance(result, list | tuple) else [result]
        index = next((i for i, item in enumerate(items) if isinstance(item, Pages)), len(items))
        self.pages = items[index] if index < len(items) else None
        self._leading_outputs = render_outputs(items[:index])
        self._trailing_outputs = render_outputs(items[index + 1 :])
        return self._render_page(0)

    def _render_page(self, page_index: int) -> list[dict]:
        self.page_index = page_index
        page = self.pages.render_page(page_index) if self.pages else []
        return [*self._leading_outputs, *page, *self._trailing_outputs]

    def run(self) -> None:
        """Redraw the panel."""
        if not self.button:
            self._update(self.render)
            return
        self.button.disabled, self.status.value, start_time = True, "Working…", time.perf_counter()
        self.output.add_class("vk-outdated")
        try:
            if self._update(self.render):
                self.status.value = f"Finished after {time.perf_counter() - start_time:.1f} s."
        finally:
            self.output.remove_class("vk-outdated")
            self.button.disabled = False

    def show_page(self, page_index: int) -> None:
        if self.pages and 0 <= page_index < self.pages.page_count:
            self._update(lambda: self._render_page(page_index))

    def _update(self, render: Callable[[], list[dict]]) -> bool:
        """Show the outputs of `render`, or the reason that there are none. Return whether it finished."""
        open_figures = set(plt.get_fignums())
        self.error, status = None, ""
        try:
            with defer_interrupt_during_import(), redirect_progress(self._set_status):
                outputs = render()
                static_outputs = self.render_still(outputs) if self._snapshot else outputs
        except KeyboardInterrupt:
            status, self.pages = "Interrupted.", None
            outputs = static_outputs = []
        except Exception as error:
            status, self.pages, self.error = "Failed.", None, error
            text = str(error) if isinstance(error, KitError) else traceback.format_exc()
            outputs = static_outputs = [{"output_type": "stream", "name": "stderr", "text": text}]
        for number in set(plt.get_fignums()) - open_figures:
            plt.close(number)
        self.status.value = status
        self.set_outputs(outputs)
        if self._snapshot:
            self._snapshot.update(self._format_snapshot(static_outputs), raw=True)
        return not status

    def _set_status(self, markup: str) -> None:
        self.status.value = markup or ("Working…" if self.button else "")

    def set_outputs(self, outputs: list[dict]) -> None:
        page_count = self.pages.page_count if self.pages else 0
        self.pager.layout.display = None if page_count > 1 else "none"
        self.previous_button.disabled = self.page_index == 0
        self.next_button.disabled = self.page_index + 1 >= page_count
        # Assigned, not captured: `with self.output` hides errors and can hang a headless run.
        self.output.outputs = tuple(outputs)

    def render_still(self, outputs: list[dict]) -> list[dict]:
        """Return the outputs for a page with no kernel: those of `still` if it was given."""
        return render_outputs(self.still(**self.values)) if self.still else outputs

    def _render_caption(self) -> dict:
        settings = [f"{control.description} = {_format_value(control)}" for control in self.controls.values()]
        suffix = " at {settings}" if 0 < len(settings) <= MAX_CAPTION_CONTROLS else ""
        text = f"*A still picture{suffix}. Run the cells up to this one to use the controls.*"
        return render_outputs(format_markdown(text, settings=settings))[0]

    def _format_snapshot(self, outputs: list[dict]) -> dict[str, str]:
        body = "".join(map(convert_to_html, [self._render_caption(), *outputs]))
        classes = f"vk-snapshot vk-snapshot-{self.output.model_id}"
        return {"text/html": f'<style>{_CSS}</style><div class="{classes}">{body}</div>'}

    def display_live(self) -> None:
        """Display the widget, and a hidden snapshot that is saved with the notebook and needs no kernel."""
        # A full collection over TensorFlow's objects would otherwise delay some redraws by a second.
        gc.unfreeze()
        gc.collect()
        gc.freeze()
        display({**self.box._repr_mimebundle_(), "text/plain": ""}, raw=True)
        snapshot = self._format_snapshot(self.render_still(list(self.output.outputs)))
        self._snapshot = display(snapshot, raw=True, display_id=True)

    def display_still(self) -> None:
        for output in [self._render_caption(), *self.render_still(list(self.output.outputs))]:
            display(output["data"], metadata=output["metadata"], raw=True)


def _disconnect_replaced_panels() -> None:
    """Disconnect the panels of earlier executions of the running cell."""
    request = get_kernel_request()
    cell_id = request.get("metadata", {}).get("cellId")
    for panel in PANELS.copy():
        is_same_cell = cell_id and panel.request.get("metadata", {}).get("cellId") == cell_id
        if is_same_cell and panel.request["header"] != request["header"]:
            panel.disconnect()


def explore(
    draw: Callable, /, button: str | None = None, still: Callable | None = None, **inputs: Any
) -> None:
    """Show `draw(**values)`, and redraw it when one of `inputs` changes.

    Each input is an ipywidgets control, an `Upload` or a `SharedValue`. `draw` returns a matplotlib or Plotly
    figure, a table, Markdown, a clip preview, a string or `Pages`, or a list of those. With `button="Train"`
    the panel redraws only when that button is pressed. A static page cannot show Plotly: `still` takes the
    same values and returns its replacement. A headless run displays the result for the initial values.
    """
    for name, item in inputs.items():
        if not isinstance(item, SharedValue) and not (
            isinstance(item, w.DOMWidget) and item.has_trait("value")
        ):
            raise KitError(f"{name} must be a control, such as ipywidgets.IntSlider(), not {item!r}.")
    show_panel(Panel(draw, inputs, button, still))


def show_panel(panel: Panel) -> None:
    _disconnect_replaced_panels()
    with defer_interrupt_during_import():
        panel.set_outputs(panel.render())
    panel.connect()
    if is_interactive():
        panel.display_live()
    else:
        panel.display_still()
