from otter.test_files import test_case

OK_FORMAT = False

name = "a2_collapse"
points = 2

@test_case(points=0, hidden=False)
def test_format(common_row, max_accuracy):
    import numpy as np
    assert np.shape(common_row) == (3,), "common_row is one node's three probabilities, shape (3,)."
    assert abs(np.sum(common_row) - 1) < 0.01, 'common_row must sum to 1: take it after the softmax.'
    assert max_accuracy < 1, 'max_accuracy is a fraction below 1. Can two nodes get different predictions?'
    assert max_accuracy > 0.34, 'The classes are not equally common among the test nodes.'

