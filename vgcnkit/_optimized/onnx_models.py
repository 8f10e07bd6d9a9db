"""Backbones converted to ONNX Runtime, in float32 or int8. A converted model is kept in the disk cache."""

import logging
import tempfile
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
import torch
from PIL import Image, ImageDraw, ImageFilter

from vgcnkit._io import cache
from vgcnkit.backbones import Backbone
from vgcnkit.config import FEATURE_VERSION

CALIBRATION_IMAGE_COUNT = 16


def generate_calibration_image(seed: int) -> np.ndarray:
    """Draw overlapping shapes with power-law sizes, which have the statistics of photographs.

    This is the dead leaves model. Calibrating on the user's frames would make a clip's features depend on
    the other clips.
    """
    rng = np.random.RandomState(seed)  # NumPy guarantees this generator's sequence in every release
    image = Image.new("RGB", (256, 256))
    canvas = ImageDraw.Draw(image)
    radii = np.sort(rng.uniform(2, 6) * (1 + rng.pareto(1.2, 25 * 2 ** (seed % 6))))[::-1]
    for radius in radii:
        x, y, aspect_ratio = *rng.uniform(0, 256, 2), 3 ** rng.uniform(-1, 1)
        colour = (rng.uniform(0, 255) + rng.normal(0, 40, 3)).clip(0, 255).astype(int).tolist()
        half_width, half_height = radius * aspect_ratio, radius / aspect_ratio
        draw_shape = canvas.ellipse if rng.rand() < 0.5 else canvas.rectangle
        draw_shape((x - half_width, y - half_height, x + half_width, y + half_height), tuple(colour))
    return np.asarray(image.filter(ImageFilter.GaussianBlur(seed % 3 / 2)))


class CalibrationReader:
    """The iterator protocol of ONNX Runtime's calibrator."""

    def __init__(self, backbone: Backbone) -> None:
        images = map(generate_calibration_image, range(CALIBRATION_IMAGE_COUNT))
        self.inputs = ({"crops": backbone.crop_frame(image)[None]} for image in images)

    def get_next(self) -> dict | None:
        return next(self.inputs, None)


def quantize_model(backbone: Backbone, path: Path) -> None:
    """Replace the float32 model at `path` with its int8 form."""
    import onnx
    from onnxruntime import quantization

    model = onnx.load(path)
    # Without reduce_range (7-bit weights), AVX2's 16-bit accumulation saturates and the features are wrong.
    options: dict[str, Any] = {"per_channel": True, "reduce_range": True}
    if any(node.op_type == "MatMul" for node in model.graph.node):
        # A transformer's activation ranges vary too much to calibrate, so they are measured on each input.
        quantization.quantize_dynamic(model, path, op_types_to_quantize=["MatMul"], **options)
        return
    operators = ["Conv", "Relu", "Add", "MaxPool"]
    # The last sum stays in float32: its range is the least like that of the calibration images.
    options["nodes_to_exclude"] = [node.name for node in model.graph.node if node.op_type in operators][-3:]
    options["activation_type"] = quantization.QuantType.QUInt8
    quantization.quantize_static(
        model, path, CalibrationReader(backbone), op_types_to_quantize=operators, **options
    )


def convert_backbone(backbone: Backbone, precision: str) -> bytes:
    """Return the serialized ONNX model, which maps uint8 crops to features."""
    crops = torch.tensor(backbone.crop_frame(generate_calibration_image(0))).repeat(2, 1, 1, 1)
    with tempfile.TemporaryDirectory() as directory, warnings.catch_warnings(action="ignore"):
        path = Path(directory, "model.onnx")
        # The tracing exporter is several times faster than torch.export, and needs no further package.
        axes = {"crops": {0: "n_frames"}}
        torch.onnx.export(backbone, (crops,), path, input_names=["crops"], dynamic_axes=axes, dynamo=False)
        if precision == "int8":
            logging.disable(logging.WARNING)  # the quantizer logs advice through the root logger
            try:
                quantize_model(backbone, path)
            finally:
                logging.disable(logging.NOTSET)
        return path.read_bytes()


def load_onnx_model(backbone: Backbone, name: str, precision: str) -> Callable[[np.ndarray], np.ndarray]:
    """Return the equivalent of `backbone.embed_crops`, converting the backbone if it is not in the cache."""
    cache_key = f"onnx {name} {precision} {FEATURE_VERSION}"
    if (model := cache.load("features", cache_key)) is None:
        with cache.translate_write_errors():
            model = convert_backbone(backbone, precision)
        cache.store("features", cache_key, model)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3  # errors only
    options.add_session_config_entry("session.force_spinning_stop", "1")  # idle cores go to the decoder
    session = onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
    return lambda crops: session.run(None, {"crops": crops})[0]
