"""Find a lesson's fill-in cells, and build the cells that check a notebook from inside its kernel."""

import ast
import re
from pathlib import Path

SOLUTION_PATTERN = re.compile(r"<summary>Solution</summary>.*?```python\n(.*?)```", re.S)


def is_fill_in_cell(cell):
    return cell.cell_type == "code" and re.search(r"\bcheck_answer\(", cell.source) is not None


def find_solution(cells, index):
    """Return the code folded in the Markdown cell after `cells[index]`, or None."""
    match = index + 1 < len(cells) and SOLUTION_PATTERN.search(cells[index + 1].source)
    return match[1] if match else None


def check_exercise(namespace, source, solution):
    """Assert that the last statement of `source` reports a blank answer, and then accepts `solution`."""
    assert solution, "A fill-in cell must be followed by a Markdown cell with its folded Solution."
    check, namespace = ast.unparse(ast.parse(source).body[-1]), dict(namespace)
    feedback = eval(check, namespace)
    assert feedback.status == "not attempted", f"The blank cell gives {feedback}."
    exec(solution, namespace)
    feedback = eval(check, namespace)
    assert feedback.status == "correct", f"The solution gives {feedback}."


def format_kernel_import(module):
    """Return an expression that imports a test module in a kernel, and defines no variable there."""
    return f"(__import__('sys').path.append({str(Path(__file__).parent)!r}) or __import__({module!r}))"


def format_exercise_check(cells, index):
    arguments = f"globals(), {cells[index].source!r}, {find_solution(cells, index)!r}"
    return f"{format_kernel_import('exercises')}.check_exercise({arguments})"


CONTROLS_CHECK = f"print({format_kernel_import('controls')}.check_controls().to_string(index=False))"
