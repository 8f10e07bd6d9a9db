"""A long recording as windows, and the windows' labels as segments."""

import numpy as np
import pandas as pd

from vgcnkit._validation import check_number
from vgcnkit._video.clips import Clip
from vgcnkit._video.frames import get_duration

WINDOWS_PER_BLOCK = 256


def list_windows(path: str, window_seconds: float) -> list[Clip]:
    """Cover the video with windows. A remainder of less than half a window joins the last one."""
    check_number(window_seconds, "window_seconds", 0.1, 1e6)
    duration = get_duration(path)
    starts = (np.arange(max(1, round(duration / window_seconds))) * window_seconds).tolist()
    return [Clip(path, start, end) for start, end in zip(starts, [*starts[1:], duration], strict=True)]


def merge_windows(windows: pd.DataFrame) -> pd.DataFrame:
    """Join consecutive windows with equal `label` and `uncertain`, and average their confidence."""
    state = windows.groupby(["label", "uncertain"], dropna=False).ngroup()
    segments = windows.groupby(state.diff().ne(0).cumsum())
    columns = {"start": "first", "end": "last", "label": "first", "confidence": "mean", "uncertain": "first"}
    return segments.agg(columns).reset_index(drop=True)
