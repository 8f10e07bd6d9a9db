"""Which runs of a report may be averaged or compared."""

from collections.abc import Collection

import pandas as pd

from vgcnkit._validation import KitError
from vgcnkit.config import FeatureConfig

_GRAPH_STATISTICS = [
    name + end for name in ("edges", "density", "isolated", "purity") for end in ("", "_across_groups")
]
# Every other column is a setting, including the user's own.
_NOT_SETTINGS = {
    "run",
    "model",
    "split",
    "seed",
    "point",
    "fixed",
    "generated",
    "note",
    "settings",
    "seconds",
}
_NOT_SETTINGS |= {
    "accuracy",
    "train_accuracy",
    "val_accuracy",
    "n_test",
    "n_unlabelled",
    "n_parameters",
    "epochs_run",
}
_NOT_SETTINGS |= set(_GRAPH_STATISTICS)
# Two models are compared only on equal data. These may differ only where one model does not use them.
_INPUT_SETTINGS = [*FeatureConfig.model_fields, "features", "preset"]


def find_varying_settings(table: pd.DataFrame) -> list[str]:
    """Return the setting columns that differ among the runs of one model."""
    settings = [name for name in table if name not in _NOT_SETTINGS]
    counts = table[settings].astype(str).groupby(table.model).nunique(dropna=False).max()
    varying = [name for name in settings if counts[name] > 1]
    return [name for name in varying if name != "fingerprint" or "dataset" not in varying]


def check_poolable(runs: pd.DataFrame, allowed: Collection[str] = ()) -> None:
    """Raise `KitError` if the runs differ in more than their seed or which official split they use."""
    identities = {
        "model": runs.model,
        "split": runs.split.str.replace(r"^official\d$", "official", regex=True),
    }
    differing = [name for name, values in identities.items() if values.nunique() > 1] + find_varying_settings(
        runs
    )
    for name in differing:
        if name not in allowed:
            values = ", ".join(map(str, runs[name].unique()[:4]))
            raise KitError(
                f"These runs differ in {name} ({values}), so their mean would mix settings: "
                f"select one with where({name}=...), or list it in summary(by=...)."
            )


def pair_runs(ours: pd.DataFrame, theirs: pd.DataFrame, predictions: pd.DataFrame) -> pd.Series:
    """Return run weights whose sum gives the mean difference over the conditions that both models were run in."""
    both = pd.concat([ours, theirs])
    fixed = set(" ".join(both.get("fixed", pd.Series()).dropna().astype(str)).split())
    inputs = [
        n
        for n in _INPUT_SETTINGS
        if n in both and n not in fixed and ours[n].notna().any() and theirs[n].notna().any()
    ]
    keys = [
        name
        for name in ("dataset", "fingerprint", "split", "seed", "labels_per_class", *inputs)
        if name in both
    ]
    conditions = both[keys].astype(str).fillna("none")
    test_clips = (
        predictions[predictions.run.isin(both.run)]
        .groupby("run")["clip"]
        .agg(lambda rows: hash(frozenset(rows)))
    )
    conditions["test clips"] = test_clips[both.run].to_numpy()
    conditions.index = both.run

    code = conditions.groupby(list(conditions)).ngroup()
    our_codes, their_codes = code[ours.run], code[theirs.run]
    shared = set(our_codes) & set(their_codes)
    if not shared:
        differing = [n for n in conditions if set(conditions[n][ours.run]) != set(conditions[n][theirs.run])]
        names = ", ".join([name for name in differing if name != "test clips"] or differing or keys)
        raise KitError(
            f"No run of {ours.model.iloc[0]} matches one of {theirs.model.iloc[0]}: they differ in {names}."
        )

    weights = []
    for runs, codes in [(ours, our_codes), (theirs, their_codes)]:
        codes = codes[codes.isin(shared)]
        check_poolable(runs[runs.run.isin(codes.index)], allowed=["split"])
        weights.append(1 / codes.map(codes.value_counts()) / len(shared))
    return weights[0].sub(weights[1], fill_value=0)
