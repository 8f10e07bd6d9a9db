"""Data sets: a table with one row for each clip, its label and its group."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import DisjointSet

from vgcnkit._io.cache import get_cache_directory
from vgcnkit._io.clip_names import format_names, get_spelling_key, parse_clip_name
from vgcnkit._io.sources import read_source, resolve_source
from vgcnkit._io.split_lists import OFFICIAL_SPLITS
from vgcnkit._video.clips import list_clips
from vgcnkit._video.copies import find_originals
from vgcnkit._video.frames import compute_clip_digest
from vgcnkit._video.inventory import compute_fingerprint, drop_unreadable
from vgcnkit.split import PARTS, describe_leakage, encode_groups, get_stated_parts


@dataclass(frozen=True)
class DatasetInfo:
    """What a report records about a table of clips."""

    name: str
    title: str
    generated: bool
    fingerprint: str
    skipped: list[str]


def load_dataset(
    source: str | Path = "demo",
    skip_unreadable: bool = False,
    lists: str | Path | None = None,
    *,
    labels: str | Path | None = None,
    columns: dict[str, str | None] | None = None,
) -> pd.DataFrame:
    """Return one row for each clip: name, path, label (missing if unknown), group and any optional columns.

    `source` is "demo", "ucf101", "ucf101-subset", a directory, or a CSV or .xlsx file.
    `lists` is the directory of UCF101's or HMDB51's split lists, if they are not in or beside the data.
    `labels` is a CSV or .xlsx file that supplies all the labels of a directory.
    `columns` names a file's headers, as in {"label": "behaviour", "group": "animal"}.
    """
    if isinstance(source, str) and source == "demo":
        from vgcnkit._demo.scenes import get_demo_directory

        name, path = "demo", get_demo_directory()
    else:
        name, path = resolve_source(source)
    clips, root, attrs = read_source(path, lists, labels, columns)
    clips, skipped = drop_unreadable(clips, root, skip_unreadable)
    clips["group"], clips["copy_of"] = _assign_groups(clips)

    optional = ["split", "start", "end", "copy_of", *OFFICIAL_SPLITS]
    clips = clips.drop(columns=[column for column in optional if clips[column].isin(["", np.nan]).all()])
    clips["label"] = clips.label.mask(clips.label == "")
    clips.attrs = attrs | {"dataset": name, "skipped": skipped}
    info = get_dataset_info(clips)
    clips.attrs |= {"title": info.title, "generated": info.generated, "fingerprint": info.fingerprint}
    return clips


def _assign_groups(clips: pd.DataFrame) -> tuple[list[str], list[str]]:
    """Return the columns group and copy_of. Siblings, segments of one video and copies share a group."""
    qualified_names = (clips.label + "/").where(clips.label != "", "") + clips["name"]
    # train/a.mp4 and test/a.mp4 are two clips, so a repeated name gets a number.
    occurrence = qualified_names.groupby(qualified_names).cumcount() + 1
    qualified_names = (qualified_names + (" #" + occurrence.astype(str)).where(occurrence > 1, "")).tolist()
    originals = find_originals(list_clips(clips))
    segmented_paths = set(clips.path[clips.start.notna() | clips.end.notna()])
    segmented_paths &= set(clips.path[clips.group == ""])  # groups stated for every segment take precedence

    components = DisjointSet(range(len(clips)))
    first_rows: dict[tuple, int] = {}
    candidates = []  # (precedence, group name) of each row
    for row, clip in enumerate(clips.to_dict("records")):
        keys: list[tuple] = [("copy", originals[row])]
        if clip["group"]:
            candidates.append((0, clip["group"]))
            keys.append(("group", get_spelling_key(clip["group"])))
        elif match := parse_clip_name(clip["name"]):
            candidates.append((1, f"{clip['label'] or match['label']}/{match['group']}"))
            keys += [("name", candidates[-1][1]), ("source", match["label"], match["group"])]
        else:
            candidates.append((2, f"{qualified_names[row]} (own)"))
        if clip["path"] in segmented_paths:
            keys.append(("video", compute_clip_digest(clip["path"])))
        for key in keys:
            components.merge(row, first_rows.setdefault(key, row))

    names = {components[min(rows)]: min(candidates[row] for row in rows)[1] for rows in components.subsets()}
    copy_counts = np.bincount(originals)
    copy_of = [qualified_names[original] if copy_counts[original] > 1 else "" for original in originals]
    return [names[components[row]] for row in range(len(clips))], copy_of


def get_dataset_info(clips: pd.DataFrame) -> DatasetInfo:
    """Identify any table of clips. `generated` and `fingerprint` are computed from its current rows."""
    name = clips.attrs.get("dataset", "clips")
    generated = "path" in clips and bool(
        clips.path.astype(str).str.startswith(str(get_cache_directory("demo"))).any()
    )
    title = f"{name} (generated)" if generated else name
    return DatasetInfo(
        name, title, generated, compute_fingerprint(clips), list(clips.attrs.get("skipped", []))
    )


def describe_dataset(clips: pd.DataFrame) -> str:
    """Summarise the classes, groups, copies and splits, and list what loading did not use."""
    info = get_dataset_info(clips)
    class_sizes = [f"{label} ({size})" for label, size in clips.label.value_counts().sort_index().items()]
    group_sizes = np.bincount(encode_groups(clips.group))
    lines = [f"{info.title}: {len(clips):,} clips, {len(class_sizes)} classes, {len(group_sizes):,} groups"]
    lines.append(f"Classes: {format_names(class_sizes) or 'none'}")
    if n_unlabeled := clips.label.isna().sum():
        lines.append(f"Unlabelled: {n_unlabeled:,} clips")
    if n_singletons := np.count_nonzero(group_sizes == 1):
        lines.append(
            f"Alone in their group: {n_singletons:,} clips. A split can separate any that are related."
        )
    if "copy_of" in clips:
        qualified_names = (clips.label.astype("str") + "/").fillna("") + clips["name"]
        copy_sets = qualified_names.groupby(clips.copy_of.replace("", np.nan).to_numpy())
        if copies := [" = ".join(members) for _, members in copy_sets if len(members) > 1]:
            lines.append(f"Copies, kept in one group: {format_names(copies, 3)}")
    for name, column in [("given", "split"), *zip(OFFICIAL_SPLITS, OFFICIAL_SPLITS, strict=True)]:
        if column in clips and not info.generated:
            counts = clips[column].astype(object).fillna("").replace("", "unused").value_counts()
            sizes = ", ".join(f"{counts[part]:,} {part}" for part in (*PARTS, "unused") if part in counts)
            train, val, test = get_stated_parts(clips, name)
            leakage = describe_leakage(clips, name, np.concatenate([train, val]), test)
            lines.append(f"Split {name}: {sizes}. {leakage}".strip())
    for heading, names, total in [
        ("Unused columns", clips.attrs.get("unused_columns"), 0),
        ("Ignored", clips.attrs.get("ignored"), clips.attrs.get("n_ignored", 0)),
        ("Skipped as unreadable", info.skipped, 0),
    ]:
        if names:
            lines.append(f"{heading}: {format_names(names, total=total)}")
    return "\n".join(lines)
