"""The installed package, outside the checkout. Its dependencies come from the active environment.

`make test-wheel` is the slower check, which installs the newest dependencies too.
"""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import toys

ROOT = Path(__file__).parents[1]
UV = [sys.executable, "-m", "uv"]


def run_command(*command, **options):
    process = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stdout + process.stderr
    return process.stdout


def build_wheel(directory):
    options = ["--wheel", "--no-build-isolation", "--python", sys.executable]
    run_command(*UV, "build", *options, "--out-dir", directory, ROOT)
    return next(directory.glob("*.whl"))


def commit_working_tree(directory):
    """Commit the working tree, with its uncommitted changes, to a new repository. Return that repository's URL."""
    if not shutil.which("git") or not (ROOT / ".git").exists():
        pytest.skip("requires git and a clone")
    run_command("git", "init", directory)
    git = ["git", "--git-dir", directory / ".git", "--work-tree", ROOT]
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    run_command(*git, "add", "--all", cwd=ROOT)
    run_command(*git, *identity, "commit", "--no-gpg-sign", "--message", "Working tree", cwd=ROOT)
    return f"git+{directory.as_uri()}"


def install_package(source, target_directory):
    """Install `source` into `target_directory`, and return a function that runs that copy's command line."""
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--no-cache", "--python", sys.executable]
    run_command(*UV, "pip", "install", *options, "--target", target_directory, source)
    # PYTHONPATH takes precedence over the editable installation, in kernels too.
    environment = os.environ | {"PYTHONPATH": str(target_directory)}
    executable = shutil.which("vgcnkit", path=os.pathsep.join(map(str, target_directory.iterdir())))
    assert executable, "the package did not install the vgcnkit command"
    return lambda *arguments: run_command(executable, *arguments, env=environment)


@pytest.fixture(autouse=True)
def use_temporary_working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("make_source", [build_wheel, commit_working_tree])
def test_installed_package_contains_the_course(make_source, tmp_path):
    run_vgcnkit = install_package(make_source(tmp_path / "source"), tmp_path / "packages")

    run_vgcnkit("init", "course")
    for source_path in [*ROOT.glob("notebooks/*.ipynb"), *ROOT.glob("notebooks/diagrams/*.svg")]:
        assert Path("course", source_path.relative_to(ROOT)).read_bytes() == source_path.read_bytes()
    assert not Path("course/instructor").exists()


def test_installed_wheel_runs_a_sweep(tmp_path):
    run_vgcnkit = install_package(build_wheel(tmp_path / "source"), tmp_path / "packages")

    toys.write_notebook("root.ipynb", "", "from vgcnkit._io.course import *; print(get_course_root())")
    run_vgcnkit("run", "root.ipynb", "--out", "root")
    course_root = Path(toys.read_stream_output("root/root.ipynb").strip())
    assert course_root == tmp_path.resolve() / "packages/vgcnkit/_course"

    toys.write_image_dataset("data")
    parameters = "{dataset: data, splits: paper, seed: 0, models: spreading}"
    Path("sweep.yaml").write_text(f"notebooks: [experiment]\nparameters: {parameters}\ngrid: {{k: [1, 3]}}\n")
    assert "spreading" in run_vgcnkit("run", "sweep.yaml", "--out", "sweep")
    assert pd.read_csv("sweep/results.csv").k.tolist() == [1, 3]
    assert Path("sweep/sweep_report.html").exists()
