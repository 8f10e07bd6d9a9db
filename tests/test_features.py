import socket
import ssl
import subprocess
import sys

import numpy as np
import pytest
from clips import write_video
from PIL import Image

import vgcnkit as vk
from vgcnkit.features import UnreadableClipsError, compute_features, get_feature_cache, resolve_precision


def run_python(code, *arguments):
    command = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


def compute_cosines(a, b):
    return (a * b).sum(axis=-1) / np.linalg.norm(a, axis=-1) / np.linalg.norm(b, axis=-1)


def compute_reference_features(backbone, frames):
    """Embed `frames` with each library's own model and preprocessing."""
    import timm
    import torch
    import transformers
    from torchvision import models, transforms

    if backbone == "xclip":
        name = "microsoft/xclip-base-patch32"
        model = transformers.XCLIPModel.from_pretrained(name, use_kernels=False).vision_model
        processor = transformers.VideoMAEImageProcessor.from_pretrained(name)
        with torch.inference_mode():
            return model(processor(list(frames), return_tensors="pt").pixel_values[0]).pooler_output.numpy()
    if backbone == "resnet50":
        model = models.resnet50()
        model.load_state_dict(timm.create_model("resnet50.tv_in1k", pretrained=True).state_dict())
        model.fc, transform = torch.nn.Identity(), models.ResNet50_Weights.IMAGENET1K_V1.transforms()
    else:
        model = timm.create_model("vit_small_patch14_dinov2.lvd142m", pretrained=True, img_size=224)
        transform = transforms._presets.ImageClassification(
            crop_size=224, resize_size=224, interpolation=transforms.InterpolationMode.BICUBIC
        )
    with torch.inference_mode():
        return model.eval()(torch.stack([transform(Image.fromarray(frame)) for frame in frames])).numpy()


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("clips")
    return [write_video(directory / f"{i}.avi", 16 + 8 * i, (320, 240), moving=True) for i in range(2)]


@pytest.mark.parametrize(("backbone", "n_frames"), [("resnet50", 3), ("dinov2-small", 2), ("xclip", 8)])
def test_plain_and_optimized_features_equal_the_reference(
    paths, backbone, n_frames, empty_cache, monkeypatch
):
    optimized = vk.extract_features(paths[0], n_frames, backbone, precision="float32")[0]
    expected = compute_reference_features(backbone, vk.read_frames(paths[0], n_frames))

    def reject_network_access(*arguments):
        pytest.fail(f"Loading cached weights used the network: {arguments}")

    monkeypatch.setattr(socket.socket, "connect", reject_network_access)
    monkeypatch.setattr(socket.socket, "sendall", reject_network_access)
    monkeypatch.setattr(ssl.SSLSocket, "send", reject_network_access)
    plain = compute_features(paths[0], n_frames, backbone)[0]
    assert optimized.dtype == plain.dtype == np.float32
    np.testing.assert_allclose(optimized, plain, atol=1e-3)
    assert compute_cosines(plain, expected).min() > 0.9999
    assert np.linalg.norm(plain) == pytest.approx(np.linalg.norm(expected), rel=0.001)


def test_xclip_features_are_cached_by_the_whole_frame_set(paths, empty_cache):
    pair = vk.extract_features(paths[0], 2, "xclip", precision="float32")[0]
    single = vk.extract_features(paths[0], 1, "xclip", precision="float32")[0]
    assert pair.shape == (2, 768) and single.shape == (1, 768)
    assert np.abs(pair[0] - single[0]).max() > 1e-3  # both are frame 0


@pytest.mark.parametrize(("precision", "min_cosine"), [("bfloat16", 0.999), ("int8", 0.97)])
def test_lower_precisions_are_close_to_float32_and_cached_apart(
    paths, precision, min_cosine, tmp_path, monkeypatch
):
    expected = vk.extract_features(paths, 1, precision="float32")
    features = vk.extract_features(paths, 1, precision=precision)
    assert compute_cosines(features, expected).min() > min_cosine
    assert np.abs(features - expected).max() > 1e-3
    monkeypatch.setenv("VGCNKIT_CACHE", str(tmp_path))
    assert np.array_equal(vk.extract_features(paths[1], 1, precision=precision)[0, 0], features[1, 0])


def test_unreadable_clips_are_reported_by_position(paths, tmp_path):
    with pytest.raises(UnreadableClipsError, match="missing.mp4") as error:
        vk.extract_features([paths[0], tmp_path / "missing.mp4"], 1)
    assert list(error.value.errors) == [1]


def test_a_warm_cache_imports_no_framework(paths):
    vk.extract_features(paths)
    code = "import sys, vgcnkit as vk; vk.extract_features(sys.argv[1:]); vk.train; print(*sys.modules)"
    modules = set(run_python(code, *paths).stdout.split())
    assert "vgcnkit.features" in modules and not modules & {"torch", "tensorflow", "onnxruntime"}


def test_torch_runs_after_tensorflow_in_one_process_without_warnings(paths, empty_cache):
    """This is the order that is known to crash some releases. Every run from an empty cache has the other."""
    code = """
import sys, numpy as np, vgcnkit as vk
vk.train("mlp", np.eye(4), [0, 1, 0, 1], vk.Split([0, 1], [], [2, 3]), epochs=1)
vk.extract_features(sys.argv[1], 1)
"""
    process = run_python(code, paths[0])
    assert (process.returncode, process.stderr) == (0, "")


@pytest.mark.parametrize("name", ["resnet5O", "resnet50.no_such_weights", "", "hf-hub:timm/resnet50"])
def test_an_unknown_backbone_is_rejected(paths, name):
    with pytest.raises(vk.KitError, match="Unknown backbone .* choose resnet50, dinov2-small, xclip"):
        vk.extract_features(paths, backbone=name)


@pytest.mark.parametrize(
    ("backbone", "machine", "gpu_tool", "expected"),
    [
        ("resnet50", "x86_64", None, "int8"),
        ("resnet50", "x86_64", "/usr/bin/nvidia-smi", "float32"),
        ("resnet50", "arm64", None, "float32"),
        ("xclip", "x86_64", None, "float32"),
    ],
)
def test_auto_precision_is_int8_only_where_it_was_measured(
    backbone, machine, gpu_tool, expected, monkeypatch
):
    monkeypatch.setattr("platform.machine", lambda: machine)
    monkeypatch.setattr("shutil.which", lambda name: gpu_tool)
    assert resolve_precision(backbone) == expected


def test_an_invalid_precision_is_rejected():
    with pytest.raises(vk.KitError, match="precision must be .* not 'float16'"):
        resolve_precision("resnet50", "float16")
    with pytest.raises(vk.KitError, match="not for backbone='resnet18'"):
        resolve_precision("resnet18", "int8")


def test_short_and_full_names_share_cache_entries():
    assert get_feature_cache("xclip", "int8") == get_feature_cache("microsoft/xclip-base-patch32", "int8")


def test_onnx_runtime_telemetry_is_disabled_before_it_is_imported(monkeypatch):
    monkeypatch.delenv("ORT_DISABLE_TELEMETRY", raising=False)
    code = "import os, sys, vgcnkit._optimized\n"
    code += "print(os.environ['ORT_DISABLE_TELEMETRY'], 'onnxruntime' in sys.modules)"
    assert run_python(code).stdout.split() == ["1", "False"]
