import os
import time

import pytest
from clips import write_video

import vgcnkit as vk
from vgcnkit._io import cache
from vgcnkit._video import sources
from vgcnkit._video.errors import UnreadableClipError

pytestmark = pytest.mark.usefixtures("empty_cache")


def test_a_corrupt_entry_is_a_miss():
    cache.store("pixels", "key", b"value")
    assert cache.load("pixels", "key") == b"value"
    (file,) = cache.get_cache_directory("pixels").glob("*/*")
    file.write_bytes(file.read_bytes()[:-1])
    assert cache.load("pixels", "key") is None


def test_a_replaced_file_gets_a_new_digest_despite_equal_size_and_mtime(tmp_path, monkeypatch):
    monkeypatch.setattr(cache, "_TIMESTAMP_RESOLUTION_SECONDS", -1)
    path = tmp_path / "clip.bin"
    path.write_bytes(b"old")
    old_digest, stat = cache.compute_content_digest(path), path.stat()
    time.sleep(0.05)
    path.write_bytes(b"new")
    os.utime(path, ns=(stat.st_atime_ns, stat.st_mtime_ns))
    assert cache.compute_content_digest(path) != old_digest


def test_entries_of_another_decoder_version_are_not_served(monkeypatch):
    sources.load_or_compute("digest", "previews", lambda: b"old")
    assert sources.load_or_compute("digest", "previews", lambda: b"new") == b"old"
    monkeypatch.setattr(sources, "DECODER_VERSION", sources.DECODER_VERSION + 1)
    assert sources.load_or_compute("digest", "previews", lambda: b"new") == b"new"


def test_an_unwritable_cache_is_not_reported_as_an_unreadable_clip(tmp_path, empty_cache):
    empty_cache.touch()
    with pytest.raises(vk.KitError, match="Cannot write to the cache") as error:
        vk.read_frames(write_video(tmp_path / "a.avi", 3))
    assert not isinstance(error.value, UnreadableClipError)


def test_clear_cache_deletes_only_its_sections(empty_cache):
    cache.store("features", "key", b"value")
    (empty_cache / "features").mkdir()
    assert cache.measure_cache_size()["features"] == 4 + len(b"value")
    cache.clear_cache()
    assert [path.name for path in empty_cache.rglob("*")] == ["features"]
