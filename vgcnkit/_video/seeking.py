"""Random access to an indexed video. Every frame equals the one that a sequential decode returns."""

import atexit
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import av
import numpy as np

from vgcnkit._validation import KitError
from vgcnkit._video.decoding import Video
from vgcnkit._video.indexing import NO_CHECKSUM, compute_checksum

_MIN_SEEK_FRAMES = 8  # a shorter seek costs more than decoding
_MAX_IDLE_READERS = 8


class FrameReader:
    """A decoder that moves forward through a video, and seeks where the index can verify the result."""

    def __init__(self, path: str, index: np.ndarray) -> None:
        self.path, self.index = path, index
        self.can_seek = True
        self._open_video()

    def _open_video(self) -> None:
        self.video = Video(self.path)
        self.frames = self.video.iterate_frames()
        self.position = -1  # the row of `self.frame`
        self.has_seeked = False

    def close(self) -> None:
        self.frames = iter(())
        self.video.container.close()

    def read_frame(self, row: int) -> av.VideoFrame:
        """Return the frame of `row`, which must not precede `position`."""
        keyframe = int(self.index["keyframe"][row])
        if (
            self.can_seek
            and keyframe > self.position + _MIN_SEEK_FRAMES
            and not self._seek_to_keyframe(keyframe)
        ):
            self._restart_without_seeking()
        while self.position < row:
            frame = next(self.frames, None)
            if self.has_seeked and (frame is None or not self._matches_index(frame, self.position + 1)):
                self._restart_without_seeking()
            elif frame is None:
                raise KitError(f"only {self.position + 1} of its {len(self.index)} frames decode.")
            else:
                self.frame, self.position = frame, self.position + 1
        return self.frame

    def _restart_without_seeking(self) -> None:
        self.close()
        self._open_video()
        self.can_seek = False

    def _matches_index(self, frame: av.VideoFrame, row: int) -> bool:
        pts, checksum = self.index[["pts", "checksum"]][row]
        return frame.pts == pts and (checksum == NO_CHECKSUM or checksum == compute_checksum(frame))

    def _seek_to_keyframe(self, row: int) -> bool:
        pts = int(self.index["pts"][row])
        # Some demuxers seek by decoding time, and overshoot the keyframe without a margin.
        for margin_seconds in (0, 1):
            with suppress(av.FFmpegError, KitError):
                self.video.seek(pts - round(margin_seconds / float(self.video.stream.time_base)))
                self.frames = self.video.iterate_frames()
                frame = next((f for f in self.frames if f.key_frame and (f.pts or 0) >= pts), None)
                if frame is not None and self._matches_index(frame, row):
                    self.frame, self.position, self.has_seeked = frame, row, True
                    return True
        return False


_idle_readers: list[FrameReader] = []  # all of the video that was read last
_idle_readers_lock = threading.Lock()


@contextmanager
def acquire_reader(path: str, index: np.ndarray, first_row: int, keep_open: bool) -> Iterator[FrameReader]:
    """Yield the idle reader that is nearest before `first_row`, or a new one.

    With `keep_open`, the next segment resumes where this one ended, so a video is read in linear time
    even if it has a single keyframe.
    """
    with _idle_readers_lock:
        candidates = [r for r in _idle_readers if r.index is index and r.position <= first_row]
        reader = max(candidates, key=lambda candidate: candidate.position, default=None)
        if reader:
            _idle_readers.remove(reader)
    reader = reader or FrameReader(path, index)
    try:
        yield reader
    except BaseException:
        reader.close()
        raise
    if not keep_open:
        reader.close()
        return
    with _idle_readers_lock:
        while _idle_readers and (
            _idle_readers[0].index is not index or len(_idle_readers) >= _MAX_IDLE_READERS
        ):
            _idle_readers.pop(0).close()
        _idle_readers.append(reader)


@atexit.register
def close_idle_readers() -> None:
    with _idle_readers_lock:
        while _idle_readers:
            _idle_readers.pop().close()
