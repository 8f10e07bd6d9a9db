"""A user's table of clips: which column is which, and what each cell means."""

import difflib
import os
import re
from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

from vgcnkit._io.clip_names import (
    PART_NAMES,
    UNLABELED_NAME,
    ClipRecord,
    get_clip_name,
    normalize_label,
    normalize_name,
)
from vgcnkit._io.spreadsheets import read_rows
from vgcnkit._validation import KitError, check_name

type ColumnNames = Mapping[str, str | None]

# The headers that are accepted for each field, in order of precedence.
HEADERS = {
    "path": ["path", "filepath", "videopath", "file", "filename", "video"],
    "label": ["label", "class"],
    "group": ["group"],
    "split": ["split"],
    "start": ["start"],
    "end": ["end"],
}
# A header that contains one of these words may be meant as the field.
SIMILAR_WORDS = {
    "group": r"group\w*|grp",
    "split": r"split\w*|subset|partition",
    "start": r"(start|begin)(s|time|sec\w*|frame)?|onset",
    "end": r"(end|stop)(s|time|sec\w*|frame)?",
}
PLACEHOLDER = re.compile(r"[?？]*|[-–—]+|#?n/a|tbd|todo|(?-i:NaN|NULL)", re.IGNORECASE)
TIME = re.compile(r"(?:(?:(\d+):)?(\d+):)?((?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?) ?s?")


class ParsedTable(NamedTuple):
    delimiter: str
    header_line: int
    column_count: int
    column_indices: dict[str, int]  # by field
    unused_headers: list[str]
    rows: list[tuple[int, ClipRecord]]  # each with its line number; a row can be repeated


def read_clip_table(file: Path, columns: ColumnNames | None) -> tuple[list[ClipRecord], list[str]]:
    """Return the clips that a CSV or .xlsx file lists, and the headers of its unused columns."""
    table = parse_clip_table(file, columns)
    return list(dict.fromkeys(record for _, record in table.rows)), table.unused_headers


def parse_clip_table(file: Path, columns: ColumnNames | None) -> ParsedTable:
    columns = _check_column_names(columns)
    named = {field: [_get_header_key(name)] if name else [] for field, name in columns.items()}
    # With columns={"label": "group"}, that column is not also the group. A path can also be the group.
    accepted = {
        field: [key for key in keys if field == "path" or [key] not in named.values()]
        for field, keys in HEADERS.items()
    } | named

    def score_header(cells: list[str]) -> int:
        keys = set(map(_get_header_key, cells))
        return sum(not keys.isdisjoint(names) for names in accepted.values())

    rows, delimiter = read_rows(file, score_header)
    if not rows:
        raise KitError(
            f"{file.name} has no header with the columns path and label: add one, or name yours with "
            "columns={'path': ..., 'label': ...}. A CSV file must be UTF-8."
        )
    (header_line, header), *body = rows
    indices = _find_columns(header, accepted, file.name)
    unused = [name for i, name in enumerate(header) if name and i not in indices.values()]
    _check_absent_fields(set(indices), columns, unused, file.name)

    # "-" is a class, not a placeholder, where "+" is one.
    has_signs = any("+" in cells or "'+" in cells for _, cells in body)
    list_directory = cache(_list_names_ignoring_case)
    records: dict[tuple, tuple[int, ClipRecord]] = {}
    table = ParsedTable(delimiter, header_line, len(header), indices, unused, [])
    for number, cells in body:
        if list(map(str.casefold, cells)) == list(map(str.casefold, header)):  # concatenated files
            continue
        location = f"line {number} of {file.name}"
        if any(cells[len(header) :]):
            raise KitError(
                f"There are more cells than headers on {location}: quote text that has a delimiter."
            )
        values = {field: cells[i] if i < len(cells) else "" for field, i in indices.items()}
        record = _parse_row(values, location, has_signs)
        path = os.path.abspath(_resolve_case(file.parent / record.path, list_directory))
        record = record._replace(name=get_clip_name(path) + _format_segment(record), path=path)
        first_number, first = records.setdefault((path, record.start, record.end), (number, record))
        if first != record:
            raise KitError(
                f"Lines {first_number} and {number} of {file.name} give {record.name} different labels, groups "
                "or splits: keep one row, or add start and end columns if they are segments."
            )
        table.rows.append((number, record))
    return table


def _check_column_names(columns: ColumnNames | None) -> ColumnNames:
    columns = {} if columns is None else columns
    if not isinstance(columns, Mapping) or not all(isinstance(name, str | None) for name in columns.values()):
        raise KitError(
            f"columns must map fields to headers, as in {{'label': 'behaviour'}}, not {columns!r}."
        )
    for field in columns:
        check_name(field, HEADERS, "key of columns")
    return columns


def _get_header_key(header: str) -> str:
    return re.sub(r"[\W_]", "", normalize_name(header)).casefold()


def _find_columns(header: list[str], accepted: dict[str, list[str]], file_name: str) -> dict[str, int]:
    """Map each field that the header has to its column index."""
    keys = list(map(_get_header_key, header))
    indices = {}
    for field, names in accepted.items():
        if key := next((name for name in names if name in keys), None):
            if keys.count(key) > 1:
                raise KitError(f"{file_name} has several columns named {key!r}: rename all but one.")
            indices[field] = keys.index(key)
    return indices


def _check_absent_fields(present: set[str], columns: ColumnNames, unused: list[str], file_name: str) -> None:
    """Raise `KitError` if a field has no column although the table seems to have one for it."""
    for field in HEADERS:
        is_disabled = field in columns and columns[field] is None
        if field in present or (is_disabled and field != "path"):
            continue
        similar = [name for name in unused if _is_similar(name, field)]
        is_expected = field in columns or field == "path" or (field == "label" and unused)
        if is_expected or similar or (field in ("start", "end") and present & {"start", "end"}):
            example = similar[0] if similar else "HEADER"
            alternative = "" if field == "path" else f", or columns={{{field!r}: None}} if there is none"
            raise KitError(
                f"{file_name} has no column {columns.get(field) or field!r} (unused columns: "
                f"{', '.join(unused) or 'none'}): pass columns={{{field!r}: {example!r}}}{alternative}."
            )


def _is_similar(header: str, field: str) -> bool:
    words = re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header).casefold())
    if any(re.fullmatch(SIMILAR_WORDS.get(field, field), word) for word in words):
        return True
    return field not in ("start", "end") and bool(difflib.get_close_matches(field, words, cutoff=0.8))


def _parse_row(values: dict[str, str], location: str, has_signs: bool) -> ClipRecord:
    for field, value in values.items():
        if "\ufffd" in value:
            raise KitError(
                f"The {field} {value!r} on {location} is not UTF-8 text: save the file as 'CSV UTF-8' or .xlsx."
            )
        # An apostrophe stops a spreadsheet from running such text as a formula.
        values[field] = re.sub(r"^'(?='*[=+\-@])", "", value)
    path = values.pop("path")
    if not path:
        raise KitError(f"There is no path on {location}: fill it in, or delete the row.")
    for field in values.keys() - {"start", "end"}:
        value = normalize_label(values[field])
        is_missing = PLACEHOLDER.fullmatch(value) or UNLABELED_NAME.fullmatch(value)
        values[field] = "" if is_missing and not (has_signs and (field, value) == ("label", "-")) else value
    if part := values.get("split", ""):
        part = PART_NAMES[check_name(part.lower(), PART_NAMES, f"split on {location},")]
    start, end = (
        _parse_seconds(values.get(field, ""), f"{field} on {location}") for field in ("start", "end")
    )
    if end is not None and end <= (start or 0):
        raise KitError(f"The end ({end:g}) on {location} must be greater than the start ({start or 0:g}).")
    path = os.path.expanduser(path.replace("\\", "/"))
    return ClipRecord("", path, values.get("label", ""), values.get("group", ""), part, start, end)


def _parse_seconds(text: str, description: str) -> float | None:
    if not text:
        return None
    is_ambiguous = re.fullmatch(r"[1-9]\d{0,2},\d{3}", text)  # a decimal comma or a thousands separator
    number = re.sub(r"(?<=\d)[.,\s](?=\d{3}[.,])", "", text).replace(",", ".")
    if is_ambiguous or not (match := TIME.fullmatch(number)):
        raise KitError(f"The {description} is {text!r}: write seconds, as in 75.5, 1:15.5 or 0:01:15.5.")
    hours, minutes, seconds = map(float, match.groups("0"))
    return 3600 * hours + 60 * minutes + seconds


def _format_segment(record: ClipRecord) -> str:
    if record.start is None and record.end is None:
        return ""
    return f"@{record.start or 0:.10g}-" + ("" if record.end is None else f"{record.end:.10g}")


def _resolve_case(path: Path, list_directory: Callable[[Path], dict[str, str]]) -> Path:
    """Return the file that a case-insensitive file system would open for `path`."""
    if os.path.exists(path) or path == path.parent:
        return path
    parent = _resolve_case(path.parent, list_directory)
    return parent / list_directory(parent).get(normalize_name(path.name).casefold(), path.name)


def _list_names_ignoring_case(directory: Path) -> dict[str, str]:
    return {normalize_name(path.name).casefold(): path.name for path in sorted(directory.glob("*"))}
