from dataclasses import replace

import numpy as np
import pytest
from clusters import KNN, LABELS, SPLIT, X, Y

import vgcnkit as vk


@pytest.mark.parametrize("policy", ["frames", "hierarchy"])
def test_frame_nodes_stay_in_their_clips_part_and_are_scored_by_clip(policy):
    nodes = vk.make_nodes(X, policy)

    def predict_by_clip(task):
        assert (task.y[np.isin(nodes.clip, SPLIT.test)] == -1).all()
        assert set(nodes.clip[task.train]) == set(SPLIT.train)
        return np.eye(4)[nodes.clip // 30]

    assert np.array_equal(vk.train(predict_by_clip, nodes, LABELS, SPLIT).probabilities, np.eye(4)[Y])
    assert vk.train("propagate", nodes, LABELS, SPLIT, graph=vk.build_graph(nodes)).accuracy > 0.8


def test_own_model_gets_a_consistently_shuffled_task():
    def spread_labels(task):
        return vk.models.propagation.fit_spreading(task, alpha=0.9).probabilities

    own = vk.train(spread_labels, X, LABELS, SPLIT, graph=KNN)
    built_in = vk.train("spreading", X, LABELS, SPLIT, graph=KNN, alpha=0.9)
    assert np.allclose(own.probabilities, built_in.probabilities, atol=1e-5)


def test_row_order_and_paths_do_not_reveal_test_labels():
    def copy_nearest_row(task):
        assert not hasattr(task, "paths")
        nearest = np.abs(np.arange(len(task.y))[:, None] - task.train).argmin(axis=1)
        return np.eye(task.n_classes)[task.y[task.train[nearest]]]

    assert vk.train(copy_nearest_row, X, LABELS, SPLIT).accuracy < 0.45
    chain = vk.build_graph(X, lambda x: np.eye(len(x), k=1))
    assert chain.n_edges == 119 and vk.train("spreading", X, LABELS, SPLIT, graph=chain).accuracy < 0.45


def test_unlabelled_test_clips_are_counted_and_not_scored():
    labels = LABELS.astype(object)
    labels[SPLIT.test[::2]] = None
    result = vk.train("probe", X, labels, SPLIT)
    scored = SPLIT.test[1::2]
    assert result.accuracy == np.mean(
        vk.train("probe", X, LABELS, SPLIT).predictions[scored] == LABELS[scored]
    )
    assert result.note == "24 test clips have no label and are not scored"


def test_pixel_model_states_its_size_and_whether_it_is_under_trained():
    clips = vk.load_dataset("demo")[::5]
    report = vk.compare(clips, ["lrcn"], ["paper"], pixel_epochs=1, pixel_width=2, pixel_size=8)
    row = report.table.iloc[0]
    assert row.note.startswith("reduced: width 2, 8 px, 1 epochs; under-trained")
    assert row.pixel_n_frames == 10 and not {"n_frames", "backbone", "nodes", "k"} & set(report.table)
    accurate = replace(
        vk.train("probe", X, LABELS, SPLIT), uses_pixels=True, options={"width": 64, "size": 112}
    )
    assert accurate.note == "full size: width 64, 112 px, 0 epochs"


@pytest.mark.parametrize(
    "model, x, options, message",
    [
        ("gnc", X, {}, "Unknown model 'gnc'.*choose from gcn"),
        ("gcn", X, {}, "needs a graph"),
        ("gcn", X, {"graph": KNN, "epoch": 3}, "did you mean 'epochs'"),
        ("probe", X, {"epochs": 3}, "'epochs' is not used by the model probe"),
        ("mlp", X, {"epochs": 0}, "epochs must be greater than or equal to 1"),
        ("mlp", X[:50], {}, "120 entries for 50 rows"),
        ("lstm", X[:, 0], {}, "frames in order"),
        ("c3d", X, {}, "clips=clips"),
        ("gcn", X, {"graph": KNN, "preset": "paper", "learning_rate": 1e39}, "diverged"),
        (lambda task: task.x, X, {"beta": 1}, "unexpected keyword argument 'beta'"),
        (lambda task: task.x, X, {}, r"probabilities of shape \(120, 4\)"),
    ],
)
def test_invalid_input_names_its_cause(model, x, options, message):
    with pytest.raises(vk.KitError, match=message):
        vk.train(model, x, LABELS, SPLIT, **options)
