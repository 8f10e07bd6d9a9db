"""Record lesson 12's panel on real features: python tools/record_homophily.py DIRECTORY

DIRECTORY is ucf101-midframes. The edges are generated from all labels, those of the test clips too, so the accuracies
show what a given homophily does and are not results on UCF101.
"""

import argparse
from collections.abc import Iterator

import numpy as np
import pandas as pd
from record_labeling import build_report, write_record
from scipy import sparse
from sklearn.metrics import pairwise_distances_argmin

import vgcnkit as vk
from vgcnkit.distances import fit_whitening
from vgcnkit.models.propagation import diffuse_signal

HOMOPHILIES, DEPTHS = (0.01, 0.05, 0.1, 0.2, 0.4, 0.7), (0, 1, 2, 4, 8, 16)
EDGES_PER_NODE = 5  # a mean degree of ten, as in the lesson


def sample_block_model(labels: np.ndarray, homophily: float) -> vk.Graph:
    rng, nodes = np.random.default_rng(0), np.arange(len(labels))
    sources = np.repeat(nodes, EDGES_PER_NODE)
    targets, is_within_class = np.empty_like(sources), rng.random(len(sources)) < homophily
    for label in np.unique(labels):
        for is_within in (True, False):
            edges = (labels[sources] == label) & (is_within_class == is_within)
            targets[edges] = rng.choice(nodes[(labels == label) == is_within], edges.sum())
    weights = (sources != targets).astype(np.float32)
    a = sparse.csr_matrix((weights, (sources, targets)), shape=(len(nodes), len(nodes)))
    return vk.Graph((a + a.T).sign())


def simulate_smoothing(clips: pd.DataFrame) -> Iterator[tuple[dict, pd.DataFrame]]:
    """Yield (settings, predictions) of the nearest class mean, after `depth` steps with W = I."""
    x = vk.extract_features(clips, n_frames=1, precision="int8")[:, 0]
    z, labels = fit_whitening(x).project(x), clips.label.to_numpy()
    split = vk.make_split(clips, "official1")
    for homophily in HOMOPHILIES:
        a = vk.normalize(sample_block_model(labels, homophily))
        powers = [z]
        for _ in range(max(DEPTHS)):
            powers.append(a @ powers[-1])
        for depth in DEPTHS:
            for model, h in {"GCN": powers[depth], "APPNP": diffuse_signal(a, z, 0.7, depth)}.items():
                means = pd.DataFrame(h[split.train]).groupby(labels[split.train]).mean()
                predicted = means.index[pairwise_distances_argmin(h[split.test], means.to_numpy())]
                settings = {"model": model, "split": "official1", "seed": 0, "backbone": "resnet50"}
                settings |= {
                    "homophily": homophily,
                    "depth": depth,
                    "note": "edges generated from all labels",
                }
                yield settings, pd.DataFrame({"clip": split.test, "predicted": predicted})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory")
    clips = vk.load_dataset(parser.parse_args().directory)
    write_record("lesson-12-homophily", build_report(clips, simulate_smoothing(clips)))
