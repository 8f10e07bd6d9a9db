"""Confine a process with bubblewrap: no network, no user files, and one writable scratch directory."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from vgcnkit._io.course import get_course_root
from vgcnkit._validation import KitError

SCRATCH_DIRECTORY = "/scratch"
_SCRATCH_BYTES = 256_000_000
_SYSTEM_PATHS = ["/usr", "/bin", "/lib", "/lib64", "/etc/ld.so.cache", "/etc/alternatives", "/etc/fonts"]


def get_library_paths() -> list[str]:
    """Return the package directories on `sys.path`, which excludes a checkout and the working directory."""
    return [path for path in sys.path if Path(path).name in ("site-packages", "dist-packages")]


def _get_python_paths() -> list[str]:
    """Return the directories that this interpreter needs, including each target of its symlink chain."""
    paths, executable = [sys.prefix, sys.base_prefix, *get_library_paths()], Path(sys.executable)
    while executable.is_symlink():
        executable = executable.parent / executable.readlink()
        paths.append(str(executable.parent))
    return paths


def _get_mount_arguments(private_paths: Iterable[Path]) -> list[str]:
    """Mount the system and Python read-only, and mask each of `private_paths` that lies inside them."""
    visible_paths = {Path(path) for path in [*_SYSTEM_PATHS, *_get_python_paths()] if Path(path).exists()}
    kit_paths = [Path(__file__).parents[1], get_course_root() / "instructor"]  # both can hold the solutions
    mounts = {path: ["--ro-bind", str(path.resolve()), str(path)] for path in visible_paths}
    for private_path in {path.resolve() for path in [*private_paths, *kit_paths] if path.exists()}:
        for visible_path in visible_paths:
            if visible_path.resolve() in private_path.parents:
                target = visible_path / private_path.relative_to(visible_path.resolve())
                mask = ["--tmpfs"] if private_path.is_dir() else ["--ro-bind", "/dev/null"]
                mounts[target] = [*mask, str(target)]
    # Parents come first, so that a virtual environment inside a masked directory stays visible.
    arguments = [argument for target in sorted(mounts) for argument in mounts[target]]
    for target, mount in mounts.items():
        if mount[0] == "--tmpfs":
            arguments += ["--remount-ro", str(target)]
    return arguments


def make_sandbox_command(input_directory: Path, private_paths: Iterable[Path]) -> list[str]:
    """Return the prefix that confines a command. It can read `input_directory`, and no `private_paths`."""
    return [
        shutil.which("bwrap") or "bwrap",
        *["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"],
        *_get_mount_arguments(private_paths),
        *["--ro-bind", str(input_directory), str(input_directory)],
        *["--proc", "/proc", "--dev", "/dev"],
        *["--size", str(_SCRATCH_BYTES), "--tmpfs", "/dev/shm"],
        *["--size", str(_SCRATCH_BYTES), "--tmpfs", SCRATCH_DIRECTORY],
        *["--remount-ro", "/dev", "--remount-ro", "/", "--chdir", SCRATCH_DIRECTORY],
    ]


def check_sandbox() -> None:
    """Raise `KitError` unless bubblewrap can run this Python."""
    if shutil.which("bwrap") is None:
        cause = "bubblewrap, which runs on Linux only, is not installed"
    else:
        command = [*make_sandbox_command(Path(sys.prefix), []), sys.executable, "-c", ""]
        probe = subprocess.run(command, capture_output=True, text=True, errors="replace")
        if probe.returncode == 0:
            return
        cause = probe.stderr.strip()
    raise KitError(
        f"Cannot confine the submissions ({cause}). Install bubblewrap 0.7 or later and allow it to create "
        "user namespaces, or pass --no-sandbox to run students' code with your own permissions."
    )
