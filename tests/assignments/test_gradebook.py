"""From a platform's download to its gradebook. The code runner is replaced by a mock: test_marking.py covers it."""

import csv
import io
import re
from dataclasses import replace

import pytest
from courses import (
    build_course,
    build_small_course,
    grade_files,
    make_small_submission,
    read_handout,
    read_solution,
    write_zip,
)

from vgcnkit._runs.cli import main
from vgcnkit._validation import KitError
from vgcnkit.assignments import marking, submissions
from vgcnkit.assignments.gradebook import write_gradebook
from vgcnkit.assignments.manifest import load_course
from vgcnkit.assignments.spreadsheets import read_sheet, write_sheet
from vgcnkit.assignments.students import identify_students, read_roster
from vgcnkit.assignments.supervisor import Outcome

ESSAY = "- Zoë's table:\n\n| a | b |\n|---|---|\n| 1 | 2 |"
CANVAS_ROSTER = """Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Homework 2 (8),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,5.00,20.00,(read only)
"Núñez, Zoë",101,s1,zn1,A,4,,80
"Lee, Ann",102,s2,al2,A,5,,100
"Roy, Bo",103,s3,br3,B,,,
"Kim, Cy",104,s4,ck4,B,,EX,
"Fox, Di",105,s5,df5,B,,,
"""
MOODLE_ROSTER = """\ufeffIdentifier,"Full name","Email address",Status,Grade,"Maximum Grade","Last modified (grade)"
"Participant 11","Zoë Núñez",zoe@example.org,"Submitted for grading - 2 hours late",,100.00,-
"Participant 12","Ann Lee",ann@example.org,"Submitted for grading",,100.00,"Friday, 8 January 2027, 9:00 AM"
"Participant 13","Bo Roy",bo@example.org,"No submission",,100.00,-
"""


@pytest.fixture(autouse=True)
def mock_runner(monkeypatch):
    """Pass every test, except that `value` needs 42."""

    def run_submission(job, *_):
        is_correct = any("value = 42" in source for _, source in job["cells"])
        hints = {question: dict.fromkeys(tests, "") for question, tests in job["scored_tests"].items()}
        return Outcome(hints=hints | ({} if is_correct else {"value": {"test_value": "Wrong."}}))

    monkeypatch.setattr(marking, "run_submission", run_submission)


def run_grade(directory, files, *options):
    write_zip(directory / "download.zip", files)
    arguments = [
        build_small_course(),
        directory / "download.zip",
        "--out",
        directory / "grades.csv",
        *options,
    ]
    assert main(["grade", *map(str, arguments), "--no-sandbox"]) == 0
    return {row["student_id"] or row["file"]: row for row in read_sheet(directory / "grades.csv")}


def edit_sheet(path, values_by_id):
    rows = [row | values_by_id.get(row["student_id"], {}) for row in read_sheet(path)]
    write_sheet(rows, list(dict.fromkeys(key for row in rows for key in row)), path)


def read_rows(path):
    return list(csv.reader(io.StringIO(path.read_bytes().decode("utf-8-sig"), newline="")))


def test_canvas_download_becomes_a_gradebook(tmp_path):
    (roster := tmp_path / "roster.csv").write_text(CANVAS_ROSTER, encoding="utf-8")
    directory_files = {
        "hw/small.ipynb": make_small_submission("Bo's essay."),
        "hw/untouched.ipynb": read_handout(build_small_course(), "small"),
        "hw/.ipynb_checkpoints/small-checkpoint.ipynb": make_small_submission(value=1),
        "hw/coursework.py": b"",
        "hw/tests/value.py": b"",
    }
    files = {
        "núñezzoë_LATE_101_9001_作业_2_3_final.ipynb": make_small_submission(ESSAY),
        "núñezzoë_LATE_101_9002_coursework.py": b"",
        "leeann_102_9003_small.ipynb": make_small_submission("Bo's essay."),
        "leeann_102_9004_small-1.ipynb": make_small_submission(value=1),
        "roybo_103_9005_hw.zip": write_zip(io.BytesIO(), directory_files).getvalue(),
        "foxdi_105_9006_scan.pdf": b"%PDF",
    }
    rows = run_grade(tmp_path, files, "--roster", roster)
    assert len(read_sheet(tmp_path / "grades.csv")) == 5
    assert {key: (row["score"], row["status"]) for key, row in rows.items()} == {
        **dict.fromkeys(["101", "102", "103"], ("5.0", "ok")),
        "104": ("0", "no submission"),
        "105": ("0", "not a notebook"),
    }
    assert (
        rows["101"]["flags"] == "late" and rows["103"]["flags"] == "identical to leeann_102_9003_small.ipynb"
    )
    assert rows["102"]["flags"].startswith(
        "duplicate: leeann_102_9004_small-1.ipynb scored 2; identical to roybo"
    )

    written = tmp_path / "grades_written.csv"
    assert written.read_bytes().startswith(b"\xef\xbb\xbf")
    assert not any(re.match("[=+@-]", cell) for row in read_rows(written) for cell in row)
    (row,) = [row for row in read_sheet(written) if row["student_id"] == "101"]
    assert (row["answer"], row["rubric"]) == (
        ESSAY,
        "1. explains the function (2)\n2. explains the value (3)",
    )

    edit_sheet(written, {"101": {"mark_1": "2", "mark_2": "1.5"}, "102": {"mark": "5"}, "103": {"mark": "0"}})
    edit_sheet(tmp_path / "grades.csv", {"101": {"adjustment": "-1"}})
    arguments = [tmp_path / "grades.csv", "--out", tmp_path / "canvas.csv", "--roster", roster]
    assert main(["gradebook", *map(str, arguments), "--column", "Homework 2"]) == 0
    assert read_rows(tmp_path / "canvas.csv") == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "Homework 2 (8)"],
        ["Points Possible", "", "", "", "", "20.0"],
        ["Núñez, Zoë", "101", "s1", "zn1", "A", "15.0"],
        ["Lee, Ann", "102", "s2", "al2", "A", "20.0"],
        ["Roy, Bo", "103", "s3", "br3", "B", "10.0"],
        ["Kim, Cy", "104", "s4", "ck4", "B", "EX"],
        ["Fox, Di", "105", "s5", "df5", "B", ""],
    ]
    write_gradebook(tmp_path / "grades.csv", tmp_path / "minimal.csv")
    assert read_rows(tmp_path / "minimal.csv")[:2] == [
        ["Student", "ID", "SIS User ID", "SIS Login ID", "Section", "small"],
        ["Points Possible", "", "", "", "", "10.0"],
    ]


def test_moodle_download_becomes_a_worksheet(tmp_path):
    (roster := tmp_path / "roster.csv").write_text(MOODLE_ROSTER, encoding="utf-8")
    files = {
        "Zoë Núñez_11_assignsubmission_file/work/small.ipynb": make_small_submission(""),
        "Zoë Núñez_11_assignsubmission_onlinetext/onlinetext.html": b"<p>",
        "Ann Lee_12_assignsubmission_file_small.ipynb": make_small_submission(value=1),
    }
    rows = run_grade(tmp_path, files, "--roster", roster)
    assert [(key, row["flags"]) for key, row in rows.items()] == [("12", ""), ("11", "late"), ("13", "")]

    written = tmp_path / "grades_written.csv"
    edit_sheet(written, {"12": {"mark_1": "0,5", "mark_2": "3"}})
    sheet = read_rows(written)
    with written.open("w", encoding="utf-8-sig", newline="") as file:  # as a German Excel saves it
        csv.writer(file, delimiter=";").writerows(sheet)
    summary = write_gradebook(tmp_path / "grades.csv", tmp_path / "moodle.csv", roster)
    assert "scaled from 10" in summary and "No mark for: Bo Roy" in summary
    grades = ["50.0", "55.0", ""]
    expected = [row | {"Grade": grade} for row, grade in zip(read_sheet(roster), grades, strict=True)]
    assert read_sheet(tmp_path / "moodle.csv") == expected

    write_gradebook(tmp_path / "grades.csv", tmp_path / "minimal.csv")
    assert read_rows(tmp_path / "minimal.csv")[:2] == [
        ["Identifier", "Full name", "Grade", "Last modified (grade)"],
        ["Participant 12", "Ann Lee", "5.5", ""],
    ]


def test_regrade_keeps_the_instructors_entries(tmp_path):
    files = {f"s_{i}_{i}0_a.ipynb": make_small_submission(f"Essay {i}.", value=1) for i in (1, 2, 3)}
    run_grade(tmp_path, files)
    marks = {"mark_1": "1", "mark_2": "2", "comment": "good"}
    edit_sheet(tmp_path / "grades_written.csv", dict.fromkeys("123", marks))
    edit_sheet(tmp_path / "grades.csv", {"1": {"adjustment": "-2"}})
    marked_bytes = (tmp_path / "grades_written.csv").read_bytes()
    with pytest.raises(KitError, match="--regrade"):
        grade_files(build_small_course(), tmp_path, files, sandbox=False)

    files = {
        "s_1_11_b.ipynb": make_small_submission("Essay 1."),
        "s_2_21_b.ipynb": make_small_submission("New."),
    }
    rows = run_grade(tmp_path, files, "--regrade")
    written = {row["student_id"]: row for row in read_sheet(tmp_path / "grades_written.csv")}
    assert (rows["1"]["score"], rows["1"]["adjustment"]) == ("5.0", "-2")
    assert marks.items() <= written["1"].items() and marks.items() <= written["3"].items()
    assert (written["2"]["mark_1"], written["2"]["previous_marks"]) == ("", "mark_1 1, mark_2 2")
    assert [path.read_bytes() for path in tmp_path.glob("grades_backups/*/*_written.csv")] == [marked_bytes]


@pytest.mark.parametrize(
    "marks, message",
    [
        ({"mark_1": "1"}, "mark_2 of essay in s_1_10_a.ipynb is empty"),
        ({"mark_1": "2.5", "mark_2": "1"}, "mark_1 .* from 0 to 2"),
        ({"mark": "nan"}, "must be a number"),
        ({"file": "renamed"}, "has 0 rows for essay"),
    ],
)
def test_gradebook_refuses_invalid_marks(tmp_path, marks, message):
    run_grade(tmp_path, {"s_1_10_a.ipynb": make_small_submission()})
    edit_sheet(tmp_path / "grades_written.csv", {"1": marks})
    with pytest.raises(KitError, match=message):
        write_gradebook(tmp_path / "grades.csv", tmp_path / "out.csv")
    assert not (tmp_path / "out.csv").exists()


def test_adjustment_names_its_assignment_if_the_sheet_has_several(tmp_path):
    run_grade(tmp_path, {f"s{n}_{n}_1{n}_a.ipynb": make_small_submission("") for n in (1, 2, 3)})
    edit_sheet(
        tmp_path / "grades.csv", {"2": {"assignment": "other"}, "3": {"assignment": "", "adjustment": "4"}}
    )
    with pytest.raises(KitError, match="'3' has an adjustment but no assignment"):
        write_gradebook(tmp_path / "grades.csv", tmp_path / "out.csv", assignment="small")


def test_unidentified_file_needs_a_student_id(tmp_path):
    (roster := tmp_path / "roster.csv").write_text("ID,Name\n007,Ann Lee\n")
    files = {"final.ipynb": make_small_submission("")}
    assert run_grade(tmp_path, files, "--roster", roster)["final.ipynb"]["flags"] == "unidentified"
    with pytest.raises(KitError, match="identifies no student"):
        write_gradebook(tmp_path / "grades.csv", tmp_path / "out.csv", roster)
    edit_sheet(tmp_path / "grades.csv", {"": {"student_id": "7"}})
    run_grade(tmp_path, files, "--roster", roster, "--regrade")
    write_gradebook(tmp_path / "grades.csv", tmp_path / "out.csv", roster)
    assert read_rows(tmp_path / "out.csv") == [["id", "name", "small"], ["007", "Ann Lee", "5.0"]]


def test_roster_identifies_only_unambiguous_files(tmp_path):
    (tmp_path / "roster.csv").write_text(
        "id,name,email\n1,Zoë Núñez,zn42@example.org\n2002,Ann Lee,\n2003,Ann Lee,\n", encoding="utf-8"
    )
    expected = {
        "nunez-zoe/a.ipynb": "1",
        "hw ZN42.ipynb": "1",
        "Ann Lee 2003.ipynb": "2003",
        "hw_2027_01_zn42.ipynb": "1",
        "hw_2027_01_2002.ipynb": "2002",
    }
    files = [*expected, "Ann Lee.ipynb", "final (1).ipynb", "Zoë Núñez 2002.ipynb"]
    students = identify_students(files, read_roster(tmp_path / "roster.csv"))
    assert {file: student.id for file, student in students.items()} == expected


def test_students_own_file_name_does_not_change_the_identity():
    expected = {
        "ann_1_90_Bo_2_assignsubmission_file.ipynb": "1",
        "ann_1_91_work.zip/Bo_2_assignsubmission_file/a.ipynb": "1",
        "Bo_2_assignsubmission_file_ann_1_92_a.ipynb": "2",
    }
    assert {file: student.id for file, student in identify_students(list(expected), None).items()} == expected


def test_whole_directory_gives_one_row(tmp_path):
    course = build_course(0)
    handout = {
        path.relative_to(course / "student"): path.read_bytes() for path in course.glob("student/**/*.*")
    }
    files = {f"{student}/{path}": content for path, content in handout.items() for student in ("ann", "bo")}
    files |= {f"{student}/a2_gcn.ipynb": read_solution(course, "a2_gcn") for student in ("ann", "bo")}
    assert list(grade_files(course, tmp_path / "all", files).rows.index) == [
        "ann/a2_gcn.ipynb",
        "bo/a2_gcn.ipynb",
    ]

    files |= {"ann/a1_sampling.ipynb": read_solution(course, "a1_sampling")}
    files |= {"cy.ipynb": read_solution(course, "a1_sampling")}
    statuses = grade_files(course, tmp_path / "one", files, assignment="a2_gcn").rows.status.to_dict()
    assert statuses == {"ann/a2_gcn.ipynb": "ok", "bo/a2_gcn.ipynb": "ok", "cy.ipynb": "wrong assignment"}


def test_course_of_one_assignment_recognises_only_that_assignment(tmp_path):
    course = load_course(build_course(0))
    files = {name: read_handout(build_course(0), name) for name in course.assignments}
    files["code only"] = {
        "cells": [cell for cell in files["a4_audit"].cells if cell.source.startswith("def ")]
    }
    course = replace(course, assignments={"a4_audit": course.assignments["a4_audit"]})
    found = submissions.collect_submissions(write_zip(tmp_path / "a.zip", files), course, None, None)
    assert [submission.file for submission in found if submission.assignment] == ["a4_audit", "code only"]


def test_unreadable_files_get_a_row_and_hidden_files_do_not(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_MEGABYTES", 0.01)
    expected = {
        "cut.ipynb": (b'{"cells": [', "not a notebook"),
        "list.ipynb": (b'{"cells": [1]}', "not a notebook"),
        "damaged.zip": (b"PK\x03\x04", "not a notebook"),
        "=1+1.ipynb": (b'{"cells": []}', "unknown assignment"),
        "large.ipynb": (b" " * 20_000, "too large"),
    }
    files = {name: content for name, (content, _) in expected.items()}
    rows = run_grade(tmp_path, files | dict.fromkeys([".DS_Store", "__MACOSX/a.ipynb", "../a.ipynb"], b""))
    assert {name: row["status"] for name, row in rows.items()} == {
        name: s for name, (_, s) in expected.items()
    }


def test_regrade_keeps_the_corrected_id_of_a_student_who_is_not_on_the_roster(tmp_path):
    (roster := tmp_path / "roster.csv").write_text("id,name\n007,Ann Lee\n")
    files = {"leeann_102_9003_small.ipynb": make_small_submission("")}
    assert run_grade(tmp_path, files, "--roster", roster)["102"]["flags"] == "not on the roster"
    edit_sheet(tmp_path / "grades.csv", {"102": {"student_id": "7"}})
    run_grade(tmp_path, files, "--roster", roster, "--regrade")
    write_gradebook(tmp_path / "grades.csv", tmp_path / "out.csv", roster)
    assert read_rows(tmp_path / "out.csv")[1] == ["007", "Ann Lee", "5.0"]


def test_moodle_id_is_not_mistaken_for_another_students_roster_id(tmp_path):
    (roster := tmp_path / "roster.csv").write_text("id,name\n11,Ann Lee\n12,Bo Roy\n")
    expected = {
        "Ann Lee_12_assignsubmission_file/a.ipynb": "11",
        "Bo Roy_11_assignsubmission_file/a.ipynb": "12",
    }
    students = identify_students(list(expected), read_roster(roster))
    assert {file: student.id for file, student in students.items()} == expected


def test_members_of_an_upper_case_zip_file_are_one_canvas_upload():
    files = ["ann_1_90_HW.ZIP/a.ipynb", "ann_1_90_HW.ZIP/coursework.py"]
    assert list(identify_students(files, None)) == files
