"""Backbones: pretrained networks without their classification head, in plain float32."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from PIL import Image
from torchvision import transforms

from vgcnkit._io.weights import fetch_model_file, translate_download_errors
from vgcnkit._validation import KitError
from vgcnkit.config import BACKBONES

IMAGENET_MEAN, IMAGENET_STD = (0.485, 0.456, 0.406), (0.229, 0.224, 0.225)
MAX_ASPECT_RATIO = 8


class Backbone(torch.nn.Module):
    """A network, with the preprocessing that it was trained with."""

    def __init__(self, network: torch.nn.Module, resize_and_crop: Callable, mean: tuple, std: tuple) -> None:
        super().__init__()
        self.network = network
        self.resize_and_crop = resize_and_crop
        self.mean = torch.nn.Buffer(255 * torch.tensor(mean).view(3, 1, 1))
        self.std = torch.nn.Buffer(255 * torch.tensor(std).view(3, 1, 1))
        self.eval().requires_grad_(False)

    def crop_frame(self, frame: np.ndarray) -> np.ndarray:
        """Resize a uint8 (height, width, 3) frame, and return its centre at the network's input size."""
        # Enlarging all of a very elongated frame could take gigabytes, so its ends are cut off first.
        height, width = frame.shape[:2]
        max_side = MAX_ASPECT_RATIO * min(height, width)
        top, left = max(0, height - max_side) // 2, max(0, width - max_side) // 2
        image = Image.fromarray(frame[top : height - top, left : width - left])
        return np.asarray(self.resize_and_crop(image))

    def forward(self, crops: torch.Tensor) -> torch.Tensor:
        pixels = crops.permute(0, 3, 1, 2).float()  # (n_frames, 3, height, width)
        return self.network((pixels - self.mean) / self.std)

    def embed_crops(self, crops: np.ndarray) -> np.ndarray:
        """Map uint8 (n_frames, height, width, 3) to float32 (n_frames, d)."""
        with torch.inference_mode():
            return self(torch.tensor(crops, device=self.mean.device)).float().cpu().numpy()


class XClipEncoder(torch.nn.Module):
    """X-CLIP's vision tower (Ni et al., 2022): a ViT in whose layers the frames of one clip exchange messages."""

    def __init__(self, tower: Any) -> None:
        super().__init__()
        self.tower = tower

    def forward(self, pixels: torch.Tensor) -> torch.Tensor:
        # The messages have no position embedding, so the same weights serve any number of frames.
        for layer in self.tower.encoder.layers:
            layer.num_frames = pixels.shape[0]
        return self.tower(pixels).pooler_output


def load_xclip() -> Backbone:
    import transformers

    fetch_model_file(BACKBONES["xclip"], "config.json")
    directory = Path(fetch_model_file(BACKBONES["xclip"], "model.safetensors")).parent
    transformers.logging.disable_progress_bar()
    tower = transformers.XCLIPModel.from_pretrained(directory, use_kernels=False).vision_model
    resize_and_crop = transforms.Compose([transforms.Resize(224), transforms.CenterCrop(224)])
    return Backbone(XClipEncoder(tower), resize_and_crop, IMAGENET_MEAN, IMAGENET_STD)


def load_timm_backbone(name: str) -> Backbone:
    import timm

    if name not in timm.list_pretrained() and not timm.is_model_pretrained(name):
        raise KitError(
            f"Unknown backbone {name!r}: choose {', '.join(BACKBONES)} or a name from timm.list_pretrained()."
        )
    source: Any = timm.models.get_pretrained_cfg(name)
    overrides: dict[str, Any] = {}
    if source.hf_hub_id and not source.hf_hub_filename:
        overrides = {"file": fetch_model_file(source.hf_hub_id, "model.safetensors"), "custom_load": False}
    options: dict[str, Any] = {}
    if "dinov2" in name:  # its default of 518 pixels costs eight times as much
        options["img_size"], overrides["input_size"] = 224, (3, 224, 224)
    with translate_download_errors(name):
        network = timm.create_model(name, True, pretrained_cfg_overlay=overrides, num_classes=0, **options)
    config = timm.data.resolve_model_data_config(network)
    *steps, _to_tensor = timm.data.create_transform(**config, normalize=False).transforms
    return Backbone(network, transforms.Compose(steps), config["mean"], config["std"])


def load_backbone(name: str) -> Backbone:
    """Load a backbone by its short name, or by any name of timm's. The first call downloads its weights."""
    name = BACKBONES.get(name, name)
    return load_xclip() if name == BACKBONES["xclip"] else load_timm_backbone(name)
