from otter.test_files import test_case

OK_FORMAT = False

name = "a4_shuffle"
points = 4

@test_case(points=0, hidden=False)
def test_whole_groups(shuffle_labels):
    import numpy as np
    groups = np.repeat(np.arange(20), np.arange(20) % 3 + 2)
    labels = groups % 4
    actual = shuffle_labels(labels.copy(), groups, np.random.default_rng(0))
    assert np.shape(actual) == labels.shape, 'Return one label for each clip, not one for each group.'
    pairs = set(zip(groups, actual, strict=True))
    assert len(pairs) == 20, 'Clips of one group got different labels. Permute groups, not clips.'
    counts = np.bincount([label for _, label in pairs]).tolist()
    assert counts == [5, 5, 5, 5], 'Each class must keep its number of groups. Sample without replacement.'
    assert len(set(zip(labels, actual, strict=True))) > 4, 'The original classes remain, at most renamed.'

@test_case(points=0, hidden=False)
def test_seeding_with_strings(shuffle_labels):
    import numpy as np
    groups, labels = (np.arange(30).astype(str), np.array(['jump', 'run', 'sit'] * 10))
    results = [np.array(shuffle_labels(labels, groups, np.random.default_rng(seed))) for seed in (1, 1, 2)]
    assert labels.tolist() == ['jump', 'run', 'sit'] * 10, 'Your function modified labels: rng.shuffle is in place.'
    assert sorted(results[0]) == sorted(labels), 'String labels must be returned unchanged, in a new order.'
    assert np.array_equal(results[0], results[1]), 'One seed must give one result. Draw from rng, not np.random.'
    assert not np.array_equal(results[0], results[2]), 'Two seeds gave one result. Draw from the rng argument.'

