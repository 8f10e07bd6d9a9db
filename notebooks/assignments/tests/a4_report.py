from otter.test_files import test_case

OK_FORMAT = False

name = "a4_report"
points = 4

@test_case(points=0, hidden=False)
def test_format(report):
    import coursework
    assert set(report) == {'sources', 'accuracy', 'low', 'high'}, 'The keys are sources, accuracy, low and high.'
    assert 0 <= report['low'] < report['accuracy'] < report['high'] <= 1, 'Give fractions, with low < accuracy < high.'
    assert report['sources'] < len(set(coursework.load_uploads()[2])), "No groups were merged. See the panel's curve."

