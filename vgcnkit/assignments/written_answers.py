"""Find a submission's written answers, even if their cells were edited, split, merged or moved."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher

from vgcnkit.assignments.manifest import Assignment
from vgcnkit.assignments.submissions import Cell

_PLACEHOLDER = "_Type your answer here, replacing this text._"
_OTTER_MARKER = re.compile(r"<!-- (?:BEGIN|END) QUESTION -->")


def _split_lines(source: str) -> list[str]:
    return _OTTER_MARKER.sub("", source).replace(_PLACEHOLDER, "").strip("\n").split("\n")


def _count_word_characters(lines: list[str]) -> int:
    return len(re.findall(r"\w", "".join(lines)))


def _match_handout_lines(cell_lines: list[list[str]], handout_cells: list[str]) -> dict[tuple[int, int], int]:
    """Map (cell index, line index) of each handed-out line to the index of its handout cell."""
    cell_lines = [[line.strip() for line in lines] for lines in cell_lines]
    line_sets = [set(lines) for lines in cell_lines]
    origins: dict[tuple[int, int], int] = {}
    for handout_index, source in enumerate(handout_cells):
        expected = [line.strip() for line in _split_lines(source)]
        if not (character_count := _count_word_characters(expected)):
            continue
        matches = [(i, range(len(lines))) for i, lines in enumerate(cell_lines) if lines == expected]
        if not matches:  # the cell was edited, split, merged or deleted
            for index, lines in enumerate(cell_lines):
                shared_lines = [line for line in expected if line in line_sets[index]]
                if (
                    expected[0] not in shared_lines
                    and _count_word_characters(shared_lines) < character_count / 4
                ):
                    continue  # an answer may quote a line of the prompt
                for start, _, size in SequenceMatcher(
                    None, lines, expected, autojunk=False
                ).get_matching_blocks():
                    if _count_word_characters(lines[start : start + size]) >= min(8, character_count):
                        matches.append((index, range(start, start + size)))
        origins |= {(index, line): handout_index for index, line_range in matches for line in line_range}
    return origins


def _find_student_text(cells: list[Cell], handout_cells: list[str]) -> Iterator[tuple[int, Cell]]:
    """Yield each run of lines that the student wrote, with the index of the handout cell before it."""
    cell_lines = [_split_lines(cell.source) for cell in cells]
    origins, previous_index = _match_handout_lines(cell_lines, handout_cells), -1
    for cell_index, (cell, lines) in enumerate(zip(cells, cell_lines, strict=True)):
        student_lines: list[str] = []
        for line_index, line in enumerate([*lines, None]):
            origin = origins.get((cell_index, line_index))
            if line is not None and origin is None:
                student_lines.append(line)
                continue
            if (text := "\n".join(student_lines).strip("\n")).strip():
                yield previous_index, cell._replace(source=text)
            student_lines, previous_index = [], previous_index if origin is None else origin


def extract_written_answers(cells: list[Cell], assignment: Assignment) -> tuple[dict[str, str], list[str]]:
    """Return each written question's answer verbatim, and the questions whose answer was outside its cell.

    An answer is the handout's answer cell, wherever it now is, and all else that the student wrote between the
    prompt and the next handed-out cell. If that has no prose, the student's other prose is used.
    """
    handout = assignment.handout_cells
    prompt_indices = {
        question: next(index for index, source in enumerate(handout) if entry.prompt in source)
        for question, entry in assignment.written_questions.items()
    }
    questions_by_prompt = {index: question for question, index in prompt_indices.items()}
    questions_by_cell_id = {f"cell-{index + 1}": question for question, index in prompt_indices.items()}
    student_text = [
        (questions_by_cell_id.get(cell.id) or questions_by_prompt.get(previous_index), cell)
        for previous_index, cell in _find_student_text(cells, handout)
    ]
    answers, misplaced_questions = {}, []
    for question in prompt_indices:
        parts = [cell for owner, cell in student_text if owner == question]
        if all(cell.type == "code" for cell in parts):
            other_prose = [cell for owner, cell in student_text if owner is None and cell.type != "code"]
            misplaced_questions += [question] if other_prose else []
            parts = other_prose + parts
        answers[question] = "\n\n".join(cell.source for cell in parts)
    return answers, misplaced_questions
