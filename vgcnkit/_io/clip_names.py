"""The record of one clip, and what its file name and label text mean."""

import os
import re
import unicodedata
from typing import NamedTuple

from vgcnkit._io.file_types import IMAGE_SUFFIXES, VIDEO_SUFFIXES

UCF_NAME = re.compile(r"v_(?P<label>.+)_(?P<group>g\d+)_c\d+", re.IGNORECASE)
# An HMDB51 name is the source video, the action, then codes. Only these actions contain an underscore.
HMDB_NAME = re.compile(
    r"(?P<group>.+?)_(?P<label>brush_hair|climb_stairs|draw_sword|fall_floor|flic_flac|kick_ball|ride_bike"
    r"|ride_horse|shake_hands|shoot_ball|shoot_bow|shoot_gun|swing_baseball|sword_exercise|[a-z]+)"
    r"_[a-z]_[cn]m_np\d+_[a-z]{2}_[a-z]{3}_\d+"
)
PART_NAMES = {"train": "train", "training": "train", "test": "test", "testing": "test"}
PART_NAMES |= dict.fromkeys(["val", "valid", "validation", "dev"], "val")
UNLABELED_NAME = re.compile(r"_*(un|no|not)[ _-]?label(s|l?ed)?", re.IGNORECASE)


class ClipRecord(NamedTuple):
    """One row of the clips table. An empty string is a missing value."""

    name: str
    path: str
    label: str = ""
    group: str = ""
    split: str = ""
    start: float | None = None
    end: float | None = None


def normalize_name(text: str) -> str:
    """Return `text` in NFC: macOS stores é as e plus a combining accent."""
    return unicodedata.normalize("NFC", text).strip()


def normalize_label(text: str) -> str:
    """Return `text` with single spaces and without zero-width characters."""
    return " ".join(normalize_name(re.sub("[\u00ad\u200b\u200e\u200f\u2060\ufeff]", "", text)).split())


def get_spelling_key(text: str) -> str:
    """Return a key that "Jump rope", "jump_rope" and "JumpRope" share, as do "1" and "1.0"."""
    text = unicodedata.normalize("NFKC", text).casefold().replace("’", "'").removesuffix(".")
    text = re.sub(r"(?<=[^\W\d])[ _–-]+(?=\w)|(?<=\d)[ _–-]+(?=[^\W\d])", "", text)
    return re.sub(r"^(\d+)\.0+$", r"\1", text)


def parse_clip_name(name: str) -> re.Match | None:
    """Match the `label` and `group` in a UCF101 or HMDB51 name."""
    return UCF_NAME.match(name) or HMDB_NAME.match(name)


def get_clip_name(path: str) -> str:
    """Return the base name of `path` without its video or image suffix."""
    name = os.path.basename(path)
    return normalize_name(os.path.splitext(name)[0] if is_video(name) or is_image(name) else name)


def is_video(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in VIDEO_SUFFIXES


def is_image(path: str) -> bool:
    return os.path.splitext(path)[1].lower() in IMAGE_SUFFIXES


def format_names(names: list[str], limit: int = 12, total: int = 0) -> str:
    """Join the first `limit` of `names`, and count the rest of `total`."""
    omitted_count = (total or len(names)) - limit
    return ", ".join(names[:limit]) + (f" and {omitted_count:,} more" if omitted_count > 0 else "")
