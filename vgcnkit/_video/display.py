"""A decoded frame or an image file, rendered as a player displays it: upright 8-bit sRGB with square pixels."""

import math
import struct
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from vgcnkit._validation import KitError
from vgcnkit._video.colour import apply_filters, apply_icc_profile, convert_to_srgb
from vgcnkit._video.errors import check_frame_size, translate_read_errors

# Encoders round the sample aspect ratio of square pixels: some UCF101 clips state 4096:4083.
_ASPECT_RATIO_TOLERANCE = 0.02


def render_frame(frame: av.VideoFrame, stream: av.VideoStream) -> np.ndarray:
    """Apply every display property of `frame` and its `stream`: uint8 (height, width, 3)."""
    profile, matrix = frame.side_data.get("ICC_PROFILE"), frame.side_data.get("DISPLAYMATRIX")
    if frame.interlaced_frame:
        frame = apply_filters(frame, ("estdif", "mode=frame"))  # spatial, so it needs no adjacent frame
    pixels = convert_to_srgb(frame)
    if profile is not None:
        pixels = np.asarray(apply_icc_profile(Image.fromarray(pixels), bytes(profile)))
    if frame.format.has_palette or any(component.is_alpha for component in frame.format.components):
        pixels = _composite_on_black(pixels, frame.to_ndarray(format="rgba")[..., 3])
    if cropping := stream.codec_context.coded_side_data.get("frame_cropping"):
        top, bottom, left, right = struct.unpack("<4I", cropping)
        if top + bottom < frame.height and left + right < frame.width:
            pixels = pixels[top : frame.height - bottom, left : frame.width - right]
    pixels = _apply_aspect_ratio(pixels, float(stream.sample_aspect_ratio or 1))
    return pixels if matrix is None else _apply_display_matrix(pixels, bytes(matrix))


def read_image(path: Path) -> np.ndarray:
    """Apply an image file's EXIF orientation, ICC profile and transparency: uint8 (height, width, 3)."""
    with translate_read_errors(path), Image.open(path) as file:
        check_frame_size(*file.size)
        if file.mode in ("I", "F"):  # Pillow's convert would clip them to 0..255
            raise KitError("its pixel type has no display range; export it as unsigned 8-bit or 16-bit.")
        image = ImageOps.exif_transpose(file)
        if image.mode.startswith("I;16"):  # Pillow's convert clips these values instead of scaling them
            image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
        alpha = None
        if image.has_transparency_data:
            image = image.convert("LA" if image.mode in ("L", "LA") else "RGBA")
            alpha = np.asarray(image.getchannel("A"))
        if image.mode not in ("L", "RGB", "CMYK"):
            image = image.convert("L" if image.mode == "LA" else "RGB")
        pixels = np.asarray(apply_icc_profile(image, file.info.get("icc_profile")))
        return pixels if alpha is None else _composite_on_black(pixels, alpha)


def _composite_on_black(pixels: np.ndarray, alpha: np.ndarray) -> np.ndarray:
    return ((pixels * alpha[..., None].astype(np.uint16) + 127) // 255).astype(np.uint8)


def _apply_aspect_ratio(pixels: np.ndarray, ratio: float) -> np.ndarray:
    if abs(ratio - 1) <= _ASPECT_RATIO_TOLERANCE:
        return pixels
    size = max(1, round(pixels.shape[1] * ratio)), pixels.shape[0]
    check_frame_size(*size)
    return np.asarray(Image.fromarray(pixels).resize(size))


def _apply_display_matrix(pixels: np.ndarray, matrix: bytes) -> np.ndarray:
    """Decompose the matrix, which maps (x, y) to (ax + cy, bx + dy), into a mirror and a rotation."""
    a, b, _, c, d = struct.unpack_from("5i", matrix)
    image = Image.fromarray(pixels)
    if a * d - b * c < 0:
        image, a, b = ImageOps.mirror(image), -a, -b
    clockwise_degrees = round(math.degrees(math.atan2(b, a)))
    return np.asarray(image.rotate(-clockwise_degrees, Image.Resampling.BILINEAR, expand=True))
