from functools import partial

import numpy as np
import pandas as pd
import pytest
from clusters import CLIPS, FEATURES, LABELS, SPLIT, X, compare
from PIL import Image

import vgcnkit as vk
from vgcnkit.registry import MODELS, ROWS, Model


def connect_close(x, beta=0.02):
    distances = vk.pairwise_distances(x)
    return distances < np.quantile(distances, beta)


def predict_by_centroid(task, temperature=1.0):
    centroids = np.stack(
        [task.flat[task.train][task.y[task.train] == c].mean(axis=0) for c in range(task.n_classes)]
    )
    scores = np.exp(-np.linalg.norm(task.flat[:, None] - centroids, axis=2) / temperature)
    return scores / scores.sum(axis=1, keepdims=True)


def make_chebyshev_layer(channels, activation, order=2):
    return vk.layers.ChebConv(channels, K=order, activation=activation)


def test_compare_reports_what_train_gives():
    report = compare(["propagate", "propagate-across-groups", "propagate-one-at-a-time"], ["groups"], seed=1)
    split = vk.make_split(CLIPS, "groups", seed=1)
    result = vk.train("propagate", X, LABELS, split, graph=vk.build_graph(X, "knn"), seed=1)
    assert np.allclose(report.probabilities[0], result.probabilities[split.test])
    assert np.allclose(report.summary().accuracy, report.table.accuracy) and report.table.accuracy.min() > 0.7
    everything, across = report.table.iloc[0], report.table.iloc[1]
    assert across.edges == across.edges_across_groups and everything.edges > everything.edges_across_groups


def test_own_model_and_policy_are_ordinary_rows_with_their_options():
    rows = {
        "centroid": predict_by_centroid,
        "close": vk.ModelSpec("spreading", connect_close),
        "probe": "probe",
    }
    report = compare(rows, beta=0.1, temperature=2.0)
    table = report.table.set_index("model")
    assert table.temperature.dropna().to_dict() == {"centroid": 2.0} and table.beta.dropna().to_dict() == {
        "close": 0.1
    }
    assert table.density["close"] == pytest.approx(0.1, abs=0.01) and table.accuracy.min() > 0.6
    assert report.gain("centroid", "probe").gain == pytest.approx(
        table.accuracy["centroid"] - table.accuracy["probe"]
    )


def test_functions_can_be_named_by_module():
    report = compare(
        [f"{__name__}:predict_by_centroid", "propagate"], policy=f"{__name__}:connect_close", beta=0.05
    )
    assert report.table.beta.tolist() == [0.05, 0.05] and report.table.temperature[0] == 1.0


def test_own_layer_gets_its_option_and_built_in_names_keep_their_layers():
    rows = {"gcn": "gcn", "gat-knn": "gat-knn"}
    table = compare(rows, layer=make_chebyshev_layer, order=3, epochs=1, width=5, dropout=0.1).table
    assert table.layer.tolist() == ["make_chebyshev_layer", "gat"] and table.dropout.tolist() == [0.1, 0.1]
    assert table.order[0] == 3 and table.n_parameters[0] == 3 * (36 * 5 + 5 * 4) + 5 + 4


def test_one_record_adds_a_model(monkeypatch):
    monkeypatch.setitem(
        MODELS, "centroid", Model(lambda task, heat=1.0: vk.task.Fitted(predict_by_centroid(task, heat)))
    )
    monkeypatch.setitem(ROWS, "centroid", vk.ModelSpec("centroid"))
    row = compare(["centroid"], heat=3.0).table.iloc[0]
    assert row.heat == 3 and row.accuracy > 0.8


def test_own_sampler_can_be_a_partial():
    def take_from_offset(n_total, n_frames, offset=0):
        return (vk.sample_indices(n_total, n_frames) + offset) % n_total

    clips = vk.load_dataset("demo")[::20]
    table = vk.compare(clips, ["probe"], ["paper"], sampling=partial(take_from_offset, offset=0)).table
    assert table.sampling[0] == "take_from_offset(offset=0)" and table.offset[0] == 0


def test_own_features_are_matched_by_name(tmp_path):
    np.savez(tmp_path / "mine.npz", **dict(reversed(FEATURES.items())))
    report = compare(["probe"], features=tmp_path / "mine.npz")
    assert np.allclose(report.probabilities[0], vk.train("probe", X, LABELS, SPLIT).probabilities[SPLIT.test])
    assert report.table.features[0] == "mine.npz" and "backbone" not in report.table


def test_report_names_only_the_options_that_each_run_used():
    table = compare(["probe", "propagate"], k=4).table.set_index("model")
    assert table.k.dropna().to_dict() == {"propagate": 4} and not {"epochs", "quantile", "preset"} & set(
        table
    )


def test_k_affects_propagate():
    first, second, third = (
        compare(["propagate"], k=k, alpha=0.9, rounds=0).probabilities[0] for k in (3, 10, 100)
    )
    assert not np.allclose(first, second, atol=0.01) and not np.allclose(second, third, atol=0.01)


def test_vote_by_group_gives_a_group_its_majority_class():
    noisy = dict(zip(CLIPS.name, X + np.random.default_rng(1).normal(0, 2, X.shape), strict=True))
    report = compare(["probe", "probe-vote-by-group"], ["groups"], features=noisy)
    single, voted = (report.where(run=run).predictions.groupby("group").predicted for run in (0, 1))
    assert single.nunique().max() > 1 == voted.nunique().max()
    assert all(voted.first()[group] in set(values.mode()) for group, values in single)


@pytest.mark.parametrize(
    "models, options, message",
    [
        (["probe"], {"policy": "knn"}, "'policy' is not used by probe"),
        (["probe"], {"graph": "anything"}, "'graph' is not used by probe"),
        (["probe"], {"whitenning": 1}, "did you mean 'whitening'"),
        (["probe"], {"backbone": "dinov2-small"}, "'backbone' is not used"),
        (
            ["gcn-knn", "gat-knn"],
            {"layer": make_chebyshev_layer},
            "'layer' is fixed by the name of gcn-knn, gat-knn",
        ),
        ({"gat-knn": vk.ModelSpec("probe")}, {}, "name of a built-in model"),
        ([vk.ModelSpec("probe")], {}, "needs a distinct name"),
        ({"mine": vk.ModelSpec("probe", k=3)}, {}, "'k' is not used by the model probe"),
        (["probe"], {"features": X}, "keyed by clip name"),
        (["probe"], {"features": {"clip0": X[0]}}, "no entry for 119 of 120 clips"),
        (["absent_module:model"], {}, "Cannot import the model"),
    ],
)
def test_unused_or_ambiguous_input_is_an_error(models, options, message):
    with pytest.raises(vk.KitError, match=message):
        compare(models, **options)


def test_single_images_leave_out_the_models_that_need_motion(tmp_path):
    for i in range(8):
        (tmp_path / "ab"[i % 2]).mkdir(exist_ok=True)
        pixels = np.random.default_rng(i).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(tmp_path / "ab"[i % 2] / f"{i}.png")
    report = vk.compare(vk.load_dataset(tmp_path), ["c3d", "lstm", "probe"], ["paper"])
    assert report.about["left_out"] == ["c3d", "lstm"] and report.table.n_frames.tolist() == [1]


def test_split_note_reaches_the_report():
    clips = CLIPS.assign(group=pd.Series(CLIPS.group).where(CLIPS.label != "NA", -1))
    assert "No test clips of: NA" in compare(["probe"], ["groups"], clips).table.note[0]
