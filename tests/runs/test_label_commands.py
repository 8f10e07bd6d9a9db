import io
from pathlib import Path

import pandas as pd
import pytest
from clips import write_video
from labeling_inputs import write_unlabeled_clips

from vgcnkit._runs.cli import main

LABEL = ["label", "clips", "--backbone", "resnet50", "--labels", "labels.csv"]


@pytest.fixture(autouse=True)
def flat_directory(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_unlabeled_clips()
    Path("clips/broken.png").write_bytes(b"not an image")


def write_labels():
    rows = [f"clips/{label}{index}.png,{label}\n" for label in ("red", "blue") for index in range(2)]
    Path("labels.csv").write_text("".join(["path,label\n", *rows]))


def test_label_without_labels_suggests_rows_that_label_the_rest(capsys):
    assert main([*LABEL, "--out", "all.csv", "--suggest", "4"]) == 1
    out, err = capsys.readouterr()
    assert "at least 2 classes" in err and not Path("all.csv").exists()
    rows = pd.read_csv(io.StringIO(out[out.index("path,label") :]))
    rows.assign(label=rows.path.str.extract("(red|blue)")).to_csv("labels.csv", index=False)

    for _ in range(2):  # an earlier output is replaced
        assert main([*LABEL, "--out", "all.csv"]) == 0
    table = pd.read_csv("all.csv").set_index("name")
    assert "Cannot read" in table.error["broken"] and pd.isna(table.label["broken"])
    table = table.drop("broken")
    assert len(table) == 12 and table.label.tolist() == table.index.str[:-1].tolist()
    assert sorted(table.source.value_counts()) == [4, 8]

    edited = Path("all.csv").read_text().replace(",red,", ",corrected,", 1)
    Path("all.csv").write_text(edited)
    assert main([*LABEL, "--out", "all.csv"]) == 1 and Path("all.csv").read_text() == edited


@pytest.mark.parametrize(
    "out", ["labels.csv", "./clips/../labels.csv", "notes.csv", "clips/red0.png", "clips"]
)
def test_out_never_overwrites_the_labels_or_another_file(out, capsys):
    write_labels()
    Path("notes.csv").write_text("name,path,label\n")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    assert main([*LABEL, "--out", out]) == 1
    assert main(["predict", "model.vgcn", "clips", "--out", out]) == 1
    assert capsys.readouterr().err.count("choose another name") == 2
    assert before == {path: path.read_bytes() for path in Path().rglob("*.*")}


def test_earlier_output_that_is_the_labels_file_is_not_overwritten(capsys):
    Path("labels.csv").write_text("name,path,label,confidence,source,uncertain,error\n")
    assert main([*LABEL, "--out", "labels.csv"]) == 1
    assert "is the labels file" in capsys.readouterr().err


def test_predict_takes_files_and_directories_and_reports_an_unreadable_file_in_its_row(capsys):
    write_labels()
    assert main([*LABEL, "--save-model", "model.vgcn"]) == 0
    capsys.readouterr()
    assert main(["predict", "model.vgcn", "clips/blue5.png", "--top", "1"]) == 0
    header, row = capsys.readouterr().out.splitlines()
    assert header.split() == ["path", "rank", "label", "probability"] and row.split()[1:3] == ["1", "blue"]

    write_video(Path("videos/a.mp4"), n_frames=50)
    Path("videos/b.mp4").write_bytes(b"not a video")
    for options, row_count in [([], 1), (["--top", "2"], 2), (["--timeline", "1"], None)]:
        assert main(["predict", "model.vgcn", "videos", "--out", "out.csv", *options]) == 0
        table = pd.read_csv("out.csv")
        readable, unreadable = table[:-1], table.iloc[-1]
        assert unreadable.path.endswith("b.mp4") and "b.mp4" in unreadable.error
        assert readable.label.isin(["red", "blue"]).all() and readable.error.isna().all()
        assert len(readable) == row_count or (readable.start.min(), readable.end.max()) == (0, 2)
    assert main(["predict", "model.vgcn", "videos/b.mp4"]) == 1
