"""Take a class of 30 from a platform's zip file to its gradebook, check each mark, and time the commands.

python benchmarks/grading.py [--platform moodle] [--out DIRECTORY]

The submissions are edited copies of assignment 2's solution. One sleeps, so the time includes one timeout.
"""

import argparse
import io
import json
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

import joblib

from vgcnkit.assignments.spreadsheets import read_sheet, write_sheet

ASSIGNMENT = "a2_gcn"
CLASS_SIZE = 30
TIMEOUT = 20
SHRINK_FACTOR = "(self_weight - 1) / (n_nodes + self_weight - 1)"
DISPERSION = "def compute_dispersion"
# (text in the solution, its replacement, the expected marks for code)
EDITS = [
    (DISPERSION, f"import time\ntime.sleep(600)\n{DISPERSION}", 20),
    (DISPERSION, DISPERSION, 20),
    (DISPERSION, f"%matplotlib inline\n%pip install scipy\n{DISPERSION}", 20),
    (DISPERSION, f"undefined_name\n{DISPERSION}", 20),
    (DISPERSION, f"import os\nos._exit(1)\n{DISPERSION}", 20),
    ("def compute_shrink", "max_accuracy = 0\ndef compute_shrink", 20),
    ("SEED = 2027", "SEED = 0", 20),
    (SHRINK_FACTOR, "1 / 3", 16),
    (SHRINK_FACTOR, "((", 16),
    (" * (activations > 0)", "", 17.5),
    ("np.zeros(h.shape)", "np.zeros((len(h), len(h))) @ h", 18.5),
    ("max_accuracy = majority_fraction", "max_accuracy = 0.99", 19),
]


def run_command(*arguments: object) -> None:
    start = time.perf_counter()
    subprocess.run([sys.executable, "-m", "vgcnkit", *map(str, arguments)], check=True)
    print(f"vgcnkit {arguments[0]}: {time.perf_counter() - start:.0f} s on {joblib.cpu_count()} cores")


def edit_solution(course: Path, old: str, new: str, student_index: int) -> str:
    notebook = json.loads((course / "autograder" / ASSIGNMENT / f"{ASSIGNMENT}.ipynb").read_bytes())
    for cell in notebook["cells"]:
        source = "".join(cell["source"]).replace(old, new)
        cell["source"] = source.replace("A model answer.", f"Réponse {student_index}.")
    return json.dumps(notebook)


def zip_handout(course: Path, notebook: str) -> bytes:
    """Return a student's whole directory as a zip file, with `notebook` in place of the blank one."""
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for path in (course / "student").rglob("*.*"):
            content = notebook if path.name == f"{ASSIGNMENT}.ipynb" else path.read_bytes()
            archive.writestr(path.relative_to(course).as_posix(), content)
    return buffer.getvalue()


def make_student_files(course: Path, index: int) -> tuple[dict[str, str | bytes], float | None]:
    """Return one student's uploads, and the expected marks for code (None if nothing can be graded)."""
    old, new, marks = EDITS[0 if index == 0 else 1 + index % (len(EDITS) - 1)]
    notebook = edit_solution(course, old, new, index)
    special_cases: dict[int, tuple[dict[str, str | bytes], float | None]] = {
        25: ({"homework.zip": zip_handout(course, notebook)}, marks),
        26: ({"a2.ipynb": notebook, "coursework.py": ""}, marks),
        27: ({"draft.ipynb": edit_solution(course, "return ", "", index), "final.ipynb": notebook}, marks),
        28: ({"scan.pdf": b"%PDF"}, None),
        29: ({}, None),
    }
    return special_cases.get(index, ({"作业 (2).ipynb": notebook}, marks))


def write_download(course: Path, directory: Path, platform: str) -> list[float | None]:
    """Write submissions.zip and roster.csv. Return each student's expected marks for code."""
    roster, expected_marks = [], []
    with zipfile.ZipFile(directory / "submissions.zip", "w") as archive:
        for index in range(CLASS_SIZE):
            student_id, name, is_late = 1000 + index, f"Student {index}", index % 10 == 5
            files, marks = make_student_files(course, index)
            expected_marks.append(marks)
            for file, content in files.items():
                attachment_id = 9000 + len(archive.namelist())
                canvas_prefix = f"student{index}_{'LATE_' * is_late}{student_id}_{attachment_id}_"
                moodle_prefix = f"{name}_{student_id}_assignsubmission_file/"
                archive.writestr((canvas_prefix if platform == "canvas" else moodle_prefix) + file, content)
            canvas_row = {
                "Student": name,
                "ID": student_id,
                "SIS User ID": "",
                "SIS Login ID": "",
                "Section": "A",
            }
            moodle_row = {"Identifier": f"Participant {student_id}", "Full name": name, "Grade": ""}
            moodle_row |= {"Status": "Submitted for grading" + " - 2 hours late" * is_late}
            moodle_row |= {"Maximum Grade": "25.00", "Last modified (grade)": "-"}
            roster.append(canvas_row if platform == "canvas" else moodle_row)
    write_sheet(roster, list(roster[0]), directory / "roster.csv")
    return expected_marks


def grade_class(directory: Path, platform: str) -> None:
    course, grades, roster = directory / "course", directory / "grades.csv", directory / "roster.csv"
    run_command("assign", ASSIGNMENT, "--out", course, "--seed", 2027, "--timeout", TIMEOUT)
    expected_marks = write_download(course, directory, platform)
    options = ["--assignment", ASSIGNMENT, "--roster", roster]
    run_command("grade", course, directory / "submissions.zip", *options, "--out", grades)

    written_marks = {"mark_1": "1", "mark_2": "1.5", "mark_3": "1", "mark_4": "0.5"}
    rows = [row | written_marks for row in read_sheet(directory / "grades_written.csv")]
    write_sheet(rows, list(rows[0]), directory / "grades_written.csv")
    run_command("gradebook", grades, *options, "--out", directory / "upload.csv")

    column = ASSIGNMENT if platform == "canvas" else "Grade"
    actual = [float(row[column]) if row[column] else None for row in read_sheet(directory / "upload.csv")]
    expected = [None if marks is None else marks + 4 for marks in expected_marks]
    if actual[-CLASS_SIZE:] != expected:
        raise SystemExit(f"The gradebook has {actual[-CLASS_SIZE:]}, but {expected} was expected.")
    print(f"All {CLASS_SIZE} rows of the gradebook are as expected.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--platform", choices=["canvas", "moodle"], default="canvas")
    parser.add_argument("--out", type=Path, help="a new directory in which to keep the files")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        grade_class(options.out or Path(temporary), options.platform)


if __name__ == "__main__":
    main()
