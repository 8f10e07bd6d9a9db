"""Generated inputs for the benchmarks."""

from pathlib import Path
from typing import Any

import av
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit._video.clips import Clip
from vgcnkit.features import get_feature_cache, resolve_precision

N_CLASSES = 101


def generate_features(n: int, d: int) -> tuple[np.ndarray, np.ndarray, Any]:
    """Generated features with classes to find: time depends on shapes, not on what the clips show."""
    rng, y = np.random.default_rng(0), np.arange(n) % N_CLASSES
    x = rng.standard_normal((n, d), np.float32)
    for label in range(N_CLASSES):
        x[label::N_CLASSES] += 0.4 * rng.standard_normal(d, np.float32)
    return x, y, vk.make_split(pd.DataFrame({"label": y}), "paper")


def write_videos(directory: Path, n_clips: int, n_frames: int, width: int, height: int) -> Path:
    """H.264 clips of a drifting texture, in four classes, with a key frame every two seconds."""
    rng = np.random.default_rng(0)
    for number in range(n_clips):
        path = directory / f"class{number % 4}" / f"{number}.mp4"
        path.parent.mkdir(parents=True, exist_ok=True)
        texture = rng.integers(256, size=(height * 3 // 16 + n_frames, width // 8), dtype=np.uint8)
        texture = texture.repeat(8, axis=0).repeat(8, axis=1)
        with av.open(str(path), "w") as file:
            stream: Any = file.add_stream(
                "libx264", 30, {"preset": "superfast", "g": "60", "crf": "32"}, width=width, height=height
            )
            for i in range(n_frames):
                planes = texture[2 * i : 2 * i + height * 3 // 2]
                file.mux(stream.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
            file.mux(stream.encode())
    return directory


def cache_features(path: Path, frames: dict[int, bytes], n_total: int) -> None:
    """Store generated features in the cache as ResNet50's for these frames of the clip."""
    feature_cache = get_feature_cache("resnet50", resolve_precision("resnet50"))
    entry = feature_cache.load_entry(Clip(path))
    entry.n_total, entry.values = n_total, {(index,): value for index, value in frames.items()}
    feature_cache.store_entry(entry)
