# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 4: Audit a result
#
# A colleague has a simple classifier with a very high score, and a draft that says:
#
# > We keep the 30 most informative of 600 features and classify by the nearest neighbour. We use five-fold
# > cross-validation **by group**, so no video is ever on both sides and the result is free of leakage.
#
# They have read lesson 09, and their folds do keep groups apart. The score is still wrong. You will show that it is,
# find the causes, fix the experiment, and report an accuracy with a confidence interval.
#
# *About two hours, after lessons 07 to 09. 20 marks for code and 5 for a written answer.*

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
from coursework import compute_distances, make_folds, predict_nearest, select_columns

grader = coursework.Grader(globals())
SEED = COURSE_SEED  # identifies your course's data: do not change it
x, labels, groups = coursework.load_uploads()

# %% [markdown]
# ## The experiment
#
# The data are generated. `x` has a row of features for each clip, `labels` its class out of four, and `groups` the
# number of the upload that it was cut from. Suppose that the uploads were collected by searching a video site.
#
# `make_folds` returns pairs of training and test indices, `select_columns` selects the features whose class means differ
# most, and `predict_nearest` classifies. These three functions are correct. *Read the experiment, and note what you suspect.*


# %%
def run_experiment(x, labels, groups):
    """Return a prediction for every clip, made in the fold that tests it."""
    predicted = np.empty_like(labels)
    x = x[:, select_columns(x, labels)]
    for train, test in make_folds(groups):
        predicted[test] = predict_nearest(x[train], labels[train], x[test])
    return predicted


claimed_accuracy = np.mean(run_experiment(x, labels, groups) == labels)
print(f"{claimed_accuracy:.1%} on {len(x)} generated clips in {len(set(groups))} groups")

# %% [raw]
# # BEGIN QUESTION
# name: a4_shuffle
# points: 4

# %% [markdown]
# ## 1. A permutation test (4 marks)
#
# An experiment without leakage scores at chance level when the labels are random. The random labels must have the same
# structure as the real ones: all the clips of a group share a label.
#
# Permute the groups' labels among the groups, so that each class keeps its number of *groups*. Return a new array with
# one label per clip. Labels and groups are NumPy arrays of integers or of strings, and the clips are in any order. Draw
# from `rng`, a NumPy generator. See the `return_index` and `return_inverse` options of `np.unique`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def shuffle_labels(labels, groups, rng):
    """Return the labels, permuted between whole groups."""
    # BEGIN SOLUTION
    _, first_clip, group_of_clip = np.unique(groups, return_index=True, return_inverse=True)
    return rng.permutation(labels[first_clip])[group_of_clip]
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_whole_groups(shuffle_labels):
    import numpy as np

    groups = np.repeat(np.arange(20), np.arange(20) % 3 + 2)
    labels = groups % 4
    actual = shuffle_labels(labels.copy(), groups, np.random.default_rng(0))
    assert np.shape(actual) == labels.shape, "Return one label for each clip, not one for each group."
    pairs = set(zip(groups, actual, strict=True))
    assert len(pairs) == 20, "Clips of one group got different labels. Permute groups, not clips."
    counts = np.bincount([label for _, label in pairs]).tolist()
    assert counts == [5, 5, 5, 5], "Each class must keep its number of groups. Sample without replacement."
    assert len(set(zip(labels, actual, strict=True))) > 4, "The original classes remain, at most renamed."


# %%
def test_seeding_with_strings(shuffle_labels):
    import numpy as np

    groups, labels = np.arange(30).astype(str), np.array(["jump", "run", "sit"] * 10)
    results = [np.array(shuffle_labels(labels, groups, np.random.default_rng(seed))) for seed in (1, 1, 2)]
    assert labels.tolist() == ["jump", "run", "sit"] * 10, (
        "Your function modified labels: rng.shuffle is in place."
    )
    assert sorted(results[0]) == sorted(labels), "String labels must be returned unchanged, in a new order."
    assert np.array_equal(results[0], results[1]), (
        "One seed must give one result. Draw from rng, not np.random."
    )
    assert not np.array_equal(results[0], results[2]), (
        "Two seeds gave one result. Draw from the rng argument."
    )


# %%
# HIDDEN
def test_strings_in_any_order(shuffle_labels):
    import numpy as np

    rng = np.random.default_rng(HIDDEN_SEED)
    numbers = rng.permutation(np.repeat(np.arange(40), np.arange(40) % 4 + 1))
    groups, labels = np.array([f"g{n}" for n in numbers]), np.array(["run", "sit"])[numbers // 30]
    actual = shuffle_labels(labels.copy(), groups, rng)
    group_labels = sorted(label for _, label in set(zip(groups, actual, strict=True)))
    assert group_labels == ["run"] * 30 + ["sit"] * 10, (
        "Each group must get one label, and each class keep its count."
    )
    assert (actual != labels).any(), "The labels did not change."


# %%
# HIDDEN
def test_independent_of_true_labels(shuffle_labels):
    import generators
    import numpy as np

    _, labels, groups = generators.generate_uploads(HIDDEN_SEED)
    original = labels.copy()
    draws = [
        np.array(shuffle_labels(labels, groups, np.random.default_rng(seed))) for seed in [0, *range(40)]
    ]
    assert (labels == original).all() and (draws[0] == draws[1]).all(), (
        "Use only rng, and do not modify labels."
    )
    assert all(len(set(zip(groups, d, strict=True))) == len(set(groups)) for d in draws), "A group was split."
    assert 0.18 < np.mean(np.equal(draws, labels)) < 0.35, (
        "About a quarter of the labels should stay, by chance."
    )
    assert (draws[1] != draws[2]).any(), "Two seeds gave one result."


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION


# %%
def print_permutation_scores(experiment):
    rng = np.random.default_rng(SEED)
    permutations = [shuffle_labels(labels, groups, rng) for _ in range(30)]
    scores = [np.mean(experiment(x, permuted, groups) == permuted) for permuted in permutations]
    print(
        f"On 30 label permutations: mean {np.mean(scores):.1%}, best {max(scores):.1%}. Chance is about 25%."
    )


# %% tags=["otter_ignore"]
if coursework.written(shuffle_labels):
    print_permutation_scores(run_experiment)

# %% [raw]
# # BEGIN QUESTION
# name: a4_repair
# points: 4

# %% [markdown]
# ## 2. Fix the code (4 marks)
#
# The experiment predicts labels that are independent of the features, so the test labels must be reaching the model.
# Find where, and write the corrected experiment. Keep the same folds, the same way of selecting 30 features and the
# same classifier.
#
# In a correct experiment, changing the labels of a fold's test clips does not change their predictions.

# %% [raw]
# # BEGIN SOLUTION


# %%
def run_fixed_experiment(x, labels, groups):
    """Return a prediction for every clip, made in the fold that tests it."""
    # BEGIN SOLUTION
    predictions = np.empty_like(labels)
    for seen, unseen in make_folds(groups):
        columns = select_columns(x[seen], labels[seen])
        predictions[unseen] = predict_nearest(x[seen][:, columns], labels[seen], x[unseen][:, columns])
    return predictions
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_independent_of_test_labels(run_fixed_experiment):
    import coursework
    import numpy as np

    x, labels, groups = coursework.load_uploads()
    original = run_fixed_experiment(x, labels.copy(), groups)
    assert np.shape(original) == labels.shape, "Return one prediction for each clip, not an accuracy."
    assert len(set(original)) > 1, "Every clip got the same prediction."
    for index, (_, test) in enumerate(coursework.make_folds(groups)):
        changed_labels = labels.copy()
        changed_labels[test] = (labels[test] + 1) % 4
        assert np.array_equal(run_fixed_experiment(x, changed_labels, groups)[test], original[test]), (
            f"Fold {index}'s predictions depend on its own labels. Which step reads labels, and of which rows?"
        )


# %%
# HIDDEN
def test_same_method(run_fixed_experiment):
    import coursework
    import generators
    import numpy as np

    x, labels, groups = generators.generate_uploads(HIDDEN_SEED)
    expected = labels.copy()
    for train, test in coursework.make_folds(groups):
        z = x[:, coursework.select_columns(x[train], labels[train])]
        expected[test] = coursework.predict_nearest(z[train], labels[train], z[test])
    assert np.array_equal(run_fixed_experiment(x, labels, groups), expected), (
        "Select the 30 columns in each fold, from its training rows, and use them for training and test rows."
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% tags=["otter_ignore"]
if coursework.written(shuffle_labels, run_fixed_experiment):
    print_permutation_scores(run_fixed_experiment)
    print(f"On the true labels: {np.mean(run_fixed_experiment(x, labels, groups) == labels):.1%}")

# %% [raw]
# # BEGIN QUESTION
# name: a4_merge
# points: 4

# %% [markdown]
# ## 3. Audit the data (4 marks)
#
# The code now passes the permutation test. But `groups` only records which *upload* a clip came from, and people upload
# each other's videos. A copy is compressed again, so its features are close to the original's but not equal.
#
# Two groups are *linked* if some clip of one is at a Euclidean distance below `radius` from some clip of the other.
# Groups joined by a path of links form one *source*. Return a source for each clip, numbered as you like. A group is
# never split, however far apart its clips are. Groups are integers or strings.
#
# See `compute_distances(x, x)` and `scipy.sparse.csgraph.connected_components`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def merge_groups(x, groups, radius):
    """Return one integer per clip, equal for clips of the same source."""
    # BEGIN SOLUTION
    from scipy.sparse.csgraph import connected_components

    is_linked = (compute_distances(x, x) < radius) | (groups[:, None] == groups)
    return connected_components(is_linked, directed=False)[1]
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_transitive_links(merge_groups):
    import numpy as np

    actual = merge_groups(np.array([[0.0], [8], [4], [50]]), np.array([0, 1, 2, 3]), 5)
    assert np.shape(actual) == (4,), "Return one source for each clip."
    assert actual[3] != actual[0], "The clip at 50 is far from all others, and must be its own source."
    assert len(set(actual)) < 4, "Clips 4 apart were not merged at radius 5. Are your distances squared?"
    assert actual[0] == actual[1] == actual[2], "0 is near 4 and 4 is near 8. Links are transitive."


# %%
def test_groups_are_not_split(merge_groups):
    import numpy as np

    actual = merge_groups(np.array([[0.0], [100], [101], [200]]), np.array(["a", "a", "b", "c"]), 5)
    assert actual[0] == actual[1], "Two clips of one group were separated. A shared group also links clips."
    assert actual[1] == actual[2], "One close pair of clips links two groups. Do not compare group means."
    assert actual[3] != actual[0], "The clip at 200 is far from all others, and must be its own source."


# %%
# HIDDEN
def test_random_points(merge_groups):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    x, groups = rng.random((60, 2)), np.array([f"g{n}" for n in rng.integers(45, size=60)])
    for radius in (0, 0.04, 0.08):
        expected = (np.linalg.norm(x[:, None] - x, axis=2) < radius) | (groups[:, None] == groups)
        for _ in range(6):
            expected = expected @ expected
        actual = np.asarray(merge_groups(x, groups, radius))
        expect(actual[:, None] == actual, expected, f"The partition of 60 clips at radius {radius}")


# %%
# HIDDEN
def test_unseen_uploads(merge_groups):
    import coursework
    import generators
    import numpy as np
    from coursework import expect
    from scipy.sparse.csgraph import connected_components

    x, _, groups = generators.generate_uploads(HIDDEN_SEED)
    _, expected = connected_components(coursework.compute_distances(x, x) < 20)
    actual = np.asarray(merge_groups(x, groups, 20))
    expect(actual[:, None] == actual, expected[:, None] == expected, "The partition of an unseen data set")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Choose a radius
#
# The histogram shows each clip's distance to the nearest clip of *another* group. The curve counts the sources that
# *your* function finds. Choose the radius from these plots, not from the accuracy that it gives. Why?


# %% tags=["otter_ignore"]
def draw_radius(figure, radius):
    nearest_distances = np.where(groups[:, None] == groups, np.inf, compute_distances(x, x)).min(axis=1)
    radii = np.arange(0, 41, 2)
    histogram_axis, count_axis = figure.subplots(1, 2, sharex=True)
    histogram_axis.hist(nearest_distances, bins=np.arange(41), color="#0072b2")
    histogram_axis.set(xlabel="distance to the nearest clip of another group", ylabel="generated clips")
    count_axis.plot(radii, [len(set(merge_groups(x, groups, r))) for r in radii], ".-", color="#0072b2")
    count_axis.set(xlabel="radius", ylabel="sources", ylim=(0, None))
    for axis in (histogram_axis, count_axis):
        axis.axvline(radius, color="#d55e00")
    n_sources = len(set(merge_groups(x, groups, radius)))
    return f"At radius {radius}, the {len(set(groups))} groups become {n_sources} sources."


coursework.panel(draw_radius, needs=["merge_groups"], radius=ipywidgets.IntSlider(5, 0, 40))

# %% [raw]
# # BEGIN QUESTION
# name: a4_interval
# points: 4

# %% [markdown]
# ## 4. A cluster bootstrap (4 marks)
#
# Errors on clips of one source are correlated, so 300 clips are not 300 independent observations. Resample the groups
# instead. One *bootstrap sample* draws as many groups as there are, with replacement, and takes the accuracy over all
# their clips; a group that is drawn twice counts twice.
#
# Return the 2.5th and 97.5th percentiles of `n_samples` such accuracies, as fractions. `correct` holds `True` or `False`
# for each clip. Groups are integers, not necessarily consecutive or sorted. For speed, count each group's clips and
# correct predictions once, before you resample.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_group_interval(correct, groups, rng, n_samples=5000):
    """Return (low, high), a 95% bootstrap interval for the accuracy."""
    # BEGIN SOLUTION
    membership = np.unique(groups, return_inverse=True)[1]
    hits, sizes = np.bincount(membership, weights=correct), np.bincount(membership)
    drawn = rng.integers(len(sizes), size=(n_samples, len(sizes)))
    resampled = hits[drawn].sum(axis=1) / sizes[drawn].sum(axis=1)
    return tuple(np.percentile(resampled, [2.5, 97.5]))
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_correlated_groups(compute_group_interval):
    import numpy as np
    from coursework import expect

    groups = np.repeat(np.arange(16), 25)
    actual = compute_group_interval(groups < 8, groups, np.random.default_rng(0))
    assert np.shape(actual) == (2,), "Return two numbers, low and high."
    assert actual[1] <= 1, "Give fractions, not percentages."
    assert actual[1] - actual[0] > 0.005, (
        "The width is zero. Draw with replacement; np.percentile takes 2.5, not 0.025."
    )
    assert actual[1] - actual[0] > 0.2, (
        "Too narrow for 16 groups that are each all right or all wrong. Resample groups."
    )
    expect(
        actual,
        [0.25, 0.75],
        "The interval (a group drawn twice counts twice; 2.5% in each tail)",
        tolerance=0.03,
    )


# %%
# HIDDEN
def test_unequal_groups(compute_group_interval):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    for exponent in (0.5, 2):
        sizes = np.r_[rng.integers(15, 30, 15), rng.integers(1, 4, 15)]
        hits = rng.binomial(sizes, np.r_[rng.random(15) ** exponent, np.full(15, 0.1)])
        correct = np.concatenate([np.arange(size) < hit for size, hit in zip(sizes, hits, strict=True)])
        groups, order = np.repeat(7 * np.arange(30), sizes), rng.permutation(len(correct))
        counts = rng.multinomial(30, np.full(30, 1 / 30), 50000)
        scores = counts @ hits / (counts @ sizes)
        actual = compute_group_interval(correct[order], groups[order], rng)
        description = (
            "The interval for unequal groups (pool the clips; do not average the groups' accuracies)"
        )
        expect(actual, np.quantile(scores, [0.025, 0.975]), description, tolerance=0.25 * scores.std())


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a4_report
# points: 4

# %% [markdown]
# ## 5. Report (4 marks)
#
# Run the fixed experiment with folds that keep *sources* apart, at a radius that you can justify. Set `report` to a
# dictionary with four keys: `"sources"` (their number), `"accuracy"` (a fraction), and `"low"` and `"high"`, its
# 95% interval. Decide which unit the interval should resample.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
source_ids = merge_groups(x, groups, 20)
is_right = run_fixed_experiment(x, labels, source_ids) == labels
lower, upper = compute_group_interval(is_right, source_ids, np.random.default_rng(SEED))
findings = {"sources": len(set(source_ids)), "accuracy": is_right.mean(), "low": lower, "high": upper}
# END SOLUTION
report = findings  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_format(report):
    import coursework

    assert set(report) == {"sources", "accuracy", "low", "high"}, (
        "The keys are sources, accuracy, low and high."
    )
    assert 0 <= report["low"] < report["accuracy"] < report["high"] <= 1, (
        "Give fractions, with low < accuracy < high."
    )
    assert report["sources"] < len(set(coursework.load_uploads()[2])), (
        "No groups were merged. See the panel's curve."
    )


# %%
# HIDDEN
def test_accuracy(report):
    import coursework
    import numpy as np
    from coursework import expect
    from scipy.sparse.csgraph import connected_components

    x, labels, _ = coursework.load_uploads()
    n_sources, sources = connected_components(coursework.compute_distances(x, x) < 20)
    expect(report["sources"], n_sources, "The number of sources (take a radius in the histogram's gap)")
    n_correct = 0
    for train, test in coursework.make_folds(sources):
        z = x[:, coursework.select_columns(x[train], labels[train])]
        n_correct += np.sum(coursework.predict_nearest(z[train], labels[train], z[test]) == labels[test])
    expect(report["accuracy"], n_correct / len(x), "The accuracy (fixed code, folds by source)")


# %%
# HIDDEN
def test_interval(report):
    import coursework
    import numpy as np
    from coursework import expect
    from scipy.sparse.csgraph import connected_components

    x, labels, _ = coursework.load_uploads()
    n_sources, sources = connected_components(coursework.compute_distances(x, x) < 20)
    correct = np.zeros(len(x))
    for train, test in coursework.make_folds(sources):
        z = x[:, coursework.select_columns(x[train], labels[train])]
        correct[test] = coursework.predict_nearest(z[train], labels[train], z[test]) == labels[test]
    counts = np.random.default_rng(0).multinomial(n_sources, np.full(n_sources, 1 / n_sources), 50000)
    scores = counts @ np.bincount(sources, correct) / (counts @ np.bincount(sources))
    actual, expected = [report["low"], report["high"]], np.quantile(scores, [0.025, 0.975])
    expect(actual, expected, "The interval (resample the sources)", tolerance=0.2 * scores.std())


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### How much did each leak add?
#
# *Predict first: does fixing only one of them remove half of the excess accuracy?*


# %% tags=["otter_ignore"]
@coursework.run_demonstration(run_fixed_experiment, merge_groups, report)
def print_leak_table():
    partitions = [merge_groups(x, groups, radius) for radius in range(41)]
    sources = min(partitions, key=lambda partition: abs(len(set(partition)) - report["sources"]))
    print(f"{'generated clips':16}{'folds by upload':>16}{'folds by source':>17}")
    for name, experiment in {"original code": run_experiment, "fixed code": run_fixed_experiment}.items():
        by_upload, by_source = (np.mean(experiment(x, labels, unit) == labels) for unit in (groups, sources))
        print(f"{name:16}{by_upload:16.1%}{by_source:17.1%}")


# %% [markdown]
# ### Try it on videos (no marks)
#
# UCF101 itself contains copies of one video in different groups. An audit would start from the closest pairs of clips in
# different groups. Here they are for `dataset`, set at the top. The default is the kit's demo set, which is generated.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(report)
def print_closest_videos():
    import vgcnkit as vk

    title, videos = coursework.load_videos(dataset)
    features = vk.extract_features(videos, n_frames=3).mean(axis=1)
    group_ids = videos.group.factorize()[0]
    distances = np.where(group_ids[:, None] == group_ids, np.inf, compute_distances(features, features))
    print(
        f"In {title}, the median distance to the nearest other group is {np.median(distances.min(axis=1)):.1f}."
    )
    distances[np.tril_indices(len(distances))] = np.inf  # list each pair once
    for i in np.argsort(distances.min(axis=1))[:6]:
        print(f"{distances[i].min():5.1f}  {videos.name[i]}  and  {videos.name[distances[i].argmin()]}")


# %% [raw]
# # BEGIN QUESTION
# name: a4_written
# points: 5
# manual: true

# %% [markdown]
# ## 6. Write to your colleague (5 marks, written)
#
# In at most 250 words, explain what was wrong and what the draft should say instead.
#
# | rubric | marks |
# |---|---|
# | each leak: how test information reached the model, and your evidence for it | 2 |
# | why the permutation test exposed one leak and not the other | 1 |
# | a corrected sentence for the draft, with the accuracy, the interval and the unit that was resampled | 1 |
# | one source of uncertainty that the interval omits | 1 |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A model answer. There are two leaks. The 30 features were selected with every clip's label, test clips included:
# permuted labels score well above 25%, and fall to chance once the selection is made inside each fold. Also, some uploads
# are copies of each other, so a test clip often had a near duplicate in training: the distances to other groups form two
# clusters with a gap between them. Permuting by upload gives duplicates independent labels, so finding a duplicate no
# longer helps, and that test cannot detect this leak. The draft should say: "With features selected inside each fold, and
# folds that keep the source videos apart, accuracy is (the student's figure; 95% interval from resampling sources)." The
# interval treats the predictions as fixed, so it omits the variation from other training sets and other folds, and says
# nothing about videos collected in another way.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
