"""What all neural networks share: input scaling, the optimiser, the loss, and the outcome of training."""

from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from vgcnkit._support.frameworks import keras
from vgcnkit._validation import KitError
from vgcnkit.config import ModelConfig
from vgcnkit.task import Fitted, Task


def fit_scaling(x: np.ndarray, rows: np.ndarray) -> dict[str, np.ndarray]:
    """Return the mean and the spread of each feature, from at most 4,096 of `rows`."""
    sample = x[rows[:: len(rows) // 4096 + 1]]
    spread = sample.std(axis=0)
    # Do not amplify a feature that is almost always 0.
    spread = np.maximum(spread, 0.1 * spread.mean() + 1e-12)
    # Adam moves every weight by a similar amount, so a wider input would otherwise take larger steps.
    return {"mean": sample.mean(axis=0), "spread": spread * max(1, x.shape[-1] / 2048)}


def apply_scaling(x: np.ndarray, state: dict[str, np.ndarray]) -> np.ndarray:
    if "mean" in state:
        x = x - state["mean"]
        x /= state["spread"]
    return x


def make_optimizer(config: ModelConfig) -> Any:
    if config.optimizer == "adam":
        return keras.optimizers.Adam(config.learning_rate)
    return keras.optimizers.SGD(config.learning_rate, momentum=0.9)


def make_targets(task: Task, label_smoothing: float) -> np.ndarray:
    """Return smoothed one-hot labels, (n_nodes, n_classes)."""
    one_hot = task.y[:, None] == np.arange(task.n_classes)
    return (one_hot * (1 - label_smoothing) + label_smoothing / task.n_classes).astype(np.float32)


def collect_outcome(
    network: Any, logits: Any, history: pd.DataFrame, scaling: dict, config: ModelConfig
) -> Fitted:
    weights = network.get_weights()
    if not all(np.isfinite(values).all() for values in (logits, *weights)):  # a ReLU can hide a NaN
        raise KitError(f"Training diverged at learning_rate={config.learning_rate}: lower it.")
    state = scaling | {f"weights{i}": values for i, values in enumerate(weights)}
    tuned, note = {}, ""
    if history.val_loss.notna().any():
        tuned = {"epochs": int(history.epoch[history.val_loss.idxmin()])}
        if tuned["epochs"] > 0.95 * len(history) and len(history) == config.epochs:
            note = f"not converged: the validation loss was still falling after {len(history)} epochs"
    return Fitted(softmax(logits, axis=1), state, tuned, history, network.count_params(), note)


def restore_weights(network: Any, state: dict[str, np.ndarray]) -> None:
    network.set_weights([state[f"weights{i}"] for i in range(len(network.weights))])
