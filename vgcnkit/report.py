"""Reports: the runs of an experiment, with their predictions and learning curves."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._experiments.intervals import compute_interval
from vgcnkit._experiments.pairing import check_poolable, find_varying_settings, pair_runs
from vgcnkit._io.course import get_course_root
from vgcnkit._io.environment import get_devices, get_versions
from vgcnkit._serialization.reports import read_report, write_report
from vgcnkit._validation import KitError, check_name, drop_unset, get_function_name
from vgcnkit.dataset import get_dataset_info
from vgcnkit.result import Result
from vgcnkit.split import encode_groups

NO_ANSWER = "(no answer)"


def _format_value(value: Any) -> Any:
    value = get_function_name(value)
    if isinstance(value, np.ndarray):
        return f"array {value.shape}"
    return value if value is None or np.isscalar(value) else str(value)


def _describe_result(result: Result) -> dict[str, Any]:
    """Return the measurements of a result, and the options that it used."""
    row = {"model": result.model, "split": result.split.name, "seed": result.seed}
    row |= {
        name: getattr(result, name) for name in ("accuracy", "train_accuracy", "val_accuracy", "n_parameters")
    }
    row |= {
        "n_test": len(result.scored_rows),
        "n_unlabelled": len(result.split.test) - len(result.scored_rows),
    }
    row |= {"labels_per_class": result.split.labels_per_class}
    row |= {"note": "; ".join(filter(None, [result.note, result.split.note]))}
    row |= {"seconds": round(result.seconds, 2), "epochs_run": len(result.history)}
    row |= {
        "settings": ", ".join(f"{name} {_format_value(value)}" for name, value in result.settings.items())
    }
    options = {
        ("pixel_" if result.uses_pixels else "") + name: value for name, value in result.options.items()
    }
    rule = {name: value for name, value in result.graph_rule.items() if name not in ("threshold", "scale")}
    return row | {name: value for name, value in (rule | options).items() if name not in row}


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """`table` has a row for each trained model. Its `run` number is the key of the other parts."""

    table: pd.DataFrame
    predictions: pd.DataFrame  # a row for each labelled test clip of each run
    history: pd.DataFrame  # a row for each epoch of each run
    about: dict[str, Any] = field(default_factory=dict)
    probabilities: dict[int, pd.DataFrame] = field(default_factory=dict)  # run -> test clips by classes

    def __repr__(self) -> str:
        return f"Report({len(self.table)} runs)"

    @staticmethod
    def of(result: Result, clips: pd.DataFrame, **columns: Any) -> Report:
        """Return one result of `train` on these clips as a report. `columns` add to its row, or rename its `model`."""
        if len(clips) != len(result.labels):
            raise KitError(
                f"This result describes {len(result.labels)} clips, not {len(clips)}: pass its own table."
            )
        rows, info = result.scored_rows, get_dataset_info(clips)
        if not len(rows):
            raise KitError("This result has no test clips with a label: train with a split that has some.")
        row = {"run": 0, "dataset": info.name, **_describe_result(result)}
        row |= {"generated": info.generated, "fingerprint": info.fingerprint, **columns}
        table = pd.DataFrame([{name: _format_value(value) for name, value in drop_unset(row).items()}])
        predictions = pd.DataFrame({"run": 0, "clip": rows, "group": encode_groups(clips.group)[rows]})
        predictions["label"] = result.labels[rows]
        predictions["predicted"] = pd.Series(result.predictions[rows]).fillna(NO_ANSWER)
        about: dict[str, Any] = {
            "title": info.title,
            "fingerprint": info.fingerprint,
            "skipped": info.skipped,
        }
        about |= {"versions": get_versions(), "devices": get_devices()}
        test = pd.Index(result.split.test, name="clip")
        probabilities = pd.DataFrame(result.probabilities[test].astype(np.float32), test, result.classes)
        return Report(table, predictions, result.history.assign(run=0), about, {0: probabilities})

    @staticmethod
    def concat(reports: Iterable[Report]) -> Report:
        """Join several reports, and renumber their runs."""
        tables, predictions, histories, n_runs = [], [], [], 0
        about: dict[str, Any] = {}
        probabilities: dict[int, pd.DataFrame] = {}
        for report in reports:
            numbers = {run: number for number, run in enumerate(report.table.run, n_runs)}
            n_runs += len(numbers)
            tables.append(report.table.assign(run=report.table.run.map(numbers)))
            predictions.append(report.predictions.assign(run=report.predictions.run.map(numbers)))
            histories.append(report.history.assign(run=report.history.run.map(numbers)))
            probabilities |= {numbers[run]: values for run, values in report.probabilities.items()}
            about |= report.about
        histories = [history for history in histories if len(history)] or histories[:1]
        table, all_predictions, history = (
            pd.concat(p, ignore_index=True).infer_objects() for p in (tables, predictions, histories)
        )
        return Report(table, all_predictions, history, about, probabilities)

    def where(self, **expected: Any) -> Report:
        """Select the runs with these column values. A list matches any of its items, and None a missing value."""
        table = self.table
        for name, value in expected.items():
            values = list(value) if isinstance(value, list | tuple | set) else [value]
            if name not in table and None in values:  # an option that no run used has no column
                continue
            column = table[check_name(name, list(table), "column")]
            table = table[column.isin(values) | (column.isna() & (None in values))]
        predictions, history = (part[part.run.isin(table.run)] for part in (self.predictions, self.history))
        probabilities = {run: self.probabilities[run] for run in table.run if run in self.probabilities}
        return Report(table, predictions, history, self.about, probabilities)

    def _get_runs(self, **expected: Any) -> pd.DataFrame:
        runs = self.where(**expected).table
        if runs.empty:
            raise KitError(
                f"No run matches {expected or 'the selection'}: report.table shows the values that exist."
            )
        return runs

    def get_varying_settings(self) -> list[str]:
        """Return the settings, other than seed and split, that differ among the runs of one model."""
        return find_varying_settings(self.table)

    def summary(self, by: str | Sequence[str] | None = None) -> pd.DataFrame:
        """Return the mean accuracy and its 95% interval, `low` to `high`, for each combination of the columns `by`.

        The default is the model, the split and every varying setting. Only seeds and official splits are averaged.
        """
        table = self._get_runs()
        if by is None:
            by = ["model", "split", *self.get_varying_settings()]
        columns = [check_name(name, list(table), "column") for name in ([by] if isinstance(by, str) else by)]
        rows = []
        for key, runs in table.groupby(columns, sort=False, dropna=False):
            check_poolable(runs)
            run_weights = pd.Series(1 / len(runs), runs.run)
            rows.append((*key, *compute_interval(self.predictions, run_weights), len(runs)))
        return pd.DataFrame(rows, columns=[*columns, "accuracy", "low", "high", "runs"])

    def gain(self, model: str, over: str) -> pd.Series:
        """Return the mean paired difference in accuracy and its 95% interval. A run with no partner is left out."""
        weights = pair_runs(self._get_runs(model=model), self._get_runs(model=over), self.predictions)
        return pd.Series(compute_interval(self.predictions, weights), ["gain", "low", "high"])

    def confusion(self) -> pd.DataFrame:
        """Count the test clips by true class (rows) and predicted class (columns), over all runs."""
        counts = self.predictions.groupby(["label", "predicted"]).size().unstack(fill_value=0)
        classes = sorted({*counts.index, *counts.columns}, key=lambda label: (isinstance(label, str), label))
        return counts.reindex(index=classes, columns=classes, fill_value=0)

    def score_classes(self) -> pd.DataFrame:
        """Return the precision, recall, F1 and test count of each class, for each row of `summary()`."""
        by, tables = ["model", "split", *self.get_varying_settings()], []
        for key, runs in self._get_runs().groupby(by, sort=False, dropna=False):
            counts = self.where(run=list(runs.run)).confusion()
            n_correct, n_true, n_predicted = np.diag(counts), counts.sum(axis=1), counts.sum(axis=0)
            scores = {
                "label": counts.index,
                "precision": n_correct / n_predicted,
                "recall": n_correct / n_true,
            }
            scores |= {"f1": 2 * n_correct / (n_true + n_predicted), "count": n_true}
            tables.append(
                pd.DataFrame(dict(zip(by, key, strict=True)) | scores).drop(NO_ANSWER, errors="ignore")
            )
        return pd.concat(tables, ignore_index=True)

    def to_latex(self, by: str | Sequence[str] | None = None) -> str:
        """Return `summary(by)` as a booktabs table, in percent."""
        summary = self.summary(by)
        accuracy = [
            f"{100 * r.accuracy:.1f} ({100 * r.low:.1f}--{100 * r.high:.1f})" for r in summary.itertuples()
        ]
        table = summary.drop(columns=["accuracy", "low", "high"]).assign(
            **{"accuracy, % (95% interval)": accuracy}
        )
        if self.table.get("generated", pd.Series()).any():
            table["data"] = "generated"
        style = table.style.hide(axis="index").format(escape="latex", na_rep="--", precision=3)
        return style.format_index(escape="latex", axis="columns").to_latex(hrules=True)

    def save(self, folder: str | Path) -> None:
        """Write the report into a directory that contains no other. An interrupted save can be repeated."""
        write_report(Path(folder).expanduser(), **vars(self))


def load_report(folder: str | Path) -> Report:
    """Open what `Report.save` or `vgcnkit run` wrote."""
    return Report(**read_report(Path(folder).expanduser()))


def recorded(name: str) -> Report:
    """Open a run on real UCF101 clips that ships with the kit. docs/reproduction.md lists them."""
    directory = get_course_root() / "papermill_runs" / "recorded"
    names = sorted(path.parent.name for path in directory.glob("*/results.csv"))
    return load_report(directory / check_name(name, names, "recorded run"))


def paper_table() -> pd.DataFrame:
    """Return what Costa, Saito and Bugatti (2021) report in Tables 1 and 2 and section 4.3."""
    rows = [
        ("c3d", 16, 691, 0.33),
        ("lrcn", 10, 431, 0.21),
        ("mlp", 3, 300, 0.73),
        ("lstm", 3, 250, 0.89),
        ("gcn-complete", 3, 2500, 0.65),
        ("gcn-self-loop", 3, 2500, 0.92),
        ("gcn-threshold", 3, 3213, 0.87),
    ]
    return pd.DataFrame(rows, columns=["model", "n_frames", "epochs", "accuracy"])
