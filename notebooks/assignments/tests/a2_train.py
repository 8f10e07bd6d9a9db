from otter.test_files import test_case

OK_FORMAT = False

name = "a2_train"
points = 5

@test_case(points=0, hidden=False)
def test_one_step(train_gcn):
    import numpy as np
    from coursework import expect
    s, x = (np.array([[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]]), np.array([[1.0], [3], [1]]))
    weights = {'w1': np.ones((1, 1)), 'b1': np.zeros(1), 'w2': np.zeros((1, 2)), 'b2': np.zeros(2)}
    actual = train_gcn(lambda h: s @ h, x, np.array([0, 1, 0]), np.array([0, 2]), weights, 1.0, 1)
    assert isinstance(actual, dict) and set(actual) == set(weights), 'Return a dictionary with the same four keys.'
    mistakes = [([1 / 6, -1 / 6], 'the loss includes a node that is not in train.'), ([1, -1], 'divide by the number of training nodes.'), ([1 / 3, -1 / 3], 'divide by the number of training nodes, not of all nodes.'), ([-0.5, 0.5], 'the sign is wrong. Subtract the gradient.')]
    expect(actual['b2'], [0.5, -0.5], 'b2 after one step', mistakes)
    expect(actual['w2'], [[0.75, -0.75]], 'w2 after one step')
    expect(actual['w1'], [[1]], 'w1 after one step (compute every gradient before any update)')
    assert not weights['b2'].any(), 'Your function modified `weights`: -= works in place.'

@test_case(points=0, hidden=False)
def test_finite_differences(train_gcn, compute_probabilities):
    import coursework
    import numpy as np
    data, s = (coursework.load_graph(), 0.7 * np.eye(60) + 0.3 * np.eye(60)[::-1])
    initial = {key: value.copy() for key, value in data.weights.items()}
    updated = train_gcn(lambda h: s @ h, data.x, data.labels, data.train, initial, 1.0, 1)

    def compute_loss(weights):
        probabilities = compute_probabilities(lambda h: s @ h, data.x, weights)
        return -np.log(probabilities[data.train, data.labels[data.train]]).mean()
    for key, value in data.weights.items():
        direction = np.random.default_rng(0).normal(size=value.shape)
        slope = (compute_loss(data.weights | {key: value + 1e-07 * direction}) - compute_loss(data.weights)) / 1e-07
        assert abs(np.sum((value - updated[key]) * direction) - slope) < 0.0001, f'The gradient of {key} differs from a finite difference. Check the ReLU mask and each product with S.'

