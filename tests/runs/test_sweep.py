import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import psutil
import pytest
import toys
import yaml

import vgcnkit as vk
from vgcnkit._runs import executors, records, sweep_results
from vgcnkit._runs.cli import main
from vgcnkit._runs.sweep import run_target

# Logs its start, blocks while the file `block{k}` exists, and fails if `fail{k}` does.
POINT_CELL = """import os, time
from pathlib import Path
with open("starts.log", "a") as log:
    print(k, os.getpid(), file=log)
while Path(f"block{k}").exists():
    time.sleep(0.1)
assert not Path(f"fail{k}").exists(), "requested failure"
print(k * k)"""
# Saves a fabricated report whose accuracy is k / 4.
REPORT_CELL = """import pandas as pd, vgcnkit as vk
names = ["=1+1", "<script>alert(1)</script>", "$a$", "007"]
row = dict(run=0, dataset="toy", generated=True, model="mlp", split="groups", seed=seed, accuracy=k / 4)
row |= dict(val_accuracy=None, seconds=1.0, n_parameters=5, note="")
tested = dict(run=0, clip=range(4), group=range(4), label=names, predicted=names[:k] + names[:1] * (4 - k))
vk.Report(*map(pd.DataFrame, ([row], tested, {"run": [0], "epoch": [1]}))).save(output_dir)"""
USER_MODULE = """import numpy as np
from constants import OFFSET

def sample_first(n_total, n_frames):
    return [0] * n_frames

def join_nothing(x, beta=1.0):
    print("beta", beta + OFFSET)
    return np.zeros((len(x), len(x)))
"""


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def without_report_page(monkeypatch):
    """Skip the report notebook, which takes several seconds."""
    monkeypatch.setattr(sweep_results, "_write_report_page", lambda directory, timeout: "")


def write_run_file(grid, *cells, declared="k = 1\nseed = 0\noutput_dir = ''"):
    toys.write_notebook("toy.ipynb", declared, *(cells or [POINT_CELL]))
    Path("toy.yaml").write_text(yaml.safe_dump({"notebooks": ["toy.ipynb"], "grid": grid}))
    return "toy.yaml"


def write_features(path, dataset, seed=0):
    names = vk.load_dataset(dataset).name
    np.savez(path, **dict(zip(names, np.random.default_rng(seed).random((len(names), 8)), strict=True)))


def read_starts():
    """Return (k, kernel PID) for each point that has started."""
    lines = Path("starts.log").read_text().splitlines() if Path("starts.log").exists() else []
    return [tuple(map(int, line.split())) for line in lines]


def read_point_outputs(directory):
    return [toys.read_stream_output(path) for path in sorted(Path(directory).glob("points/*/*.ipynb"))]


def read_files(directory):
    return {path: path.read_bytes() for path in Path(directory).rglob("[!.]*") if path.is_file()}


def has_exited(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@contextlib.contextmanager
def start_module(*arguments, **options):
    with subprocess.Popen([sys.executable, "-m", *arguments], **options) as process:
        try:
            yield process
        finally:
            process.kill()


def test_failed_point_is_reported_and_retried_and_edited_outputs_are_kept(capsys):
    target = write_run_file({"k": [1, 2, 3], "seed": [0]}, POINT_CELL, REPORT_CELL)
    Path("fail2").touch()
    assert main(["run", target, "--workers", "1"]) == 1
    assert "toy.ipynb stopped at cell In [3]: AssertionError: requested failure" in capsys.readouterr().err
    (directory,) = Path("runs").iterdir()
    assert pd.read_csv(directory / "results.csv").k.tolist() == [1, 3]
    assert "requested failure" in (directory / "sweep_report.html").read_text(encoding="utf-8")

    Path("fail2").unlink()
    (directory / "results.csv").write_text("my edits")
    assert main(["run", target]) == 0  # finds its unfinished directory
    assert {path.name: path.read_text() for path in directory.glob("edited-*/*")} == {
        "results.csv": "my edits"
    }
    assert [k for k, _ in read_starts()] == [1, 2, 3, 2]
    assert re.search(r"toy \(generated\) +groups +2 +mlp +50.0%", capsys.readouterr().out)
    report = vk.load_report(directory)
    assert report.table[["k", "accuracy"]].to_numpy().tolist() == [[1, 0.25], [2, 0.5], [3, 0.75]]
    assert not pd.read_csv(directory / "predictions.csv.gz").label.str.startswith("=").any()
    page = (directory / "sweep_report.html").read_text(encoding="utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<td>007</td>" in page and "data:image/png" in page
    assert "<script" not in page and not re.search(r'(src|href)="(?!data:|#)', page)
    assert "on toy (generated), with seeds 0" in page and "requested failure" not in page
    record = json.loads((directory / "points/0002-toy/run.json").read_text())
    assert record["parameters"] == {"k": 2, "seed": 0} and record["versions"]["vgcnkit"]

    for name in ("results.csv", "sweep_report.ipynb"):
        (directory / name).write_text("my edits")
    before = read_files(directory)
    assert main(["run", target, "--out", str(directory)]) == 0
    assert read_files(directory) == before


def test_killed_sweep_repeats_no_finished_point(capsys):
    command = ["run", write_run_file({"k": [1, 2, 3, 4]}), "--out", "out", "--workers", "1"]
    Path("block3").touch()
    with start_module("vgcnkit", *command):
        toys.wait_until(lambda: len(read_starts()) == 3)
        assert main(command) == 1
        assert "Another run is writing to out" in capsys.readouterr().err
    (kernel_pid,) = {pid for _, pid in read_starts()}
    toys.wait_until(lambda: has_exited(kernel_pid))
    Path("block3").unlink()
    assert main(command) == 0
    assert [k for k, _ in read_starts()] == [1, 2, 3, 3, 4]
    assert read_point_outputs("out") == ["1\n", "4\n", "9\n", "16\n"]


def test_sweep_resumes_only_with_the_same_parameters_code_and_data():
    declared = "dataset = 'demo'\nk = 1"
    target = write_run_file({"k": [1]}, declared=declared)
    overrides = {"dataset": toys.write_image_dataset("2024")}
    run_target(target, overrides, Path("out"))
    before = read_files("out")

    def assert_refused(overrides):
        with pytest.raises(vk.KitError, match="other parameters, notebook code or data"):
            run_target(target, overrides, Path("out"))

    assert_refused(overrides | {"k": "2"})
    write_run_file({"k": [1]}, "print('edited')", declared=declared)
    assert_refused(overrides)
    write_run_file({"k": [1]}, declared=declared)
    toys.write_image_dataset("2024", seed=1)
    assert_refused(overrides)
    toys.write_image_dataset("2024", seed=0)
    assert run_target(target, overrides, Path("out")).errors == []
    assert read_files("out") == before and len(read_starts()) == 1


def test_edited_module_is_never_mixed_with_finished_points():
    Path("package").mkdir()
    Path("package/__init__.py").write_text("from constants import OFFSET")
    Path("constants.py").write_text("OFFSET = 10")
    target = write_run_file({"k": [1, 2]}, POINT_CELL, "import package; print(package.OFFSET)")
    Path("fail2").touch()
    first = run_target(target, {}, workers=1).notebook.parent
    assert records.read_record(first / "points/0001-toy")["sources"].keys() == {
        "package/__init__.py",
        "constants.py",
    }
    Path("fail2").unlink()
    Path("constants.py").write_text("OFFSET = 200")
    with pytest.raises(vk.KitError, match="another version of constants.py"):
        run_target(target, {}, first)
    second = run_target(target, {}, workers=1).notebook.parent
    assert second != first and read_point_outputs(second) == ["1\n200\n", "4\n200\n"]


def test_module_edited_while_a_reused_kernel_has_it_loaded_is_not_merged():
    Path("constants.py").write_text("OFFSET = 10")
    edit_cell = "import constants, pathlib; pathlib.Path('constants.py').write_text('OFFSET = 200')"
    with pytest.raises(vk.KitError, match="constants.py changed while the sweep ran"):
        run_target(write_run_file({"k": [1, 2]}, edit_cell, REPORT_CELL), {}, Path("out"), workers=1)
    assert not Path("out/results.csv").exists()


def test_option_of_a_users_function_is_swept_and_has_a_column(without_report_page):
    Path("project").mkdir()
    Path("project/mine.py").write_text(USER_MODULE)  # beside the run file
    Path("constants.py").write_text("OFFSET = 10")  # in the working directory
    fixed = {"models": "mine:SPEC,probe", "sampling": "mine:sample_first", "splits": "paper"}
    with Path("project/mine.py").open("a") as module:
        module.write("\nimport vgcnkit as vk\nSPEC = vk.ModelSpec(model='propagate', policy=join_nothing)\n")
    content = {"notebooks": "experiment", "parameters": fixed, "grid": {"beta": [0.5, 2]}}
    Path("project/run.yaml").write_text(yaml.safe_dump(content))
    outcome = run_target("project/run.yaml", {"dataset": toys.write_image_dataset("data")}, Path("out"), 1)
    assert outcome.errors == [] and outcome.report.about["axes"] == ["beta"]
    np.testing.assert_equal(pd.read_csv("out/results.csv").beta.to_numpy(), [0.5, np.nan, 2, np.nan])
    assert [re.search(r"beta (\S+)", text)[1] for text in read_point_outputs("out")] == ["10.5", "12"]
    assert "mine" not in sys.modules


def test_own_features_and_columns_with_a_leaking_split(capsys):
    toys.write_image_dataset("data")
    paths = [
        path.rename(path.with_stem(path.parent.name + path.stem)) for path in sorted(Path().glob("data/*/*"))
    ]
    rows = [
        (path, path.parent.name, "ann", "test" if i % 3 == 0 else "train") for i, path in enumerate(paths)
    ]
    pd.DataFrame(rows, columns=["path", "behaviour", "animal", "split"]).to_csv("labels.csv", index=False)
    Path("other").mkdir()
    for path in ("mine.npz", "other/mine.npz"):
        write_features(path, "data")
    fixed = {"dataset": "data", "labels": "labels.csv", "columns": {"label": "behaviour", "group": "animal"}}
    fixed |= {"models": "probe", "splits": "given"}
    grid = {"features": ["mine.npz", "other/mine.npz"]}
    Path("run.yaml").write_text(
        yaml.safe_dump({"notebooks": "experiment", "parameters": fixed, "grid": grid})
    )
    assert main(["run", "run.yaml", "--out", "out", "--workers", "1"]) == 0
    table = pd.read_csv("out/results.csv")
    assert table.features.tolist() == grid["features"]
    (note,) = table.note.unique()
    assert "group" in note
    assert note[:30] in Path("out/sweep_report.html").read_text(encoding="utf-8")
    assert f"Note (probe, given): {note[:30]}" in capsys.readouterr().out

    write_features("mine.npz", "data", seed=1)
    assert main(["run", "run.yaml", "--out", "out"]) == 1
    assert re.search("another version of .*mine.npz", capsys.readouterr().err)


def test_format_1_sweep_opens_in_the_report_notebook():
    shutil.unpack_archive(Path(__file__).with_name("format1_sweep.zip"), "old")
    assert records.read_record(Path("old"))["status"] == "finished"
    outcome = run_target("sweep_report", {"sweep_dir": "old"}, Path("out"))
    assert outcome.errors == [] and outcome.report.table.accuracy.equals(vk.load_report("old").table.accuracy)


def test_worker_count_falls_with_the_size_of_the_data(monkeypatch):
    monkeypatch.setattr(executors.joblib, "cpu_count", lambda: 16)
    monkeypatch.setattr(executors.psutil, "virtual_memory", lambda: type("Memory", (), {"available": 16e9}))
    sizes = (executors.estimate_memory({"n_frames": 3}, clip_count) for clip_count in (320, 13_320))
    assert list(map(executors.choose_worker_count, sizes)) == [10, 2]


@contextlib.contextmanager
def start_cluster(worker_count):
    """Start a Dask scheduler and workers on loopback. Yields the address, the scheduler and the workers."""
    pytest.importorskip("distributed")
    options = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    options += ["--scheduler-file", "scheduler.json"]
    with contextlib.ExitStack() as stack:
        scheduler = stack.enter_context(
            start_module("distributed.cli.dask_scheduler", "--port", "0", *options)
        )
        worker = ["distributed.cli.dask_worker", "--nthreads", "1", "--no-nanny", *options]
        workers = [stack.enter_context(start_module(*worker)) for _ in range(worker_count)]
        text = toys.wait_until(
            lambda: os.path.exists("scheduler.json") and Path("scheduler.json").read_text()
        )
        yield json.loads(text)["address"], scheduler, workers


def test_dask_gives_the_local_results_after_a_worker_is_killed(without_report_page):
    compare_cell = """import sys, vgcnkit as vk
vk.compare(vk.load_dataset(dataset), ["spreading"], ["paper"], n_frames=1, k=k).save(output_dir)
assert "torch" not in sys.modules, "the features were not extracted in advance"
"""
    declared = "dataset = 'data'\nn_frames = 1\nbackbone = 'resnet50'\nk = 1\noutput_dir = ''"
    target = write_run_file({"k": [1, 2, 3]}, POINT_CELL, compare_cell, declared=declared)
    toys.write_image_dataset("data")
    Path("block3").touch()
    with (
        start_cluster(2) as (address, _, workers),
        start_module("vgcnkit", "run", target, "--out", "remote", "--scheduler", address) as command,
    ):
        toys.wait_until(lambda: command.poll() is not None or 3 in dict(read_starts()))
        kernel_pid = dict(read_starts())[3]
        (worker,) = [worker for worker in workers if worker.pid == psutil.Process(kernel_pid).ppid()]
        worker.kill()
        toys.wait_until(lambda: has_exited(kernel_pid))
        Path("block3").unlink()
        assert command.wait(600) == 0
    assert [k for k, _ in read_starts()].count(3) == 2
    assert main(["run", target, "--out", "local", "--workers", "1"]) == 0
    remote, local = vk.load_report("remote"), vk.load_report("local")
    assert remote.table.k.tolist() == [1, 2, 3]
    pd.testing.assert_frame_equal(remote.table.drop(columns="seconds"), local.table.drop(columns="seconds"))
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)


def test_lost_scheduler_is_a_clear_error():
    arguments = ["vgcnkit", "run", write_run_file({"k": [1, 2]}), "--out", "out", "--scheduler"]
    environment = os.environ | {"DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT": "10s"}
    Path("block1").touch()
    with (
        start_cluster(1) as (address, scheduler, _),
        start_module(*arguments, address, env=environment, stderr=subprocess.PIPE, text=True) as command,
    ):
        toys.wait_until(lambda: command.poll() is not None or 1 in dict(read_starts()))
        scheduler.kill()
        _, stderr = command.communicate(timeout=600)
    assert command.returncode == 1 and "Traceback" not in stderr
    assert stderr.splitlines()[-1].startswith(f"Lost the connection to the Dask scheduler at {address}")
    assert records.read_record(Path("out"))["status"] == "started"
