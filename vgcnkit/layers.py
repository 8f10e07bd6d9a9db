"""Graph layers: Spektral's, adapted to Keras 3, and the matrix that each expects. A layer is called on [x, a]."""

import inspect
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import eigsh

from vgcnkit._support.frameworks import keras, spektral, tf
from vgcnkit._validation import resolve_function
from vgcnkit.graph import Graph, normalize


def _remove_mask_argument(layer_class: Any) -> Any:
    """Keras 3 passes `call` a mask of [None, None], which Spektral would multiply by."""

    def call(self: Any, inputs: Any) -> Any:
        return layer_class.call(self, inputs)

    return type(layer_class.__name__, (layer_class,), {"call": call, "__doc__": layer_class.__doc__})


GCNConv = _remove_mask_argument(spektral.layers.GCNConv)
GATConv = _remove_mask_argument(spektral.layers.GATConv)
APPNPConv = _remove_mask_argument(spektral.layers.APPNPConv)
GraphSageConv = spektral.layers.GraphSageConv


class ChebConv(_remove_mask_argument(spektral.layers.ChebConv)):  # type: ignore[misc]
    """Spektral's Chebyshev layer. Its Laplacian is rescaled by an eigenvalue search with a fixed start."""

    @staticmethod
    def preprocess(a: Any) -> Any:
        laplacian = spektral.utils.normalized_laplacian(a)
        largest = eigsh(laplacian, 1, return_eigenvectors=False, rng=0)[0]
        return spektral.utils.rescale_laplacian(laplacian, largest)


class RootGCNConv(GCNConv):  # type: ignore[valid-type,misc]
    """activation(A X W + X W_root + b): a node's own features also bypass the aggregation."""

    def build(self, input_shape: Any) -> None:
        super().build(input_shape)
        self.root_kernel = self.add_weight(self.kernel.shape, self.kernel_initializer, name="root_kernel")

    def call(self, inputs: Any) -> Any:
        x, a = inputs
        return self.activation(
            spektral.layers.ops.modal_dot(a, x @ self.kernel) + x @ self.root_kernel + self.bias
        )


class StandardizedGCNConv(GCNConv):  # type: ignore[valid-type,misc]
    """activation(standardize(A X) W + b): restores the variance that averaging many neighbours removes."""

    @staticmethod
    def standardize_columns(h: Any) -> Any:
        mean, variance = tf.nn.moments(h, axes=0)
        return (h - mean) * tf.math.rsqrt(variance + 1e-8) / max(1, h.shape[1] / 2048)  # as for the inputs

    def call(self, inputs: Any) -> Any:
        x, a = inputs
        return self.activation(
            self.standardize_columns(spektral.layers.ops.modal_dot(a, x)) @ self.kernel + self.bias
        )


def _make_standardized_layer(channels: int, activation: str | None) -> Any:
    """Only the first layer, which has an activation, standardises."""
    return (StandardizedGCNConv if activation else GCNConv)(channels, activation=activation)


LAYERS: dict[str, Callable] = {
    "gcn": GCNConv,
    "gcn-root": RootGCNConv,
    "gcn-standardized": _make_standardized_layer,
    "gat": partial(GATConv, add_self_loops=False, dropout_rate=0.0),
    "appnp": partial(APPNPConv, alpha=0.3, propagations=3),
    "sage": GraphSageConv,
    "cheb": partial(ChebConv, K=2),
}


def make_layer(layer: str | Callable, channels: int, activation: str | None) -> Any:
    """Create a layer from a name in `LAYERS`, a layer class, or a function of (channels, activation)."""
    factory = resolve_function(layer, LAYERS, "layer")
    if "activation" in inspect.signature(factory).parameters:
        return factory(channels, activation=activation)
    return factory(channels, activation)


def convert_to_tensor(matrix: Any) -> Any:
    if sparse.issparse(matrix):
        return spektral.utils.sp_matrix_to_sp_tensor(sparse.csr_matrix(matrix, dtype=np.float32))
    return tf.convert_to_tensor(matrix, tf.float32)


def ignores_weights(layer: Any) -> bool:
    return isinstance(layer, spektral.layers.GATConv | spektral.layers.MessagePassing)


def preprocess_graph(layer: Any, graph: Graph) -> Any:
    """Return the matrix that `layer` expects: that of its own `preprocess`, if it has one, or Equation 3's."""
    if isinstance(layer, spektral.layers.GATConv):
        return graph.to_sparse().sign() + sparse.identity(graph.n_nodes)  # a node attends to itself too
    if ignores_weights(layer):
        return graph.to_sparse().sign()
    if isinstance(layer, spektral.layers.GCNConv | spektral.layers.APPNPConv):
        return normalize(graph)
    return (
        layer.preprocess(graph.to_sparse()) if hasattr(layer, "preprocess") else normalize(graph.to_sparse())
    )


__all__ = ["LAYERS", "APPNPConv", "ChebConv", "GATConv", "GCNConv", "GraphSageConv", "keras", "tf"]
