from otter.test_files import test_case

OK_FORMAT = False

name = "a1_energy"
points = 3

@test_case(points=0, hidden=False)
def test_uniform_frames(compute_motion_energy):
    import numpy as np
    from coursework import expect
    frames = np.array([10, 14, 4, 4], np.uint8).repeat(4).reshape(4, 2, 2)
    mistakes = [([0, 4, 246, 0], 'uint8 overflows, so that 4 - 14 is 246. Convert to float before you subtract.'), ([0, 4, -10, 0], 'a decrease is a change too: take the absolute value.'), ([0, 16, 40, 0], 'take the mean over the pixels, not the sum.'), ([4, 10, 0], 'frame 0 needs an energy too. Prepend a zero.'), ([4, 10, 0, 0], 'the zero belongs to the first frame, not the last.')]
    expect(compute_motion_energy(frames), [0, 4, 10, 0], 'The energy of uniform frames 10, 14, 4, 4', mistakes)

@test_case(points=0, hidden=False)
def test_moving_dot(compute_motion_energy):
    import numpy as np
    from coursework import expect
    frames = np.array([[[8, 0], [0, 0]], [[0, 8], [0, 0]]], np.uint8)
    mistakes = [([0, 0], 'the differences cancel. Take the absolute value before the mean.')]
    expect(compute_motion_energy(frames), [0, 4], 'The energy of a dot that moves one pixel', mistakes)

