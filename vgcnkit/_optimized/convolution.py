"""C3D and LRCN, built from layers whose gradients cost less on a CPU."""

from functools import partial
from typing import Any

from vgcnkit._support.frameworks import keras, tf
from vgcnkit.models import baselines


class FusedBatchNormalization(keras.layers.BatchNormalization):
    """Keras's layer, trained by one fused operation in place of a dozen."""

    def call(self, h: Any, training: bool = False) -> Any:
        if not training:
            return super().call(h)
        images = tf.reshape(h, (-1, *h.shape[-3:]))
        scaled, mean, variance = tf.compat.v1.nn.fused_batch_norm(
            images, self.gamma, self.beta, epsilon=self.epsilon
        )
        count = tf.cast(tf.size(images) // h.shape[-1], tf.float32)
        variance *= (
            count - 1
        ) / count  # the fused operation returns the unbiased estimate, and Keras does not
        for moving, value in [(self.moving_mean, mean), (self.moving_variance, variance)]:
            moving.assign(self.momentum * moving + (1 - self.momentum) * value)
        return tf.reshape(scaled, (-1, *h.shape[1:]))


def convolve_images(images: Any, kernel: Any) -> Any:
    """A 3 x 3 convolution with "same" padding."""
    if min(images.shape[1:3]) >= 3:
        return tf.nn.conv2d(images, kernel, 1, "SAME")
    # On AVX2, oneDNN's gradient is about 50 times slower if the image is smaller than the kernel.
    return tf.nn.conv2d(tf.pad(images, [(0, 0), (1, 1), (1, 1), (0, 0)]), kernel, 1, "VALID")


class PaddedConv2D(keras.layers.Conv2D):
    def convolution_op(self, images: Any, kernel: Any) -> Any:
        return convolve_images(images, kernel)


class FramewiseConv3D(keras.layers.Conv3D):
    """Keras's 3 x 3 x 3 layer, computed as a 2D convolution of each frame stacked with its two neighbours."""

    def convolution_op(self, clips: Any, kernel: Any) -> Any:
        _, n_frames, height, width, channels = clips.shape
        padding = tf.zeros_like(clips[:, :1])
        # tf.split, because the gradient of a slice is slow.
        previous = tf.concat([padding, tf.split(clips, [-1, 1], axis=1)[0]], axis=1)
        following = tf.concat([tf.split(clips, [1, -1], axis=1)[1], padding], axis=1)
        stacked = tf.reshape(
            tf.concat([previous, clips, following], axis=-1), (-1, height, width, 3 * channels)
        )
        frames = convolve_images(stacked, tf.concat(tf.unstack(kernel), axis=2))
        return tf.reshape(frames, (-1, n_frames, height, width, self.filters))


build_c3d = partial(baselines.build_c3d, convolution=FramewiseConv3D, batch_norm=FusedBatchNormalization)
build_lrcn = partial(baselines.build_lrcn, convolution=PaddedConv2D, batch_norm=FusedBatchNormalization)
