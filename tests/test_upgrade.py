"""The names, run files and commands in the docs of 0.2.0 still work, and so do the upgrade steps in CHANGELOG.md."""

import inspect
import re
from operator import attrgetter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from toys import write_image_dataset

import vgcnkit as vk
from vgcnkit._runs.cli import _create_parser
from vgcnkit._runs.plan import create_plan, find_file

# function -> its documented parameters, in positional order
SIGNATURES = {
    "load_dataset": "source skip_unreadable lists",
    "read_frames": "path n_frames sampling seed",
    "count_frames": "path",
    "sample_indices": "n_total n_frames sampling seed",
    "read_pixels": "clips n_frames size",
    "extract_features": "clips n_frames backbone sampling seed",
    "make_split": "clips name seed labels_per_class",
    "Split": "train val test",
    "build_graph": "x policy",
    "pairwise_distances": "x metric",
    "graph_stats": "graph labels groups",
    "Graph.subgraph": "self rows",
    "Graph.prune": "self max_degree min_weight",
    "train": "model x labels split graph clips seed preset",
    "compare": "clips models splits seed",
    "Report.of": "result clips",
    "Report.summary": "self by",
    "Report.gain": "self model over",
    "Report.save": "self folder",
    "load_report": "folder",
    "fit": "clips model policy split nodes",
    "Classifier.predict": "self paths top",
    "Classifier.probabilities": "self paths",
    "Classifier.neighbours": "self path k",
    "Classifier.score": "self clips",
    "assignments.assign": "out seed masters",
}
MODELS = (
    "c3d,lrcn,mlp,lstm,gcn-complete,gcn-self-loop,gcn-threshold,gcn-knn,gcn-random,gcn-complete-weighted,gat-knn,"
    "appnp-knn,probe,spreading,propagate,propagate-no-edges,propagate-across-groups,propagate-one-at-a-time"
)
PARAMETERS = (
    "dataset=my_videos skip_unreadable=true n_frames=5 sampling=centres backbone=dinov2-small nodes=mean "
    "splits=[groups,paper,official1,given,auto] seed=1 preset=paper k=5 mutual=false "
    "weighted=true metric=cosine quantile=0.1 epochs=2 patience=2 width=8 learning_rate=1e-3 pixel_width=4 "
    f"pixel_size=16 pixel_epochs=2 models={MODELS}"
)
# As in ucf101-ten-classes.yaml of 0.2.0, pixel_size is set at points whose models do not use it.
RUN_FILE = """
notebooks: [experiment]
parameters: {dataset: my_videos, pixel_size: 40}
grid:
  - {models: [[c3d]], pixel_epochs: [60], splits: &two [[paper], [official1]]}
  - {models: [[gcn-knn, propagate]], k: [3, 10], labels_per_class: [1, None], splits: *two}
"""


@pytest.fixture
def clips(tmp_path):
    return vk.load_dataset(write_image_dataset(tmp_path / "images"))


@pytest.fixture
def features(clips):
    return np.random.default_rng(0).normal(size=(len(clips), 3, 4)).astype(np.float32)


@pytest.mark.parametrize(("name", "parameters"), SIGNATURES.items())
def test_function_keeps_its_parameters(name, parameters):
    expected = parameters.split()
    assert list(inspect.signature(attrgetter(name)(vk)).parameters)[: len(expected)] == expected


@pytest.mark.parametrize(
    "command",
    [
        "run experiment -p k 5 --out runs/five --timeout 60 --workers 2 --scheduler tcp://127.0.0.1:8786",
        "init course-notebooks",
        "lab -- --no-browser",
        "cache --clear",
        "cache --fill",
        "cache --fill my_videos",
        "predict mine.vgcn a.mp4 b.mp4 --top 2",
        "assign --out course --seed 2027",
        "grade course submissions --out grades.csv --timeout 120 --memory-gb 2",
    ],
)
def test_command_parses(command):
    _create_parser().parse_args(command.split())


@pytest.mark.parametrize("notebook", ["experiment", "07_gcn_vs_baselines"])
def test_notebook_accepts_every_parameter_and_model(notebook):
    parameters = dict(pair.split("=") for pair in PARAMETERS.split())
    (point,), _ = create_plan(find_file(notebook), parameters)
    assert point.given.keys() == parameters.keys()


def test_default_notebook_accepts_labels_per_class():
    (point,), _ = create_plan(find_file("07_gcn_vs_baselines"), {"labels_per_class": "2"})
    assert point.given == {"labels_per_class": 2}


def test_run_file_expands_to_the_same_points(tmp_path):
    (path := tmp_path / "run.yaml").write_text(RUN_FILE)
    assert len(create_plan(path, {})[0]) == 2 + 8


def test_shipped_run_files_and_records_keep_their_names():
    records = [
        f"ucf101-{name}"
        for name in ("one-frame", "few-labels", "paper-preset", "ten-classes", "threshold-4000")
    ]
    sweeps = ["table2", "thresholds", "neighbours", "frames", "labels", "backbones", "course"]
    for name in [*records, *sweeps, "ucf101-paper-exact"]:
        assert create_plan(find_file(name), {"dataset": "my_videos"})[0]
    for name in records:
        assert len(vk.recorded(name).table)


def test_own_policy_receives_the_documented_options(clips, features):
    options = dict(k=2, quantile=0.1, metric="cosine", mutual=True, weighted=False, n_edges=3, seed=1)
    received = {}

    def connect_all(x, k, quantile, metric, mutual, weighted, n_edges, seed):
        received.update(locals())
        return np.ones((len(x), len(x)))

    assert vk.build_graph(features, connect_all, **options).density == 1
    assert {name: received[name] for name in options} == options


def test_results_keep_their_attributes_and_columns(clips, features, tmp_path):
    graph = vk.build_graph(features, "knn", k=3, metric="whitened", mutual=False, weighted=True)
    split = vk.make_split(clips, "groups", seed=0)
    result = vk.train("propagate", features, clips.label, split, graph=graph, neighbours=2, rounds=1, c=2)
    report = vk.Report.of(result, clips)
    report.save(tmp_path / "report")
    for names, expected in [
        (clips.attrs, "dataset title generated skipped ignored n_ignored fingerprint"),
        (dir(graph), "n_nodes n_edges density degrees rule to_dense to_sparse"),
        (dir(result), "accuracy train_accuracy val_accuracy classes probabilities predictions history"),
        (dir(result), "seed seconds n_parameters settings note"),
        (vk.graph_stats(graph, clips.label, clips.group).index, "edges density isolated purity"),
        (report.summary(), "model split accuracy low high"),
        (report.predictions, "run clip group label predicted"),
        (
            pd.read_csv(tmp_path / "report" / "results.csv"),
            "dataset model split seed accuracy seconds n_parameters settings",
        ),
    ]:
        assert set(expected.split()) <= set(names)


def test_upgrade_step_gives_the_former_threshold_row():
    (point,), _ = create_plan(find_file("experiment"), {"models": "gcn", "policy": "threshold"})
    assert point.given == {"models": ["gcn"], "policy": "threshold"}
    assert not vk.experiment.ROWS["gcn"].defaults
    expected = {"epochs": 200, "patience": 30, "learning_rate": 0.001}
    assert expected.items() <= vk.registry.MODELS["gcn"].get_defaults().items()


def test_renamed_functions_exist():
    changelog = (Path(__file__).parents[1] / "CHANGELOG.md").read_text(encoding="utf-8")
    section = changelog.split("#### Renamed functions")[1].split("\n#")[0]
    cells = re.findall(r"^\| `.*\| (.*) \|$", section, re.M)
    names = re.findall(r"`(\w+)`", " ".join(cells))
    assert names and set(names) <= set(vk.figures.__all__)
