import subprocess
import sys
from collections import Counter

import av
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

from vgcnkit import KitError
from vgcnkit._demo import scenes
from vgcnkit._demo.actions import ACTIONS, interpolate_poses

GENERATE_TWO_GROUPS = """
from vgcnkit._demo import scenes
scenes.ACTIONS, scenes.GROUPS = {"Boxing": scenes.ACTIONS["Boxing"]}, (1, 4)
assert len(list(scenes.get_demo_directory().glob("*/*.mp4"))) == 8
"""


@pytest.fixture
def two_groups(empty_cache, monkeypatch):
    monkeypatch.setattr(scenes, "ACTIONS", {"Boxing": ACTIONS["Boxing"]})
    monkeypatch.setattr(scenes, "GROUPS", (1, 4))


def read_files(directory):
    return {path.name: path.read_bytes() for path in directory.glob("*/*")}


def read_first_frame(path):
    with av.open(path) as video:
        return next(video.decode(video=0)).to_ndarray(format="rgb24").astype(float)


def render_masks(label, group, *, has_clutter=False):
    """Return (n_frames, height, width) masks of the foreground of the group's first clip."""
    scene = scenes.sample_scene(label, group)
    background = Image.new("RGB", scene.background.size, "white")
    scene = scene._replace(background=background, sprites=scene.sprites if has_clutter else [])
    return np.stack(scenes.render_clip(scene, clip_number=1)).min(-1) < 150


def test_set_has_320_distinct_h264_videos_with_ucf101_names():
    paths = sorted(scenes.get_demo_directory().glob("*/*"))
    assert Counter(path.parent.name for path in paths) == dict.fromkeys(ACTIONS, 40)
    assert paths[40].name == "v_JumpingJack_g01_c01.mp4"
    assert len({path.read_bytes() for path in paths}) == 320
    frame_counts = set()
    for path in paths:
        with av.open(path) as video:
            stream = video.streams.video[0]
            assert (stream.codec_context.name, stream.codec_context.pix_fmt) == ("h264", "yuv420p")
            frame_counts.add(stream.frames)
    assert frame_counts == set(range(32, 61))


@pytest.mark.parametrize("test_groups", [range(1, 8), range(8, 15), range(15, 22)])
def test_each_official_split_has_three_test_groups(test_groups):
    assert len(set(test_groups) & set(scenes.GROUPS)) == 3


def test_nearest_clip_by_color_is_in_the_same_group():
    paths = sorted(scenes.get_demo_directory().glob("Waving/*"))
    row_colors = np.stack([np.median(read_first_frame(path), axis=1).ravel() for path in paths])
    distances = np.abs(row_colors[:, None] - row_colors).mean(-1) + np.diag(np.full(40, np.inf))
    assert np.mean(distances.argmin(1) // 4 == np.arange(40) // 4) > 0.8


@pytest.mark.parametrize("label", ACTIONS)
def test_actor_is_large_and_stays_inside_the_frame(label):
    masks = render_masks(label, group=14)
    _, rows, columns = masks.nonzero()
    assert np.ptp(rows) > 0.5 * scenes.HEIGHT
    assert columns.min() > 0 and columns.max() < scenes.WIDTH - 1


@pytest.mark.parametrize("label", ["Boxing", "SitDown"])
def test_subtracting_the_mean_frame_leaves_background_motion(label):
    scene = scenes.sample_scene(label, 1)._replace(sprites=[])
    frames = np.stack(scenes.render_clip(scene, clip_number=1)).astype(float)
    is_background = ~render_masks(label, 1).any(axis=0)
    assert np.mean(frames.std(axis=0).max(axis=-1)[is_background] > 5) > 0.15


def test_clutter_is_visible():
    assert render_masks("Waving", 1, has_clutter=True).sum() > 1.05 * render_masks("Waving", 1).sum()


def test_groups_of_one_class_differ_in_actor_and_facing():
    group_scenes = [scenes.sample_scene("Boxing", group) for group in scenes.GROUPS]
    assert {np.sign(scene.yaw) for scene in group_scenes} == {-1, 1}
    assert len({scene.actor for scene in group_scenes}) == len(scenes.GROUPS)


@pytest.mark.parametrize(("label", "sign"), [("SitDown", -1), ("StandUp", 1)])
def test_sitting_down_and_standing_up_differ_in_direction(label, sign):
    heights = render_masks(label, 1).any(axis=2).sum(axis=1)
    assert sign * (heights[-1] - heights[0]) > 8


@given(st.sampled_from(list(ACTIONS)), st.integers(32, 60), st.floats(0.72, 1.32), st.floats(0, 1))
def test_joint_angles_change_smoothly(label, n_frames, tempo, phase):
    poses = interpolate_poses(ACTIONS[label], n_frames, tempo, phase)
    assert poses.shape == (n_frames, 18)
    assert 1 < np.abs(np.diff(poses, axis=0)).max() < 52


def test_interrupted_generation_resumes_with_the_same_bytes(two_groups):
    directory = scenes.get_demo_directory()
    expected = read_files(directory)
    missing_path, existing_path, *_ = sorted(directory.glob("*/*"))
    modification_time = existing_path.stat().st_mtime_ns
    missing_path.rename(missing_path.with_name(".interrupted.partial"))
    assert read_files(scenes.get_demo_directory()) == expected
    assert existing_path.stat().st_mtime_ns == modification_time


def test_concurrent_processes_generate_the_same_bytes_as_one(two_groups, tmp_path, monkeypatch):
    processes = [subprocess.Popen([sys.executable, "-c", GENERATE_TWO_GROUPS]) for _ in range(2)]
    assert [process.wait() for process in processes] == [0, 0]
    concurrent_files = read_files(scenes.get_demo_directory())
    monkeypatch.setenv("VGCNKIT_CACHE", str(tmp_path / "second_cache"))
    assert read_files(scenes.get_demo_directory()) == concurrent_files


def test_unwritable_cache_raises_kit_error(empty_cache):
    empty_cache.write_text("a file at the path of the cache directory")
    with pytest.raises(KitError, match="VGCNKIT_CACHE"):
        scenes.get_demo_directory()
