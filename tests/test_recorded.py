import runpy
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from vgcnkit._runs.plan import create_plan
from vgcnkit.experiment import select_options

ROOT = Path(__file__).parents[1]
RUN_FILES = ROOT / "papermill_runs"
RECORD_NAMES = sorted(
    path.stem.removeprefix("ucf101-")
    for path in RUN_FILES.glob("ucf101-*.yaml")
    if path.read_text(encoding="utf-8").startswith("# Recorded.")
)
TOOL = runpy.run_path(str(ROOT / "tools" / "published_figures.py"))


@pytest.mark.parametrize("name", RECORD_NAMES)
def test_accuracies_equal_those_of_the_recorded_predictions(name):
    report = TOOL["load_record"](name)
    table, predictions = report.table, report.predictions
    is_correct = predictions.label == predictions.predicted
    assert np.allclose(is_correct.groupby(predictions.run).mean(), table.accuracy)
    assert predictions.label.nunique() == (10 if table.dataset[0] == "ucf101-ten-classes" else 101)
    assert not table.generated.any()
    # The bootstrap pairs runs by group, so a clip must have one group in all runs.
    assert predictions.groupby("clip").group.nunique().max() == 1


@pytest.mark.parametrize("name", RECORD_NAMES)
def test_each_run_of_the_run_file_has_one_recorded_row(name):
    table = TOOL["load_record"](name).table
    # The rows of 0.1.0 and 0.2.0 have no precision.
    precision = table.get("precision", pd.Series(index=table.index, dtype=str)).fillna("bfloat16")
    rows = table.assign(precision=precision).to_dict("records")
    match_counts = Counter()
    for point in create_plan(RUN_FILES / f"ucf101-{name}.yaml", {})[0]:
        parameters = point.parameters
        for model in parameters["models"]:
            expected = {
                key: parameters.get(key) for key in ("dataset", "seed", "labels_per_class", "quantile")
            }
            expected |= {"model": model} | select_options([model], parameters)
            for split in parameters["splits"]:
                match_counts.update(
                    row["run"] for row in rows if has_values(row, expected | {"split": split})
                )
    assert match_counts == Counter(row["run"] for row in rows)


def has_values(row, expected):
    return all(
        pd.isna(row.get(key)) if value is None else row[key] == value for key, value in expected.items()
    )


def test_published_tables_equal_the_recomputed_ones():
    texts = [page.read_text(encoding="utf-8") for page in TOOL["PAGES"]]
    assert {name for text in texts for name in TOOL["TABLE_PATTERN"].findall(text)} == set(TOOL["TABLES"])
    for text in texts:
        assert TOOL["recompute_tables"](text) == text, "run tools/published_figures.py"
