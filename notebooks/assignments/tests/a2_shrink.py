from otter.test_files import test_case

OK_FORMAT = False

name = "a2_shrink"
points = 4

@test_case(points=0, hidden=False)
def test_four_nodes(compute_shrink_factor):
    from coursework import expect
    mistakes = [(3 / 7, 'J already has ones on its diagonal, so c is not s.'), (3 / 6, "that is the weight of a node's own message, part of which contributes to the mean."), (2 / 7, 'a row has n - 1 ones and one s. Check the degree.'), (2 / 6 ** 0.5, 'you must divide by the square root of the degree twice, once for each end.')]
    expect(compute_shrink_factor(4, 3), 1 / 3, 'compute_shrink_factor(4, 3)', mistakes)

