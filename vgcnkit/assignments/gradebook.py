"""Add up the code and written marks, and write a CSV file that Canvas or Moodle imports."""

import re
from dataclasses import dataclass
from pathlib import Path

from vgcnkit._validation import KitError, check_name, check_number
from vgcnkit.assignments.spreadsheets import get_written_path, parse_number, read_sheet, write_sheet
from vgcnkit.assignments.students import Roster, Student, get_row_id, parse_platform_name, read_roster

_POINTS_POSSIBLE = "Points Possible"


@dataclass(frozen=True)
class Totals:
    assignment: str
    possible: float
    marks: dict[str, float]  # by student id

    def scale_mark(self, student_id: str, maximum: float) -> float:
        return round(self.marks[student_id] * maximum / self.possible, 2)


def _sum_written_marks(row: dict[str, str]) -> float:
    """Return the overall `mark` of a written answer if it is filled in, or else the sum of its criteria."""
    maxima = {key.replace("max", "mark"): value for key, value in row.items() if key[:4] == "max_" and value}
    if row.get("mark", "").strip() or not maxima:
        maxima = {"mark": row["possible"]}
    total = 0.0
    for column, maximum in maxima.items():
        location = f"{column} of {row['question']} in {row['file']}"
        if text := row.get(column, "").strip():
            total += check_number(parse_number(text, location), location, 0, parse_number(maximum, location))
        elif row["answer"].strip():  # an empty answer needs no marking
            raise KitError(f"{location} is empty: enter it in the sheet of written answers.")
    return total


def _select_assignment(rows: list[dict[str, str]], assignment: str | None) -> str:
    names = sorted({row["assignment"] for row in rows} - {""})
    if assignment is None and len(names) != 1:
        raise KitError(f"The grades hold {len(names)} assignments ({', '.join(names)}): pass --assignment.")
    return check_name(assignment or names[0], names, "assignment")


def _make_roster(rows: list[dict[str, str]]) -> Roster:
    """Build a minimal roster, in the format of the platform that the file names come from."""
    students = {
        row["student_id"]: Student(row["student_id"], row["student"]) for row in rows if row["student_id"]
    }
    platforms = {parsed[0] for row in rows if (parsed := parse_platform_name(row["file"]))}
    if platforms == {"canvas"}:
        blank_columns = dict.fromkeys(["SIS User ID", "SIS Login ID", "Section"], "")
        roster_rows = [{"Student": s.name, "ID": s.id} | blank_columns for s in students.values()]
        return Roster("canvas", roster_rows, students)
    if platforms == {"moodle"}:
        blank_columns = dict.fromkeys(["Grade", "Last modified (grade)"], "")
        roster_rows = [
            {"Identifier": f"Participant {s.id}", "Full name": s.name} | blank_columns
            for s in students.values()
        ]
        return Roster("moodle", roster_rows, students)
    return Roster(None, [{"id": s.id, "name": s.name} for s in students.values()], students)


def _compute_totals(rows: list[dict], written_rows: list[dict], assignment: str, roster: Roster) -> Totals:
    written_rows = [row for row in written_rows if row["assignment"] == assignment]
    written_points = {row["question"]: parse_number(row["possible"], "possible") for row in written_rows}
    code_points = next(row["possible"] for row in rows if row["assignment"] == assignment)
    roster_ids = {key.lstrip("0"): key for key in roster.students}  # a spreadsheet drops leading zeros
    marks = {}
    for row in rows:
        file, adjustment = row["file"], row.get("adjustment", "").strip()
        if row["assignment"] != assignment and (row["assignment"] or not adjustment):
            continue
        if not row["assignment"] and len({other["assignment"] for other in rows} - {""}) > 1:
            raise KitError(
                f"The row of student_id {row['student_id']!r} has an adjustment but no assignment, and the grades "
                "sheet has several assignments: enter the assignment's name in that row."
            )
        student_id = roster_ids.get(row["student_id"].strip().lstrip("0"))
        if student_id is None:
            raise KitError(
                f"{file} has the student_id {row['student_id']!r}, which identifies no student on the roster: "
                "correct it in the grades sheet, or delete the row."
            )
        if student_id in marks:
            raise KitError(
                f"Student {student_id} has two rows for {assignment} in the grades sheet: delete one."
            )
        total = parse_number(row["score"], f"score of {file}")
        total += parse_number(adjustment or "0", f"adjustment of {file}")
        for question in written_points if row["assignment"] else []:
            answers = [r for r in written_rows if (r["file"], r["question"]) == (file, question)]
            if len(answers) != 1:
                raise KitError(
                    f"The sheet of written answers has {len(answers)} rows for {question} in {file}."
                )
            total += _sum_written_marks(answers[0])
        marks[student_id] = max(total, 0)
    return Totals(assignment, parse_number(code_points, "possible") + sum(written_points.values()), marks)


def _fill_canvas_rows(roster: Roster, totals: Totals, title: str | None) -> tuple[list[dict], float]:
    """Return the student columns and one assignment column, and that assignment's maximum."""
    columns = list(roster.rows[0])
    student_columns = columns[: columns.index("Section") + 1]
    existing = {match[1]: name for name in columns if (match := re.fullmatch(r"(.+) \(\d+\)", name))}
    if title and existing:
        check_name(title, existing, "Canvas assignment")
    title = title or totals.assignment
    column, maximum = existing.get(title, title), totals.possible
    for row in roster.rows:
        if row[columns[0]].strip() == _POINTS_POSSIBLE and row.get(column):
            maximum = parse_number(row[column], f"{_POINTS_POSSIBLE} of {column}") or maximum
    rows: list[dict] = [dict.fromkeys(student_columns, "") | {columns[0]: _POINTS_POSSIBLE, column: maximum}]
    for row in roster.rows:
        if student_id := get_row_id(row, "canvas"):
            # An empty cell would erase a grade that Canvas already has.
            mark = totals.scale_mark(student_id, maximum) if student_id in totals.marks else row.get(column)
            rows.append({name: row[name] for name in student_columns} | {column: mark})
    return rows, maximum


def _fill_moodle_rows(roster: Roster, totals: Totals) -> tuple[list[dict], float]:
    """Return the worksheet with its Grade column filled in, and its maximum grade."""
    maximum = parse_number(roster.rows[0].get("Maximum Grade") or str(totals.possible), "Maximum Grade")
    rows: list[dict] = [dict(row) for row in roster.rows]
    for row in rows:
        if (student_id := get_row_id(row, "moodle")) in totals.marks:
            row["Grade"] = totals.scale_mark(student_id, maximum)
    return rows, maximum


def write_gradebook(
    grades: Path,
    out: Path,
    roster: Path | None = None,
    assignment: str | None = None,
    column: str | None = None,
) -> str:
    """Write one assignment's totals to `out`, in the format of `roster`. Return a summary."""
    if out.exists():
        raise KitError(f"{out} exists: delete it, or choose another --out.")
    rows = read_sheet(grades, ["student", "student_id", "file", "assignment", "score", "possible"])
    written_rows = read_sheet(get_written_path(grades), ["file", "assignment", "question", "answer"])
    assignment = _select_assignment(rows, assignment)
    class_roster = read_roster(roster) if roster else _make_roster(rows)
    if column and class_roster.platform != "canvas":
        raise KitError("--column names a Canvas assignment, but these students are not from Canvas.")
    totals = _compute_totals(rows, written_rows, assignment, class_roster)

    if class_roster.platform == "canvas":
        output_rows, maximum = _fill_canvas_rows(class_roster, totals, column)
    elif class_roster.platform == "moodle":
        output_rows, maximum = _fill_moodle_rows(class_roster, totals)
    else:
        maximum, marks = totals.possible, {key: round(mark, 2) for key, mark in totals.marks.items()}
        output_rows = [row | {assignment: marks.get(get_row_id(row, None))} for row in class_roster.rows]
    write_sheet(output_rows, list(output_rows[0]), out)

    summary = f"Wrote {len(totals.marks)} marks out of {maximum:g} to {out}"
    summary += f", scaled from {totals.possible:g}." if maximum != totals.possible else "."
    unmarked = [s.name or s.id for s in class_roster.students.values() if s.id not in totals.marks]
    return summary + (f"\nNo mark for: {'; '.join(unmarked)}." if unmarked else "")
