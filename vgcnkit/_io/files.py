"""Atomic writes, and the errors of reading a damaged file."""

import uuid
import zipfile
import zlib
from pathlib import Path

# What NumPy, gzip and json raise for a file that is missing, damaged or of another format.
READ_ERRORS = (OSError, ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error)


def write_file_atomically(path: str | Path, data: bytes) -> None:
    """Write a file so that, after SIGKILL or a full disk, it has its old content or its new one."""
    temporary_path = Path(path).with_name(f".{uuid.uuid4().hex}.partial")
    try:
        temporary_path.parent.mkdir(parents=True, exist_ok=True)
        temporary_path.write_bytes(data)
        temporary_path.replace(path)
    finally:
        if temporary_path.exists():
            temporary_path.unlink()
