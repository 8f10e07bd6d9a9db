"""Which files are clips or frames."""

import re
from collections import defaultdict
from pathlib import Path

from vgcnkit._validation import KitError

IMAGE_SUFFIXES = {".jpg", ".jpeg", ".png", ".bmp", ".webp", ".tif", ".tiff"}
VIDEO_SUFFIXES = {".avi", ".mp4", ".m4v", ".mov", ".mkv", ".webm", ".mpg", ".mpeg", ".wmv", ".flv", ".gif"}
VIDEO_SUFFIXES |= {".3gp", ".ogv", ".mts", ".m2ts", ".ts", ".mxf"}
_OPTICAL_FLOW_PATTERN = re.compile(r"(?<![a-z])flow(?![a-w])|^[xyuv][_-]?\*$")


def list_image_files(directory: str | Path) -> list[Path]:
    """Return the images in `directory` in numeric order: 2.jpg before 10.jpg."""

    def get_sort_key(file: Path) -> list:
        return [int(part) if i % 2 else part for i, part in enumerate(re.split(r"(\d+)", file.name.lower()))]

    files = [f for f in Path(directory).iterdir() if f.suffix.lower() in IMAGE_SUFFIXES and f.name[0] != "."]
    return sorted(sorted(files), key=get_sort_key)


def list_frame_files(directory: str | Path) -> list[Path]:
    """Return the one numbered series of images in `directory`, without optical flow or a stray thumbnail."""
    files = list_image_files(directory)
    has_repeated_stems = len({file.stem for file in files}) < len(files)  # 1.jpg beside its mask, 1.png
    files_by_pattern = defaultdict(list)
    for file in files:
        name = file.name if has_repeated_stems else file.stem
        files_by_pattern[re.sub(r"\d+", "*", name.lower())].append(file)
    series = {pattern: members for pattern, members in files_by_pattern.items() if len(members) > 1}
    if 2 * sum(map(len, series.values())) <= len(files):  # the names follow no pattern
        return files
    patterns = [pattern for pattern in series if not _OPTICAL_FLOW_PATTERN.search(pattern)] or list(series)
    if len(patterns) > 1:
        raise KitError(
            f"the directory contains {len(patterns)} series of images ({', '.join(patterns)}): "
            "move each series to a directory of its own."
        )
    return series[patterns[0]]
