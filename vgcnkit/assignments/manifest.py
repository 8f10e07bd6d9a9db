"""The layout of a course directory, and its manifest: what `assign` records for `grade`."""

import json
import re
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from vgcnkit._validation import KitError

FORMAT = 2  # format 1 has no `timeout`, `hidden_seed`, checks module, generators or data files
MANIFEST_PATH = Path("autograder", "course.json")
COURSEWORK_FILE, CHECKS_FILE, GENERATORS_FILE = "coursework.py", "coursework_checks.py", "generators.py"
SUPPORT_FILES = (COURSEWORK_FILE, CHECKS_FILE, GENERATORS_FILE)
DEFAULT_TIMEOUT = 120
TOTAL_TIMEOUT_FACTOR = 5  # a whole submission may take this many times the timeout of one step
_RUBRIC_ROW = re.compile(r"^\|(.+)\| *(\d+(?:\.\d+)?) *\| *$", re.MULTILINE)


@dataclass(frozen=True)
class WrittenQuestion:
    points: float
    prompt: str

    @property
    def criteria(self) -> list[tuple[str, float]]:
        """The (description, points) rows of the prompt's rubric; the whole prompt if they do not add up."""
        rows = [(text.strip(), float(points)) for text, points in _RUBRIC_ROW.findall(self.prompt)]
        return rows if sum(points for _, points in rows) == self.points else [(self.prompt, self.points)]


@dataclass(frozen=True)
class Assignment:
    name: str
    directory: Path  # holds the solution, all tests and the support files
    coded_points: dict[str, float]
    written_questions: dict[str, WrittenQuestion]
    handout_cells: list[str]
    skipped_cells: list[str]  # panels and demonstrations


@dataclass(frozen=True)
class Course:
    seed: int
    timeout: float
    assignments: dict[str, Assignment]


def require_teach_extra() -> None:
    if not (find_spec("otter") and find_spec("jupytext")):
        raise KitError('This command needs otter-grader and jupytext: install "vgcnkit[teach]".')


def load_course(directory: Path) -> Course:
    """Read the manifest of a directory that `assign` wrote, and check that its graders are complete."""
    try:
        manifest = json.loads((directory / MANIFEST_PATH).read_bytes())
        version, entries = manifest["format"], manifest["assignments"]
    except OSError, ValueError, KeyError, TypeError:
        raise KitError(
            f"{directory} has no readable {MANIFEST_PATH}: pass the directory that `vgcnkit assign` wrote."
        ) from None
    if version not in (1, FORMAT):
        raise KitError(f"{directory} has format {version}; this vgcnkit reads up to {FORMAT}: upgrade it.")
    assignments = {}
    for name, entry in entries.items():
        grader_directory = directory / "autograder" / name
        for file in [COURSEWORK_FILE, *(f"tests/{question}.py" for question in entry["coded"])]:
            if not (grader_directory / file).is_file():
                raise KitError(
                    f"{grader_directory / file} is missing: run `assign` again with seed {manifest['seed']}."
                )
        assignments[name] = Assignment(
            name=name,
            directory=grader_directory,
            coded_points=entry["coded"],
            written_questions={key: WrittenQuestion(**value) for key, value in entry["written"].items()},
            handout_cells=entry["cells"],
            skipped_cells=[cell for cell in entry["skipped"] if not cell.startswith("grader.check(")],
        )
    return Course(manifest["seed"], manifest.get("timeout", DEFAULT_TIMEOUT), assignments)
