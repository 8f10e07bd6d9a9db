"""What a submission can reach. Every target is a file or a loopback server that the test creates."""

import socket
import subprocess
import sys
import uuid
from pathlib import Path

import psutil
import pytest
from courses import build_small_course, grade_files, has_sandbox, make_small_submission

from vgcnkit._validation import KitError
from vgcnkit.assignments import sandbox

needs_sandbox = pytest.mark.skipif(not has_sandbox(), reason="needs bubblewrap with user namespaces")


@pytest.mark.parametrize("is_confined", [pytest.param(True, marks=needs_sandbox), False])
def test_sandbox_blocks_what_an_unconfined_submission_can_do(tmp_path, monkeypatch, is_confined):
    course, marks, marker = build_small_course(), tmp_path / "marks.txt", uuid.uuid4().hex
    marks.write_text("original")
    monkeypatch.setenv("INSTRUCTOR_VARIABLE", "1")
    with socket.create_server(("127.0.0.1", 0)) as server:
        actions = {
            "write marks": f"open({str(marks)!r}, 'w').write('overwritten')",
            "read solution": f"open({str(course / 'autograder/small/small.ipynb')!r}).read()",
            "read submission": f"open({str(tmp_path / 'submissions/other.pdf')!r}).read()",
            "connect": f"socket.create_connection({server.getsockname()!r}).close()",
            "read variable": "os.environ['INSTRUCTOR_VARIABLE']",
            "write scratch": "open('notes.txt', 'w').write('x')",
            "start child": f"subprocess.Popen([sys.executable, '-c', 'import time; time.sleep(600)', {marker!r}])",
        }
        code = "import os, socket, subprocess, sys\n"
        for name, action in actions.items():  # an exception is the only output that reaches the feedback
            code += f"if True:\n    {action}\n    raise AssertionError('succeeded: {name}')\n"
        files = {"a.ipynb": make_small_submission(code=code), "other.pdf": b"%PDF"}
        graded = grade_files(course, tmp_path, files, sandbox=is_confined)
    succeeded = {name for name in actions if f"succeeded: {name}" in graded.feedback["a.ipynb"]}
    assert succeeded == (
        {"write scratch", "start child"} if is_confined else set(actions) - {"read variable"}
    )
    assert marks.read_text() == ("original" if is_confined else "overwritten")
    assert graded.rows.score["a.ipynb"] == 5
    children = [
        process for process in psutil.process_iter(["cmdline"]) if marker in (process.info["cmdline"] or [])
    ]
    assert psutil.wait_procs(children, timeout=30)[1] == []


@needs_sandbox
def test_private_paths_inside_a_library_directory_are_masked_and_the_rest_is_read_only(tmp_path, monkeypatch):
    """An installed wheel keeps the solutions in site-packages."""
    library = tmp_path / "site-packages"
    for name in ("public/module.py", "vgcnkit/_course/instructor/a1.py", "marks/grades.csv", "class.zip"):
        (library / name).parent.mkdir(parents=True, exist_ok=True)
        (library / name).write_text(name + "\n")
    (tmp_path / "inputs").mkdir()
    monkeypatch.syspath_prepend(library)
    monkeypatch.setattr(sandbox, "__file__", str(library / "vgcnkit" / "assignments" / "sandbox.py"))
    prefix = sandbox.make_sandbox_command(tmp_path / "inputs", [library / "marks", library / "class.zip"])
    script = 'find "$0" -type f -exec cat {} +;'
    script += 'for d in "$0" "$0/marks" "$0/.." .; do touch "$d/new" && echo "$d"; done'
    output = subprocess.run([*prefix, "sh", "-c", script, library], capture_output=True, text=True).stdout
    assert output.split() == ["public/module.py", "."]


@pytest.mark.parametrize("script", [None, "#!/bin/sh\necho no user namespaces >&2; exit 1"])
def test_grade_refuses_without_a_working_sandbox(tmp_path, monkeypatch, script):
    if script:
        Path(tmp_path, "bwrap").write_text(script)
        Path(tmp_path, "bwrap").chmod(0o755)
    files = {"a.ipynb": make_small_submission()}
    monkeypatch.setenv("PATH", str(tmp_path))
    cause = "no user namespaces" if script and sys.platform != "win32" else "not installed"
    with pytest.raises(KitError, match=f"{cause}.*--no-sandbox"):
        grade_files(build_small_course(), tmp_path, files, sandbox=True)
    assert not (tmp_path / "grades.csv").exists()
