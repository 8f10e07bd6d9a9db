"""Locate the course's files, and copy them out of an installed package."""

from pathlib import Path

from vgcnkit._io.files import write_file_atomically
from vgcnkit._validation import KitError

FIRST_LESSON = Path("notebooks", "00_start_here.ipynb")
_STUDENT_DIRECTORIES = ("notebooks", "papermill_runs")  # instructor/ holds the solutions
_EXCLUDED_NAMES = {".ipynb_checkpoints", "__pycache__", "runs"}


def get_course_root() -> Path:
    """Return the parent of notebooks/, instructor/ and papermill_runs/, in a wheel or in the checkout."""
    package = Path(__file__).resolve().parents[1]
    return package / "_course" if (package / "_course").is_dir() else package.parent


def copy_course(directory: str | Path) -> tuple[list[Path], list[Path]]:
    """Copy the course into `directory`. Returns the copied files, and the existing ones that were skipped."""
    root, copied, skipped = get_course_root(), [], []
    for source in sorted(file for name in _STUDENT_DIRECTORIES for file in (root / name).rglob("*")):
        relative_path = source.relative_to(root)
        if not source.is_file() or _EXCLUDED_NAMES.intersection(relative_path.parts):
            continue
        target = Path(directory) / relative_path
        if target.exists(follow_symlinks=False):
            skipped.append(target)
            continue
        try:
            write_file_atomically(target, source.read_bytes())  # a partial copy would be kept as an edit
        except OSError as error:
            raise KitError(f"Cannot write {target} ({error.strerror}): choose another directory.") from None
        copied.append(target)
    return copied, skipped
