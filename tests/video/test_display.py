"""A frame is the picture that a player displays."""

import struct
from fractions import Fraction

import av
import numpy as np
import pytest
from PIL import Image, ImageCms

import vgcnkit as vk

pytestmark = pytest.mark.usefixtures("empty_cache")
RED, BLUE, GREY = (200, 40, 40), (40, 40, 200), (128, 128, 128)
PATTERN = np.full((48, 64, 3), GREY, np.uint8)
PATTERN[:24, :32], PATTERN[24:, 32:] = RED, BLUE
BT709_TO_BT2020 = np.array([[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]])
BT709_TO_P3 = np.array([[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]])
LINEAR_PATTERN = ((PATTERN / 255 + 0.055) / 1.055) ** 2.4


def write_frame(path, frame, codec="ffv1", configure=None, options=None, **tags):
    with av.open(path, "w") as container:
        stream = container.add_stream(codec, 25, options, width=frame.width, height=frame.height)
        stream.codec_context.pix_fmt = frame.format.name
        for name, value in tags.items():
            setattr(stream.codec_context, name, value)
            if hasattr(frame, name):
                setattr(frame, name, value)
        if configure:
            configure(stream)
        container.mux([*stream.encode(frame), *stream.encode()])
    return path


def make_frame(pixels=PATTERN):
    return av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(format="yuv420p")


def encode_yuv(signal, red_weight, blue_weight, full_range=False):
    """Return a 10-bit frame of R'G'B' values from 0 to 1, without FFmpeg's conversion."""
    luma = signal @ [red_weight, 1 - red_weight - blue_weight, blue_weight]
    cb, cr = (signal[..., 2] - luma) / (2 - 2 * blue_weight), (signal[..., 0] - luma) / (2 - 2 * red_weight)
    offset, luma_scale, chroma_scale = (0, 1023, 1023) if full_range else (64, 876, 896)
    frame = av.VideoFrame(64, 48, "yuv444p10le")
    planes = [offset + luma_scale * luma, 512 + chroma_scale * cb, 512 + chroma_scale * cr]
    for plane, values in zip(frame.planes, planes, strict=True):
        plane.update(np.round(values).astype("<u2").tobytes())
    return frame


def encode_srgb(linear):
    return 1.055 * linear ** (1 / 2.4) - 0.055


def encode_hlg(linear):
    scene = (linear * 0.203) ** (1 / 1.2)
    highlights = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), highlights)


def encode_pq(linear):
    power = (linear * 0.0203) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def assert_displays(path, expected, tolerance=4):
    frame = vk.read_frames(path, 1)[0]
    assert frame.shape == expected.shape
    corners = np.ix_([4, -4], [4, -4])
    np.testing.assert_allclose(frame[corners].astype(int), expected[corners].astype(int), atol=tolerance)


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("n_turns", range(4))
def test_all_eight_orientations(tmp_path, n_turns, is_mirrored):
    def set_orientation(stream):
        stream.set_display_rotation(90 * n_turns, hflip=is_mirrored)

    path = write_frame(tmp_path / "a.mp4", make_frame(), "libx264", set_orientation)
    expected = np.rot90(PATTERN, n_turns)
    assert_displays(path, expected[:, ::-1] if is_mirrored else expected)


@pytest.mark.parametrize("name", ["a.mp4", "a.mkv", "a.ts"])
@pytest.mark.parametrize(
    "ratio, width", [(Fraction(2), 128), (Fraction(3, 4), 48), (Fraction(4096, 4083), 64)]
)
def test_sample_aspect_ratio(tmp_path, name, ratio, width):
    path = write_frame(tmp_path / name, make_frame(), "libx264", sample_aspect_ratio=ratio)
    assert_displays(path, np.asarray(Image.fromarray(PATTERN).resize((width, 48))))


@pytest.mark.parametrize("full_range", [False, True])
@pytest.mark.parametrize(
    "colorspace, weights",
    [(1, (0.2126, 0.0722)), (6, (0.299, 0.114)), (7, (0.212, 0.087)), (9, (0.2627, 0.0593))],
)
def test_colour_matrix_and_range(tmp_path, colorspace, weights, full_range):
    frame = encode_yuv(PATTERN / 255, *weights, full_range)
    assert_displays(
        write_frame(tmp_path / "a.mkv", frame, colorspace=colorspace, color_range=1 + full_range), PATTERN
    )


@pytest.mark.parametrize(
    "transfer, encode, primaries, matrix",
    [
        (18, encode_hlg, 9, BT709_TO_BT2020),
        (16, encode_pq, 9, BT709_TO_BT2020),
        (14, encode_srgb, 9, BT709_TO_BT2020),
        (13, encode_srgb, 12, BT709_TO_P3),
        (8, np.asarray, 1, np.eye(3)),
        (5, lambda linear: linear ** (1 / 2.8), 1, np.eye(3)),
    ],
)
def test_transfer_and_primaries(tmp_path, transfer, encode, primaries, matrix):
    frame = encode_yuv(encode(LINEAR_PATTERN @ matrix.T), 0.2627, 0.0593)
    tags = {"colorspace": 9, "color_range": 1, "color_trc": transfer, "color_primaries": primaries}
    assert_displays(write_frame(tmp_path / "a.mkv", frame, **tags), PATTERN)


def test_hdr_highlights_are_compressed_not_clipped(tmp_path):
    linear = np.broadcast_to(np.repeat([0.5, 1, 2, 4], 16)[:, None], (48, 64, 3))
    frame = encode_yuv(encode_pq(linear), 0.2627, 0.0593)
    path = write_frame(tmp_path / "a.mkv", frame, colorspace=9, color_trc=16, color_primaries=9)
    levels = vk.read_frames(path, 1)[0, 0, 8::16, 1].astype(int)
    assert abs(levels[0] - 188) <= 2 and (np.diff(levels) > 2).all()


@pytest.mark.parametrize("primaries", [4, 8, 10, 11, 22])
def test_rare_primaries_keep_grey_neutral(tmp_path, primaries):
    path = write_frame(tmp_path / "a.mkv", make_frame(), color_primaries=primaries)
    np.testing.assert_allclose(vk.read_frames(path, 1)[0, 4, -4].astype(int), GREY, atol=4)


def test_an_unsupported_colour_matrix_is_named(tmp_path):
    with pytest.raises(vk.KitError, match="a.mkv: its colour encoding, ICtCp, is not supported"):
        vk.read_frames(write_frame(tmp_path / "a.mkv", make_frame(), colorspace=14))


def test_container_cropping(tmp_path):
    padded = np.pad(PATTERN, [(16, 16), (16, 16), (0, 0)])
    path = write_frame(tmp_path / "a.mp4", make_frame(padded), "libx264")
    data = bytearray(path.read_bytes())
    box = struct.pack(">I4s8I", 40, b"clap", 64, 1, 48, 1, 0, 1, 0, 1)
    moov = data.rindex(b"moov")
    offset = data.index(b"avcC", moov) - 4
    for parent in (b"moov", b"trak", b"mdia", b"minf", b"stbl", b"stsd", b"avc1"):
        position = data.index(parent, moov) - 4
        struct.pack_into(">I", data, position, int.from_bytes(data[position : position + 4]) + len(box))
    path.write_bytes(data[:offset] + box + data[offset:])
    assert_displays(path, PATTERN)


def test_an_interlaced_frame_shows_one_field(tmp_path):
    pixels = np.full((48, 64, 3), 50, np.uint8)
    pixels[1::2] = 200
    path = write_frame(tmp_path / "a.ts", make_frame(pixels), "libx264", options={"x264-params": "tff=1"})
    assert np.ptp(vk.read_frames(path, 1)) < 15


@pytest.mark.parametrize(
    "name, codec, pixel_format",
    [("a.mkv", "ffv1", "bgra"), ("a.webm", "libvpx-vp9", "yuva420p"), ("a.png", None, None)],
)
def test_transparency_is_composited_on_black(tmp_path, name, codec, pixel_format):
    rgba = np.dstack([PATTERN, np.full((48, 64), 128, np.uint8)])
    if codec:
        write_frame(
            tmp_path / name, av.VideoFrame.from_ndarray(rgba, "rgba").reformat(format=pixel_format), codec
        )
    else:
        Image.fromarray(rgba).save(tmp_path / name)
    assert_displays(tmp_path / name, PATTERN // 2)


@pytest.mark.parametrize("pixels", [np.full((4, 4), 0.5, np.float32), np.full((4, 4), 30_000, np.int32)])
def test_an_image_without_a_display_range_is_rejected(tmp_path, pixels):
    Image.fromarray(pixels).save(tmp_path / "a.tif")
    with pytest.raises(vk.KitError, match="a.tif: .* unsigned 8-bit or 16-bit"):
        vk.read_frames(tmp_path / "a.tif")


def make_swapped_profile():
    """Return an ICC profile whose red and blue primaries are those of sRGB, exchanged."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"temp").replace(b"bXYZ", b"rXYZ").replace(b"temp", b"bXYZ")


@pytest.mark.parametrize("name, file_format", [("a.png", "PNG"), ("a.jpg", "JPEG"), ("a.mjpeg", "JPEG")])
def test_icc_profile(tmp_path, name, file_format):
    Image.fromarray(PATTERN).save(
        tmp_path / name, file_format, icc_profile=make_swapped_profile(), quality=95
    )
    assert_displays(tmp_path / name, PATTERN[..., ::-1])


def test_an_invalid_icc_profile_is_ignored(tmp_path):
    Image.fromarray(PATTERN).save(tmp_path / "a.png", icc_profile=b"invalid")
    assert_displays(tmp_path / "a.png", PATTERN)


@pytest.mark.parametrize(
    "orientation, expected", [(2, PATTERN[:, ::-1]), (5, PATTERN.swapaxes(0, 1)), (8, np.rot90(PATTERN))]
)
@pytest.mark.parametrize("name", ["a.jpg", "a.mjpeg"])
def test_exif_orientation(tmp_path, name, orientation, expected):
    exif = Image.Exif()
    exif[0x0112] = orientation
    Image.fromarray(PATTERN).save(tmp_path / name, "JPEG", exif=exif, quality=95)
    assert_displays(tmp_path / name, expected)


@pytest.mark.parametrize(
    "name, expected", [("selfie.mp4", PATTERN[:, ::-1]), ("hlg.mp4", PATTERN), ("piped.avi", PATTERN)]
)
def test_reported_files(real_data, name, expected):
    path = real_data / "reported" / name
    assert vk.count_frames(path) == 12
    assert_displays(path, np.asarray(Image.fromarray(expected).resize((160, 120))), tolerance=6)
