"""The GCN with less work: A @ X is computed once, and the second layer computes only the rows that are needed."""

from collections.abc import Callable
from typing import Any

import numpy as np

from vgcnkit._support.frameworks import tf
from vgcnkit.config import ModelConfig
from vgcnkit.graph import Graph, normalize
from vgcnkit.layers import StandardizedGCNConv, convert_to_tensor
from vgcnkit.models.gcn import GCN


def attach_transpose(matrix: Any) -> tuple:
    tensor = convert_to_tensor(matrix)
    return tensor, tf.transpose(tensor)


def multiply_sparse(a: Any, h: Any) -> Any:
    """Return a @ h for a `SparseTensor`. With the conversion, the CSR product is still ten times as fast."""
    csr = tf.raw_ops.SparseTensorToCSRSparseMatrix(
        indices=a.indices, values=a.values, dense_shape=a.dense_shape
    )
    return tf.ensure_shape(tf.raw_ops.SparseMatrixMatMul(a=csr, b=h), (a.shape[0], h.shape[1]))


def multiply_constant(constant: tuple, h: Any, matmul: Callable = tf.matmul) -> Any:
    """Return m @ h, where `constant` is (m, its transpose). TensorFlow's own gradient reads m by column, slowly."""
    matrix, transposed = constant
    multiply = tf.custom_gradient(
        lambda h: (matmul(matrix, h), lambda upstream: matmul(transposed, upstream))
    )
    return multiply(tf.convert_to_tensor(h))


class _PreaggregatedGCN(GCN):
    def compute_hidden(self, aggregated: tuple) -> Any:
        return tf.nn.relu(multiply_constant(aggregated, self.first.kernel) + self.first.bias)


class SparseGCN(_PreaggregatedGCN):
    """The first layer computes only the neighbours of the rows, since no other node affects them."""

    def prepare_inputs(self, x: np.ndarray, graph: Graph) -> Callable[[np.ndarray], tuple]:
        a = normalize(graph)

        def select_inputs(rows: np.ndarray) -> tuple:
            neighbours = np.unique(a[rows].indices)
            aggregated = convert_to_tensor(a[neighbours] @ x if graph.n_edges else x[neighbours])
            a_rows = a[rows][:, neighbours]
            return attach_transpose(aggregated), (convert_to_tensor(a_rows), convert_to_tensor(a_rows.T))

        return select_inputs

    def call(self, inputs: tuple, training: bool = False) -> Any:
        aggregated, a_rows = inputs
        messages = self.dropout(self.compute_hidden(aggregated), training=training) @ self.second.kernel
        return multiply_constant(a_rows, messages, multiply_sparse) + self.second.bias


class DenseGCN(_PreaggregatedGCN):
    def prepare_inputs(self, x: np.ndarray, graph: Graph) -> Callable[[np.ndarray], tuple]:
        a = convert_to_tensor(normalize(graph))
        aggregated = a @ convert_to_tensor(x)
        if isinstance(self.first, StandardizedGCNConv):
            aggregated = self.first.standardize_columns(aggregated)
        aggregated = attach_transpose(aggregated)
        return lambda rows: (aggregated, a if np.array_equal(rows, range(len(x))) else tf.gather(a, rows))

    def call(self, inputs: tuple, training: bool = False) -> Any:
        aggregated, a_rows = inputs
        return self.second([self.dropout(self.compute_hidden(aggregated), training=training), a_rows])


class DenseRootGCN(DenseGCN):
    def prepare_inputs(self, x: np.ndarray, graph: Graph) -> Callable[[np.ndarray], tuple]:
        select_inputs, own = super().prepare_inputs(x, graph), attach_transpose(x)
        return lambda rows: (*select_inputs(rows), own, tf.constant(rows))

    def call(self, inputs: tuple, training: bool = False) -> Any:
        aggregated, a_rows, x, rows = inputs
        from_root = multiply_constant(x, self.first.root_kernel)
        hidden = tf.nn.relu(multiply_constant(aggregated, self.first.kernel) + from_root + self.first.bias)
        hidden = self.dropout(hidden, training=training)
        from_neighbours = a_rows @ (hidden @ self.second.kernel)
        return from_neighbours + tf.gather(hidden, rows) @ self.second.root_kernel + self.second.bias


class CompleteGCN(_PreaggregatedGCN):
    """Every row of the normalised complete graph is 1 / n_nodes, so one row stands for all."""

    def prepare_inputs(self, x: np.ndarray, graph: Graph) -> Callable[[np.ndarray], tuple]:
        a_row = tf.fill((1, len(x)), 1 / len(x))
        aggregated = attach_transpose(x.mean(axis=0, keepdims=True, dtype=np.float64).astype(np.float32))
        return lambda rows: (aggregated, a_row, tf.constant(rows))

    def call(self, inputs: tuple, training: bool = False) -> Any:
        aggregated, a_row, rows = inputs
        # Dropout differs by node.
        hidden = tf.broadcast_to(self.compute_hidden(aggregated), (a_row.shape[1], self.width))
        logits = self.second([self.dropout(hidden, training=training), a_row])
        return tf.broadcast_to(logits, (rows.shape[0], logits.shape[1]))


def build_gcn(d: int, n_classes: int, config: ModelConfig, graph: Graph) -> GCN:
    """Return the fastest form that applies to this layer and graph."""
    forms: dict[Any, type[GCN]]
    if graph.is_sparse:
        forms = {"gcn": SparseGCN}
    else:
        is_complete = (
            graph.rule.get("policy") == "complete" and not graph.rule.get("weighted") and graph.density == 1
        )
        forms = {
            "gcn": CompleteGCN if is_complete else DenseGCN,
            "gcn-standardized": DenseGCN,
            "gcn-root": DenseRootGCN,
        }
    return forms.get(config.layer, GCN)(d, n_classes, config)
