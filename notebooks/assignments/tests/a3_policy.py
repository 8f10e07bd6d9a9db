from otter.test_files import test_case

OK_FORMAT = False

name = "a3_policy"
points = 6

@test_case(points=0, hidden=False)
def test_constraints(my_policy):
    import coursework
    import numpy as np
    task = coursework.load_task(1)
    a = my_policy(task.x, task.groups)
    assert np.shape(a) == (360, 360), 'Return a dense matrix with one row and one column for each clip.'
    a = np.asarray(a, dtype=float)
    assert np.isfinite(a).all() and a.min() >= 0, 'Weights must be finite and not negative.'
    assert np.allclose(a, a.T), 'Not symmetric: i may choose j while j does not choose i.'
    assert not a.diagonal().any(), 'Clear the diagonal: each clip is its own nearest neighbour.'
    assert np.count_nonzero(a) <= 20 * 360, 'The mean number of neighbours exceeds 20.'

@test_case(points=0, hidden=False)
def test_practice_gain(my_policy):
    import coursework
    import numpy as np
    gains = []
    for task in map(coursework.load_task, range(8)):
        a = np.asarray(my_policy(task.x.copy(), task.groups), dtype=float)
        gains.append(100 * (coursework.compute_accuracy(a, task) - coursework.compute_accuracy(0 * a, task)))
    assert np.mean(gains) >= 5, f'On 8 practice tasks you gain {np.mean(gains):.1f} points; the first marks need 5.'

