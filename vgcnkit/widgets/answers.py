"""Immediate feedback on the lessons' fill-in cells."""

import ast
import copy
import inspect
import reprlib
import textwrap
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from scipy import sparse

from vgcnkit.figures.formatting import format_markdown


@dataclass(frozen=True)
class Feedback:
    """The result of `check_answer`. A notebook displays it as one sentence."""

    status: Literal["not attempted", "correct", "incorrect"]
    message: str = ""
    hint: str = ""  # Markdown

    def _repr_markdown_(self) -> str:
        text = format_markdown(
            "**{status}.** {message}", status=self.status.capitalize(), message=self.message
        )
        return f"{text.data}\n\n*Hint:* {self.hint}" if self.hint else text.data


def _has_placeholder(answer: Any) -> bool:
    """Return whether a value, or a function's source, still contains `...` other than as an array index."""
    if isinstance(answer, Mapping):
        return any(map(_has_placeholder, answer.values()))
    if isinstance(answer, list | tuple | set):
        return any(map(_has_placeholder, answer))
    if not inspect.isfunction(answer):
        return answer is ...
    try:
        nodes = list(ast.walk(ast.parse(textwrap.dedent(inspect.getsource(answer)))))
    except OSError, SyntaxError:  # defined by exec, or a lambda inside a longer statement
        return False
    indices = {child for node in nodes if isinstance(node, ast.Subscript) for child in ast.walk(node.slice)}
    return any(isinstance(node, ast.Constant) and node.value is ... and node not in indices for node in nodes)


def _convert_to_array(value: Any) -> np.ndarray | None:
    """Return `value` as a numeric array, or None if it is not one."""
    try:
        array = value.toarray() if sparse.issparse(value) else np.asarray(value)
    except ValueError:  # rows of unequal length
        return None
    return array if array.dtype.kind in "biuf" else None


def _compare_arrays(actual: np.ndarray, expected: np.ndarray, tolerance: float) -> str:
    if actual.shape != expected.shape:
        return f"The shape is {actual.shape}; expected {expected.shape}."
    is_exact = expected.dtype.kind != "f"
    is_equal = actual == expected if is_exact else np.isclose(actual, expected, tolerance, tolerance, True)
    if is_equal.all():
        return ""
    index = tuple(np.argwhere(~is_equal)[0].tolist())
    values = f"is {actual[index].item():.7g}; expected {expected[index].item():.7g}."
    if not index:
        return f"The value {values}"
    return f"{np.sum(~is_equal)} of {is_equal.size} values differ. The value at {list(index)} {values}"


def _describe_difference(actual: Any, expected: Any, tolerance: float) -> str:
    """Return the first difference between two values, or "" if there is none."""
    # The members of a tuple are separate results, each with its own shape and type.
    expected_array = None if isinstance(expected, tuple) else _convert_to_array(expected)
    actual_array = _convert_to_array(actual)
    if expected_array is not None and actual_array is not None:
        return _compare_arrays(actual_array, expected_array, tolerance)
    actual, expected = (value.tolist() if hasattr(value, "tolist") else value for value in (actual, expected))
    if isinstance(expected, list | tuple) and isinstance(actual, list | tuple):
        if len(actual) != len(expected):
            return f"The length is {len(actual)}; expected {len(expected)}."
        actual, expected = dict(enumerate(actual)), dict(enumerate(expected))
    if isinstance(expected, Mapping) and isinstance(actual, Mapping) and actual.keys() == expected.keys():
        for key in expected:
            if difference := _describe_difference(actual[key], expected[key], tolerance):
                return f"Item {key!r}: {difference}"
        return ""
    if type(actual) is type(expected) and np.array_equal(actual, expected):
        return ""
    return f"The value is {reprlib.repr(actual)}; expected {reprlib.repr(expected)}."


def _check_function(function: Callable, expected: Any, inputs: Sequence[tuple], tolerance: float) -> Any:
    """Return the first difference over `inputs`, "" if there is none, or `...` if `function` returns it."""
    results = (
        [expected(*copy.deepcopy(arguments)) for arguments in inputs] if callable(expected) else expected
    )
    for number, (arguments, result) in enumerate(zip(inputs, results, strict=True), 1):
        prefix = f"Test input {number} of {len(inputs)}:"
        try:
            actual = function(*copy.deepcopy(arguments))  # the function may modify its arguments
        except Exception as error:
            return f"{prefix} your function raised {type(error).__name__}: {error}"
        if _has_placeholder(actual):
            return ...
        if actual is None and result is not None:
            return f"{prefix} your function returned None. Does it have a return statement?"
        if difference := _describe_difference(actual, result, tolerance):
            return f"{prefix} {difference}"
    return ""


def _check_condition(answer: Any, condition: Callable) -> str:
    try:
        return "" if condition(answer) else "The answer does not meet the condition."
    except Exception as error:
        return f"Checking the answer raised {type(error).__name__}: {error}"


def check_answer(
    answer: Any, expected: Any, *, inputs: Sequence[tuple] = (), hint: str = "", tolerance: float = 1e-5
) -> Feedback:
    """Compare a student's `answer` with `expected`. A blank or wrong answer raises no exception.

    With `inputs`, a list of argument tuples, `answer` is a function, and `expected` is a reference function
    or the list of results. Without them, `expected` is a value, or a function that returns whether `answer`
    is acceptable. `tolerance` is absolute and relative, and applies where `expected` is floating-point.
    """
    difference: Any
    if _has_placeholder(answer):
        difference = ...
    elif inputs:
        difference = _check_function(answer, expected, inputs, tolerance)
    elif callable(expected):
        difference = _check_condition(answer, expected)
    else:
        difference = _describe_difference(answer, expected, tolerance)
    if difference is ...:
        return Feedback("not attempted", "Replace each ... and run the cell again.")
    return Feedback("incorrect", difference, hint) if difference else Feedback("correct")
