"""Features that the user computed, matched to clips by name."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from vgcnkit._io.files import READ_ERRORS
from vgcnkit._validation import KitError


def _read_archive(path: str | os.PathLike) -> dict[str, np.ndarray]:
    try:
        with np.load(os.path.expanduser(path)) as archive:
            return dict(archive)
    except READ_ERRORS as error:
        raise KitError(
            f"Cannot read features from {path} ({error}): write it with np.savez(path, **by_name)."
        ) from None


def align_features(features: Any, clips: pd.DataFrame) -> np.ndarray:
    """Return a row for each clip, from a mapping, a table or an .npz file keyed by `name` or `label/name`."""
    if isinstance(features, str | os.PathLike):
        features = _read_archive(features)
    if isinstance(features, pd.DataFrame) and features.index.is_unique:
        features = dict(zip(features.index, features.to_numpy(), strict=True))
    if not isinstance(features, Mapping):
        raise KitError("features must be keyed by clip name, once each: pass dict(zip(clips.name, array)).")
    qualified = clips.label.astype(str) + "/" + clips.name
    keys = qualified.where(qualified.isin(features.keys()), clips.name)
    if len(repeated := keys[keys.duplicated()]):
        is_separable = qualified.fillna(clips.name).is_unique
        remedy = "key their features as 'label/name'" if is_separable else "rename those that share a class"
        raise KitError(f"Several clips are named {repeated.iloc[0]!r}: {remedy}.")
    if missing := [key for key in keys if key not in features]:
        raise KitError(
            f"features has no entry for {len(missing)} of {len(clips)} clips, such as {missing[0]!r}."
        )
    if len(shapes := {np.shape(features[key]) for key in keys}) > 1:
        raise KitError(f"The features of all clips must have one shape, not {sorted(shapes)[:3]}.")
    return np.stack([features[key] for key in keys])
