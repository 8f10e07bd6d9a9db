"""A video's frame index: one row for each frame that a sequential decode returns."""

import zlib
from itertools import islice

import av
import numpy as np

from vgcnkit._validation import KitError
from vgcnkit._video.decoding import Video
from vgcnkit._video.truncation import iterate_packets

# `start` and `end` are seconds from the first frame. `keyframe` is the row to seek to for this frame.
INDEX_DTYPE = np.dtype(
    [("start", "f8"), ("end", "f8"), ("pts", "i8"), ("keyframe", "i8"), ("checksum", "i8")]
)
NO_CHECKSUM = -1
_N_VERIFIED_FRAMES = 8  # enough to reveal lost leading frames, and timestamps in decoding order
_IS_PARAMETER_SET = {"h264": lambda byte: byte & 31 in (7, 8), "hevc": lambda byte: byte >> 1 in (32, 33, 34)}


def scan_packets(path: str) -> tuple[int, np.ndarray]:
    """Return the number of displayed packets, and the index, which is empty unless the packets determine it.

    They do for closed-GOP H.264 and HEVC in MP4, MOV and Matroska, which most cameras write.
    """
    rows = []
    with Video(path) as video:
        codec = video.decoder
        is_reliable = codec.name in _IS_PARAMETER_SET
        is_reliable &= video.container.format.name.startswith(("mov", "matroska"))
        keyframe_pts = None
        for packet in iterate_packets(video):
            if packet.is_keyframe and (keyframe_pts is None or (packet.pts or 0) > keyframe_pts):
                keyframe_pts = packet.pts
            # A frame displayed before its keyframe may refer to frames that were cut, and never decode.
            is_reliable = (
                is_reliable
                and keyframe_pts is not None
                and packet.pts is not None
                and packet.pts >= keyframe_pts
                and not _changes_parameters(packet, codec)
            )
            if not packet.is_discard:
                rows.append((packet.pts or 0, packet.duration or 0, packet.is_keyframe, NO_CHECKSUM))
        lacks_reordering = codec.has_b_frames and rows == sorted(rows)
        if is_reliable and rows and not lacks_reordering and len({row[0] for row in rows}) == len(rows):
            index = _build_index(sorted(rows), video, has_timestamps=True)
            if _matches_first_frames(path, index):
                return len(rows), index
    return len(rows), np.empty(0, INDEX_DTYPE)


def decode_index(path: str) -> np.ndarray:
    """Return the index of any video, by decoding it. Checksums let a later seek verify its frames."""
    rows, has_timestamps = [], True
    with Video(path) as video:
        for frame in video.iterate_frames():
            has_timestamps &= frame.pts is not None
            rows.append((frame.pts or 0, frame.duration or 0, frame.key_frame, compute_checksum(frame)))
        if not rows:
            raise KitError("no frame decodes.")
        return _build_index(rows, video, has_timestamps)


def compute_checksum(frame: av.VideoFrame) -> int:
    """Return a CRC of every fourth row of each plane, without the row padding."""
    checksum = 0
    for plane in frame.planes[: 1 if frame.format.has_palette else None]:
        rows = np.frombuffer(plane, np.uint8).reshape(plane.height, -1)
        checksum = zlib.crc32(rows[::4, : plane.width].tobytes(), checksum)
    return checksum


def _build_index(rows: list, video: Video, has_timestamps: bool) -> np.ndarray:
    pts, durations, is_keyframe, checksums = np.array(rows, np.int64).T
    time_base, positions = float(video.stream.time_base), np.arange(len(rows))
    frame_seconds = 1 / float(video.stream.guessed_rate or 25)
    index = np.zeros(len(rows), INDEX_DTYPE)
    index["pts"], index["checksum"] = pts, checksums
    # Timestamps restart in concatenated streams. In AVI they may be in decoding order, which sorting repairs.
    if has_timestamps and not (np.diff(pts) * time_base < -max(1, 16 * frame_seconds)).any():
        index["start"] = (np.sort(pts) - pts.min()) * time_base
        index["keyframe"] = np.maximum.accumulate(positions * is_keyframe)
        frame_seconds = durations[-1] * time_base or frame_seconds
    else:
        index["start"] = positions * frame_seconds
    index["end"] = [*index["start"][1:], index["start"][-1] + frame_seconds]
    return index


def _matches_first_frames(path: str, index: np.ndarray) -> bool:
    with Video(path) as video:
        decoded_pts = [frame.pts for frame in islice(video.iterate_frames(), _N_VERIFIED_FRAMES)]
    return decoded_pts == index["pts"][:_N_VERIFIED_FRAMES].tolist()


def _changes_parameters(packet: av.Packet, codec: av.CodecContext) -> bool:
    """Return whether skipping `packet` could leave the decoder with other parameter sets, as after concatenation."""
    remainder = memoryview(packet)
    while len(remainder) > 4 and 0 < (size := int.from_bytes(remainder[:4])) <= len(remainder) - 4:
        unit, remainder = remainder[4 : 4 + size], remainder[4 + size :]
        if _IS_PARAMETER_SET[codec.name](unit[0]) and bytes(unit) not in (codec.extradata or b""):
            return True
    return len(remainder) > 0 or packet.has_sidedata("new_extradata")
