"""The predictions and scores of one trained model."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit.registry import FULL_SIZE, FULL_WIDTH
from vgcnkit.split import Split
from vgcnkit.task import Fitted


def choose_labels(probabilities: np.ndarray, classes: Any) -> np.ndarray:
    """Return the most probable class of each row, or None where all classes are equally probable."""
    labels, has_answer = np.asarray(classes)[probabilities.argmax(axis=1)], np.ptp(probabilities, axis=1) > 0
    return labels if has_answer.all() else np.where(has_answer, labels.astype(object), None)  # type: ignore[call-overload]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """What `train` returns. `probabilities` has a row for each clip and a column for each of `classes`."""

    model: str
    classes: np.ndarray
    labels: np.ndarray
    split: Split
    probabilities: np.ndarray
    fitted: Fitted
    options: dict[str, Any]  # the model's options that were fixed before training
    graph_rule: dict[str, Any]
    uses_pixels: bool
    seed: int
    seconds: float

    def __repr__(self) -> str:
        return f"Result({self.model}: {self.accuracy:.1%} of {len(self.scored_rows):,} test clips)"

    @property
    def history(self) -> pd.DataFrame:
        """A row for each epoch."""
        return self.fitted.history

    @property
    def state(self) -> dict[str, np.ndarray]:
        """The weights, and the scaling of the features."""
        return self.fitted.state

    @property
    def n_parameters(self) -> int:
        return self.fitted.n_parameters

    @property
    def settings(self) -> dict[str, Any]:
        """The model's options, including those chosen on the validation clips."""
        return self.fitted.tuned | self.options

    @property
    def predictions(self) -> np.ndarray:
        """The class of each clip, or None where the model has no answer."""
        return choose_labels(self.probabilities, self.classes)

    @property
    def scored_rows(self) -> np.ndarray:
        """The test clips that have a label."""
        return self.split.test[pd.notna(self.labels[self.split.test])]

    def _compute_accuracy(self, rows: np.ndarray) -> float:
        return float(np.mean(self.predictions[rows] == self.labels[rows])) if len(rows) else np.nan

    @property
    def accuracy(self) -> float:
        """The share of labelled test clips that are classified correctly."""
        return self._compute_accuracy(self.scored_rows)

    @property
    def train_accuracy(self) -> float:
        return self._compute_accuracy(self.split.train)

    @property
    def val_accuracy(self) -> float:
        return self._compute_accuracy(self.split.val)

    def _describe_pixel_model(self) -> str:
        width, size, chance = self.options["width"], self.options["size"], 1 / len(self.classes)
        scale = "reduced" if width < FULL_WIDTH or size < FULL_SIZE else "full size"
        is_under_trained = self.train_accuracy < 0.85 or self.accuracy < min(2 * chance, chance + 0.2)
        return (
            f"{scale}: width {width}, {size} px, {len(self.history)} epochs"
            + "; under-trained" * is_under_trained
        )

    @property
    def note(self) -> str:
        """What a reader must know before using the accuracy."""
        notes = [self._describe_pixel_model() if self.uses_pixels else "", self.fitted.note]
        is_stopped_early = 0 < len(self.history) < self.options.get("epochs", 0)
        if is_stopped_early and not self.uses_pixels and self.train_accuracy < 0.5:
            notes.append(f"underfits: {self.train_accuracy:.0%} of its training clips are correct")
        if n_unlabelled := len(self.split.test) - len(self.scored_rows):
            notes.append(f"{n_unlabelled:,} test clips have no label and are not scored")
        if n_unanswered := pd.isna(self.predictions[self.scored_rows]).sum():
            notes.append(f"{n_unanswered:,} test clips have no answer and count as errors")
        return "; ".join(filter(None, notes))
