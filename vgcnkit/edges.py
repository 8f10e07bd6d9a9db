"""Edge policies: which pairs of nodes are joined. Each is a function from x, (n_nodes, d), to a `Graph`."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy import sparse

from vgcnkit._support.shuffling import choose_row_order
from vgcnkit._validation import (
    KitError,
    check_length,
    check_memory,
    check_number,
    check_options,
    get_function_name,
    get_option_defaults,
    resolve_function,
)
from vgcnkit.config import GraphConfig
from vgcnkit.distances import find_nearest, pairwise_distances, slice_rows
from vgcnkit.graph import Graph, check_dense_memory
from vgcnkit.nodes import convert_to_nodes
from vgcnkit.split import encode_groups

DEFAULT_K = 10


def compute_weights(distances: np.ndarray, metric: str, weighted: bool, scale: float) -> np.ndarray:
    """Return 1, a Gaussian of the Euclidean distance, or the cube of a positive cosine similarity."""
    if not weighted:
        return np.ones_like(distances)
    if metric == "euclidean":
        return np.exp(-((distances / max(scale, 1e-12)) ** 2))
    return np.maximum(1 - distances, 0) ** 3


def _connect_pairs(n_nodes: int, i: np.ndarray, j: np.ndarray) -> Graph:
    directed = sparse.csr_matrix((np.ones(len(i), np.float32), (i, j)), (n_nodes, n_nodes))
    return Graph(directed.maximum(directed.T))


def connect_none(x: np.ndarray) -> Graph:
    """The paper's self-loop policy. It draws no edges, since Equation 3 adds the loops."""
    return Graph(sparse.csr_matrix((len(x), len(x)), dtype=np.float32))


def connect_all(x: np.ndarray, metric: str = "euclidean", weighted: bool = False) -> Graph:
    """The paper's complete graph."""
    if weighted:
        return connect_below_threshold(x, np.inf, metric, weighted)
    # Row i is a window on [1, ..., 1, 0, 1, ..., 1] with the 0 at column i, so the matrix takes no memory.
    pattern = np.arange(1 - len(x), len(x)) != 0
    return Graph(np.lib.stride_tricks.sliding_window_view(pattern, len(x))[::-1], {"metric": None})


def connect_below_threshold(
    x: np.ndarray, quantile: float | None = None, metric: str = "euclidean", weighted: bool = False
) -> Graph:
    """Equation 4: join the pairs strictly closer than the mean distance, or than a quantile of the distances."""
    check_dense_memory(len(x), 14 if weighted else 10)  # enough to train on it too
    distances = pairwise_distances(x, metric)
    mean_distance = float(distances.sum(dtype=np.float64)) / max(1, len(x) * (len(x) - 1))
    if quantile is None or len(x) == 1:
        threshold = mean_distance
    elif quantile == np.inf:
        threshold = np.inf
    else:
        distinct_pairs = np.concatenate([row[:i] for i, row in enumerate(distances)])
        threshold = float(np.quantile(distinct_pairs, quantile, overwrite_input=True))

    adjacency = distances < threshold
    np.fill_diagonal(adjacency, False)
    if weighted:
        for rows in slice_rows(len(x)):
            distances[rows] = (
                compute_weights(distances[rows], metric, weighted, mean_distance) * adjacency[rows]
            )
        adjacency = distances
    return Graph(_choose_storage(adjacency), {"threshold": threshold, "scale": mean_distance})


def connect_nearest(
    x: np.ndarray,
    groups: np.ndarray | None = None,
    k: int = DEFAULT_K,
    metric: str = "whitened",
    mutual: bool = False,
    weighted: bool = True,
) -> Graph:
    """Join two nodes if either is among the other's k nearest or, with `mutual`, if both are."""
    k = min(k, max(1, len(x) - 1))
    check_memory(80 * k * len(x), f"A graph with k={k:,} on {len(x):,} nodes", "lower k")
    neighbours, distances = find_nearest(x, k, metric, groups)
    is_found = np.isfinite(distances)  # a node can have fewer than k candidates outside its group
    mean_distance = float(distances[is_found].sum()) / max(1, int(is_found.sum()))
    weights = compute_weights(distances[is_found], metric, weighted, mean_distance)
    directed = sparse.csr_matrix((weights, (is_found.nonzero()[0], neighbours[is_found])), (len(x), len(x)))
    return Graph(
        directed.minimum(directed.T) if mutual else directed.maximum(directed.T), {"scale": mean_distance}
    )


def connect_shuffled(
    x: np.ndarray,
    k: int = DEFAULT_K,
    metric: str = "whitened",
    mutual: bool = False,
    weighted: bool = True,
    seed: int = 0,
) -> Graph:
    """A control for "knn": the same degrees and weights, assigned to random nodes."""
    return connect_nearest(x, None, k, metric, mutual, weighted).subgraph(
        np.random.default_rng(seed).permutation(len(x))
    )


def connect_randomly(
    x: np.ndarray,
    groups: np.ndarray | None = None,
    n_edges: int | None = None,
    k: int = DEFAULT_K,
    metric: str = "whitened",
    mutual: bool = False,
    seed: int = 0,
) -> Graph:
    """Join `n_edges` random pairs, unweighted; by default as many as the "knn" graph has."""
    n_edges = connect_nearest(x, groups, k, metric, mutual).n_edges if n_edges is None else n_edges
    groups = np.arange(len(x)) if groups is None else groups
    n_pairs, group_sizes = len(x) * (len(x) - 1) // 2, np.bincount(groups)
    n_excluded = int((group_sizes * (group_sizes - 1) // 2).sum())
    check_number(n_edges, "n_edges", 0, n_pairs - n_excluded, integer=True)
    check_memory(80 * (n_edges + n_excluded), f"A random graph of {n_edges:,} edges", "lower n_edges")
    # Pair p of the lower triangle is (i, j) with p = i (i - 1) / 2 + j.
    pairs = np.random.default_rng(seed).choice(n_pairs, n_edges + n_excluded, replace=False)
    i = ((1 + np.sqrt(1 + 8 * pairs)) // 2).astype(np.int64)
    j = pairs - i * (i - 1) // 2
    kept = np.flatnonzero(groups[i] != groups[j])[:n_edges]
    return _connect_pairs(len(x), i[kept], j[kept])


POLICIES: dict[str, Callable] = {
    "self-loop": connect_none,
    "complete": connect_all,
    "threshold": connect_below_threshold,
    "knn": connect_nearest,
    "shuffled": connect_shuffled,
    "random": connect_randomly,
}


def _choose_storage(adjacency: Any) -> Any:
    """Above a density of about 3%, a dense matrix product is faster than a sparse one."""
    is_sparse = sparse.issparse(adjacency)
    if (adjacency.nnz if is_sparse else np.count_nonzero(adjacency)) > 0.03 * adjacency.shape[0] ** 2:
        return adjacency.toarray() if is_sparse else adjacency
    return sparse.csr_matrix(adjacency, dtype=np.float32)


def _call_own_policy(policy: Callable, x: np.ndarray, options: dict[str, Any], seed: int) -> Graph:
    """Call a user's policy on shuffled rows. Its matrix is made symmetric, with a zero diagonal."""
    groups = options.get("groups")
    order = choose_row_order(policy, len(x), seed, options | {"groups": None})
    matrix = policy(x[order], **options | ({} if groups is None else {"groups": groups[order]}))
    matrix = matrix.adjacency if isinstance(matrix, Graph) else matrix
    if np.shape(matrix) != (len(x), len(x)):
        raise KitError(
            f"An edge policy must return a matrix of shape {(len(x), len(x))}, not {np.shape(matrix)}."
        )
    adjacency = sparse.csr_matrix(matrix, dtype=np.float32)
    if not (np.isfinite(adjacency.data) & (adjacency.data >= 0)).all():
        raise KitError("An edge policy returned negative, infinite or NaN weights: set those to 0.")
    adjacency = adjacency - sparse.diags(adjacency.diagonal())
    inverse = np.argsort(order)
    return Graph(_choose_storage(adjacency.maximum(adjacency.T)[inverse][:, inverse]))


def _remove_edges_within_groups(graph: Graph, groups: np.ndarray) -> Graph:
    if not graph.is_sparse:
        check_dense_memory(graph.n_nodes, 10)
        return Graph(graph.adjacency * (groups[:, None] != groups), graph.rule)
    adjacency = graph.adjacency.tocoo(copy=True)
    adjacency.data *= groups[adjacency.row] != groups[adjacency.col]
    adjacency.eliminate_zeros()
    return Graph(adjacency.tocsr(), graph.rule)


def get_policy_defaults(policy: Callable) -> dict[str, Any]:
    """Return the options of a policy with their defaults. `build_graph` itself supplies `groups` and `seed`."""
    return {
        name: value
        for name, value in get_option_defaults(policy, 1).items()
        if name not in ("groups", "seed")
    }


def build_graph(
    x: Any, policy: str | Callable = "knn", *, groups: Any = None, seed: int = 0, **options: Any
) -> Graph:
    """Draw edges between the rows of `x` (features or `Nodes`) by a named policy, or by your function of x.

    `options` are the policy's parameters, such as `k`, `quantile`, `metric`, `mutual` and `weighted`.
    With `groups`, one for each clip, no edge joins two clips of one group.

    >>> build_graph([[0], [1], [10]], "threshold")
    Graph(threshold: 3 nodes, 1 edges)
    """
    connect, nodes = resolve_function(policy, POLICIES, "edge policy"), convert_to_nodes(x)
    policy_name, defaults = get_function_name(policy), get_policy_defaults(connect)
    options = check_options(options, defaults, f"the edge policy {policy_name}")
    if groups is not None:
        check_length(groups, nodes.clip.max() + 1, "groups")
        groups = encode_groups(groups)[nodes.clip]
    parameters = inspect.signature(connect).parameters
    context = {name: value for name, value in [("groups", groups), ("seed", seed)] if name in parameters}

    if connect in POLICIES.values():
        options = GraphConfig.parse(**options).get_options()
        graph = connect(nodes.flat, **options, **context)
    else:
        graph = _call_own_policy(connect, nodes.flat, options | context, seed)
    rule = {"policy": policy_name} | defaults | options | graph.rule
    if groups is not None:
        graph = _remove_edges_within_groups(graph, groups)
    if nodes.links is not None:
        graph |= _connect_pairs(graph.n_nodes, *nodes.links.T)
    return Graph(graph.adjacency, rule)
