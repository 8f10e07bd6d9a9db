"""Courses and submissions for the tests of `vgcnkit.assignments`. Each course is built once per process."""

import contextlib
import functools
import json
import shutil
import sys
import tempfile
import zipfile
from importlib import import_module
from pathlib import Path
from types import SimpleNamespace

import nbformat
from nbformat.v4 import new_code_cell

from vgcnkit._io.course import get_course_root
from vgcnkit._validation import KitError
from vgcnkit.assignments import assign
from vgcnkit.assignments.grading import grade
from vgcnkit.assignments.sandbox import check_sandbox

MASTERS = get_course_root() / "instructor"
ASSIGNMENT_NAMES = ["a1_sampling", "a2_gcn", "a3_edges", "a4_audit"]
PLACEHOLDER = "_Type your answer here, replacing this text._"
_DIRECTORY = tempfile.TemporaryDirectory()
_SUPPORT_MODULES = ("coursework", "coursework_checks", "generators")


@functools.cache
def build_course(seed):
    directory = Path(_DIRECTORY.name, f"course{seed}")
    assign(directory, seed, hidden_seed=2**40 + seed)
    return directory


@functools.cache
def build_small_course():
    masters = Path(_DIRECTORY.name, "masters")
    masters.mkdir()
    shutil.copy(MASTERS / "coursework.py", masters)
    shutil.copy(Path(__file__).parent / "assignments" / "small_master.txt", masters / "small.py")
    assign(masters / "course", masters=masters)
    return masters / "course"


@functools.cache
def has_sandbox():
    try:
        check_sandbox()
    except KitError:
        return False
    return True


@contextlib.contextmanager
def import_coursework(directory):
    """Import the `coursework` module in `directory`, and unload it and its siblings afterwards."""
    sys.path.insert(0, str(directory))
    previous_setting, sys.dont_write_bytecode = sys.dont_write_bytecode, True
    try:
        yield import_module("coursework")
    finally:
        sys.dont_write_bytecode = previous_setting
        sys.path.remove(str(directory))
        for name in _SUPPORT_MODULES:
            sys.modules.pop(name, None)


def read_solution(course, name):
    return nbformat.read(course / "autograder" / name / f"{name}.ipynb", 4)


def read_handout(course, name):
    return nbformat.read(course / "student" / f"{name}.ipynb", 4)


def replace_text(notebook, old, new):
    (cell,) = [cell for cell in notebook.cells if old in cell.source]
    cell.source = cell.source.replace(old, new)
    return notebook


def append_code(notebook, *sources):
    notebook.cells += [new_code_cell(source) for source in sources]
    return notebook


def make_small_submission(essay="My essay.", value=42, code=""):
    """Return the small course's handout, filled in. `code` runs before the answers."""
    notebook = read_handout(build_small_course(), "small")
    replace_text(notebook, "    ...", "    return 2 * number")
    replace_text(notebook, "value = ...", f"value = {value}")
    notebook.cells.insert(2, new_code_cell(code))
    return replace_text(notebook, PLACEHOLDER, essay)


def encode_file(content):
    return content if isinstance(content, bytes) else json.dumps(content).encode()


def write_zip(target, files):
    with zipfile.ZipFile(target, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, encode_file(content))
    return target


def grade_files(course, directory, files, **options):
    """Grade a mapping from file name to notebook or bytes. Return the rows by file, and the feedback."""
    for name, content in files.items():
        path = directory / "submissions" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(encode_file(content))
    options.setdefault("sandbox", has_sandbox())
    rows = grade(course, directory / "submissions", directory / "grades.csv", **options).set_index("file")
    paths = {name: directory / "grades_feedback" / f"{name}.txt" for name in rows.index if name}
    feedback = {name: path.read_text(encoding="utf-8") for name, path in paths.items()}
    return SimpleNamespace(rows=rows, feedback=feedback, directory=directory)
