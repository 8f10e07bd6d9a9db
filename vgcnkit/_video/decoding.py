"""Opening a video file, and decoding its frames in order."""

from collections.abc import Iterator
from pathlib import Path
from typing import Self

import av

from vgcnkit._validation import KitError
from vgcnkit._video.errors import check_frame_size

_ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's native decoders drop WebM's alpha plane
_MAX_SINGLE_THREAD_PIXELS = 640 * 480  # on smaller frames, threads cost more than they save


class Video:
    """An open file, its first video stream that is not cover art, and a decoder for that stream."""

    def __init__(self, path: str) -> None:
        # A Path is never parsed as a URL, and the whitelist keeps a playlist from opening one.
        self.container = av.open(Path(path), container_options={"protocol_whitelist": "file"})
        cover_art = av.stream.Disposition.attached_pic
        streams = [stream for stream in self.container.streams.video if not stream.disposition & cover_art]
        if not streams or streams[0].codec_context is None:
            self.container.close()
            raise KitError("it has no video stream that FFmpeg can decode.")
        self.stream = streams[0]
        self.decoder = self.stream.codec_context
        check_frame_size(self.decoder.width, self.decoder.height)
        is_large = self.decoder.width * self.decoder.height > _MAX_SINGLE_THREAD_PIXELS
        metadata = {key.lower(): value for key, value in self.stream.metadata.items()}
        if metadata.get("alpha_mode") == "1" and self.decoder.name in _ALPHA_DECODERS:
            self.decoder = av.VideoCodecContext.create(_ALPHA_DECODERS[self.decoder.name], "r")  # type: ignore[assignment]
        if is_large:
            self.decoder.thread_type = "AUTO"
        else:
            self.decoder.thread_count = 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.container.close()

    def seek(self, timestamp: int) -> None:
        self.container.seek(timestamp, stream=self.stream)
        self.decoder.flush_buffers()

    def iterate_frames(self) -> Iterator[av.VideoFrame]:
        """Yield the frames from the current position, in presentation order."""
        n_decoded = 0
        has_keyframe = False
        for packet in self.container.demux(self.stream):
            has_keyframe |= packet.is_keyframe
            if not packet.size and packet.dts is not None:  # an empty packet would end the decoding
                continue
            try:
                frames = self.decoder.decode(packet)
            except av.FFmpegError as error:
                if has_keyframe or n_decoded:  # a broadcast capture starts with undecodable packets
                    raise KitError(f"its video data is damaged ({error.strerror}).") from error
                continue
            n_decoded += len(frames)
            yield from frames
