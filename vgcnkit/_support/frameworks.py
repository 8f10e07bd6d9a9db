"""TensorFlow, Keras and Spektral, imported without their start-up log."""

import logging
import os
import platform
from collections.abc import Iterator
from contextlib import contextmanager

os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_FORCE_GPU_ALLOW_GROWTH", "true")  # torch shares the GPU
if platform.machine() == "x86_64":
    # TensorFlow enables oneDNN only with VNNI or bfloat16, but it also halves the time of a CNN on AVX2.
    os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "1")
os.environ["KERAS_BACKEND"] = "tensorflow"  # the only backend that Spektral supports


@contextmanager
def _suppress_stderr() -> Iterator[None]:
    """TensorFlow's C++ code writes to file descriptor 2 before it reads its log level."""
    original = os.dup(2)
    with open(os.devnull, "w") as null_device:
        os.dup2(null_device.fileno(), 2)
    try:
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


with _suppress_stderr():
    import keras
    import spektral
    import tensorflow as tf

    tf.config.list_logical_devices()

# Each training run traces its own step once, which triggers TensorFlow's retracing warning.
tf.get_logger().setLevel(logging.ERROR)

__all__ = ["keras", "spektral", "tf"]
