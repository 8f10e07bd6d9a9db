"""The error for a clip that cannot be read."""

from collections.abc import Iterator
from contextlib import contextmanager

import av
from PIL import Image

from vgcnkit._io.cache import CacheWriteError
from vgcnkit._validation import KitError

MAX_SIDE = 8192


class UnreadableClipError(KitError):
    """A clip is missing, truncated, damaged or too large, or its time range is outside the video."""


@contextmanager
def translate_read_errors(path: object) -> Iterator[None]:
    """Raise the errors of FFmpeg, Pillow and the file system as an `UnreadableClipError` that names `path`.

    Inside this package, a `KitError` states only the cause, and this function adds the path.
    """
    try:
        yield
    except UnreadableClipError, CacheWriteError:
        raise
    except (av.FFmpegError, OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or str(error)
        raise UnreadableClipError(f"Cannot read {path}: {cause.rstrip('.')}.") from error


def check_frame_size(width: int, height: int) -> None:
    if max(width, height) > MAX_SIDE:
        raise KitError(f"its frames are {width} x {height}; scale them to {MAX_SIDE} or less.")
