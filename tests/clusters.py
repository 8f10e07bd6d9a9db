"""Generated features of four classes, sorted by label as a loaded data set is."""

import numpy as np
import pandas as pd

import vgcnkit as vk

Y = np.arange(120) // 30
LABELS = np.array(["007", "JumpRope", "JumpingJack", "NA"])[Y]
_rng = np.random.default_rng(0)
X = (_rng.normal(size=(4, 1, 12))[Y] + 1.2 * _rng.normal(size=(120, 3, 12))).astype(np.float32)
CLIPS = pd.DataFrame(
    {"name": [f"clip{i}" for i in range(120)], "label": LABELS, "group": np.arange(120) // 3}
)
FEATURES = dict(zip(CLIPS.name, X, strict=True))
SPLIT = vk.make_split(CLIPS, "paper")
KNN = vk.build_graph(X, "knn", k=5)


def compare(models, splits=("paper",), clips=CLIPS, **options):
    return vk.compare(clips, models, splits, **{"features": FEATURES} | options)
