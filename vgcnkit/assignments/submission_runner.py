"""The script that runs inside the sandbox: it executes one notebook and tests each answer at its check.

It reads a job as JSON from stdin, and writes a line of JSON to stdout for each event. A step is one top-level
statement or one question's tests. The supervisor kills the process when a step exceeds a limit.
"""

import ast
import asyncio
import contextlib
import inspect
import json
import os
import shutil
import symtable
import sys
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import checks  # the supervisor copies checks.py next to this script
from IPython.core.interactiveshell import InteractiveShell
from traitlets.config import Config

_MAX_MESSAGE_LENGTH = 500
# These configure a front end, install packages, show help or repeat code: none affects an answer.
_IGNORED_MAGICS = (
    "matplotlib config load_ext reload_ext autoreload aimport pip conda mamba uv pinfo pinfo2 timeit"
)


class ForbiddenModule(ModuleType):
    """Replaces a forbidden package: importing it succeeds, as in the notebook, and calling it fails."""

    __path__: list[str] = []

    def __getattr__(self, name: str) -> ForbiddenModule:
        if name.startswith("__"):
            raise AttributeError(name)
        return ForbiddenModule(f"{self.__name__}.{name}")

    def __call__(self, *args: Any, **kwargs: Any) -> None:
        raise ImportError(f"{self.__name__} is unavailable during grading, and earns no marks in an answer")


def find_forbidden_spec(name: str, *_: Any) -> ModuleSpec | None:
    loader: Any = SimpleNamespace(create_module=lambda spec: ForbiddenModule(name), exec_module=do_nothing)
    return ModuleSpec(name, loader) if name.partition(".")[0] in checks.FORBIDDEN_PACKAGES else None


def do_nothing(*args: Any, **kwargs: Any) -> None:
    pass


def create_shell() -> Any:
    shell: Any = InteractiveShell.instance(config=Config({"HistoryManager": {"enabled": False}}))
    shell.system = shell.getoutput = do_nothing
    find_magic, ignored_names = shell.magics_manager.find, _IGNORED_MAGICS.split()
    shell.magics_manager.find = lambda kind, name: (
        do_nothing if name in ignored_names else find_magic(kind, name)
    )
    return shell


def find_global_names(statements: list[ast.stmt]) -> tuple[set[str], set[str]]:
    """Return the global names that `statements` bind, and those that they read."""
    tables, bound_names, read_names = [], set(), set()
    for statement in statements:
        with contextlib.suppress(SyntaxError):
            tables.append(symtable.symtable(ast.unparse(statement), "<cell>", "exec"))
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if symbol.is_global() and (symbol.is_assigned() or symbol.is_imported()):
                bound_names.add(symbol.get_name())
            if symbol.is_global() and symbol.is_referenced():
                read_names.add(symbol.get_name())
    return bound_names, read_names


def find_checked_questions(statement: ast.stmt) -> Iterator[str]:
    """Yield the name in each `grader.check("name")` that `statement` executes."""
    for node in [] if isinstance(statement, ast.FunctionDef) else ast.walk(statement):
        match node:
            case ast.Call(ast.Attribute(ast.Name("grader"), "check"), [ast.Constant(str(question))]):
                yield question


class Runner:
    def __init__(self, job: dict, emit_event: Callable[..., None]) -> None:
        self.job, self.emit_event = job, emit_event
        self.tests = {name: checks.load_tests(source) for name, source in job["tests"].items()}
        coursework: Any = import_module("coursework")
        coursework.Grader.check = do_nothing
        names = ["coursework", "numpy", *(["generators"] if Path("generators.py").exists() else [])]
        self.module_snapshots = [(module, dict(vars(module))) for module in map(import_module, names)]
        sys.meta_path.insert(0, SimpleNamespace(find_spec=find_forbidden_spec))
        self.shell = create_shell()

    def start_step(self, step: str) -> bool:
        """Announce `step`, unless it exceeded a limit in an earlier attempt. Return whether to run it."""
        if step in self.job["excluded_steps"]:
            return False
        self.emit_event(step=step)
        return True

    def report_error(self, cell_number: int, error: BaseException) -> None:
        if cell_number not in self.job["demonstration_cells"]:
            self.emit_event(error=f"Cell {cell_number}: {checks.format_error(error)[:_MAX_MESSAGE_LENGTH]}")

    def parse_cells(self) -> dict[int, list[ast.stmt]]:
        """Return each cell's statements. A demonstration is kept only if other cells need a name from it."""
        cells = {}
        for number, source in self.job["cells"]:
            try:
                cells[number] = ast.parse(self.shell.transform_cell(source)).body
            except Exception as error:
                self.report_error(number, error)
        demonstrations = set(self.job["demonstration_cells"])
        bound_names, read_names = find_global_names(
            [statement for number in cells.keys() - demonstrations for statement in cells[number]]
        )
        return {
            number: statements
            for number, statements in cells.items()
            if number not in demonstrations or find_global_names(statements)[0] & (read_names - bound_names)
        }

    def execute_statement(self, cell_number: int, statement: ast.stmt) -> None:
        try:
            code = compile(ast.Module([statement], []), "<cell>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT)
            result = eval(code, self.shell.user_ns)
            if inspect.iscoroutine(result):
                asyncio.run(result)
        except BaseException as error:
            self.report_error(cell_number, error)

    def is_answered(self, question: str) -> bool:
        names = {name for test in self.tests[question] for name in checks.get_answer_names(test)}
        return not checks.describe_missing_answers(names, self.shell.user_ns)

    def test_question(self, question: str) -> None:
        """Run the tests that carry points and, if one fails, the others for their hints."""
        tests, scored_names = self.tests.pop(question), self.job["scored_tests"][question]
        if not self.start_step(question):
            return
        for module, snapshot in self.module_snapshots:
            vars(module).update(snapshot)
        has_failed = False
        for test in sorted(tests, key=lambda test: test.__name__ not in scored_names):
            if test.__name__ in scored_names or has_failed or not scored_names:
                hint = checks.run_test(test, self.shell.user_ns)[:_MAX_MESSAGE_LENGTH]
                self.emit_event(question=question, test=test.__name__, hint=hint)
                has_failed = has_failed or bool(hint)

    def run_notebook(self) -> None:
        self.start_step("Parsing")
        steps = [
            (number, index, statement)
            for number, statements in self.parse_cells().items()
            for index, statement in enumerate(statements, 1)
        ]
        last_checks = {
            name: statement for *_, statement in steps for name in find_checked_questions(statement)
        }
        for number, index, statement in steps:
            if self.start_step(f"Cell {number}, statement {index}"):
                self.execute_statement(number, statement)
            for question in list(self.tests):
                if last_checks.get(question) is statement and self.is_answered(question):
                    self.test_question(question)
        for question in list(self.tests):  # its check was deleted, or its answer comes after the check
            self.test_question(question)


def main() -> None:
    job = json.loads(sys.stdin.buffer.read())
    events = os.fdopen(os.dup(1), "w", encoding="utf-8", buffering=1)
    for descriptor in (1, 2):  # the notebook's own output is discarded
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)

    def emit_event(**event: Any) -> None:
        events.write(json.dumps(event) + "\n")

    try:
        shutil.copytree(Path(__file__).with_name("support"), ".", dirs_exist_ok=True)
        sys.path.insert(0, os.getcwd())
        runner = Runner(job, emit_event)
    except Exception as error:
        emit_event(error=repr(error))
        return
    runner.run_notebook()
    emit_event(finished=True)


if __name__ == "__main__":
    main()
