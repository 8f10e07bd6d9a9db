"""The type, range and description of each notebook parameter. Options of the method come from `config`.

papermill passes `false`, `[1,2]` and `1e-3` as strings, so each parser accepts a string or the value itself.
"""

import ast
import contextlib
import json
import os
import re
from collections.abc import Mapping, MutableMapping
from importlib import import_module
from typing import Annotated, Any, Literal

import yaml
from pydantic import Field

from vgcnkit._validation import KitError, check_name
from vgcnkit.config import Config, FeatureConfig, GraphConfig, Integer, ModelConfig


class RunConfig(Config):
    """The parameters of a run that are not options of the method."""

    dataset: str = Field("", description="demo, ucf101-subset, a directory or a CSV file")
    skip_unreadable: bool = Field(False, description="leave out clips that cannot be read")
    labels: str | None = Field(None, description="a CSV file that labels the clips of a directory")
    columns: dict[str, str | None] | None = Field(None, description="the CSV file's header for each column")
    features: str | None = Field(None, description="an .npz file with an array for each clip name")
    split: str = Field("auto", description="how clips are divided into training and test")
    splits: list[str] = Field([], description="the splits to train and score on")
    models: list[Any] | dict[str, Any] = Field([], description="the models to train")
    seed: Annotated[Integer, Field(ge=0, lt=2**32)] = Field(0, description="fixes every random choice")
    preset: Literal["default", "paper"] = Field("default", description="training settings: default or paper")
    labels_per_class: Integer | None = Field(None, ge=1, description="labels kept per class; None keeps all")
    sweep_dir: str = Field("", description="directory of a sweep; empty runs a small example")
    output_dir: str = Field("", description="directory for the results; empty saves nothing")


_PREFIXED_CONFIGS: list[tuple[str, type[Config]]] = [
    ("", ModelConfig),
    ("pixel_", ModelConfig),
    ("", GraphConfig),
    ("", FeatureConfig),
    ("", RunConfig),
]
# parameter -> (the config that declares it, its field)
PARAMETERS: dict[str, tuple[type[Config], str]] = {
    prefix + name: (config, name) for prefix, config in _PREFIXED_CONFIGS for name in config.model_fields
}
# These mean the same in every notebook. The rest, such as `alpha` and `size`, are reserved only where they
# are passed to `compare`, so that other notebooks can use those names for their own parameters.
SHARED_PARAMETERS = {
    *RunConfig.model_fields.keys() - {"labels", "columns", "features"},
    *("n_frames", "sampling", "backbone", "nodes", "k", "quantile", "metric", "mutual", "weighted"),
    *("epochs", "patience", "width", "learning_rate", "pixel_width", "pixel_size", "pixel_epochs"),
}
DATASET_PARAMETERS = ("dataset", "skip_unreadable", "labels", "columns")
PATH_PARAMETERS = ("dataset", "labels", "features", "sweep_dir", "output_dir")

# parameter -> (module, its table of built-in names, what the names denote)
_BUILT_IN_NAMES = {
    "split": ("split", "SPLITS", "split"),
    "splits": ("split", "SPLITS", "split"),
    "models": ("experiment", "ROWS", "model"),
    "sampling": ("sampling", "SAMPLERS", "sampling policy"),
    "nodes": ("nodes", "NODE_POLICIES", "node policy"),
    "policy": ("edges", "POLICIES", "edge policy"),
}


def parse_literal(value: Any) -> Any:
    """Return the JSON value that a string spells, or else `value`. Lists and dicts are parsed by item."""
    if isinstance(value, list):
        return [parse_literal(item) for item in value]
    if isinstance(value, dict):
        return {key: parse_literal(item) for key, item in value.items()}
    if isinstance(value, str):
        with contextlib.suppress(ValueError):
            return json.loads({"True": "true", "False": "false", "None": "null"}.get(value, value))
    return value


def _parse_collection(name: str, value: Any) -> Any:
    """Parse `a,b`, `[a, b]` or `{key: a}`."""
    if isinstance(value, str) and value.lstrip().startswith("{"):
        try:
            value = yaml.load(value, yaml.BaseLoader)
        except yaml.YAMLError:
            raise KitError(f"{name} must be written like {{key: value}}, not {value!r}.") from None
    elif isinstance(value, str) and name != "columns":
        items = (item.strip(" '\"") for item in value.strip().strip("[]").split(","))
        value = [item for item in items if item]
    if name == "columns" and isinstance(value, dict):
        return {key: None if header in ("null", "None") else header for key, header in value.items()}
    if isinstance(value, list | tuple):
        if not value:
            raise KitError(f"{name} is empty: name at least one.")
        return [item for index, item in enumerate(value) if item not in value[:index]]
    return value


def _check_built_in_names(name: str, value: Any) -> None:
    module, table, kind = _BUILT_IN_NAMES[name]
    items = value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    for item in items:
        if isinstance(item, str) and (":" not in item or kind == "split"):
            check_name(item, getattr(import_module(f"vgcnkit.{module}"), table), kind)


def parse_parameter(name: str, value: Any) -> Any:
    """Convert and validate the value of one of `PARAMETERS`. Raises `KitError` for an invalid one."""
    config, field = PARAMETERS[check_name(name, PARAMETERS, "parameter")]
    is_optional = config.model_fields[field].default is None
    if value is None or (is_optional and isinstance(value, str) and value.lower() in ("none", "null")):
        if not is_optional:
            raise KitError(f"{name} must have a value, not None.")
        return None
    if name in PATH_PARAMETERS:
        if isinstance(value, float | bool):
            raise KitError(f"{name} must be text, not {value!r}: with plain papermill, pass it by -r.")
        if isinstance(value, os.PathLike | int):  # papermill converts a directory named 2024 to a number
            value = str(value)
    elif name in ("splits", "models", "columns"):
        value = _parse_collection(name, value)
    elif isinstance(value, str) and isinstance(number := parse_literal(value), float):
        value = number  # pydantic does not accept the string "1e3" as an integer
    try:
        value = getattr(config.parse(**{field: value}), field)
    except KitError as error:
        raise KitError(name.removesuffix(field) + str(error)) from None
    if name in _BUILT_IN_NAMES:
        _check_built_in_names(name, value)
    return value


def parse_assignments(source: str) -> dict[str, Any]:
    """Return the top-level assignments of a cell. A value that is not a JSON literal is kept as its source."""
    values: dict[str, Any] = {}
    for statement in ast.parse(source).body:
        if isinstance(statement, ast.Assign | ast.AnnAssign) and statement.value:
            target = statement.targets[0] if isinstance(statement, ast.Assign) else statement.target
            try:
                value = json.loads(json.dumps(ast.literal_eval(statement.value)))
            except ValueError, TypeError:
                value = ast.unparse(statement.value)
            values[ast.unparse(target)] = value
    return values


def _get_declared_names(namespace: Mapping[str, Any]) -> list[str]:
    """Return the names that the parameters cell and papermill's injected cell assign.

    A kernel does not know cell tags, so the cells are found in IPython's input history: the parameters cell
    is the last one that annotates `dataset`. Without a history (nbval, a script) the namespace is new.
    """
    history = [cell for cell in namespace.get("_ih", []) if cell]
    if not history:
        return [name for name in PARAMETERS if name in namespace]
    starts = [index for index, cell in enumerate(history) if re.search(r"^dataset *:.*=", cell, re.M)]
    cells = [history[starts[-1]]] if starts else []
    candidates = history[starts[-1] + 1 : starts[-1] + 2] if starts else history
    cells += [cell for cell in candidates if cell.startswith("# Parameters\n")][:1]
    return [name for cell in cells for name in parse_assignments(cell) if name in namespace]


def check_parameters(namespace: MutableMapping[str, Any]) -> None:
    """Convert a notebook's parameters in place, and refuse invalid ones: `check_parameters(globals())`.

    Other variables are ignored, whatever their names.
    """
    names = [name for name in _get_declared_names(namespace) if name in SHARED_PARAMETERS]
    namespace.update({name: parse_parameter(name, namespace[name]) for name in names})


def get_compare_options(namespace: Mapping[str, Any]) -> dict[str, Any]:
    """Return a notebook's parameters as arguments: `compare(clips, **get_compare_options(globals()))`.

    A notebook that calls this accepts every option of `compare` as a parameter, without declaring it.
    """
    options = {}
    for name in _get_declared_names(namespace):
        if name not in (*DATASET_PARAMETERS, "output_dir"):
            value = namespace[name]
            options[name] = parse_parameter(name, value) if name in PARAMETERS else parse_literal(value)
    return {name: value for name, value in options.items() if value is not None}
