"""Generates the assignments' data. Students receive the arrays only, since this code explains the answers.

`assign` calls `STUDENT_DATA[name](seed)` and saves the result as data/NAME.npz. Hidden tests call the
generators with the hidden seed.
"""

from functools import cache
from types import SimpleNamespace

import numpy as np

# ---- Assignment 1 ----


def generate_clips(seed, n_clips=80):
    """Generate clips of a ball that moves in frames start to stop - 1. In a third, the lighting flickers."""
    rng = np.random.default_rng([1, seed])
    rows, columns = np.mgrid[:32, :32]
    directions = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
    clips = []
    for label in rng.permutation(np.resize(list(directions), n_clips)):
        n_total, length = int(rng.integers(90, 150)), int(rng.integers(10, 17))
        start = int(rng.integers(1, n_total - length))
        displacement = np.zeros(n_total)
        displacement[start : start + length] = 10 * np.sin(np.linspace(0, np.pi, length + 2)[1:-1])
        center = (rng.uniform(15, 17, 2) + np.outer(displacement, directions[label]))[:, :, None, None]
        ball = np.exp(-((rows - center[:, 0]) ** 2 + (columns - center[:, 1]) ** 2) / 14)
        background = np.kron(rng.integers(40, 120, (4, 4)), np.ones((8, 8)))
        flicker = np.zeros((n_total, 1, 1))
        if rng.random() < 0.35:
            flicker_start = rng.integers(n_total - 20)
            flicker[flicker_start : flicker_start + 20, 0, 0] = rng.integers(-25, 26, 20)
        frames = (np.round(background + 100 * ball) + flicker).astype(np.uint8)
        clips.append(SimpleNamespace(frames=frames, label=str(label), start=start, stop=start + length))
    return clips


def generate_clip_arrays(seed):
    clips = generate_clips(seed)
    frames = np.concatenate([clip.frames for clip in clips])
    return {
        # Differences modulo 256 compress several times better than frames.
        "frame_differences": np.diff(frames, axis=0, prepend=np.zeros_like(frames[:1])),
        "lengths": [len(clip.frames) for clip in clips],
        "labels": [clip.label for clip in clips],
        "starts": [clip.start for clip in clips],
        "stops": [clip.stop for clip in clips],
    }


# ---- Assignment 2 ----


def generate_graph(seed):
    """Generate a graph of 60 nodes in 3 classes, and the weights of an untrained two-layer GCN."""
    rng = np.random.default_rng([2, seed])
    labels = rng.permutation(np.r_[np.repeat([0, 1, 2], 12), rng.choice(3, 24, p=rng.dirichlet([3] * 3))])
    edge_probabilities = np.where(labels[:, None] == labels, 0.2, 0.01)
    train = np.sort(np.concatenate([np.flatnonzero(labels == label)[:3] for label in range(3)]))
    shapes = {"w1": (5, 8), "b1": 8, "w2": (8, 3), "b2": 3}
    return {
        "x": 2 * np.eye(3, 5)[labels] + rng.normal(0, 1.0, (60, 5)),
        "labels": labels,
        "edges": np.argwhere(np.triu(rng.random((60, 60)) < edge_probabilities, 1)),
        "train": train,
        "test": np.sort(rng.choice(np.setdiff1d(np.arange(60), train), 41, replace=False)),
        **{name: rng.normal(0, 0.6, shape) for name, shape in shapes.items()},
    }


# ---- Assignment 3 ----


def generate_task(seed, index=0):
    """Generate features of 360 clips: 6 classes, 10 groups per class, 6 clips per group, and 12 labels."""
    rng = np.random.default_rng([3, seed, index])
    groups = np.repeat(np.arange(60), 6)
    labels = groups // 10
    # Each class is a curve in feature space, and each group lies at one position along it.
    angle = 1.6 * np.pi * (groups % 10 + rng.random(360)) / 10
    coordinates = np.stack([np.full(360, 0.1), np.cos(angle), np.sin(angle)], axis=1)
    x = np.einsum("nk,nkd->nd", coordinates, rng.normal(size=(6, 3, 24))[labels])
    x += rng.normal(0, 0.45, (60, 24))[groups] + rng.normal(0, 0.2, x.shape)
    x *= rng.lognormal(0, 0.7, (60, 1))[groups]  # the norm depends on the group, not on the class
    labeled_groups = np.concatenate([10 * label + rng.choice(10, 2, replace=False) for label in range(6)])
    order = rng.permutation(360)
    x, labels, groups = x[order], labels[order], groups[order]
    return SimpleNamespace(
        x=x,
        labels=labels,
        groups=rng.permutation(60)[groups],  # a group's number must not reveal its class
        train=np.sort([np.flatnonzero(groups == group)[0] for group in labeled_groups]),
        test=np.flatnonzero(~np.isin(groups, labeled_groups)),
    )


def generate_task_arrays(seed):
    tasks = [vars(generate_task(seed, index)) for index in range(20)]
    arrays = {name: np.stack([task[name] for task in tasks]) for name in tasks[0]}
    return arrays | {"x": arrays["x"].astype(np.float16)}


@cache  # three tests share one evaluation, since a student's policy can be slow
def compute_policy_gains(policy, seed):
    """Return the mean gain, in points, over self-loops and over a node permutation, on 24 new tasks."""
    from coursework import compute_accuracy

    rng, gains = np.random.default_rng(seed), []
    for index in range(24):
        task = generate_task(seed, index)
        a = np.asarray(policy(task.x.copy(), task.groups.copy()), dtype=float)
        assert a.shape == (360, 360), "Return a matrix with one row and one column for each clip."
        assert np.allclose(a, a.T), "On an unseen task, your matrix is not symmetric."
        assert a.min() >= 0 and not a.diagonal().any(), "Your matrix has a negative entry or a self-loop."
        assert np.count_nonzero(a) <= 20 * len(a), "On an unseen task, the mean degree exceeds 20."
        order, accuracy = rng.permutation(360), compute_accuracy(a, task)
        gains.append([accuracy - compute_accuracy(control, task) for control in (0 * a, a[order][:, order])])
    return 100 * np.mean(gains, axis=0)


# ---- Assignment 4 ----


def generate_uploads(seed):
    """Generate features of clips in 4 classes. Some uploads (the groups) are copies of one source video."""
    rng = np.random.default_rng([4, seed])
    n_sources = rng.integers(42, 55)
    source_labels = np.arange(n_sources) % 4
    scenes = rng.normal(size=(n_sources, 600))
    scenes[:, :12] += 0.75 * rng.normal(size=(4, 12))[source_labels]
    sources = rng.permutation(np.r_[np.arange(n_sources), rng.choice(n_sources, rng.integers(18, 27))])
    groups = np.repeat(np.arange(len(sources)), rng.integers(2, 8, len(sources)))
    x = scenes[sources][groups] + rng.normal(0, 0.2, (len(sources), 600))[groups]
    x += rng.normal(0, 0.25, x.shape)
    return x[:, rng.permutation(600)], source_labels[sources][groups], groups


def generate_upload_arrays(seed):
    x, labels, groups = generate_uploads(seed)
    return {"x": x.astype(np.float16), "labels": labels, "groups": groups}


STUDENT_DATA = {
    "a1_sampling": generate_clip_arrays,
    "a2_gcn": generate_graph,
    "a3_edges": generate_task_arrays,
    "a4_audit": generate_upload_arrays,
}
