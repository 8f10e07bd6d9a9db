# %% [markdown] tags=["slide"]
# # 05. What happens when everyone is a neighbour?
#
# If you do not know which clips are related, you might join all of them. That is the
# [complete graph](../docs/glossary.md#complete-graph). The paper includes it as a simple baseline, and reports **65%** on
# UCF101. **Can a GCN on a complete graph reach that score?**
#
# ![The paper's three edge policies on seven nodes](diagrams/edge-policies.svg)

# %% [markdown]
# We can calculate the result of this experiment before we run it, and it is not 65%. So we will check the calculation,
# and then ask what would have to differ for the published number to be possible. By the end you will be able to:
#
# - prove that a GCN on a complete graph gives every clip the same prediction;
# - recognise this collapse in the features and in a confusion matrix;
# - turn a disagreement with a paper into hypotheses, and say what testing them can prove.
#
# ![The pipeline, with the edges stage marked](diagrams/pipeline-edges.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
split: str = "paper"  # how clips are divided into training and test
preset: str = "default"  # training settings: default or paper
width: int = 64  # units in a hidden layer
epochs: int = 100  # maximum number of epochs
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## Add edges, and watch the nodes
#
# We take a sample that is small enough to draw. We subtract the mean of each feature, and rotate the features so that the
# directions of largest variance come first. These directions are the *principal components*. The figure shows the first
# two, and keeps them fixed, so that all movement comes from the graph.

# %%
sample = clips.iloc[figures.sample_row_indices(clips.label, n_classes=4, per_class=10, seed=seed)]
features = vk.extract_features(sample, n_frames, backbone).reshape(len(sample), -1)
X = PCA().fit_transform(features)
N = len(X)

# %% [markdown]
# Next we sort all pairs of nodes, either closest first or in a random order, and join the first part of that list. Joining
# 0% is the self-loop policy of lesson 04, and joining 100% is the complete policy. Then we
# [aggregate](../docs/glossary.md#aggregation) with the [normalised adjacency matrix](../docs/glossary.md#normalised-adjacency)
# $S$.
#
# To measure how distinct the nodes still are, we compute their **spread**: the root-mean-square distance from their mean, in
# all dimensions, as a fraction of its value before aggregation.

# %%
pairs = np.column_stack(np.triu_indices(N, 1))
pair_orders = {
    "closest first": pairs[np.argsort(vk.pairwise_distances(X)[*pairs.T])],
    "random": np.random.default_rng(seed).permutation(pairs),
}


def aggregate_features(percent, order, steps):
    edges = pair_orders[order][: round(len(pairs) * percent / 100)]
    A = np.zeros((N, N))
    A[*edges.T] = 1
    return np.linalg.matrix_power(vk.normalize(A + A.T), steps) @ X


def compute_spread(H):
    return np.linalg.norm(H - H.mean(axis=0)) / np.linalg.norm(X)


# %% [markdown]
# > **Predict.** You join more and more pairs, and aggregate once. Which order reduces the spread faster? How much spread
# > is left after the last edge?


# %% tags=["slide"]
def draw_aggregation(percent, order, steps):
    H = aggregate_features(percent, order, steps)
    spreads = pd.Series({p: compute_spread(aggregate_features(p, order, steps)) for p in range(101)})
    figure, (left, right) = figures.create_panels(
        2, f"{N} clips of {title}, with {percent}% of the pairs joined"
    )
    limit = 1.15 * np.abs(X[:, :2]).max()
    figures.plot_embedding(H, sample.label, limits=(-limit, limit), ax=left)
    figures.plot_lines(spreads, "pairs joined (%)", "spread", selected_x=percent, percent=True, ax=right)
    return [
        figure,
        figures.format_markdown("**{spread:.0%}** of the spread is left.", spread=spreads[percent]),
    ]


explore(
    draw_aggregation,
    percent=w.IntSlider(30, min=0, max=100, description="pairs joined (%)"),
    order=w.Dropdown(options=list(pair_orders)),
    steps=w.IntSlider(1, min=1, max=4),
)

# %% [markdown]
# Edges between close pairs first merge similar clips into clusters. That helps a classifier only if each cluster has one
# class. Random edges merge unrelated clips from the start, and more steps have a similar effect to more edges. But every
# setting ends in the same way: at 100% the nodes are **one point**. This is
# [over-smoothing](../docs/glossary.md#over-smoothing), completed in a single step.
#
# ## The proof
#
# > **Your turn.** Four nodes form a complete graph, and hold the values 1, 2, 6 and 11. Add the self-loops, find the
# > degrees, and compute the four values after one step of aggregation.

# %%
aggregated = [..., ..., ..., ...]

check_answer(
    aggregated,
    vk.normalize(1 - np.eye(4)) @ [1, 2, 6, 11],
    hint="Every degree is 4, so every entry of S is 1/4.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# aggregated = [5, 5, 5, 5]
# ```
#
# </details>

# %% [markdown] tags=["slide"]
# In a complete graph, $A + I$ is a matrix of ones, and each of the $N$ nodes has degree $N$. So
#
# $$S_{ij} = \frac{1}{\sqrt{N \cdot N}} = \frac1N \qquad\text{and}\qquad (SH)_i = \frac1N \sum_j H_j .$$
#
# **The last expression does not depend on $i$.** Every node receives the mean of all rows.

# %% [markdown]
# A clip's own features are part of that mean, but they are an equal part of every other clip's result.
#
# > **Predict.** The *rank* of a matrix is its number of linearly independent rows. What is the rank of $S$, and what is
# > the spectrum of the Laplacian $I - S$?

# %% tags=["nbval-check-output"]
complete_S = vk.normalize(1 - np.eye(5))
print(complete_S.round(2))
print("rank:", np.linalg.matrix_rank(complete_S))
print("spectrum:", np.abs(np.linalg.eigvalsh(np.eye(5) - complete_S)).round(2))

# %% [markdown]
# In the terms of lesson 04, this filter keeps the constant signal, at $\lambda = 0$, and removes the other $N - 1$
# components, at $\lambda = 1$.
#
# Training cannot undo this. A [GCN](../docs/glossary.md#gcn) does not learn which edges matter, because $S$ is fixed. The
# weights, the bias and the activation act on each row in the same way, so equal rows stay equal in every later layer.
# Therefore:
#
# 1. All clips get the same probabilities, and so the same predicted class.
# 2. The accuracy is that class's share of the test clips.
# 3. No choice of weights can score more than the share of the largest class.
#
# > **Your turn.** Write that upper bound as a function of the test clips' labels.


# %%
def compute_accuracy_bound(labels):
    return ...


check_answer(
    compute_accuracy_bound,
    [0.5, 0.75],
    inputs=[(pd.Series(["run", "wave", "run", "jump"]),), (pd.Series(["run", "wave", "wave", "wave"]),)],
    hint="`labels.value_counts()` counts the clips of each class.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_accuracy_bound(labels):
#     return labels.value_counts().max() / len(labels)
# ```
#
# </details>
#
# ## Test the proof
#
# We train on all clips of your data set, with the self-loop GCN as the [control](../docs/glossary.md#control). Beside it is a
# [recorded run](../docs/glossary.md#recorded-run) on all of UCF101, with ResNet50, one frame per clip and the paper's split.
#
# > **Predict.** A [confusion matrix](../docs/glossary.md#confusion-matrix) has a row for each true class and a column for each
# > predicted class. White means all clips of the row, and black means none. A good model has a white diagonal. What will this
# > model have?

# %%
options = {"n_frames": n_frames, "backbone": backbone, "preset": preset, "width": width, "epochs": epochs}
baselines = vk.compare(clips, ["gcn-self-loop", "gcn-complete"], [split], seed=seed, **options)
ucf101 = vk.recorded("ucf101-one-frame").where(backbone="resnet50", split="paper", seed=0)
complete_runs = {
    f"This run: {title}": baselines.where(model="gcn-complete"),
    "Recorded UCF101": ucf101.where(model="gcn-complete"),
}

# %% tags=["slide-continue"]
figure, axes = figures.create_panels(2, "A GCN on the complete graph", height=4)
for ax, (name, run) in zip(axes, complete_runs.items(), strict=True):
    figures.plot_confusion(run.confusion(), name, ax=ax)
figure

# %%
for name, run in complete_runs.items():
    figures.display_markdown(
        "{name}. All {count:,} test clips are classified as *{predicted}*. The accuracy is **{accuracy:.1%}**, "
        "and the upper bound is {bound:.1%}.",
        name=name,
        count=len(run.predictions),
        predicted=run.predictions.predicted.unique().tolist(),
        accuracy=run.table.accuracy.item(),
        bound=run.predictions.label.value_counts(normalize=True).max(),
    )

# %% [markdown]
# A single white column means that the prediction does not depend on the input. In lesson 04, better training settings
# repaired a low score. Here they cannot: the proof holds for every width, depth, optimiser, backbone and number of frames.
# **Equation 3 on an unweighted complete graph cannot score 65% on UCF101.**
#
# The next panel adds edges to the real data, as the first panel did to our sample. Each position is a recorded run on UCF101
# of at most 100 epochs, whose edges ignore the features: none, random pairs, or all pairs.
#
# > **Predict.** Each clip has 13,319 possible neighbours. Do a few random ones already reduce the accuracy?

# %%
edge_runs = vk.recorded("ucf101-random-edges")
edge_table = edge_runs.table.sort_values("edges")
edge_table = edge_table.assign(neighbours=[f"{2 * count / 13_320:,.0f}" for count in edge_table.edges])


def draw_recorded_edges(neighbours):
    run = edge_runs.where(run=edge_table.set_index("neighbours").run[neighbours])
    figure, (left, right) = figures.create_panels(2, "Recorded UCF101")
    axis_labels = {"xlabel": "mean number of neighbours", "ylabel": "test accuracy"}
    figures.plot_curves(edge_table, "neighbours", selected_x=neighbours, ax=left, **axis_labels)
    figures.plot_confusion(
        run.confusion(), f"accuracy {run.table.accuracy.item():.1%}", ax=right, colorbar=True
    )
    return figure


neighbour_counts = list(edge_table.neighbours)
explore(
    draw_recorded_edges, neighbours=w.SelectionSlider(options=neighbour_counts, value=neighbour_counts[2])
)

# %% [markdown]
# They do. (The positions are evenly spaced, and not to scale.) A random neighbour almost never has the clip's class, so it
# adds only noise to the aggregate, and the clip's own weight falls. Some signal remains: two layers also
# send part of a clip's own features to its neighbours and back.
#
# ## What could make 65% possible?
#
# The proof does not show that the published number is false. It shows that the authors' program differs from our reading of
# their text. It also says where to look: it assumes that all rows of $S$ are equal, and that the layer uses only the
# aggregate. Each of the three changes below removes one of these assumptions. Each has its own name, because none is known to be the paper's method.
#
# | name | the change | evidence in the paper |
# |---|---|---|
# | `gcn-complete-weighted` | Every pair has the weight $e^{-(d / \bar d)^2}$, where $d$ is its distance and $\bar d$ the mean distance. | Section 3 allows weighted edges. It gives no formula, and does not say that this experiment used them. |
# | `gcn-positive-cosine` | The weight is the cube of the [cosine similarity](../docs/glossary.md#cosine-similarity) of the centred features. Pairs with a negative similarity lose their edge. | The same, but this graph is no longer complete. |
# | `gcn-complete-root` | The layer is $\sigma(SHW + HW_{\text{root}})$. The *root weight* gives a node's own features a path that skips the aggregation. | None: the paper calls its GCN "vanilla". |
#
# > **Predict.** Under each set of weights, how different are the rows of $S$?

# %%
graph_options = {
    "complete": {},
    "complete-weighted": {"weighted": True, "metric": "euclidean"},
    "positive-cosine": {"weighted": True, "metric": "centred"},
}
figure, axes = figures.create_panels(3, f"S for {N} clips of {title}", height=3.6)
for ax, (name, weighting) in zip(axes, graph_options.items(), strict=True):
    S = vk.normalize(vk.build_graph(features, "complete", **weighting))
    scale = {"limits": (0, 4 / N), "colorbar_label": "entry of S" if ax is axes[-1] else None}
    figures.plot_adjacency(S, sample.label, f"{name}\nspread {compute_spread(S @ X):.0%}", ax=ax, **scale)
    ax.label_outer()
figure

# %% [markdown]
# Each title gives the spread that is left after one step. When most distances are close to their mean, the first formula
# gives nearly equal weights, and little spread is left. The second formula concentrates the weight on a few similar clips.
#
# We now train all three, and subtract the control's accuracy from each. This lets us compare data sets of different
# difficulty. The paper's complete graph is 27 points below its own control (65% against 92%).
#
# > **Predict.** Which change will be closest to the control?

# %%
hypotheses = ["gcn-complete-weighted", "gcn-positive-cosine", "gcn-complete-root"]
report = vk.Report.concat([baselines, vk.compare(clips, hypotheses, [split], seed=seed, **options)])
if output_dir:
    report.save(output_dir)


def plot_gains(report, heading):
    models = [model for model in ["gcn-complete", *hypotheses] if model in set(report.table.model)]
    gains = [100 * report.gain(model, over="gcn-self-loop") for model in models]
    gains = pd.DataFrame(gains).round(1).assign(model=models)
    references = {"the paper's complete graph": 65 - 92}
    axis_label = "accuracy minus the control's, in points"
    return figures.plot_bars(
        gains, "gain", references=references, percent=False, xlabel=axis_label, title=heading
    )


plot_gains(report, f"This run: {title}, at most {epochs} epochs")

# %% [markdown]
# A bar at zero equals the control. A nearly uniform graph trains slowly, for a reason that lesson 06 derives. The default preset
# therefore gives `gcn-complete-weighted` a higher learning rate, and its bar can still change if you raise `epochs`.
#
# The second chart shows those of the models that were recorded on real video: 740 clips from ten classes of UCF101, with three
# frames per clip.

# %%
ten_classes = vk.recorded("ucf101-ten-classes").where(split="paper")
plot_gains(ten_classes, "Recorded: ten classes of UCF101")

# %% [markdown]
# On real video, cosine weights avoid the collapse. They come much closer to the control than the paper's complete graph does, so
# they do not reproduce its result either. Each change also has a continuous
# setting, such as the sharpness of the weights, that leads from the complete graph to no graph. Some value in between would
# probably give 65%. Finding it would prove nothing: **a number that we tuned to match is no evidence of what the authors
# did**. Only their code could decide that.

# %% [markdown] tags=["slide"]
# ## What you learned
#
# - On a complete graph every entry of $S$ is $1/N$, so one layer replaces every node with the mean of all nodes.
# - No weights can separate equal rows. The GCN predicts one class, and scores at most the share of the largest class.
# - The paper's 65% needs more than Equation 3 on unweighted edges. Edge weights or a root weight would avoid the collapse, but we
#   do not know what the authors used.

# %% [markdown]
# [Lesson 06](06_threshold_policy.ipynb) studies the policy that selects some pairs and not others.
#
# ## Self-check
#
# **1.** A GCN on an unweighted complete graph scores at chance. Which change can raise its score substantially?
#
# <details><summary>A. A better backbone</summary>
#
# **Incorrect.** The proof holds for any features: all nodes receive their mean.
#
# </details>
# <details><summary>B. More layers and more epochs</summary>
#
# **Incorrect.** Equal rows stay equal in every layer, for any weights.
#
# </details>
# <details><summary>C. A root weight</summary>
#
# **Correct.** The term $HW_{\text{root}}$ differs between nodes, so the rows are no longer equal.
#
# </details>

# %% [markdown]
# **2.** You adjust the edge weights until the test accuracy is 65%. What have you shown?
#
# <details><summary>A. That the authors used those weights</summary>
#
# **Incorrect.** Many different changes could be tuned to the same number.
#
# </details>
# <details><summary>B. That a weighted graph can score 65%</summary>
#
# **Correct.** It shows that the score is possible, and not how the authors obtained it.
#
# </details>
# <details><summary>C. That the proof is wrong</summary>
#
# **Incorrect.** The proof is about unweighted edges.
#
# </details>
#
# ## Exercises
#
# **1.** All clips must get the same probabilities. Which probabilities minimise the cross-entropy loss? What is that loss for
# 101 classes of equal size?
#
# <details><summary>Answer</summary>
#
# The classes' shares of the training clips. With $C$ equal classes each gets $1/C$, and the loss is $\ln C$: 4.62 for 101.
# Compare `ucf101.where(model="gcn-complete").history.loss`. In any classifier, a loss that stays at $\ln C$ suggests that the
# output ignores the input.
#
# </details>

# %% [markdown]
# **2.** Suppose that the authors omitted the self-loops, so that each node averages all the *other* nodes. Does the proof
# still hold?
#
# <details><summary>Answer</summary>
#
# No. If $m$ is the mean row, row $i$ of $SH$ is $(N m - H_i) / (N - 1)$, which depends on $i$. But on UCF101 each layer
# divides the differences between nodes by 13,319, so the weights would have to become very large to use them.
#
# </details>

# %% [markdown]
# **3.** Give every edge the same weight $\varepsilon$, and keep the self-loops at weight 1. For which $\varepsilon$ is the
# aggregate half the node's own row and half the mean row?
#
# <details><summary>Answer</summary>
#
# Every degree is $1 - \varepsilon + N\varepsilon$. The node's own row has the weight $1 - \varepsilon$ and the mean row
# $N\varepsilon$, both divided by that degree. They are equal at $\varepsilon = 1/(N + 1)$. So weak edges act like a root weight.
#
# </details>

# %% [markdown]
# **4.** Join all pairs *within each class*, and no others. What is the rank of $S$? Why would a perfect score on this graph
# mean nothing?
#
# <details><summary>Answer</summary>
#
# The rank is the number of classes. Each class collapses to its own mean, so a test clip becomes identical to the training
# clips of its class. But drawing those edges needs the test labels, which is
# [data leakage](../docs/glossary.md#data-leakage).
#
# </details>
#
# ## Further reading
#
# - Li, Han and Wu (2018), "Deeper Insights into Graph Convolutional Networks for Semi-Supervised Learning": aggregation as
#   smoothing, and its limit.
# - Oono and Suzuki (2020), "Graph Neural Networks Exponentially Lose Expressive Power for Node Classification": over-smoothing
#   with the weights and the ReLU included.
