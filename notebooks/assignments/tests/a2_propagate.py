from otter.test_files import test_case

OK_FORMAT = False

name = "a2_propagate"
points = 3

@test_case(points=0, hidden=False)
def test_three_messages(aggregate_messages):
    import numpy as np
    from coursework import expect
    messages = (np.array([0, 1, 2]), np.array([2, 2, 0]), np.array([0.5, 0.25, 1.0]))
    mistakes = [([[5], [0], [2.5]], 'node 2 kept only its last message. out[target] += ... does that: see np.add.at.'), ([[2.5], [1.25], [1]], 'the messages are reversed, from target to source.'), ([[6], [10], [8]], "start from zeros. A node's own features arrive only through a self-loop message."), ([[5], [0], [11]], 'multiply each message by its weight.')]
    actual = aggregate_messages(messages, np.array([[1.0], [10], [5]]))
    expect(actual, [[5], [0], [3]], 'The result of 3 messages', mistakes)

@test_case(points=0, hidden=False)
def test_integer_features(aggregate_messages):
    import numpy as np
    from coursework import expect
    messages = (np.array([0, 1]), np.array([1, 0]), np.array([0.5, 0.5]))
    mistakes = [([[1, 2], [0, 1]], 'the result was truncated. zeros_like copies an integer dtype.')]
    actual = aggregate_messages(messages, np.array([[1, 2], [3, 4]]))
    expect(actual, [[1.5, 2], [0.5, 1]], 'The result for integer features', mistakes)

