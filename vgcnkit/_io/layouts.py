"""Directory layouts: which files are clips, and which directory names are classes or parts of a split."""

import os
from pathlib import Path
from typing import NamedTuple

from vgcnkit._io.clip_names import (
    PART_NAMES,
    UNLABELED_NAME,
    ClipRecord,
    get_clip_name,
    get_spelling_key,
    is_image,
    is_video,
    normalize_label,
    parse_clip_name,
)
from vgcnkit._validation import KitError

SYSTEM_DIRECTORIES = {"__macosx", "__pycache__", "@eadir", "$recycle.bin", "system volume information"}
LABELED_DIRECTORY_NAMES = {"train", "training", "labeled", "labelled"}


class Directory(NamedTuple):
    """The paths of a directory's videos and images, and its subdirectories that contain any."""

    path: str
    videos: list[str]
    images: list[str]
    children: dict[str, Directory]


def read_directory(root: Path) -> tuple[list[ClipRecord], list[str]]:
    """Return the clips under `root`, and the paths that are not part of any clip."""
    ignored: list[str] = []
    tree = _scan_directory(str(root), ignored)
    if not (tree.videos or tree.images or tree.children):
        raise KitError(f"{root} contains no videos or images: extract or copy the clips into it.")
    records = _read_tree(tree)
    return records, ignored + _list_unused_paths(tree, {record.path for record in records})


def _scan_directory(path: str, ignored: list[str], ancestors: tuple[str, ...] = ()) -> Directory:
    directory, real_path = Directory(path, [], [], {}), os.path.realpath(path)
    for entry in os.scandir(path) if real_path not in ancestors else []:  # symbolic links can form a cycle
        if entry.name.startswith(".") or entry.name.lower() in SYSTEM_DIRECTORIES:
            ignored.append(entry.path)
        elif entry.is_dir():
            child = _scan_directory(entry.path, ignored, (*ancestors, real_path))
            if child.videos or child.images or child.children:
                directory.children[entry.name] = child
            else:
                ignored.append(entry.path)
        elif is_video(entry.name):
            directory.videos.append(entry.path)
        else:
            (directory.images if is_image(entry.name) else ignored).append(entry.path)
    return directory


def _list_unused_paths(directory: Directory, clip_paths: set[str]) -> list[str]:
    files = directory.videos + ([] if directory.path in clip_paths else directory.images)
    unused = [path for path in files if path not in clip_paths]
    for child in directory.children.values():
        unused += _list_unused_paths(child, clip_paths)
    return unused


def _read_tree(root: Directory) -> list[ClipRecord]:
    """Read a directory of split parts, of classes or of clips, or one that wraps such a directory."""
    video_names = set(map(get_clip_name, root.videos))
    records, children = [], {}
    for name, child in root.children.items():
        if UNLABELED_NAME.fullmatch(name):
            records += _make_records(_list_clips(child))
        elif parse_clip_name(name):  # a frame directory, unless its video is there too
            records += _make_named_records([] if name in video_names else [child.path])
        elif child.videos or child.children or not set(map(get_clip_name, child.images)) <= video_names:
            children[name] = child  # any other directory contains only thumbnails of the videos
    has_other_clips = bool(records or root.videos)
    records += _make_named_records(root.videos)
    if not root.videos:
        only_images = not root.children
        records += _make_named_records(
            [path for path in root.images if only_images or parse_clip_name(get_clip_name(path))]
        )

    if parts := _find_parts(children):
        return records + _read_parts(parts)
    if len(children) == 1:
        ((name, child),) = children.items()
        contains_classes = child.children and not child.videos
        is_wrapper = contains_classes and (name.lower() in LABELED_DIRECTORY_NAMES or len(root.children) == 1)
        if is_wrapper or not has_other_clips:
            return records + _read_tree(child)
    for name, child in children.items():
        records += _read_class(name, child)
    return records


def _find_parts(children: dict[str, Directory]) -> list[tuple[str, Directory]]:
    """Return the train, val and test directories, if that is the layout. "train" alone can be a class."""
    parts = [
        (PART_NAMES[name.lower()], child) for name, child in children.items() if name.lower() in PART_NAMES
    ]
    is_split = {part for part, _ in parts} > {"train"}
    return sorted(parts, key=lambda pair: pair[0] != "train") if is_split else []


def _read_parts(parts: list[tuple[str, Directory]]) -> list[ClipRecord]:
    """Read each part, train first. A subdirectory of val or test may be a clip and not a class."""
    records: list[ClipRecord] = []
    for part, directory in parts:
        train = [record for record in records if record.split == "train"]
        classes = {get_spelling_key(label) for label in {record.label for record in train}}
        train_has_images = any(is_image(record.path) for record in train)
        is_flat = not any(get_spelling_key(normalize_label(name)) in classes for name in directory.children)
        paths = []
        part_records = _read_tree(directory._replace(children={}))
        for name, child in directory.children.items():
            is_class = part == "train" or get_spelling_key(normalize_label(name)) in classes
            is_frame_directory = not (is_class or child.videos or child.children or train_has_images)
            if parse_clip_name(name) or is_frame_directory:
                paths.append(child.path)
            elif is_class or not is_flat:
                part_records += _read_class(name, child)
            else:
                paths += _list_clips(child)
        if directory.children:  # images beside class directories are not clips
            part_records = [record for record in part_records if record.label or not is_image(record.path)]
        records += [record._replace(split=part) for record in part_records + _make_named_records(paths)]
    return records


def _read_class(name: str, directory: Directory) -> list[ClipRecord]:
    label = "" if UNLABELED_NAME.fullmatch(name) else normalize_label(name)
    parts = _find_parts(directory.children) or [("", directory)]
    return [record for part, child in parts for record in _make_records(_list_clips(child), label, part)]


def _list_clips(directory: Directory, is_class: bool = True) -> list[str]:
    """Images are clips in a class directory and frames below it, unless they accompany other clips."""
    paths = directory.videos.copy()
    for child in directory.children.values():
        paths += _list_clips(child, is_class=False)
    names = set(map(get_clip_name, paths))
    images = [path for path in directory.images if get_clip_name(path) not in names]
    if len(images) <= len(paths):
        return paths
    if is_class:
        return paths + images
    has_videos = any(is_video(path) and get_clip_name(path).lower() != "preview" for path in paths)
    return paths if has_videos else [directory.path]


def _make_records(paths: list[str], label: str = "", part: str = "") -> list[ClipRecord]:
    return [ClipRecord(get_clip_name(path), path, label, split=part) for path in paths]


def _make_named_records(paths: list[str]) -> list[ClipRecord]:
    """Outside a class directory, only a UCF101 or HMDB51 name gives a clip a label."""
    records = []
    for path in paths:
        match = parse_clip_name(get_clip_name(path))
        # UCF101 spells this class differently in file names and in directory names.
        records += _make_records([path], match["label"].replace("HandStand", "Handstand") if match else "")
    return records
