"""Pixels and features share one cache path, so these tests use pixels, which need no backbone."""

import errno
import os
import subprocess
import sys
import time

import numpy as np
import pytest
from clips import get_frame_indices, write_video
from hypothesis import given
from hypothesis import strategies as st

import vgcnkit as vk
from vgcnkit._io import cache
from vgcnkit._video import frame_cache, frames
from vgcnkit._video.clips import to_clip

pytestmark = pytest.mark.usefixtures("empty_cache")
EXTRACTION_SCRIPT = "import sys, vgcnkit; print(vgcnkit.read_pixels(sys.argv[1:], 4, 64).sum())"


@pytest.fixture
def decode_calls(monkeypatch):
    """The (file name, frame indices) of every decoding that the frame cache requests."""
    calls, decode_sample = [], frames.Sampler.decode_sample

    def record_sample(sampler, clip, transform):
        result = decode_sample(sampler, clip, transform)
        calls.append((os.path.basename(to_clip(clip).path), sorted(result[2])))
        return result

    def record_frames(clip, indices, transform):
        calls.append((os.path.basename(to_clip(clip).path), sorted(indices)))
        return frames.decode_frames(clip, indices, transform)

    monkeypatch.setattr(frames.Sampler, "decode_sample", record_sample)
    monkeypatch.setattr(frame_cache, "decode_frames", record_frames)
    return calls


@pytest.fixture(scope="module")
def paths(tmp_path_factory):
    directory = tmp_path_factory.mktemp("paths")
    return [str(write_video(directory / f"{i}.avi", 12, colour=i)) for i in range(200)]


def list_entry_files():
    return [file for file in cache.get_cache_directory("pixels").glob("*/*") if file.name[0] != "."]


def read_indices(path, *args):
    return get_frame_indices(vk.read_pixels([path], *args)[0])


def compute_expected_sum(paths):
    return sum(
        int(frame_cache.crop_square(frame, 64).sum()) for path in paths for frame in vk.read_frames(path, 4)
    )


def test_a_moved_directory_is_not_recomputed_and_more_frames_cost_only_the_new_ones(tmp_path, decode_calls):
    assert read_indices(write_video(tmp_path / "a" / "clip.avi"), 3, 8) == [0, 10, 20]
    moved = (tmp_path / "a").rename(tmp_path / "b") / "clip.avi"
    assert read_indices(moved, 3, 8) == [0, 10, 20]
    assert read_indices(moved, 6, 8) == [0, 5, 10, 15, 20, 25]
    assert decode_calls == [("clip.avi", [0, 10, 20]), ("clip.avi", [5, 15, 25])]


def test_a_replaced_clip_a_changed_setting_and_an_edited_sampler_are_never_stale(tmp_path):
    path = write_video(tmp_path / "clip.avi", 30)
    assert read_indices(path, 3, 8) == [0, 10, 20]
    assert read_indices(write_video(path, 15), 3, 8) == [0, 5, 10]
    assert read_indices(path, 3, 8, "centres") == [2, 7, 12]
    assert vk.read_pixels([path], 3, 9).shape == (1, 3, 9, 9, 3)
    for first in (1, 2):
        assert read_indices(path, 2, 8, lambda n_total, n_frames: [first, 9]) == [first, 9]  # noqa: B023


@pytest.mark.parametrize(
    "corrupt", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + bytes([data[-1] ^ 1])]
)
def test_a_corrupt_entry_is_recomputed(tmp_path, corrupt):
    path = write_video(tmp_path / "clip.avi")
    expected = vk.read_pixels([path], 3, 8)
    for file in list_entry_files():
        file.write_bytes(corrupt(file.read_bytes()))
    assert np.array_equal(vk.read_pixels([path], 3, 8), expected)


def test_all_unreadable_files_are_named_and_finished_work_is_kept(tmp_path, decode_calls):
    intact = write_video(tmp_path / "intact.avi")
    (tmp_path / "empty.mp4").touch()
    with pytest.raises(vk.KitError) as error:
        vk.read_pixels([tmp_path / "empty.mp4", intact, tmp_path / "missing.mp4"], 3, 8)
    assert "empty.mp4" in str(error.value) and "missing.mp4" in str(error.value)
    assert list(error.value.errors) == [0, 2] and "missing.mp4" in error.value.errors[2]
    decode_calls.clear()
    assert read_indices(intact, 3, 8) == [0, 10, 20] and not decode_calls


def test_a_killed_extraction_resumes(paths, decode_calls):
    process = subprocess.Popen([sys.executable, "-c", EXTRACTION_SCRIPT, *paths])
    while len(list_entry_files()) < 40 and process.poll() is None:
        time.sleep(0.002)
    process.kill()
    assert process.wait() != 0
    total = vk.read_pixels(paths, 4, 64).sum()
    assert 0 < len(decode_calls) < len(paths)
    assert total == compute_expected_sum(paths)


def test_concurrent_extractions_give_equal_results(paths, decode_calls):
    processes = [
        subprocess.Popen([sys.executable, "-c", EXTRACTION_SCRIPT, *paths], stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    totals = {int(process.communicate()[0]) for process in processes} | {
        int(vk.read_pixels(paths, 4, 64).sum())
    }
    assert not decode_calls
    assert totals == {compute_expected_sum(paths)}


def test_a_failed_cache_write_raises_kit_error_and_keeps_finished_clips(paths, decode_calls, monkeypatch):
    vk.read_pixels(paths[:3], 4, 64)

    def raise_disk_full(*args):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(vk.KitError, match="No space left on device"):
        patch.setattr(cache, "write_file_atomically", raise_disk_full)
        vk.read_pixels(paths[:5], 4, 64)
    decode_calls.clear()
    total = vk.read_pixels(paths[:5], 4, 64).sum()
    assert sorted(name for name, _ in decode_calls) == ["3.avi", "4.avi"]
    assert total == compute_expected_sum(paths[:5])


@given(st.lists(st.lists(st.integers(0, 11), min_size=1, max_size=4), min_size=1, max_size=3), st.booleans())
def test_cached_results_equal_direct_results_for_any_sequence_of_samples(paths, samples, per_clip):
    def subtract_minimum(levels):  # depends on all the frames that it is given
        return levels - levels.min() if per_clip else levels

    def read_frame_index(frame):
        return np.array(get_frame_indices([frame]), np.uint8)

    pixel_cache = frame_cache.FrameCache("pixels", f"test {per_clip}", per_clip)
    for indices in samples:
        sampler = frames.Sampler(len(indices), lambda n_total, n_frames: indices, 0)  # noqa: B023
        result = frame_cache.map_frames(
            paths[0], sampler, pixel_cache, lambda: (read_frame_index, subtract_minimum)
        )
        assert result.ravel().tolist() == subtract_minimum(np.array(indices)).tolist()


def test_a_new_decoder_version_invalidates_entries(paths, decode_calls, monkeypatch):
    vk.read_pixels(paths[0], 3, 8)
    monkeypatch.setattr(frame_cache, "DECODER_VERSION", -1)
    vk.read_pixels(paths[0], 3, 8)
    assert len(decode_calls) == 2
