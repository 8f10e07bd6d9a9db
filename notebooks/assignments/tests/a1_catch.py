from otter.test_files import test_case

OK_FORMAT = False

name = "a1_catch"
points = 3

@test_case(points=0, hidden=False)
def test_distant_indices(compute_hit_probability):
    from coursework import expect
    mistakes = [(5 / 11, "you omit the last position, where the event ends on the clip's last frame."), (5 / 13, 'an event cannot extend past the end of the clip.'), (7 / 12, 'an event of length 2 that starts at frame 3 fills frames 3 and 4, but not 5.'), (6 / 13, 'frames times length over total is only an estimate. Frame 0 is in just one position.')]
    actual = compute_hit_probability([0, 4, 8], 13, 2)
    expect(actual, 5 / 12, 'compute_hit_probability([0, 4, 8], 13, 2)', mistakes)

@test_case(points=0, hidden=False)
def test_adjacent_indices(compute_hit_probability):
    from coursework import expect
    mistakes = [(6 / 8, 'a position that includes two sampled frames is still one hit.')]
    expect(compute_hit_probability([3, 4], 10, 3), 4 / 8, 'compute_hit_probability([3, 4], 10, 3)', mistakes)

