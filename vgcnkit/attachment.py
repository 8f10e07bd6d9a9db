"""Inductive use of a graph: the edges that its policy would give to a node that was not in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from vgcnkit._validation import check_name
from vgcnkit.distances import FeatureProjection, find_nearest, fit_projection
from vgcnkit.edges import compute_weights
from vgcnkit.graph import Graph
from vgcnkit.split import encode_groups

ATTACHABLE_POLICIES = ("self-loop", "complete", "threshold", "knn")


@dataclass(frozen=True, eq=False)
class Attachment:
    x: np.ndarray  # the graph's nodes, (n_nodes, d)
    rule: dict[str, Any]
    projection: FeatureProjection | None = None  # None if the edges do not depend on distances
    radii: np.ndarray | None = None  # "knn": each node's distance to its k-th neighbour

    @cached_property
    def _projected(self) -> np.ndarray:
        assert self.projection
        return self.projection.project(self.x)

    def compute_links(self, x_new: np.ndarray) -> sparse.csr_matrix:
        """Return the edge weights, (n_new, n_nodes), from new nodes to the graph's. New nodes are not joined."""
        rule = self.rule
        if self.projection is None:
            return sparse.csr_matrix(
                np.full((len(x_new), len(self.x)), rule["policy"] == "complete", np.float32)
            )
        distances = self.projection.compute_distances(self.projection.project(x_new), self._projected)
        if self.radii is None:
            is_joined = distances < rule["threshold"]
        else:
            last = min(rule["k"], len(self.x)) - 1
            is_outgoing = distances <= np.partition(distances, last, axis=1)[:, [last]]
            is_incoming = distances < self.radii
            is_joined = is_outgoing & is_incoming if rule["mutual"] else is_outgoing | is_incoming
        weights = compute_weights(
            distances[is_joined], rule["metric"], rule["weighted"], rule.get("scale", 1.0)
        )
        return sparse.csr_matrix((weights, is_joined.nonzero()), is_joined.shape)


def fit_attachment(x: np.ndarray, graph: Graph, groups: Any = None) -> Attachment:
    """Prepare to attach new nodes to `graph`, which `build_graph` drew on `x` with these `groups`."""
    x, rule = x.reshape(len(x), -1), graph.rule
    check_name(rule.get("policy"), ATTACHABLE_POLICIES, "edge policy for new clips")
    if "scale" not in rule:
        return Attachment(x, rule)
    radii = None
    if "k" in rule:
        k, groups = min(rule["k"], max(1, len(x) - 1)), None if groups is None else encode_groups(groups)
        radii = find_nearest(x, k, rule["metric"], groups)[1].max(axis=1)
    return Attachment(x, rule, fit_projection(x, rule["metric"]), radii)


def append_node(graph: Graph, links: sparse.csr_matrix) -> Graph:
    """Return the graph with one more node, last, whose edge weights are `links`, (1, n_nodes)."""
    if graph.is_sparse:
        return Graph(sparse.bmat([[graph.adjacency, links.T], [links, None]], "csr"))
    adjacency = np.pad(graph.adjacency, (0, 1))
    adjacency[-1, :-1] = adjacency[:-1, -1] = links.toarray()[0]
    return Graph(adjacency)
