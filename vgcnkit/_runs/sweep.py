"""Run a notebook, or every point of a run file."""

import shutil
import uuid
from concurrent.futures import Executor, ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
from filelock import FileLock
from tqdm import tqdm

from vgcnkit._io.environment import get_devices
from vgcnkit._progress import show_progress
from vgcnkit._runs import executors, records
from vgcnkit._runs.parameters import DATASET_PARAMETERS
from vgcnkit._runs.plan import Point, create_plan, find_file, get_used_options, read_notebook
from vgcnkit._runs.runner import Job
from vgcnkit._runs.sources import use_search_path
from vgcnkit._runs.sweep_results import REPORT_NOTEBOOK, merge_reports, write_outputs
from vgcnkit._validation import KitError
from vgcnkit.config import BACKBONES
from vgcnkit.dataset import describe_dataset, get_dataset_info, load_dataset
from vgcnkit.features import extract_features
from vgcnkit.report import Report, load_report

type PointTask = tuple[Point, pd.DataFrame | None, Job]  # with the clips, if it has a `dataset`

_CLIPS_PER_TASK = 64
_EXTRACTION_OPTIONS = ("n_frames", "backbone", "sampling", "precision")


@dataclass(frozen=True)
class Outcome:
    notebook: Path  # the executed notebook, or a sweep's report notebook
    report: Report | None
    errors: list[str]
    devices: dict[str, str]


def run_target(
    target: str,
    overrides: dict[str, str],
    out: Path | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    timeout: int | None = None,
) -> Outcome:
    """Execute `target`, which is a notebook or a run file."""
    path = find_file(target)
    is_sweep = path.suffix != ".ipynb"
    if scheduler and not is_sweep:
        raise KitError("--scheduler distributes the points of a run file: name this notebook in one.")
    points, grid = create_plan(path, overrides)
    if out:
        records.check_output_directory(out, is_sweep)
    _check_inputs(points)
    datasets = _load_datasets(points)
    descriptions = list(map(_describe_point, points, datasets, strict=True))
    clip_counts = [0 if clips is None else len(clips) for clips in datasets]
    timeout = timeout or max(3600, 10 * max(clip_counts))  # one cell may extract all the features
    lock = records.lock_output_directory(out, path.stem, points, descriptions, is_sweep)

    if not is_sweep:
        with lock as directory:
            print(f"Writing to {directory}")
            return _run_notebook(_create_job(points[0], directory, descriptions[0], timeout))

    memory = max(
        map(executors.estimate_memory, (point.parameters for point in points), clip_counts, strict=True)
    )
    local = executors.open_local_executor(workers or executors.choose_worker_count(memory))
    with executors.open_dask_executor(scheduler) if scheduler else local as executor, lock as directory:
        print(f"Writing to {directory}")
        run_id = uuid.uuid4().hex  # a Dask worker may still hold a kernel with an earlier run's modules
        create_job = partial(_create_job, timeout=timeout, run_id=run_id)
        jobs = map(
            create_job, points, records.get_point_directories(directory, points), descriptions, strict=True
        )
        record = {"run_file": path.name, "grid": grid, "points": descriptions}
        return _run_sweep(executor, list(zip(points, datasets, jobs, strict=True)), directory, record)


def _run_sweep(
    executor: Executor, tasks: list[PointTask], directory: Path, record: dict[str, Any]
) -> Outcome:
    """Execute the unfinished points and write the merged outputs. A complete sweep is left unchanged."""
    points, jobs = [point for point, _, _ in tasks], [job for _, _, job in tasks]
    pending = [(point, clips, job) for point, clips, job in tasks if not records.is_finished(job.output_path)]
    print(f"{len(jobs)} points, of which {len(jobs) - len(pending)} are finished already.")
    previous = records.read_record(directory)
    record = record | {"outputs": previous.get("outputs", {})}
    has_outputs = all((directory / name).exists() for name in record["outputs"])
    errors, devices = [], previous.get("devices", {})

    if needs_outputs := pending or previous.get("status") != "finished" or not has_outputs:
        records.write_record(directory, record | {"status": "started"})
        errors = _run_points(executor, pending, devices)
        if edited := records.find_edited_sources(directory, points):
            raise KitError(
                f"{', '.join(edited)} changed while the sweep ran, so its points were not merged: "
                "repeat the command with a new --out directory, or with none."
            )
    for job in jobs:
        devices = records.read_record(job.output_path).get("devices", {}) | devices
    report = merge_reports(jobs, record["grid"])
    if needs_outputs:
        errors = write_outputs(
            report, directory, record | {"errors": errors, "devices": devices}, jobs[0].timeout
        )
    return Outcome(directory / (REPORT_NOTEBOOK if report else "points"), report, errors, devices)


def _check_inputs(points: list[Point]) -> None:
    for point in points:
        features = point.parameters.get("features")
        if point.notebook.accepts_options and features and "features" not in point.resolve_paths():
            raise KitError(f"There is no features file at {features!r}.")
    for name in {point.given["backbone"] for point in points if "backbone" in point.given} - set(BACKBONES):
        from vgcnkit.backbones import load_backbone  # only timm knows its names

        load_backbone(name)


def _load_datasets(points: list[Point]) -> list[pd.DataFrame | None]:
    """Return each point's clips, or None if it has no `dataset`. Each data set is loaded and printed once."""
    loaded: dict[str, pd.DataFrame] = {}
    datasets: list[pd.DataFrame | None] = []
    for point in points:
        values = point.parameters | point.resolve_paths()
        names = DATASET_PARAMETERS if point.notebook.accepts_options else ("dataset", "skip_unreadable")
        options: dict = {name: values[name] for name in names if values.get(name)}
        key = repr(options)
        if "dataset" in options and key not in loaded:
            loaded[key] = load_dataset(options.pop("dataset"), **options)
            print(describe_dataset(loaded[key]), end="\n\n")
        datasets.append(loaded.get(key))
    return datasets


def _describe_point(point: Point, clips: pd.DataFrame | None) -> dict[str, Any]:
    """Return what identifies a point in run.json. A sweep resumes only if none of it has changed."""
    info = None if clips is None else get_dataset_info(clips)
    return {
        "notebook": point.notebook.path.name,
        "code": point.notebook.code_digest,
        "parameters": point.parameters,
        "fingerprint": info and info.fingerprint,
        "skipped": list(info.skipped) if info else [],
    }


def _create_job(point: Point, directory: Path, description: dict, timeout: int, run_id: str = "") -> Job:
    parameters = point.given | point.resolve_paths()
    if "output_dir" in point.notebook.defaults:
        parameters["output_dir"] = str(directory.absolute())
    reuse_key = run_id and f"{run_id} {point.notebook.path}"
    return Job(point.notebook, parameters, directory, timeout, description, reuse_key)


def _run_notebook(job: Job) -> Outcome:
    directory, name = job.output_directory, job.notebook.path.name
    with show_progress(None, name, bar_format="[{elapsed}] {desc}") as bar:

        def print_progress(text: str, is_heading: bool) -> None:
            if is_heading:
                tqdm.write(f"  {text}")
            bar.set_description_str(text)

        error = records.execute_and_record(job, on_progress=print_progress)
    report = load_report(directory) if (directory / "report.json").exists() else None
    devices = records.read_record(directory).get("devices", {})
    return Outcome(directory / name, report, [error] if error else [], devices)


def _get_extraction_options(point: Point) -> dict[str, Any]:
    """Return the point's arguments of `extract_features`, or {} if its features are not extracted in advance."""
    values = point.parameters
    if point.notebook.accepts_options:
        with use_search_path(point.notebook.search_path):
            values = get_used_options(point)
    # The user's sampler runs only in kernels, where its version is recorded.
    if "backbone" not in values or "features" in values or ":" in values.get("sampling", ""):
        return {}
    options = {name: values[name] for name in _EXTRACTION_OPTIONS if name in values}
    return options | {"seed": point.parameters.get("seed", 0)}


def _fill_feature_cache(clips: pd.DataFrame, options: dict[str, Any]) -> dict[str, str]:
    extract_features(clips, **options)
    return get_devices()


def _extract_features(executor: Executor, clips: pd.DataFrame, options: dict, devices: dict) -> str:
    """Fill the cache that the points read, and update `devices` with those used. Returns the error, or ""."""
    # On one machine, torch already uses every core.
    map_tasks = map if isinstance(executor, ThreadPoolExecutor) else executor.map
    chunks = [clips.iloc[start : start + _CLIPS_PER_TASK] for start in range(0, len(clips), _CLIPS_PER_TASK)]
    try:
        tasks = map_tasks(partial(_fill_feature_cache, options=options), chunks)
        for used in show_progress(tasks, "Shared features", total=len(chunks), unit="batch"):
            devices.update(used)
    except KitError as error:
        return str(error)
    return ""


def _run_point(job: Job) -> str:
    directory = job.output_path
    if not records.read_record(directory.parents[1]):
        raise KitError(f"A worker cannot see {directory.parents[1]}: put --out on a shared file system.")
    # Dask may give a point to a second worker while the first is running it, or has just finished it.
    with FileLock(directory.with_name(f".{directory.name}.lock")):
        if records.is_finished(directory):
            return ""
        if read_notebook(job.notebook.path).code_digest != job.notebook.code_digest:
            raise KitError(f"the code of {job.notebook.path.name} changed while the sweep ran.")
        shutil.rmtree(directory, ignore_errors=True)  # the output of an earlier attempt
        return records.execute_and_record(job)


def _run_points(executor: Executor, pending: list[PointTask], devices: dict[str, str]) -> list[str]:
    """Extract each distinct set of features once, then execute the points. Returns their errors."""
    errors: dict[Path, str] = {}
    extraction_errors: dict[tuple, str] = {}
    for point, clips, job in pending:
        if clips is not None and (options := _get_extraction_options(point)):
            key = (id(clips), *options.items())
            if key not in extraction_errors:
                extraction_errors[key] = _extract_features(executor, clips, options, devices)
            if extraction_errors[key]:
                errors[job.output_directory] = (
                    f"{job.output_directory} has no features: {extraction_errors[key]}"
                )
    jobs = [job for _, _, job in pending if job.output_directory not in errors]
    futures = {executor.submit(_run_point, job): job.output_directory for job in jobs}
    for count, future in enumerate(show_progress(as_completed(futures), "Points", total=len(futures)), 1):
        directory, exception = futures[future], future.exception()
        if error := f"{directory} could not run: {exception}" if exception else future.result():
            errors[directory] = error
        tqdm.write(f"  {count}/{len(futures)} {directory.name} {'failed' if error else 'finished'}")
    return [errors[directory] for directory in sorted(errors)]
