"""Active learning: which clips to label next, and how far to trust the predicted labels of the others."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.special import expit

from vgcnkit._validation import KitError, check_number, drop_unset
from vgcnkit.config import BACKBONES
from vgcnkit.distances import fit_whitening, slice_rows
from vgcnkit.edges import build_graph
from vgcnkit.models.propagation import smooth_features
from vgcnkit.nodes import make_nodes

LABELING_FEATURES: dict[str, Any] = {"backbone": "xclip", "n_frames": 8}
MAX_CANDIDATES = 4000  # the selection holds a similarity for each pair of candidates
MIN_CONFIDENCE = 0.8  # below it, a predicted label is marked uncertain
MAX_ISOLATION = 1.75  # 99% of real clips were below 1.65, and test patterns above 1.95
# Logistic regressions on `measure_support`, with the bias last, from tools/record_labeling.py --calibrate.
CONFIDENCE_WEIGHTS = {
    ("xclip", "pool"): (8.4, -3.99, -1.48),
    ("xclip", "new"): (6.05, -1.63, -1.85),
    ("resnet50", "pool"): (6.3, -0.96, -2.57),
    ("resnet50", "new"): (1.57, -0.13, -1.63),
}


def _is_xclip(backbone: str) -> bool:
    return backbone in ("xclip", BACKBONES["xclip"])


def choose_feature_options(options: dict[str, Any]) -> dict[str, Any]:
    """Complete `options` with `LABELING_FEATURES`, unless they name an image backbone."""
    options = drop_unset(options)
    return LABELING_FEATURES | options if _is_xclip(options.get("backbone", "xclip")) else options


def compute_smoothed_features(x: Any) -> np.ndarray:
    """Return each clip's whitened features after personalised PageRank on the kNN graph, at length 1."""
    x = make_nodes(x, "mean").x
    return smooth_features(fit_whitening(x).project(x), build_graph(x, "knn"), neighbours=0, alpha=0.95)


def _find_best_row(similarity: np.ndarray, coverage: np.ndarray, selected: list[int]) -> int:
    """Return the row whose addition to `selected` gives the highest total coverage."""
    coverage = np.maximum(coverage, similarity[selected].max(axis=0, initial=0))
    blocks = slice_rows(len(similarity), 32)  # a small block stays in the processor's cache
    totals = np.concatenate([np.maximum(similarity[rows], coverage).sum(axis=1) for rows in blocks])
    totals[selected] = -np.inf
    return int(totals.argmax())


def _select_greedily(similarity: np.ndarray, coverage: np.ndarray, n_rows: int) -> list[int]:
    selected: list[int] = []
    for _ in range(n_rows):
        selected.append(_find_best_row(similarity, coverage, selected))
    return selected


def select_clips_to_label(
    x: Any, n_clips: int, labeled_indices: Sequence[int] | np.ndarray = (), *, swap_passes: int = 2
) -> np.ndarray:
    """Return the positions of the `n_clips` clips to label next, best first.

    Facility location: maximise the coverage, the sum of each clip's similarity to its nearest labelled clip.
    After a greedy selection, each of `swap_passes` replaces every selected clip by the best one given the others.

    >>> x = np.repeat([[0.0, 1.0], [1.0, 0.0]], 20, axis=0)
    >>> bool(select_clips_to_label(x, 1, labeled_indices=[0]) >= 20)
    True
    """
    z, labelled = compute_smoothed_features(x), np.asarray(labeled_indices)
    if labelled.size and (labelled.dtype.kind not in "iu" or labelled.min() < 0 or labelled.max() >= len(z)):
        raise KitError(
            f"labeled_indices must be positions from 0 to {len(z) - 1} (np.flatnonzero of a mask)."
        )
    labelled = labelled.astype(int)
    candidates = np.setdiff1d(np.arange(len(z)), labelled)
    check_number(n_clips, "n_clips", 0, min(len(candidates), MAX_CANDIDATES), integer=True)
    check_number(swap_passes, "swap_passes", 0, 100, integer=True)
    candidates = np.sort(np.random.default_rng(0).permutation(candidates)[:MAX_CANDIDATES])

    similarity = z[candidates] @ z[candidates].T
    coverage = (z[candidates] @ z[labelled].T).max(axis=1, initial=0)
    selected = _select_greedily(similarity, coverage, n_clips)
    for _ in range(swap_passes * n_clips):
        others = selected[1:]
        selected = [*others, _find_best_row(similarity, coverage, others)]
    order = _select_greedily(similarity[selected], coverage, n_clips)
    return candidates[selected][order]


def measure_support(
    z: np.ndarray, predicted: np.ndarray, examples: np.ndarray, labels: np.ndarray
) -> np.ndarray:
    """Return, for each clip, its similarity to the nearest example of its predicted class, and of another class.

    `z` is smoothed and `examples` are not, so the similarity grows with an example's share of the clip's PageRank.
    """
    similarity, is_predicted_class = z @ examples.T, predicted[:, None] == labels
    return np.column_stack(
        [similarity.max(axis=1, initial=-1, where=mask) for mask in (is_predicted_class, ~is_predicted_class)]
    )


def score_support(support: np.ndarray, backbone: str, target: str) -> np.ndarray:
    """Return the log-odds that a label is right, for the `target` "pool" (nodes) or "new"."""
    *weights, bias = CONFIDENCE_WEIGHTS["xclip" if _is_xclip(backbone) else "resnet50", target]
    return support @ weights + bias


def compute_confidence(log_odds: np.ndarray, isolation: np.ndarray) -> np.ndarray:
    """Return the probability that a predicted label is right.

    `isolation` is a clip's cosine distance to its k-th neighbour, relative to the median over the graph's nodes.
    The graph joins a clip to its nearest ones however far they are, so `log_odds` does not reveal an outlier.
    """
    return expit(log_odds) * expit(15 * (MAX_ISOLATION - isolation))
