"""Detection of truncated video files, from their packets and headers."""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

import av

from vgcnkit._validation import KitError
from vgcnkit._video.decoding import Video

_DURATION_TOLERANCE_SECONDS = 0.5  # the header of an intact file may overstate it by a few frames
_MATROSKA_SEGMENT_ID = b"\x18\x53\x80\x67"
_ASF_FILE_PROPERTIES_ID = bytes.fromhex("a1dcab8c47a9cf118ee400c00c205365")


def iterate_packets(video: Video) -> Iterator[av.Packet]:
    """Yield the video stream's packets, then raise `KitError` if the file is truncated."""
    n_packets, end_seconds, is_last_corrupt = 0, 0.0, False
    stream_index = video.stream.index
    for packet in video.container.demux():
        if not packet.size:
            continue
        end_timestamp = max(packet.pts or 0, packet.dts or 0) + (packet.duration or 0)
        end_seconds = max(end_seconds, end_timestamp * float(packet.time_base))
        is_last_corrupt = packet.is_corrupt
        if packet.stream_index == stream_index:
            n_packets += 1
            yield packet
    if is_last_corrupt or not n_packets or _is_shorter_than_declared(video, end_seconds):
        raise KitError(f"it is truncated after {n_packets} frames.")


def _is_shorter_than_declared(video: Video, end_seconds: float) -> bool:
    container, stream = video.container, video.stream
    format_name = container.format.name.split(",")[0]
    file_size = os.path.getsize(container.name)
    if format_name == "mov":
        return any(entry.pos + entry.size > file_size for entry in stream.index_entries[-1:])
    if format_name == "asf":  # FFmpeg discards the duration of a truncated ASF file
        with open(container.name, "rb") as file:
            return _read_asf_size(file) > 1.05 * file_size
    # FFmpeg shortens the duration of a truncated AVI to fit, but not its frame count.
    duration = (
        stream.frames * float(stream.time_base) if format_name == "avi" else (container.duration or 0) / 1e6
    )
    if end_seconds >= duration - _DURATION_TOLERANCE_SECONDS:
        return False
    # The duration is a placeholder in a file that was written to a pipe, so the byte count decides.
    with open(container.name, "rb") as file:
        if format_name == "avi":
            return _read_riff_size(file) > file_size
        if format_name == "matroska":
            return _read_matroska_size(file) > file_size
        if format_name == "flv":
            return _read_flv_size(file) > file_size
    return format_name == "mxf" and container.duration_estimation_method == "stream"


def _read_riff_size(file: BinaryIO) -> int:
    """Return the file size that the RIFF chunks declare, or 0 if it is unknown."""
    while (header := file.read(8)).startswith(b"RIFF"):
        size = int.from_bytes(header[4:], "little")
        if size == 0xFFFFFFFF:
            return 0
        file.seek(size + size % 2, os.SEEK_CUR)
    return file.tell() - len(header)


def _read_asf_size(file: BinaryIO) -> int:
    """Return the file size that the header declares, or 0 if it is unknown."""
    _, _, properties = file.read(2**16).partition(_ASF_FILE_PROPERTIES_ID)
    return int.from_bytes(properties[24:32], "little")


def _read_flv_size(file: BinaryIO) -> float:
    """Return the file size that the metadata declares, or 0 if it is unknown."""
    _, _, value = file.read(2**16).partition(b"\x08filesize\x00")
    return struct.unpack_from(">d", value)[0] if len(value) >= 8 else 0


def _read_matroska_size(file: BinaryIO) -> int:
    """Return the file size that the segment declares, or 0 if it is unknown."""
    header = file.read(1024)
    offset = header.index(_MATROSKA_SEGMENT_ID) + 4
    n_bytes = 9 - header[offset].bit_length()  # EBML's variable-length integer
    unknown = 2 ** (7 * n_bytes) - 1
    size = int.from_bytes(header[offset : offset + n_bytes]) & unknown
    return 0 if size == unknown else offset + n_bytes + size
