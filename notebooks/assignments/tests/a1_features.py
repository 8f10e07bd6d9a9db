from otter.test_files import test_case

OK_FORMAT = False

name = "a1_features"
points = 4

@test_case(points=0, hidden=False)
def test_two_clips(compute_change_features):
    import numpy as np
    from coursework import expect
    features = np.array([[[1.0, 10], [7, 18]], [[58, 6], [42, -6]]])
    centered = np.array([[-3, -4, 3, 4], [8, 6, -8, -6]])
    expected = np.array([[-3, -4, 3, 4], [4, 3, -4, -3]]) / 50 ** 0.5
    mistakes = [(centered, 'the rows are centred, but their norm is not 1.'), (expected * 2 ** 0.5, 'scale the whole row, not each frame.'), (centered / 250 ** 0.5, 'each row has its own norm: pass an axis.')]
    expect(compute_change_features(features), expected, 'The result for two small clips', mistakes)

@test_case(points=0, hidden=False)
def test_identical_frames(compute_change_features):
    import numpy as np
    from coursework import expect
    features = np.array([[[0.1, 7.0]] * 3, [[1.0, 2.0]] * 3])
    expect(compute_change_features(features), np.zeros((2, 6)), 'The result for clips of identical frames')

