"""Progress bars that leave nothing in a saved notebook."""

import html
import io
import os
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

from tqdm import tqdm

_progress_callback: ContextVar[Callable[[str], None] | None] = ContextVar("progress_callback", default=None)


def get_kernel_request() -> dict:
    """Return the Jupyter message that the kernel is handling, or {} outside a kernel."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return getattr(shell, "parent_header", None) or {}


def is_interactive() -> bool | None:
    """Return whether the running cell came from a front end (True) or from papermill or nbval (False)."""
    return get_kernel_request().get("content", {}).get("allow_stdin")


@contextmanager
def redirect_progress(callback: Callable[[str], None]) -> Iterator[None]:
    """Pass the HTML of each notebook progress bar to `callback` instead of displaying it."""
    with _progress_callback.set(callback):
        yield


class _NotebookBar(tqdm):
    """A bar in plain HTML. tqdm's own is a widget, which shows an error once the page is reloaded."""

    def __init__(self, *args: Any, **options: Any) -> None:
        self._callback = _progress_callback.get()
        self._handle: Any = None
        super().__init__(*args, file=io.StringIO(), ncols=0, mininterval=0.25, **options)

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        from IPython.display import display

        markup = summary = ""
        if msg != "":  # tqdm passes "" on closing
            value = f'value="{self.n}" max="{self.total}"' if self.total else ""
            markup = f"<progress {value}></progress> {html.escape(str(self))}"
            summary = f"{self.desc}: {self.n / self.total:.0%}" if self.total else self.desc
        output = {"text/html": markup}
        metadata = {"vgcnkit_progress": summary}  # `vgcnkit run` relays this to the terminal
        if self._callback:
            self._callback(markup)
        elif self._handle:
            self._handle.update(output, metadata=metadata, raw=True)
        elif markup:
            self._handle = display(output, metadata=metadata, raw=True, display_id=True)


def show_progress(items: Iterable | None, description: str, **options: Any) -> Any:
    """Return a tqdm bar that appears after one second. VGCNKIT_PROGRESS=0 disables it."""
    setting = os.environ.get("VGCNKIT_PROGRESS")
    options = {"desc": description, "leave": False, "delay": 1, **options}
    if setting == "0":
        return tqdm(items, disable=True, **options)
    if get_kernel_request():
        return _NotebookBar(items, disable=setting != "1" and is_interactive() is False, **options)
    return tqdm(items, disable=None, **options)  # None: only on a terminal
