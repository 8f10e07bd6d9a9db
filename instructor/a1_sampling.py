# ---
# jupyter:
#   kernelspec:
#     display_name: Python 3
#     language: python
#     name: python3
# ---

# %% [markdown]
# # Assignment 1: Motion-based frame sampling
#
# The paper keeps three frames of each clip, chosen without looking at their content. That works for an action that
# lasts the whole clip, such as playing the violin. What if the action lasts half a second?
#
# You will compute how often a fixed-stride sampler misses a brief action, write a sampler that follows motion, find the
# clips on which it fails, and fix it. You will then see that the features must describe the action too.
#
# *About two hours, after lessons 01 and 02. 20 marks for code and 5 for a written answer.*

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
clips = coursework.load_clips()

# %% [markdown]
# ## The clips
#
# These 80 clips are generated, so the time of each action is known. In each, a ball on a static background moves once
# (`clip.label` is up, down, left or right) and returns. It is displaced in frames `clip.start` to `clip.stop - 1`.
# `clip.frames` is a `uint8` array of shape `(n_total, 32, 32)`.


# %% tags=["otter_ignore"]
@coursework.run_demonstration()
def plot_first_clip():
    import matplotlib.pyplot as plt

    clip = clips[0]
    figure, axes = plt.subplots(1, 7, figsize=(9, 1.8), layout="constrained")
    for axis, index in zip(axes, np.linspace(clip.start - 1, clip.stop, 7).astype(int), strict=True):
        axis.imshow(clip.frames[index], cmap="gray", vmin=0, vmax=255)
        axis.set(title=f"frame {index}", xticks=[], yticks=[])
    figure.suptitle(f"Generated clip 0 (label: {clip.label}; {len(clip.frames)} frames)")
    plt.show()


# %% [raw]
# # BEGIN QUESTION
# name: a1_catch
# points: 3

# %% [markdown]
# ## 1. How often does a fixed sampler miss? (3 marks)
#
# An event fills `length` consecutive frames of a clip of `n_total` frames. It lies wholly inside the clip, and every
# such position is equally likely. A sampler *hits* the event if at least one of the frames in `indices` is part of it.
#
# Return the exact probability of a hit. `indices` may be in any order and may repeat a frame.
#
# *Predict first: with three frames out of 120 and an event of 12 frames, is it nearer 0.1 or 0.5?*

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_hit_probability(indices, n_total, length):
    """Return the fraction of an event's possible positions that include at least one of `indices`."""
    # BEGIN SOLUTION
    starts = np.arange(n_total - length + 1)[:, None]
    inside = (starts <= np.asarray(indices)) & (np.asarray(indices) < starts + length)
    return inside.any(axis=1).mean()
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_distant_indices(compute_hit_probability):
    from coursework import expect

    mistakes = [
        (5 / 11, "you omit the last position, where the event ends on the clip's last frame."),
        (5 / 13, "an event cannot extend past the end of the clip."),
        (7 / 12, "an event of length 2 that starts at frame 3 fills frames 3 and 4, but not 5."),
        (6 / 13, "frames times length over total is only an estimate. Frame 0 is in just one position."),
    ]
    actual = compute_hit_probability([0, 4, 8], 13, 2)
    expect(actual, 5 / 12, "compute_hit_probability([0, 4, 8], 13, 2)", mistakes)


# %%
def test_adjacent_indices(compute_hit_probability):
    from coursework import expect

    mistakes = [(6 / 8, "a position that includes two sampled frames is still one hit.")]
    expect(compute_hit_probability([3, 4], 10, 3), 4 / 8, "compute_hit_probability([3, 4], 10, 3)", mistakes)


# %%
# HIDDEN
def test_single_index(compute_hit_probability):
    from coursework import expect

    for n_total, length in [(20, 3), (50, 10)]:
        actual = compute_hit_probability([n_total // 2], n_total, length)
        expect(actual, length / (n_total - length + 1), "The probability for the middle frame alone")


# %%
# HIDDEN
def test_random_indices(compute_hit_probability):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    for n_total, length in [(9, 9), (9, 1), (40, 7), (120, 12)]:
        indices = rng.integers(n_total, size=5).tolist()
        hits = [bool(set(indices) & set(range(s, s + length))) for s in range(n_total - length + 1)]
        description = f"The probability for 5 random frames of {n_total} and an event of {length}"
        expect(compute_hit_probability(indices, n_total, length), np.mean(hits), description)


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION


# %% tags=["otter_ignore"]
@coursework.run_demonstration(compute_hit_probability)
def print_hit_probabilities():
    for n_frames in (3, 5, 10, 20):
        probability = compute_hit_probability(np.arange(n_frames) * (120 // n_frames), 120, 12)
        print(
            f"{n_frames:2} of 120 frames, at the paper's stride, hit a 12-frame event with probability {probability:.2f}"
        )


# %% [raw]
# # BEGIN QUESTION
# name: a1_energy
# points: 3

# %% [markdown]
# ## 2. Measure the motion (3 marks)
#
# More frames would help, but each costs a forward pass of ResNet50. Subtracting two frames costs almost nothing, so we
# can examine every frame. Define the *motion energy* of frame $t$ as its mean absolute difference from the previous frame:
#
# $$e_0 = 0, \qquad e_t = \operatorname{mean}\,\lvert \text{frame}_t - \text{frame}_{t-1} \rvert .$$
#
# The mean is over all values in a frame. Your function must accept greyscale clips, `(n_total, height, width)`, and
# colour clips, `(n_total, height, width, 3)`, of one frame or more.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_motion_energy(frames):
    """Return one number per frame, shape (n_total,). `frames` is uint8."""
    # BEGIN SOLUTION
    pixels = frames.reshape(len(frames), -1).astype(float)
    change = np.abs(np.diff(pixels, axis=0)).mean(axis=1)
    return np.concatenate([[0.0], change])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_uniform_frames(compute_motion_energy):
    import numpy as np
    from coursework import expect

    frames = np.array([10, 14, 4, 4], np.uint8).repeat(4).reshape(4, 2, 2)
    mistakes = [
        ([0, 4, 246, 0], "uint8 overflows, so that 4 - 14 is 246. Convert to float before you subtract."),
        ([0, 4, -10, 0], "a decrease is a change too: take the absolute value."),
        ([0, 16, 40, 0], "take the mean over the pixels, not the sum."),
        ([4, 10, 0], "frame 0 needs an energy too. Prepend a zero."),
        ([4, 10, 0, 0], "the zero belongs to the first frame, not the last."),
    ]
    expect(
        compute_motion_energy(frames), [0, 4, 10, 0], "The energy of uniform frames 10, 14, 4, 4", mistakes
    )


# %%
def test_moving_dot(compute_motion_energy):
    import numpy as np
    from coursework import expect

    frames = np.array([[[8, 0], [0, 0]], [[0, 8], [0, 0]]], np.uint8)
    mistakes = [([0, 0], "the differences cancel. Take the absolute value before the mean.")]
    expect(compute_motion_energy(frames), [0, 4], "The energy of a dot that moves one pixel", mistakes)


# %%
# HIDDEN
def test_greyscale_clip(compute_motion_energy):
    import numpy as np
    from coursework import expect

    frames = np.random.default_rng(HIDDEN_SEED).integers(256, size=(20, 5, 4), dtype=np.uint8)
    expected = [0] + [np.abs(frames[t].astype(int) - frames[t - 1]).mean() for t in range(1, 20)]
    expect(compute_motion_energy(frames), expected, "The energy of a random greyscale clip")


# %%
# HIDDEN
def test_color_clip_and_single_frame(compute_motion_energy):
    import numpy as np
    from coursework import expect

    frames = np.random.default_rng(HIDDEN_SEED).integers(256, size=(20, 5, 4, 3), dtype=np.uint8)
    expected = [0] + [np.abs(frames[t].astype(int) - frames[t - 1]).mean() for t in range(1, 20)]
    expect(compute_motion_energy(frames.copy()), expected, "The energy of a colour clip")
    expect(compute_motion_energy(frames[:1]), [0], "The energy of a clip of one frame")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a1_sampler
# points: 4

# %% [markdown]
# ## 3. Sample uniformly in motion (4 marks)
#
# The frames with the highest energy tend to be near duplicates of one instant. Instead, divide the clip's *total*
# energy $E$ into $M$ equal intervals and take a frame from the middle of each. For $i = 0, \dots, M - 1$, sample $i$ is the
# first frame $t$ at which
#
# $$e_0 + e_1 + \dots + e_t \;\ge\; \frac{i + 1/2}{M}\,E .$$
#
# Always return $M$ integers, in order, even if a frame repeats. If the total energy is zero, give every frame
# energy 1. See `np.cumsum` and `np.searchsorted`.

# %% [raw]
# # BEGIN SOLUTION


# %%
def sample_by_motion(energy, n_frames):
    """Return the indices of the `n_frames` frames to keep, given one energy per frame."""
    # BEGIN SOLUTION
    cumulative = np.cumsum(energy if np.sum(energy) > 0 else np.ones(len(energy)))
    targets = (np.arange(n_frames) + 0.5) / n_frames * cumulative[-1]
    return np.searchsorted(cumulative, targets)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_two_peaks(sample_by_motion):
    import numpy as np
    from coursework import expect

    indices = sample_by_motion(np.array([0.0, 0, 1, 1, 4, 0, 0, 3, 1, 0]), 4)
    mistakes = [
        ([0, 4, 4, 7], "you sample the start of each interval. Use its middle, i + 1/2."),
        ([4, 4, 7, 8], "you sample the end of each interval. Use its middle, i + 1/2."),
        ([3, 4, 7], "keep a repeated frame: the model needs exactly n_frames."),
        ([2, 2, 2, 2], "the targets are fractions of the total energy. Multiply them by it."),
    ]
    expect(indices, [3, 4, 7, 7], "The sample of 4 from energies 0 0 1 1 4 0 0 3 1 0", mistakes)
    assert np.asarray(indices).dtype.kind in "iu", "Frame indices must be integers."


# %%
def test_static_clip(sample_by_motion):
    import numpy as np
    from coursework import expect

    mistakes = [([0, 0, 0], "with no motion every target is 0. Give each frame energy 1 instead.")]
    expect(sample_by_motion(np.zeros(11), 3), [1, 5, 9], "The sample of 3 from 11 static frames", mistakes)


# %%
# HIDDEN
def test_random_energies(sample_by_motion):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    for n_total, n_frames, scale in [(50, 1, 1), (50, 7, 100), (90, 3, 0.001)]:
        energy = scale * rng.random(n_total) ** 4
        fractions = energy.cumsum() / energy.sum()
        expected = [np.argmax(fractions >= (i + 0.5) / n_frames) for i in range(n_frames)]
        indices = sample_by_motion(energy, n_frames)
        expect(indices, expected, f"The sample of {n_frames} from {n_total} energies below {scale}")
        assert np.asarray(indices).dtype.kind in "iu", "Frame indices must be integers."


# %%
# HIDDEN
def test_short_and_static_clips(sample_by_motion):
    import numpy as np
    from coursework import expect

    expect(sample_by_motion(np.array([0.0, 3.0]), 5), [1] * 5, "The sample of 5 from energies 0 3")
    expect(sample_by_motion(np.zeros(1), 3), [0] * 3, "The sample of 3 from one static frame")
    expect(sample_by_motion(np.zeros(21), 2), [5, 15], "The sample of 2 from 21 static frames")


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Inspect your sampler
#
# This panel calls *your* two functions. The shaded band is the action. Step through the clips until you have seen
# your sampler miss it several times. What do those clips have in common?


# %% tags=["otter_ignore"]
def draw_sampled_frames(figure, clip_index, n_frames):
    clip = clips[clip_index]
    energy = np.asarray(compute_motion_energy(clip.frames))
    indices = np.asarray(sample_by_motion(energy, n_frames))
    frames_axis, energy_axis = figure.subplots(2)
    padded_frames = np.pad(clip.frames[indices], ((0, 0), (1, 1), (1, 1)), constant_values=255)
    frames_axis.imshow(np.hstack(padded_frames), cmap="gray", vmin=0, vmax=255)
    frames_axis.set_title(f"Your frames of generated clip {clip_index} ({clip.label})")
    frames_axis.axis("off")
    energy_axis.axvspan(clip.start, clip.stop - 1, color="#56b4e9", alpha=0.3, label="action")
    energy_axis.plot(energy, color="#0072b2", label="energy")
    energy_axis.plot(indices, energy[indices], "o", color="#d55e00", label="sampled")
    energy_axis.set(xlabel="frame", ylabel="energy (grey levels)")
    energy_axis.legend(loc="upper left", bbox_to_anchor=(1, 1))
    return (
        f"Your sampler takes frames {indices.tolist()}. The action is frames {clip.start} to {clip.stop - 1}."
    )


coursework.panel(
    draw_sampled_frames,
    needs=["compute_motion_energy", "sample_by_motion"],
    clip_index=ipywidgets.IntSlider(0, 0, len(clips) - 1),
    n_frames=ipywidgets.IntSlider(3, 1, 8),
)

# %% [raw]
# # BEGIN QUESTION
# name: a1_missed
# points: 3

# %% [markdown]
# ## 4. Find the failures (3 marks)
#
# Set `missed` to the list of indices into `clips` for which your sampler, keeping **3** frames by
# `compute_motion_energy`, takes no frame of the action. Compute it; then inspect a few of those clips in the panel,
# and look at their frames where the energy is highest.

# %% [raw]
# # BEGIN SOLUTION

# %%
# BEGIN SOLUTION NO PROMPT
failure_indices = []
for clip_index, candidate in enumerate(clips):
    sampled = sample_by_motion(compute_motion_energy(candidate.frames), 3)
    if not any(candidate.start <= t < candidate.stop for t in sampled):
        failure_indices.append(clip_index)
# END SOLUTION
missed = failure_indices  # SOLUTION

# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_format(missed):
    import numpy as np

    assert len(missed) > 0, "Your sampler does miss some actions. Did you keep 3 frames?"
    assert np.asarray(missed).dtype.kind in "iu", (
        "List the clips' indices, such as [4, 17], not flags or clips."
    )
    assert len(missed) < 45, "That is most of the clips. One frame inside the action is a hit."


# %%
# HIDDEN
def test_missed_indices(missed):
    import coursework
    import numpy as np

    expected = []
    for index, clip in enumerate(coursework.load_clips()):
        total = np.abs(np.diff(clip.frames.astype(int), axis=0)).sum(axis=(1, 2)).cumsum()
        indices = [1 + np.argmax(6 * total >= sixth * total[-1]) for sixth in (1, 3, 5)]
        if not set(indices) & set(range(clip.start, clip.stop)):
            expected.append(index)
    wrong_count = len(set(map(int, missed)) ^ set(expected))
    assert not wrong_count, (
        f"{wrong_count} clips are misclassified. Keep 3 frames; the action is start to stop - 1."
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a1_repair
# points: 3

# %% [markdown]
# ## 5. Fix it (3 marks)
#
# In the missed clips, something other than the ball contributes most of the energy. Write an energy that is invariant to
# it and still responds to movement. It takes and returns the same shapes as `compute_motion_energy`.
#
# For full marks the sampler of question 3, keeping 3 frames, must hit at least 95% of the actions in unseen clips,
# both greyscale and colour.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_robust_energy(frames):
    """Return one number per frame, like `compute_motion_energy`."""
    # BEGIN SOLUTION
    levels = frames.reshape(len(frames), -1).astype(float)
    levels -= levels.mean(axis=1, keepdims=True)
    return np.concatenate([[0.0], np.abs(np.diff(levels, axis=0)).mean(axis=1)])
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_given_clips(compute_robust_energy):
    import coursework
    import numpy as np

    missed_indices = []
    for index, clip in enumerate(coursework.load_clips()):
        energy = compute_robust_energy(clip.frames)
        assert np.shape(energy) == (len(clip.frames),), (
            "Return one number for each frame, including the first."
        )
        total = np.cumsum(energy)
        indices = {np.argmax(6 * total >= sixth * total[-1]) for sixth in (1, 3, 5)}
        if indices.isdisjoint(range(clip.start, clip.stop)):
            missed_indices.append(index)
    assert len(missed_indices) <= 4, (
        f"It misses {len(missed_indices)} of 80 actions. Take clip {missed_indices[0]}, and plot the difference "
        "between two frames where the energy is highest. Which pixels change, and by how much?"
    )


# %%
# HIDDEN
def test_unseen_greyscale_clips(compute_robust_energy):
    import generators
    import numpy as np

    hits = []
    for clip in generators.generate_clips(HIDDEN_SEED, 60):
        total = np.cumsum(compute_robust_energy(clip.frames))
        hits.append(any(clip.start <= np.argmax(6 * total >= i * total[-1]) < clip.stop for i in (1, 3, 5)))
    assert np.mean(hits) >= 0.95, f"It hits {np.mean(hits):.0%} of the actions in unseen clips."


# %%
# HIDDEN
def test_unseen_color_clips(compute_robust_energy):
    import generators
    import numpy as np

    hits = []
    for clip in generators.generate_clips(HIDDEN_SEED + 1, 40):
        energy = compute_robust_energy(np.repeat(clip.frames[..., None], 3, axis=3))
        assert np.shape(energy) == (len(clip.frames),), "A colour clip also needs one number for each frame."
        total = np.cumsum(energy)
        hits.append(any(clip.start <= np.argmax(6 * total >= i * total[-1]) < clip.stop for i in (1, 3, 5)))
    assert np.mean(hits) >= 0.95, f"It hits {np.mean(hits):.0%} of the actions in unseen colour clips."


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [raw]
# # BEGIN QUESTION
# name: a1_features
# points: 4

# %% [markdown]
# ## 6. Remove the background from the features (4 marks)
#
# `coursework.embed_frames` is a small substitute for ResNet50 that maps a frame to 64 numbers. As with ResNet50, they
# mostly describe the background. The background is the same in all of a clip's frames, so it can be subtracted.
#
# Given features of shape `(n_clips, n_frames, d)`, for each clip:
#
# 1. subtract the mean of its own frames from each of its frames;
# 2. concatenate its frames, in order, into one row;
# 3. scale the row to Euclidean norm 1. If the norm is below `1e-9` nothing changed, and the row stays zero.
#
# Do not modify the input array.

# %% [raw]
# # BEGIN SOLUTION


# %%
def compute_change_features(features):
    """Map (n_clips, n_frames, d) to (n_clips, n_frames * d)."""
    # BEGIN SOLUTION
    rows = (features - features.mean(axis=1, keepdims=True)).reshape(len(features), -1)
    norms = np.linalg.norm(rows, axis=1, keepdims=True)
    return rows / np.where(norms < 1e-9, np.inf, norms)
    # END SOLUTION


# %% [raw]
# # END SOLUTION

# %% [raw]
# # BEGIN TESTS


# %%
def test_two_clips(compute_change_features):
    import numpy as np
    from coursework import expect

    features = np.array([[[1.0, 10], [7, 18]], [[58, 6], [42, -6]]])
    centered = np.array([[-3, -4, 3, 4], [8, 6, -8, -6]])
    expected = np.array([[-3, -4, 3, 4], [4, 3, -4, -3]]) / 50**0.5
    mistakes = [
        (centered, "the rows are centred, but their norm is not 1."),
        (expected * 2**0.5, "scale the whole row, not each frame."),
        (centered / 250**0.5, "each row has its own norm: pass an axis."),
    ]
    expect(compute_change_features(features), expected, "The result for two small clips", mistakes)


# %%
def test_identical_frames(compute_change_features):
    import numpy as np
    from coursework import expect

    features = np.array([[[0.1, 7.0]] * 3, [[1.0, 2.0]] * 3])
    expect(compute_change_features(features), np.zeros((2, 6)), "The result for clips of identical frames")


# %%
# HIDDEN
def test_background_is_removed(compute_change_features):
    import numpy as np
    from coursework import expect

    rng = np.random.default_rng(HIDDEN_SEED)
    actions = rng.normal(size=(5, 3, 4))
    actions[:, 2] = -actions[:, 0] - actions[:, 1]
    expected = [action.ravel() / np.linalg.norm(action) for action in actions]
    actual = compute_change_features(actions + rng.normal(0, 9, (5, 1, 4)))
    expect(actual, expected, "The result with one background per clip (average over frames)")


# %%
# HIDDEN
def test_static_clip_and_unmodified_input(compute_change_features):
    import numpy as np
    from coursework import expect

    features = np.array([[[1.0], [3.0]], [[0.1], [0.1]]])
    expect(
        compute_change_features(features), [[-(0.5**0.5), 0.5**0.5], [0, 0]], "The result with a static clip"
    )
    assert features.ravel().tolist() == [1, 3, 0.1, 0.1], (
        "Your function modified its input: -= works in place."
    )
    expect(
        compute_change_features(np.full((1, 3, 2), 0.1)), np.zeros((1, 6)), "The result for one static clip"
    )


# %% [raw]
# # END TESTS

# %% [raw]
# # END QUESTION

# %% [markdown]
# ### Combine the sampler and the features
#
# Each clip now gets the label of its nearest other clip. With four classes, chance accuracy is 25%. *Predict first:
# which matters more, the sampler or the features?*


# %% tags=["otter_ignore"]
@coursework.run_demonstration(
    compute_motion_energy, sample_by_motion, compute_robust_energy, compute_change_features
)
def print_accuracies():
    samplers = {
        "paper's stride": lambda frames: np.arange(3) * (len(frames) // 3),
        "motion energy": lambda frames: sample_by_motion(compute_motion_energy(frames), 3),
        "robust energy": lambda frames: sample_by_motion(compute_robust_energy(frames), 3),
    }
    labels = [clip.label for clip in clips]
    print(f"{'generated clips':16}{'concatenated':>14}{'change features':>18}")
    for name, sampler in samplers.items():
        features = np.stack([coursework.embed_frames(clip.frames[sampler(clip.frames)]) for clip in clips])
        concatenated = coursework.compute_neighbor_agreement(features.reshape(len(clips), -1), labels)
        changes = coursework.compute_neighbor_agreement(compute_change_features(features), labels)
        print(f"{name:16}{concatenated:14.0%}{changes:18.0%}")


# %% [markdown]
# ### Try it on videos (no marks)
#
# Those clips were designed so that this idea works. Does it hold for ResNet50 features of `dataset`, set at the top? The
# default is the kit's demo set, which is also generated; a directory of real videos is a better test.


# %% tags=["otter_ignore"]
@coursework.run_demonstration(compute_change_features)
def print_video_agreement():
    import vgcnkit as vk

    title, videos = coursework.load_videos(dataset)
    features = vk.extract_features(videos, n_frames=3)
    variants = {
        "concatenated": features.reshape(len(videos), -1),
        "change features": compute_change_features(features),
    }
    print(f"In {title}, a clip's nearest neighbour has the same")
    for name, x in variants.items():
        label, group = (coursework.compute_neighbor_agreement(x, videos[key]) for key in ("label", "group"))
        print(f"  {name:16} class {label:.0%} of the time, and the same group {group:.0%}")


# %% [raw]
# # BEGIN QUESTION
# name: a1_written
# points: 5
# manual: true

# %% [markdown]
# ## 7. What does it still miss? (5 marks, written)
#
# In at most 200 words: why did your first sampler fail, and what is your evidence? Describe a kind of real video on
# which the fixed sampler would fail, and a kind of action for which `compute_change_features` would reduce accuracy.
#
# | rubric | marks |
# |---|---|
# | names the cause, with a clip index and a count from your own results | 2 |
# | a real video on which `compute_robust_energy` fails, and the reason in terms of energy | 2 |
# | an action that the change features harm, and what information they discard | 1 |

# %% [raw]
# # BEGIN SOLUTION

# %% [markdown]
# A model answer. In all the missed clips the lighting flickers: their energy has a peak, far from the action, many times
# higher than the action's. Flicker changes every pixel while the ball changes a few, so nearly all of the total energy,
# and hence all three samples, falls in the flicker. (Expect a clip from `missed`, and `len(missed)` out of 80.)
# Subtracting each frame's mean removes only a change that is equal at every pixel. A camera pan, a cut or a passer-by
# changes pixels unequally, so it would still outweigh a small action. The change features discard whatever is constant,
# which includes objects and posture: playing the cello and playing the flute differ mostly in the instrument, and would
# become hard to distinguish.

# %% [raw]
# # END SOLUTION

# %% [raw]
# # END QUESTION
