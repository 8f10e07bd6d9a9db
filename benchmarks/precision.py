"""Compare a lower precision's accuracy with float32's: python benchmarks/precision.py DATASET BACKBONE PRECISION

Logistic regression is trained on each precision's features, with the same splits by group.
"""

import argparse

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GroupShuffleSplit, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import vgcnkit as vk

SPLIT_COUNT = 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("dataset", "backbone", "precision"):
        parser.add_argument(name)
    args = parser.parse_args()
    clips, n_frames = vk.load_dataset(args.dataset), 8 if args.backbone == "xclip" else 3
    splits = list(
        GroupShuffleSplit(SPLIT_COUNT, test_size=0.3, random_state=0).split(clips, groups=clips.group)
    )
    classifier = make_pipeline(StandardScaler(), LogisticRegression(max_iter=1000))
    accuracies = []
    for precision in ("float32", args.precision):
        features = vk.extract_features(clips, n_frames, args.backbone, precision=precision).mean(axis=1)
        accuracies.append(100 * cross_val_score(classifier, features, clips.label.to_numpy(str), cv=splits))
        print(f"{precision}: {accuracies[-1].mean():.2f}% on {len(clips)} clips")
    differences = accuracies[1] - accuracies[0]
    print(
        f"paired difference: {differences.mean():+.2f} points (SD {np.std(differences, ddof=1):.2f} over splits)"
    )


if __name__ == "__main__":
    main()
