"""constraints.txt must satisfy pyproject.toml on every supported platform. `make lock` regenerates it."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
LOCK_TEXT = (ROOT / "constraints.txt").read_text(encoding="utf-8")
PLATFORMS = {
    "linux": {"sys_platform": "linux", "platform_system": "Linux", "platform_machine": "x86_64"},
    "macos": {"sys_platform": "darwin", "platform_system": "Darwin", "platform_machine": "arm64"},
    "windows": {"sys_platform": "win32", "platform_system": "Windows", "platform_machine": "AMD64"},
}


def parse_requirements(lines, platform):
    """Return the requirements in `lines` whose markers hold on `platform`."""
    requirements = [Requirement(line) for line in lines if not line.startswith(("#", "vgcnkit"))]
    return [item for item in requirements if not item.marker or item.marker.evaluate(PLATFORMS[platform])]


@pytest.mark.parametrize("platform", PLATFORMS)
def test_locked_versions_satisfy_pyproject(platform):
    locked_versions = {
        canonicalize_name(pin.name): str(pin.specifier).removeprefix("==")
        for pin in parse_requirements(LOCK_TEXT.splitlines(), platform)
    }
    extra_lines = [line for lines in PROJECT["optional-dependencies"].values() for line in lines]
    for requirement in parse_requirements(PROJECT["dependencies"] + extra_lines, platform):
        version = locked_versions.get(canonicalize_name(requirement.name))
        assert version and version in requirement.specifier, (
            f"{requirement} is locked at {version}: make lock"
        )
    assert "tensorflow-macos" not in locked_versions


def test_lock_file_has_exact_versions_and_no_urls():
    assert "://" not in LOCK_TEXT
    assert [
        line for line in LOCK_TEXT.splitlines() if "==" not in line.split(";")[0] and line[0] != "#"
    ] == []
