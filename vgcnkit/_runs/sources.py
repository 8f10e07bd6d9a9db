"""Digests of the user's own files that a run imports or reads, so that a sweep never mixes two versions.

The runner calls `prepare_kernel` and `get_kernel_state` inside each kernel, so this module imports little.
"""

import contextlib
import gc
import hashlib
import importlib
import json
import os
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any

from vgcnkit._io.environment import get_devices

_LIBRARY_DIRECTORIES = (sysconfig.get_path("stdlib") + os.sep, str(Path(__file__).parents[1]) + os.sep)


def compute_file_digest(path: Path) -> str | None:
    """Return the SHA-256 of a file, or None if there is no such file."""
    if not path.is_file():
        return None
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_changed_sources(sources: dict[str, str], search_path: Sequence[Path]) -> list[str]:
    """Return the keys of `sources` whose files, looked up as an import would, have another digest now."""

    def compute_digest(name: str) -> str | None:
        return next(filter(None, (compute_file_digest(directory / name) for directory in search_path)), None)

    return [name for name, digest in sources.items() if compute_digest(name) != digest]


def _is_user_file(path: str) -> bool:
    is_installed = "site-packages" in path or "dist-packages" in path
    return not (is_installed or path.startswith(_LIBRARY_DIRECTORIES))


class _ImportRecorder:
    """A `sys.meta_path` finder that hashes each of the user's modules at the moment that it is imported."""

    def __init__(self, search_path: list[str]) -> None:
        self.search_path = search_path
        self.sources: dict[str, str | None] = {}

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        spec = PathFinder.find_spec(name, path, target)
        if spec and spec.origin and _is_user_file(spec.origin):
            file = Path(spec.origin)
            # The key is relative to the import root, so it stays valid when the project is moved.
            root = file.parents[name.count(".") + bool(spec.submodule_search_locations)]
            key = file.relative_to(root) if str(root) in self.search_path else file
            self.sources.setdefault(key.as_posix(), compute_file_digest(file))
        return spec


_recorder = _ImportRecorder([])


def prepare_kernel(search_path: list[str]) -> None:
    """Enter `search_path[0]`, make `search_path` importable, and record the user's imports from now on."""
    gc.collect()
    os.chdir(search_path[0])
    if _recorder not in sys.meta_path:
        _recorder.search_path = search_path
        sys.path[:0] = search_path
        sys.meta_path.insert(sys.meta_path.index(PathFinder), _recorder)


def get_kernel_state() -> str:
    """Return, as JSON, each framework's device and the digest of each of the user's imported modules."""
    return json.dumps({"devices": get_devices(), "sources": _recorder.sources})


@contextlib.contextmanager
def use_search_path(search_path: Sequence[Path]) -> Iterator[None]:
    """Make the user's modules importable in this process, and unload them afterwards."""
    original_path, original_modules = sys.path[:], set(sys.modules)
    sys.path[:0] = map(str, search_path)
    importlib.invalidate_caches()
    try:
        yield
    finally:
        sys.path[:] = original_path
        for name in sys.modules.keys() - original_modules:
            file = getattr(sys.modules[name], "__dict__", {}).get("__file__")
            if file and _is_user_file(file) and any(map(Path(file).is_relative_to, search_path)):
                del sys.modules[name]
