"""The same work without the kit, as a careful user of the stock libraries would write it."""

from typing import Any

import numpy as np


def read_stride_frames(path: str, n_frames: int) -> list[np.ndarray]:
    """Decode every frame with OpenCV, since headers overstate the count and seeking returns wrong frames."""
    import cv2

    video, frames = cv2.VideoCapture(path), []
    while (frame := video.read()[1]) is not None:
        frames.append(frame)
    return [cv2.cvtColor(frames[i * (len(frames) // n_frames)], cv2.COLOR_BGR2RGB) for i in range(n_frames)]


def extract_resnet_features(paths: list[str], batch_size: int) -> np.ndarray:
    """OpenCV and eager torch."""
    import timm
    import torch
    from PIL import Image

    model = timm.create_model("resnet50.tv_in1k", pretrained=True, num_classes=0).eval()
    transform = timm.data.create_transform(**timm.data.resolve_model_data_config(model))
    inputs: list[Any] = []
    features: list[np.ndarray] = []
    for clip_count, path in enumerate(paths, start=1):
        inputs += [transform(Image.fromarray(frame)) for frame in read_stride_frames(path, 3)]
        while len(inputs) >= batch_size or (inputs and clip_count == len(paths)):
            with torch.inference_mode():
                features.append(model(torch.stack(inputs[:batch_size])).numpy())
            del inputs[:batch_size]
    return np.concatenate(features).reshape(len(paths), 3, -1)


def extract_xclip_features(paths: list[str]) -> np.ndarray:
    """OpenCV and plain transformers, one clip at a time."""
    import torch
    from transformers import VideoMAEImageProcessor, XCLIPModel

    name = "microsoft/xclip-base-patch32"
    model = XCLIPModel.from_pretrained(name, use_kernels=False).vision_model
    processor = VideoMAEImageProcessor.from_pretrained(name)
    features = []
    for path in paths:
        pixels = processor(read_stride_frames(path, 8), return_tensors="pt").pixel_values[0]
        with torch.inference_mode():
            features.append(model(pixels).pooler_output.numpy())
    return np.stack(features)


def seek_frames(path: str) -> np.ndarray:
    """OpenCV's seek, which is right on a well-formed MP4 file."""
    import cv2

    video, frames = cv2.VideoCapture(path), []
    for i in range(3):
        video.set(cv2.CAP_PROP_POS_FRAMES, i * (video.get(cv2.CAP_PROP_FRAME_COUNT) // 3))
        frames.append(cv2.cvtColor(video.read()[1], cv2.COLOR_BGR2RGB))
    return np.stack(frames)


def build_threshold_graph(x: np.ndarray) -> np.ndarray:
    from sklearn.metrics import euclidean_distances

    distances = euclidean_distances(x)
    adjacency = distances < distances.sum(dtype=float) / (len(x) * (len(x) - 1))
    np.fill_diagonal(adjacency, False)
    return adjacency


def train_gcn(
    x: np.ndarray, y: np.ndarray, train: np.ndarray, val: np.ndarray, adjacency: Any, epochs: int
) -> np.ndarray:
    """Spektral's layers in a compiled loop. The graph takes its faster form: dense, or sparse if it has no edges."""
    from scipy import sparse
    from spektral.utils import sp_matrix_to_sp_tensor

    from vgcnkit.layers import GCNConv, keras, tf  # only for the fix that lets Spektral run on Keras 3

    if adjacency is None:
        a = sp_matrix_to_sp_tensor(sparse.identity(len(x), np.float32, "csr"))
    else:  # by broadcasting: Spektral's gcn_filter would multiply three full matrices
        a = adjacency + np.eye(len(x), dtype=np.float32)
        scale = a.sum(axis=1) ** -0.5
        a = tf.constant(scale[:, None] * a * scale)
    x = tf.constant((x - x[train].mean(axis=0)) / x[train].std(axis=0))
    first, second, dropout = GCNConv(256, "relu"), GCNConv(int(y.max()) + 1), keras.layers.Dropout(0.5)
    optimizer, compute_loss = (
        keras.optimizers.Adam(0.001),
        keras.losses.SparseCategoricalCrossentropy(from_logits=True),
    )

    @tf.function
    def forward(x: Any, a: Any, training: bool = False) -> Any:
        return second([dropout(first([x, a]), training=training), a])

    @tf.function
    def step(x: Any, a: Any) -> None:
        with tf.GradientTape() as tape:
            loss = compute_loss(y[train], tf.gather(forward(x, a, True), train))
        weights = first.weights + second.weights
        optimizer.apply(tape.gradient(loss, weights), weights)

    best_loss, best = np.inf, None
    for _ in range(epochs):
        step(x, a)
        logits = forward(x, a).numpy()
        if (loss := compute_loss(y[val], logits[val])) < best_loss:
            best_loss, best = loss, logits
    return np.asarray(best)


def train_c3d(
    pixels: np.ndarray, y: np.ndarray, train: np.ndarray, val: np.ndarray, epochs: int
) -> np.ndarray:
    """The kit's reduced C3D, from Keras's own layers and `fit`."""
    import keras
    from keras import layers

    model = keras.Sequential()
    for block, widths in enumerate([(8,), (16,), (32, 32), (64, 64), (64, 64)]):
        for width in widths:
            model.add(layers.Conv3D(width, 3, padding="same", use_bias=False))
            model.add(layers.BatchNormalization(momentum=0.8))
            model.add(layers.ReLU())
        model.add(layers.MaxPooling3D((2 if block else 1, 2, 2), padding="same"))
    model.add(layers.Flatten())
    for _ in range(2):
        model.add(layers.Dense(512, "relu"))
        model.add(layers.Dropout(0.2))
    model.add(layers.Dense(int(y.max()) + 1))
    model.compile(keras.optimizers.Adam(0.002), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    x = (pixels - pixels.mean(axis=1, keepdims=True, dtype=np.float32)) / 32
    keep_best = keras.callbacks.EarlyStopping(patience=epochs, restore_best_weights=True)
    model.fit(x[train], y[train], 16, epochs, 0, [keep_best], validation_data=(x[val], y[val]))
    return model.predict(x, verbose=0)
