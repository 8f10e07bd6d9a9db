# %% [markdown] tags=["slide"]
# # 04. Why does the graph with no edges win?
#
# The paper compares three [edge policies](../docs/glossary.md#edge-policy). The best one joins each clip only to
# itself, and scores **92%**. The threshold graph scores 87%, and the complete graph 65%. A multilayer perceptron
# ([MLP](../docs/glossary.md#mlp)) on the same features scores **73%**.
#
# ![The paper's three edge policies on seven nodes](diagrams/edge-policies.svg)

# %% [markdown]
# There are two results to explain. Why do self-loops beat the other graphs? The authors propose an answer, which uses
# the graph's *spectrum*. And why do self-loops beat the MLP? The authors propose no answer to that. By the end you
# will be able to:
#
# - prove that a GCN with no edges is an MLP;
# - read a graph's spectrum, and say what self-loops do to it;
# - use learning curves to distinguish a weak model from a badly trained one.
#
# ![The pipeline, with the edges stage marked](diagrams/pipeline-edges.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
split: str = "paper"  # how clips are divided into training and test
preset: str = "default"  # training settings of the final comparison: default or paper
width: int = 64  # units in a hidden layer
epochs: int = 30  # maximum number of epochs
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd
from scipy.special import softmax

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()

# %% [markdown]
# The [split](../docs/glossary.md#split) called `"paper"` assigns clips at random: 40% to the test set, and 60% to the
# training and [validation](../docs/glossary.md#validation-set) sets. Clips of one source video can be on both sides, which
# raises the scores. Lesson 09 measures by how much.

# %%
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title
features = vk.extract_features(clips, n_frames, backbone).reshape(len(clips), -1)
parts = vk.make_split(clips, split, seed)

# %% [markdown]
# ## With no edges, a GCN is an MLP
#
# Recall the layer of lesson 03, in which $D$ holds the row sums of $A + I$:
#
# $$H' = \sigma(S H W), \qquad S = D^{-1/2} (A + I) \, D^{-1/2}$$
#
# > **Your turn.** Three clips have no edges, so $A$ is all zeros. Write down $S$.

# %%
no_edges_S = ...

check_answer(
    no_edges_S, vk.normalize(np.zeros((3, 3))), hint="Each node has one self-loop, so its degree is 1."
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# no_edges_S = [[1, 0, 0], [0, 1, 0], [0, 0, 1]]
# ```
#
# </details>

# %% [markdown] tags=["slide"]
# With no edges $S = I$, and the graph disappears from the two-layer [GCN](../docs/glossary.md#gcn):
#
# $$\text{softmax}\big(S \; \text{relu}(S X W_0 + b_0) \; W_1 + b_1\big)
# \;=\; \text{softmax}\big(\text{relu}(X W_0 + b_0) \; W_1 + b_1\big)$$
#
# The right-hand side is an MLP with one hidden layer.

# %% [markdown]
# To confirm it, we train a small GCN, and use its weights in a function that has no graph.


# %%
def train_gcn(width, learning_rate, optimizer="adam"):
    graph = vk.build_graph(features, "self-loop")
    options = {"width": width, "learning_rate": learning_rate, "optimizer": optimizer}
    options |= {"epochs": epochs, "patience": epochs}  # run every epoch, to draw the whole curve
    return vk.train("gcn", features, clips.label, parts, graph=graph, seed=seed, **options)


gcn = train_gcn(width, 0.001)
W0, b0, W1, b1 = (gcn.state[f"weights{index}"] for index in range(4))
X = (features - gcn.state["mean"]) / gcn.state["spread"]  # the kit's feature scaling
mlp_probabilities = softmax(np.maximum(X @ W0 + b0, 0) @ W1 + b1, axis=1)
print("same probabilities:", np.allclose(mlp_probabilities, gcn.probabilities, atol=1e-3))

# %% [markdown]
# The two networks are the same function of the weights, so they also have the same loss and the same gradients.
# **The graph cannot explain any of the 19 points between the GCN and the MLP.** We return to that gap after the spectrum.
#
# ## The authors' explanation
#
# In Section 4.3 the authors discuss why self-loops are the best of their three policies. They argue that the complete and
# threshold graphs add "contextual noise", and note that the MLP avoids this noise too. They then cite Wu and colleagues
# (2019): adding self-loops shrinks the graph's spectrum, so its largest eigenvalue becomes smaller and its filters become
# more robust. They call this a hypothesis that needs deeper analysis. We need three steps to understand it.
#
# ### Step 1: aggregation scales each eigenvector
#
# One column of $X$ gives a number to each node, and is called a *signal*. An *eigenvector* of $S$ is a signal $u$ that
# aggregation only scales: $Su = \mu u$. The factor $\mu$ is its *eigenvalue*. Because $S$ is symmetric, it has $N$
# perpendicular eigenvectors, and every signal $h$ is a weighted sum of them. Each term of that sum is a *component* of
# the signal. So $t$ steps of aggregation give
#
# $$h = \sum_k c_k u_k \quad\Longrightarrow\quad S^t h = \sum_k \mu_k^t \, c_k u_k .$$
#
# Here are three eigenvectors of a *path* of eight nodes, in which each node is joined to the next.
#
# > **Predict.** Which signal does averaging with the neighbours change least: a smooth one, or one that alternates?

# %%
path = np.eye(8, k=1) + np.eye(8, k=-1)
mu, U = np.linalg.eigh(vk.normalize(path))  # ascending eigenvalues; one eigenvector in each column
U *= np.sign(U[0])  # the sign of an eigenvector is arbitrary

figure, axes = figures.create_panels(
    3, "Three eigenvectors of a path, before and after aggregation", height=2.9
)
for ax, index in zip(axes, [7, 5, 0], strict=True):
    signals = {"u": U[:, index], "S u": vk.normalize(path) @ U[:, index]}
    figures.plot_lines(signals, "node", "value", title=f"μ = {mu[index]:.2f}", ax=ax)
    ax.set_ylim(-0.6, 0.6)
figure

# %% [markdown]
# ### Step 2: the eigenvalue measures smoothness
#
# The smoothest signal is unchanged, while the alternating one shrinks and changes sign. To see why, define the normalised
# **Laplacian** $L = I - S$. It has the same eigenvectors as $S$, with the eigenvalues $\lambda = 1 - \mu$. The list of all
# $\lambda$ is the graph's **spectrum**.
#
# Write an eigenvector as $u = D^{1/2} v$, so that $v$ is $u$ without the effect of the degrees. Then
# $u^\top L u = v^\top (D - A - I) \, v$, and in that sum each edge contributes $v_i^2 + v_j^2 - 2 v_i v_j$. Therefore
#
# $$\lambda = \frac{u^\top L u}{u^\top u} = \frac{\sum_{\text{edges } (i, j)} (v_i - v_j)^2}{\sum_i D_{ii} \, v_i^2} .$$
#
# So $\lambda$ measures how much the signal differs between neighbours, like a frequency. It is at least 0, and at most 2
# because $(v_i - v_j)^2 \le 2 v_i^2 + 2 v_j^2$. We check the formula on the path.

# %% tags=["nbval-check-output"]
degrees = path.sum(axis=1) + 1
V = U / np.sqrt(degrees)[:, None]
edge_differences = np.diff(V, axis=0)  # the edges of a path join consecutive nodes
print("1 - mu:     ", np.abs(1 - mu).round(3))
print("the formula:", ((edge_differences**2).sum(axis=0) / (degrees @ V**2)).round(3))

# %% [markdown]
# Steps 1 and 2 together say that $S$ is a **filter**: each step multiplies the component at frequency $\lambda$ by
# $1 - \lambda$.
#
# | $\lambda$ | factor | effect of aggregation |
# |---|---|---|
# | 0 | 1 | keeps the component |
# | 1 | 0 | removes it |
# | 2 | −1 | reverses its sign, and never reduces it |
#
# This also explains the [over-smoothing](../docs/glossary.md#over-smoothing) of lesson 03. A connected graph with
# self-loops has one eigenvector with $\lambda = 0$: a constant $v$, so $u_i$ is proportional to $\sqrt{D_{ii}}$. All other
# factors lie strictly between −1 and 1, so after many steps only that eigenvector remains.
#
# > **Your turn.** A component has size 1. Return its size, with its sign, after some steps of aggregation.


# %%
def compute_response(eigenvalue, steps):
    return ...  # eigenvalue is λ, an eigenvalue of the Laplacian


check_answer(
    compute_response,
    [1.0, 0.25, 0.0, -1.0],
    inputs=[(0, 5), (0.5, 2), (1, 1), (2, 3)],
    hint=r"Each step multiplies by $1 - \lambda$.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_response(eigenvalue, steps):
#     return (1 - eigenvalue) ** steps
# ```
#
# </details>
#
# ### Step 3: self-loops shrink the spectrum
#
# Give each self-loop a weight $\gamma$, where Equation 3 has $\gamma = 1$. In the formula for $\lambda$, self-loops add
# nothing to the numerator, but they add $\gamma$ to every $D_{ii}$ in the denominator. The largest eigenvalue is the
# maximum of that fraction over all $v$, so it falls as $\gamma$ grows. This is the result of Wu and colleagues. It moves
# the spectrum away from 2, where aggregation would keep the least smooth signals.
#
# The panel shows the sorted spectra of the paper's three graphs, and of one sparse graph, on a sample of our clips.
#
# > **Predict.** Does a self-loop matter more in a sparse graph or in a dense one? What is the spectrum with no edges?

# %%
sample = features[figures.sample_row_indices(clips.label, n_classes=4, per_class=12, seed=seed)]
policies = {"no edges": "self-loop", "complete": "complete", "threshold": "threshold"}
graphs = {name: vk.build_graph(sample, policy) for name, policy in policies.items()}
graphs["2 nearest"] = vk.build_graph(sample, "knn", k=2, metric="euclidean", weighted=False)


def compute_spectrum(graph, loop_weight):
    with_loops = graph.to_dense() + loop_weight * np.eye(graph.n_nodes)
    degrees = with_loops.sum(axis=1)
    return np.sort(1 - np.linalg.eigvalsh(with_loops / np.sqrt(np.outer(degrees, degrees))))


# %% tags=["slide"]
def draw_spectra(loop_weight):
    figure, axes = figures.create_panels(2, f"Spectra of four graphs on {len(sample)} clips of {title}")
    # A weight of 1e-9 in place of 0 avoids dividing by the degree of an isolated node.
    weights = {"without self-loops": 1e-9, f"self-loops of weight {loop_weight:g}": loop_weight}
    for ax, (heading, weight) in zip(axes, weights.items(), strict=True):
        spectra = {name: compute_spectrum(graph, weight) for name, graph in graphs.items()}
        figures.plot_lines(spectra, "index, in sorted order", "eigenvalue λ", title=heading, ax=ax)
        ax.set_ylim(-0.1, 2.1)
    return figure


explore(draw_spectra, loop_weight=w.SelectionSlider(options=[0.3, 1, 3, 10, 100, 1000], value=1))

# %% [markdown]
# ### Does the spectrum explain the ranking?
#
# The theorem is true, and it is a good reason for the $+I$ in Equation 3. Its effect is largest where degrees are small.
# But a smaller largest eigenvalue does not explain the ranking of the three policies, for two reasons.
#
# 1. **All three policies have self-loops**, because Equation 3 adds them. The theorem compares the left figure with the
#    right one, and all of the paper's graphs are on the right.
# 2. **The complete graph is a counter-example.** Its largest eigenvalue is 1, and no unweighted graph with an edge has a
#    smaller one (exercise 2). Yet it has the paper's lowest GCN score.
#
# The *whole* spectrum does suggest an explanation. With no edges every $\lambda$ is 0, so $S$ keeps every component. In
# the dense graphs most $\lambda$ are at or near 1, so $S$ removes most components, including those that distinguish the
# classes. On this view, self-loops win because they filter nothing. Lessons 05 and 06 test this on the other two graphs.
#
# ## Why does it beat the MLP?
#
# Two networks of one kind can still differ in size and in training.
#
# | | self-loop GCN | MLP |
# |---|---|---|
# | **The paper:** learning rate | 0.05 | 0.05 |
# | clips in each update | all | 128 |
# | stopped at [epoch](../docs/glossary.md#epoch) | 2,500 | 300 |
# | **Our assumptions:** hidden layers | one of 256 units | two of 512 |
# | optimiser | SGD with momentum | SGD with momentum |
#
# The *optimiser* turns gradients into updates, and the *learning rate* scales them. SGD (stochastic gradient descent)
# steps against the gradient, and *momentum* adds most of the previous update. Adam, the kit's default, also scales the
# update of each weight separately.
#
# For a fair comparison, the authors gave every model the same learning rate. But the MLP takes about 63 updates per epoch, each
# from a noisy sample, and the GCN takes one. A rate that suits one may not suit the other. To see how much it can matter,
# we fix the network, the data and the initial weights, and change only Adam's learning rate.
#
# > **Predict.** Sketch the loss against the epoch for a rate that is much too small, and for one that is much too large.

# %%
histories = {"0.00001": train_gcn(width, 0.00001).history, "0.001": gcn.history}
histories["0.05"] = train_gcn(width, 0.05).history
figure = figures.plot_learning_curves(histories, f"One network at three learning rates: {title}")
figure.axes[0].set(yscale="log", ylabel="loss (log scale)")
figure

# %% [markdown]
# A final score does not say why a network failed, but its learning curves often do.
#
# | the curves | likely cause |
# |---|---|
# | both losses are still falling at the end | the updates are too small or too few |
# | the loss jumps up, or oscillates at a high value | the updates are too large |
# | the training loss falls while the validation loss rises | [overfitting](../docs/glossary.md#overfitting) |
#
# Training curves can look worse than validation curves, because [dropout](../docs/glossary.md#dropout) is active only in
# training. The table under the panel is measured without it.
#
# Now change one setting at a time. How narrow can the hidden layer be? Does 0.05 have the same effect with SGD
# as with Adam? You are choosing [hyperparameters](../docs/glossary.md#hyperparameter), so the panel shows no test score.


# %%
def draw_training(width, learning_rate, optimizer):
    result = train_gcn(width, learning_rate, optimizer)
    heading = f"{title}: width {width}, {optimizer} at {learning_rate:g}, {result.n_parameters:,} weights"
    scores = pd.DataFrame(
        {"training accuracy": [result.train_accuracy], "validation accuracy": result.val_accuracy}
    )
    return [figures.plot_learning_curves(result.history, heading), figures.format_table(scores, percent=True)]


learning_rates = {text: float(text) for text in ["0.00001", "0.0001", "0.001", "0.01", "0.05"]}
explore(
    draw_training,
    button="Train",
    width=w.SelectionSlider(options=[2, 4, 16, 64, 128], value=4),
    learning_rate=w.SelectionSlider(options=learning_rates, value=0.001),
    optimizer=w.Dropdown(options=["adam", "sgd"]),
)

# %% [markdown]
# ## The two models on UCF101
#
# Training can open a gap between two networks of one kind. To see whether it can open the paper's gap, we use
# [recorded runs](../docs/glossary.md#recorded-run) on all 13,320 clips of UCF101, with the paper's split and **one frame per
# clip**, where the paper has three. They use two [presets](../docs/glossary.md#preset):
#
# - `paper` follows the table above, on unscaled features.
# - `default` uses Adam, a separate learning rate for each model, scaled features and label smoothing.
#
# `vk.compare` also trains both models on your clips, with this lesson's small `width` and `epochs`, which can stop
# either model before it converges. A black line is a 95%
# [confidence interval](../docs/glossary.md#confidence-interval).
#
# > **Predict.** How far apart are the GCN and the MLP under each preset?

# %%
models = ["gcn-self-loop", "mlp"]
options = {"n_frames": n_frames, "backbone": backbone, "preset": preset, "width": width, "epochs": epochs}
report = vk.compare(clips, models, [split], seed=seed, **options)
if output_dir:
    report.save(output_dir)

records = {"paper": vk.recorded("ucf101-paper-preset"), "default": vk.recorded("ucf101-one-frame")}
records = {
    name: record.where(model=models, backbone="resnet50", split="paper", seed=0)
    for name, record in records.items()
}

# %% tags=["slide"]
summaries = {f"this run: {title}": report.summary("model")}
summaries |= {f"recorded UCF101, preset {name}": record.summary("model") for name, record in records.items()}
summaries["the paper"] = vk.paper_table().query("model in @models")
figures.plot_accuracy_bars(summaries, title="The self-loop GCN and the MLP")

# %% [markdown]
# In the recorded runs, the gap appears under the paper's settings and disappears under the kit's. The panel shows the
# learning curves of those runs. Read them with the table of causes: which model has an unsuitable learning rate?


# %%
def draw_recorded_training(recorded_preset):
    record = records[recorded_preset]
    histories = {model: record.where(model=model).history for model in models}
    figure = figures.plot_learning_curves(histories, f"Recorded UCF101, preset {recorded_preset}")
    for ax in figure.axes:
        ax.set(xscale="log", xlabel="epoch (log scale)")
    gap = 100 * record.gain("gcn-self-loop", over="mlp")
    text = "GCN minus MLP: **{gap.gain:+.1f}** points (95% interval {gap.low:+.1f} to {gap.high:+.1f}). The paper has +19."
    return [figure, figures.format_markdown(text, gap=gap)]


explore(draw_recorded_training, recorded_preset=w.Dropdown(options=list(records)))

# %% [markdown]
# Under the `paper` preset, the MLP's training loss stops falling at a high value, while the GCN's continues to fall. That
# suggests updates that are too large. But the presets differ in more than the learning rate. To isolate a setting, change it
# alone, as this record on 5,050 of the clips does.

# %%
by_rate = vk.recorded("ucf101-mlp-rates").summary("learning_rate")
figures.plot_curves(
    by_rate, "learning_rate", log_x=True, title="Recorded UCF101, 5,050 clips: the MLP, preset paper"
)

# %% [markdown]
# So the learning rate alone *can* produce the paper's gap. We assumed the optimiser and the layer sizes, so we cannot say that
# it did. The next record varies the GCN, on all clips and for at most 100 epochs.

# %%
grid = vk.recorded("ucf101-self-loop-grid")


def draw_recorded_setting(hidden_units, rate):
    run = grid.where(width=hidden_units, learning_rate=rate)
    figure = figures.plot_learning_curves(run.history, "Recorded UCF101, 13,320 clips")
    return [figure, figures.format_markdown("Test accuracy: **{p:.1%}**.", p=run.table.accuracy.item())]


explore(
    draw_recorded_setting,
    hidden_units=w.SelectionSlider(options=sorted(set(grid.table.width))),
    rate=w.SelectionSlider(options=sorted(set(grid.table.learning_rate))),
)

# %% [markdown] tags=["slide-continue"]
# ## What you learned
#
# - With no edges $S = I$, and a GCN is an MLP. A gap between the two comes from their size or their training.
# - Aggregation multiplies the component at frequency $\lambda$ by $1 - \lambda$. Self-loops shrink the spectrum, but all
#   three policies have them.
# - The self-loop GCN is the [control](../docs/glossary.md#control) for every other graph: edges help only if they beat it.

# %% [markdown]
# [Lesson 05](05_complete_graph_policy.ipynb) studies the opposite policy, which joins every pair.
#
# ## Self-check
#
# **1.** A signal is an eigenvector of the Laplacian with $\lambda = 1$. What does one step of aggregation do to it?
#
# <details><summary>A. It leaves the signal unchanged</summary>
#
# **Incorrect.** That happens at $\lambda = 0$, where the eigenvalue of $S$ is 1.
#
# </details>
# <details><summary>B. It reverses the sign</summary>
#
# **Incorrect.** The factor is negative only for $\lambda > 1$.
#
# </details>
# <details><summary>C. It makes the signal zero</summary>
#
# **Correct.** The factor is $1 - \lambda = 0$.
#
# </details>

# %% [markdown]
# **2.** A GCN with no edges beats an MLP on the same features and split. What should you compare first?
#
# <details><summary>A. Their sizes, training settings and learning curves</summary>
#
# **Correct.** The two are the same kind of function, so the difference must come from these.
#
# </details>
# <details><summary>B. Their spectra</summary>
#
# **Incorrect.** Both multiply every component by 1.
#
# </details>
# <details><summary>C. Their use of the test clips' features</summary>
#
# **Incorrect.** With no edges, a test clip cannot affect the output of a training clip.
#
# </details>
#
# ## Exercises
#
# **1.** Someone implements the self-loop policy as $A = I$, and Equation 3 adds a second loop to each node. What is $S$?
#
# <details><summary>Answer</summary>
#
# Still $I$. Every degree is 2, so each diagonal entry is $2 / \sqrt{2 \cdot 2} = 1$. Check with `vk.normalize(np.eye(4))`.
#
# </details>

# %% [markdown]
# **2.** An unweighted graph with self-loops of weight 1 has an edge between nodes $i$ and $j$. Show that its largest
# eigenvalue $\lambda$ is at least 1.
#
# <details><summary>Answer</summary>
#
# Take $v_i = 1$, $v_j = -1$ and 0 elsewhere. Their shared edge adds 4 to the numerator. Node $i$ has $D_{ii} - 2$ other
# edges and node $j$ has $D_{jj} - 2$, and each adds 1. The numerator is $D_{ii} + D_{jj}$, which equals the denominator. The
# fraction is 1 for this $v$, so its maximum is at least 1.
#
# </details>

# %% [markdown]
# **3.** The paper says that self-loops shrink the spectrum of the "normalized graph". Can they reduce the largest eigenvalue
# of $S$ itself?
#
# <details><summary>Answer</summary>
#
# No. A constant $v$ gives $\lambda = 0$ for every $\gamma$, so the largest eigenvalue of $S$ is always 1. The theorem is
# about the largest eigenvalue of the Laplacian, which corresponds to the *smallest* eigenvalue of $S$.
#
# </details>

# %% [markdown]
# **4.** The paper's MLP stopped at epoch 300 and its GCN at epoch 2,500. With 7,992 training clips, which had more updates?
#
# <details><summary>Answer</summary>
#
# The MLP: $\lceil 7{,}992 / 128 \rceil = 63$ updates per epoch make 18,900, against the GCN's 2,500. This is why the authors
# allowed the GCN more epochs.
#
# </details>
#
# ## Further reading
#
# - Wu, Souza, Zhang, Fifty, Yu and Weinberger (2019), "Simplifying Graph Convolutional Networks": the theorem about
#   self-loops, and the GCN as a low-pass filter.
# - von Luxburg (2007), "A Tutorial on Spectral Clustering": graph Laplacians and their eigenvectors.
# - Shchur, Mumme, Bojchevski and Günnemann (2018), "Pitfalls of Graph Neural Network Evaluation": how splits and training
#   settings change the ranking of models.
