import shutil

import av
import numpy as np
import pandas as pd
import pytest
from dataset_files import format_rows, write_clips, write_text

import vgcnkit as vk
from vgcnkit.dataset import get_dataset_info

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "set"


def test_class_directories_give_a_sorted_table_with_groups(root):
    write_clips(root, "b/v_B_g01_c02.avi", "b/v_B_g01_c01.avi", "a/v_A_g01_c01.avi", "a/x.mp4", "b/x.mp4")
    clips = vk.load_dataset(root)
    assert format_rows(clips, "label", "name", "group") == [
        "a v_A_g01_c01 a/g01",
        "a x a/x (own)",
        "b v_B_g01_c01 b/g01",
        "b v_B_g01_c02 b/g01",
        "b x b/x (own)",
    ]
    assert clips.path[1] == str(root / "a" / "x.mp4")
    assert (clips.attrs["title"], clips.attrs["generated"]) == ("set", False)
    summary = vk.describe_dataset(clips)
    assert "5 clips, 2 classes, 4 groups" in summary and "Alone in their group: 3 clips" in summary


def test_fingerprint_depends_on_content(root):
    before = vk.load_dataset(write_clips(root, "a/1.png", "b/1.png")).attrs["fingerprint"]
    assert vk.load_dataset(write_clips(root, "a/1.png")).attrs["fingerprint"] != before


def test_summary_reports_a_given_split_that_shares_groups(root):
    clips = vk.load_dataset(write_clips(root, "train/a/v_A_g01_c01.png", "test/a/v_A_g01_c02.png"))
    assert "1 of 1 test clips share a group" in vk.describe_dataset(clips)
    assert vk.describe_dataset(clips.astype({"split": "category"})) == vk.describe_dataset(clips)


def test_copies_merge_groups_and_official_splits_report_them(root):
    write_clips(root, *(f"a/v_A_g{g:02}_c01.png" for g in (1, 2, 8, 9, 10)), "b/x.png")
    shutil.copy(root / "a/v_A_g01_c01.png", root / "a/v_A_g08_c02.png")
    shutil.copy(root / "a/v_A_g08_c01.png", root / "b/y.png")
    clips = vk.load_dataset(root)
    assert clips.name[clips.group == "a/g01"].tolist() == ["v_A_g01_c01", "v_A_g08_c01", "v_A_g08_c02", "y"]
    assert "a/v_A_g01_c01 = a/v_A_g08_c02" in vk.describe_dataset(clips)
    with pytest.warns(UserWarning, match="1 of 2 test clips share a group .*Copies among them: 1"):
        assert vk.make_split(clips, "official1").test.tolist() == [0, 1]


def test_unreadable_files_are_all_named_and_skipping_is_recorded(root):
    write_clips(root, "a/intact.mp4", "a/truncated.mp4", "b/intact.mp4")
    (root / "a/truncated.mp4").write_bytes((root / "a/truncated.mp4").read_bytes()[:200])
    write_text(root / "b/empty.avi", "")
    with av.open(str(root / "b/sound.mkv"), "w") as file:
        sound = av.AudioFrame.from_ndarray(np.zeros((1, 800), np.int16), layout="mono")
        sound.sample_rate = 8000
        file.mux(file.add_stream("pcm_s16le", rate=8000, layout="mono").encode(sound))
    with pytest.raises(
        vk.KitError, match=r"(?s)3 of 5.*skip_unreadable.*truncated.mp4.*empty.avi.*sound.mkv"
    ):
        vk.load_dataset(root)
    clips = vk.load_dataset(root, skip_unreadable=True)
    assert clips.name.to_dict() == {0: "intact", 1: "intact"}
    assert clips.attrs["skipped"] == ["a/truncated.mp4", "b/empty.avi", "b/sound.mkv"]
    assert "b/empty.avi" in vk.describe_dataset(clips)


def test_unwritable_cache_is_not_reported_as_unreadable_clips(root, empty_cache):
    write_text(empty_cache, "a file at the path of the cache directory")
    with pytest.raises(vk.KitError, match="^Cannot write to the cache"):
        vk.load_dataset(write_clips(root, "a/1.png", "b/1.png"), skip_unreadable=True)


def test_invalid_source_raises_a_one_line_error(root, tmp_path):
    (tmp_path / "empty").mkdir()
    table = write_text(write_clips(root, "a.png") / "clips.csv", "path,label\na.png,x")
    for source, options, message in [
        (tmp_path / "missing", {}, "no data set at"),
        ("", {}, "no data set at"),
        (pd.DataFrame({"path": ["a.png"]}), {}, "source must be .* not DataFrame"),
        (tmp_path / "empty", {}, "contains no videos"),
        (write_text(tmp_path / "clips.zip", ""), {}, "extract"),
        (table, {"labels": table}, "labels applies to a directory"),
        (root, {"columns": {"label": "x"}}, "columns applies to a table"),
        (root, {"labels": root / "absent.csv"}, "absent.csv: No such file"),
    ]:
        with pytest.raises(vk.KitError, match=message) as error:
            vk.load_dataset(source, **options)
        assert "\n" not in str(error.value)


def test_dataset_info_follows_the_rows(root, empty_cache, monkeypatch):
    demo_directory = write_clips(empty_cache / "vgcnkit-demo", "a/1.png", "b/1.png")
    monkeypatch.setattr("vgcnkit._demo.scenes.get_demo_directory", lambda: demo_directory)
    demo, own = vk.load_dataset(), vk.load_dataset(write_clips(root, "a/2.png", "b/2.png"))
    assert vk.describe_dataset(demo).startswith("demo (generated): 2 clips")
    combined, minimal = pd.concat([demo, own]), pd.DataFrame({"label": ["a"], "group": [1]})
    infos = [get_dataset_info(table) for table in [demo, demo[:1], own, combined, minimal]]
    assert [info.generated for info in infos] == [True, True, False, True, False]
    assert [info.name for info in infos] == ["demo", "demo", "set", "clips", "clips"]
    assert len({info.fingerprint for info in infos}) == 5
    assert get_dataset_info(combined[2:]).fingerprint == own.attrs["fingerprint"]
    assert "4 clips, 2 classes" in vk.describe_dataset(combined)


def test_flat_directory_loads_with_no_labels(root):
    clips = vk.load_dataset(write_clips(root, "b.mp4", "a.mp4"))
    assert format_rows(clips, "name", "label") == ["a ?", "b ?"] and clips.group.is_unique
    assert "0 classes" in vk.describe_dataset(clips) and "Unlabelled: 2 clips" in vk.describe_dataset(clips)


def test_labels_file_labels_a_directory_and_also_loads_alone(root, tmp_path):
    write_clips(root, "mon/a.mp4", "mon/b.mp4", "tue/c.mp4")
    labels = write_text(tmp_path / "labels.csv", "path,label\n")
    assert format_rows(vk.load_dataset(root, labels=labels), "name", "label") == ["a ?", "b ?", "c ?"]
    write_text(labels, f"path,label,group\nset/tue/c.mp4,jump,ann\n{root}/mon/b.mp4,wave,bob\n")
    expected = ["c jump ann", "b wave bob", "a ? a (own)"]
    assert format_rows(vk.load_dataset(root, labels=labels), "name", "label", "group") == expected
    assert format_rows(vk.load_dataset(labels), "name", "label", "group") == expected[:2]
    write_text(labels, "path,label\nmon/a.mp4,jump\n")
    with pytest.raises(vk.KitError, match=r"match no clip .*mon/a.mp4"):
        vk.load_dataset(root, labels=labels)


def test_siblings_share_a_group_when_only_one_is_labelled(root):
    write_clips(root, "v_A_g01_c01.png", "v_A_g01_c02.png", "v_B_g01_c01.png")
    clips = vk.load_dataset(root, labels=write_text(root / "l.csv", "path,label\nv_A_g01_c01.png,jump"))
    assert clips.group.tolist() == ["A/g01", "A/g01", "B/g01"] and clips.attrs["ignored"] == []


def test_skip_unreadable_finds_damage_inside_a_file(root):
    write_clips(root, "a/damaged.mp4", "a/intact.mp4", frame_count=30)
    data = bytearray((root / "a/damaged.mp4").read_bytes())
    data[len(data) // 3 : len(data) // 3 + 300] = bytes(300)
    (root / "a/damaged.mp4").write_bytes(data)
    assert vk.load_dataset(root, skip_unreadable=True).attrs["skipped"] == ["a/damaged.mp4"]


def test_a_clip_labelled_outside_the_split_directories_is_a_training_clip(root):
    write_clips(root, "train/a/x.png", "test/a/y.png", "unlabelled/z.png")
    labels = write_text(root / "labels.csv", "path,label\ntest/a/y.png,a\nunlabelled/z.png,a")
    assert format_rows(vk.load_dataset(root, labels=labels), "name", "split") == [
        "y test",
        "z train",
        "x train",
    ]
