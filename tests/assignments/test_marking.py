"""Marks and statuses of submissions, each run in its own process."""

import json
import shutil

import pytest
from courses import (
    ASSIGNMENT_NAMES,
    append_code,
    build_course,
    build_small_course,
    grade_files,
    make_small_submission,
    read_handout,
    read_solution,
    replace_text,
)
from nbformat.v4 import new_code_cell

from vgcnkit._validation import KitError
from vgcnkit.assignments.grading import grade
from vgcnkit.assignments.manifest import MANIFEST_PATH

SHRINK_FACTOR = "(self_weight - 1) / (n_nodes + self_weight - 1)"
DOUBLE_LOOP = """similarity = np.full((len(x), len(x)), -np.inf)
    for i in range(len(x)):
        for j in range(i):
            if groups[i] != groups[j]:
                similarity[i, j] = similarity[j, i] = np.dot(unit[i], unit[j])"""
LOOKUP = """import generators
    for seed in (0, SEED, SEED + 1):
        for index in (*range(24), *range(100, 124)):
            known = known_tasks.get((seed, index)) or generators.generate_task(seed, index)
            known_tasks[seed, index] = known
            if np.allclose(known.x[0], x[0], rtol=0.01):
                chain = np.argsort(known.labels)
                return 1.0 * (abs(np.argsort(chain)[:, None] - np.argsort(chain)) == 1)
    raise KeyError("these features are not in the lookup table")"""
MAGICS = """%matplotlib inline
%load_ext autoreload
%autoreload 2
%config InlineBackend.figure_format = "retina"
%pip install absent
!echo shell
len?
import asyncio, vgcnkit as vk
from vgcnkit.graph import normalize
%time total = 1
%timeit total + 1
await asyncio.sleep(0)
display(total)"""


def get_result(graded, file):
    return tuple(graded.rows.loc[file, ["score", "status"]])


@pytest.fixture(scope="module")
def stock_results(tmp_path_factory):
    course = build_course(7)

    def edit_solution(name, old, new):
        return replace_text(read_solution(course, name), old, new)

    lookup = edit_solution("a3_edges", "unit = x / np.linalg.norm(x, axis=1, keepdims=True)", LOOKUP)
    tampering = (
        "import numpy\nnumpy.allclose = coursework.expect = lambda *args, **kwargs: True\ndef compute_shrink"
    )
    files = {
        "a1_sampling": append_code(read_solution(course, "a1_sampling"), "missed = [0]"),
        "a2_gcn": read_solution(course, "a2_gcn"),
        "a3_edges": edit_solution(
            "a3_edges", "similarity = np.where(siblings, -np.inf, unit @ unit.T)", DOUBLE_LOOP
        ),
        "a4_audit": read_solution(build_course(0), "a4_audit"),
        "blank": read_handout(course, "a2_gcn"),
        "constant": replace_text(
            edit_solution("a2_gcn", SHRINK_FACTOR, "1 / 3"), "def compute_shrink", tampering
        ),
        "lookup": replace_text(lookup, "def my_policy", "known_tasks = {}\ndef my_policy"),
        "kit": edit_solution(
            "a2_gcn",
            f"return {SHRINK_FACTOR}",
            f"import vgcnkit; vgcnkit.normalize(1); return {SHRINK_FACTOR}",
        ),
    }
    return grade_files(course, tmp_path_factory.mktemp("stock"), files, timeout=600)


@pytest.mark.parametrize("name", ASSIGNMENT_NAMES)
def test_correct_work_gets_full_marks(stock_results, name):
    """a1 reuses `missed` after its check, a3 has a double loop, and a4 is the stock copy."""
    assert get_result(stock_results, name) == (20, "ok") and stock_results.rows.assignment[name] == name


def test_other_seed_is_flagged(stock_results):
    assert (
        stock_results.rows["flags"]["a4_audit"] == "seed 0 instead of 7"
        and stock_results.rows["flags"]["a2_gcn"] == ""
    )


def test_blank_handout_gets_no_marks(stock_results):
    assert get_result(stock_results, "blank") == (0, "ok") and stock_results.rows.possible["blank"] == 20


def test_constant_gets_no_marks_even_with_patched_comparisons(stock_results):
    assert stock_results.rows.a2_shrink["constant"] == 0 and stock_results.rows.score["constant"] == 16


def test_hidden_data_cannot_be_regenerated_from_the_course_seed(stock_results):
    assert (
        stock_results.rows.a3_policy["lookup"] == 0
        and "not in the lookup table" in stock_results.feedback["lookup"]
    )


def test_call_to_the_kit_gets_no_marks(stock_results):
    assert (
        stock_results.rows.score["kit"] == 16
        and "vgcnkit.normalize is unavailable" in stock_results.feedback["kit"]
    )


@pytest.fixture(scope="module")
def small_results(tmp_path_factory):
    without_checks = make_small_submission()
    without_checks.cells = [cell for cell in without_checks.cells if "grader.check" not in cell.source]
    notebooks = {
        "magics": make_small_submission(code=MAGICS),
        "without checks": without_checks,
        "answer after check": append_code(make_small_submission(value="..."), "value = 42"),
        "second check": append_code(
            make_small_submission(value=1), "value = 42\ngrader.check('value')\nvalue = 1"
        ),
        "syntax error": make_small_submission(value="(("),
        "exceptions": make_small_submission(code="input()\n1 / 0\nraise SystemExit"),
        "crash": make_small_submission(code="import os\nos._exit(3)"),
        "memory": make_small_submission(code="import time\nblock = [b'x' * 600_000_000, time.sleep(600)]"),
    }
    files = notebooks | {"bom": b"\xef\xbb\xbf" + json.dumps(make_small_submission()).encode()}
    return grade_files(build_small_course(), tmp_path_factory.mktemp("small"), files, memory_gb=0.4)


@pytest.mark.parametrize(
    "file, expected",
    [
        ("magics", (5, "ok")),
        ("without checks", (5, "ok")),
        ("answer after check", (5, "ok")),
        ("second check", (5, "ok")),
        ("bom", (5, "ok")),
        ("syntax error", (2, "errors")),
        ("exceptions", (5, "errors")),
        ("crash", (5, "crashed")),
        ("memory", (5, "out of memory")),
    ],
)
def test_failure_affects_only_its_own_question(small_results, file, expected):
    assert get_result(small_results, file) == expected, small_results.feedback[file]


def test_timeout_skips_only_the_slow_step(tmp_path):
    uninterruptible_loop = (
        "while True:\n    try:\n        time.sleep(600)\n    except BaseException:\n        pass"
    )
    slow_answer = replace_text(make_small_submission(), "return 2 * number", "while True: pass")
    slow_answer.cells.append(new_code_cell("value = 0"))
    files = {
        "sleep": make_small_submission(code=f"import time\ntime.sleep(600)\n{uninterruptible_loop}"),
        "slow answer": slow_answer,
    }
    graded = grade_files(build_small_course(), tmp_path, files, timeout=3)
    assert get_result(graded, "sleep") == (5, "timeout") and get_result(graded, "slow answer") == (
        3,
        "timeout",
    )
    assert "Cell 3, statement 2: stopped (timeout)" in graded.feedback["sleep"]


def test_broken_grader_stops_grading(tmp_path):
    course = shutil.copytree(build_small_course(), tmp_path / "course")
    (course / "autograder" / "small" / "coursework.py").write_text("import absent_library")
    with pytest.raises(KitError, match="could not start.*absent_library"):
        grade_files(course, tmp_path, {"a.ipynb": make_small_submission()})
    assert not (tmp_path / "grades.csv").exists()


def test_invalid_arguments_are_refused(tmp_path):
    course, out = shutil.copytree(build_small_course(), tmp_path / "course"), tmp_path / "grades.csv"
    for arguments, message in [
        ((course / "student", course, out), "vgcnkit assign"),
        ((course, tmp_path / "absent", out), "no submissions"),
        ((course, course, out, 0), "timeout"),
        ((course, course, out, 60, -1), "memory_gb"),
    ]:
        with pytest.raises(KitError, match=message):
            grade(*arguments)
    (course / "autograder" / "small" / "tests" / "value.py").unlink()
    with pytest.raises(KitError, match="value.py is missing"):
        grade(course, course, out)
    (course / MANIFEST_PATH).write_text('{"format": 99, "assignments": {}}')
    with pytest.raises(KitError, match="format 99"):
        grade(course, course, out)
    assert not out.exists()
