import json
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest
import toys

from vgcnkit._runs import records, runner
from vgcnkit._runs.plan import read_notebook


@pytest.fixture
def create_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("out {x}").mkdir()  # papermill would format the braces

    def create(*cells, **options):
        notebook = read_notebook(Path(toys.write_notebook(tmp_path / "toy.ipynb", "k = 1", *cells)))
        return replace(runner.Job(notebook, {}, Path("out {x}"), timeout=300), **options)

    yield create
    runner.close_kernels()


def read_output(job):
    return toys.read_stream_output(job.output_path / "toy.ipynb")


def test_kernel_has_this_python_and_the_callers_thread_variables(create_job, tmp_path, monkeypatch):
    spec = tmp_path / "jupyter/kernels/python3/kernel.json"
    spec.parent.mkdir(parents=True)
    spec.write_text(json.dumps({"argv": ["no-such-python"], "display_name": "Other", "language": "python"}))
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path / "jupyter"))
    monkeypatch.setenv("MKL_NUM_THREADS", "3")
    monkeypatch.delenv("OMP_NUM_THREADS", raising=False)
    text = 'a "quoted" \\ {path} 跳\n'
    values = "sys.prefix, k, os.getenv('MKL_NUM_THREADS'), os.getenv('OMP_NUM_THREADS')"
    job = create_job(f"import os, sys, json; print(json.dumps([{values}]))", parameters={"k": text})
    for name in ("MKL_NUM_THREADS", "OMP_NUM_THREADS"):  # as Dask does for its workers
        monkeypatch.setenv(name, "1")
    assert runner.execute_notebook(job) == {"error": "", "devices": {}, "sources": {}}
    assert json.loads(read_output(job)) == [sys.prefix, text, "3", None]


@pytest.mark.parametrize(
    "code, cause",
    [
        ("1 / 0", "ZeroDivisionError: division by zero"),
        ("import vgcnkit as vk; raise vk.KitError('Do this instead.')", "Do this instead."),
        ("import os; os._exit(1)", "the kernel died"),
        ("import time; time.sleep(600)", "it timed out after 8 s"),
    ],
)
def test_failure_names_the_cell_and_keeps_the_notebook_and_stops_the_kernel(create_job, code, cause):
    timeout = 8 if "sleep" in code else 300
    job = create_job("import os; print(os.getpid())", code, "print('never')", timeout=timeout, reuse_key="a")
    error = records.execute_and_record(job)
    assert error.startswith(f"{job.output_directory / 'toy.ipynb'} stopped at cell In [3]: {cause}")
    assert not psutil.pid_exists(int(read_output(job)))
    assert records.read_record(job.output_path)["error"] == error
    assert not records.is_finished(job.output_path)


def test_kernel_is_reset_and_reused_for_one_key_and_replaced_when_dead(create_job):
    state = "os.getpid(), 'leftover' in dir(), os.path.exists('toy.ipynb'), get_ipython().execution_count"
    job = create_job(f"import os; print({state}); leftover = 1; os.chdir('..')")

    def execute(reuse_key):
        assert runner.execute_notebook(replace(job, reuse_key=reuse_key))["error"] == ""
        return read_output(job).split()

    first = execute("a")
    assert first[1:3] == ["False", "True"]
    assert execute("a") == first
    other = execute("b")
    assert other[0] != first[0] and not psutil.pid_exists(int(first[0]))
    psutil.Process(int(other[0])).kill()
    toys.wait_until(lambda: not runner._idle_kernels[0][0].is_alive())
    assert execute("b")[0] != other[0]


def test_progress_bars_are_relayed_and_not_stored(create_job, monkeypatch):
    monkeypatch.delenv("VGCNKIT_PROGRESS", raising=False)
    loop = "for _ in show_progress(range(4), 'Training mlp'): time.sleep(0.5)"
    job = create_job("import time; from vgcnkit._progress import show_progress", loop)
    messages = []
    assert runner.execute_notebook(job, lambda text, is_heading: messages.append(text))["error"] == ""
    assert "Training mlp: 75%" in messages
    assert "display_data" not in (job.output_path / "toy.ipynb").read_text(encoding="utf-8")
