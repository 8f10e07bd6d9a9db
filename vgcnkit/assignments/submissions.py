"""Read a download of submissions, and select the files to grade for each student."""

import io
import json
import lzma
import os
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import IO, NamedTuple

from vgcnkit._validation import KitError
from vgcnkit.assignments.manifest import COURSEWORK_FILE, Assignment, Course
from vgcnkit.assignments.students import Roster, Student, identify_students

MAX_MEGABYTES = 100
_MAX_ARCHIVE_DEPTH = 2  # the platform's zip, and a student's zip inside it
_IGNORED_NAMES = {"__macosx", "__pycache__", "thumbs.db", "desktop.ini"}
_ARCHIVE_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    RuntimeError,
    EOFError,
    OSError,
    ValueError,
)


class Cell(NamedTuple):
    type: str
    source: str
    id: str = ""


@dataclass
class Submission:
    file: str  # relative to the download, with / separators
    status: str = ""  # set when the file cannot be graded
    cells: list[Cell] = field(default_factory=list)
    assignment: Assignment | None = None
    student: Student | None = None

    def get_modified_sources(self) -> tuple[str, ...]:
        """Return the cells that differ from the handout, ignoring white space and the seed."""
        handout_cells = set(map(_normalize_source, self.assignment.handout_cells if self.assignment else []))
        sources = (_normalize_source(cell.source) for cell in self.cells)
        return tuple(source for source in sources if source and source not in handout_cells)


def _normalize_source(source: str) -> str:
    return "".join(re.sub(r"(?m)^SEED = \d+", "", source).split())


def _parse_cells(content: bytes) -> list[Cell] | None:
    """Return a notebook's cells. Its outputs and metadata are never used."""
    try:
        return [
            Cell(cell["cell_type"], _clean_text("".join(cell["source"])), str(cell.get("id", "")))
            for cell in json.loads(content)["cells"]
        ]
    except ValueError, TypeError, KeyError, RecursionError:
        return None


def _clean_text(text: str) -> str:
    return text.replace("\r\n", "\n").encode(errors="replace").decode()


def _is_ignored(file: str) -> bool:
    """Return whether `file` is hidden or is system metadata. This also excludes any path with `..`."""
    return any(part.startswith(".") or part.lower() in _IGNORED_NAMES for part in PurePosixPath(file).parts)


def _read_file(file: str, stream: IO[bytes], depth: int) -> list[Submission]:
    max_bytes = int(MAX_MEGABYTES * 1e6)
    content = stream.read(max_bytes + 1)
    if len(content) > max_bytes:
        return [Submission(file, "too large")]
    if file.lower().endswith(".zip") and depth < _MAX_ARCHIVE_DEPTH:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(member.file_size for member in archive.infolist()) > 10 * max_bytes:
                return [Submission(file, "too large")]
            if members := list(_read_archive(archive, f"{file}/", depth + 1)):
                return members
    cells = _parse_cells(content)
    return [Submission(file, "not a notebook") if cells is None else Submission(file, cells=cells)]


def _read_archive(archive: zipfile.ZipFile, prefix: str, depth: int) -> Iterator[Submission]:
    """Read each member in memory, so that no name in an archive decides where a file is extracted."""
    for member in sorted(archive.infolist(), key=lambda member: member.filename):
        name = member.filename
        if not member.flag_bits & 0x800:  # without this flag zipfile decodes as cp437; Canvas writes UTF-8
            name = name.encode("cp437", errors="replace").decode(errors="replace")
        file = prefix + name.replace("\\", "/").lstrip("/")
        if not member.is_dir() and not _is_ignored(file):
            try:
                with archive.open(member) as stream:
                    yield from _read_file(file, stream, depth)
            except _ARCHIVE_ERRORS:
                yield Submission(file, "not a notebook")


def _read_download(path: Path) -> Iterator[Submission]:
    if path.is_file() and zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            yield from _read_archive(archive, "", 1)
    for child in sorted(path.rglob("*")):
        file = os.fsencode(child.relative_to(path).as_posix()).decode(errors="replace")
        if not child.is_file() or _is_ignored(file):
            continue
        if child.is_symlink():  # it could point to the solution
            yield Submission(file, "not a notebook")
            continue
        with child.open("rb") as stream:
            try:
                yield from _read_file(file, stream, 1)
            except _ARCHIVE_ERRORS:
                yield Submission(file, "not a notebook")


def _get_long_lines(sources: list[str]) -> set[str]:
    return {line.strip() for source in sources for line in source.splitlines() if len(line.strip()) > 20}


def _find_assignment(cells: list[Cell], course: Course) -> Assignment | None:
    """Return the assignment whose unique lines best match `cells`."""
    handout_lines = {name: _get_long_lines(entry.handout_cells) for name, entry in course.assignments.items()}
    submitted_lines, shares = _get_long_lines([cell.source for cell in cells]), {}
    for name, lines in handout_lines.items():
        unique_lines = lines.difference(*(other for key, other in handout_lines.items() if key != name))
        found_lines = unique_lines & submitted_lines
        share = len(found_lines) / max(len(unique_lines), 1)
        # An assignment that is not in this course still has the common instructions, a tenth of the lines.
        if share >= 0.25 or any(line.startswith(("grader.check(", "def ")) for line in found_lines):
            shares[name] = share
    return course.assignments[max(shares, key=shares.__getitem__)] if shares else None


def _select_files(files: list[Submission], assignment_name: str | None) -> list[Submission]:
    """Reduce one student's files to the attempted notebooks or, failing that, the most informative file."""
    notebooks = [file for file in files if file.assignment]
    requested = [
        file for file in notebooks if file.assignment and assignment_name in (None, file.assignment.name)
    ]
    if attempted := [file for file in requested if file.get_modified_sources()]:
        return attempted
    if not requested:
        for notebook in notebooks:
            notebook.status, notebook.assignment = "wrong assignment", None
    others = sorted(files, key=lambda file: (not file.cells, not file.file.lower().endswith(".ipynb")))
    return (requested or notebooks or others)[:1]


def collect_submissions(
    path: Path, course: Course, roster: Roster | None, assignment_name: str | None
) -> list[Submission]:
    """Return the files to grade from a directory or a zip file, each with its assignment and student."""
    files = list(_read_download(path))
    students = identify_students([submission.file for submission in files], roster)
    # An unidentified student who submits the whole directory is recognised by its coursework.py.
    handout_directories = {
        PurePosixPath(submission.file).parent
        for submission in files
        if PurePosixPath(submission.file).name == COURSEWORK_FILE
    }
    groups: dict[object, list[Submission]] = defaultdict(list)
    for submission in files:
        submission.student = students.get(submission.file)
        if not submission.status:
            submission.assignment = _find_assignment(submission.cells, course)
            submission.status = "" if submission.assignment else "unknown assignment"
        file = PurePosixPath(submission.file)
        directory = next((parent for parent in file.parents if parent in handout_directories), None)
        if submission.student:
            groups[submission.student.id].append(submission)
        elif directory and directory.parts:
            groups[directory].append(submission)
        elif not directory or file.suffix not in (".py", ".npz", ".yaml"):
            groups[file].append(submission)
    if not groups:
        raise KitError(f"{path} holds no submissions: pass the platform's zip file, or a directory.")
    return [submission for group in groups.values() for submission in _select_files(group, assignment_name)]
