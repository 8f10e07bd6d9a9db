"""A saved report: three CSV files, `report.json` and, since format 2, `probabilities.npz`.

Format 2 adds the row counts and the text columns to `report.json`.
"""

import io
import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._io.files import READ_ERRORS, write_file_atomically
from vgcnkit._io.tables import read_csv, write_csv
from vgcnkit._validation import KitError

FORMAT_VERSION = 2
# results.csv is written last: a report exists once it does.
_FILES = {"predictions": "predictions.csv.gz", "history": "history.csv.gz", "table": "results.csv"}
_PROBABILITIES = "probabilities.npz"


def _encode_probabilities(probabilities: dict[int, pd.DataFrame]) -> bytes:
    arrays: dict[str, Any] = {}
    for run, table in probabilities.items():
        arrays |= {
            f"{run}": table.to_numpy(),
            f"{run}.clips": table.index,
            f"{run}.classes": list(map(str, table)),
        }
    np.savez(buffer := io.BytesIO(), **arrays)
    return buffer.getvalue()


def _read_probabilities(path: Path) -> dict[int, pd.DataFrame]:
    with np.load(path) as arrays:
        return {
            int(run): pd.DataFrame(
                arrays[run], pd.Index(arrays[f"{run}.clips"], name="clip"), arrays[f"{run}.classes"]
            )
            for run in arrays
            if run.isdigit()
        }


def write_report(directory: Path, about: dict, probabilities: dict, **parts: pd.DataFrame) -> None:
    if (directory / _FILES["table"]).exists():
        raise KitError(f"{directory} already contains results: choose another directory.")
    table = parts["table"]
    about = about | {
        "format_version": FORMAT_VERSION,
        "row_counts": {part: len(frame) for part, frame in parts.items()},
        "text_columns": [name for name in table if any(isinstance(value, str) for value in table[name])],
        "has_probabilities": bool(probabilities),
    }
    try:
        write_file_atomically(
            directory / "report.json", (json.dumps(about, indent=1, default=str) + "\n").encode()
        )
        if probabilities:
            write_file_atomically(directory / _PROBABILITIES, _encode_probabilities(probabilities))
        for part, name in _FILES.items():
            write_csv(parts[part].round(5) if part == "history" else parts[part], directory / name)
    except OSError as error:
        raise KitError(
            f"Cannot save the report in {directory} ({error.strerror}): choose another directory."
        ) from None


def _check_complete(directory: Path, parts: dict[str, pd.DataFrame], row_counts: dict[str, int]) -> None:
    if not (directory / _FILES["table"]).read_bytes().endswith(b"\n"):
        raise ValueError("results.csv ends within a row")
    if set(parts["table"].run) != set(parts["predictions"].run):
        raise ValueError("results.csv and predictions.csv.gz list different runs")
    for part, count in row_counts.items():
        if len(parts[part]) != count:
            raise ValueError(f"{_FILES[part]} has {len(parts[part])} of {count} rows")


def read_report(directory: Path) -> dict[str, Any]:
    """Return the fields of a `Report`."""
    if not all((directory / name).exists() for name in ("report.json", *_FILES.values())):
        raise KitError(f"{directory} contains no saved report: pass the directory that a run wrote.")
    try:
        about = json.loads((directory / "report.json").read_bytes())
        if about["format_version"] > FORMAT_VERSION:
            raise KitError(f"{directory} was saved by a newer vgcnkit: upgrade to open it.")
        text_columns = about.pop("text_columns", [])
        parts = {
            part: read_csv(directory / name, text_columns * (part == "table"))
            for part, name in _FILES.items()
        }
        _check_complete(directory, parts, about.pop("row_counts", {}))
        probabilities = (
            _read_probabilities(directory / _PROBABILITIES) if about.pop("has_probabilities", False) else {}
        )
    except KitError:
        raise
    except (*READ_ERRORS, AttributeError) as error:
        raise KitError(
            f"The report in {directory} is damaged ({error}): restore it, or repeat the run."
        ) from None
    return {**parts, "about": about, "probabilities": probabilities}
