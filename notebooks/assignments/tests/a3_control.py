from otter.test_files import test_case

OK_FORMAT = False

name = "a3_control"
points = 4

@test_case(points=0, hidden=False)
def test_degrees(rewire_edges):
    import coursework
    import numpy as np
    a = coursework.build_knn_graph(np.random.default_rng(0).normal(size=(60, 3)), 4)
    b = rewire_edges(a.copy(), np.random.default_rng(1))
    assert np.shape(b) == a.shape, 'Return a matrix of the same shape.'
    assert (b == b.T).all(), 'The result is not symmetric. Change both [i, j] and [j, i].'
    assert not b.diagonal().any(), 'A swap created a self-loop. Skip it when the two new ends are one node.'
    assert b.sum() == a.sum(), 'The number of edges changed. Skip existing edges, and update your edge list.'
    assert (b.sum(1) == a.sum(1)).all(), 'Each node must keep its own degree. Permuting the nodes does not do that.'
    assert (a * b).sum() < 0.3 * a.sum(), 'Too many of the original edges remain. Attempt five swaps per edge.'

@test_case(points=0, hidden=False)
def test_seeding(rewire_edges):
    import coursework
    import numpy as np
    a = coursework.build_knn_graph(np.random.default_rng(0).normal(size=(40, 3)), 3)
    argument = a.copy()
    first = np.array(rewire_edges(argument, np.random.default_rng(1)))
    assert (argument == a).all(), 'Your function modified its input. Work on a copy.'
    repeated, other = (rewire_edges(a.copy(), np.random.default_rng(seed)) for seed in (1, 2))
    assert np.array_equal(first, repeated), 'One seed must give one graph. Draw from rng, not from np.random.'
    assert not np.array_equal(first, other), 'Two seeds gave the same graph. Draw from the rng argument.'

