"""Write the results of grading: the grades sheet, the sheet of written answers, and the feedback files."""

import re
import shutil
import tempfile
from datetime import datetime
from pathlib import Path

from vgcnkit._validation import KitError
from vgcnkit.assignments.marking import MarkedSubmission
from vgcnkit.assignments.spreadsheets import get_written_path, read_sheet, write_sheet
from vgcnkit.assignments.submissions import MAX_MEGABYTES

STATUS_DESCRIPTIONS = {
    "ok": "Every statement ran.",
    "errors": "Some statements raised an exception and were skipped.",
    "timeout": "A statement or a question exceeded the time limit and was skipped.",
    "out of memory": "A statement or a question exceeded the memory limit and was skipped.",
    "crashed": "A statement or a question ended the Python process and was skipped.",
    "not a notebook": "The file cannot be read as a notebook. Submit the .ipynb file.",
    "too large": f"A file may be at most {MAX_MEGABYTES} MB. Clear its outputs and save it again.",
    "unknown assignment": "The notebook is not one of this course's assignments.",
    "wrong assignment": "The notebook is another assignment of this course.",
}
_IDENTITY_COLUMNS = ["student", "student_id", "file", "assignment"]
_GRADE_COLUMNS = [*_IDENTITY_COLUMNS, "score", "possible", "status", "flags"]
NOT_ON_ROSTER = "not on the roster"
_MAX_CELL_LENGTH = 32_000  # Excel breaks a row at a cell of more than 32,767 characters

type Row = dict[str, object]


def get_output_paths(grades_path: Path) -> tuple[Path, Path, Path]:
    return grades_path, get_written_path(grades_path), grades_path.with_name(f"{grades_path.stem}_feedback")


def read_previous_sheets(grades_path: Path, regrade: bool) -> tuple[list[dict], list[dict]]:
    """Return the rows of an earlier run's two sheets. Fail now if the outputs cannot be written."""
    for path in get_output_paths(grades_path):
        if path.exists() and not regrade:
            raise KitError(f"{path} exists and may hold your marks: pass --regrade, or choose another --out.")
    grades_path.parent.mkdir(parents=True, exist_ok=True)
    tempfile.TemporaryFile(dir=grades_path.parent).close()
    written_path = get_written_path(grades_path)
    return (
        read_sheet(grades_path, ["file", "assignment"]) if grades_path.exists() else [],
        read_sheet(written_path, ["file", "question", "answer"]) if written_path.exists() else [],
    )


def _make_identity(result: MarkedSubmission) -> Row:
    student, assignment = result.submission.student, result.submission.assignment
    values = [student and student.name, student and student.id, result.submission.file]
    return dict(zip(_IDENTITY_COLUMNS, [*values, assignment and assignment.name], strict=True))


def _make_grade_row(result: MarkedSubmission) -> Row:
    assignment = result.submission.assignment
    possible = sum(assignment.coded_points.values()) if assignment else None
    values = {"score": result.score, "possible": possible, "status": result.status}
    return _make_identity(result) | values | {"flags": "; ".join(result.flags)} | result.marks


def _make_written_rows(result: MarkedSubmission) -> list[Row]:
    rows = []
    for name, answer in result.written_answers.items():
        assert result.submission.assignment
        question = result.submission.assignment.written_questions[name]
        if len(answer) > _MAX_CELL_LENGTH:
            answer = f"{answer[:_MAX_CELL_LENGTH]}\n[Too long for a spreadsheet: the notebook has the rest.]"
        criteria = list(enumerate(question.criteria, 1))
        rubric = "\n".join(f"{number}. {text} ({points:g})" for number, (text, points) in criteria)
        row = _make_identity(result) | {"question": name, "answer": answer, "rubric": rubric}
        rows.append(row | {"possible": question.points} | {f"max_{n}": points for n, (_, points) in criteria})
    return rows


def _find_previous_row(row: Row, previous_rows: list[dict], key_column: str) -> dict | None:
    """Return the earlier row for the same file or, after a resubmission, for the same student."""
    candidates = [previous for previous in previous_rows if previous[key_column] == (row[key_column] or "")]
    for column in ("file", "student_id"):
        for previous in candidates:
            if row[column] and previous.get(column, "").lstrip("0") == str(row[column]).lstrip("0"):
                return previous
    return None


def _restore_grade_entries(rows: list[Row], previous_rows: list[dict], questions: list[str]) -> None:
    """Copy adjustments, typed-in student ids and the instructor's own columns into `rows`."""
    generated_columns = {*_GRADE_COLUMNS, *questions}
    for row in rows:
        if previous := _find_previous_row(row, previous_rows, "assignment"):
            row |= {key: value for key, value in previous.items() if key not in generated_columns}
            row |= {key: previous.get(key) or None for key in ("student", "student_id") if not row[key]}
            if NOT_ON_ROSTER in str(row["flags"]).split("; "):
                row["student_id"] = previous.get("student_id") or row["student_id"]


def _restore_written_marks(rows: list[Row], previous_rows: list[dict]) -> None:
    """Copy marks into `rows`. The marks of an answer that has changed move to `previous_marks`."""
    unmatched_rows = list(previous_rows)
    for row in rows:
        if previous := _find_previous_row(row, unmatched_rows, "question"):
            unmatched_rows.remove(previous)
            entries = {key: value for key, value in previous.items() if key not in row and value}
            marks = [key for key in entries if re.fullmatch(r"mark(_\d+)?", key)]
            if marks and previous["answer"].split() != str(row["answer"]).split():
                entries["previous_marks"] = ", ".join(f"{key} {entries.pop(key)}" for key in marks)
            row |= entries
    # A student who is absent from this download keeps their marks for a later one.
    rows += [row for row in unmatched_rows if any(row[key] for key in row if "mark" in key)]


def _list_columns(leading_columns: list[str], rows: list[Row]) -> list[str]:
    return list(dict.fromkeys([*leading_columns, *(key for row in rows for key in row)]))


def _write_feedback(result: MarkedSubmission, directory: Path) -> None:
    file, assignment = result.submission.file, result.submission.assignment
    lines = [file, f"Status: {result.status}. {STATUS_DESCRIPTIONS[result.status]}", ""]
    if assignment and assignment.coded_points:
        total = f"{result.score:g} of {sum(assignment.coded_points.values()):g}"
        lines.append(f"{assignment.name}: {total} for code. Written answers are marked separately.")
    parts = re.sub(r'[<>:"|?*\\\x00-\x1f]', "_", file).split("/")  # not allowed on Windows
    parts = [part.encode()[:250].decode(errors="ignore") for part in parts]  # a name has at most 255 bytes
    path = directory.joinpath(*parts[:-1], f"{parts[-1]}.txt")
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join([*lines, *result.feedback, ""]), encoding="utf-8", errors="replace")


def write_results(
    results: list[MarkedSubmission], questions: list[str], grades_path: Path, regrade: bool
) -> tuple[list[Row], list[str]]:
    """Write all outputs, keeping the instructor's entries. Return the grades sheet's rows and columns."""
    previous_grades, previous_written = read_previous_sheets(grades_path, regrade)
    grade_rows = [_make_grade_row(result) for result in results]
    written_rows = [row for result in results for row in _make_written_rows(result)]
    _restore_grade_entries(grade_rows, previous_grades, questions)
    _restore_written_marks(written_rows, previous_written)
    written_rows.sort(key=lambda row: (str(row["question"]), str(row["file"])))

    _, written_path, feedback_directory = get_output_paths(grades_path)
    backup = grades_path.with_name(f"{grades_path.stem}_backups") / f"{datetime.now():%Y-%m-%d_%H%M%S.%f}"
    for path in filter(Path.exists, get_output_paths(grades_path)):
        backup.mkdir(parents=True, exist_ok=True)
        (shutil.move if path.is_dir() else shutil.copy2)(path, backup / path.name)

    mark_columns = [
        key.replace("max", "mark") for key in _list_columns([], written_rows) if key[:4] == "max_"
    ]
    written_columns = [*_IDENTITY_COLUMNS, "question", "answer", "rubric", *mark_columns, "mark"]
    write_sheet(written_rows, _list_columns(written_columns, written_rows), written_path)
    grade_columns = _list_columns([*_GRADE_COLUMNS, "adjustment"], grade_rows)
    write_sheet(grade_rows, grade_columns, grades_path)
    for result in results:
        if result.submission.file:
            _write_feedback(result, feedback_directory)
    return grade_rows, grade_columns
