# %% [markdown] tags=["slide"]
# # 09. Where does 92% come from?
#
# The paper reports 92% on UCF101. Our self-loop GCN comes close to that on one [split](../docs/glossary.md#split), and
# is about twenty points lower on another. **What does the split change?**
#
# ![A random split by clip, beside a split by groups](diagrams/splits.svg)

# %% [markdown]
# Two splits can differ in three ways: which clips are tested, how many are used for training, and whether test clips have
# [siblings](../docs/glossary.md#sibling) in training. This lesson separates the three. You will be able to count leakage
# before you train, measure its effect with a controlled experiment, and choose a split for your own data.
#
# ![The pipeline, with the evaluation stage marked](diagrams/pipeline-evaluation.svg)

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.dataset import get_dataset_info
from vgcnkit.distances import normalize_rows
from vgcnkit.widgets import check_answer, explore

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)
title = get_dataset_info(clips).title

# %% [markdown]
# ## Two ways to split 60/40
#
# Section 4.2 of the paper says that 60% of UCF101 was used for training and 40% for testing. It does not say how the
# clips were chosen. There are two natural ways.
#
# - **By clip:** assign each clip at random. The kit calls this split `"paper"`.
# - **By group:** assign each source video at random, with all its clips. The kit calls it `"groups"`.
#
# We assume that the paper split by clip, because common library functions do, and its text never mentions groups.
# UCF101's three *official* splits are by group, but they test about 28% of the clips, so the paper's is none of them.
#
# A test clip is **leaked** if it has a sibling on the training side. This is a form of
# [data leakage](../docs/glossary.md#data-leakage). No file is on both sides, so a search for duplicates finds nothing. But
# a model can classify a leaked clip by recognising its person or its background, with no knowledge of the action.
#
# ## Count before you train
#
# **Your turn.** Given the group of each training clip and of each test clip, return the share of test clips that are leaked.


# %%
def compute_leaked_share(training_groups, test_groups):
    return ...


check_answer(
    compute_leaked_share,
    [0.5, 0.0, 0.75],
    inputs=[(list("aaabbd"), list("abcc")), (list("aab"), list("cd")), (list("ab"), list("aaac"))],
    hint="`np.isin(a, b)` says, for each item of `a`, whether it occurs in `b`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_leaked_share(training_groups, test_groups):
#     return np.isin(test_groups, training_groups).mean()
# ```
#
# </details>
#
# We can also predict this share. In a split by clip, a test clip is *not* leaked only if all its siblings are test clips
# too. Each of them is a test clip with a probability of about 0.4, almost independently of the others.
#
# **Your turn.** Write the probability that a test clip with `n_siblings` siblings is leaked.


# %%
def compute_leak_probability(n_siblings, test_share):
    return ...


check_answer(
    compute_leak_probability,
    [0.0, 0.6, 0.9744, 0.5904],
    inputs=[(0, 0.4), (1, 0.4), (4, 0.4), (4, 0.8)],
    hint="First find the probability that every sibling is a test clip.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def compute_leak_probability(n_siblings, test_share):
#     return 1 - test_share**n_siblings
# ```
#
# </details>
#
# One sibling gives 60%, and four give 97%. UCF101's groups have four to seven clips. Here are the prediction and the count
# for your data. In a small data set they can differ by several points. Validation clips count as training clips, since they help to choose the model.

# %% tags=["nbval-check-output"]
n_siblings = clips.group.map(clips.group.value_counts()) - 1
print(f"predicted for a split by clip: {np.mean(1 - 0.4**n_siblings):.0%} of the test clips are leaked")
for name in ["paper", "groups"]:
    parts = vk.make_split(clips, name, seed)
    training_groups = clips.group.iloc[np.r_[parts.train, parts.val]]
    leaked_share = clips.group.iloc[parts.test].isin(training_groups).mean()
    print(
        f"counted in the {name} split: {leaked_share:.0%}, with {len(training_groups):,} clips for training"
    )
if not n_siblings.any():
    print("No two clips are known to share a source. If some do, load a CSV file with a `group` column.")

# %% [markdown]
# ## A controlled experiment
#
# The count shows that a model *could* use siblings. To show that it does, we could add siblings to the training set. But
# then the set also grows, and more training data usually helps. Leakage and size would be *confounded*: either could
# explain the result. We must vary each while the other is constant.
#
# Start from the split by group. Half of the clips of each test group form a **test set that never changes**. The other
# half are spare. To leak a group, we put its spare clips into the training set, and **remove equally many other clips of
# the same class**. As a second factor, we halve the size of the training set.

# %%
by_group = vk.make_split(clips, "groups", seed)
held_out = clips.iloc[by_group.test].sample(frac=1, random_state=seed)
unrelated = clips.iloc[np.r_[by_group.train, by_group.val]]
is_tested = held_out.groupby("group").cumcount() % 2 == 0
test_clips, spare_clips = held_out[is_tested].head(500), held_out[~is_tested]


def select_training_clips(leaked_percent, size_share, repeat):
    rng = np.random.default_rng([seed, repeat])
    groups = rng.permutation(spare_clips.group.unique())
    siblings = spare_clips[spare_clips.group.isin(groups[: round(len(groups) * leaked_percent / 100)])]
    candidates = pd.concat([siblings, unrelated.sample(frac=1, random_state=rng)])  # siblings have priority
    class_sizes = np.ceil(size_share * unrelated.label.value_counts())
    return candidates[candidates.groupby("label").cumcount() < candidates.label.map(class_sizes)]


# %% [markdown]
# The classifier is lesson 02's nearest neighbour, which copies the label of the most similar training clip. It needs no
# training, and it shows *which* clip it used. We repeat each setting with ten random choices of the clips.

# %%
x = normalize_rows(vk.extract_features(clips, n_frames, backbone).reshape(len(clips), -1))
similarity = x[test_clips.index] @ x.T  # (n_test, n_clips)


def find_nearest_clips(training_clips):
    return training_clips.iloc[similarity[:, training_clips.index].argmax(axis=1)]


rows = []
for size_share in [1, 0.5]:
    for percent in range(0, 101, 25):
        for repeat in range(10):
            training_clips = select_training_clips(percent, size_share, repeat)
            is_correct = find_nearest_clips(training_clips).label.to_numpy() == test_clips.label.to_numpy()
            rows.append((len(training_clips), percent, is_correct.mean()))
trials = pd.DataFrame(rows, columns=["size", "leaked_percent", "accuracy"])
means = trials.groupby(["size", "leaked_percent"], as_index=False).accuracy.mean()

# %% [markdown]
# The panel shows both sizes. Below the curves are six test clips, each above its nearest clip in the larger training set.
#
# > **Predict.** Which gives the higher accuracy: twice as many training clips, or the same number with siblings among them?


# %%
def show_leakage(leaked_percent):
    table = means.assign(name=means["size"].map("{:,} training clips".format))
    labels = {"xlabel": "test groups with siblings in training (%)", "title": f"Nearest neighbour on {title}"}
    curves = figures.plot_curves(table, "leaked_percent", hue="name", selected_x=leaked_percent, **labels)

    tested, nearest = (
        test_clips.head(6),
        find_nearest_clips(select_training_clips(leaked_percent, 1, 0)).head(6),
    )
    relations = np.where(nearest.group.to_numpy() == tested.group.to_numpy(), "sibling", "other group")
    captions = [f"test clip\n{label}" for label in tested.label]
    captions += [f"{relation}\n{label}" for relation, label in zip(relations, nearest.label, strict=True)]
    colors = np.where(nearest.label.to_numpy() == tested.label.to_numpy(), figures.BLUE, figures.RED).tolist()
    images = [vk.read_pixels(part, 1, 96, "centres")[:, 0] for part in (tested, nearest)]
    heading = "Blue: correct class. Red: wrong class."
    outlines = [None] * len(tested) + colors
    return [curves, figures.plot_thumbnails(np.concatenate(images), captions, len(tested), heading, outlines)]


explore(
    show_leakage, leaked_percent=w.IntSlider(50, min=0, max=100, step=25, description="leaked groups (%)")
)

# %%
accuracy = 100 * means.pivot(index="leaked_percent", columns="size", values="accuracy")
small, large = accuracy.columns[[0, -1]]
figures.format_markdown(
    "On {title}, with no leakage, going from {small:,} to {large:,} training clips changes the accuracy by "
    "**{size_effect:+.0f}** points. At {large:,} clips, leakage changes it by **{leak_effect:+.0f}** points.",
    title=title,
    small=small,
    large=large,
    size_effect=accuracy.loc[0, large] - accuracy.loc[0, small],
    leak_effect=accuracy.loc[100, large] - accuracy.loc[0, large],
)

# %% [markdown]
# Along one curve only the leakage changes, and between the curves only the size. Where they coincide, size has no
# effect. If your data has no known groups, the
# curves are horizontal. Otherwise they should be nearly straight, because an accuracy under leakage is a weighted mean.
# If a share $s$ of the test clips is leaked,
#
# $$\text{accuracy} = s \, a_\text{leaked} + (1 - s) \, a_\text{new}.$$
#
# We usually want $a_\text{new}$, the accuracy on new source videos. With $s$ near 1, the total says almost nothing about it.
#
# A nearest neighbour stores its training clips. Does a model that stores only weights use siblings too? Here is the
# [linear probe](../docs/glossary.md#linear-probe), a logistic regression on the features, on both 60/40 splits.

# %%
report = vk.compare(clips, ["probe"], ["paper", "groups"], seed=seed, n_frames=n_frames, backbone=backbone)
if output_dir:
    report.save(output_dir)
figures.format_table(report.summary().drop(columns="runs"), percent=["accuracy", "low", "high"])

# %% [markdown]
# Validation does not protect a model here. In a split by clip the validation clips are leaked too, so a rule such as
# "this wall means waving" works on them. Nor does the confidence interval, `low` to `high`, give a warning. It measures
# sampling error, and not whether the test represents real use.
#
# ## The same question on UCF101
#
# The [recorded runs](../docs/glossary.md#recorded-run) train the same probe on all 13,320 clips of UCF101, with one
# frame of each. About 97% of the test clips of a split by clip are leaked.
#
# The two 60/40 splits have the same training size, and differ in leakage. The two splits by group both have no
# leakage, and differ in size.
#
# > **Predict.** The official splits train on about 72% of the clips. Does that compensate for having no siblings?

# %% tags=["slide"]
probe_runs = vk.recorded("ucf101-all-labels").where(model="probe")
official = ["official1", "official2", "official3"]
conditions = {
    "by clip, 60% for training": "paper",
    "by group, 60% for training": "groups",
    "by group, 72% (official)": official,
}
scores = pd.concat(
    probe_runs.where(split=split).summary("model").assign(condition=name)
    for name, split in conditions.items()
)
heading = "Recorded UCF101: the linear probe"
figures.plot_bars(scores, by="condition", xlabel="test accuracy", title=heading)

# %% tags=["slide-continue"]
by_clip_score, by_group_score, official_score = 100 * scores.accuracy
figures.format_markdown(
    "At equal size, the split by clip is **{leakage:.1f}** points higher. Without leakage, the larger training set "
    "changes the accuracy by **{size:+.1f}** points.",
    leakage=by_clip_score - by_group_score,
    size=official_score - by_group_score,
)

# %% [markdown]
# Now return to the paper's model, the self-loop GCN.
# One difference remains: splits test different clips. But many clips were tested both in a split by clip and in an
# official split, so we can compare each of those clips with itself. We sort them by the number of siblings that the
# split by clip put into training. By chance, a few had none. If leakage causes the difference, those few should not gain.


# %%
ucf101 = vk.recorded("ucf101-one-frame").where(backbone="resnet50")


def pair_predictions(model):
    """Return a row for each clip that both kinds of split tested, and each split by clip."""
    by_clip, by_group = (
        ucf101.where(model=model, split=split).predictions.eval("is_correct = label == predicted")
        for split in ("paper", official)
    )
    group_sizes = by_group.group.value_counts()  # an official split tests whole groups
    n_tested = by_clip.groupby(["run", "group"]).label.transform("size")
    by_clip["n_siblings"] = by_clip.group.map(group_sizes) - n_tested
    return by_clip.merge(by_group[["clip", "is_correct"]], on="clip", suffixes=("", "_official"))


paired = {model: pair_predictions(model) for model in ["gcn-self-loop", "mlp", "gcn-knn", "gcn-complete"]}

# %% [markdown]
# The slider applies the weighted mean above to real clips. It scores the chosen share of them as leaked, and the rest with
# their predictions from the official splits.


# %%
def show_recorded_leakage(model, leaked_percent):
    outcomes = paired[model].astype({"n_siblings": int})
    by_count = outcomes.groupby(outcomes.n_siblings.clip(upper=5))[
        ["is_correct", "is_correct_official"]
    ].mean()
    by_count.columns = ["split by clip", "the same clips, official splits"]
    xlabel = "siblings in training, in the split by clip (5: five or more)"
    figure = figures.plot_lines(
        by_count, xlabel, "test accuracy", percent=True, title=f"Recorded UCF101: {model}"
    )

    leaked, s = outcomes[outcomes.n_siblings > 0], leaked_percent / 100
    mixture = s * leaked.is_correct.mean() + (1 - s) * leaked.is_correct_official.mean()
    text = "With {s:.0%} of the test clips leaked, the accuracy is **{a:.1%}**. (The points at 0 siblings have only {n} clips.)"
    n_unleaked = outcomes["clip"][outcomes.n_siblings == 0].nunique()
    return [figure, figures.format_markdown(text, s=s, a=mixture, n=n_unleaked)]


explore(
    show_recorded_leakage,
    model=w.Dropdown(options=list(paired)),
    leaked_percent=w.IntSlider(95, min=0, max=100, step=5, description="leaked clips (%)"),
)

# %% [markdown]
# Every point of the upper curve comes from the same trained networks, so the training size is constant along it. With no
# sibling the two splits give similar accuracies, and the first sibling adds most of the difference. Leakage is the main cause.
#
# Now choose `gcn-complete`. It gives every clip the same prediction, so it gains nothing. Leakage is therefore not a
# constant that we can subtract from a table: it favours the models that keep the details of each clip.
#
# ## So where does 92% come from?
#
# The simplest explanation is that the paper split by clip. Its 92% is then a real accuracy on *further clips of videos
# that the model has seen*. This is an inference: we do not have the authors' split, and our run has one frame where theirs
# has three. One observation points the other way. The authors saw every method fail on jump rope, and in lesson 08 our
# models failed on it only in the official splits. In either case, the 92% should not be compared with results on the
# official splits.
#
# A split by clip is not always wrong. If you have labelled parts of some long recordings, and want labels for the rest of
# those recordings, it measures the right thing. **Make the test clips differ from the training clips in the way that
# future clips will.**
#
# ## Summary
#
# - With a few clips in each group, a split by clip leaks nearly every test clip. You can count this without a model.
# - To measure leakage, keep the test clips and the training size constant.
# - On UCF101, leakage changes the accuracy much more than the difference in training size does.
# - Report the split with every accuracy.
#
# [Lesson 10](10_graphs_that_help.ipynb) uses splits by group, and asks whether any graph helps there.
#
# ## Self-check
#
# **1.** You add siblings of the test clips to the training set, and the accuracy rises. What else must you run to measure leakage?
#
# <details><summary>A. The same experiment with more seeds</summary>
#
# **Incorrect.** That reduces noise, but size and leakage still change together.
#
# </details>
# <details><summary>B. A training set of the same size, with no siblings</summary>
#
# **Correct.** That control differs in leakage alone.
#
# </details>
# <details><summary>C. A search for duplicate files</summary>
#
# **Incorrect.** Siblings are different files.
#
# </details>
#
# **2.** A model scores 90% on a test set in which 97% of the clips are leaked. What is its accuracy on the other clips?
#
# <details><summary>A. About 90%</summary>
#
# **Incorrect.** That is possible, but the total does not show it.
#
# </details>
# <details><summary>B. At least 87%</summary>
#
# **Incorrect.** The other clips are 3% of the total, so they can all be wrong.
#
# </details>
# <details><summary>C. Anything from 0% to 100%</summary>
#
# **Correct.** The two extremes need 92.8% and 89.7% on the leaked clips. Score the other clips separately.
#
# </details>
#
# ## Exercises
#
# **1.** Someone tries to remove the leakage by testing on 80% of the clips, still by clip. With five clips in a group, what
# share of the test clips is leaked?
#
# <details><summary>Answer</summary>
#
# About $1 - 0.8^4 = 0.59$. Most of the training data is gone, and most test clips are still leaked. Change the unit of the
# split, not its proportion.
#
# </details>
#
# **2.** The test clips are split by group, but the validation clips are taken from the training side by clip. Is the test
# accuracy too high? Is anything harmed?
#
# <details><summary>Answer</summary>
#
# No test clip is leaked, so the test accuracy is valid. But early stopping and tuning now reward recognising scenes, so you
# may choose a worse model. The kit's `"groups"` split also selects the validation clips by group.
#
# </details>
#
# **3.** Lesson 07's bootstrap drew whole groups. Suppose that each group has four clips, which are always all right or all
# wrong. How wrong is an interval that draws single clips?
#
# <details><summary>Answer</summary>
#
# It is half as wide as it should be. The width falls with the square root of the number of independent observations, and
# drawing clips counts four where there is one. Resample the same unit that you split by.
#
# </details>
#
# **4.** Twenty volunteers each record ten sessions, and you cut each session into clips. What should the `group` column
# contain if the model is (a) used by new people, or (b) first trained on its user's own recordings?
#
# <details><summary>Answer</summary>
#
# For (a), the volunteer. For (b), the session: the person is known, and the day is new. One data set has two valid
# accuracies here, because there are two questions.
#
# </details>
#
# ## Further reading
#
# - Kapoor and Narayanan (2023), *Leakage and the Reproducibility Crisis in Machine-Learning-Based Science*. The kinds of
#   leakage, with cases from many fields.
# - Geirhos and others (2020), *Shortcut Learning in Deep Neural Networks*. Why a network learns the background when the
#   background is enough.
