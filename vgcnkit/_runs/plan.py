"""Expand a notebook or a run file into the points to execute, and validate them before any work."""

import hashlib
import itertools
import math
import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nbformat
import yaml

from vgcnkit import experiment
from vgcnkit._io.course import get_course_root
from vgcnkit._runs.parameters import (
    PARAMETERS,
    PATH_PARAMETERS,
    SHARED_PARAMETERS,
    RunConfig,
    parse_assignments,
    parse_literal,
    parse_parameter,
)
from vgcnkit._runs.sources import use_search_path
from vgcnkit._validation import KitError, check_name
from vgcnkit.config import FeatureConfig

MAX_POINTS = 10_000


@dataclass(frozen=True)
class Notebook:
    path: Path
    code_digest: str
    defaults: dict[str, Any]
    accepts_options: bool  # it calls `get_compare_options`, so it takes options that it does not declare
    search_path: tuple[Path, ...]  # where the user's modules are; the first is the working directory


@dataclass(frozen=True)
class Point:
    notebook: Notebook
    given: dict[str, Any]

    @property
    def parameters(self) -> dict[str, Any]:
        values = self.notebook.defaults | self.given
        return {name: value for name, value in values.items() if name != "output_dir"}

    def resolve_paths(self) -> dict[str, str]:
        """Return the absolute path for each parameter that names an existing file or directory.

        A given path is relative to the caller's directory, and a default first to the notebook's.
        """
        paths = {}
        for name, value in self.parameters.items():
            if name in PATH_PARAMETERS and isinstance(value, str) and value not in ("", "demo"):
                directories = [Path()] if name in self.given else [self.notebook.path.parent, Path()]
                candidates = (directory / os.path.expanduser(value) for directory in directories)
                if path := next(filter(os.path.exists, candidates), None):
                    paths[name] = os.path.abspath(path)
        return paths


def find_file(name: str, directory: Path = Path()) -> Path:
    """Return a file in `directory` or, for a bare name such as `table2`, one that ships with the kit."""
    path = directory / Path(name).expanduser()
    if path.is_file():
        return path.parent.resolve() / path.name
    if Path(name).name != name:
        raise KitError(f"There is no file {path}: give the path of a notebook or of a run file.")
    root = get_course_root()
    shipped = sorted([*root.glob("notebooks/*.ipynb"), *root.glob("papermill_runs/*.yaml")])
    files = {file.name if Path(name).suffix else file.stem: file for file in shipped}
    return files[check_name(name, files, "notebook or run file")]


def read_notebook(path: Path, run_file: Path | None = None) -> Notebook:
    try:
        cells = [cell for cell in nbformat.read(path, as_version=4).cells if cell.cell_type == "code"]
        tagged = (cell.source for cell in cells if "parameters" in cell.metadata.get("tags", []))
        defaults = parse_assignments(next(tagged, ""))
    except (ValueError, AttributeError, SyntaxError, nbformat.ValidationError) as error:
        raise KitError(f"Cannot read {path} as a notebook ({error}): fix it in JupyterLab.") from None
    code = repr([cell.source for cell in cells])
    if defaults.get("dataset") == "" and "load_course_dataset(" in code:
        defaults["dataset"] = "demo"  # the choice of lesson 00 does not apply to a run
    search_path = tuple(dict.fromkeys([path.parent, (run_file or path).parent, Path.cwd()]))
    digest = hashlib.sha256(code.encode()).hexdigest()
    return Notebook(path, digest, defaults, "get_compare_options(" in code, search_path)


class _RunFileLoader(yaml.BaseLoader):
    """Loads every scalar as a string, so that 2024 can name a directory, and refuses duplicate keys."""

    def construct_mapping(self, node: Any, deep: bool = False) -> dict:
        keys = [key.value for key, _ in node.value]
        if duplicates := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"{duplicates[0]!r} appears twice")
        return super().construct_mapping(node, deep)


def _to_list(value: Any) -> list:
    return value if isinstance(value, list) else [value]


def _read_run_file(path: Path) -> tuple[list[Notebook], dict[str, Any], list[dict[str, Any]]]:
    try:
        content = yaml.load(path.read_bytes(), _RunFileLoader)
    except yaml.YAMLError as error:
        raise KitError(f"Invalid YAML in {path}: {' '.join(str(error).split())}") from None
    content = content if isinstance(content, dict) else {}
    for key in content:
        check_name(key, ("notebooks", "parameters", "grid"), "run file key")
    names, fixed = _to_list(content.get("notebooks", "")), content.get("parameters") or {}
    grids = _to_list(content.get("grid") or {})
    if not names or not all(name and isinstance(name, str) for name in names):
        raise KitError(f"{path} must name its notebooks, as in `notebooks: [experiment.ipynb]`.")
    if not all(isinstance(mapping, dict) and [] not in mapping.values() for mapping in [fixed, *grids]):
        raise KitError(f"In {path}, write parameters as `name: value` and a grid as `name: [value, ...]`.")
    return [read_notebook(find_file(name, path.parent), path) for name in names], fixed, grids


def _parse_value(notebook: Notebook, name: str, value: Any) -> Any:
    if name in (PARAMETERS if notebook.accepts_options else SHARED_PARAMETERS):
        return parse_parameter(name, value)
    # The user's own parameter is text if its default is, and otherwise JSON.
    default = (_to_list(notebook.defaults.get(name)) or [None])[0]
    if isinstance(default, str) and isinstance(value, list) == isinstance(notebook.defaults[name], list):
        return value
    parsed = parse_literal(value)
    if isinstance(parsed, str) and notebook.defaults.get(name) is not None:
        raise KitError(f"{name} must be written like 3, 0.5, true, null or [1, 2], not {value!r}.")
    return parsed


def _create_point(notebook: Notebook, values: dict[str, Any]) -> Point:
    """Return the point that has those of `values` that the notebook, and its models, use."""
    names = [name for name in values if notebook.accepts_options or name in notebook.defaults]
    point = Point(notebook, {name: _parse_value(notebook, name, values[name]) for name in names})
    if not notebook.accepts_options:
        return point
    declared = RunConfig.model_fields.keys() & notebook.defaults.keys()
    used = {*get_used_options(point), *declared, "labels_per_class"}
    unset = {name for name, value in point.given.items() if value is None and name in notebook.defaults}
    return replace(point, given={name: point.given[name] for name in names if name in used | unset})


def get_used_options(point: Point) -> dict[str, Any]:
    """Return the options of `compare`, given or default, that the point's models use."""
    options = {
        name: value
        for name, value in point.parameters.items()
        if value is not None and (name == "features" or name not in RunConfig.model_fields)
    }
    return experiment.select_options(point.parameters.get("models", experiment.TABLE_2), options)


def _check_parameters_used(requested: list[dict[str, Any]], points: list[Point]) -> None:
    """Refuse a parameter that no point receives, unless it was only unset or set to its default."""
    received_names = {name for point in points for name in point.given}
    notebooks = {point.notebook.path: point.notebook for point in points}.values()
    known_names = {name: None for notebook in notebooks for name in notebook.defaults if name != "output_dir"}
    if any(notebook.accepts_options for notebook in notebooks):
        known_names |= dict.fromkeys(name for name in PARAMETERS if name not in RunConfig.model_fields)
    for name, values in (item for mapping in requested for item in mapping.items()):
        if name in received_names:
            continue
        if not known_names:
            raise KitError(f"The notebook has no cell tagged 'parameters' that sets {name}: add one.")
        check_name(name, known_names, "parameter")
        defaults = [
            None,
            dict(FeatureConfig()).get(name),
            *(notebook.defaults.get(name) for notebook in notebooks),
        ]
        if any(value not in defaults for value in parse_literal(_to_list(values))):
            raise KitError(f"No model of this run uses {name}: remove it, or add a model that does.")


def create_plan(path: Path, overrides: dict[str, str]) -> tuple[list[Point], list[str]]:
    """Return the distinct points of a notebook or a run file, and the names on its grid."""
    is_notebook = path.suffix == ".ipynb"
    notebooks, fixed, grids = ([read_notebook(path)], {}, [{}]) if is_notebook else _read_run_file(path)
    if "output_dir" in itertools.chain(overrides, fixed, *grids):
        raise KitError("The runner sets output_dir itself: choose the directory with --out.")
    points: dict[str, Point] = {}
    for notebook, grid in itertools.product(notebooks, grids):
        axes = {name: _to_list(values) for name, values in grid.items() if name not in overrides}
        if len(points) + math.prod(map(len, axes.values())) > MAX_POINTS:
            raise KitError(f"{path.name} has more than {MAX_POINTS:,} points: divide it into several files.")
        with use_search_path(notebook.search_path):
            for values in itertools.product(*axes.values()):
                point = _create_point(notebook, fixed | dict(zip(axes, values, strict=True)) | overrides)
                points.setdefault(repr((notebook.path, sorted(point.parameters.items()))), point)
    _check_parameters_used([overrides, fixed, *grids], list(points.values()))
    return list(points.values()), list(dict.fromkeys(itertools.chain(*grids)))
