import shutil
import tracemalloc
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest
from clips import straight_decode
from clusters import X, Y
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import vgcnkit as vk
from vgcnkit._video.clips import Clip

COLUMNS = ["name", "path", "label", "confidence", "source", "uncertain", "error"]


def test_selection_covers_every_cluster_and_avoids_labelled_ones():
    assert set(Y[vk.select_clips_to_label(X, 4)]) == {0, 1, 2, 3}
    labelled = [index for index in vk.select_clips_to_label(X, 4) if Y[index] != 2]
    assert Y[vk.select_clips_to_label(X, 1, labelled)].tolist() == [2]


def test_swaps_raise_the_coverage_and_the_best_clip_comes_first():
    z = vk.labeling.compute_smoothed_features(X)
    greedy, swapped = (np.maximum(z[vk.select_clips_to_label(X, 6, swap_passes=n)] @ z.T, 0) for n in (0, 2))
    assert swapped.max(axis=0).sum() > greedy.max(axis=0).sum() and swapped.sum(axis=1).argmax() == 0


@given(st.integers(1, 12), st.data())
def test_selection_returns_distinct_unlabelled_rows_also_among_copies(row_count, data):
    x = X[data.draw(st.lists(st.integers(0, 3), min_size=row_count, max_size=row_count))]
    labelled = data.draw(st.lists(st.integers(0, row_count - 1), unique=True))
    selected = vk.select_clips_to_label(x, row_count - len(labelled), labelled)
    assert sorted([*selected, *labelled]) == list(range(row_count))


@pytest.mark.parametrize("n_clips, labelled", [(121, []), (-1, []), (1, [120]), (1, [-1]), (1, Y == 0)])
def test_selection_refuses_invalid_arguments(n_clips, labelled):
    with pytest.raises(vk.KitError, match="n_clips|labeled_indices"):
        vk.select_clips_to_label(X, n_clips, labelled)


@pytest.fixture(scope="module")
def truth():
    demo = vk.load_dataset("demo")
    return demo[demo.label.isin(demo.label.unique()[:3])].reset_index(drop=True)


@pytest.fixture(scope="module")
def clips(truth):
    return truth.assign(label=truth.label.where(truth.index % 4 == 0))


@pytest.fixture(scope="module")
def model(clips):
    return vk.fit(clips, backbone="resnet50")


def test_labels_are_the_users_or_the_models_also_after_saving(truth, clips, model, tmp_path):
    table, is_user = model.predict_labels(clips), clips.label.notna()
    assert list(table) == COLUMNS and table["name"].equals(clips["name"]) and table.error.isna().all()
    assert table.source.tolist() == np.where(is_user, "user", "model").tolist()
    assert table.label[is_user].equals(clips.label[is_user]) and (table.confidence[is_user] == 1).all()
    assert (table.label == truth.label)[~is_user].mean() > 0.7
    assert table.uncertain.equals(table.confidence < vk.labeling.MIN_CONFIDENCE)
    model.save(tmp_path / "mine.vgcn")
    reloaded = vk.load_model(tmp_path / "mine.vgcn").predict_labels(clips[::-1])
    pd.testing.assert_frame_equal(reloaded[::-1].reset_index(drop=True), table)


def test_unreadable_clip_gets_an_error_and_a_test_pattern_is_uncertain(clips, model, tmp_path):
    (tmp_path / "broken.mp4").write_bytes(b"not a video")
    bars = np.array([[255 * (i >> bit & 1) for bit in range(3)] for i in range(8)], np.uint8)
    Image.fromarray(bars[None]).resize((176, 132), Image.Resampling.NEAREST).save(tmp_path / "bars.png")
    paths = [tmp_path / "broken.mp4", tmp_path / "bars.png", clips.path[0], tmp_path / "absent.mp4"]
    table = model.predict_labels(paths)
    assert table.error.notna().tolist() == table.label.isna().tolist() == [True, False, False, True]
    assert table.source.fillna("").tolist() == ["", "model", "user", ""]
    assert table.uncertain.tolist() == [True, True, False, True] and table.confidence[1] < 0.2
    assert "broken.mp4" in model.predict_labels(paths[:1]).error[0]


def test_confidence_of_new_clips_follows_the_cross_validated_accuracy(truth, tmp_path):
    ungrouped = truth.assign(group=truth["name"])  # every clip has labelled siblings, so the accuracy is high
    known, new = ungrouped[truth.index % 4 > 0], ungrouped[::4]
    vk.fit(known).save(tmp_path / "mine.vgcn")
    model = vk.load_model(tmp_path / "mine.vgcn")
    assert model.predict_labels(new).confidence.mean() == pytest.approx(model.accuracy, abs=0.12)
    shuffled = vk.fit(known.assign(label=np.random.default_rng(0).permutation(known.label)))
    assert shuffled.predict_labels(new).confidence.mean() < 0.5 < model.accuracy


def test_copies_keep_their_own_labels(clips, tmp_path):
    copy = clips[:1].assign(name="copy", path=shutil.copy(clips.path[0], tmp_path), label=clips.label[116])
    both = pd.concat([clips[::8], copy], ignore_index=True)
    assert vk.fit(both).predict_labels(both).label.equals(both.label)


def test_format_1_models_label_new_clips(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path)
    paths = [tmp_path / "new0.png", tmp_path / "new1.png"]
    models = [vk.load_model(path) for path in tmp_path.glob("*.vgcn")]
    linear_models = [
        model for model in models if model.recipe["model"] in ("propagate", "probe", "spreading")
    ]
    assert linear_models
    for model in linear_models:
        table = model.predict_labels(paths)
        assert table.label.tolist() == model.predict(paths, top=1).label.tolist()
        assert table.confidence.between(0, 1).all() and (table.source == "model").all()


def write_frames(path, frames):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg4", 25, width=176, height=132, bit_rate=4_000_000)
        for frame in frames:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(frame, "rgb24")))
        container.mux(stream.encode())
    return path


def test_timeline_finds_the_splice_between_two_classes(truth, model, tmp_path):
    rows = truth.iloc[[0, 116]]
    frames = [np.resize(straight_decode(path), (100, 132, 176, 3)) for path in rows.path]
    segments = model.predict_timeline(write_frames(tmp_path / "spliced.mp4", np.vstack(frames)))
    assert list(segments) == ["start", "end", "label", "confidence", "uncertain"]
    assert segments.start[1:].tolist() == segments.end[:-1].tolist()
    extents = segments.groupby("label", sort=False).agg({"start": "min", "end": "max"})
    assert list(extents.index) == list(rows.label) and extents.to_numpy().tolist() == [[0, 4], [4, 8]]
    (ax,) = vk.figures.plot_timeline(segments).axes
    assert ax.get_xlim() == (0, 8) and sum(len(bars.get_paths()) for bars in ax.collections) == len(segments)


def test_timeline_holds_one_block_of_features(model, monkeypatch):
    def generate_nodes(windows: list[Clip], _recipe):
        return model.attachment.x[[int(window.start) // 100 % 2 * 116 for window in windows]]

    monkeypatch.setattr("vgcnkit.classifier._extract_nodes", generate_nodes)
    monkeypatch.setattr("vgcnkit.classifier.WINDOWS_PER_BLOCK", 50)
    peaks = []
    for duration in (2, 100, 500):  # the first call fills the model's caches
        monkeypatch.setattr("vgcnkit._experiments.timeline.get_duration", lambda _, value=duration: value)
        tracemalloc.start()
        segments = model.predict_timeline("long.mp4")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert segments.end.tolist() == [100, 200, 300, 400, 500]
    assert peaks[2] - peaks[1] < 200 * model.attachment.x[0].nbytes / 4
