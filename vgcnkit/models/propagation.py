"""Models with no epochs: a linear probe, soft k-means, label spreading, and the probe on smoothed features.

An option left at None is chosen on the validation rows. docs/reproduction.md says how the constants were chosen.
"""

import warnings
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import softmax

from vgcnkit.distances import FeatureProjection, fit_whitening, normalize_rows
from vgcnkit.graph import Graph, keep_top_k_edges, normalize
from vgcnkit.task import Checkpoint, Fitted, Predictor, Task

MAX_ITERATIONS = 1000
FEW_LABELS_SHARE = 0.1  # below this share of labelled nodes, smoothing over many hops is the default
# A new clip has no unlabelled siblings in the graph, so it keeps more of its own features.
NEW_CLIP_ALPHA = 0.2


def diffuse_signal(a: Any, signal: np.ndarray, alpha: float, n_steps: int = 20) -> np.ndarray:
    """Personalised PageRank: repeat h = alpha A h + (1 - alpha) signal, for a normalised A."""
    restart, h = (1 - alpha) * signal, signal
    for _ in range(n_steps if alpha else 0):
        h = a @ h
        h *= alpha
        h += restart
    return h


def tune_options(task: Task, fit: Callable[..., Fitted], candidates: list[dict], **options: Any) -> Fitted:
    """Keep the first candidate unless another exceeds it by one standard error on the validation rows."""
    fixed = {name: value for name, value in options.items() if value is not None}
    distinct = list(
        {tuple((candidate | fixed).values()): candidate | fixed for candidate in candidates}.values()
    )
    outcomes = [
        replace(fit(**candidate), tuned=candidate) for candidate in distinct[: None if len(task.val) else 1]
    ]
    is_correct = np.array(
        [outcome.probabilities[task.val].argmax(axis=1) == task.y[task.val] for outcome in outcomes]
    )
    improvement = is_correct.sum(axis=1) - is_correct[0].sum()
    standard_error = np.sqrt((is_correct != is_correct[0]).sum(axis=1))
    return outcomes[np.argmax(improvement - standard_error)]


def _apply_linear(z: np.ndarray, state: dict[str, np.ndarray]) -> np.ndarray:
    return softmax(z @ state["weights"] + state["bias"], axis=1)


def fit_logistic_regression(z: np.ndarray, task: Task, c: float) -> tuple[np.ndarray, np.ndarray, str]:
    """Return the weights (d, n_classes), the bias, and a note if the solver did not converge."""
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # expected with one label per class
        warnings.simplefilter("ignore", ConvergenceWarning)  # reported in the note
        solver = LogisticRegression(alpha=1 / c, max_iter=MAX_ITERATIONS).fit(
            z[task.train], task.y[task.train]
        )
    weights = np.zeros((z.shape[1], task.n_classes), np.float32)
    bias = np.full(task.n_classes, -1e3, np.float32)  # a class with no training row is never predicted
    bias[solver.classes_] = 0
    columns = solver.classes_[-len(solver.coef_) :]  # of two classes, only the second has weights
    weights[:, columns], bias[columns] = solver.coef_.T, solver.intercept_
    is_converged = solver.n_iter_.max() < MAX_ITERATIONS
    return weights, bias, "" if is_converged else f"not converged after {MAX_ITERATIONS} solver iterations"


def estimate_class_centres(z: np.ndarray, task: Task, weights: np.ndarray) -> np.ndarray:
    """One step of soft k-means: each class's mean, (d, n_classes), weighted by the current predictions."""
    scores = z @ weights
    memberships = softmax(3 * scores / (scores.std() + 1e-12), axis=1)
    memberships[task.train] = task.y[task.train, None] == np.arange(task.n_classes)
    return normalize_rows(memberships.T @ z).T


def self_train(z: np.ndarray, task: Task, supervised: np.ndarray, rounds: int) -> np.ndarray:
    """Average the supervised weights with class centres estimated from all nodes. No class size is assumed."""
    weights = supervised
    for _ in range(rounds):
        centres = estimate_class_centres(z, task, weights)
        weights = (supervised + centres * (z @ supervised).std() / ((z @ centres).std() + 1e-12)) / 2
    return weights


def _collect_linear(
    z: np.ndarray, projection: FeatureProjection, weights: Any, bias: Any, note: str = ""
) -> Fitted:
    state: dict = {"origin": projection.origin, "axes": projection.axes, "weights": weights, "bias": bias}
    return Fitted(_apply_linear(z, state), state, n_parameters=weights.size + bias.size, note=note)


def fit_probe(task: Task, whitening: float | None = None, c: float | None = None) -> Fitted:
    """Logistic regression on the principal axes. It uses no graph and no test row."""

    def fit_candidate(whitening: float, c: float) -> Fitted:
        projection = fit_whitening(task.flat[task.known], whitening)
        z = projection.project(task.flat)
        return _collect_linear(z, projection, *fit_logistic_regression(z, task, c))

    candidates = [
        {"whitening": strength, "c": penalty} for penalty in (20, 200, 2) for strength in (0.0, 0.5)
    ]
    return tune_options(task, fit_candidate, candidates, whitening=whitening, c=c)


def fit_soft_kmeans(task: Task, whitening: float = 0.5, rounds: int | None = None) -> Fitted:
    """Class centres that start at the labelled rows and move with all rows: transductive, with no graph."""
    projection = fit_whitening(task.flat, whitening)
    z = projection.project(task.flat)

    def fit_candidate(rounds: int) -> Fitted:
        centres = normalize_rows(
            np.eye(task.n_classes, dtype=np.float32)[task.y[task.train]].T @ z[task.train]
        ).T
        for _ in range(rounds):
            centres = estimate_class_centres(z, task, centres)
        return _collect_linear(z, projection, 10 * centres, np.zeros(task.n_classes, np.float32))

    return tune_options(task, fit_candidate, [{"rounds": count} for count in (3, 1, 0)], rounds=rounds)


def _normalize_scores(scores: np.ndarray) -> np.ndarray:
    scores = np.where(scores.any(axis=1, keepdims=True), scores, 1)  # no label reaches the node: no answer
    return scores / scores.sum(axis=1, keepdims=True)


def fit_spreading(task: Task, alpha: float | None = None) -> Fitted:
    """Label spreading (Zhou et al., 2004): personalised PageRank of the one-hot labels."""
    a = normalize(task.graph)
    one_hot = np.zeros((len(task.y), task.n_classes), np.float32)
    one_hot[task.train, task.y[task.train]] = 1

    def fit_candidate(alpha: float) -> Fitted:
        scores = diffuse_signal(a, one_hot, alpha)
        return Fitted(_normalize_scores(scores), {"signal": scores})

    return tune_options(task, fit_candidate, [{"alpha": value} for value in (0.9, 0.6, 0.2)], alpha=alpha)


def smooth_features(z: np.ndarray, graph: Graph, neighbours: int, alpha: float) -> np.ndarray:
    """Personalised PageRank of the features, over each node's `neighbours` strongest edges (0: all)."""
    if neighbours and graph.degrees.max() > neighbours:
        strongest = keep_top_k_edges(graph.to_sparse(), neighbours)
        graph = Graph(strongest.maximum(strongest.T))
    return normalize_rows(diffuse_signal(normalize(graph), z, alpha if graph.n_edges else 0))


def fit_propagate(
    task: Task,
    whitening: float = 0.5,
    neighbours: int | None = None,
    alpha: float | None = None,
    rounds: int | None = None,
    c: float = 20,
) -> Fitted:
    """Whiten the features, smooth them over the graph, fit logistic regression, then self-train."""
    graph = task.graph
    assert graph
    projection = fit_whitening(task.flat, whitening)
    z = projection.project(task.flat)

    def fit_candidate(neighbours: int, alpha: float, rounds: int) -> Fitted:
        smoothed = smooth_features(z, graph, neighbours, alpha)
        weights, bias, note = fit_logistic_regression(smoothed, task, c)
        fitted = _collect_linear(
            smoothed, projection, self_train(smoothed, task, weights, rounds), bias, note
        )
        return replace(fitted, state=fitted.state | {"signal": smoothed})

    # The local candidates keep a fraction of the edges, so that the graph's own k still has an effect.
    quarter, sixth = (max(1, round(np.median(graph.degrees) / divisor)) for divisor in (4, 6))
    wide, local, no_smoothing = (0, 0.95, 3), (quarter, 0.9, 0), (0, 0.0, 0)
    has_few_labels = len(task.train) + len(task.val) < FEW_LABELS_SHARE * len(z)
    order = [wide, local, no_smoothing] if has_few_labels else [local, (sixth, 0.9, 0), wide, no_smoothing]
    candidates = [dict(zip(("neighbours", "alpha", "rounds"), values, strict=True)) for values in order]
    return tune_options(task, fit_candidate, candidates, neighbours=neighbours, alpha=alpha, rounds=rounds)


def load_linear(checkpoint: Checkpoint) -> Predictor:
    projection = FeatureProjection(checkpoint.state["origin"], checkpoint.state["axes"])
    return lambda x_new, links: _apply_linear(projection.project(x_new), checkpoint.state)


def load_spreading(checkpoint: Checkpoint) -> Predictor:
    return lambda x_new, links: _normalize_scores(links @ checkpoint.state["signal"])


def load_propagate(checkpoint: Checkpoint) -> Predictor:
    """A new clip is mixed with the smoothed features of its neighbours, which do not change."""
    state, neighbours = checkpoint.state, checkpoint.settings["neighbours"]
    projection = FeatureProjection(state["origin"], state["axes"])
    alpha = min(checkpoint.settings["alpha"], NEW_CLIP_ALPHA)

    def predict_new(x_new: np.ndarray, links: sparse.csr_matrix) -> np.ndarray:
        links = keep_top_k_edges(links, neighbours) if neighbours else links
        z = (1 - alpha) * projection.project(x_new) + alpha * normalize_rows(links @ state["signal"])
        return _apply_linear(normalize_rows(z), state)

    return predict_new
