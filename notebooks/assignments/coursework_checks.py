"""Runs a question's tests on the answers in a notebook. The visible checks and the grader both use it.

This file is copied next to the notebooks and into the sandbox, so it must not import vgcnkit.
"""

import ast
import dis
import inspect
import traceback
from collections.abc import Callable, Iterable
from typing import Any

FORBIDDEN_PACKAGES = ("vgcnkit", "spektral")  # an answer may not call these


def load_tests(source: str) -> list[Callable]:
    """Return the functions of an otter-grader test file, without importing otter."""
    definitions = [node for node in ast.parse(source).body if isinstance(node, ast.FunctionDef)]
    for definition in definitions:
        definition.decorator_list = []
    namespace: dict[str, Any] = {}
    exec(compile(ast.Module([*definitions], []), "<tests>", "exec"), namespace)
    return [namespace[definition.name] for definition in definitions]


def is_placeholder(answer: Any) -> bool:
    """Return whether `answer` is undefined, `...`, or a function whose body is `...`."""
    if not inspect.isfunction(answer):
        return answer is None or answer is ...
    return all(
        instruction.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or ("CONST" in instruction.opname and is_placeholder(instruction.argval))
        for instruction in dis.get_instructions(answer)
    )


def describe_missing_answers(names: Iterable[str], namespace: dict) -> str:
    """Return a message that lists the `names` that are still placeholders, or "" if there are none."""
    missing_names = [name for name in names if is_placeholder(namespace.get(name))]
    if not missing_names:
        return ""
    return f"Waiting for {' and '.join(missing_names)}: replace the ... with your answer and run its cell."


def get_answer_names(test: Callable) -> list[str]:
    """Return the notebook variables that `test` takes as parameters."""
    return list(inspect.signature(test).parameters)


def format_error(error: BaseException) -> str:
    """Return an assertion's message, or any other error with its type and the function that raised it."""
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename != __file__]
    functions = [frame.name for frame in frames if frame.name != "<module>"]
    return f"{type(error).__name__}{f' in {functions[-1]}' if functions else ''}: {error}"


def run_test(test: Callable, namespace: dict) -> str:
    """Run `test` on the answers in `namespace`. Return a hint, or "" if it passes."""
    names = get_answer_names(test)
    if message := describe_missing_answers(names, namespace):
        return message
    try:
        test(*(namespace[name] for name in names))
    except (Exception, SystemExit) as error:
        return format_error(error)
    return ""
