"""Colour conversion to 8-bit sRGB."""

import io
from contextlib import suppress
from functools import cache, lru_cache

import av
import av.filter
import numpy as np
from av.video.reformatter import ColorPrimaries, ColorTrc
from PIL import Image, ImageCms

from vgcnkit._validation import KitError

_HDR_TRANSFERS = {ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084}
# Names in FFmpeg's colorspace filter. Other SDR transfers and primaries are displayed as sRGB, unconverted.
_TRANSFERS: dict[int, str] = {ColorTrc.LINEAR: "linear", ColorTrc.GAMMA28: "gamma28"}
_PRIMARIES: dict[int, str] = {
    ColorPrimaries.BT470M: "bt470m",
    ColorPrimaries.FILM: "film",
    ColorPrimaries.BT2020: "bt2020",
    ColorPrimaries.SMPTE428: "smpte428",
    ColorPrimaries.SMPTE431: "smpte431",
    ColorPrimaries.SMPTE432: "smpte432",
}
# Matrix coefficients (ITU-T H.273) that FFmpeg's scaler does not convert.
_UNSUPPORTED_MATRICES = {8: "YCgCo", 10: "BT.2020 CL", 11: "SMPTE 2085", 14: "ICtCp", 15: "IPT-C2"}
_REFERENCE_WHITE_NITS = 203  # ITU-R BT.2408
_TONE_MAP_KNEE = 0.6  # luminance, relative to reference white, above which highlights are compressed


def apply_filters(frame: av.VideoFrame, *filters: tuple[str, str]) -> av.VideoFrame:
    """Pass one frame through a chain of FFmpeg filters, each given as (name, arguments)."""
    graph = av.filter.Graph()
    graph.threads = 1
    source = graph.add(
        "buffer",
        video_size=f"{frame.width}x{frame.height}",
        pix_fmt=frame.format.name,
        time_base="1/25",
        colorspace=str(frame.colorspace),
        range=str(frame.color_range),
    )
    graph.link_nodes(source, *(graph.add(*spec) for spec in filters), graph.add("buffersink")).configure()
    graph.vpush(frame)
    graph.vpush(None)
    return graph.vpull()


@cache
def _build_tone_curve(transfer: int) -> np.ndarray:
    """Return the 16-bit sRGB code for each 16-bit HLG or PQ code (ITU-R BT.2100).

    FFmpeg's own tone mapping takes seconds to initialise, and darkens mid-grey from 128 to 102.
    """
    signal = np.linspace(0, 1, 2**16)
    if transfer == ColorTrc.ARIB_STD_B67:
        highlights = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
        nits = 1000 * np.where(signal <= 0.5, signal**2 / 3, highlights) ** 1.2
    else:
        power = signal ** (1 / 78.84375)
        nits = 10_000 * (np.maximum(power - 0.8359375, 0) / (18.8515625 - 18.6875 * power)) ** (16384 / 2610)
    linear = nits / _REFERENCE_WHITE_NITS
    excess, headroom = np.maximum(linear - _TONE_MAP_KNEE, 0), 1 - _TONE_MAP_KNEE
    linear = np.minimum(linear, _TONE_MAP_KNEE) + headroom * excess / (excess + headroom)
    srgb = np.where(linear <= 0.0031308, 12.92 * linear, 1.055 * linear ** (1 / 2.4) - 0.055)
    return np.round(srgb * 65535).astype(np.uint16)


def convert_to_srgb(frame: av.VideoFrame) -> np.ndarray:
    """Apply a frame's colour matrix, range, transfer and primaries: uint8 (height, width, 3)."""
    unsupported = _UNSUPPORTED_MATRICES.get(frame.colorspace)
    if frame.color_trc == ColorTrc.UNSPECIFIED and frame.side_data.get("DOVI_METADATA") is not None:
        unsupported = "Dolby Vision profile 5"
    if unsupported:
        raise KitError(
            f"its colour encoding, {unsupported}, is not supported; export it as BT.709, HLG or PQ."
        )
    is_hdr = frame.color_trc in _HDR_TRANSFERS
    transfer = _TRANSFERS.get(frame.color_trc, "srgb")
    primaries = _PRIMARIES.get(frame.color_primaries, "bt709")
    if not is_hdr and (transfer, primaries) == ("srgb", "bt709"):
        return frame.to_ndarray(format="rgb24")
    rgb = frame.to_ndarray(format="rgb48le")
    if is_hdr:
        rgb = _build_tone_curve(frame.color_trc)[np.asarray(rgb, np.uint16)]
    return apply_filters(
        av.VideoFrame.from_ndarray(rgb, "rgb48le"),
        ("scale", "out_color_matrix=bt709:out_range=tv"),  # the colorspace filter takes YUV only
        ("format", "yuv444p12le"),
        ("colorspace", f"all=bt709:trc=srgb:ispace=bt709:itrc={transfer}:iprimaries={primaries}"),
    ).to_ndarray(format="rgb24")


@lru_cache(maxsize=8)
def _build_icc_transform(profile: bytes, mode: str) -> ImageCms.ImageCmsTransform:
    srgb = ImageCms.createProfile("sRGB")
    return ImageCms.buildTransform(io.BytesIO(profile), srgb, mode, "RGB", flags=ImageCms.Flags.NOCACHE)


def apply_icc_profile(image: Image.Image, profile: bytes | None) -> Image.Image:
    """Convert an L, RGB or CMYK image to sRGB. An invalid profile is ignored, as in image viewers."""
    if profile:
        with suppress(ImageCms.PyCMSError):
            return _build_icc_transform(profile, image.mode).apply(image)
    return image.convert("RGB")
