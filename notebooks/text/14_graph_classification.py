# %% [markdown] tags=["slide"]
# # 14. Graph classification: a clip as a chain of frames
#
# Until now a clip was a node, and we invented the edges. But a video already has a structure: each frame follows
# another. In this lesson each clip is a small graph, and we classify the whole graph. **What does such a model know about
# the order of the frames?**
#
# ![The pipeline, with the nodes stage marked](diagrams/pipeline-nodes.svg)

# %% [markdown]
# After this lesson you can:
#
# - build a graph-level classifier from a message-passing layer and a readout;
# - prove which inputs it cannot distinguish, before you train it;
# - read the same model in PyTorch Geometric.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip: the length of its chain
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
epochs: int = 100  # training epochs of each network
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from scipy.linalg import block_diag
from scipy.special import softmax
from sklearn.decomposition import PCA

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.layers import RootGCNConv, keras
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)

# %% [markdown] tags=["slide"]
# ## From nodes to whole graphs
#
# ![Graph layers turn frame features into node embeddings, and a readout reduces them to one vector](diagrams/frame-chain.svg)

# %% [markdown]
# Tasks on graphs are named by the thing that gets a prediction.
#
# | level | one prediction for each | example |
# |---|---|---|
# | node | node | the paper: the action of each clip, in one graph of all clips |
# | edge | pair of nodes | link prediction: will this user watch that video? |
# | graph | graph | is this molecule toxic? Which action does this chain of frames show? |
#
# In [graph classification](../docs/glossary.md#graph-classification), no edge joins two clips. A new clip can therefore be
# classified without any other clip: the model is [inductive](../docs/glossary.md#inductive).
#
# We compare three graphs on the $T$ frames of a clip. $A_{ij} = 1$ means that frame $i$ receives a message from frame $j$.
# In the *undirected chain*, a frame receives from the previous frame and from the next. In the *directed chain*, it receives only
# from the previous one. The graph with *no edges* is the [control](../docs/glossary.md#control).


# %%
def build_chains(length):
    from_previous = np.eye(length, k=-1, dtype="float32")
    return {
        "no edges": np.zeros_like(from_previous),
        "undirected": from_previous + from_previous.T,
        "directed": from_previous,
    }


figures.plot_matrices(build_chains(4), range(4), xlabel="sending frame", ylabel="receiving frame")

# %% [markdown]
# The model has three steps. First, one [message-passing](../docs/glossary.md#message-passing) layer computes an
# [embedding](../docs/glossary.md#embedding) for each frame. As in GraphSAGE (lesson 12), a frame's own features have
# a separate [root weight](../docs/glossary.md#root-weight). We do not normalise $A$, since no frame has more than two
# neighbours.
#
# $$H = \operatorname{ReLU}(X W_\text{root} + A X W + b)$$
#
# Second, a [readout](../docs/glossary.md#readout), also called *global pooling*, reduces the $T$ rows of $H$ to one vector.
# We take their mean. Third, a dense layer turns that vector into class scores. Here are the first two steps in NumPy, with
# random weights:

# %%
rng = np.random.default_rng(seed)
W_root, W = rng.normal(size=(2, 4, 16))  # 4 input features, 16 outputs


def embed_graph(X, A):
    H = np.maximum(X @ W_root + A @ X @ W, 0)  # (T, 16)
    return H.mean(axis=0)  # (16,)


# %% [markdown]
# ## Permutation invariance
#
# The layer is [permutation equivariant](../docs/glossary.md#permutation-equivariance): renumbering the nodes reorders the rows of
# $H$. The mean ignores the order of rows. So the whole model $g$ is
# [permutation invariant](../docs/glossary.md#permutation-invariance). For every permutation matrix $P$,
#
# $$g(PX,\; PAP^\top) = g(X, A).$$
#
# Renumbering moves the features *and* the edges, so it describes the same clip. Playing the frames in another order is
# different: the features move, and the chain stays. That gives $g(PX, A)$.
#
# > **Predict.** For each of the three graphs, does the output change when we shuffle the frames? When we reverse them?

# %% tags=["nbval-check-output"]
X = rng.normal(size=(6, 4))
shuffled = [2, 0, 5, 3, 1, 4]
for chain, A in build_chains(6).items():
    variants = {"renumbered": (X[shuffled], A[shuffled][:, shuffled])}
    variants |= {"shuffled": (X[shuffled], A), "reversed": (X[::-1], A)}
    unchanged = [
        name for name, graph in variants.items() if np.allclose(embed_graph(*graph), embed_graph(X, A))
    ]
    print(f"{chain:>10}: the output is unchanged when the frames are {', '.join(unchanged)}")

# %% [markdown]
# One argument explains all three lines. Suppose that a permutation maps the graph onto itself, so that $PAP^\top = A$. Such a
# permutation is called an *automorphism*. Then
#
# $$g(PX, A) = g(PX,\; PAP^\top) = g(X, A).$$
#
# - With no edges, every permutation is an automorphism. The model sees an unordered collection of frames.
# - An undirected chain looks the same from both ends, so reversal is an automorphism. The model can see which frames are
#   adjacent, but not which came first.
# - A directed chain has no automorphism except the identity, so the model can detect reversal.
#
# The proof does not use the weights or the depth. More layers, attention or more training data cannot make an undirected
# chain distinguish a clip from its reverse.
#
# **Your turn.** Test whether a reordering of the nodes is an automorphism.


# %%
def is_automorphism(A, order):
    return ...


check_answer(
    is_automorphism,
    [True, True, True, False, False, False],
    inputs=[
        (build_chains(3)["no edges"], [1, 0, 2]),
        (build_chains(3)["undirected"], [2, 1, 0]),
        (build_chains(4)["undirected"], [3, 2, 1, 0]),
        (build_chains(3)["undirected"], [1, 0, 2]),
        (build_chains(3)["directed"], [2, 1, 0]),
        (build_chains(4)["directed"], [1, 2, 3, 0]),
    ],
    hint="Reorder the rows and the columns of `A`, and compare the result with `A`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def is_automorphism(A, order):
#     return np.array_equal(A[order][:, order], A)
# ```
#
# </details>

# %% [markdown]
# ## A task in which only the order matters
#
# We test the argument on synthetic chains of eight frames. Each frame has one feature: think of the height of a person's
# head. We draw eight random heights and present them in three orders, which are the three classes. The values themselves
# therefore carry no information about the class.

# %%
orders = {"rising": range(8), "falling": range(7, -1, -1), "alternating": [0, 7, 1, 6, 2, 5, 3, 4]}
heights = np.sort(np.random.default_rng(seed).normal(size=(200, 8)), axis=1).astype("float32")
sequences = heights[:, np.array(list(orders.values()))].reshape(600, 8, 1)
sequence_labels = np.tile(np.arange(3), 200)
figures.plot_lines(
    dict(zip(orders, sequences[:3, :, 0], strict=True)), "frame", "height", title="One chain of each class"
)

# %% [markdown]
# To train the model we write it in Keras. `RootGCNConv` is Spektral's GCN layer with a root weight added. It accepts a batch of
# shape (graphs, $T$, features) in which all graphs share one matrix $A$.


# %%
class ChainClassifier(keras.Model):
    def __init__(self, A, class_count):
        super().__init__()
        self.A = keras.ops.convert_to_tensor(A)
        self.graph_layer = RootGCNConv(32, activation="relu")
        self.dense = keras.layers.Dense(class_count)

    def call(self, X):
        H = self.graph_layer([X, self.A])  # (graphs, T, 32)
        return self.dense(keras.ops.mean(H, axis=1))  # (graphs, classes)


def train_network(X, labels, class_count, chain):
    keras.utils.set_random_seed(seed)  # the same initial weights for each graph
    network = ChainClassifier(build_chains(X.shape[1])[chain], class_count)
    network.compile(keras.optimizers.Adam(0.01), keras.losses.SparseCategoricalCrossentropy(from_logits=True))
    for _ in range(epochs):
        network.train_on_batch(X, labels)
    return network


# %% [markdown]
# > **Predict.** We train on half of the chains and test on the others. What is the highest accuracy that each graph allows?

# %% tags=["slide"]
figure, axes = figures.create_panels(3, "Synthetic chains: test predictions", height=3.2)
for ax, chain in zip(axes, build_chains(8), strict=True):
    network = train_network(sequences[:300], sequence_labels[:300], 3, chain)
    predictions = np.argmax(network(sequences[300:]), axis=1)
    counts = np.bincount(3 * sequence_labels[300:] + predictions, minlength=9).reshape(3, 3)
    title = f"{chain}: {np.trace(counts) / 300:.0%}"
    table = pd.DataFrame(counts, index=list(orders), columns=list(orders))
    figures.plot_matrix(table, limits=(0, 100), xlabel="predicted", ylabel="true", title=title, ax=ax)
figure

# %% [markdown] tags=["slide-continue"]
# With no edges the accuracy is 1/3. The undirected chain can reach 2/3: it recognises *alternating*, but gives
# *rising* and *falling* the same prediction. Only the directed chain can separate all three classes.

# %% [markdown]
# The three networks differ only in $A$, so here the gain is due to the edges. Look at the rows of the matrices: classes that
# an automorphism exchanges have identical rows.
#
# ## Chains of video frames
#
# The [demo set](../docs/glossary.md#demo-set) also has two classes that reversal exchanges. SitDown and StandUp are
# drawn from the same poses in opposite orders. Now each node holds the backbone's features of one frame, reduced to
# 32 [principal components](../docs/glossary.md#principal-components). We use at most 800 clips, and a split by
# [groups](../docs/glossary.md#group). The components are fitted on the training clips only.

# %%
sample = clips.iloc[figures.sample_row_indices(clips.label, n_classes=10, per_class=80, seed=seed)]
split = vk.make_split(sample, "groups", seed)
features = vk.extract_features(sample, n_frames, backbone)  # (clips, T, d)
training_frames = np.concatenate(features[split.train])
pca = PCA(min(32, len(split.train) - 1), whiten=True, random_state=seed).fit(training_frames)
x = pca.transform(np.concatenate(features)).reshape(len(sample), n_frames, -1)

# %% [markdown]
# `vk.train` accepts our own model as a function. It passes a `task` that contains no test labels, and scores the
# probabilities that we return.

# %%
networks = {}


def fit_chain(task, chain):
    networks[chain] = train_network(task.x[task.train], task.y[task.train], task.n_classes, chain)
    return softmax(networks[chain](task.x), axis=1)


results = {
    chain: vk.train(fit_chain, x, sample.label, split, seed=seed, chain=chain)
    for chain in build_chains(n_frames)
}
inputs = {"backbone": backbone, "n_frames": n_frames, "epochs": epochs}
report = vk.Report.concat(
    vk.Report.of(result, sample, model=chain, **inputs) for chain, result in results.items()
)
if output_dir:
    report.save(output_dir)

# %% [markdown]
# The chart also shows a recorded run of this lesson, with float32 ResNet50 features of 3 frames, on 740 real clips of ten UCF101 classes.

# %%
real = vk.recorded("lesson-14-ucf101")
figures.plot_accuracy_bars(
    {
        f"this run: {report.about['title']}": report.summary("model"),
        "recorded: ten UCF101 classes": real.summary("model"),
    },
    title="Chains of frames, with reduced features",
)

# %% [markdown]
# The three models are tested on the same clips, so the paired difference is more precise than the separate intervals
# suggest. We also play every test clip backwards, and count the predictions that change.

# %%
comparison = pd.DataFrame(
    {chain: report.gain(chain, over="no edges") for chain in ["undirected", "directed"]}
).T
comparison = comparison.reindex(networks).rename(columns={"gain": "gain over no edges"})
comparison["changed by reversal"] = [
    np.mean(np.argmax(network(x[split.test]), axis=1) != np.argmax(network(x[split.test, ::-1]), axis=1))
    for network in networks.values()
]
figures.format_table(comparison, percent=True, index=True)

# %%
figures.display_markdown(
    "On the recorded UCF101 clips, the directed chain gains {gain:+.1%} over no edges (95% interval: {low:+.1%} to {high:+.1%}).",
    **real.gain("directed", over="no edges"),
)

# %% [markdown]
# Reversal cannot change a prediction of the first two models, as we proved. Whether the directed chain is also *more accurate* is a
# separate question. If the interval from `low` to `high` contains zero, a run does not show a gain, and the recorded one does not. Order helps only
# where it separates classes that single frames do not, and the network needs enough clips to learn it.
#
# The intervals cover the choice of test clips, but not the randomness of training, so try another `seed` too.
#
# With few clips, a network can fit the training labels from the backgrounds and ignore the order. To prevent that, we take
# only SitDown and StandUp, and add each clip's reverse with the opposite label. Both classes then have exactly the same
# frames, in training and in testing. The cell does nothing if your data lacks these classes.

# %%
classes, pair = results["directed"].classes, ["SitDown", "StandUp"]
pair_train, pair_test = (rows[sample.label.iloc[rows].isin(pair)] for rows in (split.train, split.test))


def add_reversed_clips(rows):
    labels = (sample.label.iloc[rows] == "StandUp").to_numpy(int)
    return np.concatenate([x[rows], x[rows, ::-1]]), np.concatenate([labels, 1 - labels])


if len(pair_train) and len(pair_test):
    test_x, test_labels = add_reversed_clips(pair_test)
    print(
        f"{len(pair_test)} test clips of {sample.group.iloc[pair_test].nunique()} groups, and their reverses"
    )
    for chain in networks:
        network = train_network(*add_reversed_clips(pair_train), 2, chain)
        print(f"{chain:>10}: {np.mean(np.argmax(network(test_x), axis=1) == test_labels):.0%} correct")

# %% [markdown]
# The first two models give a clip and its reverse the same answer, so exactly half of their answers are correct. Only the directed
# chain can exceed 50%. So few groups give a rough estimate of its accuracy, and generated clips are no evidence about real video.
#
# In the panel, change the order of one test clip's frames, and see which rows of scores change. The highest score in a
# row is that model's prediction. It can be wrong, since the models have never seen this clip's group.

# %%
examples = sample.iloc[split.test].assign(row=split.test).groupby("label").head(1)
examples = examples.sort_values("label", key=lambda labels: ~labels.isin(pair), kind="stable")
frame_orders = {"original": np.arange(n_frames), "reversed": np.arange(n_frames)[::-1]}
frame_orders["last frame first"] = np.roll(np.arange(n_frames), 1)


def draw_predictions(row, order):
    indices = frame_orders[order]
    frames = vk.read_pixels(sample.iloc[[row]], n_frames, 128)[0, indices]
    scores = [network(x[None, row, indices]).numpy()[0] for network in networks.values()]
    table = pd.DataFrame(scores, index=list(networks), columns=classes)
    captions = [f"sampled frame {index}" for index in indices]
    return [
        figures.plot_thumbnails(frames, captions, title=f"{sample.label.iloc[row]}, {order}"),
        figures.plot_matrix(table, number_format=".1f", title="Class scores, before the softmax"),
    ]


clip_control = w.Dropdown(options=list(zip(examples.label, examples.row, strict=True)), description="clip")
explore(draw_predictions, row=clip_control, order=w.ToggleButtons(options=list(frame_orders)))

# %% [markdown]
# A directed edge is not the only way to represent time. A *positional encoding* appends the frame's position to its features, as
# in a Transformer. The paper's concatenation also keeps the order, because each position has its own columns, but it fixes
# the number of frames. The weights of our model do not depend on $T$.
#
# ## Batches of graphs with different sizes
#
# Our chains all have the same length, so they fit in one array. Molecules, or clips sampled at a fixed rate, do not. Graph
# libraries solve this with a *disjoint union*: they stack the nodes of all graphs, and put the adjacency matrices on the
# diagonal of one large matrix. No message can pass between graphs. A vector `batch` records the graph of each node.

# %%
lengths = [3, 2, 4]
batch = np.repeat(np.arange(3), lengths)
union_A = block_diag(*[build_chains(length)["directed"] for length in lengths])
union_X = np.random.default_rng(seed).normal(size=(9, 4))
union_H = np.maximum(union_X @ W_root + union_A @ union_X @ W, 0)  # one layer for all three graphs
figures.plot_adjacency(union_A, [f"graph {index}" for index in batch], "Three directed chains in one matrix")

# %% [markdown]
# **Your turn.** Write the readout for such a batch: one row for each graph, with the mean of its nodes. The check compares it with
# `embed_graph` on each graph separately.


# %%
def compute_readout(H, batch):
    return ...


check_answer(
    compute_readout,
    [[embed_graph(union_X[batch == index], build_chains(lengths[index])["directed"]) for index in range(3)]],
    inputs=[(union_H, batch)],
    hint="The nodes of graph `index` are `H[batch == index]`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_readout(H, batch):
#     return np.array([H[batch == index].mean(axis=0) for index in range(batch.max() + 1)])
# ```
#
# This is `aggregate_mean` of lesson 12, with graphs in the role of target nodes.
#
# </details>

# %% [markdown]
# ## The same model in PyTorch Geometric
#
# Many papers publish their code in PyTorch Geometric (PyG). You do not need to install it to read this table. `Data` is in
# `torch_geometric.data`, the loaders are in `torch_geometric.loader`, and the layers are in `torch_geometric.nn`.
#
# | in this lesson | in PyG |
# |---|---|
# | one clip: `X`, `A` and its label | `Data(x=x, edge_index=edge_index, y=y)` |
# | the directed chain of three frames | `edge_index = torch.tensor([[0, 1], [1, 2]])`: sources in row 0, targets in row 1 |
# | the undirected chain | each edge in both directions: `torch.tensor([[0, 1, 1, 2], [1, 2, 0, 1]])` |
# | the disjoint union and `batch` | `DataLoader(graphs, batch_size=32)` yields `data`, with `data.batch` |
# | `RootGCNConv(32, activation="relu")` | `conv = GraphConv(d, 32)`, then `h = conv(data.x, data.edge_index).relu()` |
# | the mean readout | `global_mean_pool(h, data.batch)` |
# | `Dense(class_count)` | `torch.nn.Linear(32, class_count)` |
# | the cross-entropy of logits | `torch.nn.CrossEntropyLoss()` |
#
# The layers of lesson 12 are there too, with some different defaults.
#
# | in lesson 12 | in PyG | difference |
# |---|---|---|
# | `pass_messages` | `MessagePassing` | a base class with the methods `message`, `aggregate` and `update` |
# | `apply_gcn` | `GCNConv(d, k)` | adds the self-loops and normalises inside the layer |
# | `apply_sage` | `SAGEConv(d, k, normalize=True)` | the mean does not include the node itself |
# | `apply_gat` | `GATConv(d, k, heads=1)` | adds the self-loops inside the layer |
# | `apply_appnp` | `APPNP(K=3, alpha=0.3)` | has no $W$, so a `Linear` comes first; `alpha` is our $1 - \alpha$ |
# | `sample_edges` | `NeighborLoader(data, num_neighbors=[s, s])` | one fan-out for each layer |
#
# ## Summary
#
# - A graph-level model is a permutation-equivariant network followed by a permutation-invariant readout.
# - It cannot detect a reordering of the features that is an automorphism of the graph. With no edges, that is every order. With
#   an undirected chain, it is reversal.
# - A directed chain can represent the order. Whether that improves the accuracy must be measured against the same network with no edges.
#
# ## Self-check
#
# **1.** A model on undirected chains confuses "open a door" with the same clips played backwards. What can fix it?
#
# <details><summary>A. More layers</summary>
#
# **Incorrect.** Each layer is equivariant, so the proof holds at every depth.
#
# </details>
# <details><summary>B. A maximum as the readout</summary>
#
# **Incorrect.** The maximum is permutation invariant, like the mean.
#
# </details>
# <details><summary>C. The frame's position as an extra feature</summary>
#
# **Correct.** The reversed clip then has other feature vectors, not only another order of the same ones.
#
# </details>
#
# **2.** Is the model on directed chains permutation invariant?
#
# <details><summary>A. Yes: renumbering the nodes together with their edges changes nothing</summary>
#
# **Correct.** The order of the frames is stored in the edges, not in the node numbers.
#
# </details>
# <details><summary>B. No: reversing the clip changes the output</summary>
#
# **Incorrect.** Reversing the clip moves the features and keeps the edges, which gives a different graph.
#
# </details>
# <details><summary>C. Only before it is trained</summary>
#
# **Incorrect.** Invariance follows from the architecture, for all weights.
#
# </details>
#
# ## Exercises
#
# **1.** Add an edge from the last frame of the directed chain to the first, which makes a directed ring. Which reorderings can the model
# no longer detect?
#
# <details><summary>Answer</summary>
#
# The cyclic shifts, which are the automorphisms of a directed ring. With three or more frames it can still detect reversal. This suits a periodic
# action, in which the first frame is arbitrary.
#
# ```python
# ring = np.roll(np.eye(6), 1, axis=0)
# np.allclose(embed_graph(np.roll(X, 2, axis=0), ring), embed_graph(X, ring))
# ```
#
# </details>
#
# **2.** Remove the ReLU from `embed_graph`. What does the directed chain still know about the order?
#
# <details><summary>Answer</summary>
#
# Only which frame is last. The readout becomes $\frac{1}{T}\left(\sum_{t=1}^{T} x_t W_\text{root} + \sum_{t=1}^{T-1} x_t W\right)$, which
# does not change when the first $T - 1$ frames are shuffled. The nonlinearity must act on pairs of frames before they are averaged.
#
# </details>
#
# **3.** One graph is an undirected ring of six nodes, and another is two separate triangles. All nodes have the same features. Can a
# deeper version of our model distinguish them?
#
# <details><summary>Answer</summary>
#
# No. Every node in both graphs has two neighbours with equal features, so all nodes have the same embedding after each layer.
# The two graphs are not renumberings of each other, so automorphisms are not the only limit. Message passing can distinguish
# at most the graphs that the *Weisfeiler-Lehman test* distinguishes.
#
# </details>
#
# **4.** On the demo set, without the reversed copies, could the model with no edges distinguish SitDown from StandUp better than chance, and not contradict the proof?
#
# <details><summary>Answer</summary>
#
# Yes. The proof concerns the *same* frames in another order. The sampled frames of a SitDown clip are not exactly those of a StandUp
# clip: the stride rule omits the end of a clip, and the actor holds the final pose for a while. So the collections of poses can differ between the classes.
#
# </details>
#
# ## Further reading
#
# - Xu, Hu, Leskovec and Jegelka, "How Powerful are Graph Neural Networks?", 2019. Readouts and the Weisfeiler-Lehman test.
# - Yan, Xiong and Lin, "Spatial Temporal Graph Convolutional Networks for Skeleton-Based Action Recognition", 2018. Graphs of body joints over time.
# - Fey and Lenssen, "Fast Graph Representation Learning with PyTorch Geometric", 2019.
