"""Run `submission_runner` under time and memory limits.

A step that exceeds a limit or crashes the interpreter cannot always be interrupted. So the process is killed,
and the notebook runs again without that step and without the questions that are already graded.
"""

import contextlib
import json
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import threading
import time
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from vgcnkit._validation import KitError
from vgcnkit.assignments import sandbox
from vgcnkit.assignments.manifest import SUPPORT_FILES, TOTAL_TIMEOUT_FACTOR

_STARTUP_TIMEOUT = 300
_MAX_ATTEMPTS = 10
_MAX_LOG_BYTES = 10_000_000
_POLL_SECONDS = 0.1


@dataclass(frozen=True)
class Limits:
    timeout: float
    memory_gb: float
    sandboxed: bool
    private_paths: list[Path]
    cancelled: threading.Event = field(default_factory=threading.Event)


@dataclass
class Outcome:
    """What all attempts at one notebook reported. An empty hint is a passed test."""

    hints: dict[str, dict[str, str]] = field(default_factory=lambda: defaultdict(dict))  # question, test
    errors: list[str] = field(default_factory=list)
    failed_steps: dict[str, str] = field(default_factory=dict)  # timeout, out of memory or crashed
    elapsed_seconds: float = 0


def _make_environment(scratch_directory: str) -> dict[str, str]:
    """Return the runner's environment variables. The instructor's own can hold credentials."""
    return {
        **{
            name: os.environ[name] for name in ("PATH", "LD_LIBRARY_PATH", "SYSTEMROOT") if name in os.environ
        },
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], scratch_directory),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "PYTHONUTF8"], "1"),
        "PYTHONPATH": os.pathsep.join(sandbox.get_library_paths()),
        "MPLBACKEND": "agg",
    }


def _stage_inputs(grader_directory: Path, directory: Path) -> None:
    """Copy the runner and the support files, but neither the solution nor the tests, into `directory`."""
    (directory / "support" / "data").mkdir(parents=True)
    for name in ("submission_runner.py", "checks.py"):
        shutil.copy(Path(__file__).with_name(name), directory)
    for pattern in (*SUPPORT_FILES, "data/*.npz"):
        for path in grader_directory.glob(pattern):
            shutil.copyfile(path, directory / "support" / path.relative_to(grader_directory))


def _read_events(log_path: Path) -> list[dict]:
    """Parse the log, skipping a line that is incomplete or is not an event."""
    events = []
    with log_path.open("rb") as file:
        for line in file.read(_MAX_LOG_BYTES).splitlines():
            with contextlib.suppress(ValueError, RecursionError):
                events.append(json.loads(line))
    return [event for event in events if isinstance(event, dict)]


def _get_memory_gb(process: psutil.Popen, known_processes: set[psutil.Process]) -> float:
    """Add the descendants of `process` to `known_processes`, and return their total resident memory."""
    with contextlib.suppress(psutil.Error):
        known_processes.update(process.children(recursive=True))
    total_bytes = 0
    for member in known_processes:
        with contextlib.suppress(psutil.Error):
            total_bytes += member.memory_info().rss
    return total_bytes / 1e9


def _wait_for_runner(process: psutil.Popen, log_path: Path, limits: Limits, outcome: Outcome) -> str | None:
    """Wait until the runner finishes or fails, and kill its process tree. Return the failure, if any."""
    known_processes: set[psutil.Process] = {process}
    step_count, deadline, previous_time = 0, time.monotonic() + _STARTUP_TIMEOUT, time.monotonic()
    try:
        while not limits.cancelled.wait(_POLL_SECONDS):
            has_exited, events, now = process.poll() is not None, _read_events(log_path), time.monotonic()
            if step_count:  # start-up is not charged to the student
                outcome.elapsed_seconds += now - previous_time
            previous_time = now
            if (count := sum("step" in event for event in events)) > step_count:
                step_count, deadline = count, now + limits.timeout
            if any("finished" in event for event in events):
                return None
            if has_exited or log_path.stat().st_size > _MAX_LOG_BYTES:
                return "crashed"
            if _get_memory_gb(process, known_processes) > limits.memory_gb:
                return "out of memory"
            if now > deadline or outcome.elapsed_seconds > TOTAL_TIMEOUT_FACTOR * limits.timeout:
                return "timeout"
        raise InterruptedError("grading was cancelled")
    finally:
        _get_memory_gb(process, known_processes)
        if sys.platform != "win32":
            with contextlib.suppress(OSError):
                os.killpg(process.pid, signal.SIGKILL)
        for member in known_processes:
            with contextlib.suppress(psutil.Error):
                member.kill()
        process.wait()


def _run_attempt(job: dict, grader_directory: Path, limits: Limits, outcome: Outcome) -> str | None:
    """Run the notebook once, and add its events to `outcome`. Return the step that failed, if any."""
    with tempfile.TemporaryDirectory(prefix="vgcnkit-grade-", ignore_cleanup_errors=True) as temporary:
        inputs, scratch, log_path = (Path(temporary, name) for name in ("inputs", "scratch", "log"))
        _stage_inputs(grader_directory, inputs)
        scratch.mkdir()
        prefix = sandbox.make_sandbox_command(inputs, limits.private_paths) if limits.sandboxed else []
        with log_path.open("ab") as log:
            process = psutil.Popen(
                [*prefix, sys.executable, str(inputs / "submission_runner.py")],
                cwd=scratch,
                env=_make_environment(sandbox.SCRATCH_DIRECTORY if limits.sandboxed else str(scratch)),
                start_new_session=True,
                stdin=subprocess.PIPE,  # the hidden tests are never in a file that the notebook can open
                stdout=log,
                stderr=log,
            )
        with contextlib.suppress(BrokenPipeError), process.stdin:
            process.stdin.write(json.dumps(job).encode())
        failure = _wait_for_runner(process, log_path, limits, outcome)
        events = _read_events(log_path)
        steps = [str(event["step"]) for event in events if "step" in event]
        if not steps:  # no student code has run
            cause = log_path.read_text(encoding="utf-8", errors="replace").strip()[-500:] or failure
            raise KitError(f"The grader in {grader_directory} could not start: {cause}")
    for event in events:
        match event:
            case {"question": str(question), "test": str(test), "hint": str(hint)}:
                outcome.hints[question][test] = hint
            case {"error": str(error)}:
                outcome.errors.append(error)
    if failure is None:
        return None
    outcome.failed_steps[steps[-1]] = failure
    return steps[-1]


def run_submission(job: dict, grader_directory: Path, limits: Limits) -> Outcome:
    """Run `job` until it finishes, or its attempts or its total time are used up."""
    outcome = Outcome()
    for _ in range(_MAX_ATTEMPTS):
        attempt = job | {"excluded_steps": [*outcome.failed_steps, *outcome.hints]}
        failed_step = _run_attempt(attempt, grader_directory, limits, outcome)
        if (
            failed_step in (None, "Parsing")
            or outcome.elapsed_seconds > TOTAL_TIMEOUT_FACTOR * limits.timeout
        ):
            break
    return outcome
