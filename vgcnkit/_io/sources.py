"""From a data set's source to a table of its clips, before any clip is opened."""

import os
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from vgcnkit._io.clip_names import ClipRecord, format_names, get_spelling_key
from vgcnkit._io.clip_table import ColumnNames, read_clip_table
from vgcnkit._io.download import ARCHIVES, download_dataset
from vgcnkit._io.layouts import read_directory
from vgcnkit._io.split_lists import add_official_splits
from vgcnkit._validation import KitError

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx")
MAX_IGNORED_NAMES = 20  # pandas copies attrs at every operation, so they stay small


class Listing(NamedTuple):
    """A source's clips, with "" for missing text, and the attrs that list ignored paths and unused columns."""

    clips: pd.DataFrame
    root: Path
    attrs: dict


def resolve_source(source: str | Path) -> tuple[str, Path]:
    """Return a data set's name and path. A public data set is downloaded first."""
    if isinstance(source, str) and source in ARCHIVES and not os.path.isdir(source):
        return source, download_dataset(source)
    choices = f"source must be a directory, a CSV or .xlsx file, or one of demo, {', '.join(ARCHIVES)}"
    if not isinstance(source, str | os.PathLike):
        raise KitError(f"{choices}, not {type(source).__name__}.")
    if not os.path.exists(os.path.expanduser(source)):
        raise KitError(f"There is no data set at '{source}' (relative to {os.getcwd()}): {choices}.")
    path = Path(os.path.abspath(os.path.expanduser(source)))
    if not path.is_dir() and path.suffix.lower() not in TABLE_SUFFIXES:
        raise KitError(f"{path.name} is not a data set (extract an archive first): {choices}.")
    return path.name if path.is_dir() else path.stem, path


def read_source(
    path: Path, lists: str | Path | None, labels: str | Path | None, columns: ColumnNames | None
) -> Listing:
    """List the clips of a directory or a table, sorted by label and name, with unlabelled clips last."""
    if labels is not None and not path.is_dir():
        raise KitError(f"labels applies to a directory, but the source {path.name} is a table: omit labels.")
    if columns and labels is None and path.is_dir():
        raise KitError(f"columns applies to a table, but {path.name} is a directory: pass labels as well.")
    root = path if path.is_dir() else path.parent
    ignored: list[str] = []
    unused_columns: list[str] = []
    try:
        if path.is_dir():
            records, ignored = read_directory(path)
        else:
            records, unused_columns = read_clip_table(path, columns)
        if labels is not None:
            labels_path = Path(os.path.abspath(os.path.expanduser(labels)))
            rows, unused_columns = read_clip_table(labels_path, columns)
            records = _apply_labels(records, rows, labels_path)
            ignored = [other for other in ignored if other != str(labels_path)]
        if not records:
            raise KitError(f"{path.name} lists no clips: add one row for each clip under its header.")
        records.sort(key=lambda row: (not row.label, row.label, row.name, row.split, row.path))
        clips = pd.DataFrame(records).astype({"start": float, "end": float})
        list_paths = add_official_splits(clips, path, ignored, lists)
    except OSError as error:
        raise KitError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    _check_labels(clips)
    ignored = sorted(get_relative_path(other, root) for other in set(ignored) - list_paths)
    attrs = {
        "ignored": ignored[:MAX_IGNORED_NAMES],
        "n_ignored": len(ignored),
        "unused_columns": unused_columns,
    }
    return Listing(clips, root, attrs)


def get_relative_path(path: str, root: Path) -> str:
    """Return a path that a shared notebook can show: it has no directory above `root`."""
    return Path(path).relative_to(root).as_posix() if Path(path).is_relative_to(root) else Path(path).name


def _apply_labels(records: list[ClipRecord], rows: list[ClipRecord], labels_path: Path) -> list[ClipRecord]:
    """Take every label from `rows`. A clip that no row names is unlabelled."""
    by_path = {os.path.realpath(record.path): record for record in records}
    by_path |= {record.path: record for record in records}
    default_part = "train" if any(record.split for record in records) else ""  # for a clip in unlabelled/
    labeled, unmatched = [], []
    for row in rows:
        if record := by_path.get(row.path) or by_path.get(os.path.realpath(row.path)):
            part = row.split or record.split or (default_part if row.label else "")
            labeled.append(row._replace(path=record.path, split=part))
        else:
            unmatched.append(get_relative_path(row.path, labels_path.parent))
    if unmatched:
        raise KitError(
            f"{len(unmatched)} path(s) in {labels_path.name} match no clip of the directory "
            f"({format_names(unmatched, 3)}): paths are absolute, or relative to {labels_path.parent}."
        )
    labeled_paths = {record.path for record in labeled}
    return labeled + [record._replace(label="") for record in records if record.path not in labeled_paths]


def _check_labels(clips: pd.DataFrame) -> None:
    """Reject labels and split assignments that are ambiguous."""
    spellings: dict[str, str] = {}
    for label in clips.label.unique():
        if (other := spellings.setdefault(get_spelling_key(label), label)) != label:
            raise KitError(
                f"The classes {other!r} and {label!r} differ only in case or punctuation: "
                "use one spelling, or rename one class."
            )
    unassigned = clips["name"][(clips.split == "") & (clips.label != "")].tolist()
    if unassigned and (clips.split != "").any():
        raise KitError(
            f"Some labelled clips have no split ({format_names(unassigned, 3)}): give one to all, or to none."
        )
