"""An undirected graph, its normalisation by Equation 3, and statistics of its edges."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from vgcnkit._validation import KitError, check_length, check_memory, check_number
from vgcnkit.distances import slice_rows
from vgcnkit.split import encode_groups


def check_dense_memory(n_nodes: int, bytes_per_pair: int) -> None:
    check_memory(bytes_per_pair * n_nodes**2, f"A dense graph of {n_nodes:,} nodes", 'use the "knn" policy')


def keep_top_k_edges(adjacency: sparse.csr_matrix, k: int) -> sparse.csr_matrix:
    """Return a copy with only the `k` largest weights of each row."""
    adjacency = adjacency.copy()
    for weights in np.split(adjacency.data, adjacency.indptr[1:-1]):
        weights[np.argsort(-weights, kind="stable")[k:]] = 0
    adjacency.eliminate_zeros()
    return adjacency


@dataclass(frozen=True, eq=False, repr=False)
class Graph:
    """A symmetric adjacency matrix with a zero diagonal: Equation 3 adds the self-loops."""

    adjacency: Any  # (n_nodes, n_nodes): a SciPy CSR matrix or, for many edges, a NumPy array
    rule: dict[str, Any] = field(default_factory=dict)  # the policy and the options that drew the edges

    def __repr__(self) -> str:
        return f"Graph({self.rule.get('policy', 'custom')}: {self.n_nodes:,} nodes, {self.n_edges:,} edges)"

    @property
    def is_sparse(self) -> bool:
        return sparse.issparse(self.adjacency)

    @property
    def n_nodes(self) -> int:
        return self.adjacency.shape[0]

    @cached_property
    def degrees(self) -> np.ndarray:
        """The number of neighbours of each node, itself excluded."""
        return self.count_matching_neighbours(np.zeros(self.n_nodes, np.int8))

    @property
    def n_edges(self) -> int:
        return int(self.degrees.sum()) // 2

    @property
    def density(self) -> float:
        """The share of all pairs that are joined."""
        return self.n_edges / max(1, self.n_nodes * (self.n_nodes - 1) // 2)

    def count_matching_neighbours(self, codes: np.ndarray) -> np.ndarray:
        """Count, for each node i, its neighbours j with codes[j] == codes[i]."""
        if self.is_sparse:
            i, j = self.adjacency.nonzero()
            return np.bincount(i[codes[i] == codes[j]], minlength=self.n_nodes)
        blocks = (
            np.logical_and(self.adjacency[rows], codes[rows, None] == codes)
            for rows in slice_rows(self.n_nodes)
        )
        return np.concatenate([block.sum(axis=1) for block in blocks])

    def to_dense(self) -> np.ndarray:
        check_dense_memory(self.n_nodes, 4)
        return self.adjacency.toarray() if self.is_sparse else self.adjacency.astype(np.float32, order="C")

    def to_sparse(self) -> sparse.csr_matrix:
        if not self.is_sparse:
            check_dense_memory(self.n_nodes, 32)
        return sparse.csr_matrix(self.adjacency, dtype=np.float32, copy=True)

    def subgraph(self, rows: Any) -> Graph:
        """Return the nodes `rows`, renumbered from 0, with the edges among them."""
        rows = np.arange(self.n_nodes)[rows]
        return Graph(self.adjacency[np.ix_(rows, rows)])

    def prune(self, max_degree: int | None = None, min_weight: float = 0.0) -> Graph:
        """Keep the edges of at least `min_weight` that are among the `max_degree` strongest at both ends."""
        adjacency = self.to_sparse()
        adjacency.data[adjacency.data < min_weight] = 0
        if max_degree is not None:
            adjacency = keep_top_k_edges(adjacency, check_number(max_degree, "max_degree", 0, integer=True))
        return Graph(adjacency.minimum(adjacency.T))

    def _combine_weights(self, other: Graph, operation: str) -> Graph:
        if other.n_nodes != self.n_nodes:
            raise KitError(f"Cannot combine graphs of {self.n_nodes} and {other.n_nodes} nodes.")
        if self.is_sparse and other.is_sparse:
            return Graph(getattr(self.adjacency, operation)(other.adjacency))
        return Graph(getattr(np, operation)(self.to_dense(), other.to_dense()))

    def __or__(self, other: Graph) -> Graph:
        return self._combine_weights(other, "maximum")

    def __and__(self, other: Graph) -> Graph:
        return self._combine_weights(other, "minimum")


def normalize(graph: Any) -> Any:
    """Return Equation 3's D^-1/2 (A + I) D^-1/2 for a `Graph` or a matrix. A sparse one stays sparse.

    >>> normalize([[0, 1], [1, 0]]).round(2).tolist()
    [[0.5, 0.5], [0.5, 0.5]]
    """
    a = graph.adjacency if isinstance(graph, Graph) else graph
    if sparse.issparse(a):
        a = sparse.csr_matrix(a, dtype=np.float32) + sparse.identity(a.shape[0], dtype=np.float32)
        scale = sparse.diags(np.asarray(a.sum(axis=1)).ravel() ** -0.5)
        return (scale @ a @ scale).tocsr()
    a = graph.to_dense() if isinstance(graph, Graph) else np.array(a, dtype=float)
    a[np.diag_indices_from(a)] += 1
    scale = a.sum(axis=1) ** -0.5
    a *= scale[:, None]
    a *= scale
    return a


def graph_stats(graph: Graph, labels: Any, groups: Any = None) -> pd.Series:
    """Return the edge count, density, isolated nodes and purity; with `groups`, also across groups only.

    Purity, or edge homophily, is the share of the edges between labelled nodes that join one class.
    """
    check_length(labels, graph.n_nodes, "labels")
    classes = pd.factorize(np.asarray(labels))[0]  # -1 for a missing label
    is_labelled = classes >= 0

    def count_within(partition: np.ndarray) -> np.ndarray:
        """For each node, its neighbours in its own part: all, labelled, and of its class."""
        degrees = graph.count_matching_neighbours(partition)
        labelled = (
            degrees if is_labelled.all() else graph.count_matching_neighbours(2 * partition + is_labelled)
        )
        same_class = graph.count_matching_neighbours(partition * (classes.max() + 2) + classes)
        return np.array([degrees, labelled * is_labelled, same_class * is_labelled])

    def summarize_counts(counts: np.ndarray, suffix: str = "") -> dict[str, float]:
        n_ends, n_labelled, n_same_class = counts.sum(axis=1)
        return {
            f"edges{suffix}": n_ends // 2,
            f"density{suffix}": n_ends / max(1, graph.n_nodes * (graph.n_nodes - 1)),
            f"isolated{suffix}": np.sum(counts[0] == 0),
            f"purity{suffix}": n_same_class / n_labelled if n_labelled else np.nan,
        }

    counts = count_within(np.zeros(graph.n_nodes, int))
    stats = summarize_counts(counts)
    if groups is not None:
        check_length(groups, graph.n_nodes, "groups")
        stats |= summarize_counts(counts - count_within(encode_groups(groups)), "_across_groups")
    return pd.Series(stats)
