"""Mark one submission: its coded questions in the sandbox, and its written answers for the instructor."""

import re
from dataclasses import dataclass, field

from vgcnkit.assignments.manifest import Assignment
from vgcnkit.assignments.submissions import Submission
from vgcnkit.assignments.supervisor import Limits, run_submission
from vgcnkit.assignments.written_answers import extract_written_answers

_SEED_ASSIGNMENT = re.compile(r"^SEED = (\d+)", re.MULTILINE)


@dataclass(frozen=True)
class TestSuite:
    sources: dict[str, str]  # by question
    points: dict[str, dict[str, float]]  # by question and test function, for the tests that carry points


@dataclass
class MarkedSubmission:
    submission: Submission
    status: str
    marks: dict[str, float] = field(default_factory=dict)
    written_answers: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    feedback: list[str] = field(default_factory=list)

    @property
    def score(self) -> float:
        return round(sum(self.marks.values()), 2)


def load_test_suite(assignment: Assignment) -> TestSuite:
    from otter.test_files import ExceptionTestFile

    sources, points = {}, {}
    for question in assignment.coded_points:
        sources[question] = (assignment.directory / "tests" / f"{question}.py").read_text(encoding="utf-8")
        cases = ExceptionTestFile.from_string(sources[question]).test_cases
        points[question] = {case.body.test_func.__name__: case.points for case in cases if case.points}
    return TestSuite(sources, points)


def _run_code(result: MarkedSubmission, assignment: Assignment, suite: TestSuite, limits: Limits) -> None:
    """Run the notebook, and fill in the marks, status and feedback of `result`."""
    cells = [(n, cell.source) for n, cell in enumerate(result.submission.cells, 1) if cell.type == "code"]
    demonstration_cells = [number for number, source in cells if source.strip() in assignment.skipped_cells]
    if handout_seed := _SEED_ASSIGNMENT.search("\n".join(assignment.handout_cells)):
        seeds = [seed for _, source in cells for seed in _SEED_ASSIGNMENT.findall(source)]
        if other_seeds := set(seeds) - {handout_seed[1]}:
            result.flags.append(f"seed {min(other_seeds)} instead of {handout_seed[1]}")
            cells = [(number, _SEED_ASSIGNMENT.sub(handout_seed[0], source)) for number, source in cells]
    job = {"cells": cells, "demonstration_cells": demonstration_cells}
    job |= {"tests": suite.sources, "scored_tests": suite.points}  # type: ignore[dict-item]
    outcome = run_submission(job, assignment.directory, limits)

    for question, possible in assignment.coded_points.items():
        hints = outcome.hints.get(question, {})
        passed_points = [points for test, points in suite.points[question].items() if hints.get(test) == ""]
        result.marks[question] = round(sum(passed_points), 2)
        result.feedback.append(f"{question}: {result.marks[question]:g} of {possible:g}")
        result.feedback += [f"    {hint}" for hint in dict.fromkeys(hints.values()) if hint]
        if not hints and question not in outcome.failed_steps:
            result.feedback.append("    Not reached.")
    result.feedback += [f"{step}: stopped ({failure})." for step, failure in outcome.failed_steps.items()]
    result.feedback += dict.fromkeys(outcome.errors)
    result.status = next(iter(outcome.failed_steps.values()), "errors" if outcome.errors else "ok")


def mark_submission(submission: Submission, suites: dict[str, TestSuite], limits: Limits) -> MarkedSubmission:
    result, assignment = MarkedSubmission(submission, submission.status or "ok"), submission.assignment
    if assignment is None:
        return result
    submitted_sources = {cell.source.strip() for cell in submission.cells}
    intact_count = sum(source.strip() in submitted_sources for source in assignment.handout_cells)
    if intact_count < len(assignment.handout_cells) / 2:
        result.flags.append("differs from the handout")
    if assignment.coded_points:
        _run_code(result, assignment, suites[assignment.name], limits)
    result.written_answers, misplaced_questions = extract_written_answers(submission.cells, assignment)
    result.flags += [f"{question} was found outside its cell" for question in misplaced_questions]
    return result
