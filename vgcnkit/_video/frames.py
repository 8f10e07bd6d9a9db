"""A clip's frames: check, count, sample and decode them. Other packages import from here and from `clips`."""

import hashlib
from collections.abc import Callable, Collection
from functools import lru_cache, partial
from itertools import islice

import numpy as np
from PIL import Image

from vgcnkit._io import cache
from vgcnkit._validation import check_memory
from vgcnkit._video.clips import ClipLike, to_clip
from vgcnkit._video.display import read_image
from vgcnkit._video.errors import UnreadableClipError as UnreadableClipError
from vgcnkit._video.errors import translate_read_errors
from vgcnkit._video.sources import DECODER_VERSION as DECODER_VERSION
from vgcnkit._video.sources import (
    ImageSource,
    NumberedFrames,
    SequentialSource,
    Source,
    load_index,
    load_or_compute,
    open_source,
)
from vgcnkit.sampling import centres, random, resolve_sampler, sample_indices, stride

_PREVIEW_SIZE = (8, 8)

type Transform = Callable[[np.ndarray], np.ndarray]


def compute_clip_digest(clip: ClipLike) -> str:
    """Return a SHA-256 of the clip's bytes and, for a segment, of its time range."""
    clip = to_clip(clip)
    with translate_read_errors(clip):
        digest = cache.compute_content_digest(clip.path)
    if not clip.is_segment:
        return digest
    return hashlib.sha256(f"{digest} {clip.start or 0.0} {clip.end}".encode()).hexdigest()


def get_duration(path: ClipLike) -> float:
    """Return the seconds from the start of a video file's first frame to the end of its last."""
    path = to_clip(path).path
    with translate_read_errors(path):
        return round(float(load_index(path)["end"][-1]), 6)


def check_clip(clip: ClipLike, verify_frames: bool = True) -> int:
    """Raise `UnreadableClipError` for a clip that is missing, truncated, too large or out of range.

    `verify_frames` also decodes every frame, to find damage inside the clip. A success is cached.
    Returns the frame count, which is an estimate without `verify_frames`.
    """
    clip = to_clip(clip)

    def run_check() -> bytes:
        source = open_source(clip)
        if isinstance(source, ImageSource):
            read_image(source.files[-1])  # an interrupted export truncates the last image
        return b"%d" % (source.verify_frames() if verify_frames else source.n_frames)

    with translate_read_errors(clip):
        return int(load_or_compute(compute_clip_digest(clip), f"check {verify_frames}", run_check))


def estimate_frame_count(clip: ClipLike) -> int:
    """Return the number of images or video packets, without decoding the clip to verify it."""
    with translate_read_errors(clip):
        return open_source(to_clip(clip)).n_frames


def count_frames(path: ClipLike) -> int:
    """Return the number of frames that decode, whatever the header states."""
    clip = to_clip(path)
    with translate_read_errors(clip):
        source = open_source(clip)
        if not isinstance(source, SequentialSource):
            return source.n_frames
        return int(load_or_compute(compute_clip_digest(clip), "count", lambda: b"%d" % source.count_frames()))


def decode_frames(clip: ClipLike, indices: Collection[int], transform: Transform) -> dict[int, np.ndarray]:
    """Return `transform(frame)` by frame index. Only one full-size frame is in memory at a time."""
    clip, indices = to_clip(clip), sorted(set(indices))
    if not indices:
        return {}
    with translate_read_errors(clip):
        source = open_source(clip)
    frames = _iterate_frames(clip, source, indices)
    if isinstance(source, SequentialSource):  # it would continue to the end of the file
        frames = islice(frames, len(indices))
    decoded = {index: transform(frame) for index, frame in frames}
    if len(decoded) < len(indices):
        raise UnreadableClipError(f"Cannot read {clip}: only {source.n_frames} of its frames decode.")
    return decoded


def _iterate_frames(clip: ClipLike, source: Source, indices: list[int]) -> NumberedFrames:
    """A generator, so that an error in the caller's transform is not reported as an unreadable clip."""
    with translate_read_errors(clip):
        yield from source.iterate_frames(indices)


def _load_previews(clip: ClipLike) -> np.ndarray:
    def resize_frame(frame: np.ndarray) -> np.ndarray:
        return np.asarray(Image.fromarray(frame).resize(_PREVIEW_SIZE, Image.Resampling.BOX))

    def compute_previews() -> bytes:
        return b"".join(map(bytes, decode_frames(clip, range(count_frames(clip)), resize_frame).values()))

    data = load_or_compute(compute_clip_digest(clip), "previews", compute_previews)
    return np.frombuffer(data, np.uint8).reshape(-1, *_PREVIEW_SIZE, 3)


_sample_indices_cached = lru_cache(maxsize=4096)(sample_indices)  # many clips have the same length


class Sampler:
    """A sampling policy with its settings."""

    def __init__(self, n_frames: int, sampling: str | Callable, seed: int) -> None:
        self.n_frames, self.sampling, self.seed = n_frames, sampling, seed
        self._function = resolve_sampler(n_frames, sampling, seed)
        self._uses_length_only = self._function in (stride, centres, random)

    def select_indices(self, clip: ClipLike, n_total: int) -> list[int]:
        arguments = n_total, self.n_frames, self._function, self.seed
        if self._uses_length_only:
            return _sample_indices_cached(*arguments).tolist()
        return sample_indices(*arguments, previews=partial(_load_previews, clip)).tolist()

    def decode_sample(
        self, clip: ClipLike, transform: Transform
    ) -> tuple[int, list[int], dict[int, np.ndarray]]:
        """Return the clip's frame count, the sampled indices, and `transform(frame)` by index."""
        clip = to_clip(clip)
        if not self._uses_length_only:
            n_total = count_frames(clip)
        else:
            # One pass both counts and samples, unless some packet yields no frame.
            with translate_read_errors(clip):
                source = open_source(clip)
            estimate = source.n_frames
            indices = self.select_indices(clip, estimate)
            frames = {i: transform(frame) for i, frame in _iterate_frames(clip, source, sorted(set(indices)))}
            n_total = source.n_frames
            if n_total == estimate:
                return n_total, indices, frames
        indices = self.select_indices(clip, n_total)
        return n_total, indices, decode_frames(clip, indices, transform)


def select_frame_indices(
    path: ClipLike, n_frames: int = 3, sampling: str | Callable = "stride", seed: int = 0
) -> np.ndarray:
    """Return the indices of the frames that `read_frames` takes from this clip."""
    return np.array(Sampler(n_frames, sampling, seed).select_indices(path, count_frames(path)))


def read_frames(
    path: ClipLike, n_frames: int = 3, sampling: str | Callable = "stride", seed: int = 0
) -> np.ndarray:
    """Return sampled frames as a player displays them: uint8 sRGB, (n_frames, height, width, 3).

    Frames whose size differs from the first one's are resized to it.
    """
    size = None

    def resize_frame(frame: np.ndarray) -> np.ndarray:
        nonlocal size
        if size is None:
            check_memory(
                2 * n_frames * frame.nbytes, f"Reading {n_frames} frames of {path}", "lower n_frames"
            )
            size = frame.shape[1::-1]
        return frame if frame.shape[1::-1] == size else np.asarray(Image.fromarray(frame).resize(size))

    _, indices, frames = Sampler(n_frames, sampling, seed).decode_sample(path, resize_frame)
    return np.stack([frames[index] for index in indices])
