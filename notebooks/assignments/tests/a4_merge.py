from otter.test_files import test_case

OK_FORMAT = False

name = "a4_merge"
points = 4

@test_case(points=0, hidden=False)
def test_transitive_links(merge_groups):
    import numpy as np
    actual = merge_groups(np.array([[0.0], [8], [4], [50]]), np.array([0, 1, 2, 3]), 5)
    assert np.shape(actual) == (4,), 'Return one source for each clip.'
    assert actual[3] != actual[0], 'The clip at 50 is far from all others, and must be its own source.'
    assert len(set(actual)) < 4, 'Clips 4 apart were not merged at radius 5. Are your distances squared?'
    assert actual[0] == actual[1] == actual[2], '0 is near 4 and 4 is near 8. Links are transitive.'

@test_case(points=0, hidden=False)
def test_groups_are_not_split(merge_groups):
    import numpy as np
    actual = merge_groups(np.array([[0.0], [100], [101], [200]]), np.array(['a', 'a', 'b', 'c']), 5)
    assert actual[0] == actual[1], 'Two clips of one group were separated. A shared group also links clips.'
    assert actual[1] == actual[2], 'One close pair of clips links two groups. Do not compare group means.'
    assert actual[3] != actual[0], 'The clip at 200 is far from all others, and must be its own source.'

