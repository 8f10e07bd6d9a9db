# %% [markdown] tags=["slide"]
# # 07. Does the GCN beat the baselines?
#
# The paper's Table 2 ranks three GCNs against four [baselines](../docs/glossary.md#baseline), and the self-loop GCN
# is first. **Which of those comparisons hold when we repeat them?**
#
# A higher number is evidence for a better model only if three conditions hold:
#
# 1. We know in what the two models **differ**.
# 2. The model that lost was **fully trained**.
# 3. The difference is larger than the **sampling error** of the test set.

# %% [markdown]
# This lesson trains all seven models, and takes the conditions in turn. You will be able to say how each baseline
# processes time, diagnose a learning curve, and compute a confidence interval for the difference of two accuracies.
#
# ![The pipeline, with the model stage marked](diagrams/pipeline-model.svg)
#
# `vgcnkit run` executes this notebook. Any option of `vk.compare`, such as `epochs = 5`, can be added to the next cell.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
splits: list = ["groups"]  # the splits to train and score on; "paper" is random by clip
models: list = ["c3d", "lrcn", "mlp", "lstm", "gcn-complete", "gcn-self-loop", "gcn-threshold"]  # to train
seed: int = 0  # fixes every random choice
preset: str = "default"  # training settings: default or paper
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## Condition 1: in what do the models differ?
#
# Two baselines start from ResNet50 features, as the GCNs do. The [MLP](../docs/glossary.md#mlp) concatenates the
# feature vectors of a clip's three frames, and passes them through dense layers.
#
# The [LSTM](../docs/glossary.md#lstm) (long short-term memory) is a *recurrent* network: it reads the vectors one at a
# time, and updates a *state* after each. Three learned *gates*, with values between 0 and 1, control how much of the
# state is kept, how much is added, and how much is output. The clip is classified from the last state.
#
# ![An LSTM reads three feature vectors in order](diagrams/lstm.svg)
#
# The other two baselines start from pixels. [LRCN](../docs/glossary.md#lrcn) (long-term recurrent convolutional
# network) applies one 2D CNN to each of ten frames, and passes the outputs to an LSTM. The two parts are trained together.
#
# ![LRCN: a 2D CNN on each frame, then an LSTM](diagrams/lrcn.svg)
#
# [C3D](../docs/glossary.md#c3d) stacks sixteen frames, and convolves them with kernels of 3 × 3 pixels × 3 *frames*.
# Even its first layer can respond to motion.
#
# ![C3D: five blocks of 3D convolution, then dense layers](diagrams/c3d.svg)
#
# ### Three ways to process time
#
# Reduce a frame to one number, the height of a person's head, and a clip to four frames. We want to detect *sitting
# down*. Here is one detector of each kind, with fixed weights, and the mean for comparison.
#
# > **Predict.** Which detectors give the two people who sit the same score, and the person who stands up a different one?

# %% tags=["nbval-check-output"]
heights = {"sits early": [4, 2, 2, 2], "sits late": [4, 4, 4, 2], "stands up": [2, 2, 2, 4]}


def score_clip(clip):
    state = 0
    for frame in clip:
        state = max(state, frame)  # the greatest height so far
    return {
        "mean": np.mean(clip),
        "concatenation": np.dot([1, -1, 0, 0], clip),  # one weight for each position
        "recurrence": state - clip[-1],
        "convolution": np.correlate(clip, [1, -1]).max(),  # the same two weights at every position
    }


print(pd.DataFrame.from_dict({name: score_clip(clip) for name, clip in heights.items()}, "index"))

# %% [markdown]
# The mean cannot distinguish a clip from its reverse. Concatenation can, but each position has its own weights, so
# what is learned at one position does not transfer to another. Recurrence and convolution *share* their weights over
# time, and find the movement wherever it occurs. That helps when actions differ in their motion. It adds little when
# one frame shows a cello.
#
# Weight sharing also decides the size of a model. A dense layer from $m$ values to $n$ has $mn$ weights and $n$ biases.
#
# **Your turn.** Count the parameters of dense layers whose sizes are listed from input to output. The MLP's list is
# `[6144, 512, 512, 101]`. A GCN's is `[6144, 256, 101]` on every graph, since edges have no learned weights.


# %%
def count_parameters(sizes):
    return ...


check_answer(
    count_parameters,
    [9, 3_460_709, 1_599_077],
    inputs=[([2, 3],), ([6144, 512, 512, 101],), ([6144, 256, 101],)],
    hint="`zip(sizes, sizes[1:])` gives the input size and the output size of each layer.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_parameters(sizes):
#     return sum(m * n + n for m, n in zip(sizes, sizes[1:]))
# ```
#
# </details>

# %% [markdown] tags=["slide"]
# ### The rows of Table 2 differ in four ways
#
# | model | input | time | pretraining | uses other clips |
# |---|---|---|---|---|
# | GCN | features of 3 frames | concatenation | ImageNet | along its edges |
# | MLP | features of 3 frames | concatenation | ImageNet | no |
# | LSTM | features of 3 frames | recurrence | ImageNet | no |
# | LRCN | pixels of 10 frames | recurrence | none, we assume | no |
# | C3D | pixels of 16 frames | convolution | none, we assume | no |

# %% [markdown]
# A GCN and C3D differ in every column, so a difference in their accuracy cannot be credited to the graph. Only the
# three GCNs differ in the graph alone, and among those the paper's best is the one with no edges between clips.
#
# Our C3D and LRCN differ in one more way. At full size they need a GPU, so the `default`
# [preset](../docs/glossary.md#preset) trains **reduced** models, with smaller frames and fewer channels and epochs. To
# help them learn quickly, it adds batch normalisation and subtracts each clip's mean frame. The `paper` preset is our
# reading of the paper's Table 1.
#
# ## Train the seven models
#
# `vk.compare` gives every model the same training, [validation](../docs/glossary.md#validation-set) and test clips.
# The default split keeps each [group](../docs/glossary.md#group) on one side, so the test clips come from new source
# videos. The paper's split was probably random by clip; we take that one from recorded runs below.
#
# > **Predict.** Write down the seven models from best to worst. Which will take longest to train? This is the slowest
# > cell of the course.

# %%
report = vk.compare(clips, **vk.get_compare_options(globals()))
if output_dir:
    report.save(output_dir)
if left_out := report.about["left_out"]:
    figures.display_markdown("Left out, since they need several frames per clip: {names}.", names=left_out)

# %%
results = report.table.merge(report.summary(["run"])[["run", "low", "high"]])
shares = ["train_accuracy", "accuracy", "low", "high"]
columns = ["model", "split", *shares, "epochs_run", "seconds", "n_parameters", "note"]
figures.display_markdown(
    "**Your run on {title}.** Chance is {p:.1%}.", title=title, p=1 / clips.label.nunique()
)
figures.format_table(results[columns], percent=shares)

# %% [markdown]
# `accuracy` is measured on the test clips, and `low` to `high` is its 95%
# [confidence interval](../docs/glossary.md#confidence-interval). Read each `note` before the number beside it. A
# result on generated clips shows that the code runs, and is not evidence about UCF101. Read the training accuracy too:
# a model that does not fit its training clips, as the threshold GCN may not, can score at chance or below.
#
# The table has two costs, and they need not agree. A convolution has few parameters, but applies each at every pixel
# of every frame. Neither cost includes the backbone: ResNet50 has 23.5 million parameters, and every clip passes through it.
#
# ## Condition 2: was each model fully trained?
#
# A low test accuracy has several possible causes, and the *learning curves* separate them.
#
# | the curves | diagnosis | remedy |
# |---|---|---|
# | validation loss still falls at the last epoch | not converged | more epochs |
# | training accuracy far above validation accuracy | [overfitting](../docs/glossary.md#overfitting) | more data, or better features |
# | both accuracies stay low | underfitting | another input, model or learning rate |
#
# > **Predict.** Which row describes `gcn-complete`? Diagnose each model. The panel reads the finished report, and
# > trains nothing.


# %%
def show_learning_curves(run):
    row, history = results.set_index("run").loc[run], report.where(run=run).history
    text = "Accuracy: {row.train_accuracy:.0%} on training clips, **{row.accuracy:.0%}** on test clips. {row.note}"
    if history.empty:
        return figures.format_markdown(text + " This model is not trained in epochs.", row=row)
    curves = figures.plot_learning_curves(history, f"{row.model} on {title}, {row.split} split")
    return [curves, figures.format_markdown(text, row=row)]


run_options = [(f"{row.model}, {row.split} split", row.run) for row in results.itertuples()]
explore(show_learning_curves, run=w.Dropdown(options=run_options))

# %% [markdown]
# [Early stopping](../docs/glossary.md#early-stopping) restores the weights of the epoch with the lowest validation
# loss, so the table's training accuracy can be below the end of the curve. The note *under-trained* marks a C3D or LRCN
# that classifies under 85% of its training clips correctly, or whose test accuracy is near chance. To beat such a model
# shows nothing about its architecture.
#
# ## Table 2 on real video
#
# Only UCF101 can test a claim about UCF101, so the kit ships two [recorded runs](../docs/glossary.md#recorded-run). Their
# settings are ours, and not Table 1's. Each gives up something, to be possible without a GPU.
#
# - **10 classes:** 740 videos of physical exercises, and all seven models.
# - **101 classes:** all 13,320 clips, but one frame of each, which excludes the three models that read a sequence.
#
# Each has three random splits by clip, and UCF101's three *official* splits, which keep groups apart. We apply
# condition 2 to them with a strict rule. A model counts as fully trained if, in every run, it fits 85% of its training
# clips, and the validation loss had stopped falling at least ten epochs before the end. With 101 classes this also marks the
# self-loop GCN, whose validation accuracy rose by about one point in its last 100 epochs.

# %%
paper = vk.paper_table()
records = {
    "10 classes, 3 frames": vk.recorded("ucf101-ten-classes").where(model=list(paper.model)),
    "101 classes, 1 frame": vk.recorded("ucf101-one-frame").where(
        model=list(paper.model), backbone="resnet50"
    ),
}
split_names = {"random split": "paper", "official splits": ["official1", "official2", "official3"]}


def find_training_limit(runs):
    """Return why the accuracy of one model's `runs` may understate that model, or ""."""
    if runs.table.note.str.contains("reduced").any():
        n_under_trained = runs.table.note.str.contains("under-trained").sum()
        return f"reduced, {n_under_trained} run under-trained" if n_under_trained else "reduced"
    epochs_after_best = runs.history.groupby("run").val_loss.agg(lambda loss: len(loss) - 1 - loss.argmin())
    if epochs_after_best.min() < 10:
        return "not converged"
    return "underfits" if runs.table.train_accuracy.min() < 0.85 else ""


# %% [markdown]
# > **Predict.** The paper puts the self-loop GCN 19 points above the MLP. After lesson 04, what difference do you expect?


# %% tags=["slide"]
def show_table_2(data):
    runs = records[data]
    sources = {
        f"ours, {name}": runs.where(split=split).summary("model") for name, split in split_names.items()
    }
    sources = {"the paper (101 classes, 3 frames)": paper[paper.model.isin(runs.table.model)]} | sources
    limits = {model: find_training_limit(runs.where(model=model)) for model in set(runs.table.model)}
    labels = {model: f"{model}\n(ours: {limit})" for model, limit in limits.items() if limit}
    sources = {name: table.replace({"model": labels}) for name, table in sources.items()}
    return figures.plot_accuracy_bars(sources, title=f"Table 2 and our recorded UCF101 runs ({data})")


explore(show_table_2, data=w.ToggleButtons(options=list(records)))

# %% [markdown]
# Compare the *order* of the models within one colour. Ten classes are an easier task than 101, so these bars do not show
# that our C3D and LRCN are better than the paper's. Lesson 09 explains the distance between
# our two splits. C3D's bar for the official splits includes its under-trained run.
#
# ## Condition 3: is the difference larger than the sampling error?
#
# Other test clips would give other accuracies. The [bootstrap](../docs/glossary.md#bootstrap) estimates by how much. Draw
# a new test set from the existing one, with replacement, and score it. Repeat, and take the middle 95% of the scores.
# Clips of one group tend to be right or wrong together, so we draw whole groups.
#
# To compare two models, do not ask whether their intervals overlap. Both models were tested on the same easy and hard
# clips, so their errors are correlated. Score both on each bootstrap sample, and subtract: this is a **paired** comparison.

# %%
pair = records["10 classes, 3 frames"].where(model=["gcn-self-loop", "mlp"], split="paper", seed=0)
predictions = pair.predictions.merge(pair.table[["run", "model"]]).eval("is_correct = label == predicted")
n_correct = predictions.pivot_table("is_correct", "group", "model", "sum")  # (n_groups, 2)
n_tested = predictions.pivot_table("is_correct", "group", "model", "count")

rng = np.random.default_rng(0)
bootstrap_indices = [rng.integers(len(n_tested), size=len(n_tested)) for _ in range(2000)]
samples = pd.DataFrame(
    [n_correct.to_numpy()[rows].sum(0) / n_tested.to_numpy()[rows].sum(0) for rows in bootstrap_indices],
    columns=n_correct.columns,
)
differences = samples["gcn-self-loop"] - samples["mlp"]
figures.plot_histogram(
    100 * differences,
    "self-loop GCN minus MLP, in percentage points",
    interval=100 * differences.quantile([0.025, 0.975]),
    references={"no difference": 0},
    bins=np.arange(-8.5, 7),
    ylabel="bootstrap samples",
    title="Recorded UCF101, 10 classes, one random split",
)

# %%
figures.format_markdown(
    "Our 95% interval is {ours[0]:+.1f} to {ours[1]:+.1f} points. `report.gain` does the same calculation, and gives "
    "{kit.low:+.1f} to {kit.high:+.1f}.",
    ours=100 * np.quantile(differences, [0.025, 0.975]),
    kit=100 * pair.gain("gcn-self-loop", over="mlp"),
)

# %% [markdown]
# An interval that contains zero does not show that two models are equal. It shows which differences remain possible.
#
# **Your turn.** A claim says "A beats B", and the interval of A minus B is `low` to `high`. Return `"reproduced"` if the
# whole interval supports the claim, `"contradicted"` if the whole interval opposes it, and otherwise `"not reproduced"`.


# %%
def judge_interval(low, high):
    return ...


check_answer(
    judge_interval,
    ["reproduced", "contradicted", "not reproduced", "not reproduced"],
    inputs=[(0.5, 9.0), (-4.0, -0.1), (-0.5, 9.0), (-4.0, 0.1)],
    hint="The claim needs `low` above zero. Its opposite needs `high` below zero.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def judge_interval(low, high):
#     if low > 0:
#         return "reproduced"
#     return "contradicted" if high < 0 else "not reproduced"
# ```
#
# </details>
#
# ## Which comparisons hold?
#
# Now we combine the conditions. If the model with the lower accuracy was reduced or not fully trained, the claim is
# **not tested**, however large the difference. We use the random split, which is nearest to the paper's experiment.


# %%
def judge_claim(runs, winner, loser):
    if not {winner, loser} <= set(runs.table.model):
        return "not run"
    gain = 100 * runs.gain(winner, over=loser)
    verdict = "reproduced" if gain.low > 0 else "contradicted" if gain.high < 0 else "not reproduced"
    lower_model = loser if gain.gain > 0 else winner
    if limit := find_training_limit(runs.where(model=lower_model)):
        verdict = f"not tested ({lower_model} {limit})"
    return f"{gain.gain:+.1f} ({gain.low:+.1f} to {gain.high:+.1f}): {verdict}"


claims = [("gcn-self-loop", other) for other in ("mlp", "lstm", "c3d", "lrcn", "gcn-threshold")]
claims.append(("gcn-threshold", "mlp"))
reported = 100 * paper.set_index("model").accuracy

# %% tags=["slide"]
verdicts = pd.DataFrame(
    {"claim": f"{a} beats {b}", "the paper": f"{reported[a] - reported[b]:+.0f}"} for a, b in claims
)
for name, record in records.items():
    verdicts[name] = [judge_claim(record.where(split="paper"), a, b) for a, b in claims]
figures.format_table(verdicts)

# %% [markdown]
# The numbers are differences in percentage points, with 95% intervals.
#
# **Against the MLP and the LSTM,** the self-loop GCN shows no advantage. With 101 classes the interval is narrow, and far
# from the paper's 19 points. This is expected, since a GCN with only self-loops *is* an MLP (lesson 04). The gap is
# reproduced only under the `paper` preset, whose learning rate does not suit the MLP. The paper does not describe its MLP or its
# LSTM, so theirs may differ from ours.
#
# **Against C3D and LRCN,** the difference has the paper's sign. But ours are reduced and have no pretraining, so we
# have not tested the published networks.
#
# **The threshold GCN** learns slowly, and these records stopped it too early. One longer run shows how much that matters.

# %%
long_run = vk.recorded("ucf101-threshold-4000").table.iloc[0]
short_runs = records["101 classes, 1 frame"].where(split="paper", seed=0).table.set_index("model")
figures.format_markdown(
    "With 101 classes, the threshold GCN scores {short.accuracy:.0%} after {short.epochs_run:,} epochs, and "
    "**{long.accuracy:.0%}** after {long.epochs_run:,} at a higher learning rate. The paper reports {paper:.0f}%, "
    "and our MLP scores {mlp:.0%}.",
    short=short_runs.loc["gcn-threshold"],
    long=long_run,
    paper=reported["gcn-threshold"],
    mlp=short_runs.accuracy["mlp"],
)

# %% [markdown]
# A verdict from the short run would have measured our training budget, and not the graph. Even the long run's
# validation loss was still falling slowly. Lesson 06 trains that graph to convergence on fewer clips, and
# [the reproduction page](../docs/reproduction.md) gives a verdict on each of the paper's claims.
#
# ## Summary
#
# - The rows of Table 2 differ in input, pretraining and the processing of time. Only the three GCNs isolate the graph.
# - Time enters by concatenation, recurrence or convolution. The paper's GCN concatenates, as the MLP does.
# - Before you accept that a model lost, read its learning curves.
# - Compare two models by the interval of their paired difference.
#
# An accuracy does not say *which* clips are wrong. [Lesson 08](08_confusion_heatmaps.ipynb) looks at those.
#
# ## Self-check
#
# **1.** A GCN on ResNet50 features beats a C3D that was trained from random weights. What does this show about graphs?
#
# <details><summary>A. Edges between clips help</summary>
#
# **Incorrect.** The input and the pretraining differ too, and either could cause the whole difference.
#
# </details>
# <details><summary>B. Nothing, without a control</summary>
#
# **Correct.** The control is the same GCN on the same features, with no edges.
#
# </details>
# <details><summary>C. Graphs process time better than 3D convolutions</summary>
#
# **Incorrect.** These edges join clips, not frames. The GCN processes time by concatenation.
#
# </details>
#
# **2.** The paired interval of A minus B is −2 to +12 points. What can you conclude?
#
# <details><summary>A. The models are equally good</summary>
#
# **Incorrect.** An advantage of 10 points is also consistent with the data.
#
# </details>
# <details><summary>B. A is better</summary>
#
# **Incorrect.** The interval contains zero and some negative values.
#
# </details>
# <details><summary>C. This test set is too small to rank them</summary>
#
# **Correct.** It excludes a large advantage for B, and little else.
#
# </details>
#
# ## Exercises
#
# **1.** Find four concatenation weights that give both people who sit one score, and the person who stands up another.
# Then add the clip `[2, 4, 2, 2]`, of someone who stands up and sits again. Which detectors find the sitting?
#
# <details><summary>Answer</summary>
#
# `[1, 0, 0, -1]` gives 2, 2 and −2. On the new clip it gives 0, while recurrence and convolution both give 2.
# Concatenation can represent order, but a new timing needs new training examples.
#
# </details>
#
# **2.** How many parameters does the MLP's first layer have with 30 frames instead of 3? How many does the LSTM gain?
#
# <details><summary>Answer</summary>
#
# The layer grows from 6,144 × 512 + 512 = 3,146,240 parameters to 31,457,792. The LSTM gains none, because it applies
# the same weights to every frame. It takes ten times as many steps.
#
# </details>
#
# **3.** Remove the pairing from the bootstrap: shuffle one column of `samples` before you subtract. What happens to the
# interval, and why?
#
# <details><summary>Answer</summary>
#
# ```python
# unpaired = samples["gcn-self-loop"] - rng.permutation(samples["mlp"].to_numpy())
# print(100 * unpaired.quantile([0.025, 0.975]), samples.corr())
# ```
#
# It becomes wider. The variance of A − B is var(A) + var(B) − 2 cov(A, B), and shuffling removes the positive covariance.
#
# </details>
#
# **4.** The paper gives all its models the same learning rate, for a fair comparison. Give an argument against that
# rule, and propose another.
#
# <details><summary>Answer</summary>
#
# A rate that suits a full-batch GCN may be too large for a network that learns from small batches, so equal settings
# can violate condition 2. Use an equal *budget*: each model tries the same number of rates, the validation clips choose
# among them, and the test clips are scored once.
#
# </details>
#
# ## Further reading
#
# - Tran, Bourdev, Fergus, Torresani and Paluri (2015), *Learning Spatiotemporal Features with 3D Convolutional Networks*. C3D.
# - Donahue and others (2015), *Long-term Recurrent Convolutional Networks for Visual Recognition and Description*. LRCN.
# - Shchur, Mumme, Bojchevski and Günnemann (2018), *Pitfalls of Graph Neural Network Evaluation*. How splits and training
#   procedures change the ranking of graph networks.
