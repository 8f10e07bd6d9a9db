"""A clip: a video file, a frame directory or an image, or a time range of a video file."""

import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import batched, chain
from numbers import Real
from typing import Any

from vgcnkit._progress import show_progress
from vgcnkit._validation import KitError


def _parse_seconds(value: Any, name: str, path: str) -> float | None:
    if str(value) in ("None", "nan", "<NA>"):  # pandas' missing values, without importing pandas
        return None
    if isinstance(value, bool) or not isinstance(value, Real) or not 0 <= float(value) < math.inf:
        raise KitError(f"{name} of {path} must be a non-negative number of seconds, not {value!r}.")
    return float(value)


@dataclass(frozen=True, init=False)
class Clip:
    """The frames of `path` with `start <= time < end`, in seconds from its first frame. None is no bound."""

    path: str
    start: float | None
    end: float | None

    def __init__(self, path: str | os.PathLike, start: float | None = None, end: float | None = None) -> None:
        if not isinstance(path, str | os.PathLike):
            raise KitError(f"The path of a clip must be a string or a Path, not {path!r}.")
        path = os.path.expanduser(path)
        start, end = _parse_seconds(start, "start", path), _parse_seconds(end, "end", path)
        if end is not None and end <= (start or 0):
            raise KitError(f"end ({end:g} s) of {path} must be greater than start ({start or 0:g} s).")
        vars(self).update(path=path, start=start, end=end)

    @property
    def is_segment(self) -> bool:
        return bool(self.start) or self.end is not None

    def __str__(self) -> str:
        if not self.is_segment:
            return self.path
        end = "the end" if self.end is None else f"{self.end:g} s"
        return f"{self.path} ({self.start or 0:g} s to {end})"


type ClipLike = Clip | str | os.PathLike


def to_clip(clip: ClipLike) -> Clip:
    """Return the `Clip` of a path or of one table row."""
    if isinstance(clip, Clip):
        return clip
    if isinstance(clip, str | os.PathLike) or not hasattr(clip, "path"):
        return Clip(clip)
    return Clip(clip.path, getattr(clip, "start", None), getattr(clip, "end", None))


def list_clips(source: Any) -> list[Clip]:
    """Return the clips of a table, a table row, a path, a `Clip`, or a list of those."""
    clips = _collect_clips(source)
    if not clips:
        raise KitError("There are no clips to read: pass the table from load_dataset, or a list of paths.")
    return clips


def _collect_clips(source: Any) -> list[Clip]:
    if isinstance(source, Clip | str | os.PathLike):
        return [to_clip(source)]
    if hasattr(source, "columns"):
        if "path" not in source.columns:
            raise KitError(f"A table of clips needs a 'path' column; this one has {list(source.columns)}.")
        columns = source.reindex(columns=["path", "start", "end"])
        return [Clip(*row) for row in columns.to_numpy(dtype=object, na_value=None)]
    if hasattr(source, "path"):  # a table row
        return [to_clip(source)]
    if not hasattr(source, "__iter__"):
        raise KitError(f"Expected a table of clips, a path or a list of paths, not {source!r}.")
    return [clip for item in source for clip in _collect_clips(item)]


def map_clips[T](function: Callable[[Clip], T], clips: Sequence[Clip], description: str) -> list[T]:
    """Apply `function` on several threads, in batches: a cache hit costs less than a future."""
    with ThreadPoolExecutor(4) as pool:
        batches = pool.map(lambda batch: list(map(function, batch)), batched(clips, 32, strict=False))
        return list(show_progress(chain.from_iterable(batches), description, total=len(clips)))
