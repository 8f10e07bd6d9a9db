"""The paper's four baselines, which use no graph and are trained by `keras.Model.fit`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from vgcnkit._progress import show_progress
from vgcnkit._support.frameworks import keras, tf
from vgcnkit.config import ModelConfig
from vgcnkit.distances import slice_rows
from vgcnkit.models import networks
from vgcnkit.task import HISTORY_COLUMNS, Checkpoint, Fitted, Predictor, Task

layers, ops = keras.layers, keras.ops


def _add_classifier(h: Any, widths: list[int], n_classes: int, dropout: float) -> Any:
    for width in widths:
        h = layers.Dropout(dropout)(layers.Dense(width, "relu")(h))
    return layers.Dense(n_classes)(h)


def build_mlp(input_shape: tuple, n_classes: int, config: Any) -> Any:
    """Two hidden layers on features, (d,)."""
    x = keras.Input(input_shape)
    return keras.Model(x, _add_classifier(x, [config.width] * 2, n_classes, config.dropout))


def build_lstm(input_shape: tuple, n_classes: int, config: Any) -> Any:
    """An LSTM over the frames' features, (n_frames, d), then one hidden layer."""
    x = keras.Input(input_shape)
    h = layers.Dropout(config.dropout)(layers.LSTM(config.width, unroll=input_shape[0] <= 16)(x))
    return keras.Model(x, _add_classifier(h, [512], n_classes, config.dropout))


def _scale_pixels(pixels: Any, config: Any) -> Any:
    h = ops.cast(pixels, "float32")
    if config.standardize:  # subtracting the clip's mean frame leaves the motion
        return (h - ops.mean(h, axis=1, keepdims=True)) / 32
    return h / 255 - 0.5


def _add_convolution(h: Any, channels: int, config: Any, convolution: Any, batch_norm: Any) -> Any:
    h = convolution(
        channels, 3, padding="same", kernel_initializer="he_normal", use_bias=not config.batch_norm
    )(h)
    return layers.ReLU()(batch_norm(momentum=0.8)(h) if config.batch_norm else h)


def build_c3d(
    input_shape: tuple,
    n_classes: int,
    config: Any,
    convolution: Any = layers.Conv3D,
    batch_norm: Any = layers.BatchNormalization,
) -> Any:
    """Tran et al. (2015): eight 3D convolutions, five poolings and two dense layers, on (n_frames, size, size, 3)."""
    pixels = keras.Input(input_shape, dtype="uint8")
    h = _scale_pixels(pixels, config)
    for block, multipliers in enumerate([[1], [2], [4, 4], [8, 8], [8, 8]]):
        for multiplier in multipliers:
            h = _add_convolution(h, multiplier * config.width, config, convolution, batch_norm)
        h = layers.MaxPooling3D((2 if block else 1, 2, 2), padding="same")(h)  # the first keeps every frame
    h = layers.Flatten()(h)
    return keras.Model(pixels, _add_classifier(h, [64 * config.width] * 2, n_classes, config.dropout))


def build_lrcn(
    input_shape: tuple,
    n_classes: int,
    config: Any,
    convolution: Any = layers.Conv2D,
    batch_norm: Any = layers.BatchNormalization,
) -> Any:
    """After Donahue et al. (2015): one 2D network on every frame, then an LSTM whose outputs are averaged."""
    pixels = keras.Input(input_shape, dtype="uint8")
    h = _scale_pixels(pixels, config)
    h = ops.reshape(h, (-1, *input_shape[1:]))  # (batch * n_frames, size, size, 3)
    for multiplier in [1, 2, 4, 8, 8]:
        h = _add_convolution(h, multiplier * config.width, config, convolution, batch_norm)
        h = layers.MaxPooling2D(padding="same")(h)
    h = ops.reshape(h, (-1, input_shape[0], int(np.prod(h.shape[1:]))))  # (batch, n_frames, d)
    h = layers.LSTM(max(64, 4 * config.width), return_sequences=True)(h)
    h = layers.Dropout(config.dropout)(ops.mean(h, axis=1))
    return keras.Model(pixels, layers.Dense(n_classes)(h))


def fit_baseline(task: Task, build: Callable, **options: Any) -> Fitted:
    """Train on minibatches until the validation loss has not fallen for `patience` epochs; keep the best weights."""
    config: Any = ModelConfig(**options)
    keras.utils.set_random_seed(task.seed)
    is_pixels = task.x.dtype == np.uint8  # those are scaled inside the network
    scaling = networks.fit_scaling(task.x, task.known) if config.standardize and not is_pixels else {}
    x, targets = networks.apply_scaling(task.x, scaling), networks.make_targets(task, config.label_smoothing)

    network = build(x.shape[1:], task.n_classes, config)
    loss = keras.losses.CategoricalCrossentropy(from_logits=True)
    accuracy = keras.metrics.CategoricalAccuracy("accuracy")
    network.compile(networks.make_optimizer(config), loss, metrics=[accuracy])
    with show_progress(None, "Training", total=config.epochs, unit="epoch") as progress:
        callbacks = [keras.callbacks.LambdaCallback(on_epoch_end=lambda *_: progress.update())]
        if len(task.val):
            callbacks.append(
                keras.callbacks.EarlyStopping(patience=config.patience, restore_best_weights=True)
            )
        log = network.fit(
            x[task.train],
            targets[task.train],
            batch_size=config.batch_size,
            epochs=config.epochs,
            validation_data=(x[task.val], targets[task.val]) if len(task.val) else None,
            callbacks=callbacks,
            verbose=0,
        )
    history = pd.DataFrame(log.history).assign(epoch=np.add(log.epoch, 1)).reindex(columns=HISTORY_COLUMNS)
    logits = np.concatenate([network(x[rows]) for rows in slice_rows(len(x), config.batch_size)])
    return networks.collect_outcome(network, logits, history, scaling, config)


def load_baseline(checkpoint: Checkpoint, build: Callable) -> Predictor:
    @cache
    def load_network(input_shape: tuple) -> Any:
        network = build(input_shape, checkpoint.n_classes, ModelConfig(**checkpoint.settings))
        networks.restore_weights(network, checkpoint.state)
        return tf.function(network, autograph=False)

    def predict_new(x_new: np.ndarray, links: Any) -> np.ndarray:
        compute_logits = load_network(x_new.shape[1:])
        logits = [compute_logits(x[None]) for x in networks.apply_scaling(x_new, checkpoint.state)]
        return softmax(np.concatenate(logits), axis=1)

    return predict_new
