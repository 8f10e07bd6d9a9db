import numpy as np
import pandas as pd
import pytest
from exercises import check_exercise
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from vgcnkit.widgets import check_answer


def double_blank(x):
    factor = ...
    return x * factor


def double_in_place(x):
    x[..., :] *= 2
    return x


@pytest.mark.parametrize(
    ("answer", "expected"),
    [
        (0.1 + 0.2, 0.3),
        ([[1, 0], [0, 1]], sparse.eye(2)),
        (pd.Series(["a", "b"]), ["a", "b"]),
        (np.str_("a"), "a"),
        ((np.ones(2), "a"), (np.ones(2), "a")),
        ({"a": 0.1 + 0.2}, {"a": 0.3}),
        ({1, 2}, {2, 1}),
        (np.nan, np.nan),
        (4, lambda value: value % 2 == 0),
    ],
)
def test_equivalent_answer_is_correct(answer, expected):
    assert check_answer(answer, expected).status == "correct"


@pytest.mark.parametrize(
    ("answer", "expected", "message"),
    [
        (1_000_001, 1_000_000, "The value is 1000001; expected 1000000."),
        (np.ones(2), np.ones((2, 1)), "The shape is (2,); expected (2, 1)."),
        ([1.0, np.nan], [1.0, 2.0], "1 of 2 values differ. The value at [1] is nan; expected 2."),
        ((1, "b"), (1, "a"), "Item 1: The value is 'b'; expected 'a'."),
        ((1,), (1, 2), "The length is 1; expected 2."),
        (None, 3, "The value is None; expected 3."),
        (3, lambda value: value % 2 == 0, "The answer does not meet the condition."),
    ],
)
def test_incorrect_answer_names_difference(answer, expected, message):
    feedback = check_answer(answer, expected, hint="Count.")
    assert (feedback.status, feedback.message, feedback.hint) == ("incorrect", message, "Count.")


@pytest.mark.parametrize(
    ("function", "status", "message"),
    [
        (double_blank, "not attempted", "Replace"),
        (double_in_place, "correct", ""),
        (lambda x: None, "incorrect", "returned None"),
        (lambda x: x.missing, "incorrect", "raised AttributeError"),
        (lambda x: x + 1, "incorrect", "Test input 2 of 2"),
    ],
)
def test_function_is_checked_on_copies_of_inputs(function, status, message):
    inputs = [(np.array([1]),), (np.array([2]),)]
    feedback = check_answer(function, lambda x: 2 * x, inputs=inputs)
    assert feedback.status == status and message in feedback.message
    assert inputs[0][0] == 1


@given(st.lists(st.floats(-100, 100), min_size=1), st.data())
def test_any_changed_or_blank_element_is_detected(values, data):
    answer, index = values.copy(), data.draw(st.integers(0, len(values) - 1))
    answer[index] += 0.01
    assert f"at [{index}]" in check_answer(answer, values).message
    answer[index] = ...
    assert check_answer(answer, values).status == "not attempted"


def test_answer_text_is_escaped():
    assert "<b>" not in check_answer("<b>", "a")._repr_markdown_()


@pytest.mark.parametrize(
    ("blank", "solution", "message"), [(..., "x = 3", "solution"), (4, "x = 4", "blank")]
)
def test_exercise_check_rejects_faulty_cell(blank, solution, message):
    with pytest.raises(AssertionError, match=f"The {message}"):
        check_exercise({"x": blank, "check_answer": check_answer}, "check_answer(x, 4)", solution)
