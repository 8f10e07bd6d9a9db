import os
from pathlib import Path

import pytest
import toys
from hypothesis import given
from hypothesis import strategies as st

import vgcnkit as vk
from vgcnkit._io.clip_names import ClipRecord
from vgcnkit._io.label_file import LabelFile, get_clip_key, parse_label


@pytest.fixture
def file(tmp_path):
    return LabelFile(tmp_path / "labels.csv")


def write_label(file, name, label, **fields):
    file.write_label(ClipRecord("", str(file.path.parent / name), label, **fields))


@pytest.mark.parametrize(
    "before, after",
    [
        (b"", b"path,label\na.mp4,cat\n"),
        (b"path,label\nb.mp4,dog", b"path,label\nb.mp4,dog\na.mp4,cat\n"),
        (b"path\na.mp4\nb.mp4\n", b"path,label\na.mp4,cat\nb.mp4\n"),
        (b"path,label\na.mp4,?\n\n./a.mp4,?\n", b"path,label\na.mp4,cat\n\n./a.mp4,cat\n"),
        (
            b'\xef\xbb\xbfMy title\r\nNote;Class;File\r\n"x;\r\ny";;a.mp4\r\n"caf\xe9";007;missing.mp4\r\n',
            b'\xef\xbb\xbfMy title\r\nNote;Class;File\r\n"x;\r\ny";cat;a.mp4\r\n"caf\xe9";007;missing.mp4\r\n',
        ),
        (
            b"label\tgroup\tpath\tsplit\r\ndog\tg\tb.mp4\ttest\r\n",
            b"label\tgroup\tpath\tsplit\r\ndog\tg\tb.mp4\ttest\r\ncat\t\ta.mp4\ttrain\r\n",
        ),
        (b"path,label,start,end\na.mp4,dog,0,2\n", b"path,label,start,end\na.mp4,dog,0,2\na.mp4,cat\n"),
    ],
)
def test_write_changes_only_the_row_of_the_clip(file, before, after):
    file.path.write_bytes(before)
    write_label(file, "a.mp4", "cat")
    assert file.path.read_bytes() == after
    assert file.read_labels()[get_clip_key(file.path.parent / "a.mp4", None, None)] == "cat"


def test_segment_adds_its_columns_and_is_found_again(file):
    write_label(file, "b.mp4", "dog")
    for label in ("cat", ""):
        write_label(file, "a.mp4", label, start=0.1, end=2.0)
    assert file.path.read_text() == "path,label,start,end\nb.mp4,dog\na.mp4,,0.1,2.0\n"


def test_load_dataset_reads_the_file_under_its_own_headers(tmp_path):
    directory, columns = toys.write_image_dataset(tmp_path / "clips"), {"label": "behaviour"}
    file = LabelFile(tmp_path / "results" / "labels.csv", columns)
    file.write_label(ClipRecord("", f"{directory}/red/0.png", '=1+1, "é"'))
    assert file.path.read_text(encoding="utf-8").splitlines()[1].startswith("../clips/red/0.png,\"'=1")
    clips = vk.load_dataset(directory, labels=file.path, columns=columns)
    assert clips.label.dropna().tolist() == ['=1+1, "é"'] and len(clips) == 12


def test_any_accepted_label_is_read_back(file):
    @given(st.text(st.sampled_from("aé,;\"' \n=-+@?\t|0"), max_size=6))
    def check_round_trip(text):
        try:
            label = parse_label(text, [])
        except vk.KitError:
            return
        write_label(file, "a.mp4", label)
        assert list(file.read_labels().values()) == [label]

    check_round_trip()


def test_typed_label_takes_the_existing_spelling_and_a_placeholder_is_rejected():
    assert parse_label(" jump  rope", ["JumpRope"]) == "JumpRope"
    for text in ("", "?", "n/a", "Unlabelled"):
        with pytest.raises(vk.KitError, match="missing label"):
            parse_label(text, [])


def test_file_that_is_not_a_clip_table_is_rejected_and_kept(file):
    file.path.write_text("name,score\na,1\n")
    with pytest.raises(vk.KitError, match="no header"):
        write_label(file, "a.mp4", "cat")
    assert file.path.read_text() == "name,score\na,1\n"
    with pytest.raises(vk.KitError, match="must name a CSV file"):
        LabelFile(Path("labels.xlsx"))


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and modes")
def test_write_keeps_a_symbolic_link_and_the_file_mode(file):
    target = file.path.with_name("private.csv")
    target.touch(0o600)
    file.path.symlink_to(target)
    write_label(file, "a.mp4", "cat")
    assert file.path.is_symlink() and "cat" in target.read_text() and target.stat().st_mode & 0o777 == 0o600
