from pathlib import Path

import pandas as pd
import pytest

import vgcnkit as vk
from vgcnkit._video.clips import Clip, list_clips

TABLE = pd.DataFrame({"path": ["a.mp4", "b.mp4"], "start": [1, None], "end": pd.array([2, None], "Int64")})


@pytest.mark.parametrize(
    "source", [TABLE, TABLE.itertuples(), [TABLE.iloc[0], Path("b.mp4")], [Clip("a.mp4", 1, 2), "b.mp4"]]
)
def test_every_source_gives_the_same_clips(source):
    assert list_clips(source) == [Clip("a.mp4", 1.0, 2.0), Clip("b.mp4")]


@pytest.mark.parametrize(
    "source, message", [([], "no clips"), (TABLE[["start"]], "'path' column"), (None, "not None")]
)
def test_an_invalid_source_is_rejected(source, message):
    with pytest.raises(vk.KitError, match=message):
        list_clips(source)


def test_a_row_with_missing_times_is_the_whole_video():
    assert list_clips(TABLE.iloc[1]) == [Clip("b.mp4")]
