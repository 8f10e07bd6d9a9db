"""The graph convolutional network, and the full-batch loop that trains it."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import log_softmax, softmax

from vgcnkit._progress import show_progress
from vgcnkit._support.frameworks import keras, spektral, tf
from vgcnkit._validation import check_memory
from vgcnkit.attachment import append_node
from vgcnkit.config import ModelConfig
from vgcnkit.graph import Graph
from vgcnkit.layers import convert_to_tensor, ignores_weights, make_layer, preprocess_graph
from vgcnkit.models import networks
from vgcnkit.task import HISTORY_COLUMNS, Checkpoint, Fitted, Predictor, Task


class GCN(keras.Model):
    """Two graph layers (Kipf and Welling, 2017). With the default layer, Equation 3 twice:

    logits = A relu(A X W1 + b1) W2 + b2, where A is normalised, (n_nodes, n_nodes), and X is (n_nodes, d).
    """

    def __init__(self, d: int, n_classes: int, config: Any) -> None:
        super().__init__()
        self.first = make_layer(config.layer, config.width, "relu")
        self.second = make_layer(config.layer, n_classes, None)
        self.dropout = keras.layers.Dropout(config.dropout)
        self.width = config.width
        # Keras creates a layer's weights at its first call.
        a = convert_to_tensor(sparse.identity(1))
        self.second([self.first([tf.zeros((1, d)), a]), a])
        self.built = True

    def call(self, inputs: tuple, training: bool = False) -> Any:
        x, a, rows = inputs
        hidden = self.dropout(self.first([x, a]), training=training)  # (n_nodes, width)
        logits = self.second([hidden, a])  # (n_nodes, n_classes)
        return tf.gather(logits, rows)

    def prepare_inputs(self, x: np.ndarray, graph: Graph) -> Callable[[np.ndarray], tuple]:
        """Return a function from the rows whose logits are needed to the input of `call`."""
        # Other layers can hold a message for each edge.
        if not isinstance(self.first, spektral.layers.GCNConv):
            check_memory(
                40 * graph.n_edges * self.width, f"This layer on {graph.n_edges:,} edges", 'use a "knn" graph'
            )
        x, a = convert_to_tensor(x), convert_to_tensor(preprocess_graph(self.first, graph))
        return lambda rows: (x, a, tf.constant(rows))


def build_gcn(d: int, n_classes: int, config: ModelConfig, graph: Graph) -> GCN:
    return GCN(d, n_classes, config)


def _score_logits(logits: Any, targets: np.ndarray) -> tuple[float, float]:
    """Return the cross-entropy and the accuracy."""
    with np.errstate(all="ignore"):  # a diverged run is reported afterwards
        log_probabilities = log_softmax(np.asarray(logits), axis=1)
    loss = -(targets * log_probabilities).sum(axis=1).mean()
    return float(loss), float(np.mean(log_probabilities.argmax(axis=1) == targets.argmax(axis=1)))


def train_full_batch(network: GCN, select_inputs: Callable, task: Task, config: Any) -> pd.DataFrame:
    """Train until the validation loss has not fallen for `patience` epochs, and restore the best weights."""
    optimizer = networks.make_optimizer(config)
    optimizer.build(network.trainable_variables)
    targets = networks.make_targets(task, config.label_smoothing)

    @tf.function(autograph=False)
    def take_step(inputs: tuple, targets: Any) -> Any:
        with tf.GradientTape() as tape:
            logits = network(inputs, training=True)
            loss = tf.reduce_mean(tf.nn.softmax_cross_entropy_with_logits(targets, logits))
        optimizer.apply(tape.gradient(loss, network.trainable_variables))
        return logits

    compute_logits = tf.function(network, autograph=False)
    train_inputs, train_targets = select_inputs(task.train), targets[task.train]
    val_inputs = select_inputs(task.val) if len(task.val) else None
    history, best_loss, best_epoch, best_weights = [], np.inf, 0, None
    with show_progress(None, "Training", total=config.epochs, unit="epoch") as progress:
        for epoch in range(1, config.epochs + 1):
            loss, accuracy = _score_logits(take_step(train_inputs, train_targets), train_targets)
            val_loss, val_accuracy = np.nan, np.nan
            if val_inputs:
                val_loss, val_accuracy = _score_logits(compute_logits(val_inputs), targets[task.val])
            history.append((epoch, loss, accuracy, val_loss, val_accuracy))
            progress.update()
            if val_loss < best_loss:
                best_loss, best_epoch, best_weights = val_loss, epoch, network.get_weights()
            if not np.isfinite(loss) or (val_inputs and epoch - best_epoch >= config.patience):
                break
    if best_weights is not None:
        network.set_weights(best_weights)
    return pd.DataFrame(history, columns=HISTORY_COLUMNS)


def _describe_ignored_input(layer: Any, graph: Graph) -> str:
    if ignores_weights(layer) and np.any(graph.to_sparse().data != 1):
        return f"{type(layer).__name__} uses the edges without their weights"
    if isinstance(layer, spektral.layers.ChebConv) and layer.K == 1:
        return 'ChebConv with K=1 uses no edges; the layer "cheb" has K=2'
    return ""


def fit_gcn(task: Task, build: Callable[..., GCN] = build_gcn, **options: Any) -> Fitted:
    assert task.graph
    config = ModelConfig(**options)
    keras.utils.set_random_seed(task.seed)
    scaling = networks.fit_scaling(task.flat, task.known) if config.standardize else {}
    network = build(task.flat.shape[1], task.n_classes, config, task.graph)
    select_inputs = network.prepare_inputs(networks.apply_scaling(task.flat, scaling), task.graph)
    history = train_full_batch(network, select_inputs, task, config)
    logits = network(select_inputs(np.arange(len(task.x)))).numpy()
    fitted = networks.collect_outcome(network, logits, history, scaling, config)
    notes = [fitted.note, _describe_ignored_input(network.first, task.graph)]
    return replace(fitted, note="; ".join(filter(None, notes)))


def load_gcn(checkpoint: Checkpoint, build: Callable[..., GCN] = build_gcn) -> Predictor:
    """Each new clip is appended to the graph alone, and gets the logits of the last node."""
    graph, x = checkpoint.graph, networks.apply_scaling(checkpoint.x, checkpoint.state)
    network = build(x.shape[1], checkpoint.n_classes, ModelConfig(**checkpoint.settings), graph)
    networks.restore_weights(network, checkpoint.state)
    x, last_node = np.pad(x, [(0, 1), (0, 0)]), np.array([len(x)])

    def predict_new(x_new: np.ndarray, links: sparse.csr_matrix) -> np.ndarray:
        logits = []
        for features, node_links in zip(networks.apply_scaling(x_new, checkpoint.state), links, strict=True):
            x[-1] = features
            logits.append(network(network.prepare_inputs(x, append_node(graph, node_links))(last_node)))
        return softmax(np.concatenate(logits), axis=1)

    return predict_new
