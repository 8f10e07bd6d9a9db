import numpy as np
import pytest
from clips import remux_video
from dataset_files import encode_video
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vgcnkit as vk
from vgcnkit._video import copies
from vgcnkit._video.copies import compute_signatures, find_copies

pytestmark = pytest.mark.usefixtures("empty_cache")


def draw_frames(x=10, y=30, speed=2):
    """Return 40 frames of a square that moves over one fixed background."""
    colors = np.random.default_rng(0).integers(40, 200, (6, 8, 3), np.uint8)
    frames = np.stack([Image.fromarray(colors).resize((128, 96))] * 40)
    for i, frame in enumerate(frames):
        frame[y : y + 16, x + speed * i : x + speed * i + 16] = 255
    return frames


def test_remuxed_reencoded_and_rescaled_copies_share_a_group_and_siblings_do_not(tmp_path):
    root, frames = tmp_path / "set", draw_frames()
    remux_video(encode_video(root / "a/0.mp4", frames), root / "a/1.mkv")
    encode_video(root / "a/2.mp4", frames, "libx264", bit_rate=100_000)
    encode_video(root / "a/3.avi", frames, size=(64, 48))
    encode_video(root / "b/4.mp4", draw_frames(y=40))
    encode_video(root / "b/5.mp4", draw_frames(speed=1))  # the same first frame
    clips = vk.load_dataset(root)
    assert clips.copy_of.tolist() == ["a/0"] * 4 + ["", ""] and clips.group.nunique() == 3
    signatures = compute_signatures(clips)
    assert find_copies(signatures[1:], signatures[:1]).tolist() == [[0, 0], [1, 0], [2, 0]]


def test_repetitions_with_another_first_frame_or_duration_are_not_copies(tmp_path):
    frames = draw_frames().repeat(2, axis=0)
    videos = [frames, np.concatenate([frames[6:7], frames[1:]]), frames.repeat(2, axis=0), frames[:-1]]
    paths = [encode_video(tmp_path / f"{i}.mp4", video) for i, video in enumerate(videos)]
    assert find_copies(compute_signatures(paths)).tolist() == [[0, 3]]


def test_motionless_videos_are_copies_only_with_identical_pixels(tmp_path):
    frames = draw_frames(speed=0)
    noisy = np.clip(frames + np.random.default_rng(0).normal(0, 2, frames.shape), 0, 255).astype(np.uint8)
    videos = [frames, noisy, draw_frames(x=14, speed=0), frames * 0, frames * 0 + 3]
    paths = [encode_video(tmp_path / f"{i}.mp4", video) for i, video in enumerate(videos)]
    paths.append(remux_video(paths[0], tmp_path / "remuxed.mkv"))
    assert find_copies(compute_signatures(paths)).tolist() == [[0, 5]]


def test_rescaled_image_is_a_copy_and_the_next_frame_is_not(tmp_path):
    first, second = (Image.fromarray(frame).resize((320, 240)) for frame in draw_frames()[:2])
    images = {"a.png": first, "b.jpg": first.resize((240, 180)), "c.png": second}
    for name, image in images.items():
        image.save(tmp_path / name, quality=90)
    assert find_copies(compute_signatures([tmp_path / name for name in images])).tolist() == [[0, 1]]


def test_loading_computes_no_signature_for_clips_that_start_differently(tmp_path, monkeypatch):
    paths = [encode_video(tmp_path / f"set/{y}.mp4", draw_frames(y=y)) for y in (10, 60)]
    with monkeypatch.context() as patch:
        patch.setattr(copies, "_compute_signature", None)
        assert len(vk.load_dataset(tmp_path / "set")) == 2
    expected = compute_signatures(paths)
    monkeypatch.setattr(copies, "decode_frames", None)
    assert np.array_equal(compute_signatures(paths), expected)


def make_signatures(count, seed):
    """Return random signatures in near-identical pairs."""
    rng = np.random.default_rng(seed)
    originals = rng.integers(20, 230, (count // 2, copies.SIGNATURE.itemsize)).repeat(2, axis=0)
    amplitudes = rng.integers(1, 20, (count, 1))
    signatures = (originals + rng.integers(-amplitudes, amplitudes + 1, originals.shape)).astype(np.uint8)
    records = copies._get_records(signatures)
    records["is_image"], records["duration"], records["first_luma"] = False, 1, 0
    return signatures


@given(st.integers(0, 999))
def test_indexed_search_equals_exhaustive_search(seed):
    signatures = make_signatures(12, seed)
    records = copies._get_records(signatures)
    matches = np.array([copies._is_copy(records[i : i + 1], records) for i in range(12)])
    assert find_copies(signatures).tolist() == np.argwhere(np.triu(matches, 1)).tolist()


def test_comparison_count_is_linear(monkeypatch):
    counts, is_copy = [], copies._is_copy
    monkeypatch.setattr(copies, "_is_copy", lambda a, b: counts.append(len(b)) or is_copy(a, b))
    assert len(find_copies(make_signatures(1000, 0))) > 100 and sum(counts) <= 500
