# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 3: Design an edge policy
#
# In the paper, the best graph is the one with no edges. But a graph can help when labels are scarce: a path of
# unlabelled clips can connect a labelled clip to a test clip whose features are far from it.
#
# You will diagnose a graph that does not help, implement a control and a paired comparison, and then design your own
# edge policy. It must beat both the self-loop graph and a random graph on unseen data.
#
# *About two hours, after lessons 06, 09 and 10. 20 marks for code and 5 for a written answer.*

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
task = coursework.load_task(0)

# %% [markdown]
# ## The problem
#
# `task` holds generated features `task.x` for 360 clips in 6 classes. As in UCF101, clips come in groups cut from
# one video (`task.groups`); clips of one group are *siblings*. The classifier sees the labels of only the 12 clips in
# `task.train`. It is scored on `task.test`, the clips of all the other groups.
#
# The classifier is fixed, so that only the graph affects the result. `coursework.compute_accuracy` scales each row of
# features to norm 1, giving $H_0$, and applies the personalised PageRank smoothing of lesson 10:
#
# $$H \leftarrow \alpha\, S H + (1 - \alpha)\, H_0, \qquad \alpha = 0.99, \text{ for 50 steps},$$
#
# where $S$ is the normalised adjacency matrix with self-loops. A test clip then gets the label of the training clip with
# the highest cosine similarity in $H$. With no edges, $S = I$ and the smoothing does nothing: that is the self-loop graph.
#
# The baseline policy joins each clip to its five nearest neighbours. *How much do you expect it to gain?*

# %%
no_edges = np.zeros((360, 360))
knn_graph = coursework.build_knn_graph(task.x, k=5)
print(f"self-loop: {coursework.compute_accuracy(no_edges, task):.1%} on generated features")
print(f"5 nearest: {coursework.compute_accuracy(knn_graph, task):.1%}")

# %% [raw]
# # BEGIN QUESTION
# name: a3_diagnose
# points: 4

# %% [markdown]
# ## 1. Diagnose the kNN graph (4 marks)
#
# `knn_graph` is a symmetric matrix of zeros and ones. Compute two fractions of its edges:
#
# - `purity`, also called edge homophily: those that join two clips of one class. You may read `task.labels` to evaluate
#   a graph, never to build one.
# - `sibling_fraction`: those that join two clips of one group.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
first_ends, second_ends = np.nonzero(knn_graph)
is_same_class = task.labels[first_ends] == task.labels[second_ends]
is_same_group = task.groups[first_ends] == task.groups[second_ends]
# END SOLUTION
purity = is_same_class.mean()  # SOLUTION
sibling_fraction = is_same_group.mean()  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_format(purity, sibling_fraction):
    assert max(purity, sibling_fraction) <= 1, "Give fractions, not counts or percentages."
    assert min(purity, sibling_fraction) > 0.1, "Divide by the number of edges, not of matrix entries."
    assert sibling_fraction <= purity, (
        "Siblings share a class, so purity cannot be the smaller. Are they swapped?"
    )


# %%
# HIDDEN
def test_purity(purity):
    import coursework
    from coursework import expect

    task = coursework.load_task(0)
    a = coursework.build_knn_graph(task.x)
    expect(
        purity, a[task.labels[:, None] == task.labels].sum() / a.sum(), "purity, as a fraction of the edges,"
    )


# %%
# HIDDEN
def test_sibling_fraction(sibling_fraction):
    import coursework
    from coursework import expect

    task = coursework.load_task(0)
    a = coursework.build_knn_graph(task.x)
    expected = a[task.groups[:, None] == task.groups].sum() / a.sum()
    expect(sibling_fraction, expected, "sibling_fraction, as a fraction of the edges,")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a3_reach
# points: 3

# %% [markdown]
# ## 2. Which nodes can a label reach? (3 marks)
#
# Purity does not say whether a graph connects the labelled nodes to the others. Return the fraction of the **unlabelled**
# nodes that are at most `n_hops` edges from some labelled node. Any positive entry of `adjacency` is an edge. `train` is
# the array of labelled node indices, and at least one node is not in it.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_reachable_fraction(adjacency, train, n_hops):
    """Return the fraction of unlabelled nodes within `n_hops` edges of a labelled node."""
    # BEGIN SOLUTION
    reached = np.isin(np.arange(len(adjacency)), train)
    for _ in range(n_hops):
        reached = reached | (adjacency[reached] > 0).any(axis=0)
    return np.delete(reached, train).mean()
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_path_graph(compute_reachable_fraction):
    import numpy as np
    from coursework import expect

    mistakes = [
        (4 / 7, "exclude the labelled nodes from the count."),
        (3 / 7, "divide by the number of unlabelled nodes."),
        (4 / 6, "a labelled node is not one of the nodes reached."),
        (2 / 6, "count the nodes at most 3 hops away, not the ends of walks of exactly 3 steps."),
        (1 / 6, "take all 3 hops, and keep the nodes that the earlier ones reached."),
    ]
    actual = compute_reachable_fraction(np.eye(7, k=1) + np.eye(7, k=-1), np.array([0]), 3)
    expect(actual, 3 / 6, "The result for 3 hops from one end of a path of 7 nodes", mistakes)


# %%
# HIDDEN
def test_weighted_path(compute_reachable_fraction):
    import numpy as np
    from coursework import expect

    path = 0.01 * (np.eye(9, k=1) + np.eye(9, k=-1))
    actual = [compute_reachable_fraction(path, np.array([0, 2]), n_hops) for n_hops in (0, 1, 2, 8)]
    expect(actual, [0, 2 / 7, 3 / 7, 1], "The result for 0, 1, 2 and 8 hops on a path with weights 0.01")


# %%
# HIDDEN
def test_large_graph(compute_reachable_fraction):
    import coursework
    import generators
    import numpy as np
    from coursework import expect
    from scipy.sparse.csgraph import shortest_path

    task = generators.generate_task(HIDDEN_SEED)
    a = coursework.build_knn_graph(task.x, 7)
    hops = shortest_path(a, unweighted=True, indices=task.train).min(axis=0)
    for n_hops in (1, 4):
        actual = compute_reachable_fraction(a, task.train, n_hops)
        expect(actual, np.mean(hops[hops > 0] <= n_hops), f"The result for {n_hops} hops on 360 clips")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION


# %% tags=["otter_ignore"]
@coursework.run_demonstration(compute_reachable_fraction)
def print_reachable_fraction():
    fraction = compute_reachable_fraction(knn_graph, task.train, 10)
    print(f"Within 10 hops, the labels reach {fraction:.0%} of the other clips.")


# %% [raw]
# # BEGIN QUESTION
# name: a3_control
# points: 4

# %% [markdown]
# ## 3. Build the control (4 marks)
#
# If a graph helps, is that because of *which* clips it joins, or would any smoothing help? A fair control has random
# edges and is otherwise the same: **every node keeps its degree**.
#
# Build it by double edge swaps. Draw two edges $a\!-\!b$ and $c\!-\!d$, and replace them with $a\!-\!d$ and $c\!-\!b$, unless
# that would create a self-loop or an edge that already exists. Five attempts per edge are enough.
#
# Treat any positive entry as an edge, and return a new symmetric matrix of zeros and ones. Draw every random number
# from `rng`, a NumPy generator. A graph with fewer than two edges has nothing to swap.

# %% [raw]
# # BEGIN SOLUTION


# %%
def rewire_edges(adjacency, rng):
    """Return a random graph in which every node has the degree that it has in `adjacency`."""
    # BEGIN SOLUTION
    joined = adjacency > 0
    ends = rng.permuted(np.argwhere(np.triu(joined)), axis=1).tolist()
    for first, second in rng.integers(max(len(ends), 1), size=(5 * len(ends), 2)).tolist():
        (a, b), (c, d) = ends[first], ends[second]
        if a == d or c == b or joined[a, d] or joined[c, b]:
            continue
        joined[a, b] = joined[b, a] = joined[c, d] = joined[d, c] = False
        joined[a, d] = joined[d, a] = joined[c, b] = joined[b, c] = True
        ends[first], ends[second] = [a, d], [c, b]
    return joined.astype(float)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_degrees(rewire_edges):
    import coursework
    import numpy as np

    a = coursework.build_knn_graph(np.random.default_rng(0).normal(size=(60, 3)), 4)
    b = rewire_edges(a.copy(), np.random.default_rng(1))
    assert np.shape(b) == a.shape, "Return a matrix of the same shape."
    assert (b == b.T).all(), "The result is not symmetric. Change both [i, j] and [j, i]."
    assert not b.diagonal().any(), "A swap created a self-loop. Skip it when the two new ends are one node."
    assert b.sum() == a.sum(), "The number of edges changed. Skip existing edges, and update your edge list."
    assert (b.sum(1) == a.sum(1)).all(), (
        "Each node must keep its own degree. Permuting the nodes does not do that."
    )
    assert (a * b).sum() < 0.3 * a.sum(), (
        "Too many of the original edges remain. Attempt five swaps per edge."
    )


# %%
def test_seeding(rewire_edges):
    import coursework
    import numpy as np

    a = coursework.build_knn_graph(np.random.default_rng(0).normal(size=(40, 3)), 3)
    argument = a.copy()
    first = np.array(rewire_edges(argument, np.random.default_rng(1)))
    assert (argument == a).all(), "Your function modified its input. Work on a copy."
    repeated, other = (rewire_edges(a.copy(), np.random.default_rng(seed)) for seed in (1, 2))
    assert np.array_equal(first, repeated), "One seed must give one graph. Draw from rng, not from np.random."
    assert not np.array_equal(first, other), "Two seeds gave the same graph. Draw from the rng argument."


# %%
# HIDDEN
def test_class_structure_is_removed(rewire_edges):
    import coursework
    import generators
    import numpy as np
    from coursework import expect

    task = generators.generate_task(HIDDEN_SEED)
    a = coursework.build_knn_graph(task.x)
    b = rewire_edges(a.copy(), np.random.default_rng(HIDDEN_SEED))
    expect(np.sum(b, axis=1), a.sum(1), "The list of degrees after rewiring 360 clips")
    assert (b == b.T).all() and not b.diagonal().any(), "The result must be symmetric, with no self-loops."
    assert b[task.labels[:, None] == task.labels].sum() < 0.25 * b.sum(), (
        "The edges still follow the classes."
    )


# %%
# HIDDEN
def test_weighted_and_empty_graphs(rewire_edges):
    import coursework
    import numpy as np
    from coursework import expect

    a = coursework.build_knn_graph(np.random.default_rng(HIDDEN_SEED).normal(size=(50, 3)), 3)
    argument = 0.3 * a
    b, repeated = (np.array(rewire_edges(argument, np.random.default_rng(1))) for _ in range(2))
    expect(b.sum(1), a.sum(1), "The list of degrees of a weighted graph, rewired to zeros and ones,")
    assert not b.diagonal().any() and (a * b).sum() < 0.4 * a.sum(), "A weighted graph must be rewired too."
    assert (argument == 0.3 * a).all() and (b == repeated).all(), "Use only rng, and do not modify the input."
    expect(
        rewire_edges(np.zeros((3, 3)), np.random.default_rng(0)), np.zeros((3, 3)), "An empty graph, rewired,"
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a3_gain
# points: 3

# %% [markdown]
# ## 4. Compare in pairs (3 marks)
#
# With 12 labels, accuracy depends strongly on which clips are labelled. So we score two graphs on the *same* $n$
# tasks and take the $n$ differences, which cancels the variation that the two graphs share.
#
# Return the mean of `scores - baseline` and its standard error, $s / \sqrt{n}$, where $s$ is the sample standard
# deviation of the differences (with $n - 1$ in its denominator). Both inputs are arrays.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_paired_gain(scores, baseline):
    """Return (mean gain, its standard error)."""
    # BEGIN SOLUTION
    differences = np.asarray(scores) - np.asarray(baseline)
    return differences.mean(), differences.std(ddof=1) / np.sqrt(len(differences))
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_four_tasks(compute_paired_gain):
    import numpy as np
    from coursework import expect

    actual = compute_paired_gain(np.array([0.5, 0.9, 0.6, 0.8]), np.array([0.4, 0.6, 0.5, 0.5]))
    mistakes = [
        ([0.2, 0.05], "np.std divides by n unless you pass ddof=1."),
        ([0.2, 0.1155], "that is the standard deviation. Divide it by the square root of n."),
        ([0.2, 0.1], "subtract task by task first, then take the standard error of those differences."),
        ([-0.2, 0.0577], "subtract the baseline from the scores, not the scores from the baseline."),
    ]
    expect(actual, [0.2, 0.0577], "The result for four tasks", mistakes)


# %%
# HIDDEN
def test_random_scores(compute_paired_gain):
    import numpy as np
    from coursework import expect
    from scipy.stats import sem

    a, b = np.random.default_rng(HIDDEN_SEED).random((2, 7))
    expect(compute_paired_gain(a, b), [np.mean(a - b), sem(a - b)], "The result for 7 tasks", tolerance=1e-6)


# %%
# HIDDEN
def test_constant_difference(compute_paired_gain):
    import numpy as np
    from coursework import expect

    scores = np.array([0.2, 0.9, 0.5])
    for gain in (-0.05, 0.1):
        expect(compute_paired_gain(scores, scores - gain), [gain, 0], f"The result when every gain is {gain}")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a3_policy
# points: 6

# %% [markdown]
# ## 5. Your policy (6 marks)
#
# Build a graph from the features and the groups alone. Return a symmetric matrix with a zero diagonal and no negative
# entry; weights are allowed. The mean number of neighbours may be at most 20. Use the parameter `k` as you
# like: the panel varies it, and grading uses the default that you write.
#
# The tests call your policy once on each of 24 unseen tasks, all within one time limit. Marks depend on the mean gain in
# accuracy, in percentage points:
#
# | your graph beats | by at least | marks |
# |---|---|---|
# | the self-loop graph, and a random graph (yours, with its nodes permuted) | 5 points each | 2 |
# | the self-loop graph | 10 points | 2 |
# | the self-loop graph | 15 points | 2 |
#
# Change one thing at a time, and keep notes for the written answer. Start from three questions. Which edges did questions
# 1 and 2 show to be uninformative? Is Euclidean distance the best measure of similarity for these features? Which edges
# are most likely to join two classes, and what does one such edge do over 50 steps?

# %% [raw]
# # BEGIN SOLUTION


# %%
def my_policy(x, groups, k=12):
    """Map (n_clips, d) features and each clip's group to an (n_clips, n_clips) adjacency matrix."""
    # BEGIN SOLUTION
    unit = x / np.linalg.norm(x, axis=1, keepdims=True)
    siblings = groups[:, None] == groups
    similarity = np.where(siblings, -np.inf, unit @ unit.T)
    chosen = np.zeros(similarity.shape, bool)
    np.put_along_axis(chosen, np.argsort(-similarity, axis=1)[:, :k], True, axis=1)
    kept = (chosen & chosen.T) | siblings
    np.fill_diagonal(kept, False)
    return kept.astype(float)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_constraints(my_policy):
    import coursework
    import numpy as np

    task = coursework.load_task(1)
    a = my_policy(task.x, task.groups)
    assert np.shape(a) == (360, 360), "Return a dense matrix with one row and one column for each clip."
    a = np.asarray(a, dtype=float)
    assert np.isfinite(a).all() and a.min() >= 0, "Weights must be finite and not negative."
    assert np.allclose(a, a.T), "Not symmetric: i may choose j while j does not choose i."
    assert not a.diagonal().any(), "Clear the diagonal: each clip is its own nearest neighbour."
    assert np.count_nonzero(a) <= 20 * 360, "The mean number of neighbours exceeds 20."


# %%
def test_practice_gain(my_policy):
    import coursework
    import numpy as np

    gains = []
    for task in map(coursework.load_task, range(8)):
        a = np.asarray(my_policy(task.x.copy(), task.groups), dtype=float)
        gains.append(100 * (coursework.compute_accuracy(a, task) - coursework.compute_accuracy(0 * a, task)))
    assert np.mean(gains) >= 5, (
        f"On 8 practice tasks you gain {np.mean(gains):.1f} points; the first marks need 5."
    )


# %%
# HIDDEN
def test_beats_both_baselines(my_policy):
    import generators

    gain = min(generators.compute_policy_gains(my_policy, HIDDEN_SEED))
    assert gain >= 5, f"You gain {gain:.1f} points, below 5. Do your edges leave a clip's own group?"


# %%
# HIDDEN
def test_gains_10_points(my_policy):
    import generators

    gain, _ = generators.compute_policy_gains(my_policy, HIDDEN_SEED)
    assert gain >= 10, f"You gain {gain:.1f} points, below 10. Does a row's norm affect your distance?"


# %%
# HIDDEN
def test_gains_15_points(my_policy):
    import generators

    gain, _ = generators.compute_policy_gains(my_policy, HIDDEN_SEED)
    assert gain >= 15, f"You gain {gain:.1f} points, below 15. Do both ends of each edge choose it?"


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Inspect your graph
#
# The panel calls *your* policy. Clips are sorted by class and then by group, so an edge outside the six squares joins
# two classes. Try several tasks before you accept a change.


# %% tags=["otter_ignore"]
def draw_policy(figure, k, task_index):
    task = coursework.load_task(task_index)
    adjacency = np.asarray(my_policy(task.x, task.groups, k), dtype=float)
    order = np.lexsort((task.groups, task.labels))
    matrix_axis, bar_axis = figure.subplots(1, 2)
    matrix_axis.imshow(adjacency[np.ix_(order, order)] > 0, cmap="Greys", vmin=0, vmax=1)
    for start in range(0, 360, 60):
        matrix_axis.fill_between([start, start + 59], start, start + 59, color="#56b4e9", alpha=0.2)
    matrix_axis.set(xlabel="clip", ylabel="clip", title="Your edges")
    graphs = {"self-loop": no_edges, "5 nearest": coursework.build_knn_graph(task.x), "yours": adjacency}
    scores = [100 * coursework.compute_accuracy(a, task) for a in graphs.values()]
    bar_axis.bar_label(bar_axis.bar(list(graphs), scores, color=["0.6", "0.6", "#0072b2"]), fmt="%.0f")
    bar_axis.set(ylabel="test accuracy (%)", ylim=(0, 108), title=f"Generated task {task_index}")
    degree = np.count_nonzero(adjacency) / len(adjacency)
    return f"With k = {k}, the mean degree is {degree:.1f}, and you gain {scores[2] - scores[0]:.1f} points."


coursework.panel(
    draw_policy,
    needs=["my_policy"],
    k=ipywidgets.IntSlider(12, 1, 30),
    task_index=ipywidgets.IntSlider(0, 0, 7),
)

# %% [markdown]
# ### The experiment
#
# You tuned your policy on tasks 0 to 7, so its score on them is optimistic. When your design is final, run this
# once: it uses the twelve held-out tasks, your control and your standard error.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(my_policy, rewire_edges, compute_paired_gain)
def run_experiment():
    rng, rows = np.random.default_rng(SEED), []
    for task in map(coursework.load_task, range(8, 20)):
        adjacency = np.asarray(my_policy(task.x, task.groups), dtype=float)
        graphs = (adjacency, no_edges, rewire_edges(adjacency, rng))
        rows.append([coursework.compute_accuracy(a, task) for a in graphs])
    yours, self_loop, control = 100 * np.array(rows).T
    print(
        f"Generated tasks: yours {yours.mean():.1f}%, self-loop {self_loop.mean():.1f}%, random {control.mean():.1f}%"
    )
    for name, baseline in {"the self-loop graph": self_loop, "the random control": control}.items():
        gain, standard_error = compute_paired_gain(yours, baseline)
        print(f"Gain over {name}: {gain:.1f} points, standard error {standard_error:.1f}")


# %% [markdown]
# ### Try it on videos (no marks)
#
# Those tasks were designed so that a graph can help. Does your policy transfer to ResNet50 features of `dataset`, set at
# the top, with two labels per class? The default is the kit's demo set, which is generated and small. This is a single
# draw of labels, so it has no standard error, and the gain may be absent.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(my_policy, rewire_edges)
def print_video_accuracies():
    from types import SimpleNamespace

    import vgcnkit as vk

    title, videos = coursework.load_videos(dataset)
    x = vk.extract_features(videos, n_frames=3).reshape(len(videos), -1)
    split = vk.make_split(videos, "groups", seed=SEED, labels_per_class=2)
    task = SimpleNamespace(
        x=x - x.mean(axis=0), labels=videos.label.to_numpy(), train=split.train, test=split.test
    )
    adjacency = np.asarray(my_policy(task.x, videos.group.factorize()[0]), dtype=float)
    control = rewire_edges(adjacency, np.random.default_rng(SEED))
    for name, a in {"self-loop": 0 * adjacency, "yours": adjacency, "random": control}.items():
        print(f"{title}, {name:9}: {coursework.compute_accuracy(a, task):.0%}")


# %% [raw]
# # BEGIN QUESTION
# name: a3_written
# points: 5
# manual: true

# %% [markdown]
# ## 6. Justify your design (5 marks, written)
#
# In at most 250 words: why does the kNN graph fail, what did you change, and what is the evidence that it worked?
#
# | rubric | marks |
# |---|---|
# | explains the failure with your numbers from questions 1 and 2 | 1 |
# | one design choice, with the accuracy with and without it | 2 |
# | both gains with their standard errors, and what the control rules out | 1 |
# | one reason why the gain might not transfer to real videos | 1 |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A model answer. The kNN graph is nearly pure only because nearly all its edges join siblings: it splits into small
# components, and the labels reach few clips outside their own groups. I use cosine similarity, since a row's norm depends
# on its group and not on its class, and I search for neighbours only in other groups. I keep an edge only if both ends
# choose it, because one edge between classes mixes them under repeated smoothing, and I join siblings so that no clip is
# isolated. (Expect two accuracies on the same tasks that differ in one choice, and the two gains printed by the
# experiment, each several standard errors above zero.) The control has the same degrees and scores far below the
# self-loop graph, so smoothing alone does not help: the choice of neighbours does. Here each class is a connected curve
# by construction. Real classes may form separate clusters, and real neighbours may share a background and not an action.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
