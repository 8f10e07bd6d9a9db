# %% [markdown] tags=["slide"]
# # 13. Active learning
#
# You have 500 clips and time to label 20. Which clips should you label, and how far can you trust the labels that
# a model then gives to the other 480?
#
# ![The pipeline, with the clips marked](diagrams/pipeline-clips.svg)

# %% [markdown]
# In every earlier lesson the labels were given. In a real project they are often the most expensive part, so it is
# worth choosing them. By the end of this lesson you will be able to:
#
# - select clips that cover a data set, and compare the selection with a random one;
# - say what a calibrated confidence is, and when it fails;
# - label a directory of videos in a panel, and measure the result on a random sample.
#
# The lesson uses ResNet50 features, because they are already in your cache. **For real labelling, use X-CLIP**
# (`backbone = "xclip"`, `n_frames = 8`), a [backbone](../docs/glossary.md#backbone) that was trained on videos. It
# is slower, and much more accurate on real clips. The recorded results below use it.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip; use 8 with xclip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
n_labels: int = 20  # the label budget
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import ipywidgets as w
import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import check_answer, explore, label_clips

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown] tags=["slide"]
# ## The loop
#
# ![The active-learning loop: select, label, fit, repeat](diagrams/active-learning.svg)

# %% [markdown]
# In [active learning](../docs/glossary.md#active-learning), the program chooses which clips a person labels. The
# clips that it chooses from are the *pool*, and the number of labels that you can afford is the *budget*.
#
# To study the loop, we simulate the person. We take up to 1,000 clips whose classes we know, hide the labels, and
# reveal a label only when its clip is selected. The model is `propagate` from lesson 10. It is
# [semi-supervised](../docs/glossary.md#semi-supervised-learning): every clip of the pool is a node of the graph,
# with or without a label. The score is its accuracy on the clips that were not selected, because labelling those
# is the job.

# %%
pool = clips[clips.label.notna()].sample(frac=1, random_state=seed).head(1000).reset_index(drop=True)
hidden_labels = pool.label.to_numpy()
x = vk.make_nodes(vk.extract_features(pool, n_frames, backbone, seed=seed), "mean").x
graph = vk.build_graph(x, "knn")
budget = min(n_labels, len(pool) // 2)


def score_selection(selected):
    if len(set(hidden_labels[selected])) < 2:  # with one class, it is the answer for every clip
        return np.mean(np.delete(hidden_labels, selected) == hidden_labels[selected[0]])
    others = np.setdiff1d(np.arange(len(pool)), selected)
    return vk.train("propagate", x, hidden_labels, vk.Split(selected, [], others), graph=graph).accuracy


# %% [markdown]
# ## What is wrong with a random choice?
#
# A model cannot predict a class of which it has no example. Lesson 10 avoided this problem by taking the same
# number of labels from each class. You cannot do that here: to find a clip of each class, you would need the labels.
#
# > **Predict.** A large pool has ten classes of equal size, and you label 20 clips at random. How many classes
# > do you expect to miss?
#
# **Your turn.** Return that expected number. One random clip belongs to a given class with probability `1 /
# n_classes`, and the clips are drawn independently.


# %%
def count_missed_classes(n_classes, n_clips):
    return ...


check_answer(
    count_missed_classes,
    [1.2157665, 0.0515378, 1.0],
    inputs=[(10, 20), (10, 50), (2, 1)],
    hint="Find the probability that all n_clips clips miss one given class. Then sum over the classes.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_missed_classes(n_classes, n_clips):
#     return n_classes * (1 - 1 / n_classes) ** n_clips
# ```
#
# </details>
#
# The answer is about 1.2 classes. So before the model makes any mistake of its own, about 12% of the clips are
# wrong on average. A random choice also spends labels on unusual clips, and on clips that repeat each other.
#
# ## Select clips that cover the pool
#
# A useful clip is similar to many clips that have no similar labelled clip yet. To make this exact, we need a
# similarity. We use the [whitened](../docs/glossary.md#whitening) features after
# [personalised PageRank](../docs/glossary.md#personalised-pagerank) on the graph, as `propagate` does. Smoothing
# moves the clips of one cluster together, so one label can represent all of them. Each row of `z` has length 1, so
# a dot product is a [cosine similarity](../docs/glossary.md#cosine-similarity).

# %% tags=["nbval-check-output"]
z = vk.labeling.compute_smoothed_features(x)
similarity = z @ z.T
print(
    f"{len(pool):,} clips, a budget of {budget} labels, and a similarity matrix of shape {similarity.shape}"
)

# %% [markdown]
# The *coverage* of a set $L$ of labelled clips is the sum, over all clips, of the similarity to the nearest clip
# in $L$. A negative similarity counts as 0:
#
# $$F(L) = \sum_{i=1}^{N} \max\Bigl(0,\ \max_{j \in L} z_i \cdot z_j\Bigr)$$
#
# Maximising $F$ is known as the *facility location* problem.
#
# **Your turn.** Write $F$ for a similarity matrix and a list of selected rows.


# %%
def compute_coverage(similarity, selected):
    return ...


example = np.array([[1.0, 0.9, -0.2], [0.9, 1.0, 0.1], [-0.2, 0.1, 1.0]])
check_answer(
    compute_coverage,
    [1.9, 2.0, 2.9],
    inputs=[(example, [0]), (example, [1]), (example, [0, 2])],
    hint="Take the selected rows, then the maximum of each column. Replace negative values by 0, and sum.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_coverage(similarity, selected):
#     return np.maximum(similarity[selected].max(axis=0), 0).sum()
# ```
#
# </details>
#
# There are far too many sets of 20 clips to try them all. The *greedy* algorithm adds one clip at a time, always
# the one that raises $F$ most. This works well because $F$ is *submodular*: the gain from a clip can only fall as
# other clips are added. For such a function, which also never decreases, the greedy set reaches at least
# $1 - 1/e \approx 63\%$ of the best possible value. The guarantee is about coverage. It says nothing about accuracy.


# %%
def select_greedily(similarity, n_clips):
    selected, nearest = [], np.zeros(len(similarity), similarity.dtype)
    for _ in range(n_clips):
        coverage = np.maximum(similarity, nearest).sum(axis=1)  # F after adding each clip
        coverage[selected] = -np.inf
        selected.append(coverage.argmax())
        nearest = np.maximum(nearest, similarity[selected[-1]])
    return np.array(selected)


greedy = vk.select_clips_to_label(x, budget, swap_passes=0)
print("The package selects the same clips:", set(select_greedily(similarity, budget)) == set(greedy))

# %% [markdown]
# A greedy choice is never revised, although an early clip may become redundant once the later ones are added. By
# default the package therefore adds two *swap passes*: it removes each selected clip in turn, and takes the best
# clip given the others. A swap cannot lower $F$, because the removed clip may be taken again.
#
# The algorithm reads no label, so it works before you know what the classes are. To continue after a first batch,
# pass `labeled_indices`: `nearest` then starts from the clips that you have labelled.
#
# The map shows both choices. It is a t-SNE [embedding](../docs/glossary.md#embedding) of `z`, coloured by the
# hidden labels. Look for clusters with no circle, and for clusters with several.

# %%
selected = vk.select_clips_to_label(x, budget)
points = TSNE(perplexity=min(30, len(z) / 3), max_iter=350, random_state=seed).fit_transform(z)
orders = [np.random.default_rng([seed, draw]).permutation(len(pool)) for draw in range(5)]
figure, (left, right) = figures.create_panels(2, title)
figures.plot_embedding(points, hidden_labels, "random", highlight=orders[0][:budget], legend=False, ax=left)
figures.plot_embedding(points, hidden_labels, "selected", highlight=selected, ax=right)

# %% [markdown]
# ## Does selection help?
#
# The [control](../docs/glossary.md#control) is a random choice with the same budget, features and model. One
# random choice can be lucky, so we make five.

# %%
random_scores = [score_selection(order[:budget]) for order in orders]
figures.display_markdown(
    "On {title}, with {backbone} features and {budget} labels, the selected clips give **{selected:.1%}**. "
    "Random clips give **{mean:.1%}** on average, from {low:.1%} to {high:.1%}.",
    title=title,
    backbone=backbone,
    budget=budget,
    selected=score_selection(selected),
    mean=np.mean(random_scores),
    low=min(random_scores),
    high=max(random_scores),
)

# %% [markdown]
# Selection spreads the labels over the clusters, so it helps as far as clusters are classes. Where the map mixes the
# colours, the features group the clips by something else, such as the scene, and no choice of 20 labels can correct
# that. A result on generated clips says nothing about real ones, so we now turn to a
# [recorded run](../docs/glossary.md#recorded-run).
#
# It uses 740 real UCF101 videos of ten classes, with X-CLIP features. Each point is a mean of ten runs: the whole
# pool, and nine random 90% samples of it. UCF101 numbers each class's groups from 1 to 25. The method's settings were
# chosen on groups 15 to 25, so the pool of groups 1 to 14 is the independent test. `greedy` omits the swap passes,
# and `k-means` labels the clip nearest to each centre of a k-means clustering.

# %% tags=["slide"]
curves = vk.recorded("ucf101-label-budget").summary(["split", "model", "n_labels"])


def plot_budget(pool_name):
    return figures.plot_curves(
        curves[curves.split == pool_name].drop(columns=["low", "high"]),
        "n_labels",
        hue="model",
        log_x=True,
        xlabel="labels spent",
        ylabel="accuracy on the other clips",
        title=f"Recorded: UCF101, ten classes, {pool_name}, X-CLIP",
    )


explore(plot_budget, pool_name=w.Dropdown(options=list(curves.split.unique()), description="pool"))

# %% tags=["slide-continue"]
accuracy = curves[curves.split == "all groups"].set_index(["model", "n_labels"]).accuracy
figures.display_markdown(
    "On all groups, 20 selected labels give **{selected:.1%}**, and 20 random labels **{random:.1%}**. "
    "With 100 labels the figures are {selected_100:.1%} and {random_100:.1%}.",
    selected=accuracy["selected", 20],
    random=accuracy["random", 20],
    selected_100=accuracy["selected", 100],
    random_100=accuracy["random", 100],
)

# %% [markdown]
# The choice matters most when the budget is small. With many labels, a random sample covers the clusters too.
# The three ways to select differ little from each other: the gain comes from spreading the labels over the clusters.
# X-CLIP was trained on Kinetics-400, which contains several of these ten actions, so expect lower figures for
# actions that it has never seen.
#
# ## Which predictions can you trust?
#
# A [softmax](../docs/glossary.md#softmax) divides a probability of 1 among the known classes. It has no output for
# "none of these", so a clip of a class that you have not labelled can still get a high probability. The kit
# therefore estimates a separate *confidence* from distances:
#
# 1. How similar is the clip to the nearest labelled clip of its predicted class?
# 2. How similar is it to the nearest labelled clip of another class?
# 3. Is it far from every clip in the pool, as a test pattern or a black screen would be?
#
# A logistic regression turns the first two into a probability that the predicted label is right, and the third
# lowers it towards 0 for an outlier. A confidence
# is *calibrated* if it means what it says: of the predictions with confidence 0.8, about 80% are right. A
# *reliability diagram* tests this. It sorts the predictions into bins by confidence, and plots each bin's accuracy
# against its mean confidence. The regression was fitted on groups 15 to 25, and the diagram uses groups 1 to 14.

# %%
record = vk.recorded("ucf101-confidence").where(backbone="xclip", target="pool", n_labels=20)
outcomes = record.predictions.merge(record.table[["run", "scenario"]])
outcomes["accuracy"] = outcomes.label == outcomes.predicted
outcomes["bin"] = pd.cut(outcomes.confidence, np.linspace(0, 1, 6), include_lowest=True)
bins = outcomes.groupby(["scenario", "bin"])[["confidence", "accuracy"]].mean().reset_index()
diagonal = pd.DataFrame({"scenario": "perfect calibration", "confidence": [0, 1], "accuracy": [0, 1]})
figures.plot_curves(
    pd.concat([bins, diagonal]),
    "confidence",
    hue="scenario",
    xlabel="mean confidence in the bin",
    title="Recorded: UCF101, ten classes, X-CLIP, 20 selected labels",
)

# %% [markdown]
# With *one class left out*, a class has clips in the pool but no label, so all its clips are predicted wrongly. The
# model does not know which scenario it is in, and one formula serves both. A curve above the diagonal
# means that the confidence is too low, and a curve below it that the confidence is too high.
#
# A prediction with a confidence below 0.8 is marked *uncertain*. Move the threshold to see what this choice costs.
# A higher threshold gives more accurate labels, but leaves more clips for you to check. A class is *unknown* if it has
# no label, because we left it out or the selection missed it. The last column is the share of its clips that are
# kept, although all their predictions are wrong.


# %%
def tabulate_threshold(threshold):
    is_kept = outcomes.confidence >= threshold
    table = pd.DataFrame(
        {
            "clips kept": is_kept.groupby(outcomes.scenario).mean(),
            "accuracy of the kept clips": outcomes[is_kept].groupby("scenario").accuracy.mean(),
            "kept, of unknown classes": is_kept[outcomes.is_unseen].groupby(outcomes.scenario).mean(),
        }
    )
    return figures.format_table(table, percent=True, index=True)


explore(tabulate_threshold, threshold=w.FloatSlider(0.8, min=0, max=0.95, step=0.05))

# %% [markdown]
# Calibration is a property of a model *on a data set*. On your videos the numbers may be too high or too low, so
# the next section ends with a measurement that does not depend on them.
#
# ## Label the clips yourself
#
# Now you are the person in the loop. The panel gets the pool without its labels or names, and plays the selected
# clips. Type a class name, or press its button if you have used it before. Skip a clip that you cannot classify.
# After each batch of ten, the model is fitted again, and the map shows its confident predictions in colour.

# %%
temporary_directory = TemporaryDirectory()
unlabelled = pool.assign(label=None, name=[f"clip {row}" for row in pool.index])
labels_path = Path(output_dir or temporary_directory.name, "labels.csv")
figures.display_markdown("The hidden classes include {names}.", names=sorted(set(hidden_labels))[:12])
label_clips(unlabelled, labels_path, batch_size=10, backbone=backbone, n_frames=n_frames, seed=seed)

# %% [markdown]
# How accurate is the result? You cannot learn that from the selected clips, even by cross-validation. They are not
# a random sample: each is the centre of a cluster, and was chosen to be unlike the others.
#
# Press **Check 20 random clips**. The panel draws a uniform sample of the clips that the model labelled, and asks
# for your answers without showing the predictions. It then reports how many predictions were right, with a
# [confidence interval](../docs/glossary.md#confidence-interval). The interval is wide: 18 correct of 20 means an
# accuracy between 68% and 99%. Your answers become labels too, so the check wastes no work.
#
# ## Your own directory
#
# The panel above writes to a temporary file unless you set `output_dir`. For your own videos, run these lines in a
# new notebook. They use X-CLIP. Each label is written to `labels.csv` at once, so you can stop and continue later.
#
# ```python
# vk.widgets.label_clips(vk.load_dataset("recordings"), "labels.csv")
# ```
#
# **Export all labels** writes a row for every clip, with its confidence and whether the label is yours or the
# model's. The same labels also train a model that you can keep. A long recording may show several actions, so the
# model classifies it in windows of two seconds, and returns a timeline:
#
# ```python
# model = vk.fit(vk.load_dataset("recordings", labels="labels.csv"))
# model.save("mine.vgcn")
# vk.figures.plot_timeline(model.predict_timeline("long.mp4"))
# ```
#
# [Saved models and labelling](../docs/labeling.md) has the details, and the command `vgcnkit label`.
#
# ## What you learned
#
# - A small random sample misses classes. Greedy coverage spreads the labels over the clusters, and needs no label
#   to start.
# - Selection helps when the clusters of the features are classes, so the backbone comes first.
# - A softmax probability cannot say "none of these". A confidence that uses distances can, though not always.
# - Only a random sample measures the accuracy of the finished labels.
#
# ## Self-check
#
# **1.** Two clips are exact copies, and the greedy algorithm has selected one. What does the other add to the
# coverage?
#
# <details><summary>A. As much as the first</summary>
#
# **Incorrect.** Each clip counts only its nearest labelled clip, and the copy is no nearer to any clip.
#
# </details>
# <details><summary>B. Half as much as the first</summary>
#
# **Incorrect.** The coverage takes a maximum over the labelled clips, not a mean.
#
# </details>
# <details><summary>C. Nothing</summary>
#
# **Correct.** Both have the same similarities, so no maximum changes.
#
# </details>
#
# **2.** You check only the 20 clips with the lowest confidence, and 9 predictions are right. What does that say
# about all the predictions?
#
# <details><summary>A. About 45% are right</summary>
#
# **Incorrect.** These clips were chosen because they are probably wrong, so they do not represent the pool.
#
# </details>
# <details><summary>B. Little, because the sample is not random</summary>
#
# **Correct.** It is a good way to find errors, and a biased way to count them.
#
# </details>
# <details><summary>C. The confidence is not calibrated</summary>
#
# **Incorrect.** If their mean confidence was about 0.45, this is the result that calibration predicts.
#
# </details>
#
# ## Exercises
#
# **1.** Select the clips by the similarity of the features before smoothing, and score them. What does this control
# tell you?
#
# <details><summary>Answer</summary>
#
# ```python
# unsmoothed = vk.distances.fit_whitening(x).project(x)
# score_selection(select_greedily(unsmoothed @ unsmoothed.T, budget)), score_selection(greedy)
# ```
#
# Only the smoothing in the selection differs, so the difference estimates its effect. One pool gives a noisy
# estimate: repeat it on several samples of the clips.
#
# </details>
#
# **2.** One class makes up 2% of a large pool. How many random labels give a 95% chance of finding it? Does greedy
# coverage find it sooner?
#
# <details><summary>Answer</summary>
#
# Solve $0.98^n \le 0.05$, which gives $n = 149$. Greedy coverage finds the class sooner if it forms its own cluster.
# But the gain from a cluster grows with its size, so a large and varied class may receive several labels first.
# Look through the uncertain clips for rare classes.
#
# </details>
#
# **3.** [Uncertainty sampling](../docs/glossary.md#uncertainty-sampling) selects the clips whose two most probable
# classes are closest in probability. Why is it a poor way to choose the first 20 labels?
#
# <details><summary>Answer</summary>
#
# It needs a model, which needs labels. It looks at the boundaries between the known classes, and an unknown class
# need not lie there. A batch can also contain many similar clips, because they are all uncertain for one reason. It
# is more useful later, when every class has examples.
#
# </details>
#
# ## Further reading
#
# - Burr Settles, *Active Learning Literature Survey* (2009): the main selection strategies.
# - Guy Hacohen, Avihu Dekel and Daphna Weinshall, *Active Learning on a Budget: Opposite Strategies Suit High and
#   Low Budgets* (2022): typical examples are best at first, and difficult ones later.
# - Chuan Guo, Geoff Pleiss, Yu Sun and Kilian Weinberger, *On Calibration of Modern Neural Networks* (2017):
#   reliability diagrams, and why softmax probabilities are often too confident.
