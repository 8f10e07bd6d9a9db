# %% [markdown] tags=["slide"]
# # 06. Which edges does the threshold keep, and are they good ones?
#
# The [threshold graph](../docs/glossary.md#threshold-graph) is the paper's main proposal: join two clips if they are closer
# than average. It scores **87%**, five points *below* the graph with no edges, and it trains for more epochs than any other
# model in the paper. **Why do these edges lower the accuracy and slow the training?**
#
# ![The paper's three edge policies on seven nodes](diagrams/edge-policies.svg)

# %% [markdown]
# We first inspect the graph, without training anything. Then we derive its effect on gradient descent. By the end you will
# be able to:
#
# - apply Equation 4, and say when it keeps about half of all pairs;
# - judge a graph by its density and its edge purity;
# - explain why a GCN on a dense graph converges slowly.
#
# ![The pipeline, with the edges stage marked](diagrams/pipeline-edges.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
split: str = "paper"  # how clips are divided into training and test
quantile = None  # share of pairs under the threshold; None uses the mean distance
preset: str = "default"  # training settings: default or paper
width: int = 64  # units in a hidden layer
epochs: int = 200  # maximum number of epochs
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from scipy.spatial.distance import pdist, squareform
from sklearn.decomposition import PCA

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable).dropna(subset="label")
title = get_dataset_info(clips).title
features = vk.extract_features(clips, n_frames, backbone).reshape(len(clips), -1)

# %% [markdown]
# ## The rule
#
# Equation 4 is the Euclidean distance between the features of two nodes. A threshold on it gives the edges:
#
# $$d_{ij} = \sqrt{\sum_k (x_{ik} - x_{jk})^2}, \qquad
# A_{ij} = \begin{cases} 1 & \text{if } i \ne j \text{ and } d_{ij} < \text{threshold} \\ 0 & \text{otherwise} \end{cases}$$
#
# The paper's threshold is the average distance in the complete graph. We read that as the mean over all pairs of different
# clips, on unscaled features.
#
# > **Your turn.** Four clips lie at the corners of a rectangle that is 3 wide and 4 high. Find the six distances. What is the
# > threshold, and how many edges are there?

# %%
corners = np.array([[0, 0], [3, 0], [0, 4], [3, 4]])
rectangle_graph = vk.build_graph(corners, "threshold")

answer = {"threshold": ..., "edge_count": ...}

check_answer(
    answer,
    {"threshold": rectangle_graph.rule["threshold"], "edge_count": rectangle_graph.n_edges},
    hint="Include the two diagonals. An edge needs a distance strictly below the threshold.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# answer = {"threshold": (3 + 3 + 4 + 4 + 5 + 5) / 6, "edge_count": 2}
# ```
#
# </details>
#
# ## How many pairs does it keep?
#
# Two numbers describe a graph:
#
# - its [density](../docs/glossary.md#density) is the share of all pairs that have an edge;
# - its [edge purity](../docs/glossary.md#edge-purity) is the share of edges that join two clips of one class. It measures
#   [homophily](../docs/glossary.md#homophily). The policy cannot see labels, but we may use them to evaluate it.
#
# We start with simulated features, whose quality we control. Each of ten classes is one point, and each clip is its class's
# point plus noise. SciPy's `pdist` lists the distance of every pair once.
#
# > **Predict.** Does "closer than the mean" always keep half of the pairs?

# %% tags=["nbval-check-output"]
simulated_labels = np.repeat(np.arange(10), 20)
noise = np.random.default_rng(0).normal(size=(200, 10))
i, j = np.triu_indices(200, 1)  # the pairs, in the order of pdist
for noise_scale in (0.01, 0.1, 0.3, 1):
    simulated_distances = pdist(np.eye(10)[simulated_labels] + noise_scale * noise)
    is_edge = simulated_distances < simulated_distances.mean()
    purity = np.mean(simulated_labels[i[is_edge]] == simulated_labels[j[is_edge]])
    print(f"noise {noise_scale:<4}  density {is_edge.mean():>4.0%}  purity {purity:>4.0%}")

# %% [markdown]
# It does not. The *median* divides the pairs in half, and the mean is close to the median when the distribution of distances
# is roughly symmetric. With very little noise, the distances form two separate peaks. The mean lies between them, and the
# rule finds exactly the pairs of one class. With more noise the peaks merge, and the rule keeps about half of all pairs.
#
# Which case are our clips in? UCF101 has 89 million pairs, so we inspect a random sample of at most 800 clips. To replace the
# mean with another threshold, set the parameter `quantile`: 0.05 keeps the closest 5% of the pairs.
#
# > **Predict.** Suppose that pairs of one class are usually closer than other pairs. Does it follow that most edges join
# > clips of one class?

# %%
sample = np.sort(np.random.default_rng(seed).permutation(len(clips))[:800])
labels, groups = clips.label.to_numpy()[sample], clips.group.to_numpy()[sample]
distance_matrix = vk.pairwise_distances(features[sample])
distances = squareform(distance_matrix, checks=False)
is_same_class = squareform(labels[:, None] == labels, checks=False)
threshold = distances.mean() if quantile is None else np.quantile(distances, quantile)

histograms = {"same class": distances[is_same_class], "different classes": distances[~is_same_class]}
figure, (left, right) = figures.create_panels(2, f"Pairs among {len(sample)} clips of {title}", height=3.2)
figures.plot_histogram(histograms, "distance", threshold=threshold, normalize=True, title="Shares", ax=left)
figures.plot_histogram(histograms, "distance", threshold=threshold, ylabel="pairs", title="Counts", ax=right)
figure

# %%
figures.display_markdown(
    "The threshold keeps {same:.0%} of the pairs of one class, and {different:.0%} of the other pairs. But those "
    "other pairs are **{share:.0%}** of all pairs.",
    same=np.mean(histograms["same class"] < threshold),
    different=np.mean(histograms["different classes"] < threshold),
    share=np.mean(~is_same_class),
)

# %% [markdown]
# ## Are the edges good?
#
# The left histogram shows whether distance is related to class. The right one shows what the GCN receives: all pairs to the
# left of the threshold. With many classes, almost every pair has two different classes.
#
# Let $p$ be the share of all pairs that have one class. Random edges have an expected purity of $p$. A graph cannot contain
# more such pairs than exist, so
#
# $$\text{purity} \le \frac{p}{\text{density}} .$$
#
# > **Your turn.** UCF101 has 101 classes of similar size, so $p$ is about 0.01. Write the highest possible purity as a
# > function. What does it give at a density of 0.5?


# %%
def compute_purity_bound(p, density):
    return ...


check_answer(
    compute_purity_bound,
    [0.02, 0.5, 1.0],
    inputs=[(0.01, 0.5), (0.1, 0.2), (0.01, 0.001)],
    hint="Use the inequality above. A share cannot exceed 1.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_purity_bound(p, density):
#     return min(1, p / density)
# ```
#
# </details>

# %% [markdown]
# The kit's `vk.graph_stats` measures a graph. Its *purity across groups* ignores the edges between
# [siblings](../docs/glossary.md#sibling), which can look alike because they share a scene. We compare your data with a
# [recorded run](../docs/glossary.md#recorded-run) on UCF101, with ResNet50 and one frame per clip. The purity of a complete graph
# is $p$.

# %% tags=["slide"]
graph = vk.build_graph(features, "threshold", quantile=quantile)
ucf101 = vk.recorded("ucf101-one-frame").where(backbone="resnet50", split="paper", seed=0)
recorded_stats = ucf101.table.set_index("model")


def format_stats(stats):
    table = pd.DataFrame(stats).T[["density", "purity", "purity_across_groups"]].astype(float)
    return figures.format_table(table.rename(columns=lambda name: name.replace("_", " ")), True, index=True)


format_stats(
    {
        f"{title}, {len(clips):,} clips: threshold": vk.graph_stats(graph, clips.label, clips.group),
        "Recorded UCF101, 13,320 clips: threshold": recorded_stats.loc["gcn-threshold"],
        "Recorded UCF101, 13,320 clips: complete": recorded_stats.loc["gcn-complete"],
    }
)

# %% [markdown]
# On UCF101 the rule keeps about half of all pairs, and the purity is close to its bound. So the edges are poor mainly because
# there are too many. **With many classes, a graph with high purity must be sparse.**
#
# ## Move the threshold
#
# The panel applies one threshold to two sets of clips. The histogram covers the whole sample. The drawing covers only a few
# clips from at most five classes, and fewer classes usually give a higher purity. The table has a row for each set. In the
# drawing, coloured edges join clips of one class, and grey edges join different classes.
#
# > **Predict.** Is there a threshold at which the purity is high *and* almost every clip has an edge?

# %% tags=["slide"]
drawn = figures.sample_row_indices(labels, n_classes=5, per_class=8, seed=seed)


def draw_threshold(density):
    threshold = np.quantile(distances, density)
    sample_graph = vk.Graph(squareform(distances < threshold))
    sample_name, drawn_name = f"histogram: {len(sample)} clips", f"drawing: {len(drawn)} of those clips"
    figure, (left, right) = figures.create_panels(2, title, height=3.4)
    figures.plot_histogram(
        distances, "distance", threshold=threshold, ylabel="pairs", title=sample_name, ax=left
    )
    figures.plot_graph(sample_graph.subgraph(drawn), labels[drawn], drawn_name, ax=right)
    stats = {
        sample_name: vk.graph_stats(sample_graph, labels, groups),
        drawn_name: vk.graph_stats(sample_graph.subgraph(drawn), labels[drawn], groups[drawn]),
    }
    text = "{count:.0f} of the {total} clips in the histogram have no edge."
    summary = figures.format_markdown(text, count=stats[sample_name].isolated, total=len(sample))
    return [figure, format_stats(stats), summary]


densities = {f"{value:.1%}": value for value in (0.001, 0.003, 0.01, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.75)}
explore(draw_threshold, density=w.SelectionSlider(options=densities, value=0.05, description="pairs kept"))

# %% [markdown]
# A low threshold usually raises the purity, but it has two limits. Some clips lose all their edges, so the graph does nothing
# for them. And the closest pairs are often siblings, so compare the two purity columns.
#
# The next panel moves the threshold on real video. Each position is a recorded GCN, trained for at most 200 epochs on all
# 13,320 clips of UCF101, with one frame per clip and the paper's split. The last position is the mean distance.

# %%
record = vk.recorded("ucf101-thresholds")
no_edges = {"accuracy with no edges": record.where(model="gcn-self-loop").table.accuracy.item()}
sweep = record.where(model="gcn-threshold").table.sort_values("density")
sweep.index = [f"{100 * density:.2g}%" for density in sweep.density]
sweep_curves = sweep[["accuracy", "purity", "purity_across_groups"]]
sweep_curves = sweep_curves.rename(columns=lambda name: name.replace("_", " "))


def draw_recorded_threshold(density):
    style = {"title": "Recorded UCF101, 13,320 clips", "references": no_edges, "percent": True}
    figure = figures.plot_lines(sweep_curves, "pairs kept", selected_x=density, **style)
    text = (
        "The graph has {run.edges:,.0f} edges with a purity of {run.purity:.1%}, and {run.isolated:,.0f} "
        "clips have no edge. The test accuracy is **{run.accuracy:.1%}**."
    )
    return [figure, figures.format_markdown(text, run=sweep.loc[density])]


density_slider = w.SelectionSlider(options=list(sweep.index), description="pairs kept")
explore(draw_recorded_threshold, density=density_slider)

# %% [markdown]
# Fewer edges give a higher accuracy, until it equals that with no edges. The run at the mean distance had not converged.
#
# ## Train on it
#
# We train all three policies, for at most `epochs` epochs. The recorded runs here use all 13,320 clips, 256 hidden units, the paper's split and at most
# 200 epochs. In your run, the default preset gives the threshold graph a higher learning rate than the other two.
#
# > **Predict.** On UCF101 the threshold graph is hardly purer than the complete graph. Will it also score at chance?

# %%
models = ["gcn-self-loop", "gcn-threshold", "gcn-complete"]
options = {"n_frames": n_frames, "backbone": backbone, "preset": preset, "width": width, "epochs": epochs}
report = vk.compare(clips, models, [split], seed=seed, quantile=quantile, **options)
if output_dir:
    report.save(output_dir)

summaries = {
    f"this run: {title}": report.summary("model"),
    "recorded UCF101": ucf101.where(model=models).summary("model"),
}
figures.plot_accuracy_bars(summaries, title="The three edge policies after a short training")

# %% [markdown]
# The recorded threshold GCN is far above chance. In a complete graph all clips have the same neighbours. Here each clip has a
# different half of the data as neighbours, so the aggregates still differ slightly. But this score is not final, because the
# training had not converged. The next section shows why.
#
# ## Why training is slow
#
# ### Step 1: a dense graph shrinks most directions
#
# Lesson 04 showed that aggregation multiplies each component of the features by an eigenvalue $\mu$ of $S$. For a symmetric
# matrix, the squared eigenvalues and the squared entries have the same sum. If each of the $N$ nodes has degree $D$, self-loop
# included, then $S$ has $ND$ entries equal to $1/D$, so
#
# $$\sum_k \mu_k^2 = \sum_{i,j} S_{ij}^2 = \frac{N}{D} .$$
#
# With no edges the sum is $N$, and every $\mu$ is 1. With half of all pairs the sum is only 2, and the constant signal already
# contributes 1. So only a few other eigenvalues can be large, and the rest are close to 0. Real degrees are unequal, so we also
# measure the effect.
#
# We aggregate twice, as our GCN does, and centre the result $H$. Its *singular values* $s_1 \ge s_2 \ge \dots$ measure how much
# the training clips vary along each principal direction. For speed, we first reduce the features to at most 64 principal
# components.

# %%
parts = vk.make_split(clips, split, seed)
y, classes = pd.factorize(clips.label, sort=True)
Y = np.eye(len(classes))[y[parts.train]]  # one row for each training clip, with a 1 at its class
X = PCA(min(64, len(parts.train) // 2), random_state=seed).fit_transform(features)
S = vk.normalize(graph)

inputs = {"self-loop": X.astype(float), "threshold": (S @ (S @ X)).astype(float)}
inputs = {name: H - H[parts.train].mean(axis=0) for name, H in inputs.items()}
singular_values = {name: np.linalg.svdvals(H[parts.train]) for name, H in inputs.items()}
relative_values = {name: pd.Series(s / s[0], range(1, len(s) + 1)) for name, s in singular_values.items()}
figures.plot_lines(
    relative_values, "direction k", "sₖ / s₁ (log scale)", log_y=True, title=f"Singular values: {title}"
)

# %% [markdown]
# ### Step 2: gradient descent learns small directions slowly
#
# Take a model that we can solve exactly: one linear layer, with the loss $\frac12 \lVert HW - Y \rVert^2$, where $Y$ holds the
# one-hot labels. Gradient descent with the learning rate $\eta$ starts at $W = 0$ and repeats
#
# $$W \leftarrow W - \eta \, H^\top (HW - Y) .$$
#
# The best weights $W^*$ have a zero gradient, so $H^\top Y = H^\top H W^*$. Substitute this, and the error $E = W - W^*$ follows
#
# $$E \leftarrow (I - \eta \, H^\top H) \, E .$$
#
# The eigenvectors of $H^\top H$ are the principal directions, and its eigenvalues are $s_k^2$. So **each update multiplies the
# error along direction $k$ by $1 - \eta s_k^2$**.
#
# ### Step 3: the largest direction limits the learning rate
#
# A larger $\eta$ would help the small directions. But if $\eta > 2 / s_1^2$, the factor of the first direction is below −1, and
# training diverges. With the safe choice $\eta = 1 / s_1^2$, the share of direction $k$ that is learned after $t$ updates is
#
# $$1 - \big(1 - (s_k / s_1)^2\big)^t .$$
#
# This reaches about 63% at $t = (s_1 / s_k)^2$. **A direction that is 100 times smaller needs 10,000 times as many updates.** The
# largest such ratio is the *condition number* of the problem. The formula gives us the weights after any number of updates
# without training. We first check it against 50 real updates.


# %%
def compute_weights(H, update_count):
    U, s, Vt = np.linalg.svd(H, full_matrices=False)
    learned_share = 1 - (1 - (s / s[0]) ** 2) ** update_count
    return Vt.T * (learned_share / np.maximum(s, 1e-12)) @ U.T @ Y  # with a share of 1, this is W*


train_H = inputs["threshold"][parts.train]
W = np.zeros((train_H.shape[1], len(classes)))
for _ in range(50):
    W -= train_H.T @ (train_H @ W - Y) / singular_values["threshold"][0] ** 2
print("the formula equals gradient descent:", np.allclose(W, compute_weights(train_H, 50)))

# %% [markdown]
# > **Predict.** After a billion updates, does the threshold graph reach the accuracy of the self-loop policy?


# %% tags=["slide"]
def compute_accuracy(H, update_count):
    scores = H[parts.test] @ compute_weights(H[parts.train], update_count)
    return np.mean(scores.argmax(axis=1) == y[parts.test])


update_counts = np.logspace(0, 9, 28).round()
accuracies = {name: {t: compute_accuracy(H, t) for t in update_counts} for name, H in inputs.items()}
plot_options = {"log_x": True, "percent": True, "references": {"chance": 1 / len(classes)}}
figures.plot_lines(
    accuracies, "updates (log scale)", "test accuracy", title=f"A linear model: {title}", **plot_options
)

# %% [markdown]
# The figure separates two effects. A curve that rises later shows slow convergence, which more training repairs. A curve that
# ends lower shows an error that remains after convergence: $W$ combines features, so it cannot in general undo an average
# over clips.
#
# ### Step 4: test the prediction on a real GCN
#
# A GCN is not linear, and Adam scales its updates, so the formula is only a guide. It still predicts that **on the threshold
# graph, accuracy keeps rising long after the self-loop GCN has stopped improving**. One recorded run has the paper's full limit of 4,000
# epochs, at a higher learning rate.

# %%
long_run = vk.recorded("ucf101-threshold-4000").where(model="gcn-threshold")
recorded_runs = {
    "self-loop, rate 0.001": ucf101.where(model="gcn-self-loop"),
    "threshold, rate 0.001": ucf101.where(model="gcn-threshold"),
    "threshold, rate 0.01": long_run,
}
curves = {name: run.history.set_index("epoch").val_accuracy for name, run in recorded_runs.items()}
figures.plot_lines(
    curves, "epoch (log scale)", "validation accuracy", log_x=True, percent=True, title="Recorded UCF101"
)

# %%
figures.display_markdown(
    "On the test clips, the threshold GCN scores {short.accuracy:.0%} after {short.epochs_run:,} epochs, and "
    "**{long.accuracy:.0%}** in the run of {long.epochs_run:,} epochs. The self-loop GCN scores "
    "**{control.accuracy:.0%}** after {control.epochs_run:,} epochs.",
    short=recorded_stats.loc["gcn-threshold"],
    long=long_run.table.iloc[0],
    control=recorded_stats.loc["gcn-self-loop"],
)

# %% [markdown]
# The prediction holds. It also agrees with the paper, whose threshold GCN is the last to stop, at epoch 3,213. But would
# more training close the gap? This record has 5,050 of the clips, which lets every model train until early stopping. Each variant
# makes one change to the threshold GCN.

# %%
variants = vk.recorded("ucf101-threshold-variants").summary("model")
figures.plot_bars(variants, xlabel="test accuracy", title="Recorded UCF101, 5,050 clips, after convergence")

# %% [markdown]
# The gap remains. Only the root weight of lesson 05 closes it, by bypassing the graph. So we do not reproduce the paper's 87%, five
# points below its self-loop GCN. We do not refute it either: we have one frame per clip, and we assumed the network and the optimiser.

# %% [markdown] tags=["slide-continue"]
# ## What you learned
#
# | policy | differences between clips are | so the GCN |
# |---|---|---|
# | self-loop | kept | is an MLP |
# | threshold, with half of all pairs | made very small in most directions | converges slowly, and stays below the MLP |
# | complete | removed | predicts one class |
#
# - The mean threshold keeps about half of all pairs if the distances are roughly symmetric. On UCF101 it keeps about half.
# - Purity is at most $p$ divided by the density. With many classes, a pure graph must be sparse.

# %% [markdown]
# [Lesson 07](07_gcn_vs_baselines.ipynb) compares the three policies with the paper's other models, and lesson 10 uses a sparse
# graph.
#
# ## Self-check
#
# **1.** A data set has 100 classes of equal size, and a graph has half of all pairs. What is its highest possible purity?
#
# <details><summary>A. About 2%</summary>
#
# **Correct.** About 1% of the pairs have one class, and $0.01 / 0.5 = 0.02$.
#
# </details>
# <details><summary>B. About 50%</summary>
#
# **Incorrect.** That is the density. There are not enough pairs of one class to fill half of the edges.
#
# </details>
# <details><summary>C. 100%, if the features are good enough</summary>
#
# **Incorrect.** Better features can lower the density, but at this density the bound holds for any features.
#
# </details>

# %% [markdown]
# **2.** In the linear model, you multiply all aggregated features by 100, and again use $\eta = 1 / s_1^2$. What changes?
#
# <details><summary>A. Training needs 10,000 times fewer updates</summary>
#
# **Incorrect.** The largest singular value also grows, so the learning rate falls by the same factor.
#
# </details>
# <details><summary>B. Training diverges</summary>
#
# **Incorrect.** It diverges only if $\eta > 2 / s_1^2$.
#
# </details>
# <details><summary>C. The predictions are the same after every update</summary>
#
# **Correct.** Convergence depends on the ratios $s_k / s_1$, and they do not change.
#
# </details>
#
# ## Exercises
#
# **1.** Add a fifth clip to the rectangle, at $(100, 0)$. What happens to the edges among the first four?
#
# <details><summary>Answer</summary>
#
# Four distances of nearly 100 raise the mean from 4 to about 42, so the four corners become a complete graph. Try
# `vk.build_graph(np.vstack([corners, [100, 0]]), "threshold")`. An outlier can push the density far above one half.
#
# </details>

# %% [markdown]
# **2.** You need a purity of at least 80% on UCF101, where $p = 0.01$. At most how many neighbours can the average clip have?
#
# <details><summary>Answer</summary>
#
# The density is at most $0.01 / 0.8 = 1.25\%$, or about 166 of the other 13,319 clips. That assumes that the graph finds every
# pair of one class.
#
# </details>

# %% [markdown]
# **3.** [Whitening](../docs/glossary.md#whitening) can make all singular values equal. How many updates does the linear model need
# then? Does its final accuracy change?
#
# <details><summary>Answer</summary>
#
# One update, because every $s_k / s_1$ is 1. The final predictions are the same, because $W$ can absorb any invertible linear
# map of the features. Whitening removes the slow convergence, and not the loss from averaging.
#
# ```python
# _, s, Vt = np.linalg.svd(train_H, full_matrices=False)
# compute_accuracy(inputs["threshold"] @ Vt.T / s, 1)
# ```
#
# </details>

# %% [markdown]
# **4.** You try ten values of `quantile`, and report the test accuracy of the graph with the highest purity. What is wrong?
#
# <details><summary>Answer</summary>
#
# Our purity uses the test labels, so the test set helped to choose the model. Choose the threshold by validation accuracy.
# Purity alone also misleads: a graph with one correct edge has a purity of 100%.
#
# </details>
#
# ## Further reading
#
# - Goh (2017), "Why Momentum Really Works", Distill: gradient descent one eigenvector at a time, and the condition number.
# - Zhu, Yan, Zhao, Heimann, Akoglu and Koutra (2020), "Beyond Homophily in Graph Neural Networks: Current Limitations and
#   Effective Designs": layers for graphs with low edge purity.
