"""Checks that need no execution. nbval runs the notebooks: see conftest.py in the root."""

import ast
import re
from pathlib import Path

import jupytext
import nbformat
import pytest
from exercises import find_solution, is_fill_in_cell

NOTEBOOK_DIRECTORY = Path(__file__).parents[1] / "notebooks"
NAMES = sorted(
    {path.stem for pattern in ["*.ipynb", "text/*.py"] for path in NOTEBOOK_DIRECTORY.glob(pattern)}
)
each_notebook = pytest.mark.parametrize("name", NAMES)
each_lesson = pytest.mark.parametrize("name", [name for name in NAMES if name[:2].isdigit()])
MACHINE_PATH = re.compile(
    r"(?<![\w.:/<])/(home|root|Users|tmp|var|work|opt|usr|mnt)/|\b[A-Z]:\\|site-packages"
)
MIN_WORDS, MAX_WORDS = 1100, 2750
MAX_CELL_LINES = 25


def read_notebook(name):
    return nbformat.read(NOTEBOOK_DIRECTORY / f"{name}.ipynb", as_version=4)


def read_text_notebook(name):
    return jupytext.read(NOTEBOOK_DIRECTORY / "text" / f"{name}.py", fmt="py:percent")


def get_code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def get_tags(cell):
    return cell.metadata.get("tags", [])


def read_prose(name):
    return "\n".join(cell.source for cell in read_text_notebook(name).cells if cell.cell_type == "markdown")


def read_code(name):
    return "\n".join(cell.source for cell in get_code_cells(read_text_notebook(name)))


def read_section(name, heading):
    match = re.search(rf"^## {heading}$(.*?)(?=^## |\Z)", read_prose(name), re.M | re.S)
    assert match, f"The section '## {heading}' is missing."
    return match[1]


@each_notebook
def test_stored_notebook_matches_its_text(name):
    stored, text = (
        [(cell.cell_type, cell.source, get_tags(cell)) for cell in notebook.cells]
        for notebook in (read_notebook(name), read_text_notebook(name))
    )
    assert stored == text, f"run: python tools/refresh_notebooks.py {name}"


@each_notebook
def test_stored_notebook_is_small_and_has_no_widget_state(name):
    notebook = read_notebook(name)
    nbformat.validate(notebook)
    assert (NOTEBOOK_DIRECTORY / f"{name}.ipynb").stat().st_size < 1_000_000
    assert notebook.metadata.kernelspec.name == "python3"
    assert "widgets" not in notebook.metadata


@each_notebook
def test_stored_outputs_are_clean(name):
    for output in (output for cell in get_code_cells(read_notebook(name)) for output in cell.outputs):
        assert output.output_type != "error" and output.get("name") != "stderr", output
        data = output.get("data") or {"text/plain": output.text}
        assert not re.search("widget|plotly", " ".join(data)), "a static page cannot show this output"
        for text in (text for mime_type, text in data.items() if mime_type.startswith("text/")):
            assert not MACHINE_PATH.search(text), text
            assert not re.search("vk-snapshot|<progress", text), "saved from JupyterLab: refresh the notebook"
        if list(data) == ["text/plain"]:
            assert not re.search(r" at 0x|<Axes|<Figure|^Text\(|Box\(children", data["text/plain"])


@each_lesson
def test_stored_lesson_was_executed_in_order(name):
    cells = get_code_cells(read_notebook(name))
    assert [cell.execution_count for cell in cells] == list(range(1, len(cells) + 1))
    assert any("nbval-check-output" in get_tags(cell) and cell.outputs for cell in cells)


@each_lesson
def test_stored_panels_have_still_pictures(name):
    cells = [cell for cell in get_code_cells(read_notebook(name)) if re.search(r"\bexplore\(", cell.source)]
    assert cells
    for cell in cells:
        assert len(cell.outputs) > 1, cell.source  # more than the caption


@each_notebook
def test_parameters_come_first_and_are_checked(name):
    first, second, *rest = get_code_cells(read_text_notebook(name))
    assert "parameters" in get_tags(first)
    assert not any("parameters" in get_tags(cell) for cell in [second, *rest])
    assert {"dataset", "n_frames", "seed", "output_dir"} <= set(re.findall(r"^\w+", first.source, re.M))
    assert "vk.check_parameters(globals())" in second.source


@each_lesson
def test_lesson_uses_the_course_dataset(name):
    assert re.search(r'^dataset: str = ""', read_code(name), re.M)


@each_lesson
def test_word_count_is_in_range(name):
    unfolded_prose = re.sub(r"<details>.*?</details>|```.*?```|\$\$.*?\$\$", "", read_prose(name), flags=re.S)
    word_count = sum(bool(re.search(r"\w", token)) for token in unfolded_prose.split())
    assert MIN_WORDS <= word_count <= MAX_WORDS


@each_lesson
def test_cells_are_short(name):
    cells = get_code_cells(read_text_notebook(name))[1:]
    assert [cell.source for cell in cells if len(cell.source.splitlines()) > MAX_CELL_LINES] == []


@each_lesson
def test_lesson_has_two_fill_in_cells(name):
    cells = read_text_notebook(name).cells
    indices = [index for index, cell in enumerate(cells) if is_fill_in_cell(cell)]
    assert len(indices) >= 2
    for index in indices:
        source = cells[index].source
        check = ast.unparse(ast.parse(source).body[-1])
        assert check.startswith("check_answer(") and source.count("check_answer(") == 1, source
        assert "hint=" in check and "..." in source, source
        assert find_solution(cells, index), source


@each_lesson
def test_lesson_has_a_diagram(name):
    assert re.search(r"!\[[^\]]+\]\(|<img ", read_prose(name)) or re.search(
        r"diagram\w*[.(]", read_code(name)
    )


@each_lesson
def test_self_check_questions_have_one_correct_option(name):
    questions = re.split(r"^\*\*\d+\.\*\*", read_section(name, "Self-check"), flags=re.M)[1:]
    assert len(questions) >= 2
    for question in questions:
        verdicts = re.findall(r"</summary>\s*\*\*(Correct|Incorrect)\.\*\* \S", question)
        assert len(verdicts) == question.count("<details>") >= 3, question
        assert verdicts.count("Correct") == 1, question


@each_lesson
def test_exercises_have_folded_answers(name):
    exercises = read_section(name, "Exercises")
    assert 3 <= exercises.count("<details>") == exercises.count("</details>") <= 5


@each_lesson
def test_lesson_has_readings(name):
    assert 2 <= len(re.findall(r"^- ", read_section(name, "Further reading"), re.M)) <= 3


@each_lesson
def test_relative_links_exist(name):
    for target in re.findall(r'(?:\]\(|src=")(?!https?:|#)([^)#\s"]+)', read_prose(name)):
        assert (NOTEBOOK_DIRECTORY / target).exists(), target


@each_lesson
def test_lesson_uses_only_public_names(name):
    names = set()
    for node in ast.walk(ast.parse(read_code(name))):
        match node:
            case ast.Attribute(attr=path) | ast.alias(name=path) | ast.ImportFrom(module=str(path)):
                names.update(path.split("."))
    assert [name for name in names if name.startswith("_") and not name.endswith("__")] == []


@each_lesson
def test_lesson_does_not_memoize(name):
    """A memoized function returns old results after a parameter that it reads has changed."""
    assert not re.search(r"@(functools\.)?cache\b|\blru_cache\b|functools import.*\bcache\b", read_code(name))
