"""`train`: one entry point for every model, which withholds the test labels."""

import inspect
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._support.shuffling import choose_row_order
from vgcnkit._validation import (
    KitError,
    check_length,
    check_number,
    check_options,
    drop_unset,
    get_function_name,
)
from vgcnkit._video.frame_cache import read_pixels
from vgcnkit.config import ModelConfig
from vgcnkit.graph import Graph
from vgcnkit.nodes import Nodes, convert_to_nodes
from vgcnkit.registry import MODELS, Model, resolve_model
from vgcnkit.result import Result
from vgcnkit.split import Split
from vgcnkit.task import Fitted, Task


def _check_inputs(
    name: str, model: Model, nodes: Nodes, labels: np.ndarray, split: Split, graph: Any
) -> None:
    check_length(labels, nodes.clip.max() + 1, "labels")
    if np.r_[split.train, split.val, split.test, 0].max() >= len(labels):
        raise KitError(f"split refers to rows beyond these {len(labels)} clips: call make_split on them.")
    if n_missing := pd.isna(labels[np.r_[split.train, split.val]]).sum():
        raise KitError(
            f"{n_missing} clips in split.train or split.val have no label: call make_split on them."
        )
    if len(set(labels[split.train])) < 2:
        raise KitError("The training clips contain fewer than two classes: label clips of another class.")
    if (model.needs_graph or graph is not None) and not (
        isinstance(graph, Graph) and graph.n_nodes == len(nodes.x)
    ):
        raise KitError(
            f"{name} needs a graph of these {len(nodes.x)} nodes: pass graph=build_graph(x, policy)."
        )
    if model.inputs == "frames" and nodes.x.ndim != 3:
        raise KitError(f"{name} reads frames in order: pass features of shape (n_clips, n_frames, d).")


def _read_node_pixels(clips: pd.DataFrame | None, nodes: Nodes, n_frames: int, size: int) -> np.ndarray:
    if clips is None or len(clips) != nodes.clip.max() + 1:
        raise KitError("This model learns from pixels: pass clips=clips, with a row for each label.")
    pixels = read_pixels(clips, n_frames, size)
    return pixels if len(pixels) == len(nodes.x) else pixels[nodes.clip]


def _resolve_options(name: str, model: Model, preset: str, settings: dict[str, Any]) -> dict[str, Any]:
    defaults, settings = model.get_defaults(preset), drop_unset(settings)
    if model in MODELS.values():
        check_options(settings, defaults, f"the model {name}")
        declared = {key: value for key, value in settings.items() if key in ModelConfig.model_fields}
        return drop_unset(defaults) | settings | ModelConfig.parse(**declared).get_options()
    try:
        inspect.signature(model.import_function(model.fit)).bind(None, **settings)
    except TypeError as error:
        raise KitError(f"Cannot call the model {name} with the options {list(settings)}: {error}.") from None
    return drop_unset(defaults) | settings


def _fit_own_model(fit: Callable, task: Task, **options: Any) -> Fitted:
    """Call a user's model on shuffled rows."""
    order = choose_row_order(fit, len(task.x), task.seed, options)
    fitted = fit(task.reorder_rows(order), **options)
    fitted = fitted if isinstance(fitted, Fitted) else Fitted(np.asarray(fitted))
    shape = (len(task.x), task.n_classes)
    if fitted.probabilities.shape != shape or not np.isfinite(fitted.probabilities).all():
        raise KitError(
            f"A model must return finite probabilities of shape {shape}, not {fitted.probabilities.shape}."
        )
    return replace(fitted, probabilities=fitted.probabilities[np.argsort(order)])


def train(
    model: str | Callable[..., Any] | Model,
    x: Any,
    labels: Any,
    split: Split,
    *,
    graph: Graph | None = None,
    clips: pd.DataFrame | None = None,
    seed: int = 0,
    preset: str = "default",
    **settings: Any,
) -> Result:
    """Train a model on `split.train`, stop or tune it on `split.val`, and predict every clip.

    `x` is features or `Nodes`; the probabilities of one clip's nodes are averaged. `settings` (`epochs`, `width`, ...)
    replace the preset's. Your own model is a function from a `Task` to probabilities, (n_nodes, n_classes).

    >>> train("probe", [[0, 1], [1, 0], [0, 2]], ["a", "b", "a"], Split([0, 1], [], [2])).accuracy
    1.0
    """
    name, record = get_function_name(model), resolve_model(model)
    options = _resolve_options(name, record, preset, settings)
    seed, labels = int(check_number(seed, "seed", 0, 2**32 - 1, integer=True)), np.asarray(labels)
    nodes = convert_to_nodes(np.zeros((len(labels), 1)) if record.inputs == "pixels" else x)
    _check_inputs(name, record, nodes, labels, split, graph)

    labelled = np.r_[split.train, split.val]
    y = np.full(len(labels), -1)
    classes, y[labelled] = np.unique(labels[labelled], return_inverse=True)
    task = Task(
        x=nodes.x,
        y=y[nodes.clip],
        train=np.flatnonzero(np.isin(nodes.clip, split.train)),
        val=np.flatnonzero(np.isin(nodes.clip, split.val)),
        known=np.flatnonzero(~np.isin(nodes.clip, split.test)),
        n_classes=len(classes),
        graph=graph,
        seed=seed,
        read_pixels=partial(_read_node_pixels, clips, nodes),
    )

    fit = record.import_function(record.fit)  # before the timer, since importing TensorFlow takes seconds
    if record.inputs == "pixels":
        task = replace(task, x=task.read_pixels(options["n_frames"], options["size"]))
    if record not in MODELS.values():
        fit = partial(_fit_own_model, fit)
    elif record.inputs == "nodes":
        task = replace(task, x=task.flat)
    start = time.perf_counter()
    fitted = fit(task, **options)
    seconds = time.perf_counter() - start

    uses_graph = graph is not None and (record.needs_graph or record not in MODELS.values())
    return Result(
        model=name,
        classes=classes,
        labels=labels,
        split=split,
        probabilities=pd.DataFrame(fitted.probabilities).groupby(nodes.clip).mean().to_numpy(),
        fitted=fitted,
        options=options,
        graph_rule=graph.rule if graph and uses_graph else {},
        uses_pixels=record.inputs == "pixels",
        seed=seed,
        seconds=seconds,
    )
