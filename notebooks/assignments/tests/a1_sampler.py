from otter.test_files import test_case

OK_FORMAT = False

name = "a1_sampler"
points = 4

@test_case(points=0, hidden=False)
def test_two_peaks(sample_by_motion):
    import numpy as np
    from coursework import expect
    indices = sample_by_motion(np.array([0.0, 0, 1, 1, 4, 0, 0, 3, 1, 0]), 4)
    mistakes = [([0, 4, 4, 7], 'you sample the start of each interval. Use its middle, i + 1/2.'), ([4, 4, 7, 8], 'you sample the end of each interval. Use its middle, i + 1/2.'), ([3, 4, 7], 'keep a repeated frame: the model needs exactly n_frames.'), ([2, 2, 2, 2], 'the targets are fractions of the total energy. Multiply them by it.')]
    expect(indices, [3, 4, 7, 7], 'The sample of 4 from energies 0 0 1 1 4 0 0 3 1 0', mistakes)
    assert np.asarray(indices).dtype.kind in 'iu', 'Frame indices must be integers.'

@test_case(points=0, hidden=False)
def test_static_clip(sample_by_motion):
    import numpy as np
    from coursework import expect
    mistakes = [([0, 0, 0], 'with no motion every target is 0. Give each frame energy 1 instead.')]
    expect(sample_by_motion(np.zeros(11), 3), [1, 5, 9], 'The sample of 3 from 11 static frames', mistakes)

