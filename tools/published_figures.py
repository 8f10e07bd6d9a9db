"""Recompute the tables in README.md and docs/reproduction.md from the recorded runs.

Each table lies between `<!-- figures: NAME -->` and `<!-- end -->`, and `tabulate_NAME` returns its rows.
Run this file to rewrite the tables; tests/test_recorded.py compares them.
"""

import re
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import vgcnkit as vk
from vgcnkit.report import Report

type Rows = list[list[Any]]  # the header comes first

PAGES = [Path(__file__).parents[1] / name for name in ("README.md", "docs/reproduction.md")]
TABLE_PATTERN = re.compile(r"<!-- figures: (\w+) -->\n.*?<!-- end -->", re.DOTALL)
SPLITS = {"paper": ("paper",), "official": ("official1", "official2", "official3")}
SPLIT_HEADERS = ["paper's split", "official splits"]
PAPER_ACCURACY = {row.model: f"{100 * row.accuracy:.0f}" for row in vk.paper_table().itertuples()}


@cache
def load_record(name: str) -> Report:
    return vk.recorded(f"ucf101-{name}")


@cache
def select_runs(name: str, backbone: str = "resnet50", **conditions: Any) -> Report:
    """Select runs of a record, except those that failed to train. C3D and LRCN have no backbone."""
    table = load_record(name).table
    trained = table.run[~table.note.str.contains("under-trained")]
    return load_record(name).where(run=list(trained), backbone=[backbone, None], **conditions)


def select_splits(name: str, backbone: str = "resnet50") -> list[Report]:
    return [select_runs(name, backbone, split=splits) for splits in SPLITS.values()]


def format_mean(report: Report, model: str) -> str:
    accuracies = report.table.accuracy[report.table.model == model]
    return f"{100 * accuracies.mean():.1f}" if len(accuracies) else ""


@cache
def format_accuracy(report: Report, model: str) -> str:
    if model not in set(report.table.model):
        return ""
    row = report.where(model=model).summary("model").iloc[0]
    return f"{100 * row.accuracy:.1f} ({100 * row.low:.1f} to {100 * row.high:.1f})"


@cache
def format_gain(report: Report, model: str, over: str) -> str:
    if not {model, over} <= set(report.table.model):
        return ""
    return "{:+.1f} ({:+.1f} to {:+.1f})".format(*100 * report.gain(model, over))


def format_graph(run: Any) -> list[str]:
    return [f"{100 * run.density:.3g}", f"{100 * run.purity:.1f}", f"{100 * run.purity_across_groups:.1f}"]


def format_epochs(report: Report, model: str) -> str:
    runs = report.table[report.table.model == model]
    counts = " to ".join(map(str, sorted({runs.epochs_run.min(), runs.epochs_run.max()})))
    n_unconverged = runs.note.str.contains("not converged").sum()
    suffix = f" in {n_unconverged} of {len(runs)}" if len(runs) > 1 else ""
    return counts + (f", not converged{suffix}" if n_unconverged else "")


def tabulate_headline() -> Rows:
    rows = [["model", "the paper", "ours, random split by clip", "ours, official splits"]]
    for model in ("gcn-self-loop", "mlp", "gcn-threshold", "gcn-complete"):
        name = "threshold-4000" if model == "gcn-threshold" else "one-frame"
        cells = [format_accuracy(report, model) or "not run" for report in select_splits(name)]
        rows.append([f"`{model}`", PAPER_ACCURACY[model], *cells])
    return rows


def tabulate_headline_graph() -> Rows:
    one_label = select_runs("ablation", whitening=(0.5, None), rounds=(3, None))
    all_labels = select_runs("all-labels", split=SPLITS["official"])
    rows = [["model", "one label per class", "all labels"]]
    for model in ("probe", "probe-vote-by-group", "soft-kmeans", "propagate-no-edges", "propagate"):
        cells = [format_accuracy(report, model) for report in (one_label, all_labels)]
        rows.append([f"`{model}`", *cells])
    return rows


def tabulate_one_frame() -> Rows:
    rows = [["model", "the paper", *SPLIT_HEADERS, "epochs"]]
    for backbone in ("resnet50", "dinov2-small"):
        report = select_runs("one-frame", backbone)
        for model in report.table.model.unique():
            cells = [format_accuracy(runs, model) for runs in select_splits("one-frame", backbone=backbone)]
            names = [f"`{model}`", PAPER_ACCURACY.get(model, "")]
            names = names if backbone == "resnet50" else [f"`{model}`, {backbone}", ""]
            rows.append([*names, *cells, format_epochs(report, model)])
    return rows


def tabulate_paper_settings() -> Rows:
    rows = [["model", "settings", "epochs", "paper's split"]]
    for name, settings in [("paper-preset", "`paper` preset"), ("threshold-4000", "Adam at 0.01")]:
        report = select_runs(name, split=SPLITS["paper"])
        for model in report.table.model:
            rows.append(
                [f"`{model}`", settings, format_epochs(report, model), format_accuracy(report, model)]
            )
    return rows


def tabulate_ten_classes() -> Rows:
    report, rows = select_runs("ten-classes"), [["model", *SPLIT_HEADERS, "epochs"]]
    for model in report.table.model.unique():
        cells = [format_accuracy(runs, model) for runs in select_splits("ten-classes")]
        rows.append([f"`{model}`", *cells, format_epochs(report, model).removeprefix("0")])
    return rows


def tabulate_differences() -> Rows:
    pairs = [("one-frame", "mlp"), ("paper-preset", "mlp")]
    pairs += [("ten-classes", over) for over in ("gcn-threshold", "lstm", "c3d", "lrcn")]
    rows = [["record", "`gcn-self-loop` minus", *SPLIT_HEADERS]]
    for name, over in pairs:
        rows.append(
            [name, f"`{over}`", *(format_gain(r, "gcn-self-loop", over) for r in select_splits(name))]
        )
    exception = format_gain(select_runs("ten-classes", split="official2"), "gcn-self-loop", "gcn-threshold")
    return [*rows, ["ten-classes, official split 2 only", "`gcn-threshold`", "", exception]]


def tabulate_graphs() -> Rows:
    runs = select_runs("one-frame", model=("gcn-complete", "gcn-threshold", "gcn-knn")).table
    rows = [[run.policy, *format_graph(run)] for run in runs.drop_duplicates("model").itertuples()]
    cosine = next(select_runs("ten-classes", model="gcn-positive-cosine").table.itertuples())
    rows.append(["positive cosine, ten classes", *format_graph(cosine)])
    return [["graph", "density", "purity", "purity across groups"], *rows]


def tabulate_jump_rope() -> Rows:
    rows = [["record", "model", *SPLIT_HEADERS]]
    for name, models in [("one-frame", ["mlp", "gcn-self-loop"]), ("ten-classes", ["c3d", "lrcn", "lstm"])]:
        reports = [
            replace(report, predictions=report.predictions.query("label in ['JumpRope', 'Jump_Rope']"))
            for report in select_splits(name)
        ]
        rows += [[name, f"`{model}`", *(format_accuracy(r, model) for r in reports)] for model in models]
    return rows


def tabulate_splits() -> Rows:
    rows = [["split", "test clips", "`probe`"]]
    for name, splits in {"paper": SPLITS["paper"], "groups": ("groups",), **SPLITS}.items():
        report = select_runs("all-labels", split=splits, model="probe")
        rows.append([name, f"{report.table.n_test.mean():,.0f}", format_accuracy(report, "probe")])
    return rows


def tabulate_ablation() -> Rows:
    rows = [["whitening", "self-training", "no edges", "edges", "gain from the edges"]]
    for whitening, rounds in [(0, 0), (0.5, 0), (0, 3), (0.5, 3)]:
        report = select_runs("ablation", whitening=whitening, rounds=rounds)
        means = [format_mean(report, model) for model in ("propagate-no-edges", "propagate")]
        switches = ["on" if value else "off" for value in (whitening, rounds)]
        rows.append([*switches, *means, format_gain(report, "propagate", "propagate-no-edges")])
    return rows


def tabulate_ablation_baselines() -> Rows:
    report = select_runs("ablation", whitening=(0.5, None), rounds=(3, None))
    rows = [["model with no graph", "accuracy", "`propagate` exceeds it by"]]
    for model in ("probe", "probe-vote-by-group", "soft-kmeans"):
        rows.append([f"`{model}`", format_mean(report, model), format_gain(report, "propagate", model)])
    return rows


def tabulate_label_counts() -> Rows:
    variants = ("propagate", "propagate-across-groups", "propagate-one-at-a-time")
    rows = [["labels per class", "`probe`", "`propagate-no-edges`", *(f"`{model}`" for model in variants)]]
    for count in [*sorted(set(load_record("few-labels").table.labels_per_class)), None]:
        conditions = {"labels_per_class": count} if count else {}
        report = select_runs("few-labels" if count else "all-labels", split=SPLITS["official"], **conditions)
        means = [format_mean(report, model) for model in ("probe", "propagate-no-edges")]
        gains = [format_gain(report, model, "propagate-no-edges") for model in variants]
        rows.append([count or "all", *means, *gains])
    return rows


def tabulate_two_backbones() -> Rows:
    models = ("probe", "propagate", "propagate-across-groups", "propagate-one-at-a-time")
    rows = [["backbone", *(f"`{model}`" for model in models)]]
    for backbone in ("resnet50", "dinov2-small"):
        report = select_runs("two-backbones", backbone, labels_per_class=1)
        rows.append([backbone, *(format_mean(report, model) for model in models)])
    return rows


def tabulate_vote() -> Rows:
    models = ("probe", "probe-vote-by-group", "propagate")
    report = select_runs("all-labels", split=SPLITS["official"])
    cells = [*(format_mean(report, model) for model in models), format_gain(report, models[2], models[1])]
    return [[*(f"`{model}`" for model in models), "`propagate` minus the vote"], cells]


def tabulate_neighbours() -> Rows:
    table = load_record("neighbours").table.fillna({"k": 0})
    accuracies = table.pivot(index="labels_per_class", columns="k", values="accuracy")
    rows = [[count, *(f"{100 * value:.1f}" for value in row)] for count, row in accuracies.iterrows()]
    return [["labels per class", *(f"k = {k:.0f}" if k else "no edges" for k in accuracies)], *rows]


def tabulate_thresholds() -> Rows:
    report, rows = select_runs("thresholds"), [["threshold", "density", "purity", "epochs", "accuracy"]]
    for run in report.table.fillna({"quantile": 0}).itertuples():
        single = report.where(run=run.run)
        name = f"quantile {run.quantile}" if run.quantile else "the mean distance"
        graph = [name, *format_graph(run)[:2]] if run.edges else ["no edges", "0", ""]
        rows.append([*graph, format_epochs(single, run.model), format_accuracy(single, run.model)])
    return rows


def tabulate_threshold_variants() -> Rows:
    report, rows = (
        select_runs("threshold-variants"),
        [["model", "epochs", "accuracy", "minus `gcn-threshold`"]],
    )
    for model in report.table.model:
        gain = "" if model == "gcn-threshold" else format_gain(report, model, "gcn-threshold")
        rows.append([f"`{model}`", format_epochs(report, model), format_accuracy(report, model), gain])
    return rows


def tabulate_random_edges() -> Rows:
    runs = list(load_record("random-edges").table.itertuples())
    return [
        ["neighbours of a node", *(f"{2 * run.edges / 13_320:,.0f}" for run in runs)],
        ["accuracy", *(f"{100 * run.accuracy:.1f}" for run in runs)],
    ]


def pivot_accuracies(name: str, row_setting: str, column_setting: str) -> Rows:
    accuracies = load_record(name).table.pivot(index=row_setting, columns=column_setting, values="accuracy")
    rows = [[key, *(f"{100 * value:.1f}" for value in row)] for key, row in accuracies.iterrows()]
    return [[row_setting, *(f"{column_setting.replace('_', ' ')} {key:g}" for key in accuracies)], *rows]


def tabulate_self_loop_grid() -> Rows:
    return pivot_accuracies("self-loop-grid", "width", "learning_rate")


def tabulate_mlp_rates() -> Rows:
    return pivot_accuracies("mlp-rates", "seed", "learning_rate")


def tabulate_edge_controls() -> Rows:
    report, rows = select_runs("edge-controls"), [["model", "epochs", "accuracy", "`gcn-knn` exceeds it by"]]
    for model in report.table.model:
        gain = "" if model == "gcn-knn" else format_gain(report, "gcn-knn", model)
        rows.append([f"`{model}`", format_epochs(report, model), format_mean(report, model), gain])
    return rows


def tabulate_frames() -> Rows:
    counts = [str(count) for count in sorted(set(load_record("frames").table.n_frames))]
    rows = [["`probe`", *(f"M = {count}" for count in counts), "3 minus 1"]]
    for header, report in zip(SPLIT_HEADERS, select_splits("frames"), strict=True):
        # `gain` pairs runs only on equal inputs, so the frame count moves into the model's name.
        table = report.table.assign(model=report.table.n_frames.astype(str)).drop(columns="n_frames")
        renamed = replace(report, table=table)
        rows.append([header, *(format_mean(renamed, n) for n in counts), format_gain(renamed, "3", "1")])
    return rows


TABLES = {
    name.removeprefix("tabulate_"): function
    for name, function in dict(globals()).items()
    if name.startswith("tabulate_")
}


def format_table(name: str) -> str:
    header, *rows = TABLES[name]()
    lines = ["| " + " | ".join(map(str, row)) + " |" for row in [header, ["---"] * len(header), *rows]]
    return "\n".join([f"<!-- figures: {name} -->", *lines, "<!-- end -->"])


def recompute_tables(text: str) -> str:
    return TABLE_PATTERN.sub(lambda match: format_table(match[1]), text)


if __name__ == "__main__":
    for page in PAGES:
        page.write_text(recompute_tables(page.read_text(encoding="utf-8")), encoding="utf-8")
