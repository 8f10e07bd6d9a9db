import numpy as np
import pandas as pd
import pytest
from clusters import CLIPS, KNN, LABELS, SPLIT, X
from scipy import sparse
from scipy.special import softmax
from sklearn.datasets import load_digits

import vgcnkit as vk
from vgcnkit.config import ModelConfig
from vgcnkit.layers import make_layer, preprocess_graph
from vgcnkit.models import baselines, propagation
from vgcnkit.registry import MODELS


def get_weights_and_inputs(result):
    weights = [value for name, value in result.state.items() if name.startswith("weights")]
    return weights, (X.reshape(120, -1) - result.state["mean"]) / result.state["spread"]


@pytest.mark.parametrize("policy", ["self-loop", "complete", "threshold", "knn"])
def test_trained_gcn_computes_equation_3(policy):
    graph = vk.build_graph(X, policy)
    result = vk.train("gcn", X, LABELS, SPLIT, graph=graph, epochs=15)
    (w1, b1, w2, b2), x = get_weights_and_inputs(result)
    a_hat = graph.to_dense() + np.eye(120)
    a = a_hat / np.sqrt(np.outer(a_hat.sum(axis=1), a_hat.sum(axis=1)))
    logits = a @ np.maximum(a @ x @ w1 + b1, 0) @ w2 + b2
    assert np.allclose(result.probabilities, softmax(logits, axis=1), atol=1e-5)
    assert (np.ptp(result.probabilities, axis=0).max() == 0) == (policy == "complete")


@pytest.mark.parametrize(
    "model, options",
    [(model, {}) for model in ("probe", "soft-kmeans", "spreading", "propagate")]
    + [(model, {"epochs": 8, "learning_rate": 0.01}) for model in ("mlp", "lstm")]
    + [
        ("gcn", {"layer": layer, "epochs": 20, "learning_rate": 0.01})
        for layer in ("gcn", "gat", "appnp", "sage", "cheb")
    ],
)
def test_models_learn_repeat_and_never_see_a_test_label(model, options):
    result = vk.train(model, X, LABELS, SPLIT, graph=KNN, **options)
    assert result.accuracy > 0.8 and np.allclose(result.probabilities.sum(axis=1), 1, atol=1e-4)
    changed = LABELS.copy()
    changed[SPLIT.test] = "Other"
    repeated = vk.train(model, X, changed, SPLIT, graph=KNN, **options)
    assert np.array_equal(repeated.probabilities, result.probabilities) and repeated.accuracy == 0


@pytest.mark.parametrize(
    "model, options",
    [
        ("probe", {"whitening": 0, "c": 20}),
        ("spreading", {"alpha": 0.9}),
        ("propagate", {"neighbours": 0, "alpha": 0.9, "rounds": 3}),
    ],
)
def test_validation_labels_only_select_options(model, options):
    changed = LABELS.copy()
    changed[SPLIT.val] = LABELS[0]
    first, second = (vk.train(model, X, y, SPLIT, graph=KNN, **options) for y in (LABELS, changed))
    assert np.array_equal(first.probabilities, second.probabilities)


def test_each_layer_gets_the_matrix_that_it_expects():
    def get_matrix(layer):
        return sparse.csr_matrix(preprocess_graph(make_layer(layer, 4, None), KNN)).toarray()

    a = KNN.to_dense()
    assert np.allclose(get_matrix("gcn"), vk.normalize(a)) and np.allclose(
        get_matrix("appnp"), vk.normalize(a)
    )
    assert np.array_equal(get_matrix("gat"), (a > 0) + np.eye(120)) and np.array_equal(
        get_matrix("sage"), a > 0
    )
    laplacian = np.eye(120) - a / np.sqrt(np.outer(a.sum(axis=1), a.sum(axis=1)))
    rescaled = 2 * laplacian / np.linalg.eigvalsh(laplacian)[-1] - np.eye(120)
    assert np.allclose(get_matrix(vk.layers.ChebConv), rescaled, atol=1e-4)


def test_result_says_when_a_layer_ignores_weights_or_edges():
    def get_note(graph, layer):
        return vk.train(
            "gcn", X, LABELS, vk.Split(SPLIT.train, [], SPLIT.test), graph=graph, layer=layer, epochs=1
        ).note

    assert get_note(KNN, "gat") == "GATConv uses the edges without their weights"
    assert get_note(vk.build_graph(X, weighted=False), "gat") == ""
    assert "K=1 uses no edges" in get_note(KNN, vk.layers.ChebConv)


def test_default_steps_do_not_overshoot_on_a_wide_input():
    wide = np.tile(X, (1, 1, 600))
    result = vk.train("gcn", wide, LABELS, SPLIT, graph=vk.build_graph(X, "self-loop"), epochs=15, width=64)
    assert result.history.val_loss.max() < 2 * np.log(4)


@pytest.mark.parametrize("model", ["mlp", "gcn"])
def test_early_stopping_restores_the_best_epoch(model):
    result = vk.train(model, X, LABELS, SPLIT, graph=KNN, patience=3, learning_rate=0.05, label_smoothing=0.0)
    history = result.history
    assert history.epoch.tolist() == list(range(1, history.val_loss.idxmin() + 5)) and result.note == ""
    true_classes = np.searchsorted(result.classes, LABELS[SPLIT.val])
    loss = -np.log(result.probabilities[SPLIT.val, true_classes]).mean()
    assert loss == pytest.approx(history.val_loss.min(), abs=1e-4)


def test_result_says_when_early_stopping_leaves_a_model_underfitted():
    result = vk.train("gcn", X, LABELS, SPLIT, graph=vk.build_graph(X, "complete"), patience=2)
    assert result.note.startswith("underfits: 2")


def test_result_says_when_training_has_not_converged(monkeypatch):
    assert "not converged" in vk.train("gcn", X, LABELS, SPLIT, graph=KNN, epochs=3).note
    assert vk.train("probe", X, LABELS, SPLIT).note == ""
    monkeypatch.setattr(propagation, "MAX_ITERATIONS", 2)
    assert "not converged" in vk.train("probe", X, LABELS, SPLIT).note


@pytest.mark.parametrize("model", ["gcn", "probe", "soft-kmeans", "spreading", "propagate"])
@pytest.mark.parametrize("x", [X, np.ones_like(X)], ids=["distinct", "identical"])
def test_one_label_per_class_isolated_nodes_and_identical_rows_give_no_nan(model, x):
    split, graph = (
        vk.make_split(CLIPS, "paper", labels_per_class=1),
        vk.build_graph(x, "knn", k=1, mutual=True),
    )
    result = vk.train(model, x, LABELS, split, graph=graph, epochs=10 if model == "gcn" else None)
    assert np.allclose(result.probabilities.sum(axis=1), 1, atol=1e-4)


def test_node_that_no_label_reaches_gets_no_class():
    result = vk.train("spreading", X, LABELS, SPLIT, graph=vk.build_graph(X, "self-loop"))
    assert result.accuracy == 0 and pd.isna(result.predictions[SPLIT.test]).all()
    assert result.note == "48 test clips have no answer and count as errors"
    assert vk.Report.of(result, CLIPS).confusion()["(no answer)"].sum() == 48


def test_propagate_exceeds_its_control_with_no_edges_on_unbalanced_digits():
    x, y = load_digits(return_X_y=True)
    kept = (y % 2 == 0) | (np.arange(len(y)) % 4 == 0)
    x, y = x[kept], y[kept]
    split = vk.make_split(pd.DataFrame({"label": y}), "paper", labels_per_class=2)
    knn, control = (
        vk.train("propagate", x, y, split, graph=vk.build_graph(x, p)) for p in ("knn", "self-loop")
    )
    assert knn.accuracy > control.accuracy + 0.05


def test_full_size_c3d_has_the_published_parameter_count():
    config = ModelConfig(**MODELS["c3d"].get_defaults("paper"))
    with vk.layers.keras.StatelessScope(initialize_variables=False):  # allocates no weights
        assert baselines.build_c3d((16, 112, 112, 3), 101, config).count_params() == 78_409_573
