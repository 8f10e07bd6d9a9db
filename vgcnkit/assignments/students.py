"""Identify students from the file names of Canvas and Moodle, or from a roster."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

from vgcnkit._validation import KitError
from vgcnkit.assignments.spreadsheets import read_sheet

type Platform = Literal["canvas", "moodle"]

# lastfirst_LATE_userid_attachmentid_filename; text and URL entries have no attachment id.
_CANVAS_NAME = re.compile(r"(\w+?)_((?i:late)_)?(\d+)_(?:(\d+)_.|(?:text|link)\.html$)")
# Full Name_participantid_assignsubmission_type, as a directory or as a prefix of the file name.
_MOODLE_NAME = re.compile(r"(.+?)_(\d+)_assignsubmission_")
_MIN_IDENTIFIER_LENGTH = 3  # the 1 in "final (1).ipynb" is not a student's id


@dataclass(frozen=True)
class Student:
    id: str
    name: str
    is_late: bool = False
    aliases: tuple[str, ...] = ()  # logins and other identifiers that a file name may contain


@dataclass(frozen=True)
class Roster:
    platform: Platform | None
    rows: list[dict[str, str]]
    students: dict[str, Student]


def get_row_id(row: dict[str, str], platform: Platform | None) -> str:
    """Return the student id in a roster's row, or "" for a row such as Canvas's Points Possible."""
    column = {"canvas": "ID", "moodle": "Identifier", None: "id"}[platform]
    return row[column].removeprefix("Participant").strip()


def read_roster(path: Path) -> Roster:
    """Read a Canvas gradebook export, a Moodle grading worksheet, or a CSV file with `id` and `name`."""
    rows = read_sheet(path)
    columns = set(rows[0]) if rows else set()
    platform: Platform | None = None
    if {"ID", "Section"} <= columns:
        platform = "canvas"
    elif {"Identifier", "Grade"} <= columns:
        platform = "moodle"
    else:
        rows = [{key.strip().lower(): value for key, value in row.items()} for row in rows]
        if not rows or not {"id", "name"} <= rows[0].keys():
            raise KitError(
                f"The roster {path} must be a Canvas gradebook export, a Moodle grading worksheet in English, "
                "or a CSV file with the columns id and name."
            )
    students = {}
    for row in rows:
        if student_id := get_row_id(row, platform):
            if student_id in students:
                raise KitError(f"The roster {path} lists the id {student_id} twice.")
            name_columns = ("Student", "FirstName", "LastName", "Full name", "name")
            alias_columns = ("SIS User ID", "SIS Login ID", "ID number", "Email address", "email")
            students[student_id] = Student(
                id=student_id,
                name=" ".join(row[column] for column in name_columns if column in row),
                is_late=platform == "moodle" and bool(re.search(r"\blate\b", row.get("Status", ""))),
                aliases=tuple(row[column].partition("@")[0] for column in alias_columns if column in row),
            )
    return Roster(platform, rows, students)


def parse_platform_name(file: str) -> tuple[Platform, Student, str] | None:
    """Return the platform, the student and Canvas's attachment id, if a component of `file` has them."""
    for part in file.split("/"):
        moodle = _MOODLE_NAME.match(part)
        canvas = _CANVAS_NAME.match(part) if "." in part else None  # Canvas makes no directories
        # The platform's prefix comes first. The student chose the rest of the name, which can match too.
        if moodle and not (canvas and canvas.start(3) < moodle.start(2)):
            return "moodle", Student(moodle[2], moodle[1]), ""
        if canvas:
            return "canvas", Student(canvas[3], canvas[1], is_late=bool(canvas[2])), canvas[4] or ""
    return None


def _split_words(text: str) -> list[str]:
    """Return the words of `text` in lower case and without accents."""
    characters = unicodedata.normalize("NFKD", text).casefold()
    return re.findall(r"[^\W_]+", "".join(c for c in characters if not unicodedata.combining(c)))


def _search_roster(file: str, roster: Roster) -> Student | None:
    """Return the one student whose identifier, or else whose whole name, is in the path `file`."""
    words = _split_words(file)
    phrase = f" {' '.join(words)} "
    by_identifier, by_name = [], []
    for student in roster.students.values():
        identifiers = [" ".join(_split_words(text)) for text in (student.id, *student.aliases)]
        if any(len(text) >= _MIN_IDENTIFIER_LENGTH and f" {text} " in phrase for text in identifiers):
            by_identifier.append(student)
        if (name_words := set(_split_words(student.name))) and name_words <= set(words):
            by_name.append(student)
    matches = by_identifier or by_name
    is_consistent = not by_name or any(student in by_name for student in matches)
    return matches[0] if len(matches) == 1 and is_consistent else None


def identify_students(files: list[str], roster: Roster | None) -> dict[str, Student]:
    """Return the student of each of `files` that can be identified."""
    parsed = {file: result for file in files if (result := parse_platform_name(file))}
    # Canvas gives each upload its own attachment id, so hw_2027_01_ann and hw_2027_01_bob are not its names.
    uploads = {(file.lower().partition(".zip/")[0], attachment) for file, (*_, attachment) in parsed.items()}
    upload_counts = Counter(attachment for _, attachment in uploads if attachment)
    students = {}
    for file in files:
        student = None
        if file in parsed and upload_counts[parsed[file][2]] <= 1:
            student = parsed[file][1]
            if roster and roster.platform is None:  # its ids may equal other students' platform ids
                match = _search_roster(student.name, roster) or roster.students.get(student.id)
                match = match or _search_roster(file, roster)
                student = replace(match, is_late=student.is_late) if match else student
            elif roster and (match := roster.students.get(student.id)):
                student = replace(match, is_late=match.is_late or student.is_late)
        elif roster:
            student = _search_roster(file, roster)
        if student:
            students[file] = student
    return students
