"""Apply a function to the sampled frames of many clips, with a disk cache and with decoding on other threads."""

import json
import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from PIL import Image, ImageOps

from vgcnkit._io import cache
from vgcnkit._progress import show_progress
from vgcnkit._validation import KitError, check_memory, check_number
from vgcnkit._video.clips import Clip, list_clips
from vgcnkit._video.frames import (
    DECODER_VERSION,
    Sampler,
    UnreadableClipError,
    compute_clip_digest,
    decode_frames,
)

MAX_DECODER_THREADS = 8

type ArrayFunction = Callable[[np.ndarray], np.ndarray]
type FrameSet = tuple[int, ...]  # the indices of frames that are processed together


class UnreadableClipsError(KitError):
    """Some clips cannot be read. The results of all the others are in the cache."""

    def __init__(self, errors: dict[int, str]) -> None:
        super().__init__(errors)
        self.errors = errors  # index in the input -> message

    def __str__(self) -> str:
        messages = " ".join(dict.fromkeys(self.errors.values()))
        return f"{messages} Replace or remove these, then run again; finished work is kept."


@dataclass
class CacheEntry:
    """The cached values of one clip. They are keyed by frame indices, so editing a sampler cannot make them stale."""

    key: str
    n_total: int = 0  # the clip's frame count; 0 until it has been decoded
    values: dict[FrameSet, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class FrameCache:
    """The cached results of one function of frames."""

    section: str
    function_key: str  # must change whenever the function's results do
    per_clip: bool = False  # whether the function takes a clip's frames together, or one at a time

    def list_frame_sets(self, indices: list[int]) -> list[FrameSet]:
        return [tuple(indices)] if self.per_clip else [(index,) for index in indices]

    def load_entry(self, clip: Clip) -> CacheEntry:
        key = f"{compute_clip_digest(clip)} decoder {DECODER_VERSION} {self.function_key}"
        if (data := cache.load(self.section, key)) is None:
            return CacheEntry(key)
        start = data.index(b"\n") + 1
        n_total, layout = json.loads(data[:start])
        entry = CacheEntry(key, n_total)
        for frame_set, size in layout:
            entry.values[tuple(frame_set)] = data[start : start + size]
            start += size
        return entry

    def store_entry(self, entry: CacheEntry) -> None:
        """Write one line of JSON, followed by the values."""
        layout = [(frame_set, len(value)) for frame_set, value in entry.values.items()]
        header = json.dumps([entry.n_total, layout]).encode()
        cache.store(self.section, entry.key, b"".join([header, b"\n", *entry.values.values()]))


@dataclass
class FrameMapper:
    """The steps of `map_frames`. Its generators yield `(row, result)`, and record each unreadable clip."""

    clips: list[Clip]
    sampler: Sampler
    frame_cache: FrameCache
    uncached_rows: list[int] = field(default_factory=list)
    errors: dict[int, str] = field(default_factory=dict)

    def read_cached_results(self) -> Iterator[tuple[int, bytes]]:
        for row, clip in enumerate(show_progress(self.clips, "Checking the cache", unit="clip")):
            try:
                entry = self.frame_cache.load_entry(clip)
                indices = self.sampler.select_indices(clip, entry.n_total) if entry.n_total else []
            except UnreadableClipError as error:
                self.errors[row] = str(error)
                continue
            frame_sets = self.frame_cache.list_frame_sets(indices)
            if indices and all(frame_set in entry.values for frame_set in frame_sets):
                yield row, b"".join([entry.values[frame_set] for frame_set in frame_sets])
            else:
                self.uncached_rows.append(row)

    def decode_missing_frames(self, transform: ArrayFunction, row: int) -> tuple | None:
        """Return a clip's entry, its frame sets, and the transformed frames of the sets that the entry lacks."""
        clip = self.clips[row]
        try:
            entry = self.frame_cache.load_entry(clip)
            if not entry.n_total:
                entry.n_total, indices, frames = self.sampler.decode_sample(clip, transform)
                return entry, self.frame_cache.list_frame_sets(indices), frames
            frame_sets = self.frame_cache.list_frame_sets(self.sampler.select_indices(clip, entry.n_total))
            missing_indices = set().union(*(set(frame_sets) - entry.values.keys()))
            frames = decode_frames(clip, missing_indices, transform) if missing_indices else {}
            return entry, frame_sets, frames
        except UnreadableClipError as error:
            self.errors[row] = str(error)
            return None

    def compute_uncached_results(
        self, transform: ArrayFunction, function: ArrayFunction
    ) -> Iterator[tuple[int, bytes]]:
        rows, description = self.uncached_rows, f"Extracting {self.frame_cache.section}"
        thread_count = min(MAX_DECODER_THREADS, os.process_cpu_count() or 1)
        with ThreadPoolExecutor(thread_count) as executor:
            decode = partial(self.decode_missing_frames, transform)
            decoded_clips = executor.map(decode, rows, buffersize=2 * thread_count)
            for row, decoded in zip(
                show_progress(rows, description, unit="clip"), decoded_clips, strict=True
            ):
                if decoded is None:
                    continue
                entry, frame_sets, frames = decoded
                for frame_set in frame_sets:
                    if frame_set not in entry.values:
                        entry.values[frame_set] = function(np.stack([frames[i] for i in frame_set])).tobytes()
                self.frame_cache.store_entry(entry)
                yield row, b"".join([entry.values[frame_set] for frame_set in frame_sets])

    def generate_results(self, load_functions: Callable) -> Iterator[tuple[int, bytes]]:
        yield from self.read_cached_results()
        if self.uncached_rows:
            yield from self.compute_uncached_results(*load_functions())


def map_frames(
    clips: Any,
    sampler: Sampler,
    frame_cache: FrameCache,
    load_functions: Callable[[], tuple[ArrayFunction, ArrayFunction]],
) -> np.ndarray:
    """Return the bytes of `function(transform(frames))` as uint8 (n_clips, n_frames, bytes per frame).

    `load_functions` returns `transform`, which runs on each frame as it is decoded, and `function`, which
    takes a stack of transformed frames. It is called only if a result is not in the cache.
    """
    mapper = FrameMapper(list_clips(clips), sampler, frame_cache)
    clip_count, output = len(mapper.clips), np.empty(0, np.uint8)
    for row, result in mapper.generate_results(load_functions):
        if not output.size:  # the first result gives the size of a row
            operation = f"Holding {frame_cache.section} of {clip_count:,} clips"
            check_memory(clip_count * len(result), operation, "use fewer frames or clips")
            output = np.empty((clip_count, len(result)), np.uint8)
        output[row] = np.frombuffer(result, np.uint8)
    if mapper.errors:
        raise UnreadableClipsError(dict(sorted(mapper.errors.items())))
    return output.reshape(clip_count, sampler.n_frames, -1)


def crop_square(frame: np.ndarray, size: int) -> np.ndarray:
    return np.asarray(ImageOps.fit(Image.fromarray(frame), (size, size), Image.Resampling.BILINEAR))


def read_pixels(
    clips: Any, n_frames: int, size: int, sampling: str | Callable = "stride", seed: int = 0
) -> np.ndarray:
    """Return the cached centre squares of the sampled frames: uint8 (n_clips, n_frames, size, size, 3)."""
    check_number(size, "size", 1, 1024, integer=True)
    sampler, frame_cache = Sampler(n_frames, sampling, seed), FrameCache("pixels", f"square {size}")
    pixels = map_frames(clips, sampler, frame_cache, lambda: (partial(crop_square, size=size), np.asarray))
    return pixels.reshape(-1, n_frames, size, size, 3)
