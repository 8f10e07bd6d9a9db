"""From a table of clips to a model that can be saved, and that classifies new clips."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._experiments.confidence import ConfidenceEstimator, build_label_table
from vgcnkit._experiments.cross_validation import Evaluation, cross_validate, summarize_results
from vgcnkit._experiments.induction import (
    make_classifier_function,
    predict_test_clips,
    train_without_test_clips,
)
from vgcnkit._experiments.pipelines import make_pipeline
from vgcnkit._experiments.timeline import WINDOWS_PER_BLOCK, list_windows, merge_windows
from vgcnkit._io.clip_names import get_clip_name
from vgcnkit._serialization.models import read_model, write_model
from vgcnkit._validation import KitError, check_name, check_number, get_function_name
from vgcnkit._video.clips import Clip, list_clips
from vgcnkit._video.copies import compute_signatures, find_copies
from vgcnkit._video.frames import UnreadableClipError, compute_clip_digest
from vgcnkit.attachment import Attachment
from vgcnkit.config import FeatureConfig
from vgcnkit.distances import FeatureProjection, fit_projection, slice_rows
from vgcnkit.experiment import load_nodes
from vgcnkit.features import UnreadableClipsError, resolve_precision
from vgcnkit.labeling import choose_feature_options
from vgcnkit.registry import MODELS, ModelSpec
from vgcnkit.result import Result, choose_labels
from vgcnkit.split import Split, make_split
from vgcnkit.task import Checkpoint


def _extract_nodes(clips: Any, recipe: dict[str, Any]) -> np.ndarray:
    options = {name: value for name, value in recipe.items() if name != "model"}
    if MODELS[recipe["model"]].inputs == "frames":
        options["nodes"] = None
    return load_nodes(clips, **options).x


@dataclass(frozen=True, eq=False, repr=False)
class Classifier:
    """A trained model with all that it needs for new clips. `fit` and `load_model` return one."""

    recipe: dict[str, Any]  # the model's name, and the options that turn a clip into a node
    classes: list
    clips: pd.DataFrame  # for each node: name, label, content digest, and whether the label was learned
    checkpoint: Checkpoint
    attachment: Attachment
    evaluation: Evaluation  # of `predict`, on held-out clips: accuracy, low, high and n_scored
    node_probabilities: np.ndarray | None
    signatures: np.ndarray | None  # of the clips whose labels were learned, to recognise copies
    result: Result | None = None  # not saved

    def __repr__(self) -> str:
        score, text = self.evaluation, "accuracy not measured"
        if score.n_scored:
            text = f"{score.accuracy:.1%} of {score.n_scored:,} held-out clips, {score.low:.1%} to {score.high:.1%}"
        elif not np.isnan(score.accuracy):
            text = f"{score.accuracy:.1%} on test clips that were in its graph"
        return f"Classifier({self.recipe['model']}: {len(self.classes)} classes, {text})"

    @property
    def accuracy(self) -> float:
        return self.evaluation.accuracy

    @property
    def settings(self) -> dict[str, Any]:
        return self.checkpoint.settings

    @cached_property
    def _classify_clips(self) -> Callable:
        return make_classifier_function(MODELS[self.recipe["model"]], self.checkpoint, self.attachment)

    @cached_property
    def _projected_nodes(self) -> tuple[FeatureProjection, np.ndarray]:
        projection = self.attachment.projection or fit_projection(self.attachment.x, "centred")
        return projection, projection.project(self.attachment.x)

    @cached_property
    def _confidence(self) -> ConfidenceEstimator:
        return ConfidenceEstimator(self.attachment.x, self.recipe["backbone"])

    @cached_property
    def _learned_labels(self) -> np.ndarray:
        return self.clips.label.where(self.clips.labelled).to_numpy(object, na_value=None)

    def _classify_each(self, clips: list[Clip], x: np.ndarray) -> np.ndarray:
        """One call for each clip, so that not even the rounding depends on the other clips."""
        return np.vstack(
            [self._classify_clips([clip], node[None]) for clip, node in zip(clips, x, strict=True)]
        )

    def _label_nodes(self) -> pd.DataFrame:
        """Return the label and confidence of each node whose label was learned or predicted during `fit`."""
        labels, confidence = self._learned_labels, np.ones(len(self.clips))
        if self.node_probabilities is not None and not self.clips.labelled.all():
            predicted = choose_labels(self.node_probabilities, self.classes)
            confidence = self._confidence.estimate_confidence(labels, predicted)
            labels = np.where(self.clips.labelled, labels, predicted)
        table = pd.DataFrame({"label": labels, "confidence": confidence, "is_user": self.clips.labelled})
        return table[table.label.notna()]

    def _label_new_clips(self, clips: pd.Series) -> pd.DataFrame:
        """Return the label and confidence of each clip, or its error, under the same index."""
        try:
            x = _extract_nodes(list(clips), self.recipe)
        except UnreadableClipsError as error:
            errors = pd.DataFrame({"error": error.errors.values()}, clips.index[list(error.errors)])
            readable = clips.drop(errors.index)
            return pd.concat([errors, self._label_new_clips(readable)]) if len(readable) else errors
        probabilities, x = self._classify_each(list(clips), x), x.reshape(len(x), -1)
        labels = choose_labels(probabilities, self.classes)
        if self.evaluation.scaling:
            confidence = self._confidence.scale_probabilities(probabilities, self.evaluation.scaling, x)
        else:
            confidence = self._confidence.estimate_confidence(self._learned_labels, labels, x)
        return pd.DataFrame({"label": labels.astype(object), "confidence": confidence}, clips.index)

    def _find_nodes(self, clips: pd.Series, names: list[str]) -> np.ndarray:
        """Return the node with each clip's content, or -1. Among copies, a labelled node takes precedence."""
        stored = self.clips.sort_values("labelled", kind="stable")
        by_digest = dict(zip(stored.digest, stored.index, strict=True))
        by_name = {(row.digest, row.name): row.Index for row in stored[stored.labelled].itertuples()}
        nodes = np.full(len(clips), -1)
        for i, (clip, name) in enumerate(zip(clips, names, strict=True)):
            with suppress(UnreadableClipError):  # reported when its features are extracted
                digest = compute_clip_digest(clip)
                nodes[i] = by_name.get((digest, name), by_digest.get(digest, -1))
        return nodes

    def predict_labels(self, paths: Any) -> pd.DataFrame:
        """Return name, path, label, confidence, source ("user" or "model"), uncertain and error for each clip.

        A clip that is a node of the graph gets its transductive label. An unreadable one gets only an error.
        """
        clips = pd.Series(list_clips(paths))
        has_names = "name" in getattr(paths, "columns", ())
        names = list(paths["name"]) if has_names else [get_clip_name(clip.path) for clip in clips]
        table = self._label_nodes().reindex(self._find_nodes(clips, names)).reset_index(drop=True)
        if (is_new := table.label.isna()).any():
            table = pd.concat([table[~is_new], self._label_new_clips(clips[is_new])]).sort_index()
        return build_label_table(list(clips), names, table)

    def predict_timeline(self, path: str | Path, window_seconds: float = 2.0) -> pd.DataFrame:
        """Classify each window of a long video, and return the segments: start, end, label, confidence, uncertain."""
        windows, tables = list_windows(str(path), window_seconds), []
        for block in slice_rows(len(windows), WINDOWS_PER_BLOCK):  # only one block of features is in memory
            clips = pd.Series(windows[block])
            predictions = self._label_new_clips(clips).sort_index()
            tables.append(build_label_table(list(clips), [""] * len(clips), predictions))
        return merge_windows(pd.concat(tables, ignore_index=True))

    def probabilities(self, paths: Any) -> pd.DataFrame:
        """Return a row for each clip and a column for each class. Each clip joins the graph alone."""
        clips = list_clips(paths)
        rows = self._classify_each(clips, _extract_nodes(clips, self.recipe))
        return pd.DataFrame(rows, pd.Index(list(map(str, clips)), name="path"), self.classes)

    def predict(self, paths: Any, top: int = 3) -> pd.DataFrame:
        """Return the `top` most probable classes of each clip: path, rank, label, probability.

        A clip for which the model has no answer gets one row, with a missing label.
        """
        check_number(top, "top", 1, integer=True)
        rows = []
        for path, probabilities in self.probabilities(paths).iterrows():
            ranked = probabilities.nlargest(top).items() if np.ptp(probabilities) else [(None, np.nan)]
            rows += [
                (path, rank, label, probability) for rank, (label, probability) in enumerate(ranked, start=1)
            ]
        return pd.DataFrame(rows, columns=["path", "rank", "label", "probability"])

    def score(self, clips: pd.DataFrame) -> float:
        """Return the accuracy on the labelled clips. Refuses any that the model learned from, or a copy of one."""
        clips = clips[clips.label.notna()]
        learned = set(self.clips.digest[self.clips.labelled])
        is_seen = np.array([compute_clip_digest(clip) in learned for clip in list_clips(clips)])
        if self.signatures is not None:
            is_seen[find_copies(compute_signatures(clips), self.signatures)[:, 0]] = True
        if is_seen.any():
            raise KitError(
                f"The model was trained on {is_seen.sum()} of these {len(clips)} clips, or on copies of them "
                f"(first: {Path(clips.path.iloc[is_seen.argmax()]).name}): score it on others."
            )
        return float(
            np.mean(
                choose_labels(self.probabilities(clips).to_numpy(), self.classes) == clips.label.to_numpy()
            )
        )

    def neighbours(self, path: Any, k: int = 5) -> pd.DataFrame:
        """Return the k nearest stored clips: name, label and distance, indexed by their row in `fit`'s table."""
        check_number(k, "k", 1, integer=True)
        projection, stored = self._projected_nodes
        new = projection.project(_extract_nodes([path], self.recipe).reshape(1, -1))
        distances = np.maximum(projection.compute_distances(new, stored)[0], 0)
        nearest = self.clips[["name", "label"]].assign(distance=distances)
        return (
            nearest.set_axis(self.clips.get("row", self.clips.index))
            .rename_axis(None)
            .nsmallest(k, "distance")
        )

    def save(self, path: str | Path) -> None:
        """Write one file. It replaces an earlier model of that name, and nothing else."""
        write_model(Path(path).expanduser(), self)


def load_model(path: str | Path) -> Classifier:
    """Open what `Classifier.save` wrote."""
    return Classifier(**read_model(Path(path).expanduser()))


def fit(
    clips: pd.DataFrame,
    model: str = "propagate",
    policy: str = "knn",
    *,
    split: str | Split = "auto",
    nodes: str = "mean",
    groups: Any = None,
    seed: int = 0,
    preset: str = "default",
    **options: Any,
) -> Classifier:
    """Run `extract_features`, `build_graph` and `train`, each with its own `options`.

    Every clip is a node and every label is learned; `accuracy` comes from cross-validation over groups.
    With another `split`, or if the data set has its own, the test clips are left out and give `accuracy`.
    If some clips have no label, the default features are `LABELING_FEATURES`.

        fit(load_dataset("my_videos")).predict(["new.mp4"])
    """
    record = MODELS[check_name(model, MODELS, "model")]
    check_name(get_function_name(nodes), ("concat", "mean"), "node policy for new clips")
    if clips.label.nunique() < 2:
        raise KitError(f"fit needs labelled clips of at least two classes, not {clips.label.nunique()}.")
    feature_options = {name: options.pop(name) for name in FeatureConfig.model_fields if name in options}
    if clips.label.isna().any():
        feature_options = choose_feature_options(feature_options)
    config = FeatureConfig.parse(nodes=nodes, **feature_options)
    recipe = {"model": model, "seed": seed, **dict(config)}
    recipe["precision"] = resolve_precision(config.backbone, config.precision)
    pipeline = make_pipeline(ModelSpec(model, policy if record.needs_graph else None, **options), {}, preset)
    x = _extract_nodes(clips, recipe)

    context = (groups, seed, preset)
    is_cross_validated = split == "auto" and "split" not in clips
    if is_cross_validated:
        evaluation, tuned = cross_validate(pipeline, clips, x, *context)
        pipeline.model_options |= tuned
        parts = Split(np.flatnonzero(clips.label.notna()), np.arange(0), np.arange(0))
    else:
        parts = split if isinstance(split, Split) else make_split(clips, split, seed)
    trained = train_without_test_clips(pipeline, clips, x, parts, *context)
    result = predict_test_clips(pipeline, trained, clips, x, parts)
    if not is_cross_validated:
        evaluation = summarize_results([result], clips)

    stored = clips.iloc[trained.rows]
    table = stored[["name", "label"]].reset_index(drop=True).assign(row=trained.rows)
    table["digest"] = [compute_clip_digest(clip) for clip in list_clips(stored)]
    table["labelled"] = np.isin(trained.rows, np.r_[parts.train, parts.val])
    return Classifier(
        recipe=recipe,
        classes=result.classes.tolist(),
        clips=table,
        checkpoint=trained.checkpoint,
        attachment=trained.attachment,
        evaluation=evaluation,
        node_probabilities=trained.result.probabilities.astype(np.float32),
        signatures=compute_signatures(stored[table.labelled.to_numpy()]),
        result=result,
    )
