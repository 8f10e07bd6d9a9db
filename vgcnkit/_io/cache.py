"""The disk cache: checksummed bytes under keys derived from a clip's content, not its name."""

import hashlib
import os
import shutil
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

from vgcnkit._io.file_types import list_image_files
from vgcnkit._io.files import write_file_atomically
from vgcnkit._validation import KitError

# Each section is one directory, and clear_cache deletes nothing outside them.
SECTIONS = ("digests", "features", "pixels", "demo", "downloads")
_TIMESTAMP_RESOLUTION_SECONDS = 2  # FAT's, the coarsest in common use


class CacheWriteError(KitError):
    """The cache directory is full or read-only."""


def get_cache_directory(section: str) -> Path:
    """Return the directory of `section`, under `VGCNKIT_CACHE` if that is set."""
    return Path(os.path.abspath(_get_section_path(section)))


def _get_section_path(section: str) -> str:
    return f"{os.path.expanduser(os.environ.get('VGCNKIT_CACHE') or '~/.cache/vgcnkit')}/vgcnkit-{section}"


def _get_entry_path(section: str, key: str) -> str:
    name = hashlib.sha256(os.fsencode(key)).hexdigest()[:40]
    return f"{_get_section_path(section)}/{name[:2]}/{name}"  # a plain string: this runs twice for every clip


def _compute_checksum(data: bytes) -> bytes:
    return zlib.crc32(data, 1).to_bytes(4)


def load(section: str, key: str) -> bytes | None:
    """Return the stored bytes, or None if they are absent or damaged."""
    try:
        with open(_get_entry_path(section, key), "rb", buffering=0) as file:
            checksum, data = file.read(4), file.read()
    except OSError:
        return None
    return data if checksum == _compute_checksum(data) else None


@contextmanager
def translate_write_errors() -> Iterator[None]:
    """Raise an `OSError` as a `CacheWriteError`."""
    try:
        yield
    except OSError as error:
        raise CacheWriteError(
            f"Cannot write to the cache at {get_cache_directory('').parent} ({error.strerror}): free some space "
            "or point VGCNKIT_CACHE elsewhere, then run again; finished work is kept."
        ) from None


def store(section: str, key: str, data: bytes) -> None:
    with translate_write_errors():
        write_file_atomically(_get_entry_path(section, key), _compute_checksum(data) + data)


def load_or_compute(section: str, key: str, compute: Callable[[], bytes]) -> bytes:
    if (value := load(section, key)) is None:
        store(section, key, value := compute())
    return value


def compute_content_digest(path: str | Path) -> str:
    """Return a SHA-256 of a file's bytes, or of a directory's images in order."""
    files = [os.path.abspath(file) for file in (list_image_files(path) if os.path.isdir(path) else [path])]
    stats = [os.stat(file) for file in files]
    # Reading 7 GB at every call would be slow, so a digest is cached under its files' metadata.
    key = repr((files, [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in stats]))
    if cached := load("digests", key):
        return cached.decode()
    total = hashlib.sha256()
    for file in files:
        with open(file, "rb") as stream:
            total.update(hashlib.file_digest(stream, "sha256").digest())
    # A file modified just now could be modified again without a change of timestamp.
    if all(abs(time.time() - s.st_ctime) > _TIMESTAMP_RESOLUTION_SECONDS for s in stats):
        store("digests", key, total.hexdigest().encode())
    return total.hexdigest()


def measure_cache_size() -> dict[str, int]:
    """Return the bytes stored in each section."""
    return {
        section: sum(
            file.stat().st_size for file in get_cache_directory(section).rglob("*") if file.is_file()
        )
        for section in SECTIONS
    }


def clear_cache(sections: tuple[str, ...] = SECTIONS) -> None:
    for section in sections:
        if get_cache_directory(section).exists():
            shutil.rmtree(get_cache_directory(section))
