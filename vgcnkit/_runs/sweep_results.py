"""Merge a sweep's points into one report, and write it with its notebook and offline HTML page."""

import itertools
import re
import tempfile
from pathlib import Path
from typing import Any

from vgcnkit._io.course import get_course_root
from vgcnkit._io.files import write_file_atomically
from vgcnkit._runs import records
from vgcnkit._runs.parameters import RunConfig
from vgcnkit._runs.plan import read_notebook
from vgcnkit._runs.runner import Job, execute_notebook
from vgcnkit._runs.sources import compute_file_digest
from vgcnkit.report import Report, load_report

REPORT_NOTEBOOK, REPORT_PAGE = "sweep_report.ipynb", "sweep_report.html"
_PAGE_HEAD = """<!DOCTYPE html><html lang="en"><meta charset="utf-8"><title>Sweep report</title><style>
body {font: 16px/1.5 sans-serif; max-width: 64em; margin: 2em auto; padding: 0 1em} img {max-width: 100%}
table {border-collapse: collapse; margin: 1em 0}
th, td {padding: .2em .7em; border-bottom: 1px solid #ddd; text-align: left}
</style>"""


def _load_point_report(job: Job, grid: list[str]) -> Report:
    """Return a point's report, with columns for the point, its notebook and the names on the grid."""
    report = load_report(job.output_path)
    for name in set(grid) & set(report.table):
        value = job.description["parameters"].get(name)
        if isinstance(value, str):  # `compare` writes a:policy and b:policy, or a/x.npz and b/x.npz, alike
            report.table[name] = report.table[name].replace(re.split(r"[:/\\]", value)[-1], value)
    if job.notebook.accepts_options:  # `compare` adds an option's column, only to the rows that used it
        grid = [name for name in grid if name in RunConfig.model_fields]
    values = {name: job.description["parameters"].get(name) for name in grid if name not in report.table}
    for name, value in (values | {"notebook": job.notebook.path.stem, "point": job.output_path.name}).items():
        report.table[name] = str(value) if isinstance(value, list | dict) else value
    return report


def merge_reports(jobs: list[Job], grid: list[str]) -> Report | None:
    """Return the finished points' results, if any. `about["axes"]` names the columns that distinguish runs."""
    grid = [name for name in grid if name not in ("models", "splits")]  # each row has its model and split
    jobs = [
        j for j in jobs if records.is_finished(j.output_path) and (j.output_path / "report.json").exists()
    ]
    if not jobs:
        return None
    reports = [_load_point_report(job, grid) for job in jobs]
    first_sources: dict[str, Any] = {}
    for job, report in zip(jobs, reports, strict=True):
        source = job.description["parameters"].get("dataset")
        if first_sources.setdefault(report.table.dataset[0], source) != source:  # two paths, one name
            report.table["dataset"] = source

    merged = Report.concat(reports)
    table = merged.table
    candidates = [name for name in [*grid, "notebook"] if name in table and name not in ("seed", "split")]
    varying = [name for name in candidates if table.groupby("model")[name].nunique(dropna=False).max() > 1]
    axes = list(dict.fromkeys([*varying, *merged.get_varying_settings()]))
    # A lesson may train one model in several ways that no column names, and these must not be averaged.
    variant = table.groupby(["point", "model", "split", "seed", *axes], dropna=False).cumcount()
    if variant.any():
        table["variant"], axes = variant + 1, [*axes, "variant"]
    if len({report.about.get("fingerprint") for report in reports}) > 1:
        merged.about.update(title=None, fingerprint=None, skipped=None)  # run.json has them for each point
    merged.about.update(axes=axes, grid=grid)
    return merged


def _remove_outputs(directory: Path, names: list[str], digests: dict[str, str]) -> None:
    """Delete the files that are as the sweep wrote them, and move the others into a new subdirectory."""
    backup = next(path for n in itertools.count(1) if not (path := directory / f"edited-{n}").exists())
    for path in (directory / name for name in names):
        if path.exists() and compute_file_digest(path) != digests.get(path.name):
            backup.mkdir(exist_ok=True)
            print(f"{path} was modified: moved to {path.rename(backup / path.name)}")
        path.unlink(missing_ok=True)


def _write_report_page(directory: Path, timeout: int) -> str:
    """Execute the report notebook and export it. Returns the error, or ""."""
    from nbconvert import HTMLExporter

    notebook = read_notebook(get_course_root() / "notebooks" / REPORT_NOTEBOOK)
    job = Job(notebook, {"sweep_dir": str(directory.absolute())}, directory, timeout)
    if error := execute_notebook(job)["error"]:
        return error
    # The basic template, unlike the default one, loads no scripts.
    exporter = HTMLExporter(
        template_name="basic", exclude_input=True, exclude_output_prompt=True, exclude_anchor_links=True
    )
    body, _ = exporter.from_filename(str(directory / REPORT_NOTEBOOK))
    write_file_atomically(directory / REPORT_PAGE, (_PAGE_HEAD + body).encode())
    return ""


def write_outputs(report: Report | None, directory: Path, record: dict[str, Any], timeout: int) -> list[str]:
    """Write a sweep's merged files and its final run.json. Returns `record["errors"]` and the page's error."""
    errors, outputs = record["errors"], record["outputs"]
    if report:
        records.write_record(directory, record | {"status": "started"})  # the page lists the errors
        with tempfile.TemporaryDirectory(prefix=".", dir=directory) as temporary:
            report.save(staging := Path(temporary, "report"))
            files = sorted(staging.glob("[!.]*"))
            names = [*(file.name for file in files), REPORT_NOTEBOOK, REPORT_PAGE]
            _remove_outputs(directory, names, outputs)
            for file in files:
                file.rename(directory / file.name)
        if error := _write_report_page(directory, timeout):
            errors = [*errors, error]
        outputs = {name: compute_file_digest(directory / name) for name in names}
    status = "failed" if errors else "finished"
    records.write_record(directory, record | {"status": status, "errors": errors, "outputs": outputs})
    return errors
