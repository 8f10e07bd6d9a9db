import openpyxl
import pandas as pd
import pytest
from dataset_files import format_rows, write_clips, write_text
from hypothesis import given
from hypothesis import strategies as st

import vgcnkit as vk
from vgcnkit._io.clip_table import read_clip_table
from vgcnkit._io.tables import write_csv
from vgcnkit._video.clips import list_clips

pytestmark = pytest.mark.usefixtures("empty_cache")


@pytest.fixture
def root(tmp_path):
    return tmp_path / "set"


CLEAN_CSV = "path,label,group,split\nv/a.png,007,01,train\nv/é b.png,NA,1,test\n"


def load_table(root, text, encoding="utf-8", **options):
    write_clips(root, "a.png", "b.png", "c.png")
    return vk.load_dataset(write_text(root / "clips.csv", text, encoding), **options)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN_CSV,
        "\ufeff" + CLEAN_CSV.replace(",", ";").replace("\n", "\r\n"),
        CLEAN_CSV.replace(",", "\t").replace("\n", "\r"),
        CLEAN_CSV.replace(",", " , ").replace("/", "\\"),
        CLEAN_CSV.upper(),
        "My clips, 2024\n\n" + CLEAN_CSV.replace("\n", ",,\n,,,,,\n\n"),
        CLEAN_CSV + CLEAN_CSV,
        'Split;Notes;Class;File name;Group\nTesting;"x;\ny";"NA";./v/é b.png;1\ntrain;;007;v/a.png;01',
    ],
)
def test_csv_dialects_give_the_same_table(root, text):
    write_clips(root, "v/a.png", "v/é b.png")
    clips = vk.load_dataset(write_text(root / "clips.csv", text))
    assert format_rows(clips, "label", "group", "split") == ["007 01 train", "NA 1 test"]
    assert all(map((root / "v/é b.png").samefile, clips.path[1:])) and (root / "v/a.png").samefile(
        clips.path[0]
    )


def test_groups_span_classes_and_default_to_the_clip_name(root):
    write_clips(root, "1.png", "2.png", "v_A_g03_c01.png")
    clips = vk.load_dataset(
        write_text(root / "c.csv", "path,label,group\n1.png,a,ann\n2.png,b,ann\nv_A_g03_c01.png,b")
    )
    assert clips.group.tolist() == ["ann", "ann", "b/g03"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no header"),
        ("a.png,x", "no header"),
        ("path,label\n", "lists no clips"),
        ("path,label\n\n,x", "no path on line 3"),
        ("path,label\na.png,x,y", "more cells than headers on line 2"),
        ("path,label\na.png,é", "label .* line 2 .* not UTF-8"),
        ("path,label\né.png,x", "path .* line 2 .* not UTF-8"),
        ("path,label\na.png,x\nb.png,X", "differ only in case"),
        ("path,label\na.png,jump rope\nb.png,jump_rope", "differ only in case or punctuation"),
        ("path,label\na.png,jump\nb.png,jump.", "differ only"),
        ("path,label\na.png,x\nTotal,1", "Total"),
        ("path,label,start,end\na.png,x,?,1", "start on line 2"),
        ("path,label\na.png,1\nb.png,1.0", "differ only"),
        ("path,label\na.png,x\na.png,y", "Lines 2 and 3"),
        ("path,label\nabsent.png,x\nmissing.png,x\na.png,x", "(?s)absent.png.*missing.png"),
        ("path,label,split\na.png,x,tset", "line 2.*did you mean 'test'"),
        ("path,label,split\na.png,x,train\nb.png,x,", r"no split \(b\)"),
        ('path,label,notes\na.png,x,\nb.png,x,"dark\nc.png,y,\n', "quoted cell on line 3"),
        ('path,label,notes\na.png,x,"dark\nb.png,x,\nc.png,y,12"\n', "quoted cell on line 2"),
        ('path,label,notes\na.png,x,"dark\nb.png,x,"ok"\nc.png,y,\n', "quoted cell on line 2"),
        ("path,label,Group ID\na.png,x,1", "columns={'group': 'Group ID'}"),
        ("path,label,Splits\na.png,x,train", "columns={'split': 'Splits'}"),
        ("path,label,gruop\na.png,x,1", "columns={'group': 'gruop'}"),
        ("path,label,startTime,endTime\na.png,x,1,2", "columns={'start': 'startTime'}"),
        ("path,label,start,duration\na.png,x,1,2", "no column 'end'"),
        ("path,behaviour\na.png,x", "no column 'label' .unused columns: behaviour"),
        ("path,label,label\na.png,x,y", "several columns"),
        ("path,label,start,end\na.png,x,2,1", "line 2.*greater than"),
        ("path,label,start,end\na.png,x,-1,1", "start on line 2"),
        ("path;label;start;end\na.png;x;0;1,500", "end on line 2"),
    ],
)
def test_ambiguous_csv_is_rejected_with_its_cause(root, text, message):
    with pytest.raises(vk.KitError, match=message):
        load_table(root, text, "cp1252")


def test_group_spellings_are_one_group(root):
    clips = load_table(root, "path,label,group\na.png,x,Ann\nb.png,x,ann\nc.png,x,Bob")
    assert clips.group.tolist() == ["Ann", "Ann", "Bob"]
    assert load_table(root, "path,label,group\na.png,x,1_11\nb.png,x,11_1").group.is_unique


@pytest.mark.parametrize("placeholder", ["", "?", "??", "-", "N/A", "#N/A", "unlabelled"])
def test_placeholders_are_missing_labels(root, placeholder):
    assert format_rows(load_table(root, f"path,label\na.png,{placeholder}\nb.png,x"), "label", "name") == [
        "x b",
        "? a",
    ]


def test_minus_is_a_class_beside_plus(root):
    assert load_table(root, "path,label\na.png,-\nb.png,+").label.tolist() == ["+", "-"]


@pytest.mark.parametrize("label", ["jump\u00a0rope", "jump  rope", "jump rope\u200b"])
def test_invisible_differences_are_one_class(root, label):
    assert load_table(root, f"path,label\na.png,jump rope\nb.png,{label}").label.tolist() == ["jump rope"] * 2


def test_windows_1252_in_an_unused_column_is_read(root):
    clips = load_table(root, "path,label,temperature °C\na.png,x,20°\nb.png,y,21°", "cp1252")
    assert format_rows(clips, "name", "label") == ["a x", "b y"]


def test_columns_can_be_named_or_disabled_and_unused_ones_are_listed(root):
    text = "Recording,behaviour,Group ID,Splits,notes\na.png,x,ann,2,dark"
    columns = {"path": "Recording", "label": "behaviour", "group": "Group ID", "split": None}
    clips = load_table(root, text, columns=columns)
    assert format_rows(clips, "name", "label", "group") == ["a x ann"]
    assert "Unused columns: Splits, notes" in vk.describe_dataset(clips)
    for invalid, message in [({"group": "animal"}, "no column 'animal'"), ({"lable": "x"}, "mean 'label'")]:
        with pytest.raises(vk.KitError, match=message):
            load_table(root, text, columns=columns | invalid)


def test_workbook_with_a_title_numbers_and_merged_cells(root):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("clips")
    for row in [
        ["Study"],
        [],
        ["File", "Label", "Group"],
        ["a.png", "é", 7],
        ["b.png", 1.0],
        ["c.png", None, 8],
    ]:
        sheet.append(row)
    sheet.merge_cells("C4:C5")
    workbook.save(file := write_clips(root, "a.png", "b.png", "c.png") / "clips.xlsx")
    assert format_rows(vk.load_dataset(file), "name", "label", "group") == ["b 1 7", "a é 7", "c ? 8"]
    workbook.copy_worksheet(sheet)
    workbook.save(file)
    with pytest.raises(vk.KitError, match="Several sheets"):
        vk.load_dataset(file)
    with pytest.raises(vk.KitError, match="not a readable .xlsx"):
        vk.load_dataset(write_text(file, "path,label"))


def test_segments_are_clips_and_share_their_video_group(root):
    write_clips(root, "v.mp4", "w.mp4", frame_count=30)
    text = "path;label;start;end\nv.mp4;a;0;1,5\nv.mp4;b;0:01.5;0:00:03\nw.mp4;b;;"
    clips = vk.load_dataset(write_text(root / "clips.csv", text))
    assert format_rows(clips, "name", "start", "end") == ["v@0-1.5 0.0 1.5", "v@1.5-3 1.5 3.0", "w ? ?"]
    assert clips.group[0] == clips.group[1] != clips.group[2] and "copy_of" not in clips
    assert [vk.count_frames(clip) for clip in list_clips(clips)] == [15, 15, 30]
    with pytest.raises(vk.KitError, match="cannot be read"):
        vk.load_dataset(write_text(root / "clips.csv", "path,label,start,end\nv.mp4,a,100,250"))


@pytest.mark.parametrize(
    "text", ["1200.5", "1200,5", "1,200.5", "1.200,5", "1 200,5", "1.2005E+03", "20:00.5"]
)
def test_time_formats(root, text):
    file = write_text(root / "clips.csv", f"path;start;end\na.mp4;0;{text}")
    assert read_clip_table(file, None)[0][0].end == 1200.5


@given(label=st.text("=+-@,;\"' é7", max_size=5).map(lambda text: " ".join(f"{text}x".split())))
def test_labels_written_by_write_csv_are_read_back(tmp_path_factory, label):
    file = tmp_path_factory.getbasetemp() / "labels.csv"
    write_csv(pd.DataFrame({"path": ["a.mp4"], "label": [label]}), file)
    assert read_clip_table(file, None)[0][0].label == label


def test_a_header_named_for_one_field_is_not_the_default_of_another(root):
    clips = load_table(root, "path,group\na.png,x\nb.png,x\nc.png,y", columns={"label": "group"})
    assert clips.label.tolist() == ["x", "x", "y"] and clips.group.is_unique
    clips = load_table(root, "video,label\na.png,x", columns={"group": "video"})
    assert format_rows(clips, "name", "group") == ["a a.png"]
