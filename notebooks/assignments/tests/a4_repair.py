from otter.test_files import test_case

OK_FORMAT = False

name = "a4_repair"
points = 4

@test_case(points=0, hidden=False)
def test_independent_of_test_labels(run_fixed_experiment):
    import coursework
    import numpy as np
    x, labels, groups = coursework.load_uploads()
    original = run_fixed_experiment(x, labels.copy(), groups)
    assert np.shape(original) == labels.shape, 'Return one prediction for each clip, not an accuracy.'
    assert len(set(original)) > 1, 'Every clip got the same prediction.'
    for index, (_, test) in enumerate(coursework.make_folds(groups)):
        changed_labels = labels.copy()
        changed_labels[test] = (labels[test] + 1) % 4
        assert np.array_equal(run_fixed_experiment(x, changed_labels, groups)[test], original[test]), f"Fold {index}'s predictions depend on its own labels. Which step reads labels, and of which rows?"

