"""Sampling policies: which `n_frames` of a clip's `n_total` frames represent it."""

from collections.abc import Callable

import numpy as np

from vgcnkit._validation import KitError, check_number, get_option_names, resolve_function
from vgcnkit.config import MAX_FRAMES


def stride(n_total: int, n_frames: int) -> np.ndarray:
    """The paper's policy: frame i is i * (F // M). A clip with F < M repeats some frames."""
    steps = np.arange(n_frames)
    if n_total < n_frames:
        return steps * n_total // n_frames
    return steps * (n_total // n_frames)


def centres(n_total: int, n_frames: int) -> np.ndarray:
    """The middle frame of each of M equal segments."""
    return (2 * np.arange(n_frames) + 1) * n_total // (2 * n_frames)


def random(n_total: int, n_frames: int, seed: int = 0) -> np.ndarray:
    """M frames drawn at random, in temporal order."""
    rng = np.random.default_rng([seed, n_total])
    return np.sort(np.resize(rng.permutation(n_total), n_frames))


def cluster(n_total: int, n_frames: int, previews: Callable[[], np.ndarray], seed: int = 0) -> np.ndarray:
    """Cluster the frames' 8 x 8 previews by k-means, and take the frame nearest each centroid."""
    from sklearn.cluster import KMeans

    pixels = previews().reshape(n_total, -1).astype(np.float32)
    if len(np.unique(pixels, axis=0)) <= n_frames:
        return centres(n_total, n_frames)
    distances = KMeans(n_frames, n_init=1, random_state=seed).fit_transform(pixels)  # (n_total, n_frames)
    return np.sort(distances.argmin(axis=0))


SAMPLERS: dict[str, Callable] = {"stride": stride, "centres": centres, "random": random, "cluster": cluster}


def resolve_sampler(n_frames: int, sampling: str | Callable, seed: int = 0) -> Callable:
    """Check the arguments, and return the function for a name in SAMPLERS, "module:function" or a function."""
    check_number(n_frames, "n_frames", 1, MAX_FRAMES, integer=True)
    check_number(seed, "seed", 0, integer=True)
    sampler = resolve_function(sampling, SAMPLERS, "sampling policy")
    if not callable(sampler):
        raise KitError(f"sampling must be a policy's name or a function, not {sampling!r}.")
    return sampler


def sample_indices(
    n_total: int,
    n_frames: int = 3,
    sampling: str | Callable = "stride",
    seed: int = 0,
    previews: Callable[[], np.ndarray] | None = None,
) -> np.ndarray:
    """Return the frame indices that a policy takes from a clip of `n_total` frames.

    >>> sample_indices(180, 3, "centres").tolist()
    [30, 90, 150]
    """
    sampler = resolve_sampler(n_frames, sampling, seed)
    check_number(n_total, "n_total", 1, integer=True)

    # A policy receives the options that it names, except those that functools.partial has bound.
    names = set(get_option_names(sampler, 2)) - set(getattr(sampler, "keywords", ()))
    if "previews" in names and previews is None:
        raise KitError("This sampling policy needs previews of the frames: use select_frame_indices(path).")
    options = {name: value for name, value in [("seed", seed), ("previews", previews)] if name in names}
    indices = np.asarray(sampler(n_total, n_frames, **options))

    is_integer_vector = indices.shape == (n_frames,) and indices.dtype.kind in "iu"
    if not is_integer_vector or indices.min() < 0 or indices.max() >= n_total:
        raise KitError(f"A sampler must return {n_frames} integers from 0 to {n_total - 1}, not {indices}.")
    return indices
