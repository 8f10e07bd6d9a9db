"""Lessons 12 and 14 show recorded runs on real clips."""

import numpy as np
import pytest

import vgcnkit as vk


@pytest.mark.parametrize(
    ("name", "run_count", "class_count"),
    [("12-ucf101", 12, 6), ("12-homophily", 72, 101), ("14-ucf101", 3, 10)],
)
def test_accuracies_equal_those_of_the_recorded_predictions(name, run_count, class_count):
    report = vk.recorded(f"lesson-{name}")
    predictions = report.predictions
    is_correct = predictions.label == predictions.predicted
    assert np.allclose(is_correct.groupby(predictions.run).mean(), report.table.accuracy)
    assert (len(report.table), predictions.label.nunique()) == (run_count, class_count)
    assert not report.table.generated.any()


def test_recorded_gain_of_the_directed_chain_is_not_significant():
    """The prose of lesson 14 states this."""
    gain = vk.recorded("lesson-14-ucf101").gain("directed", over="no edges")
    assert gain.low < 0 < gain.high


def test_recorded_gcn_gains_from_a_homophily_of_one_fifth():
    """The prose of lesson 12 states this."""
    table = vk.recorded("lesson-12-homophily").where(model="GCN").table
    accuracies = table.pivot(index="homophily", columns="depth", values="accuracy")
    has_gain = accuracies.drop(columns=0).max(axis=1) > accuracies[0]
    assert list(has_gain) == list(accuracies.index >= 0.2)
    assert (accuracies[2] > accuracies[1]).all()
