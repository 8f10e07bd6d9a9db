# %% [markdown] tags=["slide"]
# # 02. Deep features: the action or the scene?
#
# A model labels a clip *diving*, and is correct. It may have recognised the dive. It may also have recognised the
# swimming pool from a training clip. **Do the features describe the action, or the scene?**
#
# ![The pipeline, with the features stage marked](diagrams/pipeline-features.svg)

# %% [markdown]
# By *scene* we mean everything except the action: the place, the person, the clothes and the camera. The answer matters
# because the GCN receives only the features, and the features also decide which clips are joined by an edge.
#
# After this lesson you can:
#
# - explain how ResNet50 turns a frame into 2,048 numbers;
# - use cosine similarity and nearest neighbours to find what a set of features describes;
# - explain what concatenating a clip's frames keeps, and averaging them loses.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from pathlib import Path

import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable).dropna(subset="label")

# %% [markdown] tags=["slide"]
# ## From a frame to a vector
#
# ResNet50 is a convolutional network, trained to name the object in about a million ImageNet photographs.
#
# ![ResNet50: a stem, four stages of residual blocks, and an average over positions](diagrams/resnet50.svg)

# %% [markdown]
# The frame is resized to 256 pixels on its shorter side, and the central 224 × 224 square is kept. The network then
# reduces the height and width step by step, and increases the number of channels. Each *residual block* adds a learned
# correction $F(x)$ to its input $x$, which makes a network of 50 layers easier to train.
#
# The last stage gives a 7 × 7 grid with 2,048 channels. Each channel responds to one learned pattern. *Global average
# pooling* takes the mean of each channel over the grid, and the 2,048 means are the frame's
# [feature vector](../docs/glossary.md#feature-vector). The paper does not say which layer it reads, so we assume this
# usual one. A network that is used in this way is a [backbone](../docs/glossary.md#backbone). We never train it, so the
# kit computes each vector once and caches it.
#
# **Your turn.** Write global average pooling for an array of shape (height, width, channels).


# %%
def pool_by_average(grid):
    return ...


check_answer(
    pool_by_average,
    [[4.5, 5.5, 6.5], [2.0, 0.0]],
    inputs=[(np.arange(12.0).reshape(2, 2, 3),), (np.array([[[6.0, 0.0], [0.0, 0.0], [0.0, 0.0]]]),)],
    hint="Average over the first two axes, so that one number remains for each channel.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def pool_by_average(grid):
#     return grid.mean(axis=(0, 1))
# ```
#
# </details>

# %% [markdown]
# The mean gives all 49 positions the same weight, whether they show a person or a wall. So we have a reason to expect
# that the scene affects the features strongly. To test this, we compute them for up to 8 classes, with at most 120 clips
# in each. As in the paper, a clip's vector is the concatenation of its frames' vectors.

# %% tags=["nbval-check-output"]
clips = clips.iloc[figures.sample_row_indices(clips.label, n_classes=8, per_class=120, seed=seed)]
labels, groups = clips.label.to_numpy(), clips.group.to_numpy()
title = f"{backbone} on {len(clips)} clips of {clips.attrs['title']}"

features = vk.extract_features(clips, n_frames, backbone)
x = features.reshape(len(clips), -1)
print("features (clips, frames, features per frame):", features.shape)
print("x (clips, features per clip):                ", x.shape)

# %% [markdown]
# ## Comparing two vectors
#
# One feature seldom has a meaning that we can name, so we compare whole vectors. The
# [cosine similarity](../docs/glossary.md#cosine-similarity) is the cosine of the angle between them:
#
# $$\operatorname{similarity}(a, b) = \frac{a \cdot b}{\lVert a \rVert \, \lVert b \rVert}$$
#
# It is 1 for the same direction and 0 for a right angle, and it ignores length. For example, let $a = (3, 4, 0)$. The
# vector $b = (9, 12, 0)$ has similarity 1 with $a$, and $c = (4, 0, 3)$ has only $12 / 25$. But the *Euclidean distance*
# from $a$ is 10 for $b$ and about 5.1 for $c$, so the two measures can disagree about which vector is nearer. The paper's
# threshold uses the Euclidean distance (lesson 06).
#
# **Your turn.** Compute the similarities of all pairs of rows with one matrix product. If every row has length 1, the
# denominator is 1.


# %%
def compute_similarities(rows):
    unit_rows = ...
    return unit_rows @ unit_rows.T


check_answer(
    compute_similarities,
    lambda rows: 1 - vk.pairwise_distances(rows, "cosine"),
    inputs=[(np.array([[3.0, 4.0, 0.0], [9.0, 12.0, 0.0], [4.0, 0.0, 3.0]]),), (x[:5],)],
    hint="Divide each row by its length: `np.linalg.norm` takes `axis=1` and `keepdims=True`.",
    tolerance=1e-4,
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_similarities(rows):
#     unit_rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
#     return unit_rows @ unit_rows.T
# ```
#
# </details>

# %% [markdown]
# ## Three kinds of pair
#
# Clips of one [group](../docs/glossary.md#group) share a scene. This lets us change one factor at a time:
#
# | pair of clips | same action? | same scene? |
# |---|---|---|
# | different classes | no | no |
# | same class, different groups | yes | no |
# | [siblings](../docs/glossary.md#sibling): same class and group | yes | yes |
#
# The step from the first row to the second adds the action. The step to the third row adds the scene. We draw a histogram
# of the similarities for each kind of pair. The package returns the cosine *distance*, which is 1 minus the similarity.
#
# > **Predict.** Which step increases the similarity more: the action or the scene?

# %%
similarity = 1 - vk.pairwise_distances(x, "cosine")
is_same_clip = np.eye(len(clips), dtype=bool)
is_same_class = labels[:, None] == labels
is_same_group = groups[:, None] == groups

pair_masks = {
    "different classes": ~is_same_class & ~is_same_group,
    "same class, other group": is_same_class & ~is_same_group,
    "siblings": is_same_class & is_same_group & ~is_same_clip,
}
pair_similarities = {kind: similarity[mask] for kind, mask in pair_masks.items() if mask.any()}

# %% tags=["slide"]
figures.plot_histogram(pair_similarities, "cosine similarity", normalize=True, title=title)

# %% tags=["slide-continue"]
means = pd.Series({kind: values.mean() for kind, values in pair_similarities.items()})
if len(means) == 3:
    figures.display_markdown(
        "In your run, clips of different classes have a mean similarity of {base:.3f}. The same action changes it by "
        "**{action:+.3f}**. The same scene changes it by a further **{scene:+.3f}**.",
        base=means["different classes"],
        action=means["same class, other group"] - means["different classes"],
        scene=means["siblings"] - means["same class, other group"],
    )
else:
    print("This data lacks one kind of pair. If no groups are stated, no clip has a known sibling.")

# %% [markdown]
# A high similarity means little by itself. ResNet50's features come from a ReLU and are never negative, so even
# unrelated clips can have a similarity far above 0. Only the differences between similarities are informative.
#
# Look also at the overlap. Where the first two histograms overlap, no threshold can keep the pairs of the same class and
# remove the others. Lesson 06 builds a graph with such a threshold.
#
# ## Nearest neighbours
#
# A clip's *nearest neighbours* are the other clips that are most similar to it. In the panel, a blue outline marks a
# sibling, and an orange outline marks another clip of the same class. Look at several clips, with and without siblings.
# When a neighbour has the wrong class, what does it share with the query: a pose, an object or a background?


# %%
def draw_neighbours(label, clip_number, exclude_siblings):
    class_rows = np.flatnonzero(labels == label)
    query = class_rows[min(clip_number, len(class_rows)) - 1]
    candidates = np.flatnonzero(~(is_same_group if exclude_siblings else is_same_clip)[query])
    nearest = candidates[np.argsort(-similarity[query, candidates])[:6]]

    images = vk.read_pixels(clips.iloc[[query, *nearest]], 1, size=112, sampling="centres")[:, 0]
    captions = [f"{label}\nquery", *(f"{labels[i]}\n{similarity[query, i]:.3f}" for i in nearest)]
    outlines = [
        figures.BLUE if is_same_group[query, i] else figures.ORANGE if labels[i] == label else None
        for i in nearest
    ]
    heading = f"{clips['name'].iloc[query]} and its nearest neighbours, with their similarities"
    return figures.plot_thumbnails(images, captions, title=heading, outlines=[None, *outlines])


explore(
    draw_neighbours,
    label=w.Dropdown(options=sorted(set(labels)), description="class"),
    clip_number=w.IntSlider(1, min=1, max=clips.label.value_counts().max(), description="clip"),
    exclude_siblings=w.Checkbox(False),
)

# %% [markdown]
# To see all the clips together, we use t-SNE. This method places each clip on a plane so that near neighbours stay near.
# It receives only the distances. We add the labels afterwards, as colours.
#
# > **Predict.** Features of the action alone would give one cluster for each class. What would features of the scene
# > alone give?

# %%
perplexity = min(30, (len(clips) - 1) / 3)  # about how many neighbours each point keeps
tsne = TSNE(metric="precomputed", init="random", perplexity=perplexity, max_iter=500, random_state=seed)
points = tsne.fit_transform(np.maximum(1 - similarity, 0))
colourings = {"class": labels, "group": groups}

explore(
    lambda colour: figures.plot_embedding_interactive(points, colourings[colour], clips["name"], title),
    still=lambda colour: figures.plot_embedding(points, colourings[colour], f"t-SNE of {title}"),
    colour=w.ToggleButtons(options=list(colourings)),
)

# %% [markdown]
# Features of the scene alone would give one small cluster for each group, with the clusters of a class far apart. Switch
# the colour to check whether each small cluster is one group. (Colours repeat when there are many groups.) A large
# cluster with many classes shares something other than the action, such as a type of background.
#
# In a t-SNE plot, trust only which points are neighbours: the sizes of clusters and the distances between them change with the
# settings. A conclusion needs a measurement.
#
# ## A classifier with and without siblings
#
# The *nearest-neighbour classifier* gives each clip the label of its nearest neighbour. We run it twice. The second run
# excludes the clip's siblings, and changes nothing else. The column `chance` is the result for a neighbour that is chosen
# at random.
#
# > **Predict.** How often is the nearest neighbour a sibling? How much accuracy remains without siblings?


# %%
def score_nearest(similarity, is_match, is_excluded):
    """Return how often the nearest clip that is not excluded is a match, and how often a random one is."""
    nearest = np.where(is_excluded, -np.inf, similarity).argmax(axis=1)
    return is_match[np.arange(len(nearest)), nearest].mean(), is_match[~is_excluded].mean()


scores = pd.DataFrame(
    [
        ("is a sibling", *score_nearest(similarity, is_same_group, is_same_clip)),
        ("has the same class", *score_nearest(similarity, is_same_class, is_same_clip)),
        ("has the same class, siblings excluded", *score_nearest(similarity, is_same_class, is_same_group)),
    ],
    columns=["the nearest neighbour", "your run", "chance"],
)
figures.format_table(scores, percent=["your run", "chance"])

# %% [markdown]
# The decrease from the second row to the third is the accuracy that depends on siblings. In the third row, the amount
# above chance is what transfers to a new scene.
#
# This second part need not be all due to the action. In real video, the *type* of scene is correlated with the class: the
# groups of *diving* have different pools, but all have a pool. Excluding siblings prevents the model from recognising one
# pool. It does not prevent it from recognising pools. This effect is called *scene bias*.
#
# ### On real videos
#
# This [recorded run](../docs/glossary.md#recorded-run) makes a similar comparison on all 13,320 UCF101 clips, with one
# frame of each. The classifier is a two-layer network with no edges. It also tests a second backbone, DINOv2-small, a
# vision transformer that was trained on images without labels.

# %% tags=["slide"]
record = vk.recorded("ucf101-one-frame").where(model="gcn-self-loop")
split_names = {"paper": "random split by clip", "official1": "siblings excluded (official split 1)"}
recorded_accuracy = record.where(split=list(split_names)).summary(["backbone", "split"])


def draw_recorded_accuracy(backbone_name):
    shown = recorded_accuracy[recorded_accuracy.backbone == backbone_name].replace({"split": split_names})
    heading = "Recorded: 13,320 UCF101 clips"
    return figures.plot_accuracy_bars(
        {backbone_name: shown}, "split", heading, references={"chance": 1 / 101}
    )


explore(
    draw_recorded_accuracy,
    backbone_name=w.ToggleButtons(options=["resnet50", "dinov2-small"], description="backbone"),
)

# %% tags=["slide-continue"]
figures.display_markdown(
    "In the recorded run, ResNet50 scores **{resnet[paper]:.1%}** when siblings are in the training set, and "
    "**{resnet[official1]:.1%}** when they are not. DINOv2-small scores {dino[paper]:.1%} and {dino[official1]:.1%}. "
    "So the features describe **both** the class and the individual scene.",
    resnet=recorded_accuracy.query("backbone == 'resnet50'").set_index("split").accuracy.to_dict(),
    dino=recorded_accuracy.query("backbone == 'dinov2-small'").set_index("split").accuracy.to_dict(),
)

# %% [markdown]
# The official split trains on about 70% of the clips and the random split on 60%, so the lower score does not come from
# fewer training clips. Lesson 09 measures the effect of siblings more exactly.
#
# ## From frames to a node
#
# ResNet50 receives one frame at a time, so only the way in which we combine the vectors can keep their order. The paper
# **concatenates** them. The usual alternative is their **mean**, which is $M$ times shorter. Compare the two on a small
# clip whose two features mean *standing* and *seated*.
#
# > **Predict.** Under each rule, how similar is this clip to the same clip in reverse?

# %% tags=["nbval-check-output"]
sit_down = np.array([[1.0, 0.0], [0.5, 0.5], [0.0, 1.0]])  # standing, halfway, seated
stand_up = sit_down[::-1]
for rule in ["concat", "mean"]:
    pair = vk.make_nodes(np.stack([sit_down, stand_up]), rule).x
    pair_similarity = 1 - vk.pairwise_distances(pair, "cosine")[0, 1]
    print(f"{rule:>6}: {pair[0]} and {pair[1]}, similarity {pair_similarity:.2f}")

# %% [markdown]
# The two means are equal, so no later model can separate these clips. To see what each rule compares, expand the dot
# product of two clips with frame vectors $a_1, \ldots, a_M$ and $b_1, \ldots, b_M$:
#
# $$\text{concatenation: } \sum_i a_i \cdot b_i \qquad\qquad \text{mean: } \frac{1}{M^2} \sum_i \sum_j a_i \cdot b_j$$
#
# Concatenation compares only frames with the same index. The mean compares every frame with every frame. That can be an
# advantage for a repeated movement, because two clips of it need not start at the same phase.
#
# ## Summary
#
# - A backbone turns a frame into a vector that describes the whole picture, including the background.
# - To find what features describe, compare pairs that differ in one factor.
# - Accuracy that is measured with siblings present includes recognition of the scene.
# - Concatenation keeps the order of the frames, and the mean ignores it.
#
# The nearest-neighbour classifier copies a neighbour's label. A GCN combines the neighbours' *features*, and
# [lesson 03](03_gcn_by_hand.ipynb) shows how.

# %%
if output_dir:
    vk.write_csv(scores, Path(output_dir) / "neighbours.csv")

# %% [markdown]
# ## Self-check
#
# **1.** Two clips have a cosine similarity of 0.8 in ResNet50 features. What can you conclude?
#
# <details><summary>A. They probably show the same action</summary>
#
# **Incorrect.** Unrelated clips can score as much, because the features are never negative.
#
# </details>
# <details><summary>B. They share 80% of their features</summary>
#
# **Incorrect.** The similarity is the cosine of an angle. It does not count equal features.
#
# </details>
# <details><summary>C. Little, until you know the similarities of other pairs</summary>
#
# **Correct.** A value is high or low only in comparison with the histograms of known pairs.
#
# </details>

# %% [markdown]
# **2.** With siblings excluded, a classifier scores far above chance on UCF101. What does this prove?
#
# <details><summary>A. The features contain information about the class that transfers to new groups</summary>
#
# **Correct.** That information may be the pose, an object or the type of place.
#
# </details>
# <details><summary>B. The features describe the movement</summary>
#
# **Incorrect.** One frame has no movement, and the recorded run uses only one.
#
# </details>
# <details><summary>C. The features ignore the background</summary>
#
# **Incorrect.** The type of background is correlated with the class, so it can help on new groups too.
#
# </details>

# %% [markdown]
# ## Exercises
#
# **1.** Show that for vectors of length 1, Euclidean distance and cosine similarity give the same nearest neighbour.
#
# <details><summary>Answer</summary>
#
# $\lVert a - b \rVert^2 = a \cdot a - 2\, a \cdot b + b \cdot b = 2 - 2 \operatorname{similarity}(a, b)$. The distance
# decreases exactly when the similarity increases.
#
# </details>

# %% [markdown]
# **2.** Subtract the mean of all clips from each row of `x`. Predict the mean similarity of clips from different
# classes, and then compute it.
#
# <details><summary>Answer</summary>
#
# ```python
# centred = 1 - vk.pairwise_distances(x - x.mean(axis=0), "cosine")
# print({kind: f"{centred[pair_masks[kind]].mean():.2f}" for kind in pair_similarities})
# ```
#
# It is close to zero, because centring removes the part that all clips share. The package has this as `metric="centred"`.
#
# </details>

# %% [markdown]
# **3.** Does the order of the frames help on your data? Score the nearest-neighbour classifier, with siblings excluded,
# under both rules.
#
# <details><summary>Answer</summary>
#
# ```python
# for rule in ["concat", "mean"]:
#     rule_similarity = 1 - vk.pairwise_distances(vk.make_nodes(features, rule), "cosine")
#     print(rule, score_nearest(rule_similarity, is_same_class, is_same_group)[0])
# ```
#
# Concatenation has most to gain when one class is the reverse of another, as SitDown and StandUp are in the demo set.
# With few groups, a difference of a few points can be random.
#
# </details>

# %% [markdown]
# **4.** Our three kinds of pair do not include the same scene with a different action. Design a data set without scene
# bias, and say what you would measure.
#
# <details><summary>Answer</summary>
#
# Record every action once in every scene, so that the scene gives no information about the class. List the clips in a
# CSV file, with the scene as the `group`, and run this lesson on it. The first row of the table then shows how often the
# nearest neighbour shares the scene, and the second row shows how often it shares the action.
#
# </details>

# %% [markdown]
# ## Further reading
#
# - He, Zhang, Ren and Sun (2016), *Deep Residual Learning for Image Recognition*. It introduces ResNet.
# - Choi, Gao, Messou and Huang (2019), *Why Can't I Dance in the Mall? Learning to Mitigate Scene Bias in Action
#   Recognition*.
# - Wattenberg, Viégas and Johnson (2016), *How to Use t-SNE Effectively*, Distill.
