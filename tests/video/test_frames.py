import hashlib
import io
import struct
import subprocess
import sys
import wave

import av
import numpy as np
import pytest
from clips import GREY_STEP, get_frame_indices, straight_decode, write_video
from PIL import Image

import vgcnkit as vk
from vgcnkit._video.frames import UnreadableClipError, check_clip, compute_clip_digest, estimate_frame_count
from vgcnkit._video.sources import SequentialSource

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_clustering_finds_the_short_scene(tmp_path):
    for i, level in enumerate([0] * 10 + [120] + [250] * 10):
        Image.new("L", (8, 8), level + i % 2).save(tmp_path / f"{i}.png")
    assert (vk.read_frames(tmp_path, 3, "cluster")[:, 0, 0, 0] // 10).tolist() == [0, 12, 25]


@pytest.mark.parametrize(
    "name, options",
    [
        ("plain.avi", {}),
        ("b-frames.MP4", {"codec": "libx264"}),
        ("no count [é] 动作!+.mkv", {"codec": "libx264"}),
        ("odd.mkv", {"codec": "ffv1", "size": (33, 17), "pix_fmt": "yuv444p"}),
        ("ten-bits.mkv", {"codec": "ffv1", "pix_fmt": "yuv420p10le"}),
        ("grey.mkv", {"codec": "ffv1", "pix_fmt": "gray"}),
        ("alpha.mkv", {"codec": "ffv1", "pix_fmt": "bgra"}),
        ("stream.ts", {"codec": "libx264"}),
    ],
)
def test_frames_equal_a_sequential_decode(tmp_path, name, options):
    path = write_video(tmp_path / name, 31, **options)
    frames = vk.read_frames(path, 3)
    assert frames.dtype == np.uint8 and get_frame_indices(frames) == [0, 10, 20]
    assert np.array_equal(frames, np.stack(straight_decode(path))[[0, 10, 20]])
    assert vk.count_frames(path) == 31


def test_an_overstated_frame_count_is_ignored(tmp_path):
    path = write_video(tmp_path / "a.avi", 29)
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.index(b"strh") + 40, 33)
    path.write_bytes(data)
    assert get_frame_indices(vk.read_frames(path, 3)) == [0, 9, 18]


def test_a_directory_is_read_in_numeric_order_at_one_size(tmp_path):
    for i in range(1, 13):
        Image.new("RGB" if i % 2 else "L", (10 + i, 8), (i * GREY_STEP,) * (3 if i % 2 else 1)).save(
            tmp_path / f"{i}.png"
        )
    (tmp_path / "._1.png").write_bytes(b"metadata")
    frames = vk.read_frames(tmp_path, 4)
    assert frames.shape == (4, 8, 11, 3) and get_frame_indices(frames) == [1, 4, 7, 10]


def test_an_image_is_repeated_upright_and_scaled_to_8_bits(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.full((4, 6), 0x8000, np.uint16)).save(tmp_path / "a.png", exif=exif)
    frames = vk.read_frames(tmp_path / "a.png", 3)
    assert frames.shape == (3, 6, 4, 3) and (frames == 128).all()


@pytest.mark.parametrize(
    "name, options",
    [
        ("a.avi", {}),
        ("a.mkv", {}),
        ("a.wmv", {}),
        ("a.flv", {"codec": "flv"}),
        ("a.mp4", {}),
        ("a.mp4", {"movflags": "faststart"}),
    ],
)
@pytest.mark.parametrize("fraction", [0, 0.55, 0.7])
def test_a_truncated_file_is_rejected(tmp_path, name, options, fraction):
    path = write_video(tmp_path / name, 200, **options)
    path.write_bytes(path.read_bytes()[: int(fraction * path.stat().st_size)])
    with pytest.raises(vk.KitError, match=f"Cannot read .*{name}"):
        vk.read_frames(path)


def test_audio_only_and_missing_files_are_named(tmp_path):
    with wave.open(str(tmp_path / "song.avi"), "w") as audio:
        audio.setparams((1, 2, 8000, 0, "NONE", ""))
        audio.writeframes(bytes(8000))
    with pytest.raises(vk.KitError, match="song.avi: it has no video"):
        check_clip(tmp_path / "song.avi")
    with pytest.raises(vk.KitError, match="missing.mp4: No such file"):
        vk.read_frames(tmp_path / "missing.mp4")


def test_limits_are_enforced_before_decoding(tmp_path):
    Image.new("L", (8193, 2)).save(tmp_path / "wide.png")
    with pytest.raises(vk.KitError, match="8193 x 2; scale them to 8192"):
        vk.read_frames(tmp_path / "wide.png")
    with pytest.raises(vk.KitError, match="n_frames must be an integer from 1 to 512"):
        vk.read_frames("never opened.mp4", 513)


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak from /proc")
def test_memory_does_not_grow_with_the_length_of_a_video(tmp_path):
    path = write_video(tmp_path / "long.avi", 150, size=(1920, 1080))  # 930 MB as RGB
    code = (
        "import sys, vgcnkit; vgcnkit.read_frames(sys.argv[1], 16); print(open('/proc/self/status').read())"
    )
    status = subprocess.check_output([sys.executable, "-c", code, path], text=True)
    assert int(status.split("VmHWM:")[1].split()[0]) < 500_000


class Pipe(io.RawIOBase):
    """An output that cannot seek, so the muxer cannot complete its header."""

    def __init__(self):
        self.data = bytearray()

    def writable(self):
        return True

    def write(self, data):
        self.data += data
        return len(data)


@pytest.mark.parametrize("audio_seconds", [0, 3])
@pytest.mark.parametrize("is_piped", [False, True])
@pytest.mark.parametrize("muxer", ["avi", "matroska", "mp4", "mpegts", "flv", "asf"])
def test_an_intact_file_is_not_reported_as_truncated(tmp_path, muxer, is_piped, audio_seconds):
    path, pipe = tmp_path / "clip.video", Pipe()
    options = {"movflags": "frag_keyframe+empty_moov"} if muxer == "mp4" and is_piped else {}
    with av.open(pipe if is_piped else path, "w", muxer, options=options) as container:
        video = container.add_stream("flv" if muxer == "flv" else "mpeg4", 25, width=64, height=48)
        if audio_seconds:
            audio = container.add_stream("mp3", 44100, layout="mono")
        for i in range(12):
            container.mux(video.encode(av.VideoFrame.solid(64, 48, (i * GREY_STEP,) * 3)))
        container.mux(video.encode())
        if audio_seconds:
            silence = av.AudioFrame.from_ndarray(
                np.zeros((1, 44100 * audio_seconds), np.int16), layout="mono"
            )
            silence.sample_rate, silence.pts = 44100, 0
            container.mux([*audio.encode(silence), *audio.encode()])
    if is_piped:
        path.write_bytes(pipe.data)
    assert check_clip(path) == 12
    assert np.array_equal(vk.read_frames(path, 3), straight_decode(path)[::4])


def test_a_piped_flv_that_overstates_its_duration_is_read(tmp_path):
    path = write_video(tmp_path / "a.flv", 12, codec="flv")
    data = bytearray(path.read_bytes())
    struct.pack_into(">d", data, data.index(b"duration") + 9, 9.0)
    struct.pack_into(">d", data, data.index(b"filesize") + 9, 0.0)
    path.write_bytes(data)
    assert check_clip(path) == 12


def write_damaged_video(path, packet_offset, **options):
    write_video(path, 60, moving=True, **options)
    with av.open(path) as container:
        position = [packet.pos for packet in container.demux() if packet.is_keyframe][2] + packet_offset
    data = bytearray(path.read_bytes())
    data[position : position + 300] = bytes(300)
    path.write_bytes(data)
    return path


@pytest.mark.parametrize("packet_offset", [0, 200])
@pytest.mark.parametrize("codec", ["libx264", "mpeg4"])
def test_damage_inside_a_video_is_found(tmp_path, codec, packet_offset):
    path = write_damaged_video(tmp_path / "a.mp4", packet_offset, codec=codec, settings={"g": "12"})
    with pytest.raises(UnreadableClipError, match="a.mp4: its video data is damaged"):
        check_clip(path)


def test_a_damaged_video_is_skipped_by_load_dataset(tmp_path):
    for i in range(4):
        write_video(tmp_path / "data" / "ab"[i % 2] / f"{i}.mp4", 5 + i)
    write_damaged_video(tmp_path / "data/a/damaged.mp4", 0, codec="libx264", settings={"g": "12"})
    clips = vk.load_dataset(tmp_path / "data", skip_unreadable=True)
    assert len(clips) == len(vk.read_pixels(clips, 3, 8)) == 4


def test_damage_inside_a_frame_directory_is_found(tmp_path):
    for i in range(3):
        Image.effect_noise((32, 32), 50).save(tmp_path / f"{i}.png")
    (tmp_path / "1.png").write_bytes((tmp_path / "1.png").read_bytes()[:200])
    with pytest.raises(UnreadableClipError, match="1.png"):
        check_clip(tmp_path)


def test_a_successful_check_is_cached(tmp_path, monkeypatch):
    path = write_video(tmp_path / "a.avi")
    check_clip(path)
    monkeypatch.delattr(SequentialSource, "verify_frames")
    assert check_clip(path) == 30


def test_estimating_a_frame_count_decodes_nothing(tmp_path, monkeypatch):
    (tmp_path / "undecodable.png").touch()
    monkeypatch.delattr("vgcnkit._video.decoding.Video.iterate_frames")
    assert estimate_frame_count(tmp_path / "undecodable.png") == 1
    assert estimate_frame_count(write_video(tmp_path / "a.avi")) == 30


def test_a_file_digest_is_the_one_that_saved_models_store(tmp_path):
    (tmp_path / "a.avi").write_bytes(b"data")
    assert (
        compute_clip_digest(tmp_path / "a.avi")
        == hashlib.sha256(hashlib.sha256(b"data").digest()).hexdigest()
    )


@pytest.mark.parametrize(
    "extra_names", [["flow_x_1.png", "flow_x_2.png", "flow_y_1.png", "flow_y_2.png"], ["cover.png"]]
)
def test_only_the_frame_series_of_a_directory_is_read(tmp_path, extra_names):
    for i, name in enumerate(["img_1.png", "img_2.png", *extra_names]):
        Image.new("L", (8, 8), i * GREY_STEP).save(tmp_path / name)
    assert vk.count_frames(tmp_path) == 2 and get_frame_indices(vk.read_frames(tmp_path, 2)) == [0, 1]


def test_two_series_in_a_directory_are_named(tmp_path):
    for name in ["left_1.png", "left_2.png", "right_1.png", "right_2.png"]:
        Image.new("L", (8, 8)).save(tmp_path / name)
    with pytest.raises(UnreadableClipError, match=r"2 series of images \(left_\*, right_\*\)"):
        check_clip(tmp_path, verify_frames=False)


REAL_FRAME_COUNTS = {"discard_first_keyframe.mp4": 25, "flipping_a_pancake.mkv": 310, "no_duration.webm": 74}
REAL_FRAME_COUNTS |= {"av1_video.mkv": 125, "goldeneye-vfr-drop3.mp4": 160, "animated.gif": 4}


def test_real_files_equal_a_sequential_decode(real_data):
    assert {
        name: vk.count_frames(real_data / "videos" / name) for name in REAL_FRAME_COUNTS
    } == REAL_FRAME_COUNTS
    assert vk.count_frames(next(real_data.glob("hmdb51/clips/*cartwheel*"))) == 83
    assert vk.read_frames(real_data / "videos" / "video_90.mov").shape == (3, 568, 320, 3)
    paths = [
        *real_data.glob("videos/*"),
        *real_data.glob("hmdb51/clips/*"),
        *sorted(real_data.glob("ucf101-clips/*/*"))[::24],
    ]
    for path in (path for path in paths if path.name != "video_90.mov"):
        expected = straight_decode(path)
        assert check_clip(path) == len(expected), path.name
        indices = vk.sample_indices(len(expected), 5)
        assert np.array_equal(vk.read_frames(path, 5), [expected[i] for i in indices]), path.name
        assert vk.select_frame_indices(path, 5).tolist() == indices.tolist()
