"""95% intervals of accuracies. Clips of one group succeed or fail together, so whole groups are resampled."""

import numpy as np
import pandas as pd

N_BOOTSTRAP_SAMPLES = 2000


def compute_interval(predictions: pd.DataFrame, weights: pd.Series) -> tuple[float, float, float]:
    """Return a weighted sum of the runs' accuracies, and its bounds. `weights` is indexed by run.

    Weights that sum to 1 give a mean, and weights that sum to 0 a paired difference.
    One bootstrap sample of groups serves all runs, since they share test clips.
    """
    rows = predictions[predictions.run.isin(weights.index)]
    outcomes = (rows.label == rows.predicted).groupby([rows.group, rows.run])
    n_correct, n_total = (  # (n_groups, n_runs)
        counts.unstack(fill_value=0)[weights.index].to_numpy(float)
        for counts in (outcomes.sum(), outcomes.size())
    )
    estimate = float(n_correct.sum(axis=0) / n_total.sum(axis=0) @ weights.to_numpy())

    n_groups, rng = len(n_total), np.random.default_rng(0)
    bootstrap_indices = (rng.integers(n_groups, size=n_groups) for _ in range(N_BOOTSTRAP_SAMPLES))
    multiplicity = np.array(
        [np.bincount(indices, minlength=n_groups) for indices in bootstrap_indices], np.float32
    )
    with np.errstate(invalid="ignore"):  # a sample can contain no group of a small test set
        samples = (multiplicity @ n_correct / (multiplicity @ n_total)) @ weights.to_numpy()
    low, high = np.nanquantile(samples, [0.025, 0.975])

    # The bootstrap cannot produce a kind of group that it has not seen. Such groups may be this frequent:
    unseen_share = 1 - 0.025 ** (1 / n_groups)
    is_mean = weights.sum() > 0.5
    if is_mean or np.isclose(low, high):
        low = min(low, estimate + unseen_share * ((0 if is_mean else -1) - estimate))
        high = max(high, estimate + unseen_share * (1 - estimate))
    return estimate, float(low), float(high)


def compute_accuracy_interval(
    labels: np.ndarray, predicted: np.ndarray, groups: np.ndarray
) -> tuple[float, float, float]:
    predictions = pd.DataFrame({"run": 0, "group": groups, "label": labels, "predicted": predicted})
    return compute_interval(predictions, pd.Series([1.0]))
