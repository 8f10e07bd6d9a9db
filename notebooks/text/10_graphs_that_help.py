# %% [markdown] tags=["slide"]
# # 10. When does a graph beat no graph?
#
# In the paper, both graphs with edges lose to the graph without. The edges are computed from the features, and the
# classifier already has the features. **What can an edge add?**
#
# It adds the positions of the *unlabelled* clips. A sparse graph and **personalised PageRank** can use them, and that
# matters most when labels are few.

# %% [markdown]
# Learning from labelled and unlabelled examples together is called
# [semi-supervised learning](../docs/glossary.md#semi-supervised-learning). You will be able to derive personalised
# PageRank, apply it to labels or to features, and measure what the edges contribute against the correct
# [control](../docs/glossary.md#control).
#
# ![The pipeline, with the edge stage marked](diagrams/pipeline-edges.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
sampling: str = "stride"  # how the frames are chosen
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
nodes: str = "concat"  # how a clip's frames become nodes
labels_per_class = 2  # labels kept per class; None keeps all
k = 10  # neighbours of each node in a knn graph
metric = "whitened"  # the distance between nodes
mutual = False  # keep a knn edge only if both ends choose it
weighted = True  # weight edges by similarity
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.datasets import make_moons

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.models.propagation import diffuse_signal
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## Two labels and a sparse graph
#
# We invent 120 points in two curved classes, and label one point of each. Each point selects its $k = 6$ nearest points,
# and two points are joined if either selected the other. This is a
# [k-nearest-neighbour (kNN) graph](../docs/glossary.md#k-nearest-neighbour-graph). It has at most $kN$ edges for $N$
# nodes, so it stays sparse as the data grows.

# %%
points, point_classes = make_moons(120, shuffle=False, noise=0.06, random_state=0)
labeled_indices = [35, 95]
distances = vk.pairwise_distances(points)
rank = distances.argsort(axis=1).argsort(axis=1)  # 0 is the point itself, 1 its nearest neighbour
is_selected = (rank >= 1) & (rank <= 6)
A = is_selected | is_selected.T

nearest_label = distances[:, labeled_indices].argmin(axis=1)
heading = f"Invented points, by their nearest label: {np.mean(nearest_label == point_classes):.0%} correct"
figures.plot_graph(A, nearest_label, heading, points, highlight=labeled_indices)

# %% [markdown]
# The colours show a classifier that ignores the edges, and copies the nearer label. It is wrong at the inner end of each
# curve. But a path of short edges leads there from the correct label, through unlabelled points. We need a rule that
# follows such paths.
#
# ## Personalised PageRank
#
# Let $y$ be a vector with 1 at a labelled node and 0 elsewhere, and let $S$ be the
# [normalised adjacency matrix](../docs/glossary.md#normalised-adjacency) of lesson 03. Multiplying by $S$ passes values
# along the edges. After many multiplications, however, a connected graph no longer shows where the values started:
# this is [over-smoothing](../docs/glossary.md#over-smoothing). The remedy is to add back some of $y$ at every step:
#
# $$f \leftarrow \alpha \, S f + (1 - \alpha) \, y, \qquad 0 \le \alpha < 1.$$

# %% [markdown] tags=["slide"]
# ![Personalised PageRank spreads from one labelled node](diagrams/personalized-pagerank.svg)

# %% [markdown]
# The name comes from web search. A random walker follows a random edge with probability $\alpha$, and otherwise
# *restarts*. PageRank is the share of time that it spends at each node, if it restarts anywhere. In
# [personalised PageRank](../docs/glossary.md#personalised-pagerank) it restarts only at chosen nodes, here the labelled
# ones. (The walk divides each edge by one node's degree. $S$ divides by the square roots of both, which rescales the
# scores by node.)
#
# **Your turn.** Write one step.


# %%
def apply_pagerank_step(S, f, y, alpha):
    return ...


check_answer(
    apply_pagerank_step,
    [[0.6, 0.4], [0.45, 0.25]],
    inputs=[
        (np.full((2, 2), 0.5), np.array([1.0, 0]), np.array([1.0, 0]), 0.8),
        (np.full((2, 2), 0.5), np.array([0.2, 0.8]), np.array([0.4, 0]), 0.5),
    ],
    hint="`S @ f` is the matrix product. The restart term uses `y`, and not `f`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def apply_pagerank_step(S, f, y, alpha):
#     return alpha * S @ f + (1 - alpha) * y
# ```
#
# </details>
#
# ### What does it converge to?
#
# Start from $f_0 = y$, and substitute each step into the next:
#
# $$f_t = \alpha^t S^t y + (1 - \alpha) \sum_{i=0}^{t-1} \alpha^i S^i y.$$
#
# $S$ is symmetric and its eigenvalues lie between −1 and 1, so multiplying by $S$ never lengthens a vector. The first
# term therefore shrinks at least as fast as $\alpha^t$, and the sum converges like a geometric series:
#
# $$f = (1 - \alpha) \sum_{i=0}^{\infty} \alpha^i S^i y = (1 - \alpha) \, (I - \alpha S)^{-1} y.$$
#
# $S^i y$ is what arrives along walks of $i$ edges, and it has weight $\alpha^i$. Every distance contributes, and near
# nodes contribute most. Nothing is learned: $\alpha$ alone sets the range.
#
# **Your turn.** Compute the limit directly, by solving a linear system.


# %%
def solve_pagerank(S, y, alpha):
    return ...


check_answer(
    solve_pagerank,
    lambda S, y, alpha: diffuse_signal(S, y, alpha, n_steps=500),  # the kit's iteration
    inputs=[(vk.normalize(A), np.eye(120)[35], 0.9), (vk.normalize(A), points, 0.5)],
    hint="`np.linalg.solve(M, b)` returns the inverse of M times b, and `np.eye(len(S))` is the identity.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def solve_pagerank(S, y, alpha):
#     return (1 - alpha) * np.linalg.solve(np.eye(len(S)) - alpha * S, y)
# ```
#
# </details>
#
# The kit iterates instead, 20 times by default, because a step costs only one operation for each edge and column.
#
# ### Spread the labels
#
# Give $y$ one column for each class. After the iteration, each node takes the class with the highest score. This is
# [label spreading](../docs/glossary.md#label-propagation).
#
# > **Predict.** Will it correct the inner ends of the curves? What happens when $k$ is very small, or very large?

# %% tags=["nbval-check-output"]
y = np.zeros((len(points), 2))
y[labeled_indices, [0, 1]] = 1
f = diffuse_signal(vk.normalize(A), y, alpha=0.9)
print(f"label spreading: {np.mean(f.argmax(axis=1) == point_classes):.0%} correct")


# %%
def show_spreading(n_neighbours, alpha):
    graph = vk.build_graph(points, "knn", k=n_neighbours, metric="euclidean", weighted=False)
    scores = diffuse_signal(vk.normalize(graph), y, alpha)
    predicted = pd.Series(scores.argmax(axis=1)).where(scores.any(axis=1))  # missing where no label arrives
    purity = vk.graph_stats(graph, point_classes).purity
    heading = f"Label spreading: {np.mean(predicted == point_classes):.0%} correct; edge purity {purity:.0%}"
    names = predicted.map({0: "0", 1: "1"})
    return figures.plot_graph(graph, names, heading, points, highlight=labeled_indices)


explore(
    show_spreading,
    n_neighbours=w.SelectionSlider(options=[1, 2, 3, 6, 10, 20, 40], value=6, description="k"),
    alpha=w.SelectionSlider(options=[0.0, 0.1, 0.5, 0.9, 0.99], value=0.9),
)

# %% [markdown]
# With a small $k$ the graph falls into pieces, and no label reaches most of them. With a large $k$, edges join the two
# classes, so the [edge purity](../docs/glossary.md#edge-purity) falls and wrong labels spread. A useful graph must be both
# pure and connected. At the upper end of the slider, the graph is nearly as dense as the paper's threshold graph.
#
# ## From points to clips: the correct control
#
# The iteration accepts any matrix in place of $y$. With the features, it replaces each clip by a weighted mean of its
# neighbourhood, in which the noise of single clips partly cancels. The kit's `propagate` model has four steps.
#
# 1. [Whiten](../docs/glossary.md#whitening) the features of all clips: reduce the few directions that dominate distances.
# 2. **Apply personalised PageRank to the features, on a kNN graph.**
# 3. Fit a logistic regression to the labelled clips.
# 4. *Self-train*: move each class's weights towards the unlabelled clips that are predicted to be in it.
#
# The natural baseline is `probe`, a [logistic regression](../docs/glossary.md#linear-probe) with no graph. But it is
# **not a control for the edges**, because steps 1 and 4 also use the unlabelled clips, and need no graph. The control is
# `propagate-no-edges`: the same model with step 2 removed. We add a second control, in which the same graph is assigned
# to random clips.
#
# With few labels, it matters which clips have them, so we average three random splits by group.
#
# > **Predict.** Put the four models in order.

# %%
rows = {name: name for name in ["probe", "propagate-no-edges", "propagate"]}
rows["propagate-shuffled"] = vk.ModelSpec("propagate", "shuffled")
options = {"n_frames": n_frames, "sampling": sampling, "backbone": backbone, "nodes": nodes}
options |= {"k": k, "metric": metric, "mutual": mutual, "weighted": weighted}
report = vk.Report.concat(
    vk.compare(clips, rows, ["groups"], seed=seed + i, labels_per_class=labels_per_class, **options)
    for i in range(3)
)
if output_dir:
    report.save(output_dir)
heading = f"Your run on {title}; labels per class: {labels_per_class or 'all'}"
figures.plot_bars(report.summary("model"), xlabel="test accuracy", title=heading)

# %%
graph_row = report.where(model="propagate").table.iloc[0]
figures.format_markdown(
    "The edges change the accuracy by **{g.gain:+.1f}** points (95% interval: {g.low:+.1f} to {g.high:+.1f}). Their purity "
    "is {row.purity:.0%}, and {row.purity_across_groups:.0%} among the edges that join different groups.",
    g=100 * report.gain("propagate", over="propagate-no-edges"),
    row=graph_row,
)

# %% [markdown]
# The second purity is the one to watch. An edge between siblings is pure, but in a split by group it never joins a
# labelled clip to a test clip. If the edges between groups follow the background and not the action, smoothing cannot
# help. A small data set also gives a wide interval, so we turn to UCF101.
#
# ## How much do the edges add on UCF101?
#
# These [recorded runs](../docs/glossary.md#recorded-run) use all 13,320 clips of UCF101,
# the ResNet50 features of one frame per clip, and the official splits.
# The gain of `propagate` over `probe` has two parts, and only one belongs to the graph.
#
# > **Predict.** Which part is larger with one label per class? What happens to each as labels are added?

# %%
official = ["official1", "official2", "official3"]
few_labels = vk.recorded("ucf101-few-labels")
records = {
    f"{n:.0f}": few_labels.where(labels_per_class=n) for n in sorted(set(few_labels.table.labels_per_class))
}
records["all"] = vk.recorded("ucf101-all-labels").where(split=official)


def compute_gains(comparisons):
    """Return the paired gain in points for each label count and each named (model, control)."""
    return pd.DataFrame(
        {"labels": f"labels per class: {n}", "name": name, **100 * runs.gain(model, over=control)}
        for n, runs in records.items()
        for name, (model, control) in comparisons.items()
    )


# %% tags=["slide"]
parts = {
    "the edges": ("propagate", "propagate-no-edges"),
    "whitening and self-training": ("propagate-no-edges", "probe"),
}
gains = compute_gains(parts)
style = {"by": "labels", "hue": "name", "percent": False, "xlabel": "gain in percentage points"}
figures.plot_bars(
    gains.round(1), "gain", title="Recorded UCF101: two parts of the gain over the probe", **style
)

# %% tags=["slide-continue"]
one_label = records["1"].table.groupby("model").accuracy.mean()
edge_gain = gains[gains.name == "the edges"].gain
figures.format_markdown(
    "With one label per class, `probe` scores {a[probe]:.1%}, the control {a[propagate-no-edges]:.1%} and `propagate` "
    "{a[propagate]:.1%}. The edges add **{one:+.1f}** points there, and **{full:+.1f}** with all labels.",
    a=one_label,
    one=edge_gain.iloc[0],
    full=edge_gain.iloc[-1],
)

# %% [markdown]
# A comparison with `probe` alone would credit the graph with both parts. With many labels, the classifier can learn
# directly most of what the neighbours would tell it. The paper trains with about 80 labels per class, where a graph has
# little to add.
#
# A control shows what the edges contribute to one model. It does not show that this model is the best choice. Two simple
# methods use no graph: *soft k-means* moves each class's centre towards the unlabelled clips near it, and a *vote by group*
# gives all test clips of one source video the probe's most frequent prediction for them.

# %%
figures.format_markdown(
    "With one label per class, over ten choices of the labels, `propagate` minus soft k-means is **{a.gain:+.1f}** points "
    "({a.low:+.1f} to {a.high:+.1f}). With all labels, `propagate` minus the vote is **{b.gain:+.1f}** ({b.low:+.1f} to {b.high:+.1f}).",
    a=100
    * vk.recorded("ucf101-ablation")
    .where(whitening=0.5, rounds=[3, None])
    .gain("propagate", over="soft-kmeans"),
    b=100 * records["all"].gain("propagate", over="probe-vote-by-group"),
)

# %% [markdown]
# So the graph's advantage over the best alternative is smaller than its gain over the control. With many labels and known
# groups, the vote is better.
#
# Now vary the graph itself.
#
# > **Predict.** As $k$ grows, the purity falls. Is the purest graph the most useful one?

# %%
neighbours = vk.recorded("ucf101-neighbours")
sweep = neighbours.where(model="propagate").summary(["labels_per_class", "k"])
purities = neighbours.where(model="propagate").table.groupby("k").purity.mean()


# %%
def show_recorded_sweep(n_neighbours, n_labels):
    runs = neighbours.where(labels_per_class=n_labels, k=[n_neighbours, None])
    references = {"no edges": runs.where(model="propagate-no-edges").table.accuracy.mean()}
    curve = sweep[sweep.labels_per_class == n_labels].assign(name="propagate")
    style = {
        "log_x": True,
        "ylabel": "test accuracy",
        "title": f"Recorded UCF101; labels per class: {n_labels}",
    }
    figure = figures.plot_curves(
        curve, "k", hue="name", references=references, selected_x=n_neighbours, **style
    )
    text = "At k = {k}, the purity is {p:.0%}, and the edges add **{g.gain:+.1f}** points ({g.low:+.1f} to {g.high:+.1f})."
    gain = 100 * runs.gain("propagate", over="propagate-no-edges")
    return [figure, figures.format_markdown(text, k=n_neighbours, p=purities[n_neighbours], g=gain)]


# %%
explore(
    show_recorded_sweep,
    n_neighbours=w.SelectionSlider(options=sorted(map(int, set(sweep.k))), value=10, description="k"),
    n_labels=w.SelectionSlider(
        options=sorted(map(int, set(sweep.labels_per_class))), description="labels per class"
    ),
)

# %% [markdown]
# The purest graph is not the best: at $k = 1$ most edges join siblings, and few paths lead anywhere else. At large $k$,
# wrong edges reduce the gain. (With five or more labels per class, `propagate` has validation clips, and may use them to
# keep only its strongest edges.)
#
# Do not choose $k$ at the top of this curve and report that
# score: these are test clips, and the best of several tries is too optimistic. Choose settings on validation clips.
#
# ## Which clips must be in the graph?
#
# `propagate` sees the features of the test clips, though never their labels. This is the
# [transductive](../docs/glossary.md#transductive) setting, and it is not leakage. But UCF101's test clips come in groups,
# and edges let siblings combine their evidence. Two recorded variants remove that advantage.
#
# - **No edges between siblings.** Test clips still have edges to other test clips.
# - **One test clip at a time.** The graph contains only the training side, labelled or not, and each test clip is attached
#   alone. This is the [inductive](../docs/glossary.md#inductive) setting.

# %%
variants = {
    "all edges": ("propagate", "propagate-no-edges"),
    "no edges between siblings": ("propagate-across-groups", "propagate-no-edges"),
    "one test clip at a time": ("propagate-one-at-a-time", "propagate-no-edges"),
}
heading = "Recorded UCF101: gain over propagate-no-edges"
figures.plot_bars(compute_gains(variants).round(1), "gain", title=heading, **style)

# %% [markdown]
# Read the bar that matches your task: the first to label an archive that you already have, the second if that archive has
# one clip from each video, and the third to classify clips as they arrive. (The third also hides the test clips from
# whitening and self-training, so it differs from the control in more than its edges.) Where an interval is not above zero, there is no
# evidence that the graph is worth building. So from five labels per class on, the gain comes from joining siblings.
#
# ## Summary
#
# - Edges add the positions of the unlabelled clips, so they help most when labels are few.
# - Personalised PageRank sums walks of every length $i$, with weight $\alpha^i$. Its restart term prevents over-smoothing.
# - A useful graph is pure, and also connects different groups.
# - To measure what edges add, remove the edges and nothing else.
#
# [Lesson 11](11_your_own_videos.ipynb) applies this to your own videos. Lesson 12 puts personalised PageRank inside a
# network, and lesson 13 asks which clips to label.
#
# ## Self-check
#
# **1.** What does personalised PageRank return on a graph with no edges?
#
# <details><summary>A. Zero</summary>
#
# **Incorrect.** $S$ includes the self-loops, so it is the identity.
#
# </details>
# <details><summary>B. Its input</summary>
#
# **Correct.** With $S = I$, a step gives $\alpha y + (1 - \alpha) y = y$. That is why the control changes nothing else.
#
# </details>
# <details><summary>C. The mean of all nodes</summary>
#
# **Incorrect.** Values move only along edges.
#
# </details>
#
# **2.** A method with a graph and self-training beats logistic regression by 12 points. How much do the edges add?
#
# <details><summary>A. 12 points</summary>
#
# **Incorrect.** Self-training may account for any part of that.
#
# </details>
# <details><summary>B. At most 12 points</summary>
#
# **Incorrect.** Self-training alone could lower the accuracy, and then the edges add more.
#
# </details>
# <details><summary>C. These two numbers cannot tell us</summary>
#
# **Correct.** Run the same method with no edges.
#
# </details>
#
# ## Exercises
#
# **1.** The term for walks of $i$ edges has weight $(1 - \alpha) \alpha^i$. Show that the weights sum to 1. What is the mean
# length of a walk for $\alpha = 0.9$? Compare it with a two-layer GCN.
#
# <details><summary>Answer</summary>
#
# They form a geometric distribution, with sum $(1 - \alpha) / (1 - \alpha) = 1$ and mean $\alpha / (1 - \alpha) = 9$. A
# two-layer GCN sees no node more than two edges away.
#
# </details>
#
# **2.** Every group has five clips, and siblings are always nearer to each other than to any other clip. We split by group,
# and set $k = 4$. What is the purity? How well does label spreading work? Can `propagate` still gain?
#
# <details><summary>Answer</summary>
#
# The purity is 100%, and each group is a separate component. No label reaches a test clip, so label spreading has no
# answer. `propagate` averages each clip with its siblings, which can help. That gain disappears when edges between siblings
# are removed.
#
# </details>
#
# **3.** Add one wrong edge to the invented points, from the first labelled point to the inner end of the other curve. The
# purity hardly changes. Does the accuracy?
#
# <details><summary>Answer</summary>
#
# ```python
# bridged = A.copy()
# bridged[35, 60] = bridged[60, 35] = True
# print(np.mean(diffuse_signal(vk.normalize(bridged), y, 0.9).argmax(axis=1) == point_classes))
# ```
#
# One edge in about 400 costs more than ten points. Paths carry a wrong label as far as a correct one. Purity counts the
# wrong edges, but not where they are.
#
# </details>
#
# ## Further reading
#
# - Zhou, Bousquet, Lal, Weston and Schölkopf (2004), *Learning with Local and Global Consistency*. Label spreading, with
#   this derivation.
# - Page, Brin, Motwani and Winograd (1999), *The PageRank Citation Ranking: Bringing Order to the Web*. The random walk, and
#   its personalised form.
# - Huang, He, Singh, Lim and Benson (2021), *Combining Label Propagation and Simple Models Out-performs Graph Neural
#   Networks*.
