import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("quick", derandomize=True, max_examples=40, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture
def empty_cache(tmp_path, monkeypatch):
    """An empty cache directory. Without this fixture, tests share one cache and extract features once."""
    monkeypatch.setenv("VGCNKIT_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture(scope="session")
def real_data():
    """The directory that VGCNKIT_TEST_DATA names. Skips the test if there is none."""
    data_directory = os.environ.get("VGCNKIT_TEST_DATA")
    if not data_directory or not Path(data_directory).is_dir():
        pytest.skip("requires real videos: set VGCNKIT_TEST_DATA to their directory")
    return Path(data_directory).resolve()
