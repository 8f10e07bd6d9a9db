"""The commands assign, grade and gradebook."""

from pathlib import Path
from typing import Any

from vgcnkit.assignments.building import assign
from vgcnkit.assignments.gradebook import write_gradebook
from vgcnkit.assignments.grading import grade
from vgcnkit.assignments.spreadsheets import get_written_path


def run_assign(out: Path, **options: Any) -> None:
    assign(out, **options)
    print(f"Hand out {out / 'student'}, and keep the rest of {out} for grading.")


def run_grade(out: Path, **options: Any) -> None:
    grades = grade(out=out, **options)
    statuses = ", ".join(f"{count} {status}" for status, count in grades["status"].value_counts().items())
    print(f"Wrote {len(grades)} rows to {out} ({statuses}); {(grades['flags'] != '').sum()} have flags.")
    print(f"Enter the written marks in {get_written_path(out)}, then run `vgcnkit gradebook`.")


def run_gradebook(**options: Any) -> None:
    print(write_gradebook(**options))
