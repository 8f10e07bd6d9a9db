"""Operations on every clip of a table: the readability check and the fingerprint."""

import hashlib
import os
from pathlib import Path

import pandas as pd

from vgcnkit._io.sources import get_relative_path
from vgcnkit._io.split_lists import OFFICIAL_SPLITS
from vgcnkit._validation import KitError
from vgcnkit._video.clips import Clip, list_clips, map_clips
from vgcnkit._video.frames import UnreadableClipError, check_clip, compute_clip_digest

# Reports store the fingerprint, so this order is a stored format.
FINGERPRINT_COLUMNS = ["name", "label", "group", "split", *OFFICIAL_SPLITS, "digest", "copy_of"]


def drop_unreadable(clips: pd.DataFrame, root: Path, skip_unreadable: bool) -> tuple[pd.DataFrame, list[str]]:
    """Return the readable rows and the paths of the others, or name all of those in one `KitError`."""

    def get_error(clip: Clip) -> str:
        try:
            # Only decoding finds damage inside a file, and a skipped clip must not fail later.
            check_clip(clip, verify_frames=skip_unreadable)
        except UnreadableClipError as error:
            return str(error).removeprefix(f"Cannot read {clip}: ").removeprefix(f"Cannot read {clip.path}: ")
        return ""

    sources = list_clips(clips)
    errors = map_clips(get_error, sources, "Checking clips")
    failures = sorted(
        (get_relative_path(clip.path, root) + str(clip).removeprefix(clip.path), error)
        for clip, error in zip(sources, errors, strict=True)
        if error
    )
    if failures and (not skip_unreadable or all(errors)):
        alternative = "" if all(errors) else ", or set skip_unreadable=True to continue without them"
        details = "".join(f"\n  {path}: {error}" for path, error in failures)
        raise KitError(
            f"{len(failures)} of {len(clips)} clips in {root} cannot be read: replace them{alternative}.{details}"
        )
    return clips[[not error for error in errors]].reset_index(drop=True), [path for path, _ in failures]


def compute_fingerprint(clips: pd.DataFrame) -> str:
    """Hash the rows of a table and the content of its clips, but not their paths."""
    digests = [""] * len(clips)
    if "path" in clips and len(clips) and clips.path.notna().all():  # precomputed features need no files
        digests = [
            compute_clip_digest(clip) if os.path.exists(clip.path) else "" for clip in list_clips(clips)
        ]
    table = clips.reindex(columns=FINGERPRINT_COLUMNS).assign(digest=digests)
    # Only byte-identical copies count, so that the fingerprint does not depend on a similarity threshold.
    table["copy_of"] = table.copy_of.where(table.digest.duplicated(keep=False))
    rows = table.astype(object).fillna("").to_numpy().tolist()
    return hashlib.sha256(ascii(rows).encode()).hexdigest()[:16]
