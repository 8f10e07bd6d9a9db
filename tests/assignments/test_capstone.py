"""The capstone's starter notebook, run file and rubric."""

import re
import shutil
import sys

import pytest
from courses import PLACEHOLDER, build_course, grade_files, read_handout, replace_text

import vgcnkit as vk
from vgcnkit._runs.cli import main
from vgcnkit.assignments.spreadsheets import read_sheet

ROW_NAMES = {"method", "control", "no edges", "kNN", "probe"}


@pytest.fixture
def code_cells(tmp_path, monkeypatch):
    """The notebook's code, in a working directory that holds the module that it writes."""
    sources = [
        cell.source for cell in read_handout(build_course(0), "capstone").cells if cell.cell_type == "code"
    ]
    (module,) = [source for source in sources if source.startswith("%%writefile capstone_method.py\n")]
    (tmp_path / "capstone_method.py").write_text(module.partition("\n")[2])
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    yield [source for source in sources if source != module]
    sys.modules.pop("capstone_method", None)


def test_starter_reports_gains_with_intervals(code_cells):
    exec("\n".join(code_cells).replace("[0, 1, 2]", "[0]"), namespace := {})
    assert set(namespace["report"].table.model) == ROW_NAMES
    assert set(namespace["development_clips"].group).isdisjoint(namespace["evaluation_clips"].group)
    assert len(namespace["gains"].query("low < high")) == 4


def test_run_file_compares_the_same_rows(code_cells, tmp_path):
    shutil.copy(build_course(0) / "student" / "capstone.yaml", tmp_path)
    assert (
        main(["run", "capstone.yaml", "-p", "seed", "0", "-p", "labels_per_class", "4", "--out", "results"])
        == 0
    )
    assert set(vk.load_report("results").table.model) == ROW_NAMES


def test_example_layer_trains():
    text = "\n".join(cell.source for cell in read_handout(build_course(0), "capstone").cells)
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], namespace := {})
    models = {name: namespace[name] for name in ("METHOD", "CONTROL")}
    history = vk.compare(vk.load_dataset("demo"), models, ["groups"], epochs=5, width=8, dropout=0).history
    assert all(run.loss.iloc[-1] < run.loss.iloc[0] for _, run in history.groupby("run"))


def test_report_is_collected_with_its_rubric(tmp_path):
    notebook = replace_text(read_handout(build_course(0), "capstone"), PLACEHOLDER, "## Hypothesis\n\nMine.")
    assert grade_files(build_course(0), tmp_path, {"a.ipynb": notebook}).rows.status["a.ipynb"] == "ok"
    (row,) = read_sheet(tmp_path / "grades_written.csv")
    assert row["answer"] == "## Hypothesis\n\nMine."
    assert [float(row[f"max_{number}"]) for number in range(1, 7)] == [8, 10, 8, 8, 10, 6]
