"""A 12-point sweep on the generated demo set, against the same 12 plain papermill commands in sequence.

python benchmarks/sweep.py [--seeds 3] [--neighbours 1 3 5 10]
"""

import argparse
import itertools
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import joblib
import pandas as pd
import yaml

import vgcnkit as vk
from vgcnkit._io.course import get_course_root

TARGET_SPEEDUP = 1.5


def time_module(*arguments: object, cwd: Path) -> float:
    """Return the wall-clock seconds of `python -m *arguments`."""
    start = time.perf_counter()
    process = subprocess.run(
        [sys.executable, "-m", *map(str, arguments)], cwd=cwd, capture_output=True, text=True
    )
    if process.returncode:
        raise SystemExit(process.stdout + process.stderr)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--neighbours", type=int, nargs="+", default=[1, 3, 5, 10])
    options = parser.parse_args()
    notebook = get_course_root() / "notebooks" / "experiment.ipynb"
    fixed = {"dataset": "demo", "models": "gcn-knn", "splits": "groups"}
    grid = {"k": options.neighbours, "seed": list(range(options.seeds))}
    vk.extract_features(vk.load_dataset("demo"))  # both sides start from cached features

    with tempfile.TemporaryDirectory() as temporary:
        directory, plain_seconds, reports = Path(temporary), 0.0, []
        for k, seed in itertools.product(*grid.values()):
            values = fixed | {"k": k, "seed": seed, "output_dir": f"plain-{k}-{seed}"}
            flags = [flag for pair in values.items() for flag in ("-p", *pair)]
            plain_seconds += time_module(
                "papermill", notebook, f"plain-{k}-{seed}.ipynb", *flags, cwd=directory
            )
            reports.append(vk.load_report(directory / f"plain-{k}-{seed}"))
        run_file = {"notebooks": [str(notebook)], "parameters": fixed, "grid": grid}
        (directory / "run.yaml").write_text(yaml.safe_dump(run_file))
        sweep_seconds = time_module("vgcnkit", "run", "run.yaml", "--out", "sweep", cwd=directory)
        plain, merged = vk.Report.concat(reports), vk.load_report(directory / "sweep")
        notebook_count = len(list(directory.glob("sweep/points/*/experiment.ipynb")))

    speedup = plain_seconds / sweep_seconds
    print(f"{len(reports)} points of gcn-knn on demo (generated), {joblib.cpu_count()} cores")
    print(f"  plain papermill, sequential         {plain_seconds:6.1f} s")
    print(f"  vgcnkit run, with its HTML report   {sweep_seconds:6.1f} s   {speedup:.2f} times as fast")
    columns = ["k", "seed", "accuracy", "train_accuracy", "val_accuracy", "epochs_run"]
    pd.testing.assert_frame_equal(plain.table[columns], merged.table[columns], check_exact=True)
    pd.testing.assert_frame_equal(plain.predictions, merged.predictions)
    print(f"  {notebook_count} executed notebooks; accuracies, epochs and every test prediction agree")
    print(
        f"  largest difference in any epoch's loss: {(plain.history.loss - merged.history.loss).abs().max():g}"
    )
    if notebook_count != len(reports) or speedup < TARGET_SPEEDUP:
        raise SystemExit(f"Expected {len(reports)} notebooks and a speedup of at least {TARGET_SPEEDUP}.")


if __name__ == "__main__":
    main()
