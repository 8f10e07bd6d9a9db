"""Seeking, and segments, must return the frames of a sequential decode."""

from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import av
import numpy as np
import pytest
from clips import GREY_STEP, get_frame_indices, remux_video, straight_decode, write_video
from hypothesis import given, settings
from hypothesis import strategies as st

import vgcnkit as vk
from vgcnkit._video.clips import Clip
from vgcnkit._video.decoding import Video
from vgcnkit._video.frames import (
    UnreadableClipError,
    check_clip,
    compute_clip_digest,
    decode_frames,
    get_duration,
)
from vgcnkit._video.seeking import _idle_readers, close_idle_readers

ENCODINGS = {
    "closed.mp4": ("libx264", {"x264-params": "keyint=12:bframes=3:scenecut=0:b-adapt=0"}),
    "open.mov": ("libx264", {"x264-params": "keyint=12:bframes=3:scenecut=0:b-adapt=0:open-gop=1"}),
    "open.mkv": ("libx265", {"x265-params": "keyint=12:scenecut=0:b-adapt=0:log-level=none"}),
    "closed.mkv": ("libx265", {"x265-params": "keyint=12:scenecut=0:open-gop=0:log-level=none"}),
    "chroma-offset.mp4": ("libx264", {"x264-params": "keyint=12:scenecut=0:chroma-qp-offset=6"}),
    "refresh.mp4": ("libx264", {"x264-params": "keyint=12:intra-refresh=1"}),
    "b-frames.avi": ("mpeg4", {"bf": "2", "g": "12"}),
    "h264.avi": ("libx264", {"x264-params": "keyint=12:scenecut=0"}),
    "stream.ts": ("libx264", {"x264-params": "keyint=12:scenecut=0"}),
    "stream.mpg": ("mpeg2video", {"bf": "2", "g": "12"}),
    "vp9.webm": ("libvpx-vp9", {"g": "12", "deadline": "realtime"}),
}


def concatenate_videos(first, second, target):
    """The second video stores its parameter sets once, in its first packet."""
    with av.open(str(first)) as a, av.open(str(second)) as b, av.open(str(target), "w") as new:
        stream, header = (
            new.add_stream_from_template(a.streams.video[0]),
            b.streams.video[0].codec_context.extradata,
        )
        sps_end = 8 + int.from_bytes(header[6:8])
        pps_end = sps_end + 3 + int.from_bytes(header[sps_end + 1 : sps_end + 3])
        parameter_sets = bytes(2) + header[6:sps_end] + bytes(2) + header[sps_end + 1 : pps_end]
        for source, shift in [(a, 0), (b, a.streams.video[0].duration)]:
            for i, old in enumerate(packet for packet in source.demux() if packet.size):
                packet = av.Packet((parameter_sets if shift and not i else b"") + bytes(old))
                packet.pts, packet.dts, packet.duration = old.pts + shift, old.dts + shift, old.duration
                packet.time_base, packet.is_keyframe, packet.stream = old.time_base, old.is_keyframe, stream
                new.mux(packet)


def set_pts_in_file_order(i, packet):
    packet.pts = packet.dts = i * packet.duration
    return True


def shift_pts_before_zero(i, packet):
    packet.pts, packet.dts = packet.pts - 5 * packet.duration, packet.dts - 5 * packet.duration
    return True


@pytest.fixture(scope="module")
def videos(tmp_path_factory):
    directory = tmp_path_factory.mktemp("videos")
    for name, (codec, options) in ENCODINGS.items():
        write_video(directory / name, 60, codec=codec, settings=options, moving=True)
    remux_video(directory / "closed.mp4", directory / "pts-in-file-order.mp4", set_pts_in_file_order)
    remux_video(directory / "closed.mp4", directory / "trimmed.mp4", shift_pts_before_zero)
    remux_video(directory / "closed.mp4", directory / "no-first-keyframe.mkv", lambda i, _: i > 2)
    remux_video(directory / "open.mov", directory / "cut-open.mkv", lambda i, _: i >= 9)
    remux_video(directory / "open.mkv", directory / "spliced.mkv", lambda i, _: not 9 <= i < 21)
    concatenate_videos(
        directory / "closed.mp4", directory / "chroma-offset.mp4", directory / "concatenated.mp4"
    )
    return {path.name: (path, straight_decode(path)) for path in sorted(directory.iterdir())}


@pytest.fixture
def decoded_frames(monkeypatch):
    """A list with one entry for each frame that is decoded."""
    calls, iterate_frames = [], Video.iterate_frames

    def record_frames(video):
        for frame in iterate_frames(video):
            calls.append(frame.pts)
            yield frame

    monkeypatch.setattr(Video, "iterate_frames", record_frames)
    return calls


@settings(max_examples=15)
@given(st.lists(st.floats(0, 0.999), max_size=5))
def test_frames_equal_a_sequential_decode(videos, fractions):
    for name, (path, expected) in videos.items():
        indices = {int(fraction * len(expected)) for fraction in fractions}
        frames = decode_frames(path, indices, np.asarray)
        assert vk.count_frames(path) == len(expected) and frames.keys() == indices, name
        assert all(np.array_equal(frame, expected[i]) for i, frame in frames.items()), name


@settings(max_examples=15)
@given(st.integers(0, 59), st.integers(1, 12))
def test_segments_equal_a_sequential_decode(videos, first, length):
    stop = min(first + length, 60)
    for name in [*ENCODINGS, "concatenated.mp4"]:
        path, expected = videos[name]
        clip = Clip(path, first / 25, stop / 25)
        assert vk.count_frames(clip) == stop - first, name
        assert np.array_equal(vk.read_frames(clip, stop - first), expected[first:stop]), name


@pytest.mark.parametrize("name", ["closed.mp4", "closed.mkv", "trimmed.mp4"])
def test_camera_formats_decode_from_the_nearest_keyframe(videos, name, decoded_frames, empty_cache):
    vk.read_frames(videos[name][0], 1, "centres")
    assert len(decoded_frames) <= 8 + 12


@pytest.mark.parametrize("name", ["open.mov", "open.mkv", "b-frames.avi", "stream.ts", "vp9.webm"])
def test_a_late_segment_seeks_in_other_formats(videos, name, decoded_frames):
    path, _ = videos[name]
    get_duration(path)
    close_idle_readers()
    decoded_frames.clear()
    vk.read_frames(Clip(path, 2.2, 2.4), 3)
    assert len(decoded_frames) <= 36


@pytest.mark.parametrize("n_threads", [1, 3])
@pytest.mark.parametrize("name, keyint", [("a.mp4", 50), ("a.mp4", 9999), ("a.ts", 9999)])
def test_consecutive_segments_take_linear_time(tmp_path, decoded_frames, name, keyint, n_threads):
    options = {"x264-params": f"keyint={keyint}:scenecut=0", "preset": "ultrafast"}
    path = write_video(tmp_path / name, 1000, (32, 32), "libx264", settings=options)
    assert get_duration(path) == 40
    decoded_frames.clear()
    clips = [Clip(path, i * 0.4, (i + 1) * 0.4) for i in range(100)]
    with ThreadPoolExecutor(n_threads) as pool:
        indices = [get_frame_indices(frames) for frames in pool.map(vk.read_frames, clips)]
    assert indices == [[(10 * i + offset) % 64 for offset in (0, 3, 6)] for i in range(100)]
    assert len(decoded_frames) <= 1000 * (1 if n_threads == 1 else 10)  # 50,000 if each segment restarted
    assert len(_idle_readers) <= 8


def test_segments_follow_a_variable_frame_rate(tmp_path):
    path, milliseconds = tmp_path / "screen.mkv", [5000, 5100, 5200, 9000, 9040]
    with av.open(path, "w") as container:
        stream = container.add_stream("ffv1", 25, width=16, height=16, time_base=Fraction(1, 1000))
        for i, pts in enumerate(milliseconds):
            frame = av.VideoFrame.from_ndarray(np.full((16, 16, 3), i * GREY_STEP, np.uint8), "rgb24")
            frame.pts, frame.time_base = pts, Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    assert get_frame_indices(vk.read_frames(Clip(path, 0.1, 4), 2)) == [1, 2]
    assert get_frame_indices(vk.read_frames(Clip(path, 1, 2), 2)) == [2, 2]
    assert get_frame_indices(vk.read_frames(Clip(path, 4), 2)) == [3, 4]


@pytest.mark.parametrize("start, end", [(2.4, 2.5), (10, None), (1, 3)])
def test_a_range_outside_the_video_is_rejected(videos, start, end):
    with pytest.raises(UnreadableClipError, match="closed.mp4 .*outside the video, whose duration is 2.4 s"):
        check_clip(Clip(videos["closed.mp4"][0], start, end), verify_frames=False)


@pytest.mark.parametrize("start, end", [(-1, 2), (2, 2), (None, 0), ("1", 2), (0, float("inf"))])
def test_an_invalid_range_is_rejected(start, end):
    with pytest.raises(vk.KitError, match="(start|end).* of a.mp4 must be"):
        Clip("a.mp4", start, end)


def test_a_frame_directory_has_no_segments(tmp_path):
    with pytest.raises(UnreadableClipError, match="images have no timestamps"):
        check_clip(Clip(tmp_path, 0, 1))


def test_each_segment_has_its_own_digest(videos):
    path, _ = videos["closed.mp4"]
    assert len({compute_clip_digest(Clip(path, *times)) for times in [(), (0, 1), (1, 2), (1, None)]}) == 4
    assert compute_clip_digest(Clip(path, 0)) == compute_clip_digest(path)
