"""Distances between nodes. Each metric is a projection, after which one matrix product gives all distances."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vgcnkit._progress import show_progress
from vgcnkit._support.memoization import memoize
from vgcnkit._validation import check_memory, check_name
from vgcnkit.nodes import convert_to_nodes

MAX_PRINCIPAL_AXES = 384


def slice_rows(n_rows: int, block_size: int = 512) -> list[slice]:
    """Split rows into blocks, so that temporary arrays stay small."""
    return [slice(start, start + block_size) for start in range(0, n_rows, block_size)]


def normalize_rows(x: np.ndarray) -> np.ndarray:
    """Scale each row to length 1."""
    return x / np.maximum(np.sqrt(np.einsum("ij,ij->i", x, x)), 1e-12)[:, None]


@dataclass(frozen=True, eq=False)
class FeatureProjection:
    """z = (x - origin) @ axes, scaled to length 1 for the cosine metrics."""

    origin: np.ndarray
    axes: np.ndarray | None = None
    cosine: bool = True

    def project(self, x: np.ndarray) -> np.ndarray:
        z = x - self.origin if self.axes is None else (x - self.origin) @ self.axes
        return normalize_rows(z) if self.cosine else z

    def compute_distances(self, a: np.ndarray, b: np.ndarray) -> np.ndarray:
        """Return the (len(a), len(b)) distances between projected rows."""
        products = a @ b.T
        if self.cosine:
            return np.subtract(1, products, out=products)
        squared_a, squared_b = np.einsum("ij,ij->i", a, a), np.einsum("ij,ij->i", b, b)
        for rows in slice_rows(len(a), 32):
            block = products[rows]  # |a - b|^2 = |a|^2 + |b|^2 - 2 a.b, in place
            block *= -2
            block += squared_a[rows, None] + squared_b
            np.sqrt(np.maximum(block, 0, out=block), out=block)
        return products


def compute_mean(x: np.ndarray) -> np.ndarray:
    return x.mean(axis=0, dtype=np.float64).astype(np.float32)


@memoize
def compute_principal_axes(x: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the singular values and the axes, (d, n_axes), of at most 20,000 centred rows."""
    from sklearn.utils.extmath import randomized_svd

    sample = x[:: len(x) // 20_000 + 1] - compute_mean(x)
    n_axes = min(MAX_PRINCIPAL_AXES, *sample.shape)
    # Without a normaliser the smallest axes are rounding noise, which changes with the number of threads.
    _, singular_values, axes = randomized_svd(
        sample, n_axes, n_iter=2, power_iteration_normalizer="LU", random_state=0
    )
    return singular_values, axes.T


def fit_whitening(x: np.ndarray, strength: float = 0.5) -> FeatureProjection:
    """Project on the principal axes, and scale down those of high variance. `strength` 0 scales none."""
    singular_values, axes = compute_principal_axes(x)
    return FeatureProjection(
        compute_mean(x), axes / (singular_values + singular_values.mean() + 1e-12) ** strength
    )


METRICS: dict[str, Callable[[np.ndarray], FeatureProjection]] = {
    # Centring changes no Euclidean distance, and reduces the rounding error.
    "euclidean": lambda x: FeatureProjection(compute_mean(x), cosine=False),
    "cosine": lambda x: FeatureProjection(np.zeros(x.shape[1], np.float32)),
    "centred": lambda x: FeatureProjection(compute_mean(x)),
    "whitened": fit_whitening,
}


def fit_projection(x: np.ndarray, metric: str) -> FeatureProjection:
    return METRICS[check_name(metric, METRICS, "metric")](x)


def pairwise_distances(x: Any, metric: str = "euclidean") -> np.ndarray:
    """Return the (n_nodes, n_nodes) distances; for the cosine metrics, 1 - similarity.

    >>> pairwise_distances([[0, 0], [3, 4]]).tolist()
    [[0.0, 5.0], [5.0, 0.0]]
    """
    x = convert_to_nodes(x).flat
    check_memory(4 * len(x) ** 2, f"The distance matrix of {len(x):,} nodes", "use a sample of them")
    projection = fit_projection(x, metric)
    z = projection.project(x)
    distances = projection.compute_distances(z, z)
    np.fill_diagonal(distances, 0)
    return distances


@memoize
def find_nearest(
    x: np.ndarray, k: int, metric: str, groups: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the indices and distances, (n_nodes, k), of each node's nearest nodes outside its own group."""
    projection = fit_projection(x, metric)
    z = projection.project(x)
    groups = np.arange(len(x)) if groups is None else groups
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(np.bincount(groups))[:-1])
    neighbours, distances = np.empty((len(x), k), np.intp), np.empty((len(x), k), np.float32)
    for rows in show_progress(slice_rows(len(x)), "Finding neighbours"):
        for node, to_all in enumerate(projection.compute_distances(z[rows], z), rows.start):
            to_all[members[groups[node]]] = np.inf
            neighbours[node] = np.argpartition(to_all, k - 1)[:k]
            distances[node] = to_all[neighbours[node]]
    return neighbours, distances
