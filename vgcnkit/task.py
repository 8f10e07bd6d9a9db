"""What a model receives, and what it returns."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vgcnkit.graph import Graph

HISTORY_COLUMNS = ["epoch", "loss", "accuracy", "val_loss", "val_accuracy"]


@dataclass(frozen=True, eq=False)
class Task:
    """A node classification problem. It contains no test label, clip name or path."""

    x: np.ndarray  # (n_nodes, d), or (n_nodes, n_frames, d)
    y: np.ndarray  # class indices; -1 outside `train` and `val`
    train: np.ndarray  # the rows to learn from
    val: np.ndarray  # the rows to stop or tune on
    known: np.ndarray  # all but the test rows: a model with no graph takes its statistics from these
    n_classes: int
    graph: Graph | None
    seed: int
    # (n_frames, size) -> uint8 (n_nodes, n_frames, size, size, 3)
    read_pixels: Callable[[int, int], np.ndarray]

    @property
    def flat(self) -> np.ndarray:
        return self.x.reshape(len(self.x), -1)

    def reorder_rows(self, order: np.ndarray) -> Task:
        """Return the same task, with row i taken from row order[i]."""
        new_index = np.argsort(order)
        return replace(
            self,
            x=self.x[order],
            y=self.y[order],
            train=np.sort(new_index[self.train]),
            val=np.sort(new_index[self.val]),
            known=np.sort(new_index[self.known]),
            graph=self.graph and Graph(self.graph.subgraph(order).adjacency, self.graph.rule),
            read_pixels=lambda n_frames, size: self.read_pixels(n_frames, size)[order],
        )


@dataclass(frozen=True, eq=False)
class Fitted:
    """The outcome of training."""

    probabilities: np.ndarray  # (n_nodes, n_classes); a uniform row means that the model has no answer
    state: dict[str, np.ndarray] = field(default_factory=dict)  # the arrays that classify a new clip
    tuned: dict[str, Any] = field(default_factory=dict)  # the options chosen on the validation rows
    history: pd.DataFrame = field(default_factory=lambda: pd.DataFrame(columns=HISTORY_COLUMNS))
    n_parameters: int = 0
    note: str = ""


@dataclass(frozen=True, eq=False)
class Checkpoint:
    """What a model needs to classify new clips."""

    state: dict[str, np.ndarray]
    settings: dict[str, Any]
    n_classes: int
    x: np.ndarray  # the nodes that it was trained on
    graph: Graph


# (new inputs, their edge weights to the checkpoint's nodes) -> probabilities, (n_new, n_classes)
type Predictor = Callable[[np.ndarray, sparse.csr_matrix], np.ndarray]
