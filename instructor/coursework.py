"""What the assignments share: their checks, their panels and their data.

Keep this file, `coursework_checks.py`, `data` and `tests` next to the notebooks. Grading uses its own copies.
"""

import contextlib
import html
import io
import sys
from pathlib import Path
from types import SimpleNamespace

import coursework_checks as checks
import numpy as np

DIRECTORY = Path(__file__).parent
BLUE, GREEN, ORANGE = "#0072b2", "#009e73", "#e69f00"

# ---- Checks ----


def expect(actual, expected, description, mistakes=(), tolerance=1e-3):
    """Assert that two arrays are close. `mistakes` pairs common wrong results with their hints."""
    assert actual is not None, f"{description} is None. Is a return statement missing?"
    actual = np.asarray(actual, dtype=float)

    def is_close(value):
        return actual.shape == np.shape(value) and np.allclose(actual, value, rtol=0, atol=tolerance)

    if is_close(expected):
        return
    for value, hint in mistakes:
        assert not is_close(value), f"{description}: {hint}"
    assert actual.shape == np.shape(expected), (
        f"{description} has shape {actual.shape}, not {np.shape(expected)}."
    )
    assert np.isfinite(actual).all(), (
        f"{description} contains NaN or infinity. Look for 0 / 0 or an overflow."
    )
    values = f" It is {actual.round(3).tolist()}, not {np.round(expected, 3).tolist()}."
    raise AssertionError(f"{description} is incorrect.{values if actual.size <= 16 else ''}")


@contextlib.contextmanager
def record_called_packages():
    """Yield a set that collects the top-level package of every Python function that runs."""
    packages, monitoring, tool_id = set(), sys.monitoring, 4

    def record_call(code, offset):
        packages.add(str(sys._getframe(1).f_globals.get("__name__")).partition(".")[0])
        return monitoring.DISABLE  # one event per function, so that loops run at full speed

    monitoring.use_tool_id(tool_id, "coursework")
    try:
        monitoring.register_callback(tool_id, monitoring.events.PY_START, record_call)
        monitoring.set_events(tool_id, monitoring.events.PY_START)
        monitoring.restart_events()
        yield packages
    finally:
        monitoring.set_events(tool_id, 0)
        monitoring.free_tool_id(tool_id)


def format_notice(text, color):
    return f'<div style="border-left: 4px solid {color}; padding: 4px 10px">{html.escape(text)}</div>'


class Grader:
    """`grader.check(question)` runs a question's visible tests and shows their hints."""

    def __init__(self, namespace):
        self.namespace = namespace

    def check(self, question):
        from IPython.display import display

        if "otter" in sys.modules and sys.modules["otter"].Notebook._grading_mode:
            # Gradescope grades the answer as it stands here, as `vgcnkit grade` does.
            sys.modules["otter"].Notebook().check(question, global_env=self.namespace)
            return
        tests = checks.load_tests((DIRECTORY / "tests" / f"{question}.py").read_text(encoding="utf-8"))
        with record_called_packages() as packages:
            hints = [hint for test in tests if (hint := checks.run_test(test, self.namespace))]
        if forbidden := sorted(packages.intersection(checks.FORBIDDEN_PACKAGES)):
            lines, color = [f"{question}: this answer calls {forbidden[0]}, which earns no marks."], ORANGE
        elif not hints and all(test.__name__ == "test_format" for test in tests):
            lines = [f"{question}: this check tests the form of your answer only, and the form is right."]
            lines, color = [*lines, "The value may still be wrong: it is tested when you submit."], BLUE
        else:
            summary = f"{question}: {len(tests) - len(hints)} of {len(tests)} visible tests pass."
            details = dict.fromkeys(hints) or ["The hidden tests, which use other inputs, decide the marks."]
            lines, color = [summary, *details], ORANGE if hints else GREEN
        markup = "".join(format_notice(line, color) for line in lines)
        display({"text/plain": "\n".join(lines), "text/html": markup}, raw=True)


# ---- Demonstrations and panels ----


def written(*answers):
    """Return whether all `answers` are filled in, so that a notebook runs before they are."""
    if any(map(checks.is_placeholder, answers)):
        print("This cell uses answers that are not written yet. Run it again when they are.")
        return False
    return True


def run_demonstration(*answers):
    """Decorate a function to run it at once. Its variables stay local, so no answer can depend on them."""
    return lambda function: function() if written(*answers) else None


def panel(draw, needs, **controls):
    """Show `draw(figure, **values)` and the caption that it returns, and redraw when a control changes."""
    import ipywidgets
    import matplotlib
    from matplotlib.figure import Figure

    from vgcnkit.figures import STYLE

    caption = ipywidgets.HTML()
    image = ipywidgets.Image(format="png", layout={"max_width": "100%", "width": "900px"})
    button = ipywidgets.Button(description="Redraw", tooltip="Use the latest version of your answers")

    @matplotlib.rc_context(STYLE)
    def redraw_figure(_=None):
        if message := checks.describe_missing_answers(needs, draw.__globals__):
            image.layout.display = "none"
            caption.value = format_notice(f"{message} Then press Redraw.", ORANGE)
            return
        figure, png = Figure(figsize=(9, 3.4), layout="constrained"), io.BytesIO()
        try:
            text = draw(figure, **{name: control.value for name, control in controls.items()})
            figure.savefig(png, dpi=110)
        except Exception as error:
            image.layout.display = "none"
            caption.value = format_notice(f"Cannot draw your answer. {checks.format_error(error)}", ORANGE)
        else:
            image.value, image.layout.display = png.getvalue(), None
            caption.value = format_notice(text, BLUE)

    for name, control in controls.items():
        control.description, control.style.description_width = name.replace("_", " "), "initial"
        if control.has_trait("continuous_update"):
            control.continuous_update = False
        control.observe(redraw_figure, "value")
    button.on_click(redraw_figure)
    redraw_figure()
    toolbar = ipywidgets.HBox([*controls.values(), button], layout={"flex_flow": "wrap"})
    return ipywidgets.VBox([toolbar, caption, image])


# ---- Data ----


def load_arrays(assignment):
    with np.load(DIRECTORY / "data" / f"{assignment}.npz") as file:
        return dict(file)


def load_videos(dataset):
    """Return the title and the first ten classes of a data set: few enough for a matrix of all pairs."""
    import vgcnkit as vk
    from vgcnkit.dataset import get_dataset_info

    videos = vk.load_dataset(dataset)
    subset = videos[videos.label.isin(videos.label.dropna().unique()[:10])].reset_index(drop=True)
    return get_dataset_info(videos).title, subset


def compute_distances(a, b):
    """Return the Euclidean distances between the rows of `a` and the rows of `b`."""
    return np.sqrt(np.maximum((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T, 0))


# ---- Assignment 1 ----


def load_clips():
    """Return 80 generated clips, each with `frames`, `label`, `start` and `stop`."""
    arrays = load_arrays("a1_sampling")
    all_frames = np.cumsum(arrays["frame_differences"], axis=0, dtype=np.uint8)
    clip_frames = np.split(all_frames, np.cumsum(arrays["lengths"])[:-1])
    fields = zip(clip_frames, *(arrays[key].tolist() for key in ("labels", "starts", "stops")), strict=True)
    return [
        SimpleNamespace(frames=frames, label=label, start=start, stop=stop)
        for frames, label, start, stop in fields
    ]


def embed_frames(frames):
    """Return each 4 x 4 patch's mean, minus the frame's mean: (n_frames, 32, 32) -> (n_frames, 64)."""
    patches = frames.reshape(-1, 8, 4, 8, 4).mean(axis=(2, 4)).reshape(-1, 64)
    return patches - patches.mean(axis=1, keepdims=True)


def compute_neighbor_agreement(x, values):
    """Return the fraction of rows that have the same value, such as a label, as their nearest other row."""
    values, distances = np.asarray(values), compute_distances(x, x)
    np.fill_diagonal(distances, np.inf)
    return float(np.mean(values[distances.argmin(axis=1)] == values))


# ---- Assignment 2 ----


def load_graph():
    """Return a generated graph with `x`, `labels`, `edges`, `train`, `test` and untrained `weights`."""
    arrays = load_arrays("a2_gcn")
    weights = {name: arrays.pop(name) for name in ("w1", "b1", "w2", "b2")}
    return SimpleNamespace(**arrays, weights=weights)


# ---- Assignment 3 ----


def load_task(index=0):
    """Return one of 20 generated tasks, with `x`, `labels`, `groups`, `train` and `test`."""
    arrays = {name: array[index] for name, array in load_arrays("a3_edges").items()}
    return SimpleNamespace(**arrays | {"x": arrays["x"].astype(float)})


def build_knn_graph(x, k=5):
    """Join each row to its `k` nearest rows by Euclidean distance, and symmetrize."""
    distances = compute_distances(x, x)
    np.fill_diagonal(distances, np.inf)
    is_near = distances <= np.sort(distances, axis=1)[:, [k - 1]]
    return (is_near | is_near.T).astype(float)


def compute_accuracy(adjacency, task, alpha=0.99, n_steps=50):
    """Smooth the features by personalized PageRank, then give each test clip the nearest training label."""
    from scipy import sparse

    a = np.asarray(adjacency, dtype=float) + np.eye(len(task.x))
    scale = a.sum(axis=1) ** -0.5
    s = sparse.csr_array(scale[:, None] * a * scale)
    h = initial = task.x / np.linalg.norm(task.x, axis=1, keepdims=True)
    for _ in range(n_steps):
        h = alpha * (s @ h) + (1 - alpha) * initial
    h = h / np.linalg.norm(h, axis=1, keepdims=True)
    nearest = task.train[(h[task.test] @ h[task.train].T).argmax(axis=1)]
    return float(np.mean(task.labels[nearest] == task.labels[task.test]))


# ---- Assignment 4 ----


def load_uploads():
    """Return the generated features, the label and the group of each clip."""
    arrays = load_arrays("a4_audit")
    return arrays["x"].astype(float), arrays["labels"], arrays["groups"]


def make_folds(groups, n_folds=5):
    """Return (train, test) row indices. Every clip is tested once, and no group is on both sides."""
    group_indices = {group: i for i, group in enumerate(dict.fromkeys(groups))}  # invariant to renaming
    fold = np.array([group_indices[group] % n_folds for group in groups])
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(n_folds)]


def select_columns(x, labels, n_columns=30):
    """Return the columns in which the class means differ most, relative to the column's variance."""
    class_means = np.stack([x[labels == label].mean(axis=0) for label in np.unique(labels)])
    return np.argsort(-class_means.var(axis=0) / x.var(axis=0))[:n_columns]


def predict_nearest(x_train, labels_train, x_test):
    """Return the label of each test row's nearest training row."""
    return labels_train[compute_distances(x_test, x_train).argmin(axis=1)]
