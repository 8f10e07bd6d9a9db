"""Inductive evaluation: the test clips are absent during training, and each is then classified alone."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._experiments.pipelines import Pipeline
from vgcnkit._validation import KitError, check_length, get_function_name
from vgcnkit._video.frame_cache import read_pixels
from vgcnkit.attachment import Attachment, fit_attachment
from vgcnkit.distances import slice_rows
from vgcnkit.edges import build_graph
from vgcnkit.registry import Model
from vgcnkit.result import Result
from vgcnkit.split import Split
from vgcnkit.task import Checkpoint
from vgcnkit.training import train


@dataclass(frozen=True, eq=False)
class TrainedModel:
    rows: np.ndarray  # the clips that are nodes of its graph
    result: Result  # of those clips
    checkpoint: Checkpoint
    attachment: Attachment


def make_classifier_function(model: Model, checkpoint: Checkpoint, attachment: Attachment) -> Callable:
    """Return a function from new clips and their nodes to probabilities, (n_new, n_classes)."""
    predict_new = model.import_function(model.load)(checkpoint)

    def classify_clips(clips: Any, x_new: np.ndarray) -> np.ndarray:
        links = attachment.compute_links(x_new.reshape(len(x_new), -1))
        if model.inputs == "pixels":
            x_new = read_pixels(clips, checkpoint.settings["n_frames"], checkpoint.settings["size"])
        return predict_new(x_new, links)

    return classify_clips


def train_without_test_clips(
    pipeline: Pipeline, clips: pd.DataFrame, x: np.ndarray, split: Split, groups: Any, seed: int, preset: str
) -> TrainedModel:
    if pipeline.model.load is None:
        raise KitError(
            f"The model {get_function_name(pipeline.spec.model)} has no function to classify new clips."
        )
    if len(x) != len(clips):
        raise KitError('Classifying new clips needs one node for each clip: use nodes="concat" or "mean".')
    if np.r_[split.train, split.val, split.test, 0].max() >= len(clips):
        raise KitError(f"split refers to rows beyond these {len(clips)} clips: call make_split on them.")
    rows = np.setdiff1d(np.arange(len(x)), split.test)
    if groups is not None:
        check_length(groups, len(clips), "groups")
        groups = np.asarray(groups)[rows]
    x, clips = x[rows], clips.iloc[rows]
    inner_split = Split(np.searchsorted(rows, split.train), np.searchsorted(rows, split.val), rows[:0])
    graph = build_graph(x, groups=groups, seed=seed, **pipeline.graph_options or {"policy": "self-loop"})
    attachment = fit_attachment(x, graph, groups)
    context: dict[str, Any] = {"graph": graph, "clips": clips, "seed": seed, "preset": preset}
    result = train(pipeline.spec.model, x, clips.label, inner_split, **context, **pipeline.model_options)
    checkpoint = Checkpoint(result.state, result.settings, len(result.classes), x, graph)
    return TrainedModel(rows, result, checkpoint, attachment)


def predict_test_clips(
    pipeline: Pipeline, trained: TrainedModel, clips: pd.DataFrame, x: np.ndarray, split: Split
) -> Result:
    """Return the result that a saved model's `predict` achieves."""
    probabilities = np.empty((len(x), trained.checkpoint.n_classes))
    probabilities[trained.rows] = trained.result.probabilities
    if len(split.test):
        classify_clips = make_classifier_function(pipeline.model, trained.checkpoint, trained.attachment)
        for block in slice_rows(len(split.test)):
            rows = split.test[block]
            probabilities[rows] = classify_clips(clips.iloc[rows], x[rows])
    return replace(trained.result, labels=clips.label.to_numpy(), split=split, probabilities=probabilities)


def train_inductively(
    pipeline: Pipeline, clips: pd.DataFrame, x: np.ndarray, split: Split, groups: Any, seed: int, preset: str
) -> Result:
    trained = train_without_test_clips(pipeline, clips, x, split, groups, seed, preset)
    return predict_test_clips(pipeline, trained, clips, x, split)
