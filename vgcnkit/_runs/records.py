"""The run.json of a run, a point or a sweep, and the choice and locking of an output directory."""

import contextlib
import itertools
import json
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from vgcnkit._io.environment import get_versions
from vgcnkit._io.files import write_file_atomically
from vgcnkit._runs.plan import Point
from vgcnkit._runs.runner import Job, execute_notebook
from vgcnkit._runs.sources import compute_file_digest, find_changed_sources
from vgcnkit._validation import KitError

FORMAT_VERSION = 1


def read_record(directory: Path) -> dict[str, Any]:
    """Return the directory's run.json, or {} if it has none in this format."""
    try:
        record = json.loads((directory / "run.json").read_bytes())
    except OSError, ValueError:
        return {}
    return record if isinstance(record, dict) and record.get("format") == FORMAT_VERSION else {}


def write_record(directory: Path, record: dict[str, Any]) -> None:
    header = {"format": FORMAT_VERSION, "time": time.strftime("%Y-%m-%dT%H:%M:%S%z")}
    text = json.dumps(header | {"versions": get_versions()} | record, indent=1)
    write_file_atomically(directory / "run.json", text.encode())


def execute_and_record(job: Job, **options: Any) -> str:
    """Execute `job`, and write "finished" to run.json only after all other files. Returns the error, or ""."""
    write_record(job.output_path, job.description | {"status": "started"})
    paths = [job.parameters.get(name) for name in ("features", "labels")]
    inputs = {p: digest for p in paths if isinstance(p, str) and (digest := compute_file_digest(Path(p)))}
    state = execute_notebook(job, **options)
    state["sources"] = state.get("sources", {}) | inputs
    state["files"] = sorted(file.name for file in job.output_path.glob("[!.]*"))
    state["status"] = "failed" if state["error"] else "finished"
    write_record(job.output_path, job.description | state)
    return state["error"]


def is_finished(directory: Path) -> bool:
    record = read_record(directory)
    return record.get("status") == "finished" and all((directory / name).exists() for name in record["files"])


def get_point_directories(directory: Path, points: list[Point]) -> list[Path]:
    return [directory / "points" / f"{i:04}-{point.notebook.path.stem}" for i, point in enumerate(points, 1)]


def find_edited_sources(directory: Path, points: list[Point]) -> list[str]:
    """Return the user's files that differ from the versions that a sweep's finished points used."""
    distinct = {
        (tuple(read_record(path).get("sources", {}).items()), point.notebook.search_path)
        for point, path in zip(points, get_point_directories(directory, points), strict=True)
        if is_finished(path)
    }
    return sorted(
        {name for items, search_path in distinct for name in find_changed_sources(dict(items), search_path)}
    )


def check_output_directory(directory: Path, is_sweep: bool) -> None:
    is_empty = not directory.exists() or (directory.is_dir() and not any(directory.glob("[!.]*")))
    if not is_empty and not (is_sweep and "points" in read_record(directory)):
        raise KitError(f"{directory} is not empty, and a run overwrites nothing: give --out a new directory.")


def _find_conflict(directory: Path, points: list[Point], descriptions: list[dict]) -> str:
    """Return why the sweep in `directory` cannot be resumed with these points, or ""."""
    if read_record(directory).get("points", descriptions) != descriptions:
        return "other parameters, notebook code or data"
    edited = find_edited_sources(directory, points)
    return f"another version of {', '.join(edited)}" if edited else ""


@contextlib.contextmanager
def lock_output_directory(
    out: Path | None, name: str, points: list[Point], descriptions: list[dict], is_sweep: bool
) -> Iterator[Path]:
    """Lock `out`; by default an unfinished directory of this sweep under runs/, or else a new one."""
    unfinished = (
        path
        for path in sorted(Path("runs").glob("*"), reverse=True)
        if is_sweep
        and "points" in (record := read_record(path))
        and record["status"] != "finished"
        and not _find_conflict(path, points, descriptions)
    )
    stem = f"{time.strftime('%Y%m%d-%H%M%S')}-{name}"
    numbered = (Path("runs", f"{stem}-{number}" if number else stem) for number in itertools.count())
    for directory in [out] if out else itertools.chain(unfinished, (p for p in numbered if not p.exists())):
        directory.mkdir(parents=True, exist_ok=True)
        try:
            lock = FileLock(directory / ".lock").acquire(blocking=False)
        except Timeout:
            continue
        with lock:
            check_output_directory(directory, is_sweep)
            if conflict := _find_conflict(directory, points, descriptions):
                raise KitError(f"{directory} holds a sweep with {conflict}: give --out a new directory.")
            yield directory
            return
    raise KitError(f"Another run is writing to {out}: wait for it, or give --out a new directory.")
