"""The frames of a clip, behind one interface for images, indexed videos and sequentially decoded videos."""

import os
import threading
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from pathlib import Path

import av
import numpy as np

from vgcnkit._io import cache
from vgcnkit._io.clip_names import is_image
from vgcnkit._io.file_types import list_frame_files
from vgcnkit._validation import KitError
from vgcnkit._video.clips import Clip
from vgcnkit._video.decoding import Video
from vgcnkit._video.display import read_image, render_frame
from vgcnkit._video.indexing import INDEX_DTYPE, decode_index, scan_packets
from vgcnkit._video.seeking import acquire_reader

DECODER_VERSION = 2  # increment when the pixels or the numbering of any clip's frames change
_TIMESTAMP_TOLERANCE_SECONDS = 0.00051  # Matroska rounds timestamps to milliseconds
_END_TOLERANCE_SECONDS = 0.5  # annotations round a video's duration, or take it from a longer audio track
_index_locks = [threading.Lock() for _ in range(64)]  # threads that read one video build its index once

type NumberedFrames = Iterator[tuple[int, np.ndarray]]


def load_or_compute(digest: str, name: str, compute: Callable[[], bytes]) -> bytes:
    return cache.load_or_compute("pixels", f"{digest} {name} decoder {DECODER_VERSION}", compute)


class ImageSource:
    """A frame directory, or one image."""

    def __init__(self, files: list[Path]) -> None:
        if not files:
            raise KitError("the directory contains no frames.")
        self.files, self.n_frames = files, len(files)

    def iterate_frames(self, indices: Sequence[int]) -> NumberedFrames:
        return ((index, read_image(self.files[index])) for index in indices)

    def verify_frames(self) -> int:
        return sum(1 for _ in self.iterate_frames(range(self.n_frames)))


class IndexedSource:
    """A video with a frame index, or a segment of one."""

    def __init__(self, clip: Clip, index: np.ndarray) -> None:
        self.clip, self.index = clip, index
        self.rows = _select_rows(clip, index)
        self.n_frames = len(self.rows)

    def _decode_frames(self, indices: Sequence[int]) -> Iterator[tuple[int, av.VideoFrame, av.VideoStream]]:
        with acquire_reader(
            self.clip.path, self.index, self.rows[indices[0]], self.clip.is_segment
        ) as reader:
            for index in indices:
                yield index, reader.read_frame(self.rows[index]), reader.video.stream

    def iterate_frames(self, indices: Sequence[int]) -> NumberedFrames:
        return ((index, render_frame(frame, stream)) for index, frame, stream in self._decode_frames(indices))

    def verify_frames(self) -> int:
        for index, frame, stream in self._decode_frames(range(self.n_frames)):
            _verify_frame(index, frame, stream)
        return self.n_frames


class SequentialSource:
    """A whole video without an index. `n_frames` counts its packets until a decode reaches the end."""

    def __init__(self, path: str, n_packets: int) -> None:
        self.path, self.n_frames = path, n_packets

    def _decode_frames(self) -> Iterator[tuple[int, av.VideoFrame, av.VideoStream]]:
        index = -1
        with Video(self.path) as video:
            for index, frame in enumerate(video.iterate_frames()):
                yield index, frame, video.stream
        if index < 0:
            raise KitError("no frame decodes.")
        self.n_frames = index + 1

    def iterate_frames(self, indices: Sequence[int]) -> NumberedFrames:
        selected = set(indices)
        return (
            (i, render_frame(frame, stream)) for i, frame, stream in self._decode_frames() if i in selected
        )

    def verify_frames(self) -> int:
        for index, frame, stream in self._decode_frames():
            _verify_frame(index, frame, stream)
        return self.n_frames

    def count_frames(self) -> int:
        return sum(1 for _ in self._decode_frames())


type Source = ImageSource | IndexedSource | SequentialSource


def has_timestamps(path: str) -> bool:
    return not os.path.isdir(path) and not is_image(path)


def open_source(clip: Clip) -> Source:
    if clip.is_segment:
        return IndexedSource(clip, load_index(clip.path))
    if not has_timestamps(clip.path):
        return ImageSource(list_frame_files(clip.path) if os.path.isdir(clip.path) else [Path(clip.path)])
    n_packets, index = _load_packet_scan(clip.path, cache.compute_content_digest(clip.path))
    return IndexedSource(clip, index) if len(index) else SequentialSource(clip.path, n_packets)


def load_index(path: str) -> np.ndarray:
    if not has_timestamps(path):
        os.stat(path)
        raise KitError("images have no timestamps; durations, start and end require a video file.")
    with _index_locks[hash(path) % len(_index_locks)]:
        return _load_index(path, cache.compute_content_digest(path))


@lru_cache(maxsize=8)
def _load_index(path: str, digest: str) -> np.ndarray:
    _, index = _load_packet_scan(path, digest)
    if len(index):
        return index
    return np.frombuffer(load_or_compute(digest, "index", lambda: decode_index(path).tobytes()), INDEX_DTYPE)


def _load_packet_scan(path: str, digest: str) -> tuple[int, np.ndarray]:
    def serialize_scan() -> bytes:
        n_packets, index = scan_packets(path)
        if not n_packets:
            raise KitError("no frame is displayed.")
        return n_packets.to_bytes(8) + index.tobytes()

    data = load_or_compute(digest, "packets", serialize_scan)
    return int.from_bytes(data[:8]), np.frombuffer(data[8:], INDEX_DTYPE)


def _select_rows(clip: Clip, index: np.ndarray) -> range:
    if not clip.is_segment:
        return range(len(index))
    duration = float(index["end"][-1])
    start, end = clip.start or 0, clip.end or duration
    if start >= duration or end > duration + _END_TOLERANCE_SECONDS:
        raise KitError(f"the range is outside the video, whose duration is {duration:g} s.")
    first, stop = (bisect_left(index["start"], t - _TIMESTAMP_TOLERANCE_SECONDS) for t in (start, end))
    if first == stop:  # no frame starts in the range, so the previous one is still displayed
        first = max(first - 1, 0)
    return range(first, max(stop, first + 1))


def _verify_frame(index: int, frame: av.VideoFrame, stream: av.VideoStream) -> None:
    if frame.is_corrupt:
        raise KitError(f"its video data is damaged at frame {index}.")
    if index == 0:
        render_frame(frame, stream)
