"""CSV and .xlsx files as numbered rows of text, from the header row on."""

import csv
import datetime
import io
import zipfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from vgcnkit._io.clip_names import is_image, is_video, normalize_name
from vgcnkit._validation import KitError

type NumberedRows = list[tuple[int, list[str]]]
# Scores a row's similarity to the header, with 0 for none. A title above the header can resemble it.
type HeaderScorer = Callable[[list[str]], int]

MAX_HEADER_ROW = 100


def read_rows(file: Path, score_header: HeaderScorer) -> tuple[NumberedRows, str]:
    """Return (line number, cells) for the header and each later row that is not blank, and the CSV delimiter."""
    is_workbook = file.suffix.lower() == ".xlsx"
    rows, delimiter = (
        (_read_workbook(file, score_header), "") if is_workbook else _read_csv(file, score_header)
    )
    return [(number, cells) for number, cells in rows if any(cells)], delimiter


def _find_header(rows: NumberedRows, score_header: HeaderScorer) -> tuple[int, int]:
    """Return the score and the index of the first row with the highest score."""
    scores = [score_header(cells) for _, cells in rows[:MAX_HEADER_ROW]] or [0]
    return max(scores), scores.index(max(scores))


def _read_csv(file: Path, score_header: HeaderScorer) -> tuple[NumberedRows, str]:
    # A byte that is not UTF-8 becomes U+FFFD, which the caller rejects in the columns that it uses.
    text = file.read_text(encoding="utf-8-sig", errors="replace")
    headers = {}
    for delimiter in ",;\t|":
        first_rows: NumberedRows = []
        with suppress(csv.Error):  # the strict pass below reports it
            for cells in csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True):
                first_rows.append((0, cells))
                if len(first_rows) == MAX_HEADER_ROW:
                    break
        headers[delimiter] = _find_header(first_rows, score_header)
    delimiter = max(headers, key=lambda candidate: headers[candidate][0])
    score, header_index = headers[delimiter]
    return _parse_csv(text, delimiter, file.name)[header_index:] if score else [], delimiter


def _parse_csv(text: str, delimiter: str, file_name: str) -> NumberedRows:
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    rows, line_number = [], 1
    try:
        for cells in reader:
            # Two stray quotes are valid CSV, but make one cell of all the rows between them.
            if any(_contains_row(cell, delimiter) for cell in cells if "\n" in cell):
                raise csv.Error
            rows.append((line_number, list(map(normalize_name, cells))))
            line_number = reader.line_num + 1
    except csv.Error:
        raise KitError(
            f"A quoted cell on line {line_number} of {file_name} does not end with its closing quote: "
            'close or remove the quote, and write a quote inside a quoted cell as "".'
        ) from None
    return rows


def _contains_row(cell: str, delimiter: str) -> bool:
    """Whether a later line of `cell` has several fields, of which one is a path."""
    lines = [line.split(delimiter) for line in cell.split("\n")[1:] if delimiter in line]
    fields = [field.strip() for line in lines for field in line]
    return any(is_video(field) or is_image(field) or ("/" in field and " " not in field) for field in fields)


def _read_workbook(file: Path, score_header: HeaderScorer) -> NumberedRows:
    import openpyxl

    try:
        workbook = openpyxl.load_workbook(file, data_only=True)
    except zipfile.BadZipFile, KeyError, SyntaxError, ValueError:  # XML parse errors are SyntaxErrors
        raise KitError(
            f"{file.name} is not a readable .xlsx workbook: save it again, with no password."
        ) from None
    tables = {}
    for sheet in workbook.worksheets:
        values = [
            list(map(_format_cell, row)) for row in sheet.iter_rows(min_row=1, min_col=1, values_only=True)
        ]
        for merged in sheet.merged_cells.ranges:  # only the first cell of a merged range stores the value
            for row in values[merged.min_row : merged.max_row]:
                row[merged.min_col - 1] = values[merged.min_row - 1][merged.min_col - 1]
        rows = list(enumerate(values, start=1))
        score, header_index = _find_header(rows, score_header)
        if score:
            tables[sheet.title] = rows[header_index:]
    if len(tables) > 1:
        raise KitError(
            f"Several sheets of {file.name} list clips ({', '.join(tables)}): combine them into one."
        )
    return next(iter(tables.values()), [])


def _format_cell(value: Any) -> str:
    if isinstance(value, datetime.timedelta):
        value = value.total_seconds()
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return "" if value is None else normalize_name(str(value))
