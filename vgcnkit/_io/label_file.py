"""The CSV file of a user's labels. An update rewrites one row, and leaves every other byte as it is."""

import csv
import io
import os
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from vgcnkit._io.clip_names import UNLABELED_NAME, ClipRecord, get_spelling_key, normalize_label
from vgcnkit._io.clip_table import PLACEHOLDER, ColumnNames, parse_clip_table
from vgcnkit._io.files import write_file_atomically
from vgcnkit._io.tables import escape_formula, write_csv
from vgcnkit._validation import KitError

type ClipKey = tuple[str, float, float | None]


def get_clip_key(path: str, start: float | None, end: float | None) -> ClipKey:
    """Return a key that does not depend on symbolic links in the clip's directory."""
    directory, name = os.path.split(os.path.abspath(path))
    return os.path.join(os.path.realpath(directory), name), start or 0.0, end


def parse_label(text: str, classes: list[str]) -> str:
    """Return the class that `text` names, spelled as in `classes` if it is one of them."""
    label = normalize_label(text)
    if PLACEHOLDER.fullmatch(label) or UNLABELED_NAME.fullmatch(label) or "\ufffd" in label:
        raise KitError(f"{text!r} would be read as a missing label: type a class name, or skip the clip.")
    return next((name for name in classes if get_spelling_key(name) == get_spelling_key(label)), label)


def _update_row(lines: list[str], line_number: int, delimiter: str, values: dict[int, str]) -> None:
    """Set cells, by column index, in the row that starts on `line_number`. Other rows keep their numbers."""
    index = line_number - 1
    reader = csv.reader(lines[index:], delimiter=delimiter, skipinitialspace=True)
    cells = next(reader)
    cells += [""] * (max(values) + 1 - len(cells))
    for column, value in values.items():
        cells[column] = escape_formula(value)
    row = io.StringIO()
    csv.writer(row, delimiter=delimiter).writerow(cells)
    last_line = lines[index + reader.line_num - 1]
    text = row.getvalue().removesuffix("\r\n") + last_line[len(last_line.rstrip("\r\n")) :]
    lines[index : index + reader.line_num] = [text] + [""] * (reader.line_num - 1)


@dataclass(frozen=True)
class LabelFile:
    """Every update reads the file again, so it keeps what another program has written meanwhile."""

    path: Path
    columns: ColumnNames | None = None

    def __post_init__(self) -> None:
        if self.path.suffix.lower() not in (".csv", ".tsv", ".txt") or self.path.is_dir():
            raise KitError(
                f"labels must name a CSV file, not {self.path.name}: save a workbook as CSV UTF-8."
            )

    def _has_content(self) -> bool:
        return self.path.exists() and bool(self.path.read_bytes().strip())

    def read_labels(self) -> dict[ClipKey, str]:
        """Return the label of each listed clip; "" if its cell is empty."""
        rows = parse_clip_table(self.path, self.columns).rows if self._has_content() else []
        return {get_clip_key(row.path, row.start, row.end): row.label for _, row in rows}

    def write_label(self, clip: ClipRecord) -> None:
        """Store `clip.label`, which is "" to remove a label."""
        target = self.path.resolve()
        try:
            mode = target.stat().st_mode if target.exists() else None
            if not self._has_content():
                names = [(self.columns or {}).get(field) or field for field in ("path", "label")]
                write_csv(pd.DataFrame(columns=names), target)
            write_file_atomically(target, self._build_content(clip))
            if mode:
                target.chmod(mode)
        except OSError as error:
            raise KitError(
                f"The label was not saved: cannot write {self.path.name} ({error.strerror}). "
                "Close the file in other programs, and try again."
            ) from None

    def _build_content(self, clip: ClipRecord) -> bytes:
        table = parse_clip_table(self.path, self.columns)
        data = self.path.read_bytes()
        encoding = "utf-8-sig" if data.startswith(b"\xef\xbb\xbf") else "utf-8"
        # surrogateescape keeps the bytes of unused columns that are not UTF-8.
        lines = io.StringIO(data.decode(encoding, "surrogateescape"), newline="").readlines()
        newline = "\r\n" if b"\r\n" in data else "\n"
        delimiter, indices = table.delimiter, dict(table.column_indices)

        values = {"label": clip.label}
        key = get_clip_key(clip.path, clip.start, clip.end)
        matches = {
            number: row for number, row in table.rows if get_clip_key(row.path, row.start, row.end) == key
        }
        if any(row.split for _, row in table.rows) and not any(row.split for row in matches.values()):
            values["split"] = clip.split or "train"  # load_dataset needs a split for every label, or for none
        if not matches:
            values["path"] = Path(os.path.relpath(clip.path, self.path.parent)).as_posix()
            if clip.start or clip.end:
                values |= {"start": repr(clip.start or 0.0), "end": repr(clip.end) if clip.end else ""}
            lines[-1] += "" if lines[-1].endswith(("\r", "\n")) else newline
            lines.append(newline)
        for column, field in enumerate(
            [field for field in values if field not in indices], table.column_count
        ):
            indices[field] = column
            _update_row(lines, table.header_line, delimiter, {column: field})
        for number in matches or [len(lines)]:
            _update_row(lines, number, delimiter, {indices[field]: value for field, value in values.items()})
        return "".join(lines).encode(encoding, "surrogateescape")
