"""The data set that a student chooses once, in lesson 00, for every lesson."""

import json
import os
from pathlib import Path
from typing import Any

import pandas as pd

from vgcnkit._io.course import FIRST_LESSON
from vgcnkit._io.files import write_file_atomically
from vgcnkit._validation import KitError
from vgcnkit.dataset import describe_dataset, load_dataset

CHOICE_FILE = ".vgcnkit-dataset.json"
OVERRIDE_VARIABLE = "VGCNKIT_DATASET"  # tests and `vgcnkit run` set it, so CHOICE_FILE is not read or written


def _get_choice_path() -> Path:
    """Return the path of CHOICE_FILE in the enclosing course directory, or else in the working directory."""
    directories = [Path.cwd(), *Path.cwd().parents]
    return next((path for path in directories if (path / FIRST_LESSON).exists()), Path.cwd()) / CHOICE_FILE


def _read_choice() -> dict[str, Any]:
    """Return the stored arguments of `load_dataset`, or {} if none apply."""
    path = _get_choice_path()
    if os.environ.get(OVERRIDE_VARIABLE) or not path.exists():
        return {}
    try:
        choice = json.loads(path.read_bytes())
        return {"source": choice["source"]} | choice
    except ValueError, KeyError, TypeError:
        raise KitError(f"{path} is damaged: call vk.set_course_dataset again, or delete the file.") from None


def set_course_dataset(source: str | Path, **options: Any) -> None:
    """Make `load_dataset(source, **options)` the data of every lesson. It is loaded first, as a check."""
    if override := os.environ.get(OVERRIDE_VARIABLE):
        print(f"The choice was not stored, because {OVERRIDE_VARIABLE} is set to {override}.")
        return
    load_dataset(source, **options)
    choice = {"source": source} | options
    for name in choice.keys() & {"source", "labels", "lists"}:
        value = choice[name]
        if value and value != "demo" and Path(value).expanduser().exists():
            choice[name] = os.path.abspath(Path(value).expanduser())
    write_file_atomically(_get_choice_path(), json.dumps(choice, indent=1).encode())


def get_course_dataset() -> str:
    """Return the name or path that `set_course_dataset` stored; "demo" if there is none."""
    return _read_choice().get("source") or os.environ.get(OVERRIDE_VARIABLE) or "demo"


def load_course_dataset(dataset: str | Path = "", skip_unreadable: bool = False) -> pd.DataFrame:
    """Load `dataset` or, if it is empty, the course's data set, and print which data that is."""
    choice = {} if dataset else _read_choice()
    arguments: dict = choice or {"source": dataset or get_course_dataset()}
    if skip_unreadable:
        arguments["skip_unreadable"] = True
    try:
        clips = load_dataset(**arguments)
    except KitError as error:
        if not choice:
            raise
        raise KitError(
            f"{error}\nThis data was chosen in lesson 00: vk.set_course_dataset changes it."
        ) from None
    if choice:
        print("Using the data that was chosen in lesson 00.")
    print(describe_dataset(clips))
    return clips
