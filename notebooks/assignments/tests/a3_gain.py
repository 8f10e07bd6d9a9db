from otter.test_files import test_case

OK_FORMAT = False

name = "a3_gain"
points = 3

@test_case(points=0, hidden=False)
def test_four_tasks(compute_paired_gain):
    import numpy as np
    from coursework import expect
    actual = compute_paired_gain(np.array([0.5, 0.9, 0.6, 0.8]), np.array([0.4, 0.6, 0.5, 0.5]))
    mistakes = [([0.2, 0.05], 'np.std divides by n unless you pass ddof=1.'), ([0.2, 0.1155], 'that is the standard deviation. Divide it by the square root of n.'), ([0.2, 0.1], 'subtract task by task first, then take the standard error of those differences.'), ([-0.2, 0.0577], 'subtract the baseline from the scores, not the scores from the baseline.')]
    expect(actual, [0.2, 0.0577], 'The result for four tasks', mistakes)

