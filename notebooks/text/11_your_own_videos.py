# %% [markdown] tags=["slide"]
# # 11. Your own videos: how accurate is a saved model?
#
# You train a model on your videos today and save it. Next month you give it one new clip, from a person or a place that
# it has never seen. **What accuracy should you expect?**
#
# ![The pipeline, with the evaluation stage marked](diagrams/pipeline-evaluation.svg)

# %% [markdown]
# A test accuracy answers this question only if the test resembles that use. The paper's evaluation can differ from it in
# two ways: the test clips may have siblings in the training set, and they are nodes of the graph during training. We
# measure both effects, make an estimate that has neither, and then test the estimate.
#
# After this lesson you can:
#
# - distinguish transductive from inductive evaluation, and choose the one that matches your use;
# - estimate a model's accuracy on new groups, with its uncertainty;
# - train a model on your own videos, save it, load it, and classify a new clip.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from pathlib import Path
from tempfile import TemporaryDirectory

import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.widgets import SharedValue, Upload, check_answer, explore, play

vk.check_parameters(globals())
figures.use_style()
current_model = SharedValue()  # (description, model): what the last panels trained or loaded

# %% [markdown]
# ## What does "new" mean for your data?
#
# The simplest data set is a directory with one subdirectory for each class, such as `strokes/serve/IMG_0371.MOV`. Formats
# and sizes may be mixed. Trim each clip to one action, near the centre of the picture.
#
# A directory does not say which clips share a person or a place, so the kit treats each clip as its own
# [group](../docs/glossary.md#group), unless the file names follow UCF101 or HMDB51. To state the groups, list the clips in a
# [CSV file](../docs/data.md), and use that file as the data set:
#
# ```text
# path,label,group
# serve/IMG_0371.MOV,serve,player-1
# forehand/IMG_0398.MOV,forehand,player-1
# serve/IMG_0502.MOV,serve,player-2
# ```
#
# Choose as the group whatever will be new when the model is used. For new players, it is the player. For new courts, it is
# the court. Every estimate in this lesson depends on this choice, so check the number of groups in the summary.

# %% tags=["nbval-check-output"]
clips = vk.load_course_dataset(dataset, skip_unreadable)

# %% [markdown] tags=["slide"]
# ## Transductive and inductive evaluation
#
# ![Transductive evaluation has the test nodes in the graph; inductive evaluation adds one new node after training](diagrams/transductive-inductive.svg)

# %% [markdown]
# The paper's method is [transductive](../docs/glossary.md#transductive). The graph contains all clips, and only the test
# *labels* are hidden. A test clip can use the features of other test clips, including its own
# [siblings](../docs/glossary.md#sibling). This is valid if you already have all the clips that you want to label.
#
# A saved model is used in the [inductive](../docs/glossary.md#inductive) setting. The new clip was absent during training,
# and it arrives alone.
#
# We therefore have two choices of protocol and two choices of [split](../docs/glossary.md#split), and we run all four
# combinations. The model is `propagate` from lesson 10: it smooths the features over a
# [k-nearest-neighbour graph](../docs/glossary.md#k-nearest-neighbour-graph), and fits a linear classifier. Each node is the
# mean of a clip's frame features. A [recorded run](../docs/glossary.md#recorded-run) makes the same comparison on all 13,320
# clips of UCF101, with one frame of each.
#
# > **Predict.** Which choice changes the accuracy more: the split or the protocol?

# %%
protocols = {"propagate": "transductive", "propagate-one-at-a-time": "inductive"}
feature_options = {"n_frames": n_frames, "backbone": backbone, "seed": seed}
report = vk.compare(clips, list(protocols), ["paper", "groups"], nodes="mean", **feature_options)

record = vk.recorded("ucf101-all-labels").where(model=list(protocols), seed=0)
summaries = {
    "recorded": record.where(split=["paper", "official1"]).summary(["split", "model"]),
    "your run": report.summary(["split", "model"]),
}
titles = {
    "recorded": "Recorded: 13,320 UCF101 clips, one frame",
    "your run": f"Your run: {clips.attrs['title']}",
}


# %% tags=["slide"]
def draw_estimates(source):
    split_names = {"paper": "random by clip", "groups": "new groups", "official1": "new groups"}
    table = summaries[source].replace({"split": split_names, "model": protocols})
    return figures.plot_bars(table, by="split", hue="model", xlabel="test accuracy", title=titles[source])


explore(draw_estimates, source=w.ToggleButtons(options=list(summaries)))

# %% tags=["slide-continue"]
recorded_accuracy = summaries["recorded"].set_index(["split", "model"]).accuracy
figures.display_markdown(
    "In the recorded run, the transductive test on a random split gives **{random:.0%}**. With new groups it gives "
    "**{groups:.0%}**. With new groups and one clip at a time, as a saved model is used, it gives **{inductive:.0%}**.",
    random=recorded_accuracy["paper", "propagate"],
    groups=recorded_accuracy["official1", "propagate"],
    inductive=recorded_accuracy["official1", "propagate-one-at-a-time"],
)

# %% [markdown]
# Only the last of these numbers answers our question. Switch the panel to your run. With few groups, the two protocols may
# differ by much less than the 95% intervals, and either may be higher. If each of your clips is its own group, both splits
# are random by clip, and neither can detect [leakage](../docs/glossary.md#data-leakage).
#
# ## Make an estimate, then test it
#
# We simulate next month. We set aside about 40% of the groups as *future* clips, and train on the others.
#
# `vk.fit` returns a model that can classify new clips, together with an estimate of its accuracy. The estimate comes from
# *cross-validation* by groups:
#
# 1. Divide the groups into five parts, called folds.
# 2. Remove one fold from the graph, train on the others, and classify each removed clip alone.
# 3. Repeat for each fold, and count the correct answers. (A large data set stops after 1,000 answers or more.)
# 4. Train the final model on all the labels.
#
# Step 2 is inductive and uses new groups, so it matches our question.

# %%
is_future = np.isin(np.arange(len(clips)), vk.make_split(clips, "groups", seed).test)
future_clips = clips[is_future]
# Without a `split` column, `fit` cross-validates.
training_clips = clips[~is_future].drop(columns="split", errors="ignore")

model = vk.fit(training_clips, nodes="mean", **feature_options)
model

# %% [markdown]
# The range after the accuracy is a 95% [confidence interval](../docs/glossary.md#confidence-interval). Its width depends
# mainly on the number of *groups*, because siblings tend to be all correct or all wrong. If they always agree, then $n$
# groups of equal size give only $n$ independent results, and for an accuracy $p$ the margin of error is about
#
# $$1.96 \sqrt{\frac{p \, (1 - p)}{n}}$$
#
# **Your turn.** Solve this formula for $n$. How many test groups do you need for a given margin? Round up.


# %%
def count_required_groups(accuracy, margin):
    return ...


check_answer(
    count_required_groups,
    [97, 385, 62],
    inputs=[(0.5, 0.1), (0.5, 0.05), (0.8, 0.1)],
    hint="Square both sides, and round up with `np.ceil`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_required_groups(accuracy, margin):
#     return np.ceil(1.96**2 * accuracy * (1 - accuracy) / margin**2)
# ```
#
# A margin of 10 points needs up to about 100 groups. Half the margin needs four times as many.
#
# </details>

# %% [markdown]
# Now we save the model, load it from the file, and give it the future clips one at a time. For comparison, we also make the
# estimate that you would get without stating the groups, when every clip is its own group.
#
# > **Predict.** Which of the two estimates is nearer to the accuracy on the future clips?

# %%
with TemporaryDirectory() as directory:
    model.save(Path(directory) / "model.vgcn")
    loaded_model = vk.load_model(Path(directory) / "model.vgcn")

future_accuracy = loaded_model.score(future_clips)
future_margin = 1.96 * np.sqrt(future_accuracy * (1 - future_accuracy) / future_clips.group.nunique())
future_low, future_high = np.clip([future_accuracy - future_margin, future_accuracy + future_margin], 0, 1)

ungrouped_clips = training_clips.assign(group=range(len(training_clips)))
by_clip = vk.fit(ungrouped_clips, nodes="mean", **feature_options).evaluation
by_group = model.evaluation

# %%
estimates = pd.DataFrame(
    [
        ("estimate, folds by clip", by_clip.accuracy, by_clip.low, by_clip.high),
        ("estimate, folds by group", by_group.accuracy, by_group.low, by_group.high),
        ("result on the future clips", future_accuracy, future_low, future_high),
    ],
    columns=["test", "accuracy", "low", "high"],
)
figures.plot_bars(
    estimates, by="test", references={"chance": 1 / len(model.classes)}, title=titles["your run"]
)

# %% [markdown]
# The two estimates have opposite biases. Folds by clip put siblings on both sides, so this estimate can be far too high, and
# its narrow interval gives no warning. Folds by group tend to give a low estimate, because each fold's model learns from
# fewer groups than the final model, especially in the classes on which it is tested. With only a few groups in each class,
# this bias can be large. The future clips are also a small sample: their interval comes from the formula above.
#
# ## How a new clip joins the graph
#
# A new clip is not a node, so it has no edges. To give it edges, the saved file contains the features of the training clips
# and the [edge policy](../docs/glossary.md#edge-policy), as well as the weights. The model then takes three steps:
#
# 1. Compute the clip's features, and its distance to each stored node.
# 2. Join it to its nearest nodes.
# 3. Mix its features with those of its neighbours, and apply the classifier. The stored nodes and weights do not change.
#
# Here is step 1. The distance is the cosine distance after [whitening](../docs/glossary.md#whitening), which is fitted on
# the training clips only.

# %%
new_clip = future_clips.iloc[0]
x = vk.extract_features(training_clips, n_frames, backbone).mean(axis=1)
x_new = vk.extract_features(new_clip, n_frames, backbone).mean(axis=1)

whitening = vk.distances.fit_whitening(x)
distances = 1 - whitening.project(x) @ whitening.project(x_new)[0]  # `project` returns rows of length 1

neighbours = loaded_model.neighbours(new_clip, k=5)
print("nearest nodes, by hand:    ", np.argsort(distances)[:5])
print("nearest nodes, saved model:", neighbours.index.to_numpy())

# %% [markdown]
# **Your turn.** Write step 2 in its simplest form. Return the new row of the adjacency matrix: 1 for the `k` nearest nodes,
# and 0 for the others. (The package also gives each edge a weight.)


# %%
def compute_new_row(distances, k):
    row = np.zeros(len(distances))
    row[...] = ...
    return row


check_answer(
    compute_new_row,
    [[0, 1, 0, 1], [0, 0, 1]],
    inputs=[(np.array([0.9, 0.2, 0.7, 0.4]), 2), (np.array([0.5, 0.6, 0.1]), 1)],
    hint="`np.argsort(distances)` lists the node indices from nearest to farthest.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_new_row(distances, k):
#     row = np.zeros(len(distances))
#     row[np.argsort(distances)[:k]] = 1
#     return row
# ```
#
# </details>

# %% [markdown]
# New clips are never joined to each other, so a prediction does not depend on which other clips you classify with it. The
# neighbours help you to judge a prediction. Do they share the action with the new clip, or only the background?

# %%
predicted_label = loaded_model.predict(new_clip, top=1).label[0]
shown_clips = [new_clip, training_clips.iloc[neighbours.index]]
images = vk.read_pixels(shown_clips, n_frames=1, size=112, sampling="centres")[:, 0]
captions = [f"{row.label}\ndistance {row.distance:.2f}" for row in neighbours.fillna("no label").itertuples()]
heading = f"A future clip, classified as {predicted_label}, and its nearest training clips"
figures.plot_thumbnails(images, [f"{new_clip.label}\nthe new clip", *captions], title=heading)

# %% [markdown]
# The estimate by groups has one more limit: it applies to new groups that are *like* yours. It says nothing about another kind of
# camera, or about a class that you did not record. The model's probabilities sum to 1 over its own classes, so it assigns
# one of them even to a video of a cat.
#
# ## Train and save your model
#
# Type the path of a directory or a CSV file, and press **Train**. With an empty path, the panel uses this lesson's data,
# including the future clips. The model learns every label, unless the data states its own test set. If you interrupt the
# kernel, the features that were already computed stay in the cache.
#
# Choose `concat` if your classes differ in the order of their poses (lesson 02). If you try many settings and keep the best,
# that choice biases its estimate upwards.


# %%
def train_model(source_path, nodes):
    source_path = source_path.strip(' "')  # "Copy as path" on Windows adds quotation marks
    own_clips = vk.load_dataset(source_path, skip_unreadable) if source_path else clips
    trained_model = vk.fit(own_clips, nodes=nodes, **feature_options)
    current_model.value = f"trained on {own_clips.attrs['title']}, {nodes}", trained_model
    return [vk.describe_dataset(own_clips), trained_model]


explore(
    train_model,
    button="Train",
    source_path=w.Text(placeholder="a directory or a CSV file", description="path"),
    nodes=w.Dropdown(options=["mean", "concat"]),
)

# %% [markdown]
# The saved file contains no videos and no code. It does contain the names, labels and features of your clips, and thumbnails
# of at most 32 × 32 pixels that let the kit recognise copies of them. Consider this before you share it. A relative path
# starts from this notebook's directory.


# %%
def save_model(save_as):
    if not save_as.strip():
        return "Type a file name, and press Save."
    path = Path(save_as.strip(' "')).expanduser()
    if path.exists():
        raise vk.KitError(f"{path} already exists: choose another name.")
    description, model_to_save = current_model.value
    model_to_save.save(path)
    return f"Saved the model ({description}) as {path}."


explore(save_model, button="Save", save_as=w.Text(placeholder="strokes.vgcn"))

# %% [markdown]
# ## Load a model and classify a clip
#
# This section does not need the training videos. After a restart, run only the **first two code cells** of the lesson and
# the **two cells below**. Then load your file and upload a clip. Each upload can have up to 1,000 MB.


# %%
def load_saved_model(model_file):
    if model_file is None:
        return "Choose a file that you saved."
    current_model.value = f"loaded from {model_file.name}", vk.load_model(model_file.path)
    return f"Loaded {model_file.name}."


explore(load_saved_model, model_file=Upload(description="Load model"))

# %% [markdown]
# This panel uses the model that you trained or loaded last, and updates when that changes.


# %%
def classify_upload(upload, current):
    if current is None:
        return "Train or load a model first."
    description, classifier = current
    heading = figures.format_markdown("**Model:** {text}. {model!r}", text=description, model=classifier)
    if upload is None:
        return [heading, "Upload a clip to classify it."]
    prediction = classifier.predict(upload.path, top=3).drop(columns="path")
    return [
        heading,
        figures.format_markdown(
            "{name} is classified as **{label}**.", name=upload.name, label=prediction.label[0]
        ),
        play(upload.path),
        figures.format_table(prediction, percent="probability"),
        "Its nearest training clips:",
        figures.format_table(classifier.neighbours(upload.path, k=5)),
    ]


explore(classify_upload, upload=Upload(description="Upload clip"), current=current_model)

# %% [markdown]
# In a terminal, `vgcnkit predict strokes.vgcn new.mp4` gives the same prediction.
#
# ## Summary
#
# - A test predicts future accuracy only if it resembles the future use. For a saved model, that means new groups and
#   inductive evaluation.
# - The margin of error depends mainly on the number of groups. To reduce it, record more people or places.
# - A saved graph model contains its training nodes. A new clip joins them alone, with no retraining.
#
# [Lesson 12](12_message_passing.ipynb) shows the pattern that the GCN shares with other graph layers. If most of your clips
# have no label yet, [lesson 13](13_active_learning.ipynb) helps you to choose which to label.

# %%
if output_dir:
    report.save(output_dir)
    current_model.value[1].save(Path(output_dir) / "model.vgcn")

# %% [markdown]
# ## Self-check
#
# **1.** You have 5,000 clips, of which 200 are labelled. You want labels for the others, and will never add more. Which
# evaluation matches this use?
#
# <details><summary>A. Transductive</summary>
#
# **Correct.** All the clips are available during training, so the graph may contain all of them.
#
# </details>
# <details><summary>B. Inductive, because transductive evaluation is always leakage</summary>
#
# **Incorrect.** It uses no test label. It misleads only if the clips will be absent when you really train.
#
# </details>
# <details><summary>C. The accuracy on the 200 training clips</summary>
#
# **Incorrect.** The model has learned these labels, so this number can be 100% for a useless model.
#
# </details>

# %% [markdown]
# **2.** You recorded 10 players, with 20 clips each. Which change most reduces the margin of error for new players?
#
# <details><summary>A. Record 60 more clips of each player</summary>
#
# **Incorrect.** There are still 10 groups, so you learn little more about how players differ.
#
# </details>
# <details><summary>B. Record 30 more players, with 20 clips each</summary>
#
# **Correct.** Four times as many groups give about half the margin.
#
# </details>
# <details><summary>C. Make each clip its own group</summary>
#
# **Incorrect.** The interval becomes narrower, but it then estimates the accuracy for players that the model knows.
#
# </details>

# %% [markdown]
# ## Exercises
#
# **1.** Does the graph help a saved model? Fit the linear classifier alone, with `model="probe"`, and score it on the same
# future clips.
#
# <details><summary>Answer</summary>
#
# ```python
# probe_model = vk.fit(training_clips, model="probe", **feature_options)
# print(f"probe {probe_model.score(future_clips):.0%}, propagate {future_accuracy:.0%}")
# ```
#
# Expect a small difference, in either direction. A clip that arrives alone has no siblings in the graph, so it loses one of
# the benefits that edges have in the transductive setting.
#
# </details>

# %% [markdown]
# **2.** Train without one class, and classify clips of that class. Do the probabilities show that something is wrong?
#
# <details><summary>Answer</summary>
#
# This needs at least three classes.
#
# ```python
# is_known = training_clips.label != new_clip.label
# reduced_model = vk.fit(training_clips[is_known], **feature_options)
# answers = reduced_model.predict(future_clips[future_clips.label == new_clip.label], top=1)
# print(answers.groupby("label").probability.agg(["size", "max"]))
# ```
#
# Every answer is wrong, but some can have a high probability. Detecting such clips is called *open-set recognition*.
#
# </details>

# %% [markdown]
# **3.** Let the model answer only if its highest probability is at least 50%. What share of the future clips does it
# answer, and how accurate are those answers?
#
# <details><summary>Answer</summary>
#
# ```python
# answers = loaded_model.predict(future_clips, top=1)
# is_answered = answers.probability >= 0.5
# is_correct = answers.label == future_clips.label.to_numpy()
# print(f"answered {is_answered.mean():.0%}, accuracy {is_correct[is_answered].mean():.0%}")
# ```
#
# Usually it answers fewer clips, with a higher accuracy. If you tune the 50%, use other clips than those whose accuracy you
# report.
#
# </details>

# %% [markdown]
# **4.** Someone has your model file but none of your videos. Can they classify a new clip? Can they list its neighbours, or
# play them?
#
# <details><summary>Answer</summary>
#
# They can classify it and list its neighbours, because the file has the features, names and labels. The kit downloads the
# backbone separately. The videos are not in the file.
#
# </details>

# %% [markdown]
# ## Further reading
#
# - Hamilton, Ying and Leskovec (2017), *Inductive Representation Learning on Large Graphs*. It introduces GraphSAGE, for
#   nodes that are absent during training.
# - Yang, Cohen and Salakhutdinov (2016), *Revisiting Semi-Supervised Learning with Graph Embeddings*. It compares
#   transductive and inductive versions of one method.
# - Kapoor and Narayanan (2023), *Leakage and the Reproducibility Crisis in Machine-Learning-Based Science*.
