# %% [markdown] tags=["slide"]
# # 00. Start here: the data, the method and three puzzles
#
# **Does a video classifier improve when similar videos share information?**
#
# Costa, Saito and Bugatti (2021) tested this idea. They made each video a [node](../docs/glossary.md#node) of a
# [graph](../docs/glossary.md#graph), joined pairs of videos by [edges](../docs/glossary.md#edge), and trained a
# graph convolutional network ([GCN](../docs/glossary.md#gcn)) to name the action in each video.
#
# ![The pipeline: clips, frames, features, nodes, edges, model and evaluation](diagrams/pipeline.svg)

# %% [markdown]
# This course rebuilds their paper one stage at a time, and uses it to teach graph neural networks. You need Python,
# matrix multiplication and a basic idea of convolutional networks. You do not need a GPU.
#
# After this lesson you can:
#
# - choose the data for the course, and describe it by clips, classes and groups;
# - name the stages of the method, and the shape of the array that each produces;
# - state what the paper reports, and which three results need an explanation.
#
# Run each cell with Shift+Enter. At **Predict**, write down an answer before you continue. At **Your turn**, replace
# each `...` with code and run the cell: it tells you whether you are right.
#
# Every lesson begins with a cell of parameters. Leave it unchanged for now.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice below
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from pathlib import Path

import ipywidgets as w
import numpy as np

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.widgets import Pages, check_answer, explore, play

vk.check_parameters(globals())
figures.use_style()

# %% [markdown]
# ## Choose the data
#
# The paper uses [UCF101](../docs/glossary.md#ucf101): 13,320 short YouTube videos of 101 actions. It is large, so the
# course starts with a small [demo set](../docs/glossary.md#demo-set) that the kit generates on your computer.
#
# | `choice` | data | download |
# |---|---|---|
# | `"demo"` | generated animations of 8 actions (the default) | none |
# | `"ucf101-subset"` | real videos of 10 UCF101 classes | 171 MB |
# | `"ucf101"` | all of UCF101 | 7 GB |
# | `"~/my_videos"` | your own directory, with one subdirectory for each class, or a [CSV file](../docs/data.md) | none |
#
# To change the data, set `choice` and run the next two cells. The choice is stored, and **every lesson then uses it**,
# unless you set that lesson's `dataset` parameter. A relative path starts from this notebook's directory.

# %%
choice = ""  # a value from the table; empty keeps the current choice
if choice:
    vk.set_course_dataset(choice, skip_unreadable=skip_unreadable)

# %% tags=["nbval-check-output"]
clips = vk.load_course_dataset(dataset, skip_unreadable)
clips = clips.dropna(subset="label")  # lesson 13 uses clips that have no label
title = clips.attrs["title"]
figures.format_table(clips[["name", "label", "group"]].head(6))

# %% [markdown]
# `clips` is a pandas table with one row for each [clip](../docs/glossary.md#clip), or short video. Its `label` is the
# class: the action that we want to predict. Here is the middle frame of one clip from each class (24 classes at most).
#
# > **Predict.** Which classes can you recognise from one frame? Which pair needs more than one?

# %%
examples = clips.iloc[figures.sample_row_indices(clips.label, n_classes=24, per_class=1, seed=seed)]
middle_frames = vk.read_pixels(examples, n_frames=1, size=112, sampling="centres")[:, 0]
figures.plot_thumbnails(middle_frames, examples.label, title=f"One clip of each class: {title}")

# %% [markdown]
# A pose, an object or a place identifies some actions. Others differ only in time: one frame of a person above a
# chair does not show whether the person is sitting down or standing up.
#
# ### Groups
#
# The authors of UCF101 cut several clips from each source video. The clips of one source form a
# [group](../docs/glossary.md#group), and we call them [siblings](../docs/glossary.md#sibling). The file name records
# the group: `v_Archery_g08_c03` is clip 3 of group 8 of the class Archery. The demo set has the same structure. A clip
# whose source is unknown forms a group of its own.
#
# In the panel, **Next** plays the next sibling, and the slider selects another group. Which changes the picture more?


# %%
def browse_group(label, group_number):
    groups = [rows for _, rows in clips[clips.label == label].groupby("group")]
    siblings = groups[min(group_number, len(groups)) - 1].head(8)
    images = vk.read_pixels(siblings, n_frames=1, size=112, sampling="centres")[:, 0]
    return [
        figures.plot_thumbnails(images, siblings["name"], title=f"Group {siblings.group.iloc[0]}"),
        Pages(siblings, lambda page: play(page.iloc[0]), page_size=1),
    ]


class_sizes = clips.groupby("label").agg(clips=("name", "size"), groups=("group", "nunique"))
explore(
    browse_group,
    label=w.Dropdown(options=list(class_sizes.index), description="class"),
    group_number=w.IntSlider(1, min=1, max=class_sizes.groups.max(), description="group"),
)

# %% [markdown]
# Siblings usually share the person, the clothes, the background and the camera. None of these is the action, but a
# model can use them to recognise a sibling of a training clip. This will matter when we test a model.
#
# **Your turn.** The [accuracy](../docs/glossary.md#accuracy) of a model is the share of clips that it labels correctly.
# The simplest [baseline](../docs/glossary.md#baseline) always answers with the most frequent class. Compute its
# accuracy from a list of labels. A useful model must score more than this.


# %%
def compute_majority_accuracy(labels):
    classes, counts = np.unique(labels, return_counts=True)
    return ...


check_answer(
    compute_majority_accuracy,
    [0.75, 0.4],
    inputs=[(["run", "run", "walk", "run"],), (["a", "b", "b", "c", "c"],)],
    hint="The baseline is correct on the clips of the largest class, and on no others.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_majority_accuracy(labels):
#     classes, counts = np.unique(labels, return_counts=True)
#     return counts.max() / len(labels)
# ```
#
# With $C$ classes of equal size this is $1 / C$, which is called chance.
#
# </details>

# %% [markdown]
# ## Run the method once
#
# We now send a few clips through the pipeline. Each stage has its own lesson, so follow only the array shapes. This
# also tests your installation, because the stages use a video decoder, PyTorch and TensorFlow. The first run
# downloads the weights of ResNet50 (about 100 MB).
#
# 1. **Frames.** Keep $M$ evenly spaced frames of each clip. The paper keeps 3.
# 2. **Features.** A pretrained image network, the [backbone](../docs/glossary.md#backbone), turns each frame into a
#    [feature vector](../docs/glossary.md#feature-vector).
# 3. **Nodes.** Concatenate the $M$ vectors of a clip. The result is one row of the matrix $X$.

# %% tags=["nbval-check-output"]
sample = clips.iloc[figures.sample_row_indices(clips.label, n_classes=4, per_class=5, seed=seed)]
frames = vk.read_frames(sample.iloc[0], n_frames)
features = vk.extract_features(sample, n_frames, backbone)
x = features.reshape(len(sample), -1)
print("frames of one clip (M, height, width, RGB):", frames.shape)
print("features (N clips, M, features per frame): ", features.shape)
print("nodes X (N, features per clip):            ", x.shape)

# %% [markdown]
# 4. **Edges.** Videos do not come with a graph, so a rule must build one. The paper calls this rule an
#    [edge policy](../docs/glossary.md#edge-policy), and tests three. No policy reads the labels. The graph is stored
#    as an [adjacency matrix](../docs/glossary.md#adjacency-matrix) $A$: $A_{ij}$ is 1 if nodes $i$ and $j$ are
#    neighbours, and 0 otherwise.
#
# ![The self-loop, complete and threshold policies on seven nodes](diagrams/edge-policies.svg)
#
# 5. **Model.** A GCN layer replaces each row of $X$ with a weighted sum of that row and its neighbours' rows, and then
#    applies an ordinary neural network layer. The weights of the sum are in a matrix $S$, computed from $A$. The last
#    layer gives each node a probability for each class.
#
# Here is one layer from Spektral, a library of graph neural networks. It is untrained, so only its shape matters.

# %% tags=["nbval-check-output"]
adjacency = vk.build_graph(x, "threshold").to_dense()
s = vk.normalize(adjacency).astype("float32")
layer = vk.layers.GCNConv(sample.label.nunique(), activation="softmax")
probabilities = np.asarray(layer([x, s]))
print("adjacency A (N, N):          ", adjacency.shape)
print("probabilities (N, C classes):", probabilities.shape)
print("Every stage ran, so your installation works.")

# %% [markdown]
# ## What the paper reports
#
# The authors train on 60% of UCF101 and test on the other 40%. They compare a GCN on each of the three graphs with
# four baselines that use no graph. [C3D](../docs/glossary.md#c3d) and [LRCN](../docs/glossary.md#lrcn) learn from
# pixels. A multilayer perceptron ([MLP](../docs/glossary.md#mlp)) and a recurrent network
# ([LSTM](../docs/glossary.md#lstm)) read the same features as the GCN.
#
# > **Predict.** If similar clips help each other, which of the three graphs should be best?

# %% tags=["slide"]
paper = vk.paper_table().sort_values("accuracy", ascending=False)
figures.plot_accuracy_bars({"the paper": paper}, title="UCF101, as reported in the paper's Table 2")

# %% [markdown] tags=["slide-continue"]
# The best model uses the self-loop graph, in which no clip is joined to any other clip.

# %% [markdown]
# The authors call this result surprising, and suggest that the other two graphs add noise. To understand it, we must
# know what each graph does to the features.
#
# ## Three puzzles
#
# Take four nodes with one feature each. On the self-loop graph and on the complete graph, multiplication by $S$
# replaces each value with the plain mean of the node and its neighbours.
#
# > **Predict.** The values are 1, 2, 6 and 11. What are they after this step if there are no edges? What if every
# > pair has an edge?

# %% tags=["nbval-check-output"]
values = np.array([1.0, 2.0, 6.0, 11.0])
no_edges, all_edges = np.zeros((4, 4)), 1 - np.eye(4)
print("self-loop:", vk.normalize(no_edges) @ values)
print("complete: ", vk.normalize(all_edges) @ values)

# %% [markdown]
# **Your turn.** Now the graph has two edges: one joins the first two nodes, and one joins the last two. Each node
# again takes the mean of itself and its neighbours. Compute the four new values by hand.

# %%
two_edges = np.array([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]])
new_values = [..., ..., ..., ...]

check_answer(
    new_values,
    vk.normalize(two_edges) @ values,
    hint="Each node takes the mean of two values: its own and its neighbour's.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# new_values = [1.5, 1.5, 8.5, 8.5]
# ```
#
# The difference within each pair disappears, and the difference between the pairs remains. This helps a classifier if
# each pair is one class. It removes the necessary information if each pair contains two classes.
#
# </details>

# %% [markdown]
# **Puzzle 1: one kind of model has two scores.** With no edges, $S$ changes nothing, so the GCN is an MLP. But the
# paper reports 92% for this GCN and 73% for its MLP. The graph cannot be the cause of the difference.
#
# **Puzzle 2: the complete graph makes all nodes equal.** Equal inputs give equal outputs, so every clip receives the
# same class. Such a model cannot beat the majority baseline, which scores about 1% on UCF101. The paper reports 65%.
#
# **Puzzle 3: the test clips may not be new.** The paper gives the sizes of its training set and
# [test set](../docs/glossary.md#test-set). It does not say how the clips were divided, and it does not mention groups.
# Suppose that the [split](../docs/glossary.md#split) was random by clip.
#
# > **Predict.** What share of the test clips then has a sibling in the training set?

# %%
shuffled = clips.sample(frac=1, random_state=seed)
training_count = int(0.6 * len(clips))
training_clips, test_clips = shuffled[:training_count], shuffled[training_count:]
figures.display_markdown(
    "In {title}, a group has {size:.1f} clips on average, and **{share:.0%}** of the {count:,} test clips have a "
    "sibling in the training set.",
    title=title,
    size=len(clips) / clips.group.nunique(),
    share=test_clips.group.isin(training_clips.group).mean(),
    count=len(test_clips),
)

# %% [markdown]
# A test clip with three siblings is new only if all three are also test clips. The probability of that is about
# $0.4^3$, or 6%. For the other clips, a model can score well by recognising the scene. This is a form of
# [data leakage](../docs/glossary.md#data-leakage).
#
# ### The puzzles on real videos
#
# The kit includes [recorded runs](../docs/glossary.md#recorded-run) on real UCF101 clips, which need no download. This
# one uses all 13,320 clips, with one frame of each where the paper has three. We show two splits. The split `paper` is
# random by clip. The split `official1` is published with UCF101, and keeps each group on one side.

# %% tags=["slide"]
puzzle_models = ["gcn-self-loop", "mlp", "gcn-complete"]
record = vk.recorded("ucf101-one-frame").where(model=puzzle_models, backbone="resnet50")
summaries = {
    "the paper": paper[paper.model.isin(puzzle_models)],
    "recorded, random split by clip": record.where(split="paper").summary("model"),
    "recorded, groups kept apart": record.where(split="official1").summary("model"),
}
figures.plot_accuracy_bars(summaries, title="UCF101: the paper, and our recorded runs with one frame")

# %% [markdown] tags=["slide-continue"]
# In the recorded runs:
#
# 1. the self-loop GCN and the MLP score almost the same;
# 2. the complete graph scores at chance;
# 3. the accuracy is close to the paper's best only on the random split by clip.

# %% [markdown]
# These differences do not prove an error in the paper. A short paper omits details, and we found no published code, so
# our assumptions may differ from what the authors did. The lessons therefore name the source of each number: **the
# paper**, a **recorded** run on real clips, or **your run**. A result on generated clips shows how a method behaves,
# but it is never evidence about UCF101.
#
# ## The course
#
# Each lesson runs on its own. Lessons 01 to 09 rebuild the paper, and lessons 10 to 14 go beyond it.
#
# | lesson | question |
# |---|---|
# | 00 Start here | What is the data, and what does the paper claim? |
# | [01 Frame sampling](01_frame_sampling.ipynb) | What do three frames keep, and what do they lose? |
# | [02 Deep features](02_deep_features.ipynb) | Do the features describe the action or the scene? |
# | [03 A GCN by hand](03_gcn_by_hand.ipynb) | What does one GCN layer compute? |
# | [04 Self-loops](04_self_loop_policy.ipynb) | Why is the graph with no edges the best? (Puzzle 1) |
# | [05 The complete graph](05_complete_graph_policy.ipynb) | What happens when all nodes are neighbours? (Puzzle 2) |
# | [06 The threshold graph](06_threshold_policy.ipynb) | Which edges does a distance threshold keep? |
# | [07 Baselines](07_gcn_vs_baselines.ipynb) | Does the GCN beat C3D, LRCN, the MLP and the LSTM? |
# | [08 Confusion matrices](08_confusion_heatmaps.ipynb) | Which classes does a model confuse? |
# | [09 Splits and leakage](09_splits_and_leakage.ipynb) | How much of the accuracy comes from siblings? (Puzzle 3) |
# | [10 Graphs that help](10_graphs_that_help.ipynb) | When does a graph beat no graph? |
# | [11 Your own videos](11_your_own_videos.ipynb) | How accurate is a saved model on a new clip? |
# | [12 Message passing](12_message_passing.ipynb) | What do GCN, GraphSAGE, GAT and APPNP share? |
# | [13 Active learning](13_active_learning.ipynb) | Which clips should I label first? |
# | [14 Graph classification](14_graph_classification.ipynb) | How do I classify a clip that is itself a graph of frames? |
#
# ## Summary
#
# - A data set is a table of clips. Each clip has a class and a group.
# - The method turns clips into features, features into a graph, and the graph into class probabilities.
# - With no edges a GCN is an MLP. With all edges, equally weighted, it gives every clip the same class.
# - A random split by clip puts siblings on both sides, which can raise the measured accuracy.

# %%
if output_dir:
    vk.write_csv(class_sizes.reset_index(), Path(output_dir) / "classes.csv")

# %% [markdown]
# ## Self-check
#
# **1.** In the paper's graph, what is a node?
#
# <details><summary>A. A pixel</summary>
#
# **Incorrect.** The GCN never receives pixels. It receives the backbone's feature vectors.
#
# </details>
# <details><summary>B. A class</summary>
#
# **Incorrect.** A class is the output that the GCN predicts for each node.
#
# </details>
# <details><summary>C. A clip</summary>
#
# **Correct.** Each clip is one row of $X$, and the whole data set is one graph.
#
# </details>

# %% [markdown]
# **2.** A model scores 90% on a random split by clip. What does this show about videos from a new source?
#
# <details><summary>A. It will score about 90% on them</summary>
#
# **Incorrect.** Test clips with a sibling in the training set are easier than clips from a new source.
#
# </details>
# <details><summary>B. Little, if the groups have several clips</summary>
#
# **Correct.** Most test clips then have a sibling in the training set. Only a split by groups tests new sources.
#
# </details>
# <details><summary>C. It will score at chance on them</summary>
#
# **Incorrect.** The model may have learned the action too. This split cannot show whether it has.
#
# </details>

# %% [markdown]
# ## Exercises
#
# **1.** How many edges does the complete graph on 13,320 clips have? How much memory does its adjacency matrix need,
# at four bytes for each entry?
#
# <details><summary>Answer</summary>
#
# It has $13{,}320 \times 13{,}319 / 2 = 88{,}704{,}540$ edges. The matrix has $13{,}320^2$ entries, or about 710 MB.
# Twice as many clips need four times the memory.
#
# </details>

# %% [markdown]
# **2.** A group has $g$ clips, and each clip is a test clip with probability 0.4. From which $g$ do more than 99% of
# the test clips have a sibling in the training set?
#
# <details><summary>Answer</summary>
#
# The share is $1 - 0.4^{g - 1}$. It is 98.98% for $g = 6$ and 99.59% for $g = 7$, so the answer is 7.
#
# </details>

# %% [markdown]
# **3.** Change the split of Puzzle 3 so that no test clip has a sibling in the training set. What is the cost?
#
# <details><summary>Answer</summary>
#
# Sample groups instead of clips:
#
# ```python
# training_groups = clips.group.drop_duplicates().sample(frac=0.6, random_state=seed)
# is_training = clips.group.isin(training_groups)
# print(clips.group[~is_training].isin(clips.group[is_training]).mean())  # 0.0
# ```
#
# The sizes may no longer be exactly 60% and 40%, and a class with few groups may be missing from one side.
# `vk.make_split(clips, "groups")` also balances the classes.
#
# </details>

# %% [markdown]
# ## Further reading
#
# - Costa, Saito and Bugatti (2021), [Video Action Classification through Graph Convolutional
#   Networks](https://doi.org/10.5220/0010321304900497). The paper that this course rebuilds.
# - Soomro, Zamir and Shah (2012), *UCF101: A Dataset of 101 Human Actions Classes From Videos in The Wild*. It
#   describes the groups.
# - Sanchez-Lengeling, Reif, Pearce and Wiltschko (2021), *A Gentle Introduction to Graph Neural Networks*, Distill.
