"""How accurate a model's `predict` is, from folds of whole groups."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._experiments.confidence import fit_platt_scaling
from vgcnkit._experiments.induction import train_inductively
from vgcnkit._experiments.intervals import compute_accuracy_interval
from vgcnkit._experiments.pipelines import Pipeline
from vgcnkit.result import Result
from vgcnkit.split import MIN_LABELS_FOR_VAL, Split, encode_groups, make_split

N_FOLDS = 5
MIN_CLIPS_FOR_SCALING = 50
ENOUGH_SCORED_CLIPS = 1000  # further folds would narrow the interval little


@dataclass(frozen=True)
class Evaluation:
    accuracy: float = np.nan
    low: float = np.nan
    high: float = np.nan
    n_scored: int = 0
    scaling: Sequence[float] = field(default=(), repr=False)  # from `fit_platt_scaling`, or empty


def summarize_results(results: list[Result], clips: pd.DataFrame) -> Evaluation:
    """Pool the test predictions of results whose test clips are disjoint."""
    if not any(len(result.scored_rows) for result in results):
        return Evaluation()
    rows = np.concatenate([result.scored_rows for result in results])
    predicted = np.concatenate([result.predictions[result.scored_rows] for result in results])
    labels, groups = clips.label.to_numpy()[rows], encode_groups(clips.group)[rows]
    scaling = []
    # A minority of labelled clips may have been selected, and then does not represent new clips.
    if len(rows) >= MIN_CLIPS_FOR_SCALING and clips.label.count() > len(clips) / 2:
        probabilities = [result.probabilities[result.scored_rows] for result in results]
        scaling = fit_platt_scaling(probabilities, predicted == labels)
    return Evaluation(*compute_accuracy_interval(labels, predicted, groups), len(rows), scaling)


def _make_folds(clips: pd.DataFrame, seed: int) -> list[Split]:
    """Each fold holds out whole groups, their unlabelled clips included."""
    from sklearn.model_selection import GroupKFold

    groups, labelled = encode_groups(clips.group), np.flatnonzero(clips.label.notna())
    n_folds = min(N_FOLDS, len(set(groups[labelled])))
    if n_folds < 2:
        return []
    folds = []
    for _, held_out in GroupKFold(n_folds, shuffle=True, random_state=seed).split(
        labelled, groups=groups[labelled]
    ):
        is_test = np.isin(groups, groups[labelled[held_out]])
        train = labelled[~is_test[labelled]]
        n_classes = clips.label.iloc[train].nunique()
        if n_classes < 2:
            continue
        if len(train) < MIN_LABELS_FOR_VAL * n_classes:
            folds.append(Split(train, train[:0], np.flatnonzero(is_test)))
        else:
            table = pd.DataFrame({"label": clips.label.to_numpy(), "group": groups})
            folds.append(make_split(table.assign(split=np.where(is_test, "test", "train")), "given", seed))
    return folds


def cross_validate(
    pipeline: Pipeline, clips: pd.DataFrame, x: np.ndarray, groups: Any, seed: int, preset: str
) -> tuple[Evaluation, dict[str, Any]]:
    """Return the estimate, and the median of the options that the folds chose on their own validation clips."""
    results: list[Result] = []
    for fold in _make_folds(clips, seed):
        results.append(train_inductively(pipeline, clips, x, fold, groups, seed, preset))
        if sum(len(result.scored_rows) for result in results) >= ENOUGH_SCORED_CLIPS:
            break
    tuned = sorted(
        (result.fitted.tuned for result in results if len(result.split.val)), key=lambda t: [*t.values()]
    )
    return summarize_results(results, clips), tuned[len(tuned) // 2] if tuned else {}
