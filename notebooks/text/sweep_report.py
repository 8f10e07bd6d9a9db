# %% [markdown]
# # Sweep report
#
# A sweep repeats one experiment over a grid of settings. This page shows what was run, the mean accuracy of each
# setting with its interval, and the classes with the lowest accuracy.

# %% tags=["parameters"]
sweep_dir: str = ""  # directory of a sweep; empty runs a small example
dataset: str = "demo"  # the example's data
n_frames: int = 3  # frames taken from each clip of the example
seed: int = 0  # fixes every random choice of the example
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import json
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from IPython.display import display
from matplotlib.ticker import PercentFormatter

import vgcnkit as vk
from vgcnkit.figures import display_markdown, format_table, plot_accuracy_bars, truncate_text, use_style

vk.check_parameters(globals())
use_style()

# %% [markdown]
# ## What was run

# %%
if sweep_dir:
    report = vk.load_report(sweep_dir)
    record = json.loads(Path(sweep_dir, "run.json").read_bytes())
else:
    display_markdown("`sweep_dir` is empty, so this is a small example: three values of `k`.")
    clips = vk.load_dataset(dataset)
    options = {"models": ["spreading", "propagate"], "splits": ["groups"], "n_frames": n_frames, "seed": seed}
    report = vk.Report.concat(vk.compare(clips, k=value, **options) for value in (2, 5, 10))
    report.about.update(axes=["k"], grid=["k"])
    record = {}
if output_dir:
    report.save(output_dir)

# %% tags=["nbval-check-output"]
runs = report.table
axes = list(dict.fromkeys([*report.about.get("axes", []), *report.get_varying_settings()]))
runs["dataset"] += runs.generated.map({True: " (generated)", False: ""})
display_markdown(
    "**{n} trained models** on {data}, with seeds {seeds}. Settings that vary: {axes}.",
    n=len(runs),
    data=list(runs.dataset.unique()),
    seeds=[str(value) for value in sorted(runs.seed.unique())],
    axes=axes,
)
if runs.generated.any():
    display_markdown("Results on generated clips show that the code works, and nothing about real video.")
if errors := record.get("errors"):
    display_markdown("**Points that failed, and are missing from every mean below: {n}.**", n=len(errors))
    display(format_table(pd.DataFrame({"failure": errors})))

# %%
runs_with_notes = runs[runs.note != ""]
if len(runs_with_notes):
    display_markdown("**These notes qualify the accuracies below.**")
    notes = runs_with_notes.groupby(["note", "split"], sort=False).model.unique().map(", ".join)
    display(format_table(notes.reset_index(name="models")))

# %% [markdown]
# ## Accuracy
#
# Each mean is taken over seeds. Its 95% interval, `low` to `high`, comes from resampling the test groups with
# replacement: it says how far the mean could move on other videos of the same kind. `worst` and `best` are single
# runs, and show how much the seed matters.
#
# These are **test** accuracies, so the highest of many is biased upwards. Choose a setting by `validation`, and only
# then read its test accuracy.

# %%
keys = list(dict.fromkeys(["dataset", "split", *axes, "model"]))
details = runs.groupby(keys, sort=False, dropna=False).agg(
    worst=("accuracy", "min"),
    best=("accuracy", "max"),
    validation=("val_accuracy", "mean"),
    seconds=("seconds", lambda values: round(values.mean(), 1)),
    note=("note", lambda notes: "see above" if any(notes) else ""),
)
summary = report.summary(by=keys).join(details.reset_index(drop=True))
assert (summary.worst - 1e-9 <= summary.accuracy).all() and (summary.accuracy <= summary.best + 1e-9).all()
format_table(summary, percent=["accuracy", "low", "high", "worst", "best", "validation"])


# %%
def format_value(value):
    return "None" if pd.isna(value) else f"{value:g}" if isinstance(value, float) else str(value)


def plot_lines(rows, setting, title):
    """Plot one line per model, across the values of `setting`."""
    values = list(dict.fromkeys(map(format_value, rows[setting])))
    figure, ax = plt.subplots()
    for index, (model, line) in enumerate(rows.groupby("model", sort=False)):
        x = np.array([values.index(format_value(value)) for value in line[setting]]) + 0.04 * index
        ax.plot(x, line.accuracy, "o-", color=f"C{index}", label=model)
        ax.vlines(x, line.low, line.high, color=f"C{index}", alpha=0.5)
    ax.set_xticks(range(len(values)), map(truncate_text, values))
    ax.set(title=title, xlabel=setting, ylabel="test accuracy, with its 95% interval")
    ax.yaxis.set_major_formatter(PercentFormatter(1))
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def plot_bars(rows, title):
    """Plot one bar per row, named by its model and the settings that differ among `rows`."""
    settings = [name for name in axes if rows[name].nunique(dropna=False) > 1]
    names = [
        ", ".join([row.model, *(f"{name} {format_value(row[name])}" for name in settings)])
        for _, row in rows.iterrows()
    ]
    return plot_accuracy_bars({"mean": rows.assign(model=names)}, title=title)


# %%
MAX_FIGURES = 24
x_setting = next((name for name in report.about.get("grid", []) if name in axes), None)
panel_keys = [name for name in keys if name not in (x_setting, "model")]
if not x_setting:
    panel_keys = [name for name in keys if name in ("dataset", "split", "notebook")]
panels = list(summary.groupby(panel_keys, sort=False, dropna=False))
for values, rows in panels[:MAX_FIGURES]:
    pairs = zip(panel_keys, values, strict=True)
    title = ", ".join(f"{name}: {truncate_text(format_value(value), 30)}" for name, value in pairs)
    display(plot_lines(rows, x_setting, title) if x_setting else plot_bars(rows, title))
if len(panels) > MAX_FIGURES:
    display_markdown("{m} of {n} figures are drawn; the table has every row.", m=MAX_FIGURES, n=len(panels))

# %% [markdown]
# ## The hardest classes
#
# The five classes with the lowest test accuracy, pooled over every run.

# %%
predictions = report.predictions.merge(runs[["run", "dataset"]])
predictions["accuracy"] = predictions.label == predictions.predicted
by_class = predictions.groupby(["dataset", "label"], as_index=False).accuracy.mean()
format_table(by_class.sort_values(["dataset", "accuracy"]).groupby("dataset").head(5), percent="accuracy")

# %% [markdown]
# ## To repeat it
#
# `run.json` lists every point's parameters, and each point's executed notebook is under `points`.
# Equal fingerprints mean equal clips, labels and groups.

# %%
provenance = {}
for point in record.get("points", [report.about | {"parameters": {"dataset": dataset}}]):
    if point["fingerprint"]:
        name = point["parameters"]["dataset"]
        provenance[f"fingerprint of {name}"] = point["fingerprint"]
        if point["skipped"]:
            provenance[f"skipped as unreadable in {name}"] = ", ".join(point["skipped"])
given = pd.DataFrame([point["parameters"] for point in record.get("points", [])], dtype=object)
constant = [name for name in given if given[name].notna().all() and given[name].map(str).nunique() == 1]
provenance |= {name: str(given[name][0]) for name in constant}
for key, mapping in [("devices", record.get("devices")), ("versions", report.about.get("versions"))]:
    if mapping:
        provenance[key] = ", ".join(map(" ".join, mapping.items()))
format_table(pd.DataFrame(provenance.items(), columns=["item", "value"]))
