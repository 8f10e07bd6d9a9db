from otter.test_files import test_case

OK_FORMAT = False

name = "a2_forward"
points = 3

@test_case(points=0, hidden=False)
def test_two_nodes(compute_probabilities):
    import numpy as np
    from coursework import expect
    s, x = (np.array([[1.0, 1.0], [0.0, 0.5]]), np.array([[3.0], [-2.0]]))
    weights = {'w1': np.ones((1, 1)), 'b1': np.array([0.5]), 'w2': np.eye(1, 2), 'b2': np.array([-1.0, 0])}
    actual = compute_probabilities(lambda h: s @ h, x, weights)
    assert np.shape(actual) == (2, 2), 'Return one row for each node and one column for each class.'
    assert np.allclose(np.sum(actual, axis=1), 1), 'Each row must sum to 1. Apply the softmax along axis 1.'
    mistakes = [([0, -0.5], 'add each bias after aggregating, not before.'), ([0, -1.25], 'the first layer needs its ReLU.'), ([0.5, 0], 'the second layer has no ReLU.'), ([1, 0], 'the biases are missing.')]
    expect(np.log(actual[:, 0] / actual[:, 1]), [0.5, -1], "Each node's logit 0 minus its logit 1", mistakes)

@test_case(points=0, hidden=False)
def test_large_logits(compute_probabilities):
    import numpy as np
    from coursework import expect
    weights = {'w1': np.eye(2), 'b1': np.zeros(2), 'w2': np.eye(2), 'b2': np.zeros(2)}
    with np.errstate(all='ignore'):
        actual = compute_probabilities(lambda h: h, np.array([[3000.0, 0], [1, 1]]), weights)
    assert actual is None or np.isfinite(actual).all(), "exp overflowed. Subtract each row's own largest logit."
    expect(actual, [[1, 0], [0.5, 0.5]], 'The output for logits 3000, 0 and 1, 1')

