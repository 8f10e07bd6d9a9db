import numpy as np
import pytest
import torch

from vgcnkit._optimized import onnx_models
from vgcnkit._optimized.backbones import select_device
from vgcnkit.backbones import Backbone, load_backbone

CUDA_13_ARCHITECTURES = ["sm_75", "sm_80", "sm_90a", "sm_100", "sm_120", "compute_120"]


@pytest.mark.parametrize(
    ("capability", "expected"),
    [
        ((6, 1), "cpu"),
        ((7, 0), "cpu"),
        ((7, 5), "cuda"),
        ((8, 9), "cuda"),
        ((11, 0), "cpu"),
        ((13, 0), "cuda"),
    ],
)
def test_only_a_supported_cuda_card_is_selected(capability, expected, monkeypatch):
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "get_arch_list", lambda: CUDA_13_ARCHITECTURES)
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda: capability)
    monkeypatch.setattr(torch.backends.mps, "is_available", lambda: False)
    assert select_device() == expected


def test_int8_xclip_accepts_any_frame_count_and_is_converted_once(empty_cache, monkeypatch):
    backbone = load_backbone("xclip")
    del backbone.network.tower.encoder.layers[1:]  # one layer has every operator, and converts quickly
    crops = np.stack([backbone.crop_frame(onnx_models.generate_calibration_image(i)) for i in range(3)])
    onnx_models.load_onnx_model(backbone, "one layer", "int8")
    monkeypatch.delattr(onnx_models, "convert_backbone")
    embed_crops = onnx_models.load_onnx_model(backbone, "one layer", "int8")
    for n_frames in (1, 3):
        expected = backbone.embed_crops(crops[:n_frames])
        assert np.linalg.norm(embed_crops(crops[:n_frames]) - expected) < 0.15 * np.linalg.norm(expected)


def test_calibrated_conversion_is_deterministic():
    layers = [layer for _ in range(3) for layer in (torch.nn.Conv2d(3, 3, 3, 2), torch.nn.ReLU())]
    backbone = Backbone(torch.nn.Sequential(*layers), lambda image: image, (0.5,) * 3, (0.5,) * 3)
    model = onnx_models.convert_backbone(backbone, "int8")
    assert b"QuantizeLinear" in model and model == onnx_models.convert_backbone(backbone, "int8")
