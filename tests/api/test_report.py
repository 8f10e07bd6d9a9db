import json

import numpy as np
import pandas as pd
import pytest
from clusters import CLIPS, FEATURES, X, compare

import vgcnkit as vk
from vgcnkit._serialization import reports
from vgcnkit.task import HISTORY_COLUMNS

CLIP = np.arange(400)


def make_report(is_correct, groups=CLIP, model="m", label="007", **columns):
    predictions = {"run": 0, "clip": range(len(is_correct)), "group": groups, "label": label}
    predictions["predicted"] = np.where(is_correct, label, "=NA()")
    table = {"run": [0], "dataset": "-data", "model": model, "split": "groups", "seed": 0, "note": ""}
    table |= {"accuracy": np.mean(is_correct), **columns}
    return vk.Report(
        pd.DataFrame(table), pd.DataFrame(predictions), pd.DataFrame(columns=["run", *HISTORY_COLUMNS])
    )


def test_intervals_count_groups_and_not_clips_or_seeds():
    def get_half_width(*parts):
        row = vk.Report.concat(parts).summary().iloc[0]
        assert row.accuracy == 0.5
        return (row.high - row.low) / 2

    independent, grouped = make_report(CLIP < 200), make_report(CLIP < 200, CLIP // 4)
    assert get_half_width(independent) == pytest.approx(1.96 * 0.5 / 400**0.5, rel=0.1)
    assert get_half_width(grouped) == pytest.approx(1.96 * 0.5 / 100**0.5, rel=0.1)
    assert get_half_width(grouped, grouped) == pytest.approx(get_half_width(grouped))


def test_interval_has_a_width_when_every_clip_is_right_or_wrong():
    report = vk.Report.concat(
        [make_report(CLIP >= 0, CLIP // 40, "right"), make_report(CLIP < 0, CLIP // 40, "wrong")]
    )
    # Clopper and Pearson's bounds for 10 of 10 and 0 of 10.
    assert report.summary()[["low", "high"]].to_numpy().ravel() == pytest.approx(
        [0.6915, 1, 0, 0.3085], abs=1e-4
    )
    assert report.gain("right", "wrong").low < 1


def test_gain_pairs_runs_by_seed_and_split():
    report = vk.Report.concat(
        [
            make_report(CLIP < 220, model="new"),
            make_report(CLIP < 200, model="old"),
            make_report(CLIP < 390, model="new", split="paper"),
            make_report(CLIP < 100, model="old", seed=1),
        ]
    )
    gain = report.gain("new", over="old")
    assert gain.gain == pytest.approx(0.05) and 0.02 < gain.low < gain.high < 0.08


@pytest.mark.parametrize(
    "name, values", [("backbone", "ab"), ("labels_per_class", [1, None]), ("split", "ab")]
)
def test_gain_names_the_setting_that_prevents_pairing(name, values):
    parts = [
        make_report(CLIP < 200, model=model, **{name: value})
        for model, value in zip("pq", values, strict=True)
    ]
    with pytest.raises(vk.KitError, match=f"they differ in {name}"):
        vk.Report.concat(parts).gain("p", "q")


def test_gain_allows_a_difference_that_defines_a_row():
    other = {name: x[:1] for name, x in FEATURES.items()}
    report = compare({"first frame": vk.ModelSpec("probe", features=other, nodes="mean"), "probe": "probe"})
    assert report.gain("first frame", "probe").gain == pytest.approx(-report.table.accuracy.diff().iloc[-1])


def test_runs_with_different_settings_are_not_pooled():
    parts = [
        make_report(CLIP < 100, beta=1),
        make_report(CLIP < 300, beta=2),
        make_report(CLIP < 200, model="other"),
    ]
    report = vk.Report.concat(parts)
    assert report.get_varying_settings() == ["beta"] and report.summary().accuracy.tolist() == [
        0.25,
        0.75,
        0.5,
    ]
    for pool in (lambda: report.summary("model"), lambda: report.gain("m", "other")):
        with pytest.raises(vk.KitError, match="differ in beta"):
            pool()
    with pytest.raises(vk.KitError, match="differ in split"):
        vk.Report.concat([make_report(CLIP < 9, split=name) for name in ("paper", "official1")]).summary(
            "model"
        )
    official = vk.Report.concat([make_report(CLIP < 9, split=name) for name in ("official1", "official2")])
    assert official.summary("model").runs.tolist() == [2]


def test_one_result_becomes_a_report_with_class_scores_and_latex(tmp_path):
    clips = pd.DataFrame({"label": list("abababab"), "group": list("ppqqrrss")})
    answers = np.eye(2)[[0, 1, 0, 1, 0, 1, 0, 0]]
    result = vk.train(
        lambda task: answers, np.eye(8), clips.label, vk.Split([0, 1], [], [4, 5, 6, 7]), seed=3
    )
    vk.Report.of(result, clips, model="my_100%", idea="007").save(tmp_path)
    report = vk.load_report(tmp_path)
    assert report.table[["model", "seed", "accuracy", "idea"]].values.tolist() == [
        ["my_100%", 3, 0.75, "007"]
    ]
    assert report.confusion().values.tolist() == [[2, 0], [1, 1]]
    scores = report.score_classes()[["precision", "recall", "f1", "count"]]
    assert np.allclose(scores, [[2 / 3, 1, 0.8, 2], [1, 0.5, 2 / 3, 2]])
    assert report.probabilities[0].loc[7].to_dict() == {"a": 1, "b": 0}
    assert r"my\_100\% & custom & 1 & 75.0 (" in report.to_latex()
    with pytest.raises(vk.KitError, match="describes 8 clips, not 4"):
        vk.Report.of(result, clips[:4])
    with pytest.raises(vk.KitError, match="no test clips"):
        vk.Report.of(vk.train("probe", np.eye(8), clips.label, vk.Split(range(8), [], [])), clips)


@pytest.mark.parametrize("blank", [None, "", np.nan])
def test_clip_with_no_group_is_its_own_group(blank):
    clips, x = pd.DataFrame({"label": list("ab") * 4, "group": blank}), np.eye(8)
    result = vk.train(lambda task: np.eye(2)[[0] * 8], x, clips.label, vk.Split([0, 1], [], range(2, 8)))
    assert vk.Report.of(result, clips).predictions.group.nunique() == 6
    graph = vk.build_graph(x, "complete", groups=clips.group)
    assert vk.graph_stats(graph, clips.label, clips.group).edges_across_groups == 28


@pytest.mark.parametrize("text", ["007", "NA", "1e3", "True", "'=quoted", "@home", "é,动\n作"])
def test_saved_report_keeps_text_as_text(tmp_path, text):
    report = make_report(CLIP < 4, label=text, own_column=text)
    report.save(tmp_path)
    loaded = vk.load_report(tmp_path)
    pd.testing.assert_frame_equal(loaded.predictions, report.predictions)
    pd.testing.assert_frame_equal(loaded.table, report.table)
    assert pd.read_csv(tmp_path / "results.csv").dataset[0] == "'-data"


def test_existing_or_newer_report_is_refused(tmp_path):
    make_report(CLIP < 4).save(tmp_path)
    with pytest.raises(vk.KitError, match="already contains results"):
        make_report(CLIP < 5).save(tmp_path)
    (tmp_path / "report.json").write_text(json.dumps({"format_version": 99}))
    with pytest.raises(vk.KitError, match="newer vgcnkit"):
        vk.load_report(tmp_path)


@pytest.mark.parametrize("n_complete_files", range(5))
def test_interrupted_save_leaves_no_report_and_can_be_repeated(tmp_path, monkeypatch, n_complete_files):
    report, written = compare(["probe"]), []

    def write_half_then_stop(path, data):
        written.append(path)
        with open(path, "wb") as file:
            file.write(data if len(written) <= n_complete_files else data[: len(data) // 2])
        if len(written) > n_complete_files:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(reports.Path, "write_bytes", write_half_then_stop)
        report.save(tmp_path)
    with pytest.raises(vk.KitError, match="no saved report"):
        vk.load_report(tmp_path)
    report.save(tmp_path)
    assert vk.load_report(tmp_path).table.accuracy[0] == report.table.accuracy[0]


@pytest.mark.parametrize(
    "name", ["results.csv", "predictions.csv.gz", "history.csv.gz", "report.json", "probabilities.npz"]
)
def test_truncated_report_is_refused(tmp_path, name):
    compare(["probe", "spreading"], clips=CLIPS).save(tmp_path)
    data = (tmp_path / name).read_bytes()
    for length in {0, len(data) // 2, len(data) - 3, data.rfind(b"\n", 0, -2) + 1}:
        (tmp_path / name).write_bytes(data[:length])
        with pytest.raises(vk.KitError, match="is damaged"):
            vk.load_report(tmp_path)


def test_reports_of_single_results_are_not_pooled_over_label_counts():
    splits = [vk.make_split(CLIPS, "paper", labels_per_class=count) for count in (1, 3)]
    report = vk.Report.concat(
        vk.Report.of(vk.train("probe", X, CLIPS.label, split), CLIPS) for split in splits
    )
    assert report.summary().labels_per_class.tolist() == [1, 3]
