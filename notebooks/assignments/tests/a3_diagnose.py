from otter.test_files import test_case

OK_FORMAT = False

name = "a3_diagnose"
points = 4

@test_case(points=0, hidden=False)
def test_format(purity, sibling_fraction):
    assert max(purity, sibling_fraction) <= 1, 'Give fractions, not counts or percentages.'
    assert min(purity, sibling_fraction) > 0.1, 'Divide by the number of edges, not of matrix entries.'
    assert sibling_fraction <= purity, 'Siblings share a class, so purity cannot be the smaller. Are they swapped?'

