import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

import vgcnkit as vk


def make_table(n_classes=5, n_groups=20, per_group=4):
    """Groups of equal size; official split 1 tests on the first seven of each class."""
    rows = [
        (f"class{c}", f"{c}/{g}", "test" if g < 7 else "train")
        for c in range(n_classes)
        for g in range(n_groups)
        for _ in range(per_group)
    ]
    return pd.DataFrame(rows, columns=["label", "group", "official1"])


def list_parts(parts):
    return [parts.train.tolist(), parts.val.tolist(), parts.test.tolist()]


def shares_groups(clips, parts):
    group_sets = [set(clips.group.iloc[rows]) for rows in list_parts(parts)]
    return sum(map(len, group_sets)) > len(set().union(*group_sets))


# Small, unbalanced tables, in which a group may span classes.
tables = st.lists(st.tuples(st.sampled_from("abcd"), st.integers(0, 11)), min_size=4, max_size=80).map(
    lambda rows: pd.DataFrame(rows, columns=["label", "group"])
)


def make_split_or_discard(clips, name, seed):
    try:
        return vk.make_split(clips, name, seed)
    except vk.KitError as error:
        assert "test part is empty" in str(error)
        assume(False)


@given(tables, st.sampled_from(["groups", "paper"]), st.integers(0, 99))
def test_any_table_is_partitioned_and_every_class_trains(clips, name, seed):
    parts = make_split_or_discard(clips, name, seed)
    assert sorted(sum(list_parts(parts), [])) == list(range(len(clips)))
    assert set(clips.label.iloc[parts.train]) == set(clips.label)
    assert name == "paper" or not shares_groups(clips, parts)
    assert list_parts(parts) == list_parts(vk.make_split(clips, name, seed))


@given(tables, st.integers(1, 12), st.integers(0, 99))
def test_label_subsets_are_nested_and_keep_the_test_part(clips, n, seed):
    full = make_split_or_discard(clips, "groups", seed)
    smaller, larger = (vk.make_split(clips, "groups", seed, labels_per_class=m) for m in (n, n + 1))
    available = clips.label.iloc[[*full.train, *full.val]].value_counts()
    assert (
        clips.label.iloc[[*smaller.train, *smaller.val]].value_counts().to_dict()
        == available.clip(upper=n).to_dict()
    )
    assert {*smaller.train, *smaller.val} <= {*larger.train, *larger.val}
    assert smaller.test.tolist() == full.test.tolist()
    assert set(clips.label.iloc[smaller.train]) == set(clips.label)
    assert not shares_groups(clips, smaller)
    assert n >= 5 or len(smaller.val) == 0


@pytest.mark.parametrize("name", ["groups", "paper"])
def test_fractions_are_stratified_and_follow_the_seed(name):
    clips = make_table()
    parts = vk.make_split(clips, name)
    assert set(clips.label.iloc[parts.test].value_counts()) == {32}
    assert len(parts.val) == pytest.approx(0.15 * 240, abs=2)
    assert clips.label.iloc[parts.val].nunique() == 5
    assert bool(set(clips.group[parts.val]) & set(clips.group[parts.train])) == (name == "paper")
    assert list_parts(parts) != list_parts(vk.make_split(clips, name, seed=1))


def test_five_labels_include_one_validation_clip():
    parts = vk.make_split(make_table(), labels_per_class=5)
    assert (len(parts.train), len(parts.val)) == (20, 5)


def test_group_that_spans_classes_stays_in_one_part():
    clips = make_table(n_groups=10).assign(group=lambda t: t.group.str[2:])
    parts = vk.make_split(clips)
    assert [clips.group[rows].nunique() for rows in list_parts(parts)] == [5, 1, 4]


def test_rows_are_positions_in_a_filtered_table():
    clips = make_table().query("label != 'class0'")
    assert list_parts(vk.make_split(clips)) == list_parts(vk.make_split(clips.reset_index(drop=True)))


@pytest.mark.parametrize("blank", [None, ""])
def test_clips_without_a_group_are_singleton_groups(blank):
    assert len(vk.make_split(make_table().assign(group=blank)).test) == 160


def test_official_split_selects_validation_by_group_without_reading_test_labels():
    clips = make_table()
    parts = vk.make_split(clips, "official1")
    assert parts.test.tolist() == np.flatnonzero(clips.official1 == "test").tolist()
    assert len(parts.val) and not shares_groups(clips, parts)
    clips.loc[parts.test, "label"] = "class0"
    assert list_parts(vk.make_split(clips, "official1")) == list_parts(parts)


def test_a_given_split_is_the_default_and_a_name_overrides_it():
    clips = make_table(2, 4, 1).assign(split=["train", "train", "val", "test"] * 2)
    parts = vk.make_split(clips)
    assert (parts.name, list_parts(parts), parts.note) == ("given", [[0, 1, 4, 5], [2, 6], [3, 7]], "")
    assert vk.make_split(clips, "groups").name == vk.make_split(make_table(), "auto").name == "groups"


def test_with_only_train_and_val_early_stopping_does_not_use_val():
    parts = vk.make_split(make_table(2, 4, 1).assign(split=["train", "train", "train", "val"] * 2))
    assert parts.test.tolist() == [3, 7] and len(parts.val) == 1


def test_a_given_split_that_shares_groups_is_kept_and_reported():
    clips = make_table(2, 3, 2).assign(split=(["train"] * 3 + ["test"] * 3) * 2)
    with pytest.warns(UserWarning, match="2 of 6 test clips share a group"):
        parts = vk.make_split(clips)
    assert parts.test.tolist() == [3, 4, 5, 9, 10, 11] and "share a group" in parts.note


def test_a_class_with_one_clip_trains_and_is_named():
    clips = pd.concat([make_table(), pd.DataFrame({"label": ["rare"], "group": ["rare"]})])
    parts = vk.make_split(clips)
    assert 400 in parts.train and parts.note == "No test clips of: rare."


@pytest.mark.parametrize(
    ("clips", "options", "message"),
    [
        (make_table(), {"name": "group"}, "did you mean 'groups'"),
        (make_table(), {"name": "official2"}, "needs UCF101 names or split lists"),
        (make_table(), {"name": "given"}, "a split column"),
        (make_table(), {"labels_per_class": 0}, "at least 1"),
        (make_table(), {"seed": -1}, "seed"),
        (make_table(n_groups=1), {}, "No class has two groups"),
        (make_table(n_groups=3), {"name": "official1"}, "no training clips"),
        (make_table().assign(split="tset"), {}, "did you mean 'test'"),
        (make_table().assign(label=None), {}, "No clip has a label"),
        (make_table().drop(columns="group"), {}, "group column"),
        (make_table()[:0], {}, "table of clips"),
    ],
)
def test_errors_name_the_cause(clips, options, message):
    with pytest.raises(vk.KitError, match=message):
        vk.make_split(clips, **options)


def test_training_on_one_split_and_scoring_on_another_is_rejected():
    one, other = vk.make_split(make_table(), seed=0), vk.make_split(make_table(), seed=1)
    with pytest.raises(vk.KitError, match="trained on"):
        vk.Split(one.train, one.val, other.test)
    with pytest.raises(vk.KitError, match="row indices"):
        vk.Split([True, False], [], [-1])


@given(tables, st.sampled_from(["groups", "paper"]), st.integers(0, 99))
def test_unlabelled_clips_are_in_no_part_and_do_not_change_the_split(clips, name, seed):
    expected = make_split_or_discard(clips, name, seed)
    parts = vk.make_split(pd.concat([clips, clips.assign(label=None)]), name, seed)
    assert (list_parts(parts), parts.note) == (list_parts(expected), expected.note)


def test_stated_test_part_keeps_its_unlabelled_clips():
    labels, parts = ["a", "b", None, "a", None, "a", None], ["train"] * 3 + ["val"] * 2 + ["test"] * 2
    split = vk.make_split(pd.DataFrame({"label": labels, "group": range(7), "split": parts}))
    assert (list_parts(split), split.note) == ([[0, 1], [3], [5, 6]], "No test clips of: b.")


@pytest.mark.filterwarnings("error")
def test_paper_split_notes_siblings_without_a_warning():
    assert "test clips share a group" in vk.make_split(make_table(), "paper").note
    assert vk.make_split(make_table(per_group=1), "paper").note == vk.make_split(make_table()).note == ""


def test_rows_for_a_seed_are_stable():
    """Recorded runs depend on these rows."""
    assert list_parts(vk.make_split(make_table(2, 6, 1), seed=3)) == [
        [0, 1, 3, 7, 8, 9],
        [11],
        [2, 4, 5, 6, 10],
    ]
