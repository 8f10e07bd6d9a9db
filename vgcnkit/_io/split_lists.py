"""The official splits of UCF101 and HMDB51, from their list files or from UCF101's clip names."""

import re
from pathlib import Path, PureWindowsPath

import pandas as pd

from vgcnkit._io.clip_names import UCF_NAME, get_clip_name, parse_clip_name
from vgcnkit._validation import KitError

OFFICIAL_SPLITS = ("official1", "official2", "official3")
LIST_NAME = re.compile(r"(train|test)list0([123])\.txt|(.+)_test_split([123])\.txt", re.IGNORECASE)
LIST_ENTRY = re.compile(r"^\s*(\S.*?)(?:[ \t]+(\d+))?[ \t]*$", re.MULTILINE)


def add_official_splits(
    clips: pd.DataFrame, source_path: Path, ignored: list[str], lists: str | Path | None
) -> set[str]:
    """Add the columns official1 to official3. Return the list files that were read, and their directories."""
    keys = [_get_list_key(label, name) for label, name in zip(clips.label, clips["name"], strict=True)]
    if lists is None:
        candidates = [list(map(Path, ignored)), _list_adjacent_files(source_path)]
    else:
        candidates = [list(Path(lists).expanduser().rglob("*"))]
    for files in candidates:
        list_files = [file for file in files if LIST_NAME.fullmatch(file.name) and file.name[0] != "."]
        splits = _read_lists(list_files, set(keys))
        if any(splits.values()):
            for name in OFFICIAL_SPLITS:
                clips[name] = [splits[name].get(key, "") for key in keys]
            return {str(path) for file in list_files for path in (file, *file.parents)}
    if lists is not None:
        raise KitError(
            f"No split list in {lists} names these clips: set lists to UCF101's or HMDB51's lists."
        )
    # UCF101's split 1 tests on groups 1 to 7, split 2 on 8 to 14, split 3 on 15 to 21.
    matches = map(UCF_NAME.match, clips["name"].tolist())
    test_folds = [(int(match["group"][1:]) - 1) // 7 if match else None for match in matches]
    for i, name in enumerate(OFFICIAL_SPLITS):
        clips[name] = ["" if fold is None else "test" if fold == i else "train" for fold in test_folds]
    return set()


def _get_list_key(label: str, name: str) -> str:
    """A UCF101 or HMDB51 name contains its class. Any other name is unique only within its class."""
    return (name if parse_clip_name(name) else re.sub(r"[\W_]", "", label) + "/" + name).casefold()


def _list_adjacent_files(source_path: Path) -> list[Path]:
    """List the files beside a data set, or in a sibling directory such as ucfTrainTestlist."""
    siblings = [path for path in source_path.parent.glob("*") if re.search("list|split", path.name.lower())]
    return siblings + [file for path in siblings for file in [*path.glob("*.txt"), *path.glob("*/*.txt")]]


def _read_lists(files: list[Path], keys: set[str]) -> dict[str, dict[str, str]]:
    """Map each official split to the part of each of `keys` that its lists name."""
    splits: dict[str, dict[str, str]] = {name: {} for name in OFFICIAL_SPLITS}
    for file in files:
        ucf_part, ucf_number, hmdb_class, hmdb_number = LIST_NAME.findall(file.name)[0]
        parts = splits[f"official{ucf_number or hmdb_number}"]
        try:
            text = file.read_text(encoding="utf-8-sig")
        except UnicodeDecodeError:
            raise KitError(f"{file.name} is not UTF-8 text: save it as UTF-8.") from None
        for entry, code in LIST_ENTRY.findall(text):
            path = PureWindowsPath(entry)  # accepts both separators
            # UCF101's code is the class index. HMDB51's is the part, and 0 means unused.
            part = ucf_part.lower() or {"1": "train", "2": "test"}.get(code, "")
            key = _get_list_key(hmdb_class or path.parent.name, get_clip_name(path.name))
            if key in keys and parts.setdefault(key, part) != part:  # other keys may be another data set's
                raise KitError(f"{file.name} puts {entry} in a second part of its split: correct the lists.")
    return splits
