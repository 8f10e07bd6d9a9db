"""The fastest form of a backbone for this machine and a given precision."""

import re
import warnings
from collections.abc import Callable
from functools import lru_cache, partial

import numpy as np
import torch
from torch.fx.experimental.optimization import fuse

from vgcnkit._optimized.onnx_models import load_onnx_model
from vgcnkit.backbones import Backbone, load_backbone
from vgcnkit.config import BACKBONES

# Path fragments of the layers that tolerate bfloat16. ResNet's stem and the attention layers lose too much.
BFLOAT16_LAYERS = {
    BACKBONES["resnet50"]: ".layer",
    BACKBONES["dinov2-small"]: ".mlp.",
    BACKBONES["xclip"]: ".mlp.",
}


def is_cuda_card_supported() -> bool:
    """Whether this build of torch has kernels that the current CUDA card can run."""
    card_major, card_minor = torch.cuda.get_device_capability()
    for kind, major, minor in re.findall(r"(sm|compute)_(\d+)(\d)", " ".join(torch.cuda.get_arch_list())):
        # Machine code (sm) runs on later cards of its major version, and PTX (compute) on all later cards.
        is_compatible = kind == "compute" or int(major) == card_major
        if is_compatible and (int(major), int(minor)) <= (card_major, card_minor):
            return True
    return False


def select_device() -> str:
    with warnings.catch_warnings(action="ignore"):  # torch warns about an unsupported card or driver
        if torch.cuda.is_available() and (torch.version.hip or is_cuda_card_supported()):
            return "cuda"
    return "mps" if torch.backends.mps.is_available() else "cpu"


def convert_to_bfloat16(backbone: Backbone, path_fragment: str) -> None:
    for path, layer in backbone.named_modules():
        if path_fragment in path and isinstance(layer, torch.nn.Conv2d | torch.nn.Linear):
            layer.bfloat16().register_forward_pre_hook(lambda _, inputs: inputs[0].bfloat16())


def embed_without_tf32(backbone: Backbone, crops: np.ndarray) -> np.ndarray:
    """By default cuDNN rounds a float32 convolution's inputs to 10 bits, which would mix precisions in the cache."""
    with torch.backends.cudnn.flags(enabled=True, deterministic=True, allow_tf32=False):
        return backbone.embed_crops(crops)


@lru_cache(maxsize=1)
def load_optimized_backbone(name: str, precision: str) -> tuple[Callable, Callable]:
    """Return the equivalents of `crop_frame` and `embed_crops` for the backbone with this full name."""
    backbone, device = load_backbone(name), select_device()
    if precision == "int8" or (precision == "float32" and device == "cpu" and name == BACKBONES["resnet50"]):
        return backbone.crop_frame, load_onnx_model(backbone, name, precision)
    if type(backbone.network).__name__ == "ResNet":
        backbone.network = fuse(backbone.network, inplace=True)  # folds each batch norm into its convolution
    backbone.to(device, memory_format=torch.channels_last)  # type: ignore[call-overload]
    if precision == "bfloat16":
        convert_to_bfloat16(backbone, BFLOAT16_LAYERS[name])
    if device == "cuda":
        return backbone.crop_frame, partial(embed_without_tf32, backbone)
    return backbone.crop_frame, backbone.embed_crops
