"""The parser of the `vgcnkit` command. A command's module is imported when it runs, so --help is instant."""

import argparse
import io
import os
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

from vgcnkit import __version__
from vgcnkit._validation import KitError


def _parse_path(text: str) -> Path:
    return Path(text).expanduser()


def _create_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="vgcnkit", description="Video classification with graph networks.")
    parser.add_argument("--version", action="version", version=__version__)
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add_command(name: str, reference: str, description: str) -> Callable[..., Any]:
        # An option that is not given is not passed, so each default is declared once, by its function.
        command = subparsers.add_parser(
            name, help=description, description=description, argument_default=argparse.SUPPRESS
        )
        command.set_defaults(function=lambda **kw: pkgutil.resolve_name(f"vgcnkit.{reference}")(**kw))
        return command.add_argument

    add = add_command(
        "run", "_runs.commands:run_notebooks", "Execute a notebook, or the sweep in a run file."
    )
    add("target", nargs="?", metavar="NOTEBOOK|RUN.yaml", help="default: lesson 07, the paper's Table 2")
    add("-p", dest="parameters", nargs=2, action="append", metavar=("NAME", "VALUE"), help="set a parameter")
    add(
        "--out",
        type=_parse_path,
        metavar="DIR",
        help="a new directory, or a sweep to resume; default: in runs/",
    )
    add("--workers", type=int, metavar="N", help="concurrent points; default: one per core, as memory allows")
    add("--scheduler", metavar="ADDRESS", help="run a sweep on this Dask scheduler's workers")
    add("--timeout", type=int, metavar="S", help="seconds per cell; default: 10 per clip, at least 3600")

    add = add_command(
        "init", "_runs.commands:init_course", "Copy the course into a directory, overwriting nothing."
    )
    add("directory", type=_parse_path, metavar="DIR")

    add = add_command("lab", "_runs.commands:start_lab", "Open lesson 00 of the course in this directory.")
    add("options", nargs="*", default=[], help="options for JupyterLab, after --")

    add = add_command(
        "cache", "_runs.commands:manage_cache", "Show the size of the cache, clear it or fill it."
    )
    add("--clear", action="store_true", help="delete all that the kit has cached")
    add(
        "--fill",
        nargs="?",
        const="demo",
        metavar="DATASET",
        help="cache weights and features for offline use",
    )

    add = add_command(
        "label", "_runs.label_commands:label_directory", "Label every clip from a few labelled ones."
    )
    add("directory", type=_parse_path, metavar="DIRECTORY")
    add("--labels", type=_parse_path, metavar="labels.csv", help="your labels: columns path and label")
    add("--out", type=_parse_path, metavar="all.csv", help="write every clip's label here; default: print")
    add("--backbone", metavar="NAME", help="default: the video backbone, xclip")
    add("--suggest", type=int, metavar="N", help="clips to suggest for labelling; default: up to 20 labels")
    add("--save-model", type=_parse_path, metavar="MODEL", help="also save the model, for `predict`")

    add = add_command("predict", "_runs.label_commands:predict_videos", "Classify videos with a saved model.")
    add("model", type=_parse_path, metavar="MODEL")
    add("videos", nargs="+", type=_parse_path, metavar="VIDEO|DIRECTORY")
    add("--out", type=_parse_path, metavar="FILE.csv", help="write the table here; default: print")
    add("--top", type=int, metavar="N", help="classes to list for each clip; default: 3, and 1 with --out")
    add("--timeline", type=float, metavar="SECONDS", help="label each window of this length")

    roster_help = "Canvas's gradebook export, Moodle's grading worksheet, or a CSV file with id and name"

    add = add_command(
        "assign",
        "assignments.commands:run_assign",
        "Write the students' copies of the assignments, and their graders.",
    )
    add("names", nargs="*", metavar="NAME", help="assignments to build, such as a2_gcn; default: all")
    add(
        "--out", type=_parse_path, required=True, metavar="DIR", help="the students' copies go in DIR/student"
    )
    add("--seed", type=int, metavar="N", help="seed of the students' data; default: 0")
    add("--timeout", type=int, metavar="S", help="seconds for one statement or question; default: 120")
    add("--masters", type=_parse_path, metavar="DIR", help="your own copy of instructor/")

    add = add_command(
        "grade",
        "assignments.commands:run_grade",
        "Grade the submitted notebooks in a zip file or a directory.",
    )
    add("course_directory", type=_parse_path, metavar="DIR", help="the directory that `assign` wrote")
    add("submissions", type=_parse_path, metavar="SUBMISSIONS", help="a zip file or a directory")
    add("--out", type=_parse_path, required=True, metavar="grades.csv")
    add("--assignment", metavar="NAME", help="grade only this assignment, for one row per student")
    add("--roster", type=_parse_path, metavar="CSV", help=roster_help)
    add("--regrade", action="store_true", help="replace earlier results, and keep the marks that you entered")
    add(
        "--timeout", type=int, metavar="S", help="seconds for one statement or question; default: as assigned"
    )
    add("--memory-gb", type=float, metavar="G", help="memory limit of one submission; default: 2")
    add("--no-sandbox", dest="sandbox", action="store_false", help="run students' code with your permissions")

    add = add_command(
        "gradebook",
        "assignments.commands:run_gradebook",
        "Merge the code and written marks into a CSV file that Canvas or Moodle imports.",
    )
    add("grades", type=_parse_path, metavar="grades.csv", help="the file that `grade` wrote")
    add("--out", type=_parse_path, required=True, metavar="CSV")
    add("--roster", type=_parse_path, metavar="CSV", help=roster_help)
    add("--assignment", metavar="NAME", help="required if grades.csv holds more than one")
    add("--column", metavar="TITLE", help="the assignment's title in Canvas; default: its name here")
    return parser


def main(argv: list[str] | None = None) -> int:
    options = vars(_create_parser().parse_args(argv))
    if isinstance(sys.stdout, io.TextIOWrapper):  # a console may be unable to encode a class name
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)
    try:
        options.pop("function")(**options)
    except KitError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error}: check the path, its permissions and the free space.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("\nInterrupted. The cache and a sweep's finished points are kept.", file=sys.stderr, flush=True)
        os._exit(130)  # a normal exit would wait for the busy kernels, which exit with this process
    return 0
