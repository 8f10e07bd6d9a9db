"""`compare`: several models on the same clips and splits, collected in one report."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._experiments.induction import train_inductively
from vgcnkit._experiments.pipelines import (
    Pipeline,
    check_options_are_used,
    describe_own_features,
    list_used_options,
    make_pipelines,
)
from vgcnkit._io.own_features import align_features
from vgcnkit._progress import show_progress
from vgcnkit._validation import KitError
from vgcnkit._video.clips import list_clips
from vgcnkit._video.frames import estimate_frame_count
from vgcnkit.edges import build_graph
from vgcnkit.features import extract_features, resolve_precision
from vgcnkit.graph import graph_stats
from vgcnkit.nodes import Nodes, convert_to_nodes, make_nodes
from vgcnkit.registry import ROWS, TABLE_2
from vgcnkit.report import Report
from vgcnkit.result import Result
from vgcnkit.split import Split, encode_groups, make_split
from vgcnkit.training import train

__all__ = ["ROWS", "TABLE_2", "compare", "select_options"]


def load_nodes(clips: Any, seed: int, features: Any = None, nodes: Any = None, **options: Any) -> Nodes:
    """Extract or look up the features. Without a node policy, each clip keeps its frames in order."""
    x = extract_features(clips, seed=seed, **options) if features is None else align_features(features, clips)
    return convert_to_nodes(x) if nodes is None else make_nodes(x, nodes)


def vote_by_group(result: Result, groups: Any) -> Result:
    """Give the test clips of each group their majority class. The mean probability breaks a tie."""
    test, probabilities = result.split.test, result.probabilities.copy()
    votes = probabilities[test] == probabilities[test].max(axis=1, keepdims=True)
    scores = (
        pd.DataFrame(votes + 0.001 * probabilities[test])
        .groupby(encode_groups(groups)[test])
        .transform("sum")
    )
    probabilities[test] = scores.div(scores.sum(axis=1), axis=0)
    return replace(result, probabilities=probabilities)


def _describe_pipeline(pipeline: Pipeline, preset: str) -> dict[str, Any]:
    """Return the report columns that a `Result` does not know."""
    columns = pipeline.spec.options | pipeline.feature_options | pipeline.own_options
    if "features" in columns:
        columns["features"] = describe_own_features(columns["features"])
    if "precision" in columns:
        columns["precision"] = resolve_precision(columns["backbone"], columns["precision"])
    columns = {name: value for name, value in columns.items() if name not in pipeline.model_options}
    return columns | {
        "preset": preset if pipeline.model.presets else None,
        "fixed": " ".join(pipeline.spec.options),
    }


def _run_pipeline(
    name: str,
    pipeline: Pipeline,
    clips: pd.DataFrame,
    nodes: Nodes | None,
    splits: list[Split],
    seed: int,
    preset: str,
) -> list[Report]:
    labels, columns, graph = clips.label.to_numpy(), _describe_pipeline(pipeline, preset), None
    is_inductive = pipeline.uses_protocol("one_at_a_time")
    groups = clips.group.to_numpy() if pipeline.uses_protocol("across_groups") else None
    if nodes and pipeline.graph_options and not is_inductive:
        graph = build_graph(nodes, groups=groups, seed=seed, **pipeline.graph_options)
        columns |= graph_stats(graph, labels[nodes.clip], encode_groups(clips.group)[nodes.clip]).to_dict()

    reports = []
    for split in splits:
        if is_inductive:
            x = nodes.x if nodes else np.zeros((len(clips), 1), np.float32)
            result = train_inductively(pipeline, clips, x, split, groups, seed, preset)
        else:
            context: dict[str, Any] = {"graph": graph, "clips": clips, "seed": seed, "preset": preset}
            result = train(pipeline.spec.model, nodes, labels, split, **context, **pipeline.model_options)
        if pipeline.uses_protocol("vote_by_group"):
            result = vote_by_group(result, clips.group)
        reports.append(Report.of(result, clips, model=name, **columns))
    return reports


def _drop_models_that_need_motion(pipelines: dict[str, Pipeline], clips: pd.DataFrame) -> dict[str, Pipeline]:
    """Single images have one frame and no motion."""
    kept, are_images = {}, None
    for name, pipeline in pipelines.items():
        options = pipeline.feature_options
        if "features" not in options:
            if are_images is None:
                are_images = all(estimate_frame_count(clip) == 1 for clip in list_clips(clips))
            if are_images and options:
                options["n_frames"] = 1
            if pipeline.model.inputs != "nodes" and (are_images or options.get("n_frames") == 1):
                continue
        kept[name] = pipeline
    return kept


def select_options(models: Any, options: Mapping[str, Any]) -> dict[str, Any]:
    """Return those of `options` that at least one of `models` uses."""
    used = list_used_options(make_pipelines(models, options))
    return {name: value for name, value in options.items() if name in used}


def compare(
    clips: pd.DataFrame,
    models: Sequence[Any] | Mapping[str, Any] = TABLE_2,
    splits: Sequence[str | Split] = ("paper", "groups"),
    *,
    seed: int = 0,
    labels_per_class: int | None = None,
    preset: str = "default",
    features: Any = None,
    **options: Any,
) -> Report:
    """Train each of `models` on each split.

    A model is a name from `ROWS`, your own function or, in a mapping from names to rows, a `ModelSpec`.
    Each of `options` (the fields in `config`, `pixel_width` and so on for C3D and LRCN, and the parameters of your own
    functions) goes to the rows that use it. `features`, keyed by clip name, replace the backbone's.

        compare(clips, {"mine": ModelSpec("gcn", my_policy), "gcn-knn": "gcn-knn"}, ["groups"], dropout=0.2)
    """
    options["features"] = features
    requested = make_pipelines(models, options, preset)
    check_options_are_used(requested, options)
    splits = [splits] if isinstance(splits, str | Split) else splits
    if labels_per_class is not None and any(isinstance(split, Split) for split in splits):
        raise KitError(
            "labels_per_class does not apply to a Split that is already made: pass it to make_split."
        )
    parts = [s if isinstance(s, Split) else make_split(clips, s, seed, labels_per_class) for s in splits]
    pipelines = _drop_models_that_need_motion(requested, clips)
    if not pipelines or not parts:
        raise KitError(
            "Nothing to train: name a split and a model. lstm, c3d and lrcn need several frames per clip."
        )

    reports, nodes, nodes_key = [], None, None
    for name, pipeline in show_progress(pipelines.items(), "Comparing", unit="model"):
        key = {k: id(v) if k == "features" else v for k, v in pipeline.feature_options.items()}
        if key != nodes_key:
            nodes, nodes_key = load_nodes(clips, seed, **pipeline.feature_options) if key else None, key
        reports += _run_pipeline(name, pipeline, clips, nodes, parts, seed, preset)
    report = Report.concat(reports)
    return replace(
        report, about=report.about | {"left_out": [name for name in requested if name not in pipelines]}
    )
