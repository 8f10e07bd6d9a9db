"""The library versions and compute devices that a run records."""

import platform
import shutil
import sys
from contextlib import suppress
from importlib import metadata
from types import ModuleType

_RECORDED_PACKAGES = (
    "vgcnkit",
    "numpy",
    "scipy",
    "pandas",
    "scikit-learn",
    "av",
    "pillow",
    "torch",
    "timm",
    "transformers",
    "onnxruntime",
    "tensorflow",
    "keras",
    "spektral",
)


def get_versions() -> dict[str, str]:
    """Return the Python version, the platform, and the version of each installed package that affects results."""
    versions = {"python": platform.python_version(), "platform": f"{platform.system()} {platform.machine()}"}
    for name in _RECORDED_PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions[name] = metadata.version(name)
    return versions


def is_x86_without_gpu() -> bool:
    """Check PATH for a GPU driver's executable: importing torch would add seconds to every cache read."""
    return platform.machine() in ("x86_64", "AMD64") and not any(
        map(shutil.which, ["nvidia-smi", "rocm-smi"])
    )


def get_devices() -> dict[str, str]:
    """Return the device of each framework that is already imported, such as `{"torch": "cpu"}`.

    Imports nothing, so a run that read its features from the cache has no "torch" key.
    """
    getters = {"torch": _get_torch_device, "tensorflow": _get_tensorflow_device}
    return {
        name: get_device(sys.modules[name]) for name, get_device in getters.items() if name in sys.modules
    }


def _get_torch_device(torch: ModuleType) -> str:
    # torch defaults to the CPU, so an accelerator counts only if memory was allocated on it.
    if torch.cuda.is_initialized() and torch.cuda.max_memory_allocated():
        return f"cuda ({torch.cuda.get_device_name()})"
    if torch.backends.mps.is_available() and torch.mps.current_allocated_memory():
        return "mps"
    return "cpu"


def _get_tensorflow_device(tensorflow: ModuleType) -> str:
    # TensorFlow computes on its first visible GPU.
    gpus = tensorflow.config.get_visible_devices("GPU")
    if not gpus:
        return "cpu"
    details = tensorflow.config.experimental.get_device_details(gpus[0])
    return f"gpu ({details.get('device_name', gpus[0].name)})"
