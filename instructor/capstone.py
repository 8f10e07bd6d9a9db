# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Capstone: Your own edge policy or layer
#
# Invent an edge policy or a graph layer, compare it with the baselines and with a control, and report the result in two
# pages. The marks are for the experiment and the argument. A well-supported negative result can earn full marks.
#
# *About ten hours over two weeks, after lessons 09, 10 and 12 and assignments 3 and 4. 50 marks, all given by your instructor from
# this notebook; the rubric is at the end.*
#
# **Instructions.** Use all of `vgcnkit` here. The notebook runs as it stands, with an example policy that you replace.
# To submit, restart the kernel, run all cells, save it with its outputs, and upload this one file.
#
# The default `dataset` is generated, so it is only for testing your code. Report results on real clips: set `dataset` to
# `"ucf101-subset"` or to a directory of your own videos.

# %% tags=["parameters"]
dataset: str = "demo"  # demo, ucf101-subset, a directory of class directories, or a CSV file

# %%
import importlib

import pandas as pd

import vgcnkit as vk

clips = vk.load_dataset(dataset)
print(vk.dataset.get_dataset_info(clips).title, "has", len(clips), "clips")

# %% [markdown]
# ## 1. State a hypothesis
#
# Before you run anything, write down what your method changes, why that should help, and which result would show that it
# does not. Some starting points:
#
# | kind | idea | a control that lacks only that idea |
# |---|---|---|
# | policy | keep an edge only if its ends share several neighbours | remove the same number of edges at random |
# | policy | choose each node's number of neighbours from the local density | a fixed number, with the same mean degree |
# | policy | join clips by how their frames change, not by their appearance | the same rule on appearance features |
# | layer | aggregate by the maximum and not by a weighted sum | the same layer with a weighted sum |
# | layer | let each node learn how much to trust its neighbours | the same layer with that weight fixed |
#
# ## 2. Write the method and its control
#
# This cell writes a module, so that both this notebook and the run file can import it. A policy takes the features `x`, of
# shape `(n_nodes, d)`, and returns a matrix of non-negative weights, which the kit symmetrises. Its keyword parameters
# become options of the experiment. The example's control has the same degrees and permuted nodes, so it tests only whether
# the choice of neighbours matters. Yours should remove exactly the part that you claim as your idea.

# %%
# %%writefile capstone_method.py
import numpy as np

import vgcnkit as vk


def build_edges(x, n_neighbors=5):
    """Example: join each clip to its nearest clips by centred cosine distance. Replace this."""
    distances = np.array(vk.pairwise_distances(x, "centred"))
    np.fill_diagonal(distances, np.inf)
    return distances <= np.sort(distances, axis=1)[:, [n_neighbors - 1]]


def build_control_edges(x, n_neighbors=5, seed=0):
    """Example: the same graph with its nodes permuted. Replace this."""
    order = np.random.default_rng(seed).permutation(len(x))
    return build_edges(x, n_neighbors)[np.ix_(order, order)]


METHOD = vk.ModelSpec(model="propagate", policy=build_edges)
CONTROL = vk.ModelSpec(model="propagate", policy=build_control_edges)

# %% [markdown]
# To design a layer instead, put this below `%%writefile`.
# A layer is created with `channels` and `activation`, and is called on
# `[x, a]`, where `a` is the sparse normalised adjacency matrix. Then use `"gcn-self-loop"` and `"sage-knn"` as baselines
# below, and tune an option of your own, or `width`, in place of `n_neighbors`.
#
# ```python
# import vgcnkit as vk
# from vgcnkit.layers import keras, tf
#
#
# class SkipConv(keras.layers.Layer):
#     """Example: transform a node's own features and its neighbours' separately."""
#
#     def __init__(self, channels, activation=None):
#         super().__init__()
#         self.dense = keras.layers.Dense(channels, activation)
#
#     def call(self, inputs):
#         x, a = inputs
#         return self.dense(tf.concat([x, tf.sparse.sparse_dense_matmul(a, x)], axis=1))
#
#
# METHOD = vk.ModelSpec(model="gcn", policy="knn", layer=SkipConv)
# CONTROL = vk.ModelSpec(model="gcn", policy="knn", layer="gcn")  # the same graph, with no separate self term
# ```
#
# ## 3. Choose settings on development clips
#
# A setting that is chosen by test accuracy makes that accuracy optimistic. So every third group of each class is set aside
# for development. Try as many ideas as you like on those clips: the final comparison does not use them.

# %%
group_ranks = clips.groupby("label").group.transform(lambda groups: groups.factorize()[0])
development_clips = clips[group_ranks % 3 == 0].reset_index(drop=True)
evaluation_clips = clips[group_ranks % 3 != 0].reset_index(drop=True)
print(len(development_clips), "development clips and", len(evaluation_clips), "evaluation clips")

# %%
import capstone_method

importlib.reload(capstone_method)  # use the latest version of the module

seeds, options = [0, 1, 2], {"labels_per_class": 2}
method = {"method": capstone_method.METHOD}
trials = pd.concat(
    vk.compare(development_clips, method, ["groups"], seed=seed, n_neighbors=n_neighbors, **options).table
    for n_neighbors in (3, 10)
    for seed in seeds
)
development_accuracy = trials.groupby("n_neighbors").accuracy.mean()
options["n_neighbors"] = int(development_accuracy.idxmax())
development_accuracy.to_frame().round(3)

# %% [markdown]
# ## 4. Compare with the baselines and the control
#
# Run this when the design is final. Every row gets the same labels, and the same splits by groups, as in lesson 09.
# `low` and `high` bound a 95% interval from resampling whole groups.

# %%
models = {
    "method": capstone_method.METHOD,
    "control": capstone_method.CONTROL,
    "no edges": "propagate-no-edges",
    "kNN": "propagate",
    "probe": "probe",
}
runs = [vk.compare(evaluation_clips, models, ["groups"], seed=seed, **options) for seed in seeds]
report = vk.Report.concat(runs)
report.summary().round(3)

# %% [markdown]
# Two overlapping intervals do not show that two rows are equal. The paired gain compares them on the same test clips, and
# its interval is the one to report.

# %%
gains = pd.DataFrame({name: report.gain("method", over=name) for name in models if name != "method"}).T
gains.rename_axis("method over").round(3)

# %% [markdown]
# ## 5. Test whether the result holds
#
# `capstone.yaml` repeats the comparison for several numbers of labels per class. Copy your chosen settings into it, then run
# it in a terminal, from this directory:
#
# ```sh
# vgcnkit run capstone.yaml -p dataset ucf101-subset --out capstone_results
# ```
#
# The command writes a report with figures, and resumes if it is interrupted. It uses all clips, including the development
# clips, so take your main result from section 4. Add cells here that read its results with
# `vk.load_report("capstone_results")` and draw the figure for your report.

# %% [raw]
# # BEGIN QUESTION
# name: capstone_report
# points: 50
# manual: true

# %% [markdown]
# ## 6. Report (50 marks, written)
#
# Write two pages, at most 1,000 words, under these headings: Hypothesis, Method, Experiment, Results, Limitations. Include one
# table of results, and refer to one figure in this notebook. Name the data set, and say if it is generated.
#
# | rubric | marks |
# |---|---|
# | hypothesis: a specific idea, why it should help, and the result that would refute it | 8 |
# | method: an equation or pseudocode that matches working code, which uses no test label | 10 |
# | experiment: real clips, a split by groups, the baselines, at least three seeds, and settings chosen on development clips | 8 |
# | control: it differs from the method in the claimed idea only, and the report says what it rules out | 8 |
# | results: paired gains with intervals, a labelled figure, and a conclusion no stronger than the intervals allow | 10 |
# | limitations: where the result may not hold, and the next experiment; the report is clear and within its length | 6 |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A model answer depends on the student's idea. For each criterion, give full marks if every part is present and correct, half if
# one part is missing or wrong, and none otherwise. Check that the numbers in the report match the notebook's outputs. A
# negative result loses no marks. A gain that is claimed without a control, or whose interval includes zero, earns at most half
# of the marks for results.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
