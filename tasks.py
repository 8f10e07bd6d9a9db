"""Run a project task, after installing what it needs into a Python 3.14 environment.

The Makefile calls this script. On Windows, call it directly: py tasks.py reproduce
It uses only the standard library, so that any recent Python can run it.
"""

import argparse
import hashlib
import os
import re
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent
LOCK_FILE = ROOT / "constraints.txt"
UV_DIRECTORY = ROOT / ".uv"
PYTHON_VERSION = (ROOT / ".python-version").read_text().strip()
THREAD_VARIABLES = [
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "TF_NUM_INTRAOP_THREADS",
    "TF_NUM_INTEROP_THREADS",
]
# The tests of `check`: they start no kernel or browser, and import neither TensorFlow nor torch.
QUICK_TESTS = [
    "tests/io",
    "tests/test_lock_file.py",
    "tests/method",
    "tests/test_sampling.py",
    "tests/test_split.py",
]


def run_command(*command: str | Path, cwd: Path = ROOT, capture: bool = False) -> str:
    """Print and run `command`, and exit with its status if it fails. With `capture`, return its stdout."""
    print("+", *command, flush=True)
    process = subprocess.Popen(command, cwd=cwd, stdout=subprocess.PIPE if capture else None, text=True)
    # Ctrl-C reaches the command too. JupyterLab answers it with a prompt, so the command decides when to exit.
    previous_handler = signal.signal(signal.SIGINT, signal.SIG_IGN)
    output = process.communicate()[0] or ""
    signal.signal(signal.SIGINT, previous_handler)
    print(output, end="")
    if process.returncode:
        sys.exit(process.returncode)
    return output


def get_executable(venv: Path, name: str) -> Path:
    return venv / "Scripts" / f"{name}.exe" if os.name == "nt" else venv / "bin" / name


def install_uv() -> Path:
    """Install the locked version of uv into a virtual environment of its own, and return its executable."""
    requirement = re.findall(r"^uv==\S+", LOCK_FILE.read_text(), re.MULTILINE)[0]
    stamp = UV_DIRECTORY / requirement
    if not stamp.exists():
        run_command(sys.executable, "-m", "venv", "--clear", UV_DIRECTORY)
        run_command(get_executable(UV_DIRECTORY, "python"), "-m", "pip", "install", "--quiet", requirement)
        stamp.touch()
    return get_executable(UV_DIRECTORY, "uv")


def has_required_python(venv: Path) -> bool:
    python = get_executable(venv, "python")
    if not python.exists():
        return False
    version = subprocess.run([python, "--version"], capture_output=True, text=True).stdout
    return version.startswith(f"Python {PYTHON_VERSION}.")


def install_packages(venv: Path, *arguments: str | Path) -> None:
    """Run `uv pip install` in `venv`, which is created if it is missing or has another Python version."""
    uv = install_uv()
    if not has_required_python(venv):
        # Only a virtual environment may be replaced: uv refuses any other directory that holds files.
        replace = ["--clear"] if (venv / "pyvenv.cfg").exists() else []
        run_command(uv, "venv", *replace, "--seed", "--python", PYTHON_VERSION, venv)
    # Without bytecode, every process that cannot write it compiles TensorFlow and torch again.
    run_command(uv, "pip", "install", "--python", venv, "--compile-bytecode", *arguments)


def install_project(venv: Path, extra: str) -> None:
    """Install the checkout and `extra` at the locked versions, unless that is already done."""
    inputs = LOCK_FILE.read_bytes() + (ROOT / "pyproject.toml").read_bytes() + bytes(ROOT)
    digest = hashlib.sha256(inputs).hexdigest()
    stamp = venv / f".installed-{extra}"
    if has_required_python(venv) and stamp.exists() and stamp.read_text() == digest:
        return
    # uv splits the value of --constraints at spaces, so the path is relative.
    install_packages(venv, "--constraints", LOCK_FILE.name, "--editable", f".[{extra}]")
    stamp.write_text(digest)


def run_linters(python: Path) -> None:
    run_command(python, "-m", "ruff", "check", ".")
    run_command(python, "-m", "ruff", "format", "--check", ".")
    run_command(python, "-m", "mypy")
    run_command("lint-imports")


def run_quick_checks(python: Path, arguments: list[str]) -> None:
    run_linters(python)
    run_command(python, "-m", "pytest", "--quiet", *(arguments or QUICK_TESTS))


def run_all_tests(python: Path, arguments: list[str]) -> None:
    run_linters(python)
    # Two workers with one thread each finish sooner than one worker with two.
    os.environ.update(dict.fromkeys(THREAD_VARIABLES, "1"))
    notebooks = sorted(path.relative_to(ROOT) for path in ROOT.glob("notebooks/*.ipynb"))
    options = ["-n", "2", "--dist", "loadfile", "--nbval-lax", "--nbval-current-env"]
    run_command(python, "-m", "pytest", *options, *arguments, *notebooks, "tests")


def test_unpinned_wheel() -> None:
    """Install the wheel with the newest dependencies outside the checkout, and check that it prints Table 2."""
    os.environ.pop("PYTHONPATH", None)
    with tempfile.TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory)
        venv = directory / "venv"
        run_command(install_uv(), "build", "--wheel", "--python", PYTHON_VERSION, "--out-dir", directory)
        install_packages(venv, *directory.glob("*.whl"))
        output = run_command(get_executable(venv, "vgcnkit"), "run", cwd=directory, capture=True)
    rows = ["gcn-self-loop", "gcn-complete", "gcn-threshold", "mlp", "lstm", "lrcn", "c3d"]
    missing_rows = [row for row in rows if not re.search(rf"\b{row}\b.*\d", output)]
    if missing_rows:
        sys.exit(f"The output of `vgcnkit run` lacks these rows of Table 2: {', '.join(missing_rows)}")


def update_lock_file() -> None:
    """Resolve every extra to its newest release, for all platforms."""
    os.environ.pop("UV_TORCH_BACKEND", None)  # it would lock a build that other users cannot install
    options = ["--universal", "--all-extras", "--upgrade", "--no-annotate", "--quiet"]
    options += ["--python-version", PYTHON_VERSION, "--custom-compile-command", "make lock"]
    run_command(install_uv(), "pip", "compile", "pyproject.toml", *options, "--output-file", LOCK_FILE)


def make_python_task(*command: str) -> Callable[[Path, list[str]], object]:
    return lambda python, arguments: run_command(python, *command, *arguments)


@dataclass(frozen=True)
class Task:
    extras: list[str]  # extras of pyproject.toml, installed in this order before the task runs
    run: Callable[[Path, list[str]], object]  # takes the environment's Python and the remaining arguments


TASKS = {
    "install": Task(["teach"], make_python_task("-m", "vgcnkit", "--version")),
    # CUDA 12 and 13 share the file names of cuDNN. Installed in one step, they could leave a mix of both.
    "gpu": Task(
        ["teach", "gpu"],
        make_python_task("-c", "import tensorflow as tf; print(tf.config.list_physical_devices())"),
    ),
    "lab": Task(["teach"], make_python_task("-m", "vgcnkit", "lab", "--")),
    "reproduce": Task(["teach"], make_python_task("-m", "vgcnkit", "run")),
    "check": Task(["dev"], run_quick_checks),
    "test": Task(["dev"], run_all_tests),
    "bench": Task(["bench"], make_python_task("benchmarks/run.py")),
    "notebooks": Task(["dev"], make_python_task("tools/refresh_notebooks.py")),
    "site": Task(["site"], make_python_task("tools/site/build_site.py")),
}
TASKS_WITHOUT_ENVIRONMENT = {"lock": update_lock_file, "test-wheel": test_unpinned_wheel}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--venv", default=".venv", help="--venv= uses the active environment as it is")
    parser.add_argument("task", choices=[*TASKS, *TASKS_WITHOUT_ENVIRONMENT])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="passed on to the task's command")
    options = parser.parse_args()

    if options.task in TASKS_WITHOUT_ENVIRONMENT:
        return TASKS_WITHOUT_ENVIRONMENT[options.task]()

    task = TASKS[options.task]
    if options.venv:
        for extra in task.extras:
            install_project(ROOT / options.venv, extra)
        python = get_executable(ROOT / options.venv, "python")
        os.environ["PATH"] = f"{python.parent}{os.pathsep}{os.environ['PATH']}"
    else:
        python = Path(shutil.which("python") or sys.executable)
    task.run(python, options.arguments)


if __name__ == "__main__":
    main()
