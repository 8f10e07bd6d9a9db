"""Copy detection: clips that show the same frames after remuxing, re-encoding or rescaling."""

import hashlib
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image
from scipy.cluster.hierarchy import DisjointSet
from scipy.spatial import KDTree

from vgcnkit._io import cache
from vgcnkit._video.clips import Clip, list_clips, map_clips
from vgcnkit._video.frames import (
    DECODER_VERSION,
    compute_clip_digest,
    count_frames,
    decode_frames,
    get_duration,
)
from vgcnkit._video.sources import has_timestamps

# Saved models store signatures, so their layout is a stored format.
THUMBNAIL_SIDE = 16
N_INTERVALS = 4
FRAMES_PER_INTERVAL = 8
SIGNATURE = np.dtype(
    [
        # The mean thumbnail of each quarter of the clip. An image has one thumbnail of twice the side.
        ("luma", np.uint8, (N_INTERVALS, THUMBNAIL_SIDE**2)),
        ("first_luma", np.uint8, THUMBNAIL_SIDE**2),  # the first frame's thumbnail
        ("duration", "<f4"),  # seconds; NaN for an image or a frame directory
        ("color", np.uint8, 4 * 4 * 3),  # the mean RGB thumbnail of the whole clip
        ("is_image", np.uint8),
        ("pixel_hash", "V8"),  # of the sampled frames at full size
    ]
)

DURATION_TOLERANCE = 0.2  # seconds
# In 8-bit levels, except the ratios.
FIRST_FRAME_TOLERANCE = 5
BASE_TOLERANCE = 4
MAX_TOLERANCE = 25
MOTION_RATIO = 0.5
CONTRAST_RATIO = 0.1
MIN_MOTION = 4
N_INDEXED_COLUMNS = 24  # dimensions of the k-d tree


def compute_signatures(clips: Any) -> np.ndarray:
    """Return one uint8 signature for each clip, shape (n_clips, d). Signatures are cached."""
    return _map_cached(_compute_signature, list_clips(clips), "signature 2", SIGNATURE.itemsize)


def find_copies(signatures: np.ndarray, other: np.ndarray | None = None) -> np.ndarray:
    """Return the sorted index pairs (i, j) of copies, shape (n_pairs, 2).

    `i` indexes `signatures`, and `j` indexes `other`. Without `other`, both index `signatures` and i < j.
    """
    left = _get_records(signatures)
    right = left if other is None else _get_records(other)
    pairs: list[tuple[int, int]] = []
    if len(left) and len(right):
        left_luma, right_luma = (records["luma"].reshape(len(records), -1) for records in (left, right))
        columns = _select_indexed_columns(right_luma)
        tree = KDTree(right_luma[:, columns])
        for i, luma in enumerate(left_luma):
            radius = _get_tolerance(_measure_motion(left[i : i + 1]))[0]
            candidates = np.array(tree.query_ball_point(luma[columns], radius, p=np.inf, return_sorted=True))
            candidates = candidates[candidates > i] if other is None else candidates
            if len(candidates):
                pairs += [(i, j) for j in candidates[_is_copy(left[i : i + 1], right[candidates])]]
    return np.array(pairs, np.int64).reshape(-1, 2)


def find_originals(clips: Sequence[Clip]) -> list[int]:
    """Return, for each clip, the lowest index among its copies and itself."""
    copies = DisjointSet(range(len(clips)))
    first_indices: dict[str, int] = {}
    for i, clip in enumerate(clips):
        copies.merge(i, first_indices.setdefault(compute_clip_digest(clip), i))
    # A signature decodes a whole clip, so it is computed only for clips with similar first frames.
    distinct = np.array(list(first_indices.values()))
    candidates = distinct[_has_similar_first_frame([clips[i] for i in distinct])]
    if len(candidates):
        for i, j in candidates[find_copies(compute_signatures([clips[i] for i in candidates]))].tolist():
            copies.merge(i, j)
    originals: dict[int, int] = {}
    return [originals.setdefault(copies[i], i) for i in range(len(clips))]


def _has_similar_first_frame(clips: Sequence[Clip]) -> np.ndarray:
    thumbnails = _map_cached(_compute_first_thumbnail, clips, "first thumbnail 1", THUMBNAIL_SIDE**2)
    points = thumbnails[:, _select_indexed_columns(thumbnails)]
    tree = KDTree(points)
    has_similar = np.zeros(len(clips), bool)
    for i, point in enumerate(points):
        if not has_similar[i]:
            neighbors = np.array(tree.query_ball_point(point, FIRST_FRAME_TOLERANCE, p=np.inf))
            errors = np.abs(thumbnails[neighbors].astype(np.int16) - thumbnails[i]).max(axis=1)
            similar = neighbors[errors <= FIRST_FRAME_TOLERANCE]  # includes i
            has_similar[similar] = len(similar) > 1
    return has_similar


def _is_copy(first: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Compare one signature record with several."""
    luma_error, first_error, color_error = (
        np.abs(first[key].astype(np.float32) - others[key]) for key in ("luma", "first_luma", "color")
    )
    motion = np.minimum(_measure_motion(first), _measure_motion(others))
    is_close = luma_error.max(axis=(1, 2)) <= _get_tolerance(motion)
    is_close &= color_error.max(axis=1) <= MAX_TOLERANCE
    # Repetitions of one exercise have similar means, but differ in their first frame or their duration.
    is_close &= first_error.max(axis=1) <= FIRST_FRAME_TOLERANCE
    is_close &= ~(np.abs(first["duration"] - others["duration"]) > DURATION_TOLERANCE)
    # Dark or blank clips are all similar, so the error must also be small relative to the contrast.
    contrast = np.minimum(first["luma"].std(axis=2).mean(axis=1), others["luma"].std(axis=2).mean(axis=1))
    is_close &= luma_error.mean(axis=(1, 2)) < CONTRAST_RATIO * contrast
    # Two recordings of a motionless scene differ no more than a re-encoded copy does.
    is_comparable = (motion >= MIN_MOTION) | (first["is_image"] & others["is_image"]).astype(bool)
    return (is_close & is_comparable) | (first["pixel_hash"] == others["pixel_hash"])


def _measure_motion(records: np.ndarray) -> np.ndarray:
    return np.where(records["is_image"], 0, np.ptp(records["luma"], axis=1).max(axis=1))


def _get_tolerance(motion: np.ndarray) -> np.ndarray:
    """A dropped or repeated frame shifts the samples, which matters in proportion to the motion."""
    return np.minimum(BASE_TOLERANCE + MOTION_RATIO * motion, MAX_TOLERANCE)


def _get_records(signatures: np.ndarray) -> np.ndarray:
    return np.ascontiguousarray(signatures, np.uint8).reshape(-1).view(SIGNATURE)


def _select_indexed_columns(rows: np.ndarray) -> np.ndarray:
    """The most variable column of each block. Copies are close in every column, so none is missed."""
    variances = rows[:: max(1, len(rows) // 1000)].var(axis=0)
    blocks = np.array_split(np.arange(len(variances)), N_INDEXED_COLUMNS)
    return np.array([block[variances[block].argmax()] for block in blocks])


def _map_cached(compute: Callable[[Clip], bytes], clips: Sequence[Clip], kind: str, size: int) -> np.ndarray:
    def load_or_compute(clip: Clip) -> bytes:
        key = f"{compute_clip_digest(clip)} {kind} {DECODER_VERSION}"
        return cache.load_or_compute("pixels", key, lambda: compute(clip))

    data = bytearray().join(map_clips(load_or_compute, clips, "Looking for copies"))
    return np.frombuffer(data, np.uint8).reshape(len(clips), size)


def _make_thumbnail(frame: np.ndarray, side: int = THUMBNAIL_SIDE) -> np.ndarray:
    return np.asarray(Image.fromarray(frame).resize((side, side), Image.Resampling.BILINEAR))


def _compute_luma(rgb: np.ndarray) -> np.ndarray:
    return np.rint(rgb @ [0.299, 0.587, 0.114]).astype(np.uint8)


def _compute_first_thumbnail(clip: Clip) -> bytes:
    return _compute_luma(decode_frames(clip, {0}, _make_thumbnail)[0]).tobytes()


def _get_clip_duration(clip: Clip) -> float:
    if not has_timestamps(clip.path):
        return np.nan
    return min(get_duration(clip.path), clip.end or np.inf) - (clip.start or 0)


def _compute_signature(clip: Clip) -> bytes:
    frame_count, n_samples = count_frames(clip), N_INTERVALS * FRAMES_PER_INTERVAL
    indices = ((np.arange(n_samples) + 0.5) * frame_count / n_samples).astype(int).tolist()
    pixel_hash = hashlib.sha256(b"%d" % frame_count)

    def hash_and_resize_frame(frame: np.ndarray) -> np.ndarray:
        pixel_hash.update(np.ascontiguousarray(frame))
        return _make_thumbnail(frame)

    thumbnails = decode_frames(clip, {0, *indices}, hash_and_resize_frame)
    rgb = np.stack([thumbnails[index] for index in indices])
    record = np.zeros((), SIGNATURE)
    record["luma"] = _compute_luma(rgb.reshape(N_INTERVALS, FRAMES_PER_INTERVAL, -1, 3).mean(axis=1))
    blocks = rgb.reshape(-1, 4, THUMBNAIL_SIDE // 4, 4, THUMBNAIL_SIDE // 4, 3)
    record["color"] = np.rint(blocks.mean(axis=(0, 2, 4))).ravel()
    record["first_luma"] = _compute_luma(thumbnails[0]).ravel()
    record["duration"] = _get_clip_duration(clip)
    if frame_count == 1:
        image = decode_frames(clip, {0}, lambda frame: _make_thumbnail(frame, 2 * THUMBNAIL_SIDE))[0]
        record["luma"], record["is_image"] = _compute_luma(image).reshape(N_INTERVALS, -1), True
    record["pixel_hash"] = pixel_hash.digest()[:8]
    return record.tobytes()
