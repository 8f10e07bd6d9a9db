import io
import re
from itertools import combinations

import matplotlib as mpl
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy import sparse

from vgcnkit import KitError, figures
from vgcnkit.figures.graphs import MAX_SMALL_GRAPH_NODES, compute_layout, route_edge

NAMES = ["$5_to_$10", "<b>x</b>", "_hidden", "跳绳"]
TITLE = NAMES[0]  # invalid as mathtext
TABLE = pd.DataFrame({"model": NAMES, "split": TITLE, "accuracy": 0.5})
IMAGES = [np.zeros((height, width, 3), np.uint8) for height, width in [(1, 1), (30, 40), (90, 20), (2, 900)]]


@pytest.fixture(autouse=True)
def default_style():
    """Use matplotlib's defaults, as in a program that never calls `use_style`."""
    with mpl.rc_context():
        mpl.rcdefaults()
        yield


def make_counts(classes):
    counts = 3 * np.eye(len(classes), dtype=int) + np.eye(len(classes), k=1, dtype=int)
    return pd.DataFrame(counts, classes, classes)


def get_texts(artists):
    return [artist.get_text() for artist in artists]


def assert_draws_names_literally(figure):
    figure.savefig(io.BytesIO(), format="raw", dpi=30)
    texts = [text for text in figure.findobj(Text) if "$" in text.get_text()]
    assert texts and not any(text.get_parse_math() for text in texts)


AXES_PLOTS = {
    "graph": lambda ax: figures.plot_graph(np.ones((4, 4)), NAMES, TITLE, names=NAMES, ax=ax),
    "adjacency": lambda ax: figures.plot_adjacency(np.zeros((4, 4)), NAMES, TITLE, ax, colorbar_label=TITLE),
    "confusion": lambda ax: figures.plot_confusion(make_counts(NAMES) * 0, TITLE, ax),
    "matrix": lambda ax: figures.plot_matrix(make_counts(NAMES), xlabel=TITLE, ax=ax),
    "bars": lambda ax: figures.plot_accuracy_bars({TITLE: TABLE}, ax=ax, references={TITLE: 0.1}),
    "curves": lambda ax: figures.plot_curves(TABLE, "model", hue="split", log_y=True, ax=ax),
    "histogram": lambda ax: figures.plot_histogram({TITLE: [1, 2], "empty": []}, TITLE, ax=ax),
    "embedding": lambda ax: figures.plot_embedding(np.eye(4), NAMES, TITLE, ax=ax),
}
FIGURE_PLOTS = {
    "thumbnails": lambda: figures.plot_thumbnails(IMAGES, NAMES, title=TITLE),
    "filmstrip": lambda: figures.plot_filmstrip(IMAGES[:1], [0], 1, TITLE),
    "matrices": lambda: figures.plot_matrices({TITLE: np.eye(4), "x": np.ones(4)}, NAMES, TITLE),
    "learning_curves": lambda: figures.plot_learning_curves(
        {TITLE: pd.DataFrame({"epoch": [1], "loss": [1], "accuracy": [1]})}, TITLE
    ),
}


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", AXES_PLOTS)
@pytest.mark.parametrize("has_own_axes", [False, True])
def test_names_are_plain_text_without_use_style(name, has_own_axes):
    assert_draws_names_literally(AXES_PLOTS[name](Figure().subplots() if has_own_axes else None))
    assert mpl.rcParams["text.parse_math"]


@pytest.mark.filterwarnings("ignore:Glyph")
@pytest.mark.parametrize("name", FIGURE_PLOTS)
def test_names_in_whole_figures_are_plain_text_without_use_style(name):
    assert_draws_names_literally(FIGURE_PLOTS[name]())


def test_names_in_plotly_figures_are_escaped():
    heatmap = figures.plot_confusion_interactive(make_counts(NAMES)).data[0]
    traces = figures.plot_embedding_interactive(np.eye(4), NAMES, NAMES).data
    texts = [*heatmap.x, *heatmap.y, *(trace.name + trace.text[0] for trace in traces)]
    assert len(texts) == 12 and not re.search("[<$]", "".join(texts))


@pytest.mark.filterwarnings("error::UserWarning")
def test_figure_displays_as_an_image_with_every_legend_entry():
    figure = figures.plot_graph(np.ones((4, 4)), NAMES)
    assert "image/png" in figure._repr_mimebundle_()[0]
    assert set(get_texts(figure.axes[0].get_legend().texts)) == set(NAMES)


def test_log_axis_has_plain_numbers_under_use_style():
    figures.use_style()
    figure = Figure()
    figure.subplots().semilogx([0.01, 10], [0, 1])
    figures.render_figure(figure)
    assert "0.1" in get_texts(figure.axes[0].get_xticklabels())


@pytest.mark.parametrize("class_count", [8, 101])
def test_confusion_names_every_class_without_overlap(class_count):
    classes = [f"PlayingSomething{index}" for index in range(class_count)]
    figure = figures.plot_confusion(make_counts(classes))
    assert len(figures.render_figure(figure).data) < 100_000
    ax = figure.axes[0]
    assert get_texts(ax.get_yticklabels()) == get_texts(ax.get_xticklabels()) == classes
    assert ax.get_yticklabels()[0].get_size() <= ax.bbox.height * 72 / figure.dpi / class_count
    shares = ax.collections[0].get_array()
    assert shares[0, :2].tolist() == [0.75, 0.25] and shares[1, 0] == 0  # a row is a true class
    plotly_colors = figures.plot_confusion_interactive(make_counts(classes)).data[0].z
    assert np.allclose(plotly_colors, ax.collections[0].norm(shares))


@pytest.mark.parametrize(("class_count", "column_count"), [(10, 3), (20, 2), (101, 2), (101, 3)])
def test_confusion_names_do_not_overlap_in_a_panel(class_count, column_count):
    classes = [f"PlayingSomething{index}" for index in range(class_count)]
    figure, axes = figures.create_panels(column_count, "Title")
    for ax in axes:
        figures.plot_confusion(make_counts(classes), "Panel title", ax)
    figure.draw_without_rendering()
    labels, positions = ax.get_yticklabels(), ax.get_yticks()
    assert get_texts(labels) == [classes[int(position)] for position in positions]
    spacing = (positions[1] - positions[0]) * ax.bbox.height * 72 / figure.dpi / class_count
    assert labels[0].get_size() <= spacing and (len(labels) == class_count or class_count > 20)


def test_one_confusion_in_a_hundred_clips_is_visible():
    counts = pd.DataFrame([[99, 1], [0, 100]], ["a", "b"], ["a", "b"])
    mesh = figures.plot_confusion(counts).axes[0].collections[0]
    red = mesh.to_rgba(mesh.get_array())[..., 0]
    assert red[0, 1] > 0.5 and red[1, 0] < 0.1


def test_selected_classes_keep_the_shares_of_whole_rows():
    ax = figures.plot_confusion(make_counts(list("abc")), classes=["b", "a"]).axes[0]
    assert ax.collections[0].get_array().tolist() == [[0.75, 0], [0.25, 0.75]]


def test_matrix_shows_its_values():
    ax = figures.plot_matrix([[1 / 3, -1e-17], [120, -2]]).axes[0]
    assert get_texts(ax.texts) == ["0.33", "0", "120", "-2"]


def test_adjacency_is_sorted_by_class():
    labels = np.array(list("baba"))
    mesh = figures.plot_adjacency(labels[:, None] == labels, labels).axes[0].collections[0]
    assert np.array_equal(mesh.get_array(), np.kron(np.eye(2), np.ones((2, 2))))


@pytest.mark.parametrize("adjacency", [np.eye(4, k=1) + np.eye(4, k=-1), sparse.eye_array(4, k=-1)])
def test_graph_draws_each_edge_once(adjacency):
    between, within = figures.plot_graph(adjacency, list("aabb")).axes[0].collections
    assert (len(between.get_segments()), len(within.get_segments())) == (1, 2)


def test_graph_rejects_too_many_nodes_and_mismatched_labels():
    with pytest.raises(KitError, match="sample_row_indices"):
        figures.plot_graph(None, ["a"] * 13_320)
    with pytest.raises(KitError, match="3 labels"):
        figures.plot_graph(np.eye(4), list("abc"))


@given(st.lists(st.integers(0, 4), min_size=3, max_size=MAX_SMALL_GRAPH_NODES))
def test_small_layout_has_no_three_collinear_nodes(labels):
    positions = compute_layout([np.equal(labels, label) for label in set(labels)])
    triangles = positions[list(combinations(range(len(labels)), 3))]
    assert np.abs(np.linalg.det(triangles[:, 1:] - triangles[:, :1])).min() > 0.05


def test_edge_avoids_a_node_between_its_endpoints():
    positions = np.array([(0.0, 0), (1, 0), (2, 0)])
    assert np.linalg.norm(route_edge(positions, 0, 2) - positions[1], axis=1).min() > 0.2
    assert not route_edge(positions, 0, 1)[:, 1].any()


@given(st.lists(st.sampled_from("abcdef"), min_size=1), st.integers(1, 7), st.integers(1, 5))
def test_row_sample_is_bounded_and_sorted_by_class(labels, n_classes, per_class):
    indices = figures.sample_row_indices(labels, n_classes, per_class)
    sampled = [labels[index] for index in indices]
    assert len(set(indices)) == len(indices) and sampled == sorted(sampled)
    assert len(set(sampled)) == min(n_classes, len(set(labels)))
    assert all(sampled.count(label) == min(per_class, labels.count(label)) for label in sampled)


@pytest.mark.parametrize("labels", [pd.Series(["a", None, "b"]), ["a", np.nan, "b"]])
def test_embedding_shows_unlabeled_points(labels):
    ax = figures.plot_embedding([(0, 1), (2, 3), (4, 5)], labels).axes[0]
    assert get_texts(ax.get_legend().texts) == ["no label", "a", "b"]
    assert ax.collections[0].get_offsets().tolist() == [[2, 3]]


def test_bars_and_intervals_are_aligned_by_name():
    run = pd.DataFrame({"model": ["a", "b"], "accuracy": [0.2, 0.6], "low": [0.1, 0.5], "high": [0.3, 0.9]})
    paper = pd.DataFrame({"model": ["c", "a"], "accuracy": [0.7, 0.4]})
    ax = figures.plot_accuracy_bars({"this run": run, "the paper": paper}).axes[0]
    names = get_texts(ax.get_yticklabels())
    bars = [(names[round(bar.get_center()[1])], bar.get_width()) for bar in ax.patches]
    assert bars == [("a", 0.2), ("b", 0.6), ("a", 0.4), ("c", 0.7)]
    y = ax.patches[1].get_center()[1]
    assert np.allclose(ax.collections[0].get_segments()[1], [(0.5, y), (0.9, y)])


@pytest.mark.parametrize(
    ("table", "message"),
    [
        (pd.concat([TABLE, TABLE]), "several rows"),
        (TABLE.assign(model=None), "missing values"),
        (TABLE.drop(columns="model"), "no column 'model'"),
        (TABLE.head(0), "no rows"),
    ],
)
def test_invalid_tables_are_rejected(table, message):
    with pytest.raises(KitError, match=message):
        figures.plot_bars(table)
    with pytest.raises(KitError, match=message):
        figures.plot_curves(table, "model")


def test_curves_are_sorted_and_show_intervals_and_references():
    table = pd.DataFrame({"k": [3, 1], "accuracy": [0.6, 0.2], "low": [0.5, 0.1], "high": [0.9, 0.3]})
    ax = figures.plot_curves(table, "k", references={"no edges": 0.4}).axes[0]
    curve, reference = ax.lines
    assert curve.get_xydata().tolist() == [[1, 0.2], [3, 0.6]]
    assert list(reference.get_ydata()) == [0.4, 0.4]
    corners = set(map(tuple, ax.collections[0].get_paths()[0].vertices))
    assert corners == {(1, 0.1), (1, 0.3), (3, 0.5), (3, 0.9)}


def test_lines_use_the_index_of_a_series():
    ax = figures.plot_lines({"a": pd.Series([5, 6], [10, 20]), "b": [7, 8]}).axes[0]
    assert [line.get_xydata().tolist() for line in ax.lines] == [[[10, 5], [20, 6]], [[0, 7], [1, 8]]]


def test_histogram_normalizes_each_sample():
    samples = {"small": [0], "large": [0, 1, 1, 1]}
    ax = figures.plot_histogram(samples, bins=2, normalize=True, threshold=0.3).axes[0]
    heights = [set(area.get_paths()[0].vertices[:, 1]) for area in ax.collections]
    assert heights == [{0, 1}, {0, 0.25, 0.75}]
    assert list(ax.lines[0].get_xdata()) == [0.3, 0.3]


def test_learning_curves_omit_a_missing_validation_set():
    history = pd.DataFrame({"epoch": [1, 2], "loss": [2, 1], "accuracy": [0.1, 0.9], "val_loss": np.nan})
    loss_ax, accuracy_ax = figures.plot_learning_curves(history).axes
    assert [list(line.get_ydata()) for line in [*loss_ax.lines, *accuracy_ax.lines]] == [[2, 1], [0.1, 0.9]]
