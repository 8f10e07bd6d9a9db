import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest
import toys

import vgcnkit as vk
from vgcnkit._io import cache
from vgcnkit._runs.cli import main
from vgcnkit._runs.console import format_table_2
from vgcnkit.config import BACKBONES


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_help_imports_no_large_library():
    command = [sys.executable, "-X", "importtime", "-m", "vgcnkit", "--help"]
    process = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.split("|")[-1].strip() for line in process.stderr.splitlines()}
    assert "vgcnkit._runs.cli" in imported
    assert not {"numpy", "pandas", "pydantic", "papermill", "torch", "keras"} & imported
    assert all(name in process.stdout for name in ("run", "init", "cache", "label", "predict", "grade"))


@pytest.mark.parametrize(
    "arguments, message",
    [
        ("-p nframes 5", "did you mean 'n_frames'"),
        ("experiment -p n_frames five", "n_frames must be a valid integer"),
        ("experiment -p models mlp,gcn-treshold", "did you mean 'gcn-threshold'"),
        ("experiment -p models probe -p dropout 0.1", "No model of this run uses dropout"),
        ("experiment -p dataset nowhere", "There is no data set at 'nowhere'"),
        ("experiment -p features nowhere.npz", "There is no features file"),
        ("tabel2", "did you mean 'table2'"),
        ("--workers 0", "--workers must be"),
        ("--scheduler tcp://127.0.0.1:1", "run file"),
        ("experiment --out mine", "mine is not empty"),
        ("table2 --out mine", "mine is not empty"),
        ("experiment --out mine/notes.txt", "is not empty"),
    ],
)
def test_invalid_argument_gives_one_line_before_any_work(arguments, message, capsys):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("user data")
    assert main(["run", *arguments.split()]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert sorted(Path().rglob("*")) == [Path("mine"), Path("mine/notes.txt")]


def test_run_prints_and_records_and_is_not_overwritten(capsys):
    dataset = toys.write_image_dataset("2024")
    command = f"run experiment -p dataset {dataset} -p models mlp -p splits paper -p dropout 0.25".split()
    assert main(command) == 0
    (directory,) = Path("runs").iterdir()
    out = capsys.readouterr().out
    expected_order = ["2024: 12 clips, 2 classes", "Writing to", "tensorflow on ", "Notebook:", "accuracy"]
    assert sorted(expected_order, key=out.index) == expected_order
    assert pd.read_csv(directory / "results.csv")[["model", "dropout"]].to_numpy().tolist() == [["mlp", 0.25]]
    record = json.loads((directory / "run.json").read_text())
    assert record["parameters"].items() >= {"dataset": "2024", "seed": 0, "dropout": 0.25}.items()
    assert record["fingerprint"] == vk.load_report(directory).about["fingerprint"]
    assert record["status"] == "finished" and "tensorflow" in record["versions"].keys() & record["devices"]
    assert main([*command, "--out", str(directory)]) == 1


def test_notebook_runs_in_its_directory_and_a_given_dataset_is_relative_to_the_caller():
    toys.write_image_dataset("data", per_class=2)
    toys.write_image_dataset("lesson/data", per_class=3)
    Path("lesson/helper.py").write_text("NAME = 'module'")
    Path("lesson/notes.txt").write_text("file")
    cell = "import helper, vgcnkit as vk; print(helper.NAME, open('notes.txt').read(), len(vk.load_dataset(dataset)))"
    notebook = toys.write_notebook("lesson/toy.ipynb", "dataset = 'data'", cell)
    assert main(["run", notebook, "--out", "default"]) == 0
    assert toys.read_stream_output("default/toy.ipynb") == "module file 6\n"
    assert main(["run", notebook, "-p", "dataset", "data", "--out", "given"]) == 0
    assert toys.read_stream_output("given/toy.ipynb") == "module file 4\n"


def test_table_2_has_the_paper_the_recorded_runs_and_this_run_in_100_columns():
    ten_classes = vk.recorded("ucf101-ten-classes")
    report = ten_classes.where(model=["c3d", "mlp"], split=["paper", "official1"], seed=0)
    report.table.loc[:, ["dataset", "generated", "accuracy"]] = ["demo", True, 0.125]
    text = format_table_2(report)
    assert max(map(len, text.splitlines())) <= 100 and "this run: demo (generated)" in text
    rows = {line.split()[0]: line.replace("|", " ").split()[1:] for line in text.splitlines()[-7:]}
    assert list(rows) == vk.paper_table().model.tolist()
    assert re.search(r"the paper .* 101 classes .* 10 classes .* this run, generated", text)
    assert rows["c3d"][:3] == ["33", "-", "-"] and all(cell.endswith("*") for cell in rows["c3d"][3:])
    long_run = vk.recorded("ucf101-threshold-4000").table.accuracy.item()
    assert rows["gcn-threshold"][1:3] == [f"{100 * long_run:.1f}!", "-"]
    one_frame = vk.recorded("ucf101-one-frame").where(backbone="resnet50")
    expected = [
        run.where(model="mlp", split=split).table.accuracy.mean()
        for run in (one_frame, ten_classes)
        for split in ("paper", ["official1", "official2", "official3"])
    ]
    assert rows["mlp"] == ["73", *(f"{100 * value:.1f}" for value in expected), "12.5", "12.5"]
    for run in (one_frame, ten_classes):  # a mean must not pool different settings
        assert run.where(model=list(rows)).get_varying_settings() == []


def test_init_keeps_edits_and_omits_the_solutions():
    assert main(["init", "course"]) == 0
    assert not Path("course/instructor").exists()
    edited, deleted = Path("course/notebooks/experiment.ipynb"), Path("course/papermill_runs/table2.yaml")
    edited.write_text("my work")
    deleted.unlink()
    assert main(["init", "course"]) == 0
    assert edited.read_text() == "my work" and deleted.exists()


def test_cache_shows_its_size_and_clears_only_its_own_files(empty_cache, capsys):
    cache.store("features", "key", bytes(2_000_000))
    (empty_cache / "other.txt").write_text("user data")
    assert main(["cache"]) == 0
    assert "2.0 MB" in capsys.readouterr().out
    assert main(["cache", "--clear"]) == 0
    assert [path.name for path in empty_cache.iterdir()] == ["other.txt"]


def test_cache_fill_requests_every_backbone_for_demo_and_the_named_dataset(monkeypatch):
    loaded, extracted = [], set()
    monkeypatch.setitem(
        sys.modules, "vgcnkit.backbones", type("Module", (), {"load_backbone": loaded.append})
    )
    monkeypatch.setattr(vk, "load_dataset", lambda source: source)
    monkeypatch.setattr(vk, "extract_features", lambda clips, backbone, **_: extracted.add((clips, backbone)))
    assert main(["cache", "--fill", "mine"]) == 0
    assert loaded == list(BACKBONES)
    assert extracted == {(source, backbone) for backbone in BACKBONES for source in ("demo", "mine")}
