from otter.test_files import test_case

OK_FORMAT = False

name = "a4_interval"
points = 4

@test_case(points=0, hidden=False)
def test_correlated_groups(compute_group_interval):
    import numpy as np
    from coursework import expect
    groups = np.repeat(np.arange(16), 25)
    actual = compute_group_interval(groups < 8, groups, np.random.default_rng(0))
    assert np.shape(actual) == (2,), 'Return two numbers, low and high.'
    assert actual[1] <= 1, 'Give fractions, not percentages.'
    assert actual[1] - actual[0] > 0.005, 'The width is zero. Draw with replacement; np.percentile takes 2.5, not 0.025.'
    assert actual[1] - actual[0] > 0.2, 'Too narrow for 16 groups that are each all right or all wrong. Resample groups.'
    expect(actual, [0.25, 0.75], 'The interval (a group drawn twice counts twice; 2.5% in each tail)', tolerance=0.03)

