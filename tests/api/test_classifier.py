import io
import json
import pickle
import shutil
from pathlib import Path

import av
import numpy as np
import pandas as pd
import pytest

import vgcnkit as vk


@pytest.fixture(scope="module")
def demo():
    return vk.load_dataset("demo")


@pytest.fixture(scope="module")
def clips(demo):
    return demo[demo.label.isin(demo.label.unique()[:3])].reset_index(drop=True)


@pytest.fixture(scope="module")
def model(clips):
    return vk.fit(clips[clips.index % 8 > 0])


@pytest.fixture(scope="module")
def format1(tmp_path_factory):
    """Models and a report that versions 0.1.0 and 0.2.0 wrote, with their answers. Never regenerate them."""
    shutil.unpack_archive(
        Path(__file__).with_name("format1.zip"), directory := tmp_path_factory.mktemp("format1")
    )
    return directory


@pytest.mark.parametrize(
    "name, policy, options",
    [(name, "knn", {}) for name in ("propagate", "probe", "soft-kmeans", "spreading")]
    + [("gcn", policy, {"epochs": 5}) for policy in ("knn", "self-loop", "complete", "threshold")]
    + [("propagate", "threshold", {}), ("lstm", "knn", {"epochs": 1, "width": 8})],
)
def test_reloaded_model_gives_equal_answers_in_any_batch(clips, tmp_path, name, policy, options):
    fitted = vk.fit(clips, name, policy, split="paper", **options)
    new = clips.iloc[fitted.result.split.test]
    fitted.save(tmp_path / "mine.vgcn")
    loaded, before = vk.load_model(tmp_path / "mine.vgcn"), fitted.probabilities(new.path[:8])
    pd.testing.assert_frame_equal(
        loaded.probabilities(new.path[:8][::-3]), before.iloc[::-3], check_exact=True
    )
    assert loaded.score(new) == loaded.accuracy and loaded.evaluation.n_scored == len(new)
    assert loaded.evaluation.low < loaded.evaluation.high
    if not options:
        assert loaded.accuracy > 0.5


def test_new_clip_gets_the_answer_that_it_has_as_a_node(clips):
    fitted = vk.fit(clips, "gcn", "self-loop", split=vk.Split(range(len(clips)), [], []), epochs=5)
    assert np.allclose(fitted.probabilities(clips.path[:2]), fitted.result.probabilities[:2], atol=1e-5)
    assert np.isnan(fitted.accuracy) and "not measured" in repr(fitted)


def test_fit_learns_every_label_and_cross_validates_over_groups(clips):
    labels = clips.label.where(clips.index % 6 == 0)
    fitted = vk.fit(clips.assign(label=labels), backbone="resnet50")
    assert fitted.clips.labelled.tolist() == labels.notna().tolist() and fitted.classes == sorted(
        set(clips.label)
    )
    assert fitted.evaluation.n_scored == labels.count()
    # Labels that depend only on the group can be predicted from siblings, but not across groups.
    arbitrary = pd.Series(
        np.random.default_rng(0).choice(list("wxyz"), clips.group.nunique()), clips.group.unique()
    )
    assert vk.fit(clips.assign(label=clips.group.map(arbitrary))).accuracy < 0.55


def test_fit_accepts_groups(clips):
    fitted = vk.fit(clips, groups=clips.group)
    i, j = fitted.checkpoint.graph.adjacency.nonzero()
    assert len(i) and (clips.group.to_numpy()[i] != clips.group.to_numpy()[j]).all()


def test_clip_is_its_own_nearest_neighbour(clips):
    fitted = vk.fit(clips, split="groups")
    row = fitted.result.split.train[-1]
    nearest = fitted.neighbours(clips.path[row], k=3)
    assert nearest.index[0] == row and nearest.distance.iloc[0] < 1e-4 < nearest.distance.iloc[1]


def test_scoring_on_training_clips_or_their_copies_is_refused(clips, model, tmp_path):
    assert model.score(clips[::8]) > 0.5
    with pytest.raises(vk.KitError, match=f"trained on {len(model.clips)} of these {len(clips)} clips"):
        model.score(clips)
    with av.open(clips.path[1]) as source, av.open(tmp_path / "copy.mkv", "w") as target:
        stream = target.add_stream_from_template(source.streams.video[0])
        for packet in source.demux(video=0):
            if packet.size:
                packet.stream = stream
                target.mux(packet)
    with pytest.raises(vk.KitError, match="copies of them .first: copy.mkv"):
        model.score(pd.DataFrame({"path": [str(tmp_path / "copy.mkv")], "label": [clips.label[1]]}))


@pytest.mark.parametrize(
    "sampling", [lambda n_total, n_frames: vk.sample_indices(n_total, n_frames), "vgcnkit:sample_indices"]
)
def test_model_with_an_own_function_cannot_be_saved(clips, tmp_path, sampling):
    fitted = vk.fit(clips[::4], "probe", split="paper", sampling=sampling)
    with pytest.raises(vk.KitError, match="sampling is your own function.*run stored code"):
        fitted.save(tmp_path / "mine.vgcn")
    assert not list(tmp_path.iterdir())


def test_save_replaces_only_a_model_and_expands_the_home_directory(clips, model, tmp_path, monkeypatch):
    video = Path(shutil.copy(clips.path[0], tmp_path))
    for path in (video, tmp_path):
        with pytest.raises(vk.KitError, match="not a vgcnkit model"):
            model.save(path)
    assert video.read_bytes() == Path(clips.path[0]).read_bytes()
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    model.save("~/m.vgcn")
    model.save("~/m.vgcn")
    assert (tmp_path / "m.vgcn").exists() and vk.load_model("~/m.vgcn").classes == model.classes


def write_archive(path, arrays):
    np.savez(buffer := io.BytesIO(), **arrays)
    path.write_bytes(buffer.getvalue())
    return path


def test_other_files_are_refused_without_running_them(model, tmp_path):
    class CreatesFile:
        def __reduce__(self):
            return Path.touch, (tmp_path / "created",)

    model.save(path := tmp_path / "mine.vgcn")
    arrays = dict(np.load(path))
    header = json.loads(arrays["header"].tobytes())
    header["recipe"]["sampling"] = "some_module:function"
    names_code = write_archive(
        tmp_path / "a", arrays | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    )
    pickled = write_archive(tmp_path / "b", {"header": np.array([CreatesFile()])})
    for data in (
        b"",
        path.read_bytes()[:-100],
        pickle.dumps(CreatesFile()),
        pickled.read_bytes(),
        names_code.read_bytes(),
    ):
        path.write_bytes(data)
        with pytest.raises(vk.KitError, match="damaged, or not a vgcnkit model"):
            vk.load_model(path)
    assert not (tmp_path / "created").exists()


def test_model_with_any_array_removed_is_refused(model, format1, tmp_path):
    model.save(tmp_path / "mine.vgcn")
    for path in [tmp_path / "mine.vgcn", *format1.glob("*.vgcn")]:
        arrays = dict(np.load(path))
        for removed in arrays:
            with pytest.raises(vk.KitError, match="damaged"):
                vk.load_model(
                    write_archive(tmp_path / "damaged", {n: v for n, v in arrays.items() if n != removed})
                )


def test_format_1_models_and_reports_give_their_original_answers(format1):
    expected = json.loads((format1 / "expected.json").read_text())
    assert len(expected["probabilities"]) == 13
    for name, probabilities in expected["probabilities"].items():
        loaded = vk.load_model(format1 / f"{name}.vgcn")
        actual = loaded.probabilities([format1 / "new0.png", format1 / "new1.png"])
        np.testing.assert_allclose(actual, probabilities, atol=1e-3, err_msg=name)
    loaded.save(format1 / "saved-again")
    assert vk.load_model(format1 / "saved-again").accuracy == loaded.accuracy
    report = vk.load_report(format1 / "report")
    assert report.summary().accuracy.tolist() == expected["accuracies"] and "007" in report.confusion()
    assert report.gain("probe", "gcn-knn").gain == pytest.approx(
        expected["accuracies"][0] - expected["accuracies"][1]
    )


def test_newer_format_is_refused(model, tmp_path, monkeypatch):
    model.save(tmp_path / "mine.vgcn")
    monkeypatch.setattr("vgcnkit._serialization.models.FORMAT_VERSION", 1)
    with pytest.raises(vk.KitError, match="newer vgcnkit"):
        vk.load_model(tmp_path / "mine.vgcn")
