"""Run notebooks/text/NAME.py and store it, with clean outputs, as notebooks/NAME.ipynb.

The same execution checks each folded solution and each control, and prints the slowest cells.
"""

import argparse
import os
import sys
import time
from pathlib import Path

import jupytext
import nbformat
import pandas as pd
from nbclient import NotebookClient
from papermill.parameterize import parameterize_notebook

ROOT = Path(__file__).resolve().parents[1]
sys.path.append(str(ROOT / "tests"))
from exercises import CONTROLS_CHECK, format_exercise_check, is_fill_in_cell  # noqa: E402

NOTEBOOK_DIRECTORY = ROOT / "notebooks"
METADATA = {
    "kernelspec": {"display_name": "Python 3 (ipykernel)", "language": "python", "name": "python3"},
    "language_info": {"name": "python", "pygments_lexer": "ipython3"},
}


def read_text_notebook(path: Path, parameters: dict[str, str] | None = None) -> nbformat.NotebookNode:
    notebook = jupytext.read(path, fmt="py:percent")
    notebook.metadata = nbformat.from_dict({**METADATA, "papermill": {}})
    if parameters:
        for cell in notebook.cells:
            cell.metadata.setdefault("tags", [])
        notebook = parameterize_notebook(notebook, parameters)
    return notebook


def add_check_cells(cells: list) -> list:
    def create_check(name: str, source: str) -> nbformat.NotebookNode:
        return nbformat.v4.new_code_cell(
            f"# {name}\n{source}", metadata={"tags": ["raises-exception", "check"]}
        )

    checked_cells = []
    for index, cell in enumerate(cells):
        checked_cells.append(cell)
        if is_fill_in_cell(cell):
            name = f"solution of: {cell.source.splitlines()[0]}"
            checked_cells.append(create_check(name, format_exercise_check(cells, index)))
    return [*checked_cells, create_check("controls", CONTROLS_CHECK)]


def execute_notebook(notebook: nbformat.NotebookNode) -> list[str]:
    """Fill in the outputs of `notebook`, and return a message for each check that failed."""
    cells = notebook.cells
    notebook.cells = add_check_cells(cells)
    client = NotebookClient(notebook, record_timing=False, store_widget_state=False, coalesce_streams=True)
    start_times = {"kernel start": time.perf_counter()}
    client.on_cell_execute = lambda cell, cell_index: start_times.update(
        {f"[{cell_index}] {cell.source.splitlines()[0][:70]}": time.perf_counter()}
    )
    client.execute(cwd=str(NOTEBOOK_DIRECTORY))
    seconds = pd.Series(start_times).diff().shift(-1).dropna()
    print(f"{seconds.sum():.0f} s in total; the slowest cells:\n{seconds.nlargest(4).round(1).to_string()}")

    failures = []
    for check in (cell for cell in notebook.cells if "check" in cell.metadata.get("tags", [])):
        for output in check.outputs:
            print(output.get("text", ""), end="")
            if output.output_type == "error":
                failures.append("\n".join([check.source.splitlines()[0], *output.traceback[-2:]]))
    notebook.cells = cells
    for count, cell in enumerate((cell for cell in cells if cell.cell_type == "code"), 1):
        for item in [cell, *cell.outputs]:
            if "execution_count" in item:
                item.execution_count = count
    return failures


def copy_outputs(notebook: nbformat.NotebookNode, stored_path: Path) -> None:
    new_cells, stored_cells = (
        [cell for cell in version.cells if cell.cell_type == "code"]
        for version in (notebook, nbformat.read(stored_path, 4))
    )
    if [cell.source for cell in new_cells] != [cell.source for cell in stored_cells]:
        raise SystemExit(f"The code of {stored_path.stem} has changed: refresh it without --prose.")
    for cell, stored_cell in zip(new_cells, stored_cells, strict=True):
        cell.outputs, cell.execution_count = stored_cell.outputs, stored_cell.execution_count


def write_notebook(notebook: nbformat.NotebookNode, path: Path) -> None:
    notebook.metadata = nbformat.from_dict(METADATA)
    for index, cell in enumerate(notebook.cells):
        cell.id = f"cell-{index}"
        cell.metadata = nbformat.from_dict({"tags": cell.metadata.tags} if cell.metadata.get("tags") else {})
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(nbformat.writes(notebook) + "\n", encoding="utf-8", newline="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prefixes", nargs="*", help="notebook name prefixes, such as 03 (default: all)")
    parser.add_argument("--prose", action="store_true", help="only the prose changed: keep the outputs")
    parser.add_argument(
        "-p", nargs=2, action="append", default=[], metavar=("NAME", "VALUE"), help="a parameter"
    )
    parser.add_argument("--out", type=Path, help="the output directory (default: notebooks)")
    arguments = parser.parse_args()
    if arguments.p and not arguments.out:
        parser.error("-p needs --out: the course stores the outputs of the default parameters")
    os.environ["VGCNKIT_DATASET"] = "demo"  # kernels then ignore the data set chosen in lesson 00
    failures = []
    for prefix in arguments.prefixes or [""]:
        text_paths = sorted((NOTEBOOK_DIRECTORY / "text").glob(f"{Path(prefix).stem}*.py"))
        if not text_paths:
            parser.error(f"no file in notebooks/text begins with {prefix!r}")
        for text_path in text_paths:
            notebook = read_text_notebook(text_path, dict(arguments.p))
            path = (arguments.out or NOTEBOOK_DIRECTORY) / f"{text_path.stem}.ipynb"
            print(f"\n{path.name}", flush=True)
            if arguments.prose:
                copy_outputs(notebook, NOTEBOOK_DIRECTORY / path.name)
            else:
                failures += [f"FAILED in {path.name}: {failure}" for failure in execute_notebook(notebook)]
            write_notebook(notebook, path)
            if not arguments.out:
                text_path.touch()  # Jupytext does not open a notebook that is newer than its text
            print(f"{path.stat().st_size // 1000} kB")
    if failures:
        raise SystemExit("\n\n".join(failures))


if __name__ == "__main__":
    main()
