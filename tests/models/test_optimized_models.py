"""Each optimized form equals its plain form, gradients included."""

import numpy as np
import pytest
from clusters import SPLIT, X

import vgcnkit as vk
from vgcnkit._optimized import convolution
from vgcnkit._optimized import gcn as optimized
from vgcnkit.config import ModelConfig
from vgcnkit.layers import keras, tf
from vgcnkit.models import baselines, gcn
from vgcnkit.registry import MODELS


def compute_outputs_and_gradients(network, inputs):
    with tf.GradientTape() as tape:
        logits = network(inputs, training=True)
        loss = tf.reduce_sum(tf.sin(logits))
    return [logits, *tape.gradient(loss, network.trainable_variables)]


def copy_random_weights(source, target):
    rng = np.random.default_rng(0)
    for variable in source.trainable_variables:  # biases start at 0, which would hide a misplaced one
        variable.assign_add(rng.normal(0, 0.05, variable.shape).astype(np.float32))
    target.set_weights(source.get_weights())


def assert_all_close(actual, expected, tolerance):
    for ours, theirs in zip(actual, expected, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=tolerance * max(1, np.abs(theirs).max()))


@pytest.mark.parametrize(
    "policy, options, layer, form",
    [
        ("self-loop", {}, "gcn", optimized.SparseGCN),
        ("knn", {"k": 2}, "gcn", optimized.SparseGCN),
        ("complete", {}, "gcn", optimized.CompleteGCN),
        ("complete", {"weighted": True}, "gcn", optimized.DenseGCN),
        ("complete", {"groups": np.arange(120) // 7}, "gcn", optimized.DenseGCN),
        ("threshold", {}, "gcn", optimized.DenseGCN),
        ("threshold", {}, "gcn-standardized", optimized.DenseGCN),
        ("threshold", {}, "gcn-root", optimized.DenseRootGCN),
    ],
)
@pytest.mark.parametrize("rows", [SPLIT.val, np.arange(120)], ids=["some rows", "all rows"])
def test_optimized_gcn_equals_plain(policy, options, layer, form, rows):
    x, graph = X.reshape(120, -1), vk.build_graph(X, policy, **options)
    config = ModelConfig(layer=layer, width=16, dropout=0.0)
    plain, fast = gcn.build_gcn(36, 4, config, graph), optimized.build_gcn(36, 4, config, graph)
    assert type(fast) is form
    copy_random_weights(plain, fast)
    actual, expected = (
        compute_outputs_and_gradients(n, n.prepare_inputs(x, graph)(rows)) for n in (fast, plain)
    )
    assert_all_close(actual, expected, 1e-4)


@pytest.mark.parametrize("name", ["c3d", "lrcn"])
def test_optimized_pixel_network_equals_plain(name):
    pixels = np.random.default_rng(0).integers(0, 256, (6, 4, 16, 16, 3), np.uint8)
    config = ModelConfig(**MODELS[name].get_defaults() | {"width": 2, "dropout": 0.0})
    plain, fast = (getattr(m, f"build_{name}")(pixels.shape[1:], 3, config) for m in (baselines, convolution))
    copy_random_weights(plain, fast)
    assert_all_close(
        compute_outputs_and_gradients(fast, pixels), compute_outputs_and_gradients(plain, pixels), 2e-3
    )
    assert_all_close(fast.get_weights(), plain.get_weights(), 1e-4)  # the moving statistics
    assert_all_close([fast(pixels)], [plain(pixels)], 1e-4)


@pytest.mark.parametrize("n_frames", [1, 2, 5])
def test_framewise_convolution_equals_keras(n_frames):
    clips = np.random.default_rng(0).normal(size=(2, n_frames, 4, 6, 3)).astype(np.float32)
    fast, plain = (
        layer(7, 3, padding="same") for layer in (convolution.FramewiseConv3D, keras.layers.Conv3D)
    )
    fast.build(clips.shape)
    plain.build(clips.shape)
    copy_random_weights(plain, fast)
    assert_all_close(
        compute_outputs_and_gradients(fast, clips), compute_outputs_and_gradients(plain, clips), 1e-5
    )
