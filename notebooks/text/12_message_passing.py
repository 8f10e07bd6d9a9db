# %% [markdown] tags=["slide"]
# # 12. Message passing: which layers work on a bad graph?
#
# On the complete graph, the paper's GCN gives every clip the same prediction (lesson 05). On the threshold graph it
# learns slowly (lesson 06). **Is that the fault of the graph, or of the layer?** We compare four well-known layers.
#
# ![The pipeline, with the model stage marked](diagrams/pipeline-model.svg)

# %% [markdown]
# After this lesson you can:
#
# - write GCN, GraphSAGE, GAT and APPNP as cases of one function;
# - predict the effect of homophily and depth on a graph network;
# - tell from a layer's formula whether it still works when the edges carry no information.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
epochs: int = 80  # maximum number of training epochs
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.decomposition import PCA

import vgcnkit as vk
from vgcnkit import figures, layers
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)

# %% [markdown] tags=["slide"]
# ## Message, aggregate, update
#
# Most graph layers follow one pattern, called [message passing](../docs/glossary.md#message-passing).
#
# ![Node i receives one message for each edge, aggregates them, and updates its features](diagrams/message-passing.svg)
#
# $$m_i = \operatorname{aggregate}_{j \in \mathcal{N}(i)} \operatorname{message}(h_i, h_j), \qquad
# h_i' = \operatorname{update}(h_i, m_i)$$

# %% [markdown]
# Here $h_i$ is the feature vector of node $i$, and $\mathcal{N}(i)$ is its
# [neighbourhood](../docs/glossary.md#neighbourhood), which in this lesson includes $i$. Neighbours have no order, and
# their number varies. The [aggregation](../docs/glossary.md#aggregation) must therefore accept any number of
# messages and ignore their order, as a sum, a mean and a maximum do.
#
# The code uses an *edge list* instead of a matrix: edge $e$ sends a message from node `sources[e]` to node `targets[e]`.
# An undirected edge appears twice, once in each direction.


# %%
def list_edges(A):
    targets, sources = np.nonzero(A + np.eye(len(A)))  # the identity adds the self-loops
    return sources, targets


def aggregate_sum(messages, targets):
    totals = np.zeros((targets.max() + 1, messages.shape[1]))
    np.add.at(totals, targets, messages)  # totals[targets[e]] += messages[e], for each edge e
    return totals


def aggregate_mean(messages, targets):
    return aggregate_sum(messages, targets) / np.bincount(targets)[:, None]


def pass_messages(h, edges, message, aggregate, update):
    sources, targets = edges
    messages = message(h[targets], h[sources])  # one row for each edge
    aggregated = aggregate(messages, targets)  # one row for each node
    return update(h, aggregated)


# %% [markdown]
# **Your turn.** Write the third common aggregation: the maximum of each column, over the messages that a node receives.


# %%
def aggregate_max(messages, targets):
    return ...


check_answer(
    aggregate_max,
    [[[3.0, 2.0], [-4.0, -1.0]]],
    inputs=[(np.array([[1.0, 2.0], [-4.0, -1.0], [3.0, 0.0]]), np.array([0, 1, 0]))],
    hint="Node `i` receives `messages[targets == i]`. Messages can be negative.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def aggregate_max(messages, targets):
#     return np.array([messages[targets == i].max(axis=0) for i in range(targets.max() + 1)])
# ```
#
# </details>

# %% [markdown]
# ## Four layers from one function
#
# We omit the bias and the activation $\sigma$, as they do not involve the graph. $W$ is a learned matrix,
# and $d_i$ is the [degree](../docs/glossary.md#degree) of node $i$, with its self-loop. The symbols $\beta$, $\alpha$ and $z$ are defined below.
#
# | layer | message from $j$ to $i$ | aggregate | update |
# |---|---|---|---|
# | GCN | $h_j W / \sqrt{d_i d_j}$ | sum | $m_i$ |
# | GraphSAGE | $h_j$ | mean | $[h_i, m_i]\,W$, scaled to length 1 |
# | GAT | $\beta_{ij}\, h_j W$ | sum | $m_i$ |
# | APPNP, repeated | $h_j / \sqrt{d_i d_j}$ | sum | $\alpha\, m_i + (1 - \alpha)\, z_i$ |
#
# The [GCN](../docs/glossary.md#gcn) treats a node's own features as one message among $d_i$.
# [GraphSAGE](../docs/glossary.md#graphsage) concatenates them with the aggregate, so they get their own rows of $W$.
# These rows are called the *root weight*. The table shows Spektral's version, with the mean as the aggregation.


# %%
def compute_gcn_weights(edges):
    sources, targets = edges
    degrees = np.bincount(targets)
    return 1 / np.sqrt(degrees[targets] * degrees[sources])[:, None]


def apply_gcn(h, edges, W):
    weights = compute_gcn_weights(edges)
    return pass_messages(
        h @ W,
        edges,
        message=lambda z_i, z_j: weights * z_j,
        aggregate=aggregate_sum,
        update=lambda z_i, m: m,
    )


# %%
def apply_sage(h, edges, W):
    output = pass_messages(
        h,
        edges,
        message=lambda h_i, h_j: h_j,
        aggregate=aggregate_mean,
        update=lambda h_i, m: np.hstack([h_i, m]) @ W,
    )
    return output / np.linalg.norm(output, axis=1, keepdims=True)


# %% [markdown]
# The graph attention network, [GAT](../docs/glossary.md#gat), *learns* the edge weights. With $z = hW$ and two learned
# vectors $u$ and $v$, each edge gets a score. A softmax over the edges of node $i$ turns the scores into
# [attention](../docs/glossary.md#attention) weights that sum to 1:
#
# $$\beta_{ij} = \operatorname{softmax}_{j \in \mathcal{N}(i)} \operatorname{LeakyReLU}(z_i \cdot u + z_j \cdot v)$$
#
# [APPNP](../docs/glossary.md#appnp) computes $z = hW$ once. It then repeats a step that has no learned weights and
# adds $z$ back each time. This is the [personalised PageRank](../docs/glossary.md#personalised-pagerank) of lesson 10.
# As there, our $\alpha$ is the weight of the neighbours. Spektral and the APPNP paper use that letter for our $1 - \alpha$.


# %%
def compute_attention(z_i, z_j, targets, u, v):
    scores = (z_i @ u + z_j @ v)[:, None]
    exponentials = np.exp(np.maximum(scores, 0.2 * scores))  # exp(LeakyReLU(scores))
    return exponentials / aggregate_sum(exponentials, targets)[targets]


def apply_gat(h, edges, W, u, v):
    sources, targets = edges
    return pass_messages(
        h @ W,
        edges,
        message=lambda z_i, z_j: compute_attention(z_i, z_j, targets, u, v) * z_j,
        aggregate=aggregate_sum,
        update=lambda z_i, m: m,
    )


# %%
def apply_appnp(h, edges, W, alpha=0.7, step_count=3):
    weights, z = compute_gcn_weights(edges), h @ W
    h = z
    for _ in range(step_count):
        h = pass_messages(
            h,
            edges,
            message=lambda h_i, h_j: weights * h_j,
            aggregate=aggregate_sum,
            update=lambda h_i, m: alpha * m + (1 - alpha) * z,
        )
    return h


# %% [markdown]
# Are these really the library's layers? We create each layer in Spektral, copy its random initial weights, and compare
# the two outputs on a random graph of 12 nodes with four features each.

# %% tags=["nbval-check-output"]
layers.keras.utils.set_random_seed(seed)
rng = np.random.default_rng(seed)
small_x = rng.normal(size=(12, 4))
small_graph = vk.build_graph(small_x, "random", n_edges=20, seed=seed)
small_A = small_graph.to_dense()

numpy_layers = {"gcn": apply_gcn, "sage": apply_sage, "gat": apply_gat, "appnp": apply_appnp}
initial_weights = {}
for name, apply_layer in numpy_layers.items():
    layer = layers.make_layer(name, channels=4, activation=None)
    matrix = layers.preprocess_graph(layer, small_graph)
    expected = layer([layers.convert_to_tensor(small_x), layers.convert_to_tensor(matrix)])
    initial_weights[name] = [array.numpy().squeeze() for array in layer.weights if array.name != "bias"]
    output = apply_layer(small_x, list_edges(small_A), *initial_weights[name])
    print(f"{name:>5} equals Spektral's {type(layer).__name__}:", np.allclose(output, expected, atol=1e-5))

# %% [markdown]
# ## Permutation equivariance
#
# Node numbers are arbitrary, so they should not affect a prediction. Let $P$ be a matrix that reorders rows. A layer $f$
# is [permutation equivariant](../docs/glossary.md#permutation-equivariance) if reordering its input only reorders its output:
#
# $$f(PX,\; PAP^\top) = P\, f(X, A)$$
#
# Message passing has this property, because all nodes use the same three functions and the aggregation ignores order.
#
# > **Predict.** Does the equation still hold if we reorder the features and leave the edges as they were?

# %% tags=["nbval-check-output"]
order = np.roll(np.arange(12), 5)
for name, apply_layer in numpy_layers.items():
    expected = apply_layer(small_x, list_edges(small_A), *initial_weights[name])[order]
    both = apply_layer(small_x[order], list_edges(small_A[order][:, order]), *initial_weights[name])
    features_only = apply_layer(small_x[order], list_edges(small_A), *initial_weights[name])
    print(
        f"{name:>5}  features and edges reordered: {np.allclose(both, expected)},",
        f"features only: {np.allclose(features_only, expected)}",
    )

# %% [markdown]
# It does not. Moving only the features gives each feature vector other neighbours, which is a different graph.
#
# ## Homophily and depth
#
# When does aggregation help? One important factor is [homophily](../docs/glossary.md#homophily): the share of edges
# that join two nodes of one class. Earlier lessons reported it as [edge purity](../docs/glossary.md#edge-purity).
#
# **Your turn.** Compute it from an adjacency matrix with a zero diagonal.


# %%
def compute_homophily(A, labels):
    sources, targets = np.nonzero(A)
    return ...


check_answer(
    compute_homophily,
    lambda A, labels: vk.graph_stats(vk.Graph(A), labels).purity,
    inputs=[(small_A, np.arange(12) % 2), (1 - np.eye(4), np.array([0, 0, 0, 1]))],
    hint="Compare `labels[sources]` with `labels[targets]`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_homophily(A, labels):
#     sources, targets = np.nonzero(A)
#     return np.mean(labels[sources] == labels[targets])
# ```
#
# </details>

# %% [markdown]
# To control the homophily we need synthetic data. A *stochastic block model* draws each edge with a probability that
# depends only on the classes of its two nodes. Ours has three classes of 100 nodes, about ten neighbours per node, and two
# noisy features. We set $W = I$, so that only the aggregation acts. Each node is then assigned to the nearest class
# mean, estimated from one fifth of the nodes.

# %%
node_labels = np.repeat(np.arange(3), 100)
angles = 2 * np.pi * node_labels / 3
points = np.c_[np.cos(angles), np.sin(angles)] + np.random.default_rng(seed).normal(size=(300, 2))
is_labelled = np.arange(300) % 5 == 0


def sample_block_model(homophily):
    is_same_class = node_labels[:, None] == node_labels
    probabilities = 10 * np.where(is_same_class, homophily / 99, (1 - homophily) / 200)
    upper = np.triu(np.random.default_rng(seed).random((300, 300)) < probabilities, 1)
    return list_edges(upper + upper.T)


def score_nearest_mean(h):
    means = aggregate_mean(h[is_labelled], node_labels[is_labelled])
    predictions = np.linalg.norm(h[:, None] - means, axis=2).argmin(axis=1)
    return np.mean((predictions == node_labels)[~is_labelled])


# %% [markdown]
# > **Predict.** At which homophily is one GCN layer least accurate: 0, 0.3 or 0.5?

# %%
sweep = pd.DataFrame({"homophily": np.linspace(0, 1, 13)})
sweep["accuracy"] = [
    score_nearest_mean(apply_gcn(points, sample_block_model(value), np.eye(2))) for value in sweep.homophily
]
baselines = {"no edges": score_nearest_mean(points), "chance": 1 / 3}
figures.plot_curves(sweep, "homophily", references=baselines, title="One GCN layer, synthetic graphs")

# %% [markdown]
# The minimum is near 0.3, not at 0. Take $C$ equally large classes whose means sum to zero, and homophily $\eta$. A node's
# neighbour has the same class mean $\mu$ with probability $\eta$. The other class means average $-\mu/(C - 1)$. So the
# neighbour's expected features are $\mu$ times the factor $(C\eta - 1)/(C - 1)$. At $\eta = 1/C$ this factor is zero:
# every class has the same mixture of neighbours. (The self-loop moves the minimum a little lower.) Below that, the factor is
# negative, and the neighbours are informative again. This case is called [heterophily](../docs/glossary.md#heterophily).
#
# Each further layer reduces the noise, but multiplies the class means by the factor again. In a connected graph, repeated
# GCN steps converge to rows that differ only by the scale $\sqrt{d_i}$. This is
# [over-smoothing](../docs/glossary.md#over-smoothing). In the panel, find the best depth for a homophily of 0.7. Then try
# 0.3 and 1. Why does the accuracy not fall at 1?

# %%
depths = [0, 1, 2, 4, 8, 16, 32]


def draw_smoothing(homophily, depth):
    edges, smoothed = sample_block_model(homophily), [points]
    for _ in range(max(depths)):
        smoothed.append(apply_gcn(smoothed[-1], edges, np.eye(2)))
    accuracies = pd.DataFrame(index=depths)
    accuracies["GCN"] = [score_nearest_mean(smoothed[count]) for count in depths]
    accuracies["APPNP"] = [
        score_nearest_mean(apply_appnp(points, edges, np.eye(2), 0.7, count)) for count in depths
    ]

    figure, (left, right) = figures.create_panels(2, f"Synthetic graph, homophily {homophily:.1f}")
    title = f"Nodes at GCN depth {depth}"
    figures.plot_embedding(smoothed[depth], node_labels, title, limits=(-2.5, 2.5), legend=False, ax=left)
    options = {"references": baselines, "selected_x": depth, "log_x": True, "percent": True}
    return figures.plot_lines(accuracies, "depth (steps)", "accuracy", ax=right, **options)


explore(
    draw_smoothing,
    homophily=w.FloatSlider(0.7, min=0, max=1, step=0.1),
    depth=w.SelectionSlider(options=depths, value=2),
)

# %% [markdown]
# APPNP does not over-smooth, because each step adds the node's own $z_i$ back. At homophily 1 the GCN stays accurate too:
# no edge joins two classes, so each class converges to its own limit.
#
# The next panel is a [recorded run](../docs/glossary.md#recorded-run) on the real features of all 13,320 UCF101 clips. Its edges
# are still generated from the labels, so it is no result on UCF101.

# %%
recorded_depths = vk.recorded("lesson-12-homophily").table


def draw_recorded_smoothing(homophily):
    runs = recorded_depths[recorded_depths.homophily == homophily]
    title = f"Recorded: UCF101 features, generated edges, homophily {homophily}"
    return figures.plot_curves(runs, "depth", hue="model", log_x=True, title=title)


explore(draw_recorded_smoothing, homophily=w.SelectionSlider(options=sorted(set(recorded_depths.homophily))))

# %% [markdown]
# With 101 classes, a GCN needs a homophily of about 0.2 to gain; the threshold graph has 0.02. Depth 2 beats depth 1,
# because walks return to their start, and the neighbours' noise is averaged again.
#
# ## The paper's graphs
#
# The [complete graph](../docs/glossary.md#complete-graph) is the worst case of both effects. Its homophily is about $1/C$,
# and one GCN step already reaches the limit.
#
# > **Predict.** All nodes now have the same neighbourhood. Look at the table of layers: in which of them can two nodes
# > still have different outputs?

# %% tags=["slide"]
figure, axes = figures.create_panels(
    4, "Untrained layers on a complete graph: the first two outputs of 300 nodes", height=2.8
)
complete_edges = list_edges(1 - np.eye(300))
wide_points = np.c_[points, np.random.default_rng(seed + 1).normal(size=(300, 2))]  # four features
for ax, (name, apply_layer) in zip(axes, numpy_layers.items(), strict=True):
    output = apply_layer(wide_points, complete_edges, *initial_weights[name])
    figures.plot_embedding(output.round(9), node_labels, name, legend=False, xlabel="", ylabel="", ax=ax)
    ax.set(xticks=[], yticks=[])
figure

# %% [markdown] tags=["slide-continue"]
# GCN maps all nodes to one point, and GAT maps them to one curve. GraphSAGE and APPNP keep the nodes apart,
# because a node's own features bypass the aggregation.

# %% [markdown]
# The formulas explain each plot. Let $\bar h$ be the mean of all nodes.
#
# - **GCN** returns $\bar h W$ for every node.
# - **GraphSAGE** computes $[h_i, \bar h]\,W$. The second part is a constant, so it acts as a bias in a dense layer.
# - **GAT** uses node $i$ only through the single number $z_i \cdot u$. Each attention head (we use one) reduces a node to one number.
# - **APPNP** returns $\alpha \bar z + (1 - \alpha) z_i$: the node's own features, scaled and shifted.
#
# Now we train the layers on clips. To keep this short, we use at most 120 clips and 16 principal components, with two
# layers of width 16. The split is the paper's, which [leaks](../docs/glossary.md#data-leakage) (lesson 09), so compare
# the bars only with each other. Each layer's [control](../docs/glossary.md#control) is the same layer with self-loops only.

# %%
sample = clips.iloc[figures.sample_row_indices(clips.label, n_classes=6, per_class=20, seed=seed)]
features = vk.make_nodes(vk.extract_features(sample, n_frames, backbone)).x
x = PCA(min(16, len(sample) - 1), whiten=True, random_state=seed).fit_transform(features)
split = vk.make_split(sample, "paper", seed)
graphs = {policy: vk.build_graph(features, policy) for policy in ["self-loop", "threshold", "complete"]}

settings = {"width": 16, "epochs": epochs, "learning_rate": 0.03, "dropout": 0.0, "standardize": False}
results = {
    (name, policy): vk.train("gcn", x, sample.label, split, graph=graph, layer=name, seed=seed, **settings)
    for name in numpy_layers
    for policy, graph in graphs.items()
}
inputs = {"backbone": backbone, "n_frames": n_frames}
report = vk.Report.concat(
    vk.Report.of(result, sample, model=name, **inputs) for (name, _), result in results.items()
)
if output_dir:
    report.save(output_dir)


# %% [markdown]
# The first chart is this run. The second is a recorded run of this lesson, with float32 ResNet50 features, on 120 real clips of
# six UCF101 classes.


# %%
def plot_layer_accuracies(report, title):
    chance = {"chance": 1 / report.predictions.label.nunique()}
    summary = report.summary(["model", "policy"])
    return figures.plot_bars(summary, hue="policy", references=chance, xlabel="test accuracy", title=title)


plot_layer_accuracies(report, f"This run: reduced models on {len(sample)} clips of {report.about['title']}")

# %%
plot_layer_accuracies(vk.recorded("lesson-12-ucf101"), "Recorded: reduced models on real UCF101 clips")

# %% [markdown]
# Compare each layer's three bars. GraphSAGE and APPNP can use a node's own features on any graph. GCN and GAT see them only as one
# message among many. On the complete graph, GCN must therefore predict one class for all clips. On the
# [threshold graph](../docs/glossary.md#threshold-graph) the neighbourhoods differ, so GCN and GAT can learn something, but
# slowly: those two bars also depend on `epochs`.
#
# A layer that tolerates a bad graph does not *gain* from it. To claim a gain, it must beat its own
# self-loop control by more than the sampling error, which is large with so few test clips. These recorded runs on all 13,320 UCF101 clips (one frame, the paper's split) show how the full-size GCN depends on
# the graph. The threshold run was still improving after 4,000 epochs.

# %%
real_models = ["gcn-self-loop", "gcn-knn", "gcn-random", "gcn-complete"]
real = vk.Report.concat(
    [vk.recorded("ucf101-one-frame").where(model=real_models), vk.recorded("ucf101-threshold-4000")]
).where(split="paper", seed=0, backbone="resnet50")
real_table = real.table.rename(columns={"purity": "homophily"}).sort_values("accuracy", ascending=False)
figures.format_table(
    real_table[["model", "density", "homophily", "accuracy"]], ["density", "homophily", "accuracy"]
)

# %% [markdown]
# The random and complete graphs have the same homophily, yet very different accuracies. With few neighbours, a node's own features
# are still a large share of its aggregate. So the degree matters as well as the homophily. Only the nearest-neighbour graph
# beats the self-loops, but on this split many of its edges join [siblings](../docs/glossary.md#sibling) (lesson 09).
#
# ## Can attention remove the bad edges?
#
# A GAT could ignore bad edges by giving them a weight near zero. The panel shows the largest weights that the trained first
# layer gives to the edges of one node. Move through the nodes of the complete graph. What stays the same?


# %%
def draw_attention(policy, node):
    W, u, v = (results["gat", policy].state[f"weights{index}"].squeeze() for index in range(3))
    sources, targets = list_edges(graphs[policy].to_dense())
    attention = compute_attention(x[targets] @ W, x[sources] @ W, targets, u, v).ravel()
    incoming = pd.DataFrame({"source": sources, "attention": attention})[targets == node]
    incoming["name"] = [f"node {source}: {sample.label.iloc[source]}" for source in incoming.source]
    return figures.plot_bars(
        incoming.nlargest(8, "attention"),
        "attention",
        by="name",
        references={"equal weights": 1 / len(incoming)},
        title=f"Node {node} ({sample.label.iloc[node]}): the largest of its {len(incoming)} attention weights",
    )


explore(
    draw_attention,
    policy=w.ToggleButtons(options=["complete", "threshold"]),
    node=w.IntSlider(0, min=0, max=len(sample) - 1),
)

# %% [markdown]
# On the complete graph, every node ranks its neighbours in the same order. LeakyReLU and the softmax preserve order, so
# the ranking depends only on $z_j \cdot v$, and not on $i$. This is called *static attention*. One head cannot express
# "attend to the nodes that are similar to me". GATv2 changes the score function to make that possible.
#
# ## Neighbour sampling
#
# Dense graphs are also expensive: on all of UCF101, the threshold graph sends about 90 million messages per layer.
# GraphSAGE introduced [neighbour sampling](../docs/glossary.md#neighbour-sampling). Each node aggregates at most $s$ random
# neighbours, where $s$ is the *fan-out*. Two layers then read at most $1 + s + s^2$ nodes for one prediction, however large the
# graph is. How much does the aggregate change?


# %%
def sample_edges(edges, fan_out):
    shuffled = pd.DataFrame({"source": edges[0], "target": edges[1]}).sample(frac=1, random_state=seed)
    return shuffled.groupby("target").head(fan_out).to_numpy().T


rows = []
for fan_out in [1, 4, 16, 64, 300]:
    sources, targets = sample_edges(complete_edges, fan_out)
    errors = aggregate_mean(points[sources], targets) - points.mean(axis=0)
    rows.append((fan_out, len(sources), np.sqrt(np.mean(errors**2))))
figures.format_table(
    pd.DataFrame(rows, columns=["fan-out", "messages", "root-mean-square error of the mean"])
)

# %% [markdown]
# On our complete graph of 300 points, four times as many messages give about half the error, until the sample approaches the whole
# neighbourhood. The sampled mean is an unbiased estimate of the full mean. Sampling therefore makes a dense graph cheaper, but
# does not make its neighbours more informative.
#
# ## Summary
#
# - GCN, GraphSAGE, GAT and APPNP differ only in their message, aggregation and update. All are permutation equivariant.
# - Aggregation helps when the classes have different mixtures of neighbours. Repeating it too often causes over-smoothing.
# - A layer tolerates a dense, uninformative graph if a node's own features bypass the aggregation. GraphSAGE and APPNP have
#   such a path. GCN and GAT do not.
#
# So far we have invented the edges. [Lesson 14](14_graph_classification.ipynb) uses a graph that the data gives.
#
# ## Self-check
#
# **1.** Which aggregation would break permutation equivariance?
#
# <details><summary>A. The median of each column</summary>
#
# **Incorrect.** A median does not depend on the order of the messages.
#
# </details>
# <details><summary>B. The message of the neighbour with the lowest index</summary>
#
# **Correct.** Renumbering the nodes changes which message is used.
#
# </details>
# <details><summary>C. A sum weighted by attention</summary>
#
# **Incorrect.** The weights depend on features, not on node numbers.
#
# </details>
#
# **2.** GraphSAGE scores 90% on a complete graph, and GCN scores 1%. What can you conclude about the edges?
#
# <details><summary>A. They are useful, but only GraphSAGE can use them</summary>
#
# **Incorrect.** Every node receives the same aggregate, which says nothing about its class.
#
# </details>
# <details><summary>B. They have high homophily</summary>
#
# **Incorrect.** The homophily of a complete graph depends only on the class sizes.
#
# </details>
# <details><summary>C. Nothing in their favour: the root weight can explain the 90%</summary>
#
# **Correct.** The right control is GraphSAGE with no edges, not a GCN with the same edges.
#
# </details>
#
# ## Exercises
#
# **1.** A graph has two equally large classes, many neighbours per node, and homophily 0. Does one GCN layer destroy the class information?
#
# <details><summary>Answer</summary>
#
# No. The factor $(C\eta - 1)/(C - 1)$ is $-1$, so the two class means are exchanged, and the noise is averaged. A trained
# classifier learns the exchange. Low homophily alone does not make a graph useless.
#
# </details>
#
# **2.** Which values of $u$ and $v$ turn `apply_gat` into a mean over the neighbourhood? On which graphs does that equal `apply_gcn`?
#
# <details><summary>Answer</summary>
#
# With $u = v = 0$ all scores are equal, so $\beta_{ij} = 1/d_i$. This equals $1/\sqrt{d_i d_j}$ when the two ends of every
# edge have the same degree, as in a ring or a complete graph.
#
# ```python
# ring = list_edges(np.roll(np.eye(12), 1, axis=0) + np.roll(np.eye(12), -1, axis=0))
# np.allclose(apply_gat(small_x, ring, np.eye(4), np.zeros(4), np.zeros(4)), apply_gcn(small_x, ring, np.eye(4)))
# ```
#
# </details>
#
# **3.** GraphSAGE differs from GCN in more than the root weight. Test the root weight alone: train `layer="gcn-root"`
# on the complete graph.
#
# <details><summary>Answer</summary>
#
# ```python
# vk.train("gcn", x, sample.label, split, graph=graphs["complete"], layer="gcn-root", seed=seed, **settings)
# ```
#
# This layer computes $\sigma(SHW + HW_\text{root})$. On the complete graph the first term is a constant, so the network is
# an MLP with an extra bias. Expect an accuracy near the self-loop bars.
#
# </details>
#
# **4.** Nodes $a$ and $b$ have two and five neighbours, and all nodes have the feature 1. Which of sum, mean and maximum
# can distinguish $a$ from $b$?
#
# <details><summary>Answer</summary>
#
# Only the sum. The mean keeps proportions and loses counts, and the maximum loses both. This is why the graph isomorphism
# network (GIN) aggregates with a sum.
#
# </details>
#
# ## Further reading
#
# - Gilmer, Schoenholz, Riley, Vinyals and Dahl, "Neural Message Passing for Quantum Chemistry", 2017. It describes many layers as one pattern.
# - Hamilton, Ying and Leskovec, "Inductive Representation Learning on Large Graphs", 2017. GraphSAGE and neighbour sampling.
# - Brody, Alon and Yahav, "How Attentive are Graph Attention Networks?", 2022. Static attention and GATv2.
