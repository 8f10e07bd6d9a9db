from otter.test_files import test_case

OK_FORMAT = False

name = "a1_repair"
points = 3

@test_case(points=0, hidden=False)
def test_given_clips(compute_robust_energy):
    import coursework
    import numpy as np
    missed_indices = []
    for index, clip in enumerate(coursework.load_clips()):
        energy = compute_robust_energy(clip.frames)
        assert np.shape(energy) == (len(clip.frames),), 'Return one number for each frame, including the first.'
        total = np.cumsum(energy)
        indices = {np.argmax(6 * total >= sixth * total[-1]) for sixth in (1, 3, 5)}
        if indices.isdisjoint(range(clip.start, clip.stop)):
            missed_indices.append(index)
    assert len(missed_indices) <= 4, f'It misses {len(missed_indices)} of 80 actions. Take clip {missed_indices[0]}, and plot the difference between two frames where the energy is highest. Which pixels change, and by how much?'

