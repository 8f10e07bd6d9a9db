import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.neighbors import kneighbors_graph

import vgcnkit as vk
from vgcnkit.attachment import fit_attachment
from vgcnkit.edges import POLICIES, get_policy_defaults


def make_points(n=60, d=8, seed=0):
    return np.random.default_rng(seed).normal(3, 1, (n, d)).astype(np.float32)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("quantile", [None, 0.1, 0.01])
def test_threshold_matches_scipy(metric, quantile):
    x = make_points(150, 40)
    distances = pdist(x.astype(float), metric)
    threshold = distances.mean() if quantile is None else np.quantile(distances, quantile)
    graph = vk.build_graph(x.reshape(150, 4, 10), "threshold", metric=metric, quantile=quantile)
    assert graph.rule["threshold"] == pytest.approx(threshold, rel=1e-5)
    unambiguous = squareform(np.abs(distances / threshold - 1) > 1e-4) | np.eye(150, dtype=bool)
    assert np.array_equal(graph.to_dense()[unambiguous], squareform(distances < threshold)[unambiguous])
    assert np.allclose(vk.pairwise_distances(x, metric), squareform(distances), atol=1e-4)


@pytest.mark.parametrize("metric", ["euclidean", "cosine"])
@pytest.mark.parametrize("mutual", [False, True])
def test_knn_matches_scikit_learn(metric, mutual):
    x = make_points(600)
    directed = kneighbors_graph(x.astype(float), 4, metric=metric).toarray()
    graph = vk.build_graph(x, "knn", k=4, metric=metric, mutual=mutual, weighted=False)
    assert np.array_equal(graph.to_dense(), (np.minimum if mutual else np.maximum)(directed, directed.T))


def test_memoized_neighbours_follow_an_array_modified_in_place():
    x = make_points()
    before = vk.build_graph(x, "knn", k=2).to_dense()
    x[:] = x[::-1].copy()
    assert np.allclose(vk.build_graph(x, "knn", k=2).to_dense(), before[::-1, ::-1], atol=1e-4)


@given(
    policy=st.sampled_from(list(POLICIES)),
    metric=st.sampled_from(["euclidean", "cosine", "centred", "whitened"]),
    n=st.integers(1, 25),
    n_distinct=st.integers(1, 25),
    weighted=st.booleans(),
    grouped=st.booleans(),
)
def test_every_graph_is_symmetric_and_finite_with_a_zero_diagonal(
    policy, metric, n, n_distinct, weighted, grouped
):
    x, groups = np.resize(make_points(n_distinct, 5) - 3, (n, 5)), np.arange(n) // 3
    options = {"metric": metric, "weighted": weighted}
    options = {
        name: value for name, value in options.items() if name in get_policy_defaults(POLICIES[policy])
    }
    graph = vk.build_graph(x, policy, groups=groups if grouped else None, **options)
    a = graph.to_dense()
    assert np.allclose(a, a.T) and not a.diagonal().any() and (a >= 0).all()
    assert np.array_equal(graph.degrees, (a > 0).sum(axis=1))
    assert np.array_equal(graph.to_sparse().toarray(), a)
    assert not (grouped and a[groups[:, None] == groups].any())
    scale = np.diag((a.sum(axis=1) + 1) ** -0.5)
    assert np.allclose(
        sparse.csr_matrix(vk.normalize(graph)).toarray(), scale @ (a + np.eye(n)) @ scale, atol=1e-6
    )


def test_random_graph_is_seeded_and_as_large_as_the_knn_graph():
    x, groups = make_points(), np.arange(60) // 4
    first, repeated, other = (vk.build_graph(x, "random", groups=groups, seed=seed) for seed in (0, 0, 1))
    assert first.n_edges == other.n_edges == vk.build_graph(x, "knn", groups=groups).n_edges
    assert (first & repeated).n_edges == first.n_edges > 2 * (first & other).n_edges
    assert vk.build_graph(x, "random", n_edges=1770).density == 1


def test_shuffled_graph_keeps_the_degrees_and_weights_of_the_knn_graph():
    knn, shuffled = (vk.build_graph(make_points(), policy, k=3) for policy in ("knn", "shuffled"))
    assert sorted(knn.degrees) == sorted(shuffled.degrees)
    assert sorted(knn.adjacency.data) == sorted(shuffled.adjacency.data)
    assert (knn & shuffled).n_edges < knn.n_edges / 4


def test_weighted_complete_graph_joins_every_pair():
    assert vk.build_graph(make_points(), "complete", weighted=True).density == 1


def test_statistics_union_intersection_and_pruning():
    path = np.diag([3.0, 2.0, 1.0, 0.0], 1)  # 0 - 1 - 2 - 3, and 4 is isolated
    graph = vk.build_graph(make_points(5), lambda x: path + np.eye(5))
    stats = vk.graph_stats(graph, list("aaabb"), groups=list("ppqrs"))
    assert stats.tolist() == pytest.approx([3, 0.3, 1, 2 / 3, 2, 0.2, 2, 0.5])
    assert vk.graph_stats(graph, [None, None, "a", "a", "b"]).purity == 1
    complete = vk.build_graph(make_points(5), "complete")
    assert vk.graph_stats(complete, list("aaabb")).purity == 0.4
    assert ((graph | complete).n_edges, (graph & complete).n_edges) == (10, 3)
    assert graph.prune(min_weight=2).degrees.tolist() == [1, 2, 1, 0, 0]
    assert graph.prune(max_degree=1).degrees.tolist() == [1, 1, 0, 0, 0]
    assert graph.subgraph([3, 2, 0]).degrees.tolist() == [1, 1, 0]


def test_own_policy_gets_its_options_and_aligned_groups():
    def connect_close(x, groups, beta=1.0):
        return (cdist(x, x) < beta) | (groups[:, None] == groups + 1)

    x, groups = make_points(), np.arange(60) // 2
    expected = connect_close(x, groups, 2.5)
    expected = (expected | expected.T) & (groups[:, None] != groups)
    graph = vk.build_graph(x, connect_close, beta=2.5, groups=groups)
    assert np.array_equal(graph.to_dense(), expected) and graph.rule == {
        "policy": "connect_close",
        "beta": 2.5,
    }


def test_new_node_gets_the_edges_of_a_rebuilt_graph():
    x = np.vstack([make_points(), make_points()[:1] + 0.1])

    def compute_links(policy, **options):
        return (
            fit_attachment(x[:-1], vk.build_graph(x[:-1], policy, **options)).compute_links(x[-1:]).toarray()
        )

    for mutual in (False, True):
        options = {"k": 4, "metric": "cosine", "mutual": mutual}
        expected = vk.build_graph(x, "knn", **options).to_dense()[-1, :-1]
        assert expected.any() and np.allclose(compute_links("knn", **options), expected, atol=1e-5)
    assert np.array_equal(compute_links("threshold"), cdist(x[-1:], x[:-1]) < pdist(x[:-1]).mean())


def test_node_policies():
    features = make_points(4, 6).reshape(4, 3, 2)
    assert np.array_equal(vk.make_nodes(features, "concat").x[1], np.concatenate(features[1]))
    assert np.allclose(vk.make_nodes(features, "mean").x[1], features[1].sum(axis=0) / 3)
    assert vk.make_nodes(features, "frames").clip.tolist() == [0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 3]
    assert np.array_equal(vk.make_nodes(features, lambda f: f.max(axis=1)).x, features.max(axis=1))
    for policy in ("hierarchy", lambda f: vk.nodes.build_hierarchy(f)):
        hierarchy = vk.make_nodes(features, policy)
        i, j = vk.build_graph(hierarchy, "self-loop").to_dense().nonzero()
        assert len(i) == 24 and np.array_equal(hierarchy.clip[i], hierarchy.clip[j])


def test_huge_graphs_allocate_no_matrix_or_are_refused():
    x = np.zeros((2_000_000, 1), np.float32)
    assert vk.build_graph(x, "complete").adjacency[5, 4:7].tolist() == [True, False, True]
    assert vk.build_graph(x, "self-loop").n_edges == 0
    with pytest.raises(vk.KitError, match='needs 40,000.0 GB .* use the "knn" policy'):
        vk.build_graph(x, "threshold")


@pytest.mark.parametrize(
    "x, options, message",
    [
        (make_points(), {"policy": "treshold"}, "did you mean 'threshold'"),
        (make_points(), {"k": 0}, "k must be greater than or equal to 1, not 0"),
        (make_points(), {"policy": "threshold", "k": 3}, "'k' is not used by the edge policy threshold"),
        (make_points(), {"policy": "threshold", "quantile": 50}, "quantile must be less than or equal to 1"),
        (make_points(), {"groups": [1, 2]}, "groups has 2 entries for 60"),
        (make_points(), {"policy": lambda x: -np.ones((60, 60))}, "negative"),
        (np.array([[1, 2], [np.nan, 0]]), {}, "NaN .*row 1"),
    ],
)
def test_invalid_input_names_its_cause(x, options, message):
    with pytest.raises(vk.KitError, match=message):
        vk.build_graph(x, **options)
