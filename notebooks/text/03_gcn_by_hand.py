# %% [markdown] tags=["slide"]
# # 03. A graph convolution, by hand
#
# One clip is blurred, and its features suggest the wrong action. It is joined to other clips, and most of those are
# clear. **How can a neural network use a clip's neighbours to classify it?**
#
# ![The pipeline, with the model stage marked](diagrams/pipeline-model.svg)

# %% [markdown]
# The paper's answer is the [graph convolutional network](../docs/glossary.md#gcn) (GCN), which it defines in three
# equations. We first compute them on five nodes, so take a pencil and a calculator. Then the same arithmetic
# classifies videos. By the end you will be able to:
#
# - compute a GCN layer by hand, and give the shape of each matrix in it;
# - predict the effect of one more edge or one more layer;
# - train a GCN in Spektral, and say which nodes one training step needs.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from itertools import combinations

import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.layers import GCNConv, convert_to_tensor, keras, tf
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## A graph of five nodes
#
# We invent five clips, $a$ to $e$. The first three show waving and the last two running. Each has two features: how
# much the arms move, and how much the legs move. They form the **feature matrix** $X$, with one row for each
# [node](../docs/glossary.md#node). Clip $c$ is the blurred one.
#
# The [adjacency matrix](../docs/glossary.md#adjacency-matrix) $A$ holds the edges: $A_{ij}$ is 1 if nodes $i$ and $j$
# are joined, and 0 otherwise. Edges have no direction, so $A$ is symmetric. The nodes that are joined to a node are its
# **neighbours**.

# %%
names, actions = list("abcde"), ["waving"] * 3 + ["running"] * 2
X = np.array([[4.0, 0.0], [5.0, 1.0], [1.0, 2.0], [0.0, 3.0], [1.0, 4.0]])
edges = ["ab", "ac", "bc", "cd", "de"]


def build_adjacency(edges):
    A = np.zeros((5, 5))
    for source, target in edges:
        A[names.index(source), names.index(target)] = 1
    return A + A.T


A = build_adjacency(edges)
figure, axes = figures.create_panels(3, height=2.8)
figures.plot_graph(A, actions, "An invented graph", names=names, ax=axes[0])
figures.plot_matrix(A, names, names, title="A: 5 × 5", ax=axes[1])
figures.plot_matrix(X, names, ["arms", "legs"], title="X: 5 × 2", ax=axes[2])

# %% [markdown]
# The baseline is a *dense* layer, which uses no graph. It multiplies by a **weight matrix** $W$, and applies an
# activation function $\sigma$. Here $\sigma$ is the ReLU, which replaces negative numbers with zero.
#
# Weights are normally learned, but we choose ours. The first output, *arms minus legs*, is a score for waving. The
# second, *legs minus arms*, is a score for running. The larger score is the prediction.

# %% tags=["nbval-check-output"]
W = np.array([[1.0, -1.0], [-1.0, 1.0]])


def compute_scores(H):
    return pd.DataFrame(np.maximum(H @ W, 0), names, ["waving", "running"])


print(compute_scores(X))

# %% [markdown]
# Four predictions are correct, but $c$ is classified as running. Each row of $XW$ depends on one row of $X$ only, so
# the other clips cannot help.
#
# ## Equations 1 and 2: sum the neighbours
#
# Equation 1 says that a layer may use the graph as well as the previous layer's output:
#
# $$H^{(l+1)} = f\big(H^{(l)}, A\big), \qquad H^{(0)} = X$$
#
# $H^{(l)}$ has one row for each node after $l$ layers. Equation 2 is a first choice of $f$:
#
# $$f(H, A) = \sigma(A H W)$$
#
# Row $i$ of $AH$ is $\sum_j A_{ij} H_j$, where $H_j$ is row $j$ of $H$. So multiplying by $A$ **replaces each node's
# row with the sum of its neighbours' rows**. This step is called [aggregation](../docs/glossary.md#aggregation).
#
# > **Your turn.** Compute row $c$ of $AX$ on paper. Replace each `...` with a number, and run the cell.

# %%
row_c = [..., ...]

check_answer(row_c, (A @ X)[2], hint="The neighbours of c are a, b and d. Add their rows of X.")

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# row_c = [4 + 5 + 0, 0 + 1 + 3]
# ```
#
# </details>

# %% tags=["nbval-check-output"]
print(compute_scores(A @ X))

# %% [markdown]
# Now $c$ is classified as waving. The two multiplications have different jobs: $A$, on the left, combines *nodes*, and
# $W$, on the right, combines *features*. All nodes share one $W$, as all pixels share one filter in a convolutional
# network. But Equation 2 has two defects.
#
# 1. **A node loses its own features.** Row $e$ of $AX$ is a copy of row $d$ of $X$.
# 2. **The scale depends on the number of neighbours.** The blurred clip has the highest score, partly because it summed
#    three rows. With thousands of neighbours, the values can grow thousands of times in each layer.
#
# ## Equation 3: self-loops and normalisation

# %% [markdown] tags=["slide"]
# ![One GCN layer, with the shape of each matrix](diagrams/gcn-layer.svg)

# %% [markdown]
# To correct the first defect, give each node a [self-loop](../docs/glossary.md#self-loop): use $A + I$ in place of $A$.
#
# To correct the second, divide by the [degrees](../docs/glossary.md#degree). The degree $D_{ii}$ is the sum of row $i$
# of $A + I$: the number of neighbours, plus one. Kipf and Welling (2017), whose layer the paper uses, divide each edge
# by the square root of the degree at both of its ends:
#
# $$S_{ij} = \frac{(A + I)_{ij}}{\sqrt{D_{ii} \, D_{jj}}}, \qquad \text{or} \qquad S = D^{-1/2} (A + I) \, D^{-1/2}$$
#
# $D$ is a diagonal matrix, so it scales the rows from the left and the columns from the right. (The paper writes
# $\hat D$ for $D$, and $\hat A$ for $A + I$.) $S$ is the
# [normalised adjacency matrix](../docs/glossary.md#normalised-adjacency). It depends only on the graph, and nothing in it
# is learned. Equation 3 is
#
# $$f(H, A) = \sigma(S H W).$$
#
# In our example the diagram has $N = 5$ nodes, $d = 2$ inputs and $k = 2$ outputs.
#
# > **Predict.** Write down the five degrees. Then find $S_{cc}$, $S_{ca}$ and $S_{ce}$.


# %%
def normalize_adjacency(A):
    with_loops = A + np.eye(len(A))
    inverse_root = np.diag(with_loops.sum(axis=1) ** -0.5)
    return inverse_root @ with_loops @ inverse_root


S = normalize_adjacency(A)
H = compute_scores(S @ X).to_numpy()
figures.plot_matrices({"S": S, "X": X, "S X": S @ X, "σ(S X W)": H}, names, number_format=".3g")

# %% [markdown]
# All five predictions are now correct, and the blurred clip has the lowest winning score. Here is the calculation for
# $c$. Its degree is 4, and each of its neighbours has degree 3.
#
# | step | calculation | result |
# |---|---|---|
# | 1. Row $c$ of $S$ | itself: $1/\sqrt{4 \cdot 4}$; each neighbour: $1/\sqrt{4 \cdot 3}$ | 0.25 and 0.2887 |
# | 2. Aggregate | $0.25\,(1, 2) + 0.2887\,[(4, 0) + (5, 1) + (0, 3)]$ | (2.848, 1.655) |
# | 3. Multiply by $W$ | arms minus legs, legs minus arms | (1.19, −1.19) |
# | 4. Apply the ReLU | negative numbers become 0 | **(1.19, 0)** |
#
# > **Your turn.** Write the whole layer as a function of $A$, $H$ and $W$. You may call `normalize_adjacency`.


# %%
def apply_gcn_layer(A, H, W):
    return ...


check_answer(
    apply_gcn_layer,
    [H, [[2.0], [2.0]]],
    inputs=[(A, X, W), (1 - np.eye(2), np.eye(2), np.array([[1.0], [3.0]]))],
    hint="Normalise A, multiply the three matrices with `@`, and apply `np.maximum`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def apply_gcn_layer(A, H, W):
#     return np.maximum(normalize_adjacency(A) @ H @ W, 0)
# ```
#
# </details>
#
# ## Change the graph
#
# The layer corrected $c$ because most of its neighbours have its class. The tendency of edges to join nodes of one
# class is called [homophily](../docs/glossary.md#homophily). Each button below switches one edge on or off.
#
# > **Predict**, and then try it.
# > 1. How many edges must you remove before $c$ is classified as running again?
# > 2. With no edges, what is $S$?
# > 3. With all ten edges, can the layer distinguish any two clips?


# %% tags=["slide"]
def draw_edges(**is_selected):
    adjacency = build_adjacency([edge for edge in is_selected if is_selected[edge]])
    normalized = normalize_adjacency(adjacency)
    figure, axes = figures.create_panels(3, height=2.8)
    figures.plot_graph(adjacency, actions, "The graph and the true classes", names=names, ax=axes[0])
    figures.plot_matrix(normalized, names, names, limits=(0, 1), title="S", ax=axes[1])
    figures.plot_matrix(compute_scores(normalized @ X), number_format=".2f", title="σ(S X W)", ax=axes[2])
    return figure


buttons = {
    i + j: w.ToggleButton(i + j in edges, description=f"{i}–{j}", layout={"width": "4.5em"})
    for i, j in combinations(names, 2)
}
explore(draw_edges, **buttons)

# %% [markdown]
# You must remove two edges, $a$–$c$ and $b$–$c$: removing only one makes the two scores of $c$ equal. With no edges
# $S = I$, and the GCN layer is the dense layer. With all edges every entry of $S$ is $1/5$, and all nodes get the
# same scores. Lessons 04 and 05 study these two cases.
#
# ## More layers
#
# A second layer aggregates rows that were already aggregated. To see that effect alone, we omit the weights between the
# layers and compute $S^t X$. The left figure shows column $a$ of $S^t$: the weight of $a$'s features in each node after
# $t$ steps. The right one shows each node's waving score before the ReLU; the curves of $a$ and $b$ coincide.
#
# > **Predict.** After how many steps does $a$ first affect $e$? What happens to the scores after many steps?

# %%
powers = np.stack([np.linalg.matrix_power(S, t) for t in range(31)])
waving_scores = pd.DataFrame(powers @ X @ W[:, 0], columns=names)


def draw_propagation(steps):
    figure, (left, right) = figures.create_panels(2, height=3.1)
    heading = f"Weight of a after {steps} steps"
    figures.plot_graph(A, actions, heading, names=names, values=powers[steps, :, 0], ax=left)
    boundary = {"class boundary": 0}
    figures.plot_lines(waving_scores, "steps", "arms − legs", selected_x=steps, references=boundary, ax=right)
    return figure


explore(draw_propagation, steps=w.IntSlider(2, min=0, max=30))

# %% [markdown]
# Each step crosses one edge, so $a$ reaches $e$ at step 3. The output of $L$ layers depends only on the features of
# the nodes within $L$ edges, or *hops*. Those nodes are the [receptive field](../docs/glossary.md#receptive-field).
#
# After many steps all five scores are positive, so both running clips are misclassified. In a connected graph, every row
# of $S^t X$ converges to one common vector multiplied by $\sqrt{D_{ii}}$: only the degree still distinguishes the nodes.
# This is [over-smoothing](../docs/glossary.md#over-smoothing). Lesson 04 derives it from the eigenvalues of $S$.
#
# The same happens to the features of clips. We sample up to four classes, and draw random edges with high homophily: a pair
# is joined with probability 0.4 within a class, and 0.03 between classes. (This uses the labels, so it is only an
# illustration.) Then we measure the [cosine similarity](../docs/glossary.md#cosine-similarity) of every pair after $t$ steps.
#
# > **Predict.** Red means similar, and pairs of one class lie inside the orange squares. Which part is red after 3 steps?
# > And after 100?

# %%
features = vk.extract_features(clips, n_frames, backbone).reshape(len(clips), -1)
sample = figures.sample_row_indices(clips.label, n_classes=4, per_class=16, seed=seed)
sample_labels = clips.label.to_numpy()[sample]
centered = features[sample] - features[sample].mean(axis=0)

edge_probability = np.where(sample_labels[:, None] == sample_labels, 0.4, 0.03)
is_edge = np.triu(np.random.default_rng(seed).random(edge_probability.shape) < edge_probability, 1)
sample_S = normalize_adjacency(is_edge | is_edge.T)

figure, axes = figures.create_panels(3, f"{len(sample)} clips of {title}", height=3.5)
for ax, t in zip(axes, [0, 3, 100], strict=True):
    similarity = 1 - vk.pairwise_distances(np.linalg.matrix_power(sample_S, t) @ centered, "cosine")
    scale = {"limits": (-1, 1), "colorbar_label": "cosine similarity" if t == 100 else None}
    figures.plot_adjacency(similarity, sample_labels, f"after {t} steps", ax=ax, **scale)
    ax.label_outer()
figure

# %% [markdown]
# A few steps make the clips of one class similar, which helps a classifier. Many steps make all connected clips similar,
# even though few edges join different classes. This is one reason why most GCNs have only two or three layers.
#
# ## The same numbers from Spektral
#
# Spektral is a library of graph layers for Keras, and its `GCNConv` is Equation 3. The layer takes the features and the
# **normalised** matrix. If you pass $A$ by mistake, it computes Equation 2 and reports no error. `vk.normalize` is the
# kit's version of our `normalize_adjacency`.

# %% tags=["nbval-check-output"]
layer_inputs = [convert_to_tensor(X), convert_to_tensor(vk.normalize(A))]
layer = GCNConv(2, activation="relu", use_bias=False)
layer(layer_inputs)  # the first call creates the weights
layer.set_weights([W])
print("Spektral equals NumPy:", np.allclose(layer(layer_inputs), H, atol=1e-5))

# %% [markdown]
# ## Train a GCN on the clips
#
# The paper does not give the depth of its network, so we assume the usual two layers:
#
# $$Z = \text{softmax}\big(S \; \text{relu}(S X W_0 + b_0) \; W_1 + b_1\big)$$
#
# This is Equation 3 twice, with a bias $b$ in each layer. The first layer has 32 outputs, and the second has one for each
# of the $C$ classes. The [softmax](../docs/glossary.md#softmax) turns each row into probabilities.
#
# A real graph cannot use the test labels, so we join each clip to its five most similar clips: a
# [k-nearest-neighbour graph](../docs/glossary.md#k-nearest-neighbour-graph). We [split](../docs/glossary.md#split) the clips
# by groups, and scale the features with the training clips' statistics.

# %%
parts = vk.make_split(clips, "groups", seed)
y, classes = pd.factorize(clips.label, sort=True)
graph = vk.build_graph(features, "knn", k=5, metric="cosine", weighted=False)
graph_S = vk.normalize(graph)  # a sparse matrix: it stores only the non-zero entries
scaled = (features - features[parts.train].mean(axis=0)) / (features[parts.train].std(axis=0) + 0.1)

keras.utils.set_random_seed(seed)
first, second = GCNConv(32, activation="relu"), GCNConv(len(classes), activation="softmax")


def apply_gcn(X, first_S, second_S):
    hidden = first([convert_to_tensor(X), convert_to_tensor(first_S)])
    return second([hidden, convert_to_tensor(second_S)])


print("X:", scaled.shape, " S:", graph_S.shape, " Z:", apply_gcn(scaled, graph_S, graph_S).shape)

# %% [markdown]
# Training minimises the cross-entropy loss by gradient descent. **Every clip goes through the network**, and the loss
# then selects the rows of the training clips. No other label affects the weights.

# %%
optimizer, weights = keras.optimizers.Adam(0.0003), first.weights + second.weights
for epoch in range(1, 41):
    with tf.GradientTape() as tape:
        train_Z = tf.gather(apply_gcn(scaled, graph_S, graph_S), parts.train)
        loss = tf.reduce_mean(keras.losses.sparse_categorical_crossentropy(y[parts.train], train_Z))
    optimizer.apply(tape.gradient(loss, weights), weights)
    if epoch in (1, 10, 40):
        print(f"epoch {epoch}: training loss {loss:.2f}")

Z = apply_gcn(scaled, graph_S, graph_S).numpy()
accuracy = np.mean(Z[parts.test].argmax(axis=1) == y[parts.test])
print(f"{title}: test accuracy {accuracy:.0%} with {len(classes)} classes")

# %% [markdown]
# The test clips were in the graph during training: their labels were hidden, but their features were aggregated. This
# setting is [semi-supervised](../docs/glossary.md#semi-supervised-learning) and
# [transductive](../docs/glossary.md#transductive). It suits the task of labelling the rest of a collection that you already
# have. Classifying a clip that arrives later is the [inductive](../docs/glossary.md#inductive) task of lesson 11.
#
# From now on `vk.train` runs this loop for us, and adds [dropout](../docs/glossary.md#dropout) and
# [early stopping](../docs/glossary.md#early-stopping). It trains the same network: with its weights and its feature
# scaling, our two layers give its probabilities.

# %%
result = vk.train("gcn", features, clips.label, parts, graph=graph, seed=seed, width=32, epochs=40)
state = result.state
first.set_weights([state["weights0"], state["weights1"]])
second.set_weights([state["weights2"], state["weights3"]])
kit_scaled = (features - state["mean"]) / state["spread"]
kit_Z = apply_gcn(kit_scaled, graph_S, graph_S)
print("same probabilities:", np.allclose(kit_Z, result.probabilities, atol=1e-3))
if output_dir:
    vk.Report.of(result, clips, model="gcn-knn", backbone=backbone, n_frames=n_frames).save(output_dir)

# %% [markdown]
# ## Does a training step need the whole graph?
#
# Our loop is [full-batch](../docs/glossary.md#full-batch-training), like the paper's: each step processes all nodes. An
# image classifier uses *mini-batches* of a few examples instead. If we simply keep a batch's rows and delete the other
# nodes, we also delete edges, and the outputs change.
#
# But two layers have a receptive field of two hops. The second layer needs the hidden rows of the batch's neighbours,
# and the first layer needs the features of *their* neighbours. So we can keep just those rows and columns of $S$. We do
# not normalise again, because the degrees must remain those of the whole graph.
#
# > **Predict.** Are the outputs of this two-hop batch approximate or exact?

# %%
batch = parts.train[:2]
one_hop = np.unique(graph_S[batch].indices)  # includes the batch, because of the self-loops
two_hops = np.unique(graph_S[one_hop].indices)
first_S, second_S = graph_S[one_hop][:, two_hops], graph_S[batch][:, one_hop]
batch_S = vk.normalize(graph.subgraph(batch))

batch_outputs = {
    "the batch alone": apply_gcn(kit_scaled[batch], batch_S, batch_S),
    "with two hops": apply_gcn(kit_scaled[two_hops], first_S, second_S),
}
print(f"A batch of {len(batch)} clips needs {len(two_hops):,} of the {len(clips):,} nodes.")
for name, outputs in batch_outputs.items():
    print(f"{name}: largest error in a probability {np.abs(outputs - result.probabilities[batch]).max():.4f}")

# %% [markdown]
# **Two-hop mini-batches are exact**, because every omitted term is multiplied by a zero of $S$. The same holds for the
# gradients of the batch's loss. So a GCN does not need the whole graph in each step. The saving depends on the graph,
# however: in the paper's complete graph, one hop already contains every node.
#
# ## Do the edges help on real video?
#
# That question needs a [control](../docs/glossary.md#control): the same network with no edges, `gcn-self-loop`. The panel shows
# [recorded runs](../docs/glossary.md#recorded-run) on all 13,320 clips of UCF101, with one frame per clip. They use the
# three official splits, which keep the clips of one source video on the same side.
#
# > **Predict.** Which of the graphs beat the control?

# %%
official_splits = ["official1", "official2", "official3"]
ucf101 = vk.recorded("ucf101-one-frame").where(backbone="resnet50", split=official_splits)


def draw_recorded_graph(model):
    runs = ucf101.where(model=["gcn-self-loop", model])
    text = "{purity:.0%} of the edges join clips of one class. The edges change the accuracy by **{gain:+.1f}** points."
    gain = 100 * runs.gain(model, over="gcn-self-loop").gain
    return [
        figures.plot_accuracy_bars({"recorded UCF101": runs.summary("model")}),
        figures.format_markdown(text, purity=runs.table.purity.mean(), gain=gain),
    ]


graph_models = {
    "10 nearest neighbours, weighted": "gcn-knn",
    "the closer half of all pairs (not converged)": "gcn-threshold",
    "all pairs": "gcn-complete",
}
explore(draw_recorded_graph, model=w.Dropdown(options=graph_models, description="edges"))

# %% [markdown] tags=["slide"]
# ## What you learned
#
# - A GCN layer is $\sigma(SHW)$: aggregate each node's neighbours, then apply a dense layer.
# - $S$ comes from the graph alone. Add self-loops, and divide each entry by $\sqrt{D_{ii} D_{jj}}$.
# - Each layer reaches one hop further. A few steps can correct a node, and many steps cause over-smoothing.
# - A node's output depends on its receptive field only, so a mini-batch that includes that field is exact.

# %% [markdown]
# The result depends on the edges. [Lesson 04](04_self_loop_policy.ipynb) studies the paper's best graph, which has none.
#
# ## Self-check
#
# **1.** A layer maps 6,144 features to 32, on a graph of 320 nodes. What is the shape of $W$?
#
# <details><summary>A. 320 × 320</summary>
#
# **Incorrect.** That is the shape of $S$, which is not learned.
#
# </details>
# <details><summary>B. 6,144 × 32</summary>
#
# **Correct.** All nodes share $W$, so its shape does not depend on their number.
#
# </details>
# <details><summary>C. 320 × 32</summary>
#
# **Incorrect.** That is the shape of the layer's output.
#
# </details>

# %% [markdown]
# **2.** Which features can affect the output of node $e$ in a two-layer GCN on our five-node graph?
#
# <details><summary>A. Those of d only</summary>
#
# **Incorrect.** That is one layer of Equation 2, which has no self-loops.
#
# </details>
# <details><summary>B. Those of all five nodes</summary>
#
# **Incorrect.** Nodes $a$ and $b$ are three hops from $e$.
#
# </details>
# <details><summary>C. Those of c, d and e</summary>
#
# **Correct.** These are the nodes within two hops of $e$.
#
# </details>
#
# ## Exercises
#
# **1.** The neighbours of $d$ have different degrees. Compute its output on paper, in the four steps of the table.
#
# <details><summary>Answer</summary>
#
# The entries of $S$ are $1/3$ for itself, $1/\sqrt{3 \cdot 4} = 0.289$ for $c$ and $1/\sqrt{3 \cdot 2} = 0.408$ for $e$.
# The aggregate is $\frac13 (0, 3) + 0.289\,(1, 2) + 0.408\,(1, 4) = (0.70, 3.21)$. Multiplying by $W$ gives
# $(-2.51, 2.51)$, and the ReLU gives $(0, 2.51)$.
#
# </details>

# %% [markdown]
# **2.** Does $S$ compute a true average? Sum its rows $c$ and $e$.
#
# <details><summary>Answer</summary>
#
# Not in general: they sum to 1.12 and 0.91. If a node has the same degree as all its neighbours, its row is a plain mean.
# The matrix $D^{-1}(A + I)$ always computes a mean, but it need not be symmetric. Both matrices have the same
# eigenvalues, between −1 and 1, so repeated aggregation keeps the values bounded.
#
# </details>

# %% [markdown]
# **3.** Someone adds self-loops to $A$, and then passes it to `normalize_adjacency`. What happens to $S_{ee}$?
#
# <details><summary>Answer</summary>
#
# The diagonal of $A + I$ is now 2, and $e$ has degree 3, so $S_{ee}$ rises from $1/2$ to $2/3$. This is why every graph in
# the kit has a zero diagonal, including the one from the policy called "self-loop".
#
# </details>

# %% [markdown]
# **4.** Remove the edge $c$–$d$. Do many steps of aggregation still cause misclassifications?
#
# <details><summary>Answer</summary>
#
# No. Nodes converge only within a connected component. Here $a$, $b$ and $c$ converge to their mean, $(3.33, 1)$, and $d$
# and $e$ to $(0.5, 3.5)$. Try
# `np.linalg.matrix_power(normalize_adjacency(build_adjacency(["ab", "ac", "bc", "de"])), 200) @ X`.
#
# </details>
#
# ## Further reading
#
# - Kipf and Welling (2017), "Semi-Supervised Classification with Graph Convolutional Networks": the source of Equation 3.
# - Sanchez-Lengeling, Reif, Pearce and Wiltschko (2021), "A Gentle Introduction to Graph Neural Networks", Distill: an
#   introduction with interactive figures.
# - Hamilton, Ying and Leskovec (2017), "Inductive Representation Learning on Large Graphs": mini-batches that sample the
#   neighbours, for graphs in which two hops are too many nodes.
