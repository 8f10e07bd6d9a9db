"""Panel inputs that ipywidgets does not provide."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import traitlets
from anywidget import AnyWidget

STATIC_DIRECTORY = Path(__file__).with_name("static")
CHUNK_BYTES = 4_000_000  # Jupyter Server closes the websocket on a message over 10 MiB


class SharedValue:
    """An input that one panel sets and others read. Assigning to `value` redraws the panels that read it."""

    def __init__(self, value: Any = None) -> None:
        self._value = value
        self.observers: list[Callable[[], None]] = []

    @property
    def value(self) -> Any:
        return self._value

    @value.setter
    def value(self, value: Any) -> None:
        self._value = value
        for observer in self.observers:
            observer()


class RunButton(AnyWidget):
    """A button that sends one message for a double click, and none until the kernel enables it again."""

    _esm = (STATIC_DIRECTORY / "button.js").read_text(encoding="utf-8")
    description = traitlets.Unicode().tag(sync=True)
    disabled = traitlets.Bool().tag(sync=True)


@dataclass(frozen=True)
class UploadedFile:
    name: str  # chosen by the sender: display it, and never use it as a path
    path: Path  # a temporary copy with the same suffix, deleted at the next upload


class Upload(AnyWidget):
    """A file chooser whose `value` is an `UploadedFile`, or None. It refuses a file over `max_megabytes`."""

    _esm = (STATIC_DIRECTORY / "upload.js").read_text(encoding="utf-8")
    description = traitlets.Unicode("Upload").tag(sync=True)
    accept = traitlets.Unicode().tag(sync=True)
    message = traitlets.Unicode().tag(sync=True)
    max_megabytes = traitlets.Float(1000)
    value = traitlets.Instance(UploadedFile, allow_none=True)

    def __init__(self, **options: Any) -> None:
        super().__init__(**options)
        self._transfer: dict[str, Any] = {}
        self._directory: TemporaryDirectory | None = None
        self.on_msg(self._handle_message)

    def _handle_message(self, _widget: Any, content: dict, buffers: list) -> None:
        if content["type"] == "start":
            self._start_transfer(content)
        elif content["transferId"] != self._transfer.get("transferId"):
            return
        elif content["type"] == "error":
            self.message = f"The browser could not read {self._transfer['name']}."
        else:
            try:
                with self._path.open("ab") as file:
                    file.write(buffers[0])
            except OSError as error:
                self.message = f"{self._transfer['name']} could not be stored: {error.strerror}."
            else:
                self._request_chunk()

    def _start_transfer(self, transfer: dict) -> None:
        self.value, self._transfer = None, {}
        if self._directory:
            self._directory.cleanup()
        name, megabytes = transfer["name"], transfer["size"] / 1e6
        if megabytes > self.max_megabytes:
            self.message = f"{name} has {megabytes:,.1f} MB. The limit is {self.max_megabytes:,g} MB."
            return
        self._transfer, self._directory = transfer, TemporaryDirectory(prefix="vgcnkit-upload-")
        suffix = re.search(r"(\.[a-z0-9]{1,10})?$", name.lower())
        self._path = Path(self._directory.name, f"upload{suffix[0] if suffix else ''}")
        self._path.touch()
        self._request_chunk()

    def _request_chunk(self) -> None:
        name, size, offset = self._transfer["name"], self._transfer["size"], self._path.stat().st_size
        if offset < size:
            self.message = f"Uploading {name}: {offset / size:.0%}"
            request = {
                "transferId": self._transfer["transferId"],
                "start": offset,
                "stop": offset + CHUNK_BYTES,
            }
            self.send(request)
        else:
            self.message, self.value = "", UploadedFile(name, self._path)
