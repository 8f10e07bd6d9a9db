"""The confidence of predicted labels, for the nodes of a graph and for new clips, and their table."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.special import logit

from vgcnkit._video.clips import Clip
from vgcnkit.attachment import Attachment, fit_attachment
from vgcnkit.distances import find_nearest, fit_projection, fit_whitening, normalize_rows, slice_rows
from vgcnkit.edges import DEFAULT_K, build_graph
from vgcnkit.labeling import (
    MIN_CONFIDENCE,
    compute_confidence,
    compute_smoothed_features,
    measure_support,
    score_support,
)


class ConfidenceEstimator:
    """In its methods, `labels` has the user's label of each node, or None."""

    def __init__(self, x: np.ndarray, backbone: str) -> None:
        """`x` holds the nodes, (n_nodes, d), with the features of `backbone`."""
        self.x, self.backbone = x, backbone
        self.smoothed = compute_smoothed_features(x)
        self.k = min(DEFAULT_K, len(x) - 1)
        self.node_distances = find_nearest(x, self.k, "cosine", None)[1].max(axis=1)
        self.median_distance = max(float(np.median(self.node_distances)), 1e-12)

    @cached_property
    def _attachment(self) -> Attachment:
        return fit_attachment(self.x, build_graph(self.x, "knn"))

    def _attach_clips(self, x_new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the new clips' smoothed features, and their distance to the k-th nearest node."""
        cosine = fit_projection(self.x, "cosine")
        stored, z, distances = cosine.project(self.x), [], []
        for rows in slice_rows(len(x_new)):
            z.append(normalize_rows(self._attachment.compute_links(x_new[rows]) @ self.smoothed))
            to_all = cosine.compute_distances(cosine.project(x_new[rows]), stored)
            distances.append(np.partition(to_all, self.k - 1, axis=1)[:, self.k - 1])
        return np.vstack(z), np.concatenate(distances)

    def measure_clips(
        self, labels: np.ndarray, predicted: np.ndarray, x_new: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the support and the isolation of the new clips or, without `x_new`, of the nodes."""
        z, distances = (self.smoothed, self.node_distances) if x_new is None else self._attach_clips(x_new)
        is_labelled = pd.notna(labels)
        examples = fit_whitening(self.x).project(self.x[is_labelled])
        blocks = slice_rows(len(z))
        support = [
            measure_support(z[rows], predicted[rows], examples, labels[is_labelled]) for rows in blocks
        ]
        return np.vstack(support), distances / self.median_distance

    def estimate_confidence(
        self, labels: np.ndarray, predicted: np.ndarray, x_new: np.ndarray | None = None
    ) -> np.ndarray:
        support, isolation = self.measure_clips(labels, predicted, x_new)
        log_odds = score_support(support, self.backbone, "pool" if x_new is None else "new")
        return compute_confidence(log_odds, isolation)

    def scale_probabilities(
        self, probabilities: np.ndarray, scaling: Sequence[float], x_new: np.ndarray
    ) -> np.ndarray:
        """Return the confidence of new clips, from the model's probabilities and `fit_platt_scaling`."""
        slope, bias = scaling
        isolation = self._attach_clips(x_new)[1] / self.median_distance
        return compute_confidence(slope * _compute_top_log_odds(probabilities) + bias, isolation)


def _compute_top_log_odds(probabilities: np.ndarray) -> np.ndarray:
    return logit(probabilities.max(axis=1).clip(1e-6, 1 - 1e-6))


def fit_platt_scaling(probabilities: list[np.ndarray], is_correct: np.ndarray) -> list[float]:
    """Return the slope and bias that map a model's log-odds to those of being right, on held-out clips."""
    from sklearn.linear_model import LogisticRegression

    log_odds = np.concatenate([_compute_top_log_odds(fold) for fold in probabilities])
    # Two added outcomes keep the fit finite if every prediction is right, or none is.
    inputs, outcomes = np.r_[log_odds, log_odds.min(), log_odds.max()], np.r_[is_correct, False, True]
    regression = LogisticRegression(alpha=1).fit(inputs[:, None], outcomes)
    return [regression.coef_.item(), regression.intercept_.item()]


def build_label_table(clips: list[Clip], names: list[str], predictions: pd.DataFrame) -> pd.DataFrame:
    """Complete `predictions`, which has a row for each clip and any of label, confidence, is_user and error."""
    table = predictions.reindex(columns=["label", "confidence", "is_user", "error"]).reset_index(drop=True)
    is_user, has_label = table.pop("is_user").eq(True), table.label.notna()
    table["confidence"] = table.confidence.astype(float).mask(is_user, 1.0).where(has_label)
    table["source"] = is_user.map({True: "user", False: "model"}).where(has_label)
    table["uncertain"] = ~(table.confidence >= MIN_CONFIDENCE)
    table = table.assign(name=names, path=[clip.path for clip in clips])
    table = table[["name", "path", "label", "confidence", "source", "uncertain", "error"]].infer_objects()
    if any(clip.start is not None or clip.end is not None for clip in clips):
        table[["start", "end"]] = np.array([(clip.start, clip.end) for clip in clips], float)
    return table
