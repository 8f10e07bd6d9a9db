import shutil
import unicodedata

import numpy as np
import pandas as pd
import pytest
from dataset_files import format_rows, write_clips, write_text
from PIL import Image

import vgcnkit as vk

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "set"


def test_system_files_and_cover_images_do_not_change_the_table(root, tmp_path):
    clean = vk.load_dataset(
        write_clips(root, "café/a (1)!+[x].mp4", "café/b.mp4", "跳 绳/b.mp4", "跳 绳/c.mp4")
    )
    inner = shutil.copytree(root, tmp_path / "cluttered" / "wrap")
    (inner / "café/b.mp4").rename(inner / "café/b.MP4")
    write_clips(
        inner, "跳 绳/cover.jpg", "跳 绳/b.jpg", "跳 绳/c.jpg", "logo.png", ".ipynb_checkpoints/b.mp4"
    )
    (inner / "café").rename(inner / unicodedata.normalize("NFD", "café"))
    (inner / "empty").mkdir()
    for other_file in [
        ".DS_Store",
        "跳 绳/._b.mp4",
        "跳 绳/Thumbs.db",
        "../__MACOSX/wrap/x.mp4",
        "../README.md",
    ]:
        write_text(inner / other_file, "not a clip")
    cluttered = vk.load_dataset(inner.parent)
    pd.testing.assert_frame_equal(cluttered.drop(columns="path"), clean.drop(columns="path"))
    assert cluttered.attrs["fingerprint"] == clean.attrs["fingerprint"]
    summary = vk.describe_dataset(cluttered)
    assert "README.md" in summary and "cover.jpg" in summary and str(tmp_path) not in summary


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("a/1.jpg a/2.jpg b/1.png", ["a 1", "a 2", "b 1"]),
        ("a/1.jpg a/2.jpg a/3.mp4 b/1.png", ["a 1", "a 2", "a 3", "b 1"]),
        ("a/x.1/1.jpg a/x.1/2.jpg a/x.1/preview.mp4 b/y/1.png", ["a x.1", "b y"]),
        ("a/monday/x.mp4 a/y.mp4 b/z.mp4", ["a x", "a y", "b z"]),
        (
            "a/mon/x.mp4 a/mon/y.mp4 a/mon/z.mp4 a/mon/1.jpg a/mon/2.jpg a/mon/3.jpg a/mon/4.jpg b/w.mp4",
            ["a x", "a y", "a z", "b w"],
        ),
        ("bus/x.mp4 train/x.mp4", ["bus x", "train x"]),
        ("v_A_g01_c01.avi v_B_g01_c01.avi intro.mp4", ["A v_A_g01_c01", "B v_B_g01_c01", "? intro"]),
        ("w/v_A_g01_c01/1.jpg w/v_B_g01_c01/1.jpg", ["A v_A_g01_c01", "B v_B_g01_c01"]),
        ("v_HandStandPushups_g01_c01.avi", ["HandstandPushups v_HandStandPushups_g01_c01"]),
        ("a/x.mp4 unlabelled/y.mp4", ["a x", "? y"]),
        ("a/mon/x.mp4 Unlabeled/y/1.jpg", ["a x", "? y"]),
        ("labelled/a/x.mp4 labelled/b/y.mp4 unlabelled/z.mp4", ["a x", "b y", "? z"]),
        ("a/x.mp4 b/y.mp4 z.mp4", ["a x", "b y", "? z"]),
        ("w/x.mp4 w/y.mp4 w/thumbnails/x.jpg w/logo.png", ["? x", "? y"]),
        ("x.png y.png", ["? x", "? y"]),
        ("train/a/x/1.jpg train/b/y/1.jpg test/z/1.jpg test/z/2.jpg", ["a x", "b y", "? z"]),
        ("train/a/x.jpg train/b/y.jpg test/images/z.jpg", ["a x", "b y", "? z"]),
        ("train/a/x.jpg test/z.jpg", ["a x", "? z"]),
        ("train/a/x.mp4 test/z.mp4 unlabelled/w.mp4", ["a x", "? w", "? z"]),
        ("train/a/x.mp4 test/a/y.mp4 test/b/z.mp4", ["a x", "a y", "b z"]),
        ("train/a/x/1.jpg test/a/y/1.jpg test/b/z/1.jpg", ["a x", "a y", "b z"]),
    ],
)
def test_layouts(root, files, expected):
    assert format_rows(vk.load_dataset(write_clips(root, *files.split())), "label", "name") == expected


def test_flow_images_are_not_frames(root):
    write_clips(
        root,
        *(
            f"{label}/x/{series}_0000{i}.png"
            for label in "ab"
            for series in ["img", "flow_x"]
            for i in (1, 2)
        ),
    )
    frames = vk.read_frames(vk.load_dataset(root).path[0], 2, "centres")
    assert np.array_equal(frames, [Image.open(root / f"a/x/img_0000{i}.png") for i in (1, 2)])


@pytest.mark.parametrize("pattern", ["{part}/{label}/x.png", "wrap/{label}/{part}/x.png"])
def test_train_val_and_test_directories_are_the_split(root, pattern):
    write_clips(
        root, *(pattern.format(part=s, label=c) for s in ["Train", "validation", "test"] for c in "ab")
    )
    clips = vk.load_dataset(root)
    assert format_rows(clips, "label", "split") == [
        "a test",
        "a train",
        "a val",
        "b test",
        "b train",
        "b val",
    ]
    assert clips.group.is_unique
    assert vk.make_split(clips).test.tolist() == [0, 3]


def test_official_splits_follow_the_group_number(root):
    clips = vk.load_dataset(write_clips(root, *(f"v_A_g{g:02}_c01.png" for g in [1, 7, 8, 14, 15, 21, 22])))
    tested = [vk.make_split(clips, f"official{i}").test.tolist() for i in (1, 2, 3)]
    assert tested == [[0, 1], [2, 3], [4, 5]]


@pytest.mark.parametrize("lists_directory", ["set/lists", "ucfTrainTestlist", "elsewhere"])
def test_ucf_lists_override_group_numbers_in_any_letter_case(root, tmp_path, lists_directory):
    write_clips(root, *(f"Hand_stand/v_HandStand_g0{g}_c01.png" for g in (1, 2, 3)), "Jump/my clip.png")
    lists = tmp_path / lists_directory
    write_text(
        lists / "trainlist01.txt", "\ufeffHandstand/v_handstand_g01_c01.avi 1\r\n\r\njump\\My Clip.avi 2\r\n"
    )
    write_text(lists / "testlist01.txt", "Handstand/v_HandStand_g02_c01.avi\r\n")
    clips = vk.load_dataset(root, lists=lists if lists_directory == "elsewhere" else None)
    assert clips.official1.tolist() == ["train", "test", "", "train"]
    assert clips.attrs["ignored"] == []


def test_unrelated_or_contradictory_lists_are_rejected(root, tmp_path):
    write_clips(root, "v_A_g01_c01.png")
    with pytest.raises(vk.KitError, match="No split list"):
        vk.load_dataset(root, lists=tmp_path)
    for part in ("train", "test"):
        write_text(root / f"{part}list01.txt", "A/v_A_g01_c01.avi")
    with pytest.raises(vk.KitError, match="second part"):
        vk.load_dataset(root)


@pytest.mark.parametrize("directory", ["", "ride_bike/"])
def test_hmdb_names_and_lists(root, directory):
    names = [
        f"{source}_ride_bike_f_cm_np1_le_med_{i}.avi" for i, source in enumerate(["A_+!", "A_+!", "B", "C"])
    ]
    write_clips(root, *(directory + name for name in names))
    lines = [f"{name} {code} \n" for name, code in zip(names, "1120", strict=True)]
    write_text(root.parent / "testTrainMulti_7030_splits/ride_bike_test_split2.txt", "".join(lines))
    clips = vk.load_dataset(root)
    assert set(clips.label) == {"ride_bike"}
    assert format_rows(clips, "group", "official2") == ["ride_bike/A_+! train"] * 2 + [
        "ride_bike/B test",
        "ride_bike/C ",
    ]


def test_invalid_lists_of_another_data_set_are_not_used(tmp_path):
    for name in ("trainlist01.txt", "testlist01.txt"):
        (tmp_path / name).write_text("A/v_A_g01_c01.avi\n")
    for i, label in enumerate("ab"):
        (tmp_path / "mine" / label).mkdir(parents=True)
        Image.new("L", (8, 8), i).save(tmp_path / "mine" / label / "1.png")
    assert list(vk.load_dataset(tmp_path / "mine")) == ["name", "path", "label", "group"]


def test_real_ucf_lists_agree_with_the_group_numbers(real_data, tmp_path):
    listed = vk.load_dataset(real_data / "ucf101-clips", lists=real_data / "ucfTrainTestlist")
    by_name = vk.load_dataset(shutil.copytree(real_data / "ucf101-clips", tmp_path / "alone"))
    pd.testing.assert_frame_equal(listed.drop(columns="path"), by_name.drop(columns="path"))
    assert (len(listed), listed.group.nunique(), listed.label[0]) == (234, 125, "HandstandPushups")


def test_real_hmdb_clips_match_their_lists(real_data):
    clips = vk.load_dataset(real_data / "hmdb51")
    assert clips.label.tolist() == ["cartwheel", "golf", "wave"]
    assert clips.group[2] == "wave/TrumanShow" and clips.official1[2] in ("train", "test")
