"""What the assignments share: their generated data, their checks and their panels.

Keep this file and the `tests` folder beside the notebooks. Marking uses the instructor's own copies.
"""

import dis
import html
import inspect
import io
import sys
import traceback
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

import numpy as np

# ---- Checks ----

BORROWED = ("vgcnkit", "spektral")  # an answer may not call these


def unwritten(answer):
    """Whether an answer is still the `...` that it was handed out with."""
    if not inspect.isfunction(answer):
        return answer is None or answer is ...
    return all(
        step.opname in ("RESUME", "NOP", "RETURN_VALUE")
        or ("CONST" in step.opname and unwritten(step.argval))
        for step in dis.get_instructions(answer)
    )


def still_missing(names, namespace):
    """A kind sentence about the answers that are not there yet, or "" if all are."""
    missing = [name for name in names if unwritten(namespace.get(name))]
    if not missing:
        return ""
    return f"Waiting for {' and '.join(missing)}: replace the ... with your answer and run its cell."


def written(*answers):
    """Guard a cell that uses your answers, so that the notebook runs before they exist."""
    if any(map(unwritten, answers)):
        print("This cell uses answers that are not written yet. Come back to it when they are.")
        return False
    return True


def explain(error):
    """A check's hint as it stands; any other error with its type and the function that raised it."""
    if isinstance(error, AssertionError) and str(error):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.name != "<module>"]
    return f"{type(error).__name__}{f' in {frames[-1].name}' if frames else ''}: {error}"


def expect(got, wanted, what, mistakes=(), tolerance=1e-3):
    """Compare numbers. `mistakes` pairs well-known wrong results with the hint that each deserves."""
    assert got is not None, f"{what} is None. Is a return statement missing?"
    got = np.asarray(got, dtype=float)

    def matches(value):
        return got.shape == np.shape(value) and np.allclose(got, value, rtol=0, atol=tolerance)

    if matches(wanted):
        return
    for value, hint in mistakes:
        assert not matches(value), f"{what}: {hint}"
    assert got.shape == np.shape(wanted), f"{what} has shape {got.shape}, not {np.shape(wanted)}."
    assert np.isfinite(got).all(), f"{what} holds NaN or infinity. Look for 0 / 0, or an overflow."
    shown = f" It is {got.round(3).tolist()}, not {np.round(wanted, 3).tolist()}." if got.size <= 16 else ""
    raise AssertionError(f"{what} is not right yet.{shown}")


def load_checks(path):
    from otter.test_files import ExceptionTestFile

    return ExceptionTestFile.from_file(str(path)).test_cases


def run_check(check, namespace):
    """Run one of otter's test cases on the answers in `namespace`. Return a hint, or "" for a pass."""
    if missing := still_missing(inspect.signature(check.body.test_func).parameters, namespace):
        return missing
    entered, hint, profiler = set(), "", sys.getprofile()
    # Watching which modules run finds a borrowed function under any name.
    sys.setprofile(lambda frame, event, argument: entered.add(frame.f_globals.get("__name__")))
    try:
        check.body.call_func(namespace)
    except (Exception, SystemExit) as error:
        hint = explain(error)
    finally:
        sys.setprofile(profiler)
    if any(str(module).partition(".")[0] in BORROWED for module in entered):
        return f"This answer calls {' or '.join(BORROWED)}, which earns no marks. Write the steps yourself."
    return hint


def notice(text, colour):
    return f'<div style="border-left: 4px solid {colour}; padding: 4px 10px">{html.escape(text)}</div>'


class Grader:
    """`grader.check(question)` runs the visible checks and shows their hints."""

    def __init__(self, namespace):
        self.namespace = namespace

    def check(self, question):
        from IPython.display import display

        if not find_spec("otter"):
            print("The checks need otter-grader. Run  %pip install otter-grader  in a cell, then try again.")
            return
        checks = load_checks(Path(__file__).parent / "tests" / f"{question}.py")
        hints = [hint for check in checks if (hint := run_check(check, self.namespace))]
        lines = [f"{question}: {len(checks) - len(hints)} of {len(checks)} visible checks pass."]
        lines += dict.fromkeys(hints)
        page = "".join(notice(line, "#e69f00" if hints else "#009e73") for line in lines)
        display({"text/plain": "\n".join(lines), "text/html": page}, raw=True)


# ---- Panels ----


def panel(draw, needs, **controls):
    """Show `draw(figure, **values)` and the caption that it returns, redrawn when a control moves."""
    import ipywidgets
    import matplotlib
    from matplotlib.figure import Figure

    from vgcnkit.figures import STYLE

    caption = ipywidgets.HTML()
    picture = ipywidgets.Image(format="png", layout={"max_width": "100%", "width": "900px"})
    again = ipywidgets.Button(description="Redraw", tooltip="Use the newest version of your answers")

    @matplotlib.rc_context(STYLE)
    def redraw(_=None):
        if missing := still_missing(needs, draw.__globals__):
            picture.layout.display = "none"
            caption.value = notice(f"{missing} Then press Redraw.", "#e69f00")
            return
        figure, png = Figure(figsize=(9, 3.4), layout="constrained"), io.BytesIO()
        try:
            text = draw(figure, **{name: control.value for name, control in controls.items()})
            figure.savefig(png, dpi=110)
        except Exception as error:
            picture.layout.display = "none"
            caption.value = notice(
                f"Not there yet; the checks above may say why. {explain(error)}", "#e69f00"
            )
        else:
            picture.value, picture.layout.display = png.getvalue(), None
            caption.value = notice(text, "#0072b2")

    for name, control in controls.items():
        control.description, control.style.description_width = name.replace("_", " "), "initial"
        if control.has_trait("continuous_update"):
            control.continuous_update = False
        control.observe(redraw, "value")
    again.on_click(redraw)
    redraw()
    return ipywidgets.VBox(
        [ipywidgets.HBox([*controls.values(), again], layout={"flex_flow": "wrap"}), caption, picture]
    )


def some_videos(dataset):
    """The first ten classes of a data set: all of UCF101 is too much for a matrix of every pair."""
    import vgcnkit as vk

    videos = vk.load_dataset(dataset)
    return videos[videos.label.isin(videos.label.unique()[:10])].reset_index(drop=True)


# ---- Assignment 1 ----


def hop_clips(seed, n_clips=80):
    """Generated clips of a ball that rests, hops once and comes back. It moves in frames start to stop - 1."""
    rng = np.random.default_rng([1, seed])
    rows, columns = np.mgrid[:32, :32]
    ways = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    clips = []
    for label in rng.permutation(np.resize(list(ways), n_clips)):
        n_total, length = int(rng.integers(90, 150)), int(rng.integers(10, 17))
        start = int(rng.integers(1, n_total - length))
        reach = np.zeros(n_total)
        reach[start : start + length] = 10 * np.sin(np.linspace(0, np.pi, length + 2)[1:-1])
        centre = (rng.uniform(15, 17, 2) + np.outer(reach, ways[label]))[:, :, None, None]
        ball = np.exp(-((rows - centre[:, 0]) ** 2 + (columns - centre[:, 1]) ** 2) / 14)
        room = np.kron(rng.integers(40, 120, (4, 4)), np.ones((8, 8)))
        lamp = np.zeros((n_total, 1, 1))
        if rng.random() < 0.35:
            first = rng.integers(n_total - 20)
            lamp[first : first + 20, 0, 0] = rng.integers(-25, 26, 20)
        frames = (np.round(room + 100 * ball) + lamp).astype(np.uint8)
        clips.append(SimpleNamespace(frames=frames, label=str(label), start=start, stop=start + length))
    return clips


def describe(frames):
    """A tiny stand-in for a CNN: the contrast of each 4 x 4 patch. (n_frames, 32, 32) -> (n_frames, 64)."""
    patches = frames.reshape(-1, 8, 4, 8, 4).mean(axis=(2, 4)).reshape(-1, 64)
    return patches - patches.mean(axis=1, keepdims=True)


def distances(a, b):
    """Euclidean distances between the rows of `a` and the rows of `b`."""
    return np.sqrt(np.maximum((a**2).sum(1)[:, None] + (b**2).sum(1) - 2 * a @ b.T, 0))


def neighbour_agreement(x, values):
    """How often a row has the same value (a label, say) as the nearest other row."""
    values, apart = np.asarray(values), distances(x, x)
    np.fill_diagonal(apart, np.inf)
    return float(np.mean(values[apart.argmin(axis=1)] == values))


# ---- Assignment 2 ----


def small_world(seed):
    """A generated graph of 60 nodes in 3 classes, and the weights of an untrained two-layer GCN."""
    rng = np.random.default_rng([2, seed])
    labels = rng.permutation(np.r_[np.repeat([0, 1, 2], 8), rng.choice(3, 36, p=rng.dirichlet([3] * 3))])
    x = 2 * np.eye(3, 5)[labels] + rng.normal(0, 0.7, (60, 5))
    chance = np.where(labels[:, None] == labels, 0.2, 0.01)
    shapes = {"w1": (5, 8), "b1": 8, "w2": (8, 3), "b2": 3}
    return SimpleNamespace(
        x=x,
        labels=labels,
        edges=np.argwhere(np.triu(rng.random((60, 60)) < chance, 1)),
        test=np.sort(rng.choice(60, 23, replace=False)),
        weights={name: rng.normal(0, 0.6, shape) for name, shape in shapes.items()},
    )


# ---- Assignment 3 ----


def few_label_world(seed, number=0):
    """Generated features of 360 clips: 6 classes, 10 groups a class, 6 clips a group, 12 labels in all."""
    rng = np.random.default_rng([3, seed, number])
    groups = np.repeat(np.arange(60), 6)
    labels = groups // 10
    # A class is a bent path through feature space, and each group sits somewhere along it.
    angle = 1.6 * np.pi * (groups % 10 + rng.random(360)) / 10
    bends = np.stack([np.full(360, 0.1), np.cos(angle), np.sin(angle)], axis=1)
    x = np.einsum("nk,nkd->nd", bends, rng.normal(size=(6, 3, 24))[labels])
    x += rng.normal(0, 0.45, (60, 24))[groups] + rng.normal(0, 0.2, x.shape)
    x *= rng.lognormal(0, 0.7, (60, 1))[groups]  # some cameras give stronger features than others
    chosen = np.concatenate([10 * label + rng.choice(10, 2, replace=False) for label in range(6)])
    order = rng.permutation(360)
    x, labels, groups = x[order], labels[order], groups[order]
    return SimpleNamespace(
        x=x,
        labels=labels,
        groups=rng.permutation(60)[groups],  # a group's number must say nothing about its class
        labelled=np.sort([np.flatnonzero(groups == group)[0] for group in chosen]),
        test=np.flatnonzero(~np.isin(groups, chosen)),
    )


def plain_graph(x, k=5):
    """The obvious policy: join each clip to its k nearest, by Euclidean distance."""
    apart = distances(x, x)
    np.fill_diagonal(apart, np.inf)
    near = apart <= np.sort(apart, axis=1)[:, [k - 1]]
    return (near | near.T).astype(float)


def legal_graphs(policy: Callable, seed: int, numbers: range) -> Iterator[tuple]:
    """Each numbered world with the policy's graph of it, which must keep assignment 3's rules."""
    for number in numbers:
        world = few_label_world(seed, number)
        a = np.asarray(policy(world.x.copy(), world.groups.copy()), dtype=float)
        is_legal = np.allclose(a, a.T) and a.min() >= 0 and not a.diagonal().any()
        assert is_legal and np.count_nonzero(a) <= 20 * len(a), (
            "Your graph breaks a rule on an unseen world: symmetric, no negatives or loops, 20 neighbours."
        )
        yield number, world, a


def accuracy(adjacency, world):
    """The fixed classifier: average the features over the graph, then copy the most similar labelled clip."""
    links = np.asarray(adjacency, dtype=float) + np.eye(len(world.x))
    h = world.x / np.linalg.norm(world.x, axis=1, keepdims=True)
    for _ in range(50):
        h = links @ h / links.sum(axis=1, keepdims=True)
    h /= np.linalg.norm(h, axis=1, keepdims=True)
    nearest = world.labelled[(h[world.test] @ h[world.labelled].T).argmax(axis=1)]
    return float(np.mean(world.labels[nearest] == world.labels[world.test]))


# ---- Assignment 4 ----


def audit_data(seed):
    """Generated features of clips in 4 classes, with the upload (the group) that each clip was cut from."""
    rng = np.random.default_rng([4, seed])
    kinds = np.arange(48) % 4
    scenes = rng.normal(size=(48, 600))
    scenes[:, :12] += 0.75 * rng.normal(size=(4, 12))[kinds]
    origin = rng.permutation(np.r_[np.arange(48), rng.choice(48, rng.integers(18, 27))])
    groups = np.repeat(np.arange(len(origin)), rng.integers(2, 8, len(origin)))
    x = scenes[origin][groups] + rng.normal(0, 0.2, (len(origin), 600))[groups]
    x += rng.normal(0, 0.25, x.shape)
    return x[:, rng.permutation(600)], kinds[origin][groups], groups


def folds(groups, n_folds=5):
    """(train, test) row numbers. Every clip is tested once, and no group is on both sides."""
    turn = {group: i for i, group in enumerate(dict.fromkeys(groups))}  # renaming groups changes nothing
    fold = np.array([turn[group] % n_folds for group in groups])
    return [(np.flatnonzero(fold != i), np.flatnonzero(fold == i)) for i in range(n_folds)]


def best_columns(x, labels, n_columns=30):
    """The columns in which the class means lie furthest apart."""
    means = np.stack([x[labels == label].mean(axis=0) for label in np.unique(labels)])
    return np.argsort(-means.var(axis=0) / x.var(axis=0))[:n_columns]


def nearest_label(x_train, labels_train, x_test):
    """The label of each test row's nearest training row."""
    return labels_train[distances(x_test, x_train).argmin(axis=1)]
