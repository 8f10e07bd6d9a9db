"""Splits: which clips a model is trained on, validated on and tested on."""

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._validation import KitError, check_name, check_number

SPLITS = ("auto", "groups", "paper", "official1", "official2", "official3", "given")
PARTS = ("train", "val", "test")
TEST_FRACTION = 0.4
VAL_FRACTION = 0.15  # of the clips that are not in test
MIN_LABELS_FOR_VAL = 5


@dataclass(frozen=True, eq=False)
class Split:
    """The positional row indices of the three parts. `note` reports leakage and untested classes."""

    train: np.ndarray
    val: np.ndarray
    test: np.ndarray
    name: str = "custom"
    note: str = ""
    labels_per_class: int | None = None

    def __post_init__(self) -> None:
        for part in PARTS:
            rows = np.asarray(getattr(self, part))
            if rows.ndim != 1 or (rows.size and (rows.dtype.kind not in "iu" or rows.min() < 0)):
                raise KitError(f"Split.{part} must list non-negative row indices (np.flatnonzero of a mask).")
            object.__setattr__(self, part, rows.astype(np.int64))
        rows = np.concatenate([self.train, self.val, self.test])
        if n_repeated := len(rows) - len(np.unique(rows)):
            raise KitError(
                f"This split repeats {n_repeated} clip(s), so a model could be scored on clips that it was "
                "trained on: put each clip in only one of train, val and test."
            )


def encode_groups(groups: Any) -> np.ndarray:
    """Encode groups as integers from 0. A clip with no group gets a unique code."""
    names = pd.Series(np.asarray(groups, object)).fillna("")
    return pd.factorize(np.where(names == "", -1 - np.arange(len(names)), pd.factorize(names)[0]))[0]


def make_split(
    clips: pd.DataFrame, name: str = "auto", seed: int = 0, labels_per_class: int | None = None
) -> Split:
    """Divide the labelled rows of `clips` into train, val and test.

    "groups": about 60/40, with no group in two parts.  "paper": 60/40 by clip, ignoring groups.
    "official1" to "official3": UCF101's or HMDB51's.  "given": the `split` column.
    "auto": "given" if there is such a column, otherwise "groups".
    `labels_per_class` keeps that many clips of each class in train and val together; test does not change.
    """
    labels = _get_column(clips, "label")
    if check_name(name, SPLITS, "split") == "auto":
        name = "given" if "split" in clips else "groups"
    rng = np.random.default_rng(check_number(seed, "seed", 0, integer=True))
    groups = np.arange(len(clips)) if name == "paper" else encode_groups(_get_column(clips, "group"))
    labeled = np.flatnonzero(pd.notna(labels))
    if not len(labeled):
        raise KitError("No clip has a label, so there is nothing to split: label some clips first.")

    is_random = name in ("groups", "paper")
    if is_random:
        train, test = _hold_out_groups(labeled, labels, groups, TEST_FRACTION, rng, every_class=True)
        val = test[:0]
        if not len(test):
            unit = "groups" if name == "groups" else "clips"
            raise KitError(f"No class has two {unit}, so the test part is empty: label more {unit}.")
    else:
        train, val, test = get_stated_parts(clips, name)
        if not len(train) or not len(test):
            part = "test" if len(train) else "training"
            raise KitError(f"The {name} split has no {part} clips in this data set: use the split 'groups'.")
    leakage = describe_leakage(clips, name, np.concatenate([train, val]), test)
    if leakage and not is_random:
        warnings.warn_explicit(leakage, UserWarning, "make_split", 0)  # warn() would print a path
    if not len(val):
        train, val = _hold_out_groups(train, labels, groups, VAL_FRACTION, rng)
    if labels_per_class is not None:
        n_labels = check_number(labels_per_class, "labels_per_class", 1, integer=True)
        train, val = _subsample_labels(train, val, labels, n_labels, rng)

    notes = [leakage]
    for part, rows in [("training", train), ("test", test)]:
        if absent := sorted(map(str, set(labels[labeled]) - set(labels[np.intersect1d(rows, labeled)]))):
            notes.append(f"No {part} clips of: {', '.join(absent)}.")
    return Split(train, val, test, name, " ".join(notes).strip(), labels_per_class)


def get_stated_parts(clips: pd.DataFrame, name: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return train, val and test as the data set states them. Only test keeps its unlabelled clips."""
    column = "split" if name == "given" else name
    if column not in clips:
        source = "a split column or train/ and test/" if name == "given" else "UCF101 names or split lists"
        raise KitError(f"The {name} split needs {source}, which this data set lacks: use the split 'groups'.")
    parts = clips[column].astype("string").fillna("")
    for part in set(parts.unique()) - {""}:
        check_name(part, PARTS, f"value in the {column} column")
    train, val, test = (np.flatnonzero(parts == part) for part in PARTS)
    if not len(test):  # then val is the evaluation set, so early stopping must not use it
        val, test = test, val
    is_labeled = clips.label.notna().to_numpy()
    return train[is_labeled[train]], val[is_labeled[val]], test


def describe_leakage(clips: pd.DataFrame, name: str, training: np.ndarray, test: np.ndarray) -> str:
    """Count the test clips that have a sibling or a copy among the `training` rows. Return "" for none."""

    def count_shared(column: str) -> int:
        codes = encode_groups(clips[column]) if column in clips else np.arange(len(clips))
        return int(np.isin(codes[test], codes[training]).sum())

    if not (n_siblings := count_shared("group")):
        return ""
    copies = f" Copies among them: {n_copies:,}." if (n_copies := count_shared("copy_of")) else ""
    return (
        f"In the {name} split, {n_siblings:,} of {len(test):,} test clips share a group with a training "
        f"clip, which can inflate scores; the split 'groups' separates them.{copies}"
    )


def _get_column(clips: pd.DataFrame, column: str) -> np.ndarray:
    if not isinstance(clips, pd.DataFrame) or column not in clips or clips.empty:
        raise KitError(f"make_split needs a table of clips with a {column} column, as load_dataset returns.")
    return clips[column].to_numpy(object)


def _hold_out_groups(
    rows: np.ndarray,
    labels: np.ndarray,
    groups: np.ndarray,
    fraction: float,
    rng: np.random.Generator,
    every_class: bool = False,
) -> tuple[np.ndarray, np.ndarray]:
    """Split `rows` into (kept, held out): whole groups, about `fraction` of each class, never all of one."""
    label, group = pd.factorize(labels[rows])[0], pd.factorize(groups[rows])[0]
    group = rng.permutation(group.max() + 1)[group]
    # Sort the shuffled groups by their quantile within their classes, so all classes fill at the same rate.
    counts = pd.DataFrame({"group": group, "label": label}).groupby(["group", "label"]).size()
    by_class = counts.groupby("label")
    quantiles = ((by_class.cumsum() - counts / 2) / by_class.transform("sum")).groupby("group").mean()
    members = pd.Series(label).groupby(group).indices

    class_sizes = np.bincount(label)
    held_counts = np.zeros_like(class_sizes)
    is_held = np.zeros(len(rows), bool)
    for candidate in np.argsort(quantiles.to_numpy(), kind="stable"):
        added_counts = np.bincount(label[members[candidate]], minlength=len(class_sizes))
        is_below_target = held_counts.sum() + added_counts.sum() / 2 <= fraction * len(rows)
        adds_class = every_class and (held_counts[added_counts > 0] == 0).any()
        empties_class = (held_counts + added_counts == class_sizes).any()
        if (is_below_target or adds_class or not held_counts.any()) and not empties_class:
            is_held[members[candidate]] = True
            held_counts += added_counts
    return rows[~is_held], rows[is_held]


def _subsample_labels(
    train: np.ndarray, val: np.ndarray, labels: np.ndarray, n_labels: int, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Keep `n_labels` clips of each class. For one seed, a larger `n_labels` keeps a superset."""
    train, val = rng.permutation(train), rng.permutation(val)
    n_val = round(VAL_FRACTION * n_labels) if n_labels >= MIN_LABELS_FOR_VAL else 0
    # Each class takes its validation quota first, then training clips, then other validation clips.
    in_quota = _rank_within_class(labels[val]) < n_val
    rows = np.concatenate([val[in_quota], train, val[~in_quota]])
    kept = np.sort(rows[_rank_within_class(labels[rows]) < n_labels])
    is_val = np.isin(kept, val) & (n_val > 0)
    return kept[~is_val], kept[is_val]


def _rank_within_class(labels: np.ndarray) -> np.ndarray:
    return pd.Series(labels).groupby(labels, sort=False).cumcount().to_numpy()
