"""Small data sets on disk."""

import itertools

import av
import numpy as np
from PIL import Image

_seeds = itertools.count()


def encode_video(path, frames, codec="mpeg4", size=(128, 96), rate=25, bit_rate=800_000):
    path.parent.mkdir(parents=True, exist_ok=True)
    with av.open(str(path), "w") as container:
        stream = container.add_stream(codec, rate, width=size[0], height=size[1], bit_rate=bit_rate)
        for frame in [*map(av.VideoFrame.from_ndarray, frames), None]:
            container.mux(stream.encode(frame))
    return path


def write_clips(root, *names, frame_count=1):
    """Write tiny videos (10 frames a second) and images, all different, and return `root`."""
    for name in names:
        path = root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        frames = np.random.default_rng(next(_seeds)).integers(0, 256, (frame_count, 16, 16, 3), np.uint8)
        if path.suffix in (".jpg", ".png"):
            Image.fromarray(frames[0]).save(path)
        else:
            encode_video(path, frames, size=(16, 16), rate=10)
    return root


def write_text(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def format_rows(clips, *columns):
    """Return each row's values joined by spaces, with ? for a missing one."""
    return [" ".join(map(str, row)) for row in clips[list(columns)].astype(object).fillna("?").to_numpy()]
