"""The tables that `vgcnkit run` prints."""

import textwrap
from collections.abc import Iterable

import pandas as pd

from vgcnkit.report import Report, paper_table, recorded

LINE_WIDTH = 100
# column heading -> (recorded runs, their description). A later record replaces a model's rows of an earlier one.
_RECORDED_RUNS = {
    "recorded, 101 classes": (
        ["ucf101-one-frame", "ucf101-threshold-4000"],
        "all 13,320 UCF101 clips, ResNet50, one frame per clip",
    ),
    "recorded, 10 classes": (["ucf101-ten-classes"], "740 UCF101 videos, ResNet50, three frames per clip"),
}


def _get_dataset_titles(table: pd.DataFrame) -> pd.Series:
    return table.dataset + table.generated.map({True: " (generated)", False: ""})


def _wrap_lines(lines: Iterable[str]) -> list[str]:
    return [textwrap.fill(line, LINE_WIDTH, subsequent_indent="  ") for line in lines]


def _format_notes(table: pd.DataFrame) -> list[str]:
    """Return each distinct note once, after the models and splits that it applies to."""
    lines = []
    for note, rows in table[table.note != ""].groupby("note", sort=False):
        subjects = [name for key in ("model", "split") for name in rows[key].unique()]
        lines.append(f"Note ({', '.join(subjects)}): {note}")
    return lines


def format_results(report: Report) -> str:
    """Return a run's rows, or a sweep's means over seeds."""
    table = report.table.assign(dataset=_get_dataset_titles(report.table))
    is_sweep = "axes" in report.about
    axes = report.about["axes"] if is_sweep else [*report.get_varying_settings(), "run"]
    if "notebook" in axes:  # a setting that differs only between notebooks adds nothing to their names
        value_counts = table.groupby(["notebook", "model"])[axes].nunique(dropna=False).max()
        axes = [name for name in axes if name == "notebook" or value_counts[name] > 1]
    keys = list(dict.fromkeys(["dataset", "split", *axes, "model"]))
    rows = table.groupby(keys, sort=False, dropna=False).agg(
        accuracy=("accuracy", lambda values: f"{values.mean():.1%}"),
        seconds=("seconds", lambda values: f"{values.mean():.1f}"),
        parameters=("n_parameters", lambda values: f"{values.mean():,.0f}"),
        runs=("accuracy", "size"),
    )
    rows = rows.reset_index().drop(columns=[] if is_sweep else ["run", "runs"])
    return "\n".join([rows.to_string(index=False, na_rep="-"), *_wrap_lines(_format_notes(table))])


def _format_accuracies(table: pd.DataFrame) -> pd.Series:
    """Return each model's mean accuracy as text, marked * if it is reduced and ! if no run was fully trained."""
    is_reduced = table.note.str.contains(r"\breduced:").groupby(table.model, sort=False).any()
    is_undertrained = table.note.str.contains("not converged|under-trained|underfits")
    marks = is_undertrained.groupby(table.model).all().map({True: "!", False: " "}).mask(is_reduced, "*")
    accuracies = table.groupby("model", sort=False).accuracy.mean()
    return accuracies.map(lambda value: f"{100 * value:.1f}") + marks


def format_table_2(report: Report) -> str:
    """Return one table with the paper's Table 2, the recorded runs on real clips, and `report`."""
    paper, runs = paper_table().set_index("model").accuracy, report.table
    columns = {("the paper", "paper"): paper.map(lambda value: f"{100 * value:.0f}   ")}
    legend = ["the paper: Table 2 of Costa, Saito and Bugatti (2021), on all of UCF101."]
    for heading, (names, description) in _RECORDED_RUNS.items():
        table = pd.concat([recorded(name).table.assign(record=name) for name in names], ignore_index=True)
        table = table[table.record == table.groupby("model").record.transform("last")]
        table = table[table.backbone.fillna("resnet50") == "resnet50"]
        table = table[~table.note.str.contains("under-trained")]  # as docs/reproduction.md does
        for split in ("paper", "official"):
            columns[heading, split] = _format_accuracies(table[table.split.str.startswith(split)])
        legend.append(f"{heading}: {description}; real video.")
    heading = "this run, generated" if runs.generated.any() else "this run"
    for split, table in runs.groupby("split", sort=False):
        columns[heading, split] = _format_accuracies(table)
    caveat = ", which says nothing about real video" if runs.generated.any() else ""
    legend.append(f"this run: {', '.join(_get_dataset_titles(runs).unique())}{caveat}.")
    legend.append("Splits: paper is a random 60/40; official (a mean) and groups keep groups whole.")
    legend.append("* reduced model: smaller than the paper's.   ! not converged, or underfits.   - not run.")

    cells = pd.DataFrame(columns).reindex(list(dict.fromkeys([*paper.index, *runs.model]))).fillna("-   ")
    # Each source is one block of text, so that its heading spans its splits.
    blocks = [["test accuracy, %", "split", *cells.index]]
    for heading in cells.columns.unique(0):
        block = cells[heading]
        rows = [[f"{split} " for split in block], *block.to_numpy()]
        blocks.append([f"{heading} ", *("".join(f"{cell:>10}" for cell in row) for row in rows)])
    widths = [max(map(len, block)) for block in blocks]
    lines = [
        "|".join(
            [label.ljust(widths[0] + 1), *(c.rjust(w + 1) for c, w in zip(row, widths[1:], strict=True))]
        )
        for label, *row in zip(*blocks, strict=True)
    ]
    lines.insert(2, "-" * len(lines[0]))
    return "\n".join(
        [*_wrap_lines([*_format_notes(runs), "", *legend]), "", *map(str.rstrip, lines)]
    ).lstrip()
