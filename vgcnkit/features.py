"""Features: one vector for each sampled frame, from a pretrained network.

`compute_features` is the method. `extract_features` runs the same steps behind a disk cache, with decoding on
other threads and an optimized backbone.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from vgcnkit._io.environment import is_x86_without_gpu
from vgcnkit._validation import KitError
from vgcnkit._video.clips import list_clips
from vgcnkit._video.frame_cache import FrameCache, map_frames
from vgcnkit._video.frame_cache import UnreadableClipsError as UnreadableClipsError
from vgcnkit._video.frames import Sampler, decode_frames, select_frame_indices
from vgcnkit.config import BACKBONES, FEATURE_VERSION, FeatureConfig


def compute_features(
    clips: Any,
    n_frames: int = 3,
    backbone: str = "resnet50",
    sampling: str | Callable = "stride",
    seed: int = 0,
) -> np.ndarray:
    """Sample, decode and embed the frames of each clip. Returns float32 (n_clips, n_frames, d)."""
    from vgcnkit.backbones import load_backbone  # torch is slow to import

    model = load_backbone(backbone)
    features = []
    for clip in list_clips(clips):
        indices = select_frame_indices(clip, n_frames, sampling, seed).tolist()
        crops = decode_frames(clip, set(indices), model.crop_frame)
        features.append(model.embed_crops(np.stack([crops[index] for index in indices])))
    return np.stack(features)


def resolve_precision(backbone: str, precision: str = "auto") -> str:
    """Return the arithmetic that `extract_features` uses: "float32", "bfloat16" or "int8"."""
    config = FeatureConfig.parse(backbone=backbone, precision=precision)
    if config.precision == "auto":  # int8 only where its accuracy was measured, and no GPU is faster
        is_resnet50 = BACKBONES.get(backbone, backbone) == BACKBONES["resnet50"]
        return "int8" if is_resnet50 and is_x86_without_gpu() else "float32"
    if config.precision == "float32":
        return "float32"
    if BACKBONES.get(backbone, backbone) not in BACKBONES.values():
        raise KitError(
            f"precision={precision!r} is available for {', '.join(BACKBONES)}, not for backbone={backbone!r}."
        )
    return config.precision


def get_feature_cache(backbone: str, precision: str) -> FrameCache:
    name = BACKBONES.get(backbone, backbone)
    # X-CLIP's vector for a frame depends on the clip's other frames.
    return FrameCache(
        "features", f"{name} {precision} {FEATURE_VERSION}", per_clip=name == BACKBONES["xclip"]
    )


def extract_features(
    clips: Any,
    n_frames: int = 3,
    backbone: str = "resnet50",
    sampling: str | Callable = "stride",
    seed: int = 0,
    precision: str = "auto",
) -> np.ndarray:
    """Return the cached features of a table of clips or a list of paths: float32 (n_clips, n_frames, d).

    Raises `UnreadableClipsError`, which names every unreadable clip, after caching all the others.
    """
    precision = resolve_precision(backbone, precision)

    def load_functions() -> tuple[Callable, Callable]:
        from vgcnkit._optimized.backbones import load_optimized_backbone  # a warm cache needs no torch

        return load_optimized_backbone(BACKBONES.get(backbone, backbone), precision)

    sampler, feature_cache = Sampler(n_frames, sampling, seed), get_feature_cache(backbone, precision)
    return map_frames(clips, sampler, feature_cache, load_functions).view(np.float32)
