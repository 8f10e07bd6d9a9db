"""Grade a class: collect the submissions, mark them in parallel, flag duplicates and write the results."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import joblib
import pandas as pd
import psutil

from vgcnkit._progress import show_progress
from vgcnkit._validation import check_name, check_number
from vgcnkit.assignments import grade_sheets
from vgcnkit.assignments.manifest import load_course, require_teach_extra
from vgcnkit.assignments.marking import MarkedSubmission, load_test_suite, mark_submission
from vgcnkit.assignments.sandbox import check_sandbox
from vgcnkit.assignments.students import Roster, read_roster
from vgcnkit.assignments.submissions import Submission, collect_submissions
from vgcnkit.assignments.supervisor import Limits


def _mark_in_parallel(submissions: list[Submission], limits: Limits) -> list[MarkedSubmission]:
    assignments = {file.assignment.name: file.assignment for file in submissions if file.assignment}
    suites = {name: load_test_suite(assignment) for name, assignment in assignments.items()}
    available_gb = psutil.virtual_memory().available / 1e9
    with ThreadPoolExecutor(max(1, min(joblib.cpu_count(), int(available_gb / limits.memory_gb)))) as pool:
        try:
            results = pool.map(lambda submission: mark_submission(submission, suites, limits), submissions)
            return list(show_progress(results, "Grading", total=len(submissions), unit="file"))
        finally:  # Ctrl-C must leave no process running
            limits.cancelled.set()
            pool.shutdown(cancel_futures=True)


def _keep_best_attempts(results: list[MarkedSubmission]) -> list[MarkedSubmission]:
    """Keep one result per student and assignment: the highest score, then the longest written answers."""
    attempts = defaultdict(list)
    for index, result in enumerate(results):
        student, assignment = result.submission.student, result.submission.assignment
        attempts[student.id if student else index, assignment and assignment.name].append(result)
    best_results = []
    for group in attempts.values():
        best = max(group, key=lambda result: (result.score, len("".join(result.written_answers.values()))))
        best.flags += [f"duplicate: {r.submission.file} scored {r.score:g}" for r in group if r is not best]
        best_results.append(best)
    return best_results


def _add_flags(results: list[MarkedSubmission], roster: Roster | None) -> None:
    """Flag late files, unknown students, and different students with identical answers."""
    has_identities = roster is not None or any(result.submission.student for result in results)
    results_by_answers = defaultdict(list)
    for result in results:
        student = result.submission.student
        if student and student.is_late:
            result.flags.insert(0, "late")
        if student is None and has_identities:
            result.flags.append("unidentified")
        if student and roster and student.id not in roster.students:
            result.flags.append(grade_sheets.NOT_ON_ROSTER)
        if result.submission.assignment and (answers := result.submission.get_modified_sources()):
            results_by_answers[answers].append(result)
    for first, *copies in results_by_answers.values():
        if copies:
            first.flags.append(f"identical to {copies[0].submission.file}")
        for result in copies:
            result.flags.append(f"identical to {first.submission.file}")


def grade(
    course_directory: str | Path,
    submissions: str | Path,
    out: str | Path,
    timeout: float | None = None,
    memory_gb: float = 2,
    *,
    assignment: str | None = None,
    roster: str | Path | None = None,
    regrade: bool = False,
    sandbox: bool = True,
) -> pd.DataFrame:
    """Grade a directory or zip file into `out`, NAME_written.csv and NAME_feedback/. Return `out`'s table."""
    require_teach_extra()
    course_directory, submissions, out = Path(course_directory).resolve(), Path(submissions), Path(out)
    course = load_course(course_directory)
    timeout = check_number(course.timeout if timeout is None else timeout, "timeout", 1, 86_400)
    check_number(memory_gb, "memory_gb", 0.3, 10_000)
    if assignment is not None:
        check_name(assignment, course.assignments, "assignment")
    class_roster = read_roster(Path(roster)) if roster else None
    files = collect_submissions(submissions, course, class_roster, assignment)
    if sandbox and any(file.assignment and file.assignment.coded_points for file in files):
        check_sandbox()
    grade_sheets.read_previous_sheets(out, regrade)

    private_paths = [
        course_directory,
        submissions,
        out.parent,
        Path.cwd(),
        *([Path(roster)] if roster else []),
    ]
    results = _keep_best_attempts(
        _mark_in_parallel(files, Limits(timeout, memory_gb, sandbox, private_paths))
    )
    _add_flags(results, class_roster)
    submitted_ids = {file.student.id for file in files if file.student}
    for student in class_roster.students.values() if class_roster else []:
        if student.id not in submitted_ids:
            results.append(MarkedSubmission(Submission("", student=student), "no submission"))
    questions = [question for entry in course.assignments.values() for question in entry.coded_points]
    rows, columns = grade_sheets.write_results(results, questions, out, regrade)
    return pd.DataFrame(rows, columns=columns)
