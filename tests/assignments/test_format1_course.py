"""format1_course.zip holds the graders that vgcnkit 0.2.0 wrote for seed 7."""

import re
import shutil
from pathlib import Path

import pytest
from courses import ASSIGNMENT_NAMES, grade_files, import_coursework, read_solution, replace_text

from vgcnkit.assignments.spreadsheets import read_sheet


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    directory = tmp_path_factory.mktemp("format1")
    shutil.unpack_archive(Path(__file__).with_name("format1_course.zip"), directory)
    return directory


def test_graders_give_full_marks_and_a_regrade_keeps_an_old_mark(course, tmp_path):
    files = {name: read_solution(course, name) for name in ASSIGNMENT_NAMES}
    # Here a demonstration cell defines the global `adjacency`, so an answer may use it.
    replace_text(
        files["a2_gcn"], "ceiling = commonest_share", "ceiling = commonest_share * len(adjacency) / 60"
    )
    answer = files["a4_audit"].cells[-2].source.replace('"', '""')
    (tmp_path / "grades_written.csv").write_text(
        f'file,assignment,question,answer,mark,possible,rubric\na4_audit,a4_audit,a4_written,"{answer}",4,5,\n'
    )
    rows = grade_files(course, tmp_path, files, regrade=True).rows
    assert rows[["score", "status", "flags"]].values.tolist() == [[20, "ok", ""]] * 4
    written = read_sheet(tmp_path / "grades_written.csv")
    assert [row["mark"] for row in written] == ["", "", "", "4"]
    assert all(row["answer"].startswith("A model answer") and row["max_3"] for row in written)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_notebook_runs_its_panel_and_demonstrations(course, name, capsys, monkeypatch):
    monkeypatch.setattr("matplotlib.pyplot.show", lambda: None)
    sources = [cell.source for cell in read_solution(course, name).cells if cell.cell_type == "code"]
    source = "\n".join(source for source in sources if not source.startswith("grader.check("))
    with import_coursework(course / "autograder" / name):
        exec(source.replace("coursework.panel(", "panel = coursework.panel("), namespace := {})
    output = capsys.readouterr().out
    assert "demo" in output and not re.search(r"\bnan\b|differs", output)
    assert namespace["panel"].children[2].value[:4] == b"\x89PNG"
