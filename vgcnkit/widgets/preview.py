"""Animated previews of clips."""

import io
from typing import Any

import numpy as np
from IPython.display import Image
from PIL import Image as Bitmap
from PIL import ImageOps


def play(path: Any, size: int = 192, n_frames: int = 20) -> Image:
    """Return a looping preview of a clip, as an animated PNG: browsers cannot play most research codecs."""
    from vgcnkit import count_frames, read_frames

    frame_count = count_frames(path)
    frames = read_frames(path, min(n_frames, frame_count), "centres")
    thumbnails = [ImageOps.contain(Bitmap.fromarray(frame), (size, size)) for frame in frames]
    palette = Bitmap.fromarray(np.vstack([np.asarray(frame) for frame in thumbnails])).quantize(
        128, Bitmap.Quantize.FASTOCTREE
    )
    first, *rest = [frame.quantize(palette=palette, dither=Bitmap.Dither.NONE) for frame in thumbnails]
    duration_ms = min(200, 40 * frame_count // len(thumbnails))  # 25 frames a second; faster for long clips
    file = io.BytesIO()
    first.save(file, "png", save_all=True, append_images=rest, duration=duration_ms, loop=0, compress_level=3)
    return Image(file.getvalue(), width=first.width * 3 // 2, alt="A clip, playing in a loop")
