from otter.test_files import test_case

OK_FORMAT = False

name = "a2_normalize"
points = 3

@test_case(points=0, hidden=False)
def test_message_pairs(normalize_edges):
    import numpy as np
    result = normalize_edges(np.array([[0, 1], [2, 1]]), 3)
    assert result is not None and len(result) == 3, 'Return three arrays: source, target, weight.'
    pairs = [(int(i), int(j)) for i, j in zip(result[0], result[1], strict=True)]
    assert {(0, 1), (1, 0), (1, 2), (2, 1)} <= set(pairs), 'An undirected edge carries a message each way.'
    assert {(0, 0), (1, 1), (2, 2)} <= set(pairs), 'Each node also sends a message to itself: that is the + I.'
    assert len(pairs) == 7, 'The path 0-1-2 has 7 messages. Did you add the self-loops twice?'

@test_case(points=0, hidden=False)
def test_message_weights(normalize_edges):
    import numpy as np
    from coursework import expect
    source, target, weight = normalize_edges(np.array([[0, 1], [2, 1]]), 3)
    weights = {(i, j): w for i, j, w in zip(source, target, weight, strict=True)}
    mistakes = [([1, 0.7071, 0.5], 'the degrees must count the self-loop.'), ([1 / 2, 1 / 3, 1 / 3], "you divide by the target's degree alone. Use both ends."), ([1 / 2, 1 / 2, 1 / 3], "you divide by the source's degree alone. Use both ends."), ([1 / 4, 1 / 6, 1 / 9], 'the square root is missing.')]
    actual = [weights.get(pair, 0) for pair in [(0, 0), (0, 1), (1, 1)]]
    description = 'On the path 0-1-2, the list of weights from 0 to 0, 0 to 1 and 1 to 1'
    expect(actual, [0.5, 0.4082, 0.3333], description, mistakes)

