"""Routing of keyword options to the stages that use them: features, graph and model."""

import os
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from vgcnkit._validation import (
    KitError,
    check_options,
    drop_unset,
    get_function_name,
    get_option_defaults,
    resolve_function,
)
from vgcnkit.config import FeatureConfig, GraphConfig, ModelConfig
from vgcnkit.edges import POLICIES, get_policy_defaults
from vgcnkit.nodes import NODE_POLICIES
from vgcnkit.registry import MODELS, ROWS, Model, ModelSpec, resolve_model
from vgcnkit.sampling import SAMPLERS

# Options of a `ModelSpec` that change how a model is evaluated.
PROTOCOLS = ("across_groups", "one_at_a_time", "vote_by_group")


@dataclass(eq=False)
class Pipeline:
    """One row of a results table, with its options sorted by stage."""

    spec: ModelSpec
    model: Model
    available: dict[str, Any]
    accepted: list[str] = field(default_factory=list)  # every option that some stage reads
    own_options: dict[str, Any] = field(default_factory=dict)  # those bound to the user's own functions
    feature_options: dict[str, Any] = field(default_factory=dict)
    graph_options: dict[str, Any] = field(default_factory=dict)  # empty if the model gets no graph
    model_options: dict[str, Any] = field(default_factory=dict)

    def take_options(self, names: Any, prefix: str = "") -> dict[str, Any]:
        self.accepted += [prefix + name for name in names]
        return drop_unset({name: self.available.get(prefix + name) for name in names})

    def bind_own_function(self, reference: Any, table: Mapping, kind: str, n_positional: int) -> Any:
        """Bind the options that the user's own function names. A built-in name passes through."""
        if isinstance(reference, str) and ":" not in reference and (not table or reference in table):
            return reference
        function = resolve_function(reference, table, kind)
        if isinstance(function, type):  # a layer class has many parameters that are not options
            return function
        defaults = get_option_defaults(function, n_positional)
        defaults = {
            name: value for name, value in defaults.items() if name not in ("seed", "previews", "activation")
        }
        options = self.take_options(defaults)
        self.own_options |= drop_unset(defaults) | options
        if not options:
            return function
        bound = partial(function, **options)
        bound.__name__ = get_function_name(function)  # type: ignore[attr-defined]
        return bound

    def uses_protocol(self, name: str) -> bool:
        return bool(self.spec.options.get(name))


def _route_feature_options(pipeline: Pipeline) -> None:
    own_features = pipeline.take_options(["features"])
    names = [] if own_features else ["n_frames", "sampling", "backbone", "precision"]
    names += ["nodes"] if pipeline.model.inputs == "nodes" else []
    config = FeatureConfig.parse(**pipeline.take_options(names))
    options = own_features | {name: getattr(config, name) for name in names}
    if "sampling" in options:
        options["sampling"] = pipeline.bind_own_function(config.sampling, SAMPLERS, "sampling policy", 2)
    if "nodes" in options:
        options["nodes"] = pipeline.bind_own_function(config.nodes, NODE_POLICIES, "node policy", 1)
    pipeline.feature_options = options


def _route_graph_options(pipeline: Pipeline) -> None:
    policy = pipeline.take_options(["policy"]).get("policy", "knn" if pipeline.model.needs_graph else None)
    if policy is None:
        return
    function = resolve_function(policy, POLICIES, "edge policy")
    options = pipeline.take_options(get_policy_defaults(function))
    if function in POLICIES.values():
        options = GraphConfig.parse(**options).get_options()
    pipeline.graph_options = {"policy": policy} | options


def _route_model_options(pipeline: Pipeline, preset: str) -> None:
    model = pipeline.model
    names = model.get_defaults(preset)
    if model.inputs == "pixels":
        options = pipeline.take_options(names, "pixel_") | {
            k: v for k, v in pipeline.spec.options.items() if k in names
        }
        pipeline.accepted += [name for name in pipeline.spec.options if name in names]
    else:
        options = pipeline.take_options(names)
    if model in MODELS.values():
        ModelConfig.parse(
            **{name: value for name, value in options.items() if name in ModelConfig.model_fields}
        )
        if "layer" in options:
            options["layer"] = pipeline.bind_own_function(options["layer"], {}, "layer", 2)
    pipeline.model_options = options


def make_pipeline(row: Any, options: Mapping[str, Any], preset: str = "default") -> Pipeline:
    """Resolve a row (a name, a function or a `ModelSpec`), and give each stage the options that it uses."""
    spec = resolve_function(row, ROWS, "model")
    spec = spec if isinstance(spec, ModelSpec) else ModelSpec(spec)
    available = (spec.defaults if preset == "default" else {}) | drop_unset(options) | spec.options
    pipeline = Pipeline(spec, resolve_model(spec.model), available)
    if pipeline.model.inputs != "pixels":
        _route_feature_options(pipeline)
    if pipeline.model.needs_graph or pipeline.model not in MODELS.values():
        _route_graph_options(pipeline)
    _route_model_options(pipeline, preset)
    protocols = PROTOCOLS if pipeline.graph_options else PROTOCOLS[1:]
    check_options(
        spec.options, [*pipeline.accepted, *protocols], f"the model {get_function_name(spec.model)}"
    )
    return pipeline


def make_pipelines(models: Any, options: Mapping[str, Any], preset: str = "default") -> dict[str, Pipeline]:
    """Resolve a list of rows, or a mapping from names to rows."""
    if not isinstance(models, Mapping):
        rows = list(dict.fromkeys([models] if isinstance(models, str | ModelSpec | Callable) else models))  # type: ignore[arg-type]
        models = {get_function_name(row.model if isinstance(row, ModelSpec) else row): row for row in rows}
        if len(models) < len(rows) or any(isinstance(row, ModelSpec) for row in rows):
            raise KitError('Each of your own rows needs a distinct name: pass models={"mine": spec, ...}.')
    for name, row in models.items():
        if name in ROWS and row != name and row is not ROWS[name]:
            raise KitError(f"{name!r} is the name of a built-in model: give your row another name.")
    return {name: make_pipeline(row, options, preset) for name, row in models.items()}


def list_used_options(pipelines: Mapping[str, Pipeline]) -> list[str]:
    """Return the shared options that would affect at least one of the rows."""
    names = (name for p in pipelines.values() for name in p.accepted if name not in p.spec.options)
    return list(dict.fromkeys(names))


def check_options_are_used(pipelines: Mapping[str, Pipeline], options: Mapping[str, Any]) -> None:
    defaults = FeatureConfig().get_options()
    changed = {
        name: value for name, value in options.items() if name not in defaults or value != defaults[name]
    }
    used = list_used_options(pipelines)
    for name in drop_unset(changed).keys() - set(used):
        if fixed_in := [row for row, pipeline in pipelines.items() if name in pipeline.spec.options]:
            raise KitError(
                f"The option {name!r} is fixed by the name of {', '.join(fixed_in)}: "
                f'add a row of your own, such as {{"mine": ModelSpec("gcn", {name}=...)}}.'
            )
    check_options(changed, used, ", ".join(pipelines))


def describe_own_features(features: Any) -> str:
    return os.path.basename(features) if isinstance(features, str | os.PathLike) else "own"
