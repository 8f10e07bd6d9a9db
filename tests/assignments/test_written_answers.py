"""A written answer is found verbatim after edits to the cells around it."""

import pytest
from courses import PLACEHOLDER, build_course, read_handout
from hypothesis import given
from hypothesis import strategies as st

from vgcnkit.assignments.manifest import load_course
from vgcnkit.assignments.submissions import Cell
from vgcnkit.assignments.written_answers import extract_written_answers

ANSWER = (
    "=SUM(A1), «déjà vu»\n\n| rubric | marks |\n|---|---|\n| mine | 2 |\n\n    indented  \n$$\nS = J / n\n$$"
)


def make_markdown_cell(source):
    return Cell("markdown", source)


# Each edit maps (the earlier cells, the prompt, the answer cell) to the submitted cells.
EDITS = {
    "none": lambda cells, prompt, answer: [*cells, prompt, answer],
    "prompt deleted": lambda cells, prompt, answer: [*cells, answer],
    "all else deleted": lambda cells, prompt, answer: [answer],
    "heading edited": lambda cells, prompt, answer: [
        *cells,
        prompt._replace(source=prompt.source[prompt.source.index("Take any") :]),
        answer,
    ],
    "rubric deleted": lambda cells, prompt, answer: [
        *cells,
        make_markdown_cell(f"{prompt.source.partition('| rubric')[0]}{ANSWER.partition(chr(10))[0]}"),
        make_markdown_cell(ANSWER.partition("\n\n")[2]),
    ],
    "prompt split": lambda cells, prompt, answer: [
        *cells,
        *map(make_markdown_cell, prompt.source.split("\n\n")),
        answer,
    ],
    "merged with prompt": lambda cells, prompt, answer: [
        *cells,
        make_markdown_cell(f"{prompt.source}\n\n{ANSWER}"),
    ],
    "moved to the top": lambda cells, prompt, answer: [answer, *cells, prompt],
    "above the prompt": lambda cells, prompt, answer: [
        *cells,
        make_markdown_cell(ANSWER),
        prompt,
        make_markdown_cell(PLACEHOLDER),
    ],
    "placeholder kept": lambda cells, prompt, answer: [
        *cells,
        prompt,
        make_markdown_cell(f"{PLACEHOLDER}\n{ANSWER}"),
    ],
    "new cell": lambda cells, prompt, answer: [
        *cells,
        prompt,
        make_markdown_cell(PLACEHOLDER),
        make_markdown_cell(ANSWER),
    ],
    "code cell": lambda cells, prompt, answer: [*cells, prompt, answer._replace(type="code")],
    "raw cell": lambda cells, prompt, answer: [*cells, prompt, answer._replace(type="raw")],
    "prompt copied": lambda cells, prompt, answer: [prompt, *cells, prompt, answer],
    "demonstration moved below": lambda cells, prompt, answer: [*cells[:-1], prompt, cells[-1], answer],
}


def read_cells():
    return [
        Cell(cell.cell_type, cell.source, cell.id) for cell in read_handout(build_course(0), "a2_gcn").cells
    ]


def extract_answer(cells):
    answers, _ = extract_written_answers(cells, load_course(build_course(0)).assignments["a2_gcn"])
    return answers["a2_written"]


@pytest.mark.parametrize("has_ids", [True, False])
@pytest.mark.parametrize("edit", EDITS)
def test_answer_survives_edit(edit, has_ids):
    *cells, prompt, answer = read_cells()
    cells = EDITS[edit](cells, prompt, answer._replace(source=ANSWER))
    assert extract_answer(cells if has_ids else [cell._replace(id="") for cell in cells]) == ANSWER


def test_blank_answer_is_empty_and_notes_elsewhere_are_left_out():
    *cells, prompt, answer = read_cells()
    assert extract_answer([*cells, prompt, answer]) == ""
    assert (
        extract_answer(
            [
                make_markdown_cell("A note."),
                *cells,
                prompt,
                make_markdown_cell("One."),
                make_markdown_cell("Two."),
            ]
        )
        == "One.\n\nTwo."
    )


@given(st.data())
def test_answer_survives_deleting_and_shuffling_other_cells(data):
    *cells, answer = read_cells()
    kept = data.draw(st.lists(st.sampled_from(cells), max_size=12))
    assert extract_answer(data.draw(st.permutations([*kept, answer._replace(source=ANSWER)]))) == ANSWER
