"""What `assign` hands out, keeps back and refuses."""

import json
import re
import shutil
import subprocess
import sys
import zipfile

import nbformat
import numpy as np
import pytest
from courses import ASSIGNMENT_NAMES, MASTERS, append_code, build_course, read_solution, replace_text

from vgcnkit._io.course import get_course_root
from vgcnkit._runs.cli import main
from vgcnkit._validation import KitError
from vgcnkit.assignments import assign
from vgcnkit.assignments.manifest import MANIFEST_PATH, load_course


def read_text_files(directory):
    paths = [path.relative_to(directory) for path in directory.rglob("*.*") if path.suffix != ".npz"]
    paths = [
        path
        for path in paths
        if not {"__pycache__", ".ipynb_checkpoints", "capstone_method.py"} & set(path.parts)
    ]
    return {path.as_posix(): (directory / path).read_text(encoding="utf-8") for path in paths}


def test_committed_copies_match_the_masters():
    committed, built = get_course_root() / "notebooks" / "assignments", build_course(0) / "student"
    assert read_text_files(committed) == read_text_files(built), "Refresh them: see docs/teaching.md."
    for name in ASSIGNMENT_NAMES:
        actual, expected = (
            dict(np.load(directory / "data" / f"{name}.npz")) for directory in (committed, built)
        )
        assert actual.keys() == expected.keys()
        for key, array in expected.items():
            is_float = array.dtype.kind == "f"
            assert (
                np.allclose(actual[key], array, rtol=2e-3) if is_float else np.array_equal(actual[key], array)
            )


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_handout_contains_no_solution(name):
    master = (MASTERS / f"{name}.py").read_text(encoding="utf-8")
    handout = "\n".join(read_text_files(build_course(0) / "student").values()).replace('\\"', '"')
    blocks = re.findall(r"^ *# BEGIN SOLUTION.*?\n(.*?)# END SOLUTION", master, re.S | re.M)
    answers = re.findall(r"^# A model answer\.(.*?)# %%", master, re.S | re.M)
    assignments = re.findall(r"^(.*)  # SOLUTION$", master, re.M)
    assert blocks and answers and assignments
    lines = [line.strip("# ") for text in blocks + answers + assignments for line in text.splitlines()]
    assert [line for line in lines if len(line) > 30 and line in handout] == []
    assert not re.search("SOLUTION|HIDDEN|hidden=True|model answer|COURSE_SEED|_TIMEOUT", handout)
    assert "**Time limit:** 120 seconds" in handout


def test_handout_contains_no_generator_and_no_diagnosis():
    handout = "\n".join(read_text_files(build_course(0) / "student").values())
    assert not re.search(r"generators|flicker|\blamp|lighting|lognormal|depends on the group", handout)


def test_one_assignment_is_built_with_a_new_hidden_seed(tmp_path):
    seeds = []
    for directory in (tmp_path / "first", tmp_path / "second"):
        assert main(["assign", "a2_gcn", "--out", str(directory), "--timeout", "45"]) == 0
        seeds.append(str(json.loads((directory / MANIFEST_PATH).read_bytes())["hidden_seed"]))
    handout = read_text_files(directory / "student")
    assert [name for name in handout if name.endswith(".ipynb")] == ["a2_gcn.ipynb"]
    assert "45 seconds" in handout["a2_gcn.ipynb"] and load_course(directory).timeout == 45
    assert seeds[0] != seeds[1] and seeds[1] not in "".join(handout.values())
    assert seeds[1] in (directory / "autograder/a2_gcn/tests/a2_shrink.py").read_text()


def test_gradescope_bundle_marks_each_answer_at_its_check(tmp_path):
    bundle = build_course(0) / "gradescope" / "a2_gcn.zip"
    assert "python=3.14" in zipfile.ZipFile(bundle).read("environment.yml").decode()
    notebook = append_code(read_solution(build_course(0), "a2_gcn"), "max_accuracy = 0")
    replace_text(notebook, "(self_weight - 1) / (n_nodes + self_weight - 1)", "1 / 3")
    nbformat.write(notebook, tmp_path / "a2_gcn.ipynb")
    command = [sys.executable, "-m", "otter", "run", "-a", bundle, "-o", tmp_path, "a2_gcn.ipynb"]
    subprocess.run(command, check=True, capture_output=True, cwd=tmp_path)
    tests = [
        test for test in json.loads((tmp_path / "results.json").read_bytes())["tests"] if "score" in test
    ]
    assert sum(test["max_score"] for test in tests) == 20
    assert {test["name"]: test["score"] for test in tests if test["score"] < test["max_score"]} == {
        "a2_shrink": 0
    }


def test_assign_overwrites_nothing(tmp_path):
    (tmp_path / "mine.txt").write_text("work")
    for path in (tmp_path, tmp_path / "mine.txt"):
        with pytest.raises(KitError, match="new or empty"):
            assign(path)
    assert read_text_files(tmp_path) == {"mine.txt": "work"}


@pytest.mark.parametrize(
    "options", [{"seed": -1}, {"seed": 1.5}, {"seed": "1; import os"}, {"timeout": 0}, {"names": ["a9"]}]
)
def test_invalid_option_is_refused(tmp_path, options):
    with pytest.raises(KitError, match="seed|timeout|Unknown assignment"):
        assign(tmp_path, **options)


@pytest.mark.parametrize(
    "old, new, message",
    [
        ("", "", "another assignment"),
        ("# %% [raw]\n# # END TESTS\n", "", "un-ended"),
        ("# # Assignment 5", "# # HIDDEN_SEED", "outside a hidden test"),
    ],
)
def test_documented_master_builds_and_an_invalid_copy_is_named(tmp_path, old, new, message):
    guide = (get_course_root() / "docs" / "teaching.md").read_text(encoding="utf-8")
    master = re.search(r"```python\n(# %%.*?)```", guide, re.S)[1]
    shutil.copy(MASTERS / "coursework.py", tmp_path)
    (tmp_path / "a5_degrees.py").write_text(master)
    (tmp_path / "a6_invalid.py").write_text(master.replace(old, new, 1))
    with pytest.raises(KitError, match=f"a6_invalid.*{message}"):
        assign(tmp_path / "out", masters=tmp_path)
    assert not (tmp_path / "out").exists()
    assign(tmp_path / "out", masters=tmp_path, names=["a5_degrees"])
    assert load_course(tmp_path / "out").assignments["a5_degrees"].coded_points == {"a5_degrees": 2}
    assert "sum(axis=1)" not in read_text_files(tmp_path / "out" / "student")["a5_degrees.ipynb"]
