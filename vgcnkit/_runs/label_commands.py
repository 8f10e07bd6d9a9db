"""The commands label and predict."""

import os
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit._io import cache
from vgcnkit._io.file_types import IMAGE_SUFFIXES
from vgcnkit._io.layouts import read_directory
from vgcnkit._io.tables import write_csv
from vgcnkit._progress import show_progress
from vgcnkit._validation import KitError, check_number
from vgcnkit._video.frame_cache import UnreadableClipsError
from vgcnkit._video.frames import UnreadableClipError, check_clip
from vgcnkit.labeling import LABELING_FEATURES

RECOMMENDED_LABEL_COUNT = 20
_RANK_COLUMNS = ["path", "rank", "label", "probability", "error"]
_TIMELINE_COLUMNS = ["path", "start", "end", "label", "confidence", "uncertain", "error"]


def _get_output_key(out: Path) -> str:
    return f"output {cache.compute_content_digest(out)}"


def _check_output_file(out: Path | None, labels: Path | None = None) -> None:
    """Refuse an `out` that is the labels file, or that holds anything but an unedited earlier output."""
    if out is None:
        return
    if labels and (
        out.resolve() == labels.resolve() or (out.exists() and labels.exists() and out.samefile(labels))
    ):
        raise KitError(f"--out {out} is the labels file: choose another name.")
    if out.is_dir():
        raise KitError(f"--out {out} is a directory: choose another name, such as {out / 'all.csv'}.")
    if out.exists() and cache.load("digests", _get_output_key(out)) is None:
        raise KitError(f"--out {out} exists, and is not an unedited earlier output: choose another name.")


def _output_table(table: pd.DataFrame, out: Path | None) -> None:
    """Write or print `table`. Raises `KitError` afterwards if no clip could be read."""
    has_error = table.error.notna() & (table.error != "")
    if out:
        write_csv(table.assign(path=table.path.map(os.path.abspath)), out)
        cache.store("digests", _get_output_key(out), b"")
        print(f"Wrote {len(table):,} rows to {out}.")
    else:
        printed_table = table.drop(columns=["name", *([] if has_error.any() else ["error"])], errors="ignore")
        percent = dict.fromkeys(["confidence", "probability"], "{:.1%}".format)
        print(printed_table.to_string(index=False, na_rep="", formatters=percent))
    if has_error.all():
        raise KitError(f"No clip could be read. {table.error.iloc[0]}")
    if has_error.any():
        print(f"{has_error.sum():,} unreadable: the error column has each cause.", file=sys.stderr)


def _print_suggestions(clips: pd.DataFrame, count: int, labels: Path, options: dict[str, Any]) -> None:
    """Print the clips to label next, as rows for the labels file."""
    labeled_indices = np.flatnonzero(clips.label.notna())
    count = min(count, len(clips) - len(labeled_indices))
    if count > 0:
        x = vk.extract_features(clips, **options)
        paths = clips.path.iloc[vk.select_clips_to_label(x, count, labeled_indices=labeled_indices)]
        rows = pd.DataFrame({"path": [os.path.relpath(path, labels.parent) for path in paths], "label": ""})
        print(
            f"\nLabel these {len(rows)} clips next, in {labels}:\n{rows.to_csv(index=False, lineterminator='\n')}"
        )


def label_directory(
    directory: Path,
    labels: Path | None = None,
    out: Path | None = None,
    suggest: int | None = None,
    save_model: Path | None = None,
    **options: Any,
) -> None:
    """Give every clip of `directory` a label. With few labels, also print which clips to label next."""
    _check_output_file(out, labels)
    if suggest is not None:
        check_number(suggest, "--suggest", 0, integer=True)
    options = LABELING_FEATURES | options
    is_missing = labels is not None and not labels.exists()
    clips = vk.load_dataset(directory, skip_unreadable=True, labels=None if is_missing else labels)
    if is_missing:
        print(f"{labels} does not exist yet, so no clip has a label.")
        clips["label"] = None
    print(vk.describe_dataset(clips))

    label_count, class_count = clips.label.count(), clips.label.nunique()
    if suggest is None:
        suggest = max(RECOMMENDED_LABEL_COUNT - label_count, 10 if class_count < 2 else 0)
    _print_suggestions(clips, suggest, labels or Path("labels.csv"), options)
    if class_count < 2:
        raise KitError(
            f"Labelling needs examples of at least 2 classes, and there are {class_count}: "
            f"add labels, and run again with --labels {labels or 'labels.csv'}."
        )

    model = vk.fit(clips.drop(columns="split", errors="ignore"), **options)  # learns from every label
    print(model)
    table = model.predict_labels(clips)
    root = directory if directory.is_dir() else directory.parent
    skipped = [_describe_unreadable(root / name) for name in clips.attrs["skipped"]]
    _output_table(pd.concat([table, pd.DataFrame(skipped)], ignore_index=True), out)
    if save_model:
        model.save(save_model)


def _describe_unreadable(path: Path) -> dict[str, str]:
    """Return the output row of a clip that `load_dataset` skipped."""
    message = f"Cannot read {path}."
    try:
        check_clip(path)
    except KitError as error:
        message = str(error)
    return {"name": path.stem, "path": str(path), "error": message}


def _list_clip_paths(path: Path) -> list[str]:
    """Return the clips in a directory. A file, or a directory that has only frames, is one clip."""
    if not path.is_dir():
        return [str(path)]
    clip_paths = sorted(record.path for record in read_directory(path)[0])
    has_only_frames = all(
        clip.suffix.lower() in IMAGE_SUFFIXES and clip.parent == path for clip in map(Path, clip_paths)
    )
    return [str(path)] if has_only_frames else clip_paths


def _predict_paths(
    predict: Callable[[str], pd.DataFrame], paths: list[str], columns: list[str]
) -> pd.DataFrame:
    """Concatenate `predict(path)` over `paths`, with an error row for each unreadable clip."""
    tables = []
    for path in show_progress(paths, "Predicting", unit="clip"):
        try:
            tables.append(
                predict(path).assign(path=path).astype({"rank": "Int64"} if "rank" in columns else {})
            )
        except (UnreadableClipError, UnreadableClipsError) as error:
            tables.append(pd.DataFrame([{"path": path, "error": " ".join(str(error).split())}]))
    return pd.concat(tables, ignore_index=True).reindex(columns=columns)


def predict_videos(
    model: Path,
    videos: list[Path],
    out: Path | None = None,
    top: int | None = None,
    timeline: float | None = None,
) -> None:
    """Classify files and directories: a label for each clip, its `top` classes, or a timeline."""
    if top is not None and timeline is not None:
        raise KitError("--top and --timeline give different tables: pass one of them.")
    if top is not None:
        check_number(top, "--top", 1, integer=True)
    _check_output_file(out)
    classifier = vk.load_model(model)
    paths = [path for video in videos for path in _list_clip_paths(video)]
    if timeline is not None:
        table = _predict_paths(
            partial(classifier.predict_timeline, window_seconds=timeline), paths, _TIMELINE_COLUMNS
        )
    elif top or not out:
        table = _predict_paths(partial(classifier.predict, top=top or 3), paths, _RANK_COLUMNS)
    else:
        table = classifier.predict_labels(paths)
    _output_table(table, out)
