"""The CSV files that an instructor edits in a spreadsheet, as lists of rows."""

import csv
import io
import math
import re
from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from vgcnkit._io.tables import write_csv
from vgcnkit._validation import KitError

_FORMULA_ESCAPE = re.compile(r"^'(?='*[=+\-@\t\r])")


def write_sheet(rows: list[dict], columns: Sequence[str], path: Path) -> None:
    """Write `rows` atomically, with the byte-order mark by which Excel recognises UTF-8."""
    write_csv(pd.DataFrame(rows, columns=list(columns), dtype=object), path, encoding="utf-8-sig")


def read_sheet(path: Path, required_columns: Sequence[str] = ()) -> list[dict[str, str]]:
    """Read each non-empty row as text. Excel saves with semicolons where the decimal mark is a comma."""
    try:
        text = path.read_bytes().decode("utf-8-sig")
    except UnicodeDecodeError:
        raise KitError(f'{path} is not UTF-8 text: save it as "CSV UTF-8".') from None
    delimiter = max(",;\t", key=text.partition("\n")[0].count)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    reader = csv.DictReader(io.StringIO(text, newline=""), delimiter=delimiter, restval="")
    if missing_columns := [name for name in required_columns if name not in (reader.fieldnames or [])]:
        raise KitError(f"{path} has no column {missing_columns[0]!r}.")
    rows = [{key: _FORMULA_ESCAPE.sub("", value) for key, value in row.items() if key} for row in reader]
    return [row for row in rows if any(row.values())]


def parse_number(text: str, location: str) -> float:
    """Parse a cell such as 1.5 or 1,5. `location` names it in the error message."""
    try:
        value = float(text.replace(",", "."))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise KitError(f"{location} must be a number, not {text!r}.")
    return value


def get_written_path(grades_path: Path) -> Path:
    return grades_path.with_name(f"{grades_path.stem}_written.csv")
