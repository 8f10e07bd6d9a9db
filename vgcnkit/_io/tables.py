"""CSV files that are safe to open in a spreadsheet."""

import gzip
import re
from collections.abc import Callable, Collection
from pathlib import Path

import pandas as pd

from vgcnkit._io.files import write_file_atomically

_TEXT_COLUMNS = ("dataset", "model", "split", "note", "label", "predicted", "fingerprint")
_FORMULA_PREFIX = re.compile(r"'*[=+\-@\t\r]")


def escape_formula(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA_PREFIX.match(text) else text


def _map_formula_like_text(frame: pd.DataFrame, convert: Callable[[str], str]) -> pd.DataFrame:
    frame = frame.copy()
    for name in frame.select_dtypes(exclude=["number", "bool"]):
        texts = (value for value in frame[name].dropna().unique() if isinstance(value, str))
        if replacements := {text: convert(text) for text in texts if _FORMULA_PREFIX.match(text)}:
            frame[name] = frame[name].replace(replacements)
    return frame


def write_csv(frame: pd.DataFrame, path: str | Path, encoding: str = "utf-8") -> None:
    """Write a CSV file atomically. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    data = _map_formula_like_text(frame, escape_formula).to_csv(index=False).encode(encoding)
    write_file_atomically(path, gzip.compress(data, mtime=0) if str(path).endswith(".gz") else data)


def read_csv(path: str | Path, text_columns: Collection[str] = ()) -> pd.DataFrame:
    """Read what `write_csv` wrote. In text columns, values such as 007 and NA stay text."""
    dtypes = dict.fromkeys([*_TEXT_COLUMNS, *text_columns], str)
    frame = pd.read_csv(path, dtype=dtypes, keep_default_na=False, na_values=[""])
    frame = frame.fillna({name: "" for name in _TEXT_COLUMNS if name in frame})
    return _map_formula_like_text(frame, lambda text: text.removeprefix("'"))
