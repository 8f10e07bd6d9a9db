import runpy
from pathlib import Path

import numpy as np
import pytest

import vgcnkit as vk

TOOL = Path(__file__).parents[2] / "tools" / "record_labeling.py"


@pytest.mark.parametrize("name", ["label-budget", "confidence", "backbones"])
def test_recorded_accuracies_follow_from_the_recorded_predictions(name):
    report = vk.recorded(f"ucf101-{name}")
    is_correct = report.predictions.label == report.predictions.predicted
    assert np.allclose(is_correct.groupby(report.predictions.run).mean(), report.table.accuracy)
    assert report.predictions.label.nunique() == 10 and not report.table.generated.any()


def test_documented_tables_follow_from_the_records():
    tool = runpy.run_path(str(TOOL))
    text = tool["PAGE"].read_text(encoding="utf-8")
    assert {match[2] for match in tool["TABLE_PATTERN"].finditer(text)} == set(tool["TABLES"])
    assert tool["recompute_tables"](text) == text, "run tools/record_labeling.py"
