"""Build student copies and graders from the masters in instructor/, through otter-grader."""

import json
import re
import runpy
import secrets
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from vgcnkit._io.course import get_course_root
from vgcnkit._validation import KitError, check_name, check_number
from vgcnkit.assignments import manifest
from vgcnkit.assignments.manifest import CHECKS_FILE, COURSEWORK_FILE, GENERATORS_FILE

_OTTER_CONFIG = {
    "init_cell": False,
    "export_cell": False,
    "suppress_no_tests_warning": True,  # the capstone has none
    "tests": {"ok_format": False, "files": True},
    "requirements": ["numpy", "scipy", "matplotlib", "ipywidgets", "pandas", "scikit-learn"],
    "python_version": "3.14",
}
_ZERO_POINTS_CONFIG = '""" # BEGIN TEST CONFIG\npoints: 0\n""" # END TEST CONFIG\n'


def _read_master(path: Path, constants: dict[str, float]) -> Any:
    """Parse a master, with each of `constants` replaced by its value except where it is assigned."""
    import jupytext

    text = path.read_text(encoding="utf-8-sig")
    for name, value in constants.items():
        text = re.sub(rf"\b{name}\b(?! =)", str(value), text)
    master = jupytext.reads(text, fmt="py:percent")
    master.metadata = {"kernelspec": {"display_name": "Python 3", "language": "python", "name": "python3"}}
    return master


def _zero_visible_test_points(master: Any) -> None:
    """Give a question's points to its hidden tests, if it has any: a constant can pass a visible test."""
    test_cells: list[Any] = []
    for cell in master.cells:
        if cell.cell_type == "code":
            test_cells.append(cell)
        elif cell.source.startswith("# BEGIN TESTS"):
            test_cells = []
        elif cell.source.startswith("# END TESTS"):
            visible_cells = [test for test in test_cells if not test.source.startswith("# HIDDEN")]
            for test in visible_cells:
                if len(visible_cells) < len(test_cells) and "BEGIN TEST CONFIG" not in test.source:
                    test.source = _ZERO_POINTS_CONFIG + test.source


def _finalize_student_copy(path: Path) -> Any:
    """Give the cells deterministic ids, and lock those that grading skips."""
    import nbformat

    notebook = nbformat.read(path, 4)
    notebook.cells = [cell for cell in notebook.cells if cell.source.strip() != "<!-- END QUESTION -->"]
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata.pop("lines_to_next_cell", None)
        if "otter_ignore" in cell.metadata.get("tags", []):
            cell.metadata.update(editable=False, deletable=False)
    nbformat.write(notebook, path)
    return notebook


def _make_manifest_entry(master: Any, student_copy: Any) -> dict:
    from otter.assign.blocks import get_cell_config

    coded, written = {}, {}
    for cell, prompt_cell in zip(master.cells, master.cells[1:], strict=False):
        if cell.cell_type == "raw" and cell.source.startswith("# BEGIN QUESTION"):
            question = get_cell_config(cell)
            if not isinstance(question.get("points"), int | float):
                raise ValueError(f"question {question['name']} needs a number of points")
            if question.get("manual"):
                written[question["name"]] = {"points": question["points"], "prompt": prompt_cell.source}
            else:
                coded[question["name"]] = question["points"]
    cells = student_copy.cells
    skipped = [cell.source.strip() for cell in cells if "otter_ignore" in cell.metadata.get("tags", [])]
    return {"coded": coded, "written": written, "skipped": skipped, "cells": [cell.source for cell in cells]}


def _stage_support_files(master_path: Path, seed: int, directory: Path) -> dict[str, list[str]]:
    """Put an assignment's support files in `directory`, and return otter's lists of them."""
    import numpy as np

    shutil.copyfile(Path(__file__).with_name("checks.py"), directory / CHECKS_FILE)
    files, grader_files = [CHECKS_FILE], []
    for path in [
        master_path.with_name(COURSEWORK_FILE),
        *master_path.parent.glob(f"{master_path.stem}.yaml"),
    ]:
        shutil.copyfile(path, directory / path.name)
        files.append(path.name)

    generators_path = master_path.with_name(GENERATORS_FILE)
    if generators_path.is_file():  # students get the generated arrays, never the code that explains them
        grader_files.append(GENERATORS_FILE)
        shutil.copyfile(generators_path, directory / GENERATORS_FILE)
        if generate := runpy.run_path(str(generators_path))["STUDENT_DATA"].get(master_path.stem):
            files.append(f"data/{master_path.stem}.npz")
            (directory / "data").mkdir()
            np.savez_compressed(directory / files[-1], **generate(seed))
    return {"files": files, "autograder_files": grader_files}


def _build_assignment(master_path: Path, constants: dict, work_directory: Path, course: Path) -> dict:
    """Add one assignment to the directory `course`, and return its manifest entry."""
    import nbformat
    from otter.assign import main as otter_assign

    name, otter_output = master_path.stem, work_directory / "output"
    work_directory.mkdir(parents=True)
    config = _OTTER_CONFIG | _stage_support_files(master_path, constants["COURSE_SEED"], work_directory)
    master = _read_master(master_path, constants)
    _zero_visible_test_points(master)
    master.cells.insert(0, nbformat.v4.new_raw_cell(f"# ASSIGNMENT CONFIG\n{json.dumps(config)}"))
    nbformat.write(master, work_directory / f"{name}.ipynb")
    otter_assign(str(work_directory / f"{name}.ipynb"), str(otter_output), no_pdfs=True, no_run_tests=True)

    student_copy = _finalize_student_copy(otter_output / "student" / f"{name}.ipynb")
    for path in [otter_output / "student" / f"{name}.ipynb", *otter_output.glob("student/tests/*")]:
        if str(constants["HIDDEN_SEED"]) in path.read_text(encoding="utf-8"):
            raise ValueError(f"HIDDEN_SEED is used outside a hidden test, in {path.name}")
        if (course / "student" / "tests" / path.name).exists():
            raise ValueError(f"another assignment has a question called {path.stem}")
    shutil.copytree(otter_output / "student", course / "student", dirs_exist_ok=True)
    for bundle in otter_output.glob("autograder/*.zip"):
        bundle.rename(course / "gradescope" / f"{name}.zip")
    shutil.copytree(otter_output / "autograder", course / "autograder" / name)
    return _make_manifest_entry(master, student_copy)


def assign(
    out: str | Path,
    seed: int = 0,
    masters: str | Path | None = None,
    *,
    names: Sequence[str] = (),
    timeout: int = manifest.DEFAULT_TIMEOUT,
    hidden_seed: int | None = None,
) -> None:
    """Write `out`/student to hand out, `out`/autograder for `grade`, and `out`/gradescope to upload.

    `names` selects assignments (default: all). `seed` sets the students' data. The hidden tests use
    `hidden_seed`, which is random by default and is stored only with the graders.
    """
    manifest.require_teach_extra()
    seed = int(check_number(seed, "seed", 0, 2**32 - 1, integer=True))
    check_number(timeout, "timeout", 1, 86_400, integer=True)
    if hidden_seed is None:
        hidden_seed = 2**62 + secrets.randbits(62)
    check_number(hidden_seed, "hidden_seed", 2**32, integer=True)  # no student seed is this large
    out, masters = Path(out), Path(masters or get_course_root() / "instructor")
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise KitError(f"{out} is not empty: choose a new or empty directory.")
    paths = {p.stem: p for p in sorted(masters.glob("[!.]*.py")) if p.name not in manifest.SUPPORT_FILES}
    if not paths or not (masters / COURSEWORK_FILE).is_file():
        raise KitError(
            f"{masters} must hold {COURSEWORK_FILE} and a master: start from a copy of instructor/."
        )
    paths = {name: paths[check_name(name, paths, "assignment")] for name in names or paths}
    constants = {
        "COURSE_SEED": seed,
        "HIDDEN_SEED": hidden_seed,
        "STEP_TIMEOUT": timeout,
        "TOTAL_TIMEOUT": timeout * manifest.TOTAL_TIMEOUT_FACTOR,
    }

    with tempfile.TemporaryDirectory() as temporary:  # an invalid master leaves no partial output
        work_directory, course = Path(temporary).resolve() / "work", Path(temporary) / "course"
        (course / "gradescope").mkdir(parents=True)
        entries = {}
        for name, path in paths.items():
            try:
                entries[name] = _build_assignment(path, constants, work_directory / name, course)
            except OSError:
                raise
            except Exception as error:  # otter raises many exception types for an invalid master
                raise KitError(f"Cannot build {path}: {error}.") from error
        header = {"format": manifest.FORMAT, "seed": seed, "hidden_seed": hidden_seed, "timeout": timeout}
        text = json.dumps(header | {"assignments": entries}, indent=1)
        (course / manifest.MANIFEST_PATH).write_text(text, encoding="utf-8")
        shutil.copytree(course, out, dirs_exist_ok=True)
