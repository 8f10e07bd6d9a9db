"""Record the labelling experiments on UCF101's ten classes, and write their tables into docs/labeling.md.

    python tools/record_labeling.py DIRECTORY                # all three records, then the tables
    python tools/record_labeling.py DIRECTORY --calibrate    # print CONFIDENCE_WEIGHTS for vgcnkit/labeling.py
    python tools/record_labeling.py                          # only the tables

Every setting is chosen on the development groups. Groups 1 to 14 are the test clips of official splits 1 and 2.
"""

import argparse
import re
import shutil
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit._experiments.confidence import ConfidenceEstimator
from vgcnkit._experiments.induction import make_classifier_function
from vgcnkit._io.environment import get_versions
from vgcnkit.attachment import fit_attachment
from vgcnkit.dataset import get_dataset_info
from vgcnkit.labeling import MIN_CONFIDENCE, compute_smoothed_features
from vgcnkit.registry import MODELS
from vgcnkit.result import choose_labels
from vgcnkit.split import encode_groups
from vgcnkit.task import HISTORY_COLUMNS, Checkpoint

ROOT = Path(__file__).parents[1]
PAGE = ROOT / "docs" / "labeling.md"
TABLE_PATTERN = re.compile(r"(<!-- labeling: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
POOLS = {"all groups": range(1, 26), "groups 1 to 14": range(1, 15), "groups 15 to 25": range(15, 26)}
DEVELOPMENT, HELD_OUT = "groups 15 to 25", "groups 1 to 14"
FEATURES = {
    "xclip": {"backbone": "xclip", "n_frames": 8, "precision": "float32"},
    "resnet50": {"backbone": "resnet50", "n_frames": 3, "precision": "int8"},
}
COMPARED_FEATURES = [
    FEATURES["xclip"],
    {"backbone": "dinov2-small", "n_frames": 8, "precision": "float32"},
    FEATURES["resnet50"] | {"n_frames": 8},
    FEATURES["resnet50"],
]
BUDGETS = (10, 20, 50, 100)
ALL_CLASSES, ONE_LEFT_OUT = "no class left out", "one class left out"


def list_pool_rows(clips, pool):
    return np.flatnonzero(clips.group.str[-2:].astype(int).isin(POOLS[pool]))


def load_nodes(clips, backbone):
    return vk.make_nodes(vk.extract_features(clips, **FEATURES[backbone]), "mean").x


def select_by_kmeans(x, n_clips, seed):
    from sklearn.cluster import KMeans

    distances = KMeans(n_clips, n_init=3, random_state=seed).fit_transform(compute_smoothed_features(x))
    return np.unique(distances.argmin(axis=0))


def simulate_budgets(clips):
    """Yield (settings, predictions). Seed 0 uses the whole pool, and each other seed a random 90% of it."""
    features, labels = load_nodes(clips, "xclip"), clips.label.to_numpy()
    for pool, seed in product(POOLS, range(10)):
        rng, rows = np.random.default_rng(seed), list_pool_rows(clips, pool)
        rows = np.sort(rng.permutation(rows)[: round(0.9 * len(rows)) if seed else None])
        x, order = features[rows], rng.permutation(len(rows))
        graph = vk.build_graph(x, "knn")
        for n_labels in BUDGETS:
            selections = {
                "selected": vk.select_clips_to_label(x, n_labels),
                "greedy": vk.select_clips_to_label(x, n_labels, swap_passes=0),
                "k-means": select_by_kmeans(x, n_labels, seed),
                "random": order[:n_labels],
            }
            for model, selected in selections.items():
                result = vk.train("propagate", x, labels[rows], vk.Split(selected, [], []), graph=graph)
                predictions = pd.DataFrame({"clip": rows, "predicted": result.predictions}).drop(selected)
                settings = {"model": model, "split": pool, "seed": seed, "backbone": "xclip"}
                yield settings | {"n_labels": n_labels}, predictions


def simulate_confidence(clips, pool, backbone):
    """Yield (settings, predictions, support). Each seed leaves out one class, and keeps 3 groups as new clips."""
    features, labels, groups = load_nodes(clips, backbone), clips.label.to_numpy(), clips.group.str[-2:]
    pool_rows = list_pool_rows(clips, pool)
    for seed, left_out in enumerate(np.unique(labels)):
        new_groups = np.random.default_rng(seed).permutation(np.unique(groups[pool_rows]))[:3]
        is_new = groups[pool_rows].isin(new_groups).to_numpy()
        rows, new_rows = pool_rows[~is_new], pool_rows[is_new]
        x, x_new = features[rows], features[new_rows]
        graph, estimator = vk.build_graph(x, "knn"), ConfidenceEstimator(x, backbone)
        for n_labels, scenario in product((10, 20, 50), (ALL_CLASSES, ONE_LEFT_OUT)):
            selected = vk.select_clips_to_label(x, n_labels)
            if scenario == ONE_LEFT_OUT:
                selected = selected[labels[rows][selected] != left_out]
            known = np.where(np.isin(np.arange(len(x)), selected), labels[rows], None)
            result = vk.train("propagate", x, known, vk.Split(selected, [], []), graph=graph)
            checkpoint = Checkpoint(result.state, result.settings, len(result.classes), x, graph)
            classify_clips = make_classifier_function(
                MODELS["propagate"], checkpoint, fit_attachment(x, graph)
            )
            predicted_new = choose_labels(classify_clips(None, x_new), result.classes)
            for target, target_rows, predicted, inputs in [
                ("pool", rows, result.predictions, None),
                ("new", new_rows, predicted_new, x_new),
            ]:
                predictions = pd.DataFrame({"clip": target_rows, "predicted": predicted})
                predictions["confidence"] = estimator.estimate_confidence(known, predicted, inputs).round(3)
                predictions["is_unseen"] = ~np.isin(labels[target_rows], result.classes)
                is_scored = ~np.isin(target_rows, rows[selected])
                settings = {"model": "propagate", "split": pool, "seed": seed, "backbone": backbone}
                settings |= {"n_labels": n_labels, "scenario": scenario, "target": target}
                support = estimator.measure_clips(known, predicted, inputs)[0]
                yield settings, predictions[is_scored], support[is_scored]


def simulate_full_labels(clips, backbone):
    """Yield (settings, predictions) for models that learn every development label, or all but one class's."""
    known, new_rows = clips.iloc[list_pool_rows(clips, DEVELOPMENT)], list_pool_rows(clips, HELD_OUT)
    for seed, left_out in enumerate([None, *np.unique(clips.label)]):
        model = vk.fit(known[known.label != left_out], seed=seed, **FEATURES[backbone])
        table = model.predict_labels(clips.iloc[new_rows])
        predictions = pd.DataFrame({"clip": new_rows, "predicted": table.label})
        predictions["confidence"] = table.confidence.round(3)
        predictions["is_unseen"] = clips.label.to_numpy()[new_rows] == left_out
        settings = {
            "model": "propagate",
            "split": HELD_OUT,
            "seed": seed,
            "backbone": backbone,
            "target": "new",
        }
        yield settings | {"scenario": ONE_LEFT_OUT if left_out else ALL_CLASSES}, predictions


def record_confidence(clips):
    runs = [run for backbone in FEATURES for run in simulate_confidence(clips, HELD_OUT, backbone)]
    runs += [run for backbone in FEATURES for run in simulate_full_labels(clips, backbone)]
    return build_report(clips, runs)


def print_confidence_weights(clips):
    from sklearn.linear_model import LogisticRegression

    for backbone in FEATURES:
        runs = list(simulate_confidence(clips, DEVELOPMENT, backbone))
        for target in ("pool", "new"):
            _, tables, supports = zip(*(run for run in runs if run[0]["target"] == target), strict=True)
            predictions = pd.concat(tables)
            is_correct = predictions.predicted.to_numpy() == clips.label.to_numpy()[predictions["clip"]]
            regression = LogisticRegression(alpha=1).fit(np.vstack(supports), is_correct)
            weights = [round(float(value), 2) for value in (*regression.coef_[0], *regression.intercept_)]
            print(f"    {backbone, target}: {tuple(weights)},")


def build_report(clips, runs):
    rows, tables, info = [], [], get_dataset_info(clips)
    labels, groups = clips.label.to_numpy(), encode_groups(clips.group)
    for run, (settings, predictions, *_) in enumerate(runs):
        table = predictions.assign(
            run=run, group=groups[predictions["clip"]], label=labels[predictions["clip"]]
        )
        tables.append(table)
        scores = {"accuracy": (table.label == table.predicted).mean(), "n_test": len(table)}
        rows.append({"run": run, "dataset": info.name, **settings, **scores, "generated": info.generated})
    about = {"title": info.title, "fingerprint": info.fingerprint, "versions": get_versions()}
    history = pd.DataFrame(columns=[*HISTORY_COLUMNS, "run"])
    return vk.Report(pd.DataFrame(rows), pd.concat(tables, ignore_index=True), history, about)


def compare_backbones(clips):
    splits = ["official1", "official2", "official3"]
    report = vk.Report.concat(
        vk.compare(clips, ["probe", "propagate"], splits, nodes="mean", **options)
        for options in COMPARED_FEATURES
    )
    return vk.Report(report.table.drop(columns="seconds"), report.predictions, report.history, report.about)


RECORDS = {
    "ucf101-label-budget": lambda clips: build_report(clips, simulate_budgets(clips)),
    "ucf101-confidence": record_confidence,
    "ucf101-backbones": compare_backbones,
}


def write_record(name, report):
    directory = ROOT / "papermill_runs" / "recorded" / name
    shutil.rmtree(directory, ignore_errors=True)
    report.save(directory)


def format_table(header, rows):
    return "".join(f"| {' | '.join(map(str, row))} |\n" for row in [header, ["---"] * len(header), *rows])


def format_accuracy(report):
    row = report.summary("model").iloc[0]
    return f"{100 * row.accuracy:.1f} ({100 * row.low:.1f} to {100 * row.high:.1f})"


def tabulate_budgets():
    report, models = vk.recorded("ucf101-label-budget"), ["selected", "greedy", "k-means", "random"]
    rows = [
        [
            pool,
            n_labels,
            *(format_accuracy(report.where(split=pool, n_labels=n_labels, model=m)) for m in models),
        ]
        for pool, n_labels in product(POOLS, BUDGETS)
        if pool == "all groups" or n_labels == 20
    ]
    return format_table(["pool", "labels", *models], rows)


def tabulate_confidence():
    report, rows = vk.recorded("ucf101-confidence").where(n_labels=[20, None]), []
    table = report.table.assign(labels=np.where(report.table.n_labels.isna(), "all", "20"))
    keys = ["backbone", "labels", "target", "scenario"]
    for key, runs in report.predictions.merge(table[["run", *keys]]).groupby(keys):
        is_correct, is_confident = runs.label == runs.predicted, runs.confidence >= MIN_CONFIDENCE
        parts = [
            is_correct,
            runs.confidence,
            is_confident,
            is_correct[is_confident],
            is_confident[runs.is_unseen],
        ]
        rows.append([*key, *(f"{100 * part.mean():.1f}" if len(part) else "–" for part in parts)])
    header = [
        *keys,
        "accuracy",
        "mean confidence",
        "confident",
        "right if confident",
        "confident, unknown class",
    ]
    return format_table(header, sorted(rows, key=lambda row: row[0] != "xclip"))


def tabulate_backbones():
    report, rows = vk.recorded("ucf101-backbones"), []
    for options in COMPARED_FEATURES:
        cells = [format_accuracy(report.where(model=model, **options)) for model in ("probe", "propagate")]
        rows.append([options["backbone"], options["n_frames"], *cells])
    return format_table(["backbone", "frames", "`probe`", "`propagate`"], rows)


TABLES = {"budgets": tabulate_budgets, "confidence": tabulate_confidence, "backbones": tabulate_backbones}


def recompute_tables(text):
    return TABLE_PATTERN.sub(lambda match: match[1] + TABLES[match[2]]() + match[3], text)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("directory", nargs="?", help="the 740 videos, in one directory for each class")
    parser.add_argument("--calibrate", action="store_true")
    parser.add_argument("--records", nargs="+", choices=RECORDS, default=list(RECORDS))
    arguments = parser.parse_args()
    if arguments.directory:
        clips = vk.load_dataset(arguments.directory)
        if arguments.calibrate:
            print_confidence_weights(clips)
            return
        for name in arguments.records:
            write_record(name, RECORDS[name](clips))
    PAGE.write_text(recompute_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")


if __name__ == "__main__":
    main()
