"""Node policies: how the features of a clip's frames, (n_clips, n_frames, d), become nodes."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from vgcnkit._support.shuffling import choose_row_order
from vgcnkit._validation import KitError, resolve_function


@dataclass(frozen=True, eq=False)
class Nodes:
    x: np.ndarray  # a row for each node
    clip: np.ndarray  # the clip index of each node
    links: np.ndarray | None = None  # (n_links, 2): edges that every edge policy keeps

    @property
    def flat(self) -> np.ndarray:
        return self.x.reshape(len(self.x), -1)


def concatenate_frames(features: np.ndarray) -> Nodes:
    """The paper's policy: one node for each clip, with its frames' features concatenated."""
    return Nodes(features.reshape(len(features), -1), np.arange(len(features)))


def average_frames(features: np.ndarray) -> Nodes:
    return Nodes(features.mean(axis=1), np.arange(len(features)))


def separate_frames(features: np.ndarray) -> Nodes:
    n_clips, n_frames, d = features.shape
    return Nodes(features.reshape(-1, d), np.repeat(np.arange(n_clips), n_frames))


def build_hierarchy(features: np.ndarray) -> Nodes:
    """A node for each clip, then a node for each frame, linked to its clip's node."""
    clips, frames = average_frames(features), separate_frames(features)
    links = np.column_stack([frames.clip, len(clips.x) + np.arange(len(frames.x))])
    return Nodes(np.vstack([clips.x, frames.x]), np.concatenate([clips.clip, frames.clip]), links)


NODE_POLICIES: dict[str, Callable] = {
    "concat": concatenate_frames,
    "mean": average_frames,
    "frames": separate_frames,
    "hierarchy": build_hierarchy,
}


def convert_to_nodes(x: Any) -> Nodes:
    """Validate an array of features, and take each row as the node of one clip."""
    if isinstance(x, Nodes):
        return x
    x = np.asarray(x)
    if x.ndim not in (2, 3) or not x.size or x.dtype.kind not in "biuf":
        raise KitError(
            f"Features must be numbers of shape (n_clips, d) or (n_clips, n_frames, d), not {x.dtype} {x.shape}."
        )
    x = x.astype(np.float32, copy=False)
    invalid_rows = np.flatnonzero(~np.isfinite(x.reshape(len(x), -1).sum(axis=1)))
    if len(invalid_rows):
        raise KitError(
            f"The features of {len(invalid_rows)} clips contain NaN or infinity (first: row {invalid_rows[0]})."
        )
    return Nodes(x, np.arange(len(x)))


def make_nodes(feats: np.ndarray, policy: str | Callable = "concat") -> Nodes:
    """Return nodes for `build_graph` and `train`. Your own policy returns `Nodes`, or a row for each clip.

    >>> make_nodes(np.zeros((5, 3, 2048)), "concat").x.shape
    (5, 6144)
    """
    features = convert_to_nodes(feats).x
    features = features.reshape(len(features), -1, features.shape[-1])
    function = resolve_function(policy, NODE_POLICIES, "node policy")
    if function in NODE_POLICIES.values():
        return function(features)

    clip_order = choose_row_order(function, len(features))
    shuffled = convert_to_nodes(function(features[clip_order]))
    if not np.array_equal(np.unique(shuffled.clip), np.arange(len(features))):
        raise KitError(f"A node policy must return at least one node for each of the {len(features)} clips.")
    clip = clip_order[shuffled.clip]
    node_order = np.argsort(clip, kind="stable")
    links = None if shuffled.links is None else np.argsort(node_order)[shuffled.links]
    return Nodes(shuffled.x[node_order], clip[node_order], links)
