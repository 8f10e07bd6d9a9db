from otter.test_files import test_case

OK_FORMAT = False

name = "a1_missed"
points = 3

@test_case(points=0, hidden=False)
def test_format(missed):
    import numpy as np
    assert len(missed) > 0, 'Your sampler does miss some actions. Did you keep 3 frames?'
    assert np.asarray(missed).dtype.kind in 'iu', "List the clips' indices, such as [4, 17], not flags or clips."
    assert len(missed) < 45, 'That is most of the clips. One frame inside the action is a hit.'

