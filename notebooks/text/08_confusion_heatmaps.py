# %% [markdown] tags=["slide"]
# # 08. Which classes does a model confuse?
#
# A model with 90% accuracy is wrong about one clip in ten. **Are those errors spread evenly, or concentrated in a few
# pairs of classes?** The answer decides what to improve, and the accuracy does not contain it.

# %% [markdown]
# This lesson argues that some pairs are confused much more than others, and that models with the same input make the same errors. We then
# test two statements that the paper makes about its Figures 3 to 9. You will be able to read a confusion matrix, go from
# one of its cells to the clips in it, and turn a remark about a figure into a claim that can be measured.
#
# ![The pipeline, with the evaluation stage marked](diagrams/pipeline-evaluation.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
split: str = "groups"  # how clips are divided into training and test
models: list = ["gcn-self-loop", "gcn-complete", "mlp"]  # the models to train
seed: int = 0  # fixes every random choice
epochs = None  # maximum number of epochs; None uses each model's default
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.widgets import Pages, check_answer, explore, play

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## The confusion matrix
#
# A [confusion matrix](../docs/glossary.md#confusion-matrix) has a row for each true class, and a column for each
# predicted class. Each cell counts the test clips with that pair.
#
# > **Predict.** Count these ten invented clips on paper. Where are the correct predictions? Is the matrix symmetric?

# %% tags=["nbval-check-output"]
true_labels = ["run", "run", "run", "run", "walk", "walk", "walk", "walk", "wave", "wave"]
predicted_labels = ["run", "run", "walk", "walk", "walk", "walk", "walk", "walk", "wave", "walk"]

example = pd.DataFrame(0, index=["run", "walk", "wave"], columns=["run", "walk", "wave"])
for label, predicted in zip(true_labels, predicted_labels, strict=True):
    example.loc[label, predicted] += 1
print(example)

# %% [markdown]
# Correct predictions are on the diagonal, so the accuracy is the sum of the diagonal over the total: 7 of 10. Errors
# have a direction. Two clips of *run* were predicted as *walk*, and none the other way.
#
# A diagonal cell can be divided by its row or by its column.
#
# - **Recall** uses the row: of the clips that truly are *walk*, what share did the model find?
# - **Precision** uses the column: of the clips predicted as *walk*, what share truly are?
#
# **Your turn.** Return the recall and the precision of every class, from a NumPy array of counts.


# %%
def compute_recall_and_precision(counts):
    recall = ...
    precision = ...
    return recall, precision


check_answer(
    compute_recall_and_precision,
    [([0.5, 1.0, 0.5], [1.0, 4 / 7, 1.0]), ([0.75, 0.5], [0.6, 2 / 3])],
    inputs=[(example.to_numpy(),), (np.array([[3, 1], [2, 2]]),)],
    hint="`np.diag(counts)` is the diagonal, and `counts.sum(axis=1)` has the total of each row.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_recall_and_precision(counts):
#     recall = np.diag(counts) / counts.sum(axis=1)
#     precision = np.diag(counts) / counts.sum(axis=0)
#     return recall, precision
# ```
#
# *Walk* has the highest recall and the lowest precision: this model predicts it too often.
#
# </details>
#
# ## Three patterns of error
#
# With 101 classes there are 10,201 cells, so we draw them as a *heatmap*. The colours are the paper's, from black
# through red and yellow to white. Each row is divided by its total, so the diagonal shows recall. The colour follows the
# *cube root* of that share, because a confusion of 5% would be almost black on a linear scale.
#
# > **Predict.** These three invented models all have 70% accuracy. Which is the easiest to improve?

# %%
patterns = {
    "uniform errors": [[7, 1, 1, 1], [1, 7, 1, 1], [1, 1, 7, 1], [1, 1, 1, 7]],
    "a confused pair": [[4, 6, 0, 0], [6, 4, 0, 0], [0, 0, 10, 0], [0, 0, 0, 10]],
    "a default class": [[6, 0, 4, 0], [0, 6, 4, 0], [0, 0, 10, 0], [0, 0, 4, 6]],
}
actions = ["sit", "stand", "walk", "wave"]
figure, axes = figures.create_panels(3, height=3)
for ax, (name, counts) in zip(axes, patterns.items(), strict=True):
    figures.plot_confusion(pd.DataFrame(counts, actions, actions), name, ax)
figure

# %% [markdown]
# **Uniform errors** suggest no particular remedy. **A confused pair** appears as two cells that mirror each other across
# the diagonal. It is the most useful pattern, because it gives a precise question: what separates sitting down from
# standing up, and does the input contain it? **A default class** appears as a bright column.
#
# ## From a cell to its clips
#
# We train a few of lesson 07's models; you can add the others to `models`. The default split keeps each
# [group](../docs/glossary.md#group) on one side, so these are errors on new source videos.

# %%
report = vk.compare(clips, models, [split], seed=seed, n_frames=n_frames, backbone=backbone, epochs=epochs)
if output_dir:
    report.save(output_dir)


def count_errors(predictions):
    """Return the number of clips for each (true class, wrong prediction), largest first."""
    errors = predictions[predictions.label != predictions.predicted]
    return errors.groupby(["label", "predicted"]).size().sort_values(ascending=False, kind="stable")


def show_clips(page):
    frames = vk.read_pixels(page, n_frames=3, size=96)
    captions = [f"{row.name}\n{row.group}" for row in page.itertuples() for _ in range(3)]
    previews = [play(row, size=112, n_frames=8) for row in page.itertuples()]
    return [*previews, figures.plot_thumbnails(np.concatenate(frames), captions, columns=6)]


# %% [markdown]
# The panel opens on the first model's most frequent error. It plays the clips of that cell, two on each page, and shows
# three frames of each. Choose one class twice to see correct predictions.
#
# > **Predict.** Could *you* classify these clips from the three frames alone? And after lesson 05, which pattern will
# > `gcn-complete` have?


# %%
def show_cell(model, true_class, predicted_class):
    run = report.where(model=model)
    in_cell = (run.predictions.label == true_class) & (run.predictions.predicted == predicted_class)
    cell_clips = clips.iloc[run.predictions["clip"][in_cell]]
    heatmap = figures.plot_confusion(run.confusion(), f"{model} on {title}: {run.table.accuracy.mean():.0%}")
    text = "Clips of {a} predicted as {b}: **{n}**. Groups that they come from: **{n_groups}**."
    values = {
        "a": true_class,
        "b": predicted_class,
        "n": len(cell_clips),
        "n_groups": cell_clips.group.nunique(),
    }
    pages = [Pages(cell_clips, show_clips, page_size=2)] if len(cell_clips) else []
    return [heatmap, figures.format_markdown(text, **values), *pages]


classes = report.confusion().index.tolist()
frequent_error = next(iter(count_errors(report.where(run=0).predictions).index), classes[:1] * 2)
explore(
    show_cell,
    model=w.Dropdown(options=report.table.model.tolist()),
    true_class=w.Dropdown(options=classes, value=frequent_error[0]),
    predicted_class=w.Dropdown(options=classes, value=frequent_error[1]),
)

# %% [markdown]
# If the action is clear in the video and not in the frames, sampling lost the evidence (lesson 01). If it is clear in
# the frames, suspect the features (lesson 02). If all the clips come from one group, you have found one difficult video,
# which is weak evidence about the class.
#
# ## Are the errors concentrated?
#
# The rest of the lesson uses [recorded runs](../docs/glossary.md#recorded-run) on real video. The first has all 13,320
# clips of UCF101, with one frame of each. It opens on our counterpart of the paper's Figure 9, for the three official
# splits together. In a running notebook, point at a cell to name it, and drag to zoom.

# %%
official = ["official1", "official2", "official3"]
split_names = {"official splits": official, "random split": "paper"}
all_classes = vk.recorded("ucf101-one-frame").where(backbone="resnet50")


def show_all_classes(model, split, plot=figures.plot_confusion_interactive):
    runs = all_classes.where(model=model, split=split_names[split])
    return plot(runs.confusion(), f"Recorded UCF101: {model}, {split}, {runs.table.accuracy.mean():.0%}")


explore(
    show_all_classes,
    still=lambda model, split: show_all_classes(model, split, figures.plot_confusion),
    model=w.Dropdown(options=["gcn-self-loop", "mlp", "gcn-complete"]),
    split=w.Dropdown(options=list(split_names)),
)

# %% [markdown]
# The classes are in alphabetical order, so similar actions are usually far apart. Here are the classes of the six most
# frequent errors, with the two classes of each error adjacent.

# %% tags=["slide"]
self_loop = all_classes.where(model="gcn-self-loop", split=official)
error_counts = count_errors(self_loop.predictions)
confused_classes = list(dict.fromkeys(name for pair in error_counts.index[:6] for name in pair))
figures.plot_confusion(
    self_loop.confusion(), "Recorded UCF101: the most frequent errors", classes=confused_classes
)

# %% [markdown]
# Any matrix has some largest cells, even if its errors are random. So we need a
# [control](../docs/glossary.md#control). Keep the same wrong clips, and give each a wrong class at random. Siblings
# often receive the same prediction, so the control draws one wrong class for a whole group. Then compare the share of
# all errors that lies in the largest 100 cells, which are 1% of the cells off the diagonal.

# %%
errors = self_loop.predictions.query("label != predicted")
class_names = self_loop.confusion().index
offsets = np.random.default_rng(0).integers(1, len(class_names), size=errors.group.max() + 1)
random_classes = class_names[
    (class_names.get_indexer(errors.label) + offsets[errors.group]) % len(class_names)
]
control_counts = count_errors(errors.assign(predicted=random_classes))

figures.format_markdown(
    "The largest 100 cells contain **{observed:.0%}** of the {n:,} errors. In the control they contain {control:.0%}.",
    observed=error_counts.head(100).sum() / len(errors),
    control=control_counts.head(100).sum() / len(errors),
    n=len(errors),
)

# %% [markdown]
# Uniform errors would put 1% there, in a very large test set. The control shows that a small set with siblings already
# looks much more concentrated than that. The real errors exceed the control too, although most still lie in other cells.
#
# The names suggest why some pairs recur. The confused classes tend to share a place and a posture, and
# to differ in a movement or a small object. One frame often cannot show that difference.
#
# ## Do other models make the same errors?
#
# If the input causes these errors, a different classifier on the same input should repeat them. The second recorded run
# has all seven models, on 740 videos of ten classes. These are our counterparts of the paper's Figures 3 to 9. C3D and
# LRCN are the reduced models of lesson 07, and the threshold GCN had a short training budget.
#
# > **Predict.** Will the self-loop GCN's heatmap be more similar to the LSTM's, or to LRCN's?

# %%
table_2_models = vk.paper_table().model.tolist()
ten_classes = vk.recorded("ucf101-ten-classes").where(model=table_2_models)


def show_two_models(left, right):
    figure, axes = figures.create_panels(2, "Recorded UCF101: ten classes, official splits", height=4.7)
    for ax, model in zip(axes, [left, right], strict=True):
        runs = ten_classes.where(model=model, split=official)
        name = f"{model} (reduced)" if runs.table.note.str.contains("reduced").any() else model
        figures.plot_confusion(runs.confusion(), f"{name}: {runs.table.accuracy.mean():.0%}", ax)
    return figure


explore(
    show_two_models,
    left=w.Dropdown(options=table_2_models, value="gcn-self-loop"),
    right=w.Dropdown(options=table_2_models, value="lrcn"),
)

# %% [markdown]
# To measure this *error agreement*, take the clips on which two models are *both wrong*, and count how often they give the
# *same* wrong class. With ten classes, independent uniform errors would agree one time in nine.
#
# **Your turn.** Compute that share from three NumPy arrays.


# %%
def compute_error_agreement(labels, first, second):
    return ...


check_answer(
    compute_error_agreement,
    [0.5, 1 / 3],
    inputs=[
        (np.array([0, 0, 1, 1, 2]), np.array([0, 1, 2, 0, 0]), np.array([0, 1, 0, 1, 2])),
        (np.array([0, 0, 0, 0]), np.array([1, 2, 1, 0]), np.array([1, 1, 2, 0])),
    ],
    hint="Combine two comparisons with `&`. Then take the mean of `first == second` over those clips.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_error_agreement(labels, first, second):
#     both_wrong = (first != labels) & (second != labels)
#     return np.mean((first == second)[both_wrong])
# ```
#
# </details>

# %%
compared = ten_classes.where(model=["gcn-self-loop", "mlp", "lstm", "lrcn", "c3d"], split=official)
wrong = compared.predictions.merge(compared.table[["run", "model"]]).query("label != predicted")
pairs = wrong.merge(wrong, on="clip")  # a row for each clip and each two models that are both wrong on it
agreement = (pairs.predicted_x == pairs.predicted_y).groupby([pairs.model_x, pairs.model_y]).mean().unstack()
order = ["gcn-self-loop", "mlp", "lstm", "lrcn", "c3d"]
figures.plot_matrix(
    agreement.loc[order, order],
    order,
    order,
    number_format=".0%",
    title="Recorded UCF101: error agreement",
)

# %% [markdown]
# The three models on ResNet50 features agree with each other much more than with the two models on pixels. This is what
# we expect if the input decides the errors, and it suggests changing the frames or the features before the classifier.
# It is not a controlled experiment, since the pixel models also differ in architecture and pretraining, and one
# of the C3D runs is under-trained.
#
# ## Two statements in the paper
#
# The paper says that **all methods fail on jump rope**, perhaps because the rope is hard to see. It gives no number, so
# we must choose one: a model fails on a class if its recall is below 50%. A weak model fails on many classes, so we also
# give the rank of jump rope, where 1 is the lowest recall.
#
# The paper also says that C3D and LRCN are worst on the **playing** classes, such as *playing cello*. Our ten classes
# include no instrument, and our 101-class run has no pixel model, so we cannot test that. We can measure those classes
# for the feature models.
#
# > **Predict.** Is jump rope difficult on both splits? Are the playing classes more difficult than the others?

# %% tags=["slide"]
rows = []
for split_name, selected in split_names.items():
    for model in ["gcn-self-loop", "mlp"]:
        predictions = all_classes.where(model=model, split=selected).predictions
        recall = (predictions.label == predictions.predicted).groupby(predictions.label).mean()
        is_playing = recall.index.str.startswith("Playing")
        rows.append(
            {"recorded UCF101": split_name, "model": model, "jump rope: recall": recall["Jump_Rope"]}
            | {"rank of 101": int(recall.rank(method="min")["Jump_Rope"])}
            | {"playing classes": recall[is_playing].mean(), "other classes": recall[~is_playing].mean()}
        )
figures.format_table(pd.DataFrame(rows), percent=["jump rope: recall", "playing classes", "other classes"])

# %% [markdown]
# For jump rope, the split decides. On new source videos it is among the most difficult classes, so the authors found a
# real weakness. On the random split, which is our reading of their experiment, these models find most of its clips, and
# the statement is not reproduced. Our run has one frame where theirs has three.
#
# The playing classes are *easier* than the others for these models. Each shows a large, distinctive object, and ResNet50
# was trained to recognise objects. This does not contradict the paper's statement about pixel models: a class is
# difficult for a given input and model.
#
# ## Summary
#
# - The rows of a confusion matrix give recall, and its columns give precision.
# - On UCF101 the most frequent errors are pairs of similar classes, and models with the same features repeat their errors.
# - Before you explain a bright cell, watch its clips and count their groups.
# - To test a remark about a figure, first state which number would make it false.
#
# We changed only the split, and the errors changed. [Lesson 09](09_splits_and_leakage.ipynb) explains why.
#
# ## Self-check
#
# **1.** With 101 classes of equal size, a model always predicts *archery*. What are the recall and precision of that class?
#
# <details><summary>A. Both are 100%</summary>
#
# **Incorrect.** Its column also contains the clips of the 100 other classes.
#
# </details>
# <details><summary>B. Recall is 100%, and precision about 1%</summary>
#
# **Correct.** A white diagonal cell does not show that a class was learned. Read its column too.
#
# </details>
# <details><summary>C. Recall is about 1%, and precision 100%</summary>
#
# **Incorrect.** Recall uses the row, and every true archery clip is found.
#
# </details>
#
# **2.** A cell off the diagonal contains six clips, all of one group. What have you found?
#
# <details><summary>A. Two classes that the model cannot separate</summary>
#
# **Incorrect.** That needs errors from several groups.
#
# </details>
# <details><summary>B. Six independent errors</summary>
#
# **Incorrect.** The clips share a person, a place and a camera.
#
# </details>
# <details><summary>C. One source video that the model gets wrong</summary>
#
# **Correct.** It is closer to one observation than to six.
#
# </details>
#
# ## Exercises
#
# **1.** The mean of the recalls is called *balanced accuracy*. Compute it for the ten invented clips. When is it better
# than accuracy?
#
# <details><summary>Answer</summary>
#
# It is (0.5 + 1 + 0.5) / 3 = 67%, because each class has the same weight. Use it when rare classes matter: if 95% of the
# clips are of one class, always predicting that class has 95% accuracy.
#
# </details>
#
# **2.** Merge the two classes of the most frequent recorded error, without training again. How much does the accuracy
# rise? Could it fall?
#
# <details><summary>Answer</summary>
#
# ```python
# merged = self_loop.predictions[["label", "predicted"]].replace(*error_counts.index[0])
# print((merged.label == merged.predicted).mean())
# ```
#
# It rises by the pair's two off-diagonal cells, divided by the number of test clips. It cannot fall, since a correct
# prediction stays correct.
#
# </details>
#
# **3.** Your training code numbers two classes in one order, and your scoring code in the other. How does the heatmap of
# a very good model look? How does it differ from two classes that really are similar?
#
# <details><summary>Answer</summary>
#
# Both diagonal cells are black, and the two mirrored cells are white. A model that cannot separate two classes of equal
# size is right on about half of their clips. To be always wrong, it must separate them.
#
# </details>
#
# ## Further reading
#
# - Soomro, Zamir and Shah (2012), *UCF101: A Dataset of 101 Human Actions Classes From Videos in The Wild*. Its baseline
#   has a confusion matrix for the same classes.
# - Geirhos, Meding and Wichmann (2020), *Beyond Accuracy: Quantifying Trial-by-Trial Behaviour of CNNs and Humans by
#   Measuring Error Consistency*. A measure of whether two classifiers fail on the same inputs.
