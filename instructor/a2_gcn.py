# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 2: Build and train a GCN by message passing
#
# Lesson 03 wrote a graph convolution as a product of matrices. Graph libraries seldom store a dense matrix: for UCF101's
# 13,320 clips it has 177 million entries, however few edges there are. They pass *messages* along a list of edges instead.
#
# You will build a GCN that way, confirm that it gives Spektral's output, and train it on nine labelled nodes. You will
# then use it to find out which graphs make nodes indistinguishable.
#
# *About three hours, after lessons 03 to 05. 20 marks for code and 5 for a written proof.*

# %% [markdown]
# **Instructions.** Replace each `...` with your answer, run the cell, then run the `grader.check` below it. The visible
# tests give hints. The marks come from hidden tests, which use other inputs and require only what the question states.
#
# - Each answer is graded as it stands at its check, when the notebook runs from top to bottom.
# - Use NumPy and SciPy freely. An answer that calls `vgcnkit` or Spektral earns no marks.
# - **Time limit:** STEP_TIMEOUT seconds for each statement and for each question's tests, and TOTAL_TIMEOUT seconds
#   for the notebook. A statement or question that exceeds it is skipped. There is no network during grading.
# - Keep this notebook in the directory that it came in. To submit, restart the kernel, run all cells, save, and upload
#   this one file.

# %% tags=["parameters"]
dataset: str = "demo"  # demo, ucf101, a directory of class directories, or a CSV file

# %%
## Ignore ##
COURSE_SEED = HIDDEN_SEED = 0  # `vgcnkit assign` replaces each use of these names with its number

# %%
import coursework
import ipywidgets
import numpy as np

grader = coursework.Grader(globals())
SEED = COURSE_SEED  # identifies your course's data: do not change it
data = coursework.load_graph()
print(f"features {data.x.shape}, {len(data.edges)} edges, starting with {data.edges[:3].tolist()}")

# %% [markdown]
# ## The graph
#
# `data` is generated: 60 nodes with features `data.x` and classes `data.labels`. `data.edges` has a row `(i, j)`
# for each undirected edge. An edge is listed once, in either direction, and there are no self-loops. `data.train` and
# `data.test` are the indices of the training and test nodes.
#
# The paper's Equation 3 multiplies the features by $S = \hat D^{-1/2}(A + I)\hat D^{-1/2}$. Row by row, this says that
# node $i$ sums one message from itself and one from each neighbour:
#
# $$(SH)_i = \sum_{j \,\in\, \{i\} \,\cup\, \text{neighbours}(i)} \frac{h_j}{\sqrt{\hat d_i\, \hat d_j}},
# \qquad \hat d_i = 1 + \text{the number of neighbours of } i .$$

# %% [raw]
# # BEGIN QUESTION
# name: a2_normalize
# points: 3

# %% [markdown]
# ## 1. Normalise (3 marks)
#
# List the messages. Return three arrays of equal length, `source`, `target` and `weight`, with one entry for each
# term of those sums, in any order. Some nodes may have no edge, and `edges` may have shape `(0, 2)`.
#
# *First work out how many messages there are for $n$ nodes and $m$ edges. See `np.bincount`.*

# %% [raw]
# # BEGIN SOLUTION


# %%
def normalize_edges(edges, n_nodes):
    """Map (n_edges, 2) integers to the arrays (source, target, weight)."""
    # BEGIN SOLUTION
    loops = np.arange(n_nodes)
    source = np.concatenate([edges[:, 0], edges[:, 1], loops])
    target = np.concatenate([edges[:, 1], edges[:, 0], loops])
    degree = np.bincount(target, minlength=n_nodes)
    return source, target, 1 / np.sqrt(degree[source] * degree[target])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_message_pairs(normalize_edges):
    import numpy as np

    result = normalize_edges(np.array([[0, 1], [2, 1]]), 3)
    assert result is not None and len(result) == 3, "Return three arrays: source, target, weight."
    pairs = [(int(i), int(j)) for i, j in zip(result[0], result[1], strict=True)]
    assert {(0, 1), (1, 0), (1, 2), (2, 1)} <= set(pairs), "An undirected edge carries a message each way."
    assert {(0, 0), (1, 1), (2, 2)} <= set(pairs), (
        "Each node also sends a message to itself: that is the + I."
    )
    assert len(pairs) == 7, "The path 0-1-2 has 7 messages. Did you add the self-loops twice?"


# %%
def test_message_weights(normalize_edges):
    import numpy as np
    from coursework import expect

    source, target, weight = normalize_edges(np.array([[0, 1], [2, 1]]), 3)
    weights = {(i, j): w for i, j, w in zip(source, target, weight, strict=True)}
    mistakes = [
        ([1, 0.7071, 0.5], "the degrees must count the self-loop."),
        ([1 / 2, 1 / 3, 1 / 3], "you divide by the target's degree alone. Use both ends."),
        ([1 / 2, 1 / 2, 1 / 3], "you divide by the source's degree alone. Use both ends."),
        ([1 / 4, 1 / 6, 1 / 9], "the square root is missing."),
    ]
    actual = [weights.get(pair, 0) for pair in [(0, 0), (0, 1), (1, 1)]]
    description = "On the path 0-1-2, the list of weights from 0 to 0, 0 to 1 and 1 to 1"
    expect(actual, [0.5, 0.4082, 0.3333], description, mistakes)


# %%
# HIDDEN
def test_equals_dense_matrix(normalize_edges):
    import generators
    import numpy as np
    from coursework import expect

    edges = generators.generate_graph(HIDDEN_SEED)["edges"]
    a, actual = np.eye(60), np.zeros((60, 60))
    a[edges[:, 0], edges[:, 1]] = a[edges[:, 1], edges[:, 0]] = 1
    for i, j, w in zip(*normalize_edges(edges, 60), strict=True):
        actual[j, i] += w
    expect(
        actual, a / np.outer(a.sum(1), a.sum(1)) ** 0.5, "The matrix of your weights on a graph of 60 nodes"
    )


# %%
# HIDDEN
def test_isolated_nodes(normalize_edges):
    import numpy as np
    from coursework import expect

    for edges, expected in [([[1, 0]], [0.5, 0.5, 1, 1]), ([], [1, 1, 1, 1])]:
        messages = zip(*normalize_edges(np.array(edges, int).reshape(-1, 2), 4), strict=True)
        loops = {i: w for i, j, w in messages if i == j}
        expect(
            [loops.get(i, 0) for i in range(4)], expected, f"The list of self-loop weights for edges {edges}"
        )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a2_propagate
# points: 3

# %% [markdown]
# ## 2. Aggregate (3 marks)
#
# Row `i` of the result is the sum of `weight * h[source]` over the messages whose target is `i`. This must work for any
# list of messages, symmetric or not, and for integer features. Do not modify `h`, and build no dense `n_nodes` by
# `n_nodes` array: a test measures your memory use on a large graph.

# %% [raw]
# # BEGIN SOLUTION


# %%
def aggregate_messages(messages, h):
    """`messages` is (source, target, weight) and `h` is (n_nodes, d). Return (n_nodes, d) floats."""
    # BEGIN SOLUTION
    senders, receivers, strength = messages
    received = np.zeros(h.shape)
    np.add.at(received, receivers, strength[:, None] * h[senders])
    return received
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_three_messages(aggregate_messages):
    import numpy as np
    from coursework import expect

    messages = np.array([0, 1, 2]), np.array([2, 2, 0]), np.array([0.5, 0.25, 1.0])
    mistakes = [
        (
            [[5], [0], [2.5]],
            "node 2 kept only its last message. out[target] += ... does that: see np.add.at.",
        ),
        ([[2.5], [1.25], [1]], "the messages are reversed, from target to source."),
        (
            [[6], [10], [8]],
            "start from zeros. A node's own features arrive only through a self-loop message.",
        ),
        ([[5], [0], [11]], "multiply each message by its weight."),
    ]
    actual = aggregate_messages(messages, np.array([[1.0], [10], [5]]))
    expect(actual, [[5], [0], [3]], "The result of 3 messages", mistakes)


# %%
def test_integer_features(aggregate_messages):
    import numpy as np
    from coursework import expect

    messages = np.array([0, 1]), np.array([1, 0]), np.array([0.5, 0.5])
    mistakes = [([[1, 2], [0, 1]], "the result was truncated. zeros_like copies an integer dtype.")]
    actual = aggregate_messages(messages, np.array([[1, 2], [3, 4]]))
    expect(actual, [[1.5, 2], [0.5, 1]], "The result for integer features", mistakes)


# %%
# HIDDEN
def test_random_messages(aggregate_messages):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    messages = rng.integers(9, size=70), rng.integers(8, size=70), rng.random(70)
    for h in (rng.normal(size=(9, 4)), rng.integers(9, size=(9, 4))):
        original, expected = h.copy(), np.zeros((9, 4))
        for j, i, w in zip(*messages, strict=True):
            expected[i] += w * h[j]
        expect(aggregate_messages(messages, h), expected, f"The result of 70 messages for {h.dtype} features")
        assert (h == original).all(), "Your function modified h."


# %%
# HIDDEN
def test_peak_memory(aggregate_messages):
    import tracemalloc

    import numpy as np
    from coursework import expect

    nodes, h = np.arange(3000), np.random.default_rng(HIDDEN_SEED).normal(size=(3000, 1))
    messages = nodes, np.roll(nodes, -1), np.ones(3000)
    aggregate_messages(messages, h)  # its imports are not counted
    tracemalloc.start()
    try:
        actual, peak_bytes = aggregate_messages(messages, h), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    expect(actual, np.roll(h, 1, axis=0), "The result on a directed cycle of 3,000 nodes")
    assert peak_bytes < 8e6, f"3,000 messages took {peak_bytes / 1e6:.0f} MB. Do not build the dense matrix."


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a2_forward
# points: 3

# %% [markdown]
# ## 3. The forward pass (3 marks)
#
# Now write the two-layer network, with the biases that libraries add to Equation 3:
#
# $$H = \operatorname{ReLU}(S X W_1 + b_1), \qquad P = \operatorname{softmax}(S H W_2 + b_2).$$
#
# `aggregate` is a function that multiplies by $S$, so your network does not depend on how the graph is stored. `weights`
# is a dictionary with keys `"w1"`, `"b1"`, `"w2"` and `"b2"`. The softmax turns each *row* of logits into probabilities,
# and must not overflow for logits in the thousands.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_probabilities(aggregate, x, weights):
    """Return class probabilities, (n_nodes, n_classes). `aggregate(h)` returns S @ h."""
    # BEGIN SOLUTION
    hidden = np.maximum(aggregate(x @ weights["w1"]) + weights["b1"], 0)
    logits = aggregate(hidden @ weights["w2"]) + weights["b2"]
    exponentials = np.exp(logits - logits.max(axis=1, keepdims=True))
    return exponentials / exponentials.sum(axis=1, keepdims=True)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_two_nodes(compute_probabilities):
    import numpy as np
    from coursework import expect

    s, x = np.array([[1.0, 1.0], [0.0, 0.5]]), np.array([[3.0], [-2.0]])
    weights = {"w1": np.ones((1, 1)), "b1": np.array([0.5]), "w2": np.eye(1, 2), "b2": np.array([-1.0, 0])}
    actual = compute_probabilities(lambda h: s @ h, x, weights)
    assert np.shape(actual) == (2, 2), "Return one row for each node and one column for each class."
    assert np.allclose(np.sum(actual, axis=1), 1), "Each row must sum to 1. Apply the softmax along axis 1."
    mistakes = [
        ([0, -0.5], "add each bias after aggregating, not before."),
        ([0, -1.25], "the first layer needs its ReLU."),
        ([0.5, 0], "the second layer has no ReLU."),
        ([1, 0], "the biases are missing."),
    ]
    expect(np.log(actual[:, 0] / actual[:, 1]), [0.5, -1], "Each node's logit 0 minus its logit 1", mistakes)


# %%
def test_large_logits(compute_probabilities):
    import numpy as np
    from coursework import expect

    weights = {"w1": np.eye(2), "b1": np.zeros(2), "w2": np.eye(2), "b2": np.zeros(2)}
    with np.errstate(all="ignore"):
        actual = compute_probabilities(lambda h: h, np.array([[3000.0, 0], [1, 1]]), weights)
    assert actual is None or np.isfinite(actual).all(), (
        "exp overflowed. Subtract each row's own largest logit."
    )
    expect(actual, [[1, 0], [0.5, 0.5]], "The output for logits 3000, 0 and 1, 1")


# %%
# HIDDEN
def test_random_matrix(compute_probabilities):
    import generators
    import numpy as np
    from coursework import expect
    from scipy.special import softmax

    w = generators.generate_graph(HIDDEN_SEED)
    s, x = np.random.default_rng(HIDDEN_SEED).normal(0, 0.1, (60, 60)), w["x"]
    expected = softmax(s @ (s @ x @ w["w1"] + w["b1"]).clip(0) @ w["w2"] + w["b2"], axis=1)
    actual = compute_probabilities(lambda h: s @ h, x, {key: w[key] for key in ("w1", "b1", "w2", "b2")})
    expect(actual, expected, "The output on 60 nodes (in both layers, aggregate and then add the bias)")


# %%
# HIDDEN
def test_self_loops_with_large_features(compute_probabilities):
    import generators
    import numpy as np
    from coursework import expect
    from scipy.special import softmax

    w = generators.generate_graph(HIDDEN_SEED + 1)
    x = w["x"] * np.resize([1, 10_000], (60, 1))
    expected = softmax((x @ w["w1"] + w["b1"]).clip(0) @ w["w2"] + w["b2"], axis=1)
    actual = compute_probabilities(lambda h: h, x, {key: w[key] for key in ("w1", "b1", "w2", "b2")})
    expect(actual, expected, "The output with self-loops only and some very large features")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Compare with Spektral
#
# This cell gives Spektral's layers the same weights, and Spektral normalises the graph itself. It computes in
# 32-bit floats, so a correct answer agrees to about six decimal places. Importing TensorFlow takes a few seconds.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(normalize_edges, aggregate_messages, compute_probabilities)
def compare_with_spektral():
    import vgcnkit as vk

    adjacency = np.zeros((60, 60), "float32")
    adjacency[tuple(data.edges.T)] = 1
    s = vk.layers.GCNConv.preprocess(adjacency + adjacency.T)
    expected = data.x.astype("float32")
    for number, activation in [(1, "relu"), (2, "softmax")]:
        w, b = data.weights[f"w{number}"], data.weights[f"b{number}"]
        layer = vk.layers.GCNConv(len(b), activation=activation)
        layer([expected, s])  # the first call creates the layer's weights
        layer.set_weights([w, b])
        expected = np.asarray(layer([expected, s]))

    messages = normalize_edges(data.edges, 60)
    actual = compute_probabilities(lambda h: aggregate_messages(messages, h), data.x, data.weights)
    error = np.abs(actual - expected).max()
    print(
        f"Your GCN {'agrees with' if error < 1e-4 else 'differs from'} Spektral's: the largest error is {error:.0e}."
    )


# %% [raw]
# # BEGIN QUESTION
# name: a2_train
# points: 5

# %% [markdown]
# ## 4. Train it (5 marks)
#
# Training is *semi-supervised*: every node takes part in the forward pass, but the loss uses only the $m$ nodes in `train`:
#
# $$L = -\frac{1}{m} \sum_{i \,\in\, \text{train}} \log P_{i,\, y_i} .$$
#
# Its gradient with respect to the logits is a matrix $G_2$ with one row per node. For a training node the row is
# $(P_i - \operatorname{onehot}(y_i)) / m$; for any other node it is zero. Since $S$ is symmetric, the chain rule gives
#
# $$\frac{\partial L}{\partial W_2} = H^\top S G_2, \qquad G_1 = (S G_2 W_2^\top) \odot [H > 0], \qquad
# \frac{\partial L}{\partial W_1} = X^\top S G_1,$$
#
# where $\odot$ is the elementwise product. The gradients of $b_2$ and $b_1$ are the sums of the rows of $G_2$ and $G_1$.
# Note that the backward pass sends messages along the same edges.
#
# Run `n_epochs` steps of full-batch gradient descent. In each, compute all four gradients, then subtract `learning_rate`
# times its gradient from each parameter. Return the new weights as a dictionary, and do not modify `weights`.
# `labels` has an entry for every node, but you may read only those of the training nodes.

# %% [raw]
# # BEGIN SOLUTION


# %%
def train_gcn(aggregate, x, labels, train, weights, learning_rate, n_epochs):
    """Return the weights after `n_epochs` steps of gradient descent. `train` holds node indices."""
    # BEGIN SOLUTION
    for _ in range(n_epochs):
        activations = np.maximum(aggregate(x) @ weights["w1"] + weights["b1"], 0)
        predicted = compute_probabilities(aggregate, x, weights)
        g2 = np.zeros_like(predicted)
        g2[train] = (predicted[train] - np.eye(predicted.shape[1])[labels[train]]) / len(train)
        g1 = aggregate(g2) @ weights["w2"].T * (activations > 0)
        gradients = {"w1": x.T @ aggregate(g1), "b1": g1.sum(axis=0)}
        gradients |= {"w2": activations.T @ aggregate(g2), "b2": g2.sum(axis=0)}
        weights = {key: weights[key] - learning_rate * gradients[key] for key in gradients}
    return weights
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_one_step(train_gcn):
    import numpy as np
    from coursework import expect

    s, x = np.array([[0.5, 0.5, 0], [0.5, 0.5, 0], [0, 0, 1]]), np.array([[1.0], [3], [1]])
    weights = {"w1": np.ones((1, 1)), "b1": np.zeros(1), "w2": np.zeros((1, 2)), "b2": np.zeros(2)}
    actual = train_gcn(lambda h: s @ h, x, np.array([0, 1, 0]), np.array([0, 2]), weights, 1.0, 1)
    assert isinstance(actual, dict) and set(actual) == set(weights), (
        "Return a dictionary with the same four keys."
    )
    mistakes = [
        ([1 / 6, -1 / 6], "the loss includes a node that is not in train."),
        ([1, -1], "divide by the number of training nodes."),
        ([1 / 3, -1 / 3], "divide by the number of training nodes, not of all nodes."),
        ([-0.5, 0.5], "the sign is wrong. Subtract the gradient."),
    ]
    expect(actual["b2"], [0.5, -0.5], "b2 after one step", mistakes)
    expect(actual["w2"], [[0.75, -0.75]], "w2 after one step")
    expect(actual["w1"], [[1]], "w1 after one step (compute every gradient before any update)")
    assert not weights["b2"].any(), "Your function modified `weights`: -= works in place."


# %%
def test_finite_differences(train_gcn, compute_probabilities):
    import coursework
    import numpy as np

    data, s = coursework.load_graph(), 0.7 * np.eye(60) + 0.3 * np.eye(60)[::-1]
    initial = {key: value.copy() for key, value in data.weights.items()}
    updated = train_gcn(lambda h: s @ h, data.x, data.labels, data.train, initial, 1.0, 1)

    def compute_loss(weights):
        probabilities = compute_probabilities(lambda h: s @ h, data.x, weights)
        return -np.log(probabilities[data.train, data.labels[data.train]]).mean()

    for key, value in data.weights.items():
        direction = np.random.default_rng(0).normal(size=value.shape)
        slope = (
            compute_loss(data.weights | {key: value + 1e-7 * direction}) - compute_loss(data.weights)
        ) / 1e-7
        assert abs(np.sum((value - updated[key]) * direction) - slope) < 1e-4, (
            f"The gradient of {key} differs from a finite difference. Check the ReLU mask and each product with S."
        )


# %%
# HIDDEN
def test_weights_after_five_steps(train_gcn):
    import generators
    import numpy as np
    from coursework import expect
    from scipy.special import softmax

    data, s = (
        generators.generate_graph(HIDDEN_SEED),
        np.random.default_rng(HIDDEN_SEED).normal(0, 0.1, (60, 60)),
    )
    s, x, labels, train = s + s.T, data["x"], data["labels"], data["train"]
    w = {key: data[key].copy() for key in ("w1", "b1", "w2", "b2")}
    actual = train_gcn(lambda h: s @ h, x, labels, train, w, 0.1, 5)
    assert all((w[key] == data[key]).all() for key in w), "Your function modified `weights`."
    w1, b1, w2, b2 = w.values()
    for _ in range(5):
        h = (s @ x @ w1 + b1).clip(0)
        g2 = (softmax(s @ h @ w2 + b2, axis=1) - np.eye(3)[labels]) * np.isin(range(60), train)[:, None] / 9
        g1 = s @ g2 @ w2.T * (h > 0)
        w1, b1, w2, b2 = (
            w1 - x.T @ s @ g1 / 10,
            b1 - g1.sum(0) / 10,
            w2 - h.T @ s @ g2 / 10,
            b2 - g2.sum(0) / 10,
        )
    for key, expected in zip(w, (w1, b1, w2, b2), strict=True):
        expect(actual[key], expected, f"{key} after 5 steps")


# %%
# HIDDEN
def test_fits_training_nodes_only(train_gcn):
    import generators
    import numpy as np

    data = generators.generate_graph(HIDDEN_SEED + 1)
    x, labels, train = data["x"], data["labels"], data["train"]
    other_labels = np.where(np.isin(range(60), train), labels, (labels + 1) % 3)
    results = []
    for y, n_epochs in [(labels, 300), (other_labels, 300), (labels, 1)]:
        initial = {key: data[key].copy() for key in ("w1", "b1", "w2", "b2")}
        w = train_gcn(lambda h: h, x, y, train, initial, 0.2, n_epochs)
        logits = (x[train] @ w["w1"] + w["b1"]).clip(0) @ w["w2"] + w["b2"]
        results.append(np.mean(np.logaddexp.reduce(logits, axis=1) - logits[range(9), labels[train]]))
    assert np.isclose(results[0], results[1]), "The result depends on the labels of nodes outside `train`."
    assert results[0] < results[2] / 2, "300 epochs do not halve the training loss."


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Which graph helps?
#
# This cell trains *your* network on the nine labelled nodes, from the same initial weights, on five graphs.
# *Predict the order of their test accuracies first.* One of them is built from the labels of the test nodes. Which, and
# why is its accuracy not a fair result?

# %%
all_pairs = np.argwhere(np.triu(np.ones((60, 60)), 1))
graphs = {
    "given": data.edges,
    "self-loop": all_pairs[:0],
    "star": all_pairs[all_pairs[:, 0] == 0],
    "complete within each class": all_pairs[data.labels[all_pairs[:, 0]] == data.labels[all_pairs[:, 1]]],
    "complete": all_pairs,
}


# %% tags=["otter_ignore"]
@coursework.run_demonstration(normalize_edges, aggregate_messages, compute_probabilities, train_gcn)
def print_test_accuracies():
    from functools import partial

    for name, edges in graphs.items():
        aggregate = partial(aggregate_messages, normalize_edges(edges, 60))
        trained = train_gcn(aggregate, data.x, data.labels, data.train, data.weights, 0.2, 200)
        is_correct = compute_probabilities(aggregate, data.x, trained).argmax(axis=1) == data.labels
        print(f"{name:27} {is_correct[data.test].mean():4.0%} of {len(data.test)} generated test nodes")


# %% [markdown]
# ### Over-smoothing
#
# Define the *dispersion* of $H$ as the root mean square distance of its rows from their mean. At zero dispersion, no
# classifier can separate the nodes. This panel applies *your* aggregation repeatedly. *Predict first: on which graph
# does the dispersion fall fastest? Is the star, where any two nodes are at most two edges apart, nearly as fast?*


# %%
def compute_dispersion(h):
    return np.sqrt(np.var(h, axis=0).sum())


# %% tags=["otter_ignore"]
def draw_dispersion(figure, graph, n_steps):
    messages, history = normalize_edges(graphs[graph], 60), [data.x]
    for _ in range(10):
        history.append(aggregate_messages(messages, history[-1]))
    ratios = [compute_dispersion(h) / compute_dispersion(data.x) for h in history]
    nodes_axis, ratio_axis = figure.subplots(1, 2)
    nodes_axis.scatter(*data.x[:, :2].T, color="0.88")
    nodes_axis.scatter(*history[n_steps][:, :2].T, c=np.array(["#0072b2", "#e69f00", "#009e73"])[data.labels])
    nodes_axis.set(xlabel="feature 0", ylabel="feature 1", title="Generated nodes by class (grey: step 0)")
    ratio_axis.plot(ratios, "o-", color="#0072b2", markevery=[n_steps])
    ratio_axis.set(xlabel="steps", ylabel="dispersion, relative to step 0", ylim=(-0.05, 1.05))
    return f"On the {graph} graph, step {n_steps} leaves {ratios[n_steps]:.1%} of the dispersion."


coursework.panel(
    draw_dispersion,
    needs=["normalize_edges", "aggregate_messages"],
    graph=ipywidgets.Dropdown(options=list(graphs)),
    n_steps=ipywidgets.IntSlider(1, 0, 10),
)

# %% [raw]
# # BEGIN QUESTION
# name: a2_collapse
# points: 2

# %% [markdown]
# ## 5. Predict the collapse (2 marks)
#
# Take the complete graph on the 60 nodes.
#
# - `common_row`: the three probabilities that the GCN with the untrained `data.weights` gives node 0. Compute them from
#   `data.x` without building a graph, then confirm them with your functions.
# - `max_accuracy`: the highest accuracy, as a fraction, that *any* weights could reach on the nodes `data.test`.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
mean_node = data.x.mean(axis=0, keepdims=True)
mean_node_output = compute_probabilities(lambda h: h, mean_node, data.weights)[0]
majority_fraction = np.bincount(data.labels[data.test]).max() / len(data.test)
# END SOLUTION
common_row = mean_node_output  # SOLUTION
max_accuracy = majority_fraction  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_format(common_row, max_accuracy):
    import numpy as np

    assert np.shape(common_row) == (3,), "common_row is one node's three probabilities, shape (3,)."
    assert abs(np.sum(common_row) - 1) < 0.01, "common_row must sum to 1: take it after the softmax."
    assert max_accuracy < 1, "max_accuracy is a fraction below 1. Can two nodes get different predictions?"
    assert max_accuracy > 0.34, "The classes are not equally common among the test nodes."


# %%
# HIDDEN
def test_common_row(common_row):
    import coursework
    import numpy as np
    from coursework import expect

    data = coursework.load_graph()
    w = data.weights
    e = np.exp((data.x.mean(0) @ w["w1"] + w["b1"]).clip(0) @ w["w2"] + w["b2"])
    expect(common_row, e / e.sum(), "common_row (average the features first, then apply the layers)")


# %%
# HIDDEN
def test_max_accuracy(max_accuracy):
    import coursework
    import numpy as np
    from coursework import expect

    data = coursework.load_graph()
    mistakes = [(np.bincount(data.labels).max() / 60, "count the test nodes only.")]
    expect(
        max_accuracy, max(np.mean(data.labels[data.test] == c) for c in range(3)), "max_accuracy", mistakes
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a2_shrink
# points: 4

# %% [markdown]
# ## 6. Does a larger self-loop weight prevent the collapse? (4 marks)
#
# An implementation can give a node's own features more weight by accident: an adjacency matrix of all ones already has a
# diagonal, and adding $I$ makes it 2.
#
# Take the complete graph on $n$ nodes, with weight 1 between different nodes and weight $s \ge 1$ on each self-loop, so
# that Equation 3 is the case $s = 1$. Degrees are row sums, as before. One step now multiplies every node's
# difference from the mean row by the same factor. Derive that factor and return it as a formula: it is tested on
# graphs that are too large to build.
#
# *Write the weights as $J + cI$, where $J$ is all ones. What does $J$ do to a column that sums to zero?*

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_shrink_factor(n_nodes, self_weight):
    """Return the dispersion after one step, divided by the dispersion before it."""
    # BEGIN SOLUTION
    return (self_weight - 1) / (n_nodes + self_weight - 1)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_four_nodes(compute_shrink_factor):
    from coursework import expect

    mistakes = [
        (3 / 7, "J already has ones on its diagonal, so c is not s."),
        (3 / 6, "that is the weight of a node's own message, part of which contributes to the mean."),
        (2 / 7, "a row has n - 1 ones and one s. Check the degree."),
        (2 / 6**0.5, "you must divide by the square root of the degree twice, once for each end."),
    ]
    expect(compute_shrink_factor(4, 3), 1 / 3, "compute_shrink_factor(4, 3)", mistakes)


# %%
# HIDDEN
def test_random_sizes(compute_shrink_factor):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    for n, s in [(2, 1), (60, 1), (int(rng.integers(5, 12)), 2.5), (60, int(rng.integers(30, 90)))]:
        a, h = np.ones((n, n)), rng.normal(size=n)
        np.fill_diagonal(a, s)
        expected = np.std(a @ h / a.sum(1)) / np.std(h)
        expect(compute_shrink_factor(n, s), expected, f"compute_shrink_factor({n}, {s})")
    expect(
        compute_shrink_factor(3 * 10**9, 10**9),
        0.25,
        "The factor for 3e9 nodes and a self-loop weight of 1e9",
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION


# %% tags=["otter_ignore"]
@coursework.run_demonstration(compute_shrink_factor)
def print_shrink_factors():
    for self_weight in (1, 2, 100, 13_321):
        factor = compute_shrink_factor(13_320, self_weight)
        print(
            f"13,320 clips, self-loop weight {self_weight:6,}: one layer keeps {factor:.4%} of the dispersion"
        )


# %% [markdown]
# ### Try it on videos (no marks)
#
# How much dispersion remains after two steps of your aggregation on the paper's graphs? This uses up to 200 clips of
# `dataset`, set at the top. The default is the kit's demo set, which is generated.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(normalize_edges, aggregate_messages)
def print_video_dispersion():
    import vgcnkit as vk

    title, videos = coursework.load_videos(dataset)
    videos = videos.sample(min(200, len(videos)), random_state=SEED)
    x = vk.extract_features(videos, n_frames=3).reshape(len(videos), -1)
    h = x[:, ::48]  # columns are aggregated independently, so a subset is enough
    for policy in ("self-loop", "knn", "threshold", "complete"):
        messages = normalize_edges(np.argwhere(np.triu(vk.build_graph(x, policy).to_dense())), len(x))
        smoothed = aggregate_messages(messages, aggregate_messages(messages, h))
        print(f"{title}, {policy:9}: {compute_dispersion(smoothed) / compute_dispersion(h):.1%} remains")


# %% [raw]
# # BEGIN QUESTION
# name: a2_written
# points: 5
# manual: true

# %% [markdown]
# ## 7. Which nodes can a GCN never distinguish? (5 marks, written)
#
# Take any unweighted graph, and two nodes $u$ and $v$ that are joined to each other and have the same other neighbours.
# Their features may differ. Prove that the network of question 3 gives them the same probabilities, whatever its weights.
#
# Then show, with a graph of at most three nodes, that the claim is false if $u$ and $v$ have the same neighbours but are
# *not* joined. Finally, in two sentences: a policy joins all clips that were cut from one video, and no others. When does
# that help a GCN, and when does it limit its accuracy?
#
# | rubric | marks |
# |---|---|
# | shows from the degrees that rows $u$ and $v$ of $S$ are equal | 1 |
# | carries that equality through the product, the bias and the softmax | 2 |
# | a counter-example with its graph, features and weights | 1 |
# | applies the result to the policy, with one benefit and one limit | 1 |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A model answer. The sets $\{u\} \cup N(u)$ and $\{v\} \cup N(v)$ are equal, so rows $u$ and $v$ of $A + I$ are equal and
# $\hat d_u = \hat d_v$. Hence $S_{uj} = (A + I)_{uj} / \sqrt{\hat d_u \hat d_j} = S_{vj}$ for every $j$. Row $i$ of $SM$ depends only on
# row $i$ of $S$, so rows $u$ and $v$ of $S H W_2$ are equal for any $H$ and $W_2$. Adding $b_2$ and applying the softmax act on
# each row alone, so the probabilities are equal. Counter-example: two isolated nodes have the same (empty) set of
# neighbours and $S = I$; with features 0 and 1, $W_1 = 1$, $W_2 = (1, 0)$ and zero biases, their logits are $(0, 0)$ and
# $(1, 0)$. Under the policy each video is a clique with no other edge, so all its clips get one prediction, from their
# mean features. That reduces noise when a video shows one action, but if it shows several, only the clips of one
# class can be right.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
