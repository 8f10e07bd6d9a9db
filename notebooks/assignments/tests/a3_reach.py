from otter.test_files import test_case

OK_FORMAT = False

name = "a3_reach"
points = 3

@test_case(points=0, hidden=False)
def test_path_graph(compute_reachable_fraction):
    import numpy as np
    from coursework import expect
    mistakes = [(4 / 7, 'exclude the labelled nodes from the count.'), (3 / 7, 'divide by the number of unlabelled nodes.'), (4 / 6, 'a labelled node is not one of the nodes reached.'), (2 / 6, 'count the nodes at most 3 hops away, not the ends of walks of exactly 3 steps.'), (1 / 6, 'take all 3 hops, and keep the nodes that the earlier ones reached.')]
    actual = compute_reachable_fraction(np.eye(7, k=1) + np.eye(7, k=-1), np.array([0]), 3)
    expect(actual, 3 / 6, 'The result for 3 hops from one end of a path of 7 nodes', mistakes)

