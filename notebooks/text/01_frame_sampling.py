# %% [markdown] tags=["slide"]
# # 01. Frame sampling: what do 3 frames out of 180 keep?
#
# An average UCF101 clip has about 180 frames, or seven seconds. The paper keeps three, because no more fitted in its
# GPU's memory. No later stage can recover the other 98%. **What is kept, and what is lost?**
#
# ![The pipeline, with the frames stage marked](diagrams/pipeline-frames.svg)

# %% [markdown]
# This stage is called [frame sampling](../docs/glossary.md#frame-sampling). After this lesson you can:
#
# - compute which frames the paper's rule takes, and write an alternative;
# - measure how well a few frames represent a whole clip;
# - explain why a few frames keep appearance and order, but not speed or rhythm.

# %% tags=["parameters"]
dataset: str = ""  # demo, ucf101-subset, a directory or a CSV file; empty uses the choice of lesson 00
skip_unreadable: bool = False  # leave out clips that cannot be read
n_frames: int = 3  # frames taken from each clip
sampling: str = "stride"  # how the frames are chosen: stride, centres, random or cluster
seed: int = 0  # fixes every random choice
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
from pathlib import Path

import ipywidgets as w
import numpy as np
import pandas as pd

import vgcnkit as vk
from vgcnkit import figures
from vgcnkit.widgets import check_answer, explore, play

vk.check_parameters(globals())
figures.use_style()
clips = vk.load_course_dataset(dataset, skip_unreadable)

# %% [markdown]
# We use one clip from each class (12 classes at most), and look closely at the longest. If your data consists of single
# images, each clip has one frame, and all rules give the same result.

# %%
examples = clips.iloc[figures.sample_row_indices(clips.label, n_classes=12, per_class=1, seed=seed)]
frame_counts = [vk.count_frames(row) for row in examples.itertuples()]
clip = examples.iloc[np.argmax(frame_counts)]
figures.display_markdown("**{name}**, frames: {count}", name=clip["name"], count=max(frame_counts))
play(clip)

# %% [markdown]
# ## The paper's rule: a fixed stride
#
# Let $F$ be the number of frames in the clip, and $M$ the number that we keep. The paper steps through the clip with a
# *stride* of $F / M$. It does not say where to start or how to round. We start at frame 0 and round the stride down:
#
# $$t_i = i \cdot \lfloor F / M \rfloor, \qquad i = 0, 1, \ldots, M - 1$$
#
# > **Predict.** Which frames does the rule take for $F = 180$ and $M = 3$? How many frames come after the last one?


# %% tags=["nbval-check-output"]
def sample_by_stride(frame_count, sample_count):
    return np.arange(sample_count) * (frame_count // sample_count)


print("our function:", sample_by_stride(180, 3))
print("the package: ", vk.sample_indices(180, 3, "stride"))

# %% [markdown]
# The rule divides the clip into $M$ segments and takes the *first* frame of each. It does not take the first, middle
# and last frames. The final 59 frames are never used, so an event in the last two seconds is invisible to the model.
# (If $F < M$, our function returns frame 0 every time. The package then spreads the indices over the clip, and repeats
# some frames.)
#
# **Your turn.** A common alternative takes the *centre* of each segment: $t_i = \lfloor (i + \tfrac{1}{2}) F / M
# \rfloor$. Write it. The check compares your function with the package's, on short clips too.


# %%
def sample_centres(frame_count, sample_count):
    return ...


check_answer(
    sample_centres,
    vk.sampling.centres,
    inputs=[(180, 3), (100, 3), (31, 16), (2, 5), (1, 1)],
    hint="Start from `np.arange(sample_count)`. Multiply first, and round down last.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def sample_centres(frame_count, sample_count):
#     return (2 * np.arange(sample_count) + 1) * frame_count // (2 * sample_count)
# ```
#
# For 3 of 180 it takes frames 30, 90 and 150.
#
# </details>

# %% [markdown]
# ## Four sampling policies
#
# The package calls such a rule a *sampling policy*, and has four.
#
# | policy | frames that it takes | reads the pixels? |
# |---|---|---|
# | `stride` | the first frame of each segment (the paper's rule) | no |
# | `centres` | the middle frame of each segment | no |
# | `random` | random frames, sorted by time | no |
# | `cluster` | one typical frame from each of $M$ clusters of similar frames | yes |
#
# The paper mentions clustering but does not test it. The policy `cluster` shrinks every frame to a few pixels, and
# runs k-means, which divides the frames into $M$ clusters so that each frame is close to the mean of its cluster. It
# can find a short event in a long clip, but it must process every frame.
#
# The panel shows everything that the later stages receive from a clip. The bar marks where the frames are in time.
#
# 1. Set the count to 1, and increase it until you can recognise the class. Is the count the same for every class?
# 2. At 3 frames, switch between `stride` and `centres`, and watch the end of the bar.


# %% tags=["slide"]
def draw_filmstrip(example, count, policy):
    row = examples.iloc[example]
    indices = vk.select_frame_indices(row, count, policy, seed)
    frames = vk.read_frames(row, count, policy, seed)
    return figures.plot_filmstrip(frames, indices, frame_counts[example], f"{row['name']}: {policy}")


explore(
    draw_filmstrip,
    example=w.Dropdown(options=[(label, i) for i, label in enumerate(examples.label)], description="class"),
    count=w.IntSlider(n_frames, min=1, max=max(16, n_frames), description="frames"),
    policy=w.Dropdown(options=sorted({*vk.sampling.SAMPLERS, sampling}), value=sampling),
)

# %% [markdown]
# **Your turn.** An event is missed if it falls entirely between two sampled frames, before the first, or after the last.
# Write a function that returns the length of the longest sequence of consecutive frames that are not sampled. The
# `indices` are sorted.


# %%
def count_longest_gap(indices, frame_count):
    return ...


check_answer(
    count_longest_gap,
    [59, 59, 7, 6],
    inputs=[([0, 60, 120], 180), ([30, 90, 150], 180), ([0, 2], 10), ([6, 8], 10)],
    hint="Add the boundaries -1 and `frame_count` to the indices, and use `np.diff`.",
)

# %% [markdown]
# <details><summary>Solution</summary>
#
# ```python
# def count_longest_gap(indices, frame_count):
#     return np.diff([-1, *indices, frame_count]).max() - 1
# ```
#
# For 3 of 180, `stride` and `centres` both leave a gap of 59 frames, so either can miss an event of two seconds. But
# with `centres` no frame is more than 30 frames from a sample, and with `stride` the last frame is 59 away.
#
# </details>

# %% [markdown]
# ## What is kept: appearance
#
# We need a number for how well a sample represents a clip. Replace each frame $p_t$ with the most similar sampled frame,
# and measure the root mean square (RMS) difference of their pixels. This is the *reconstruction error* of the frame:
#
# $$e_t = \min_i \sqrt{\operatorname{mean}\left((p_t - p_{t_i})^2\right)}$$
#
# Pixel values are between 0 and 255, and so is the error. For speed, we shrink each frame to 24 × 24 pixels and
# flatten it, so that a clip is a matrix with one row for each frame.
#
# > **Predict.** Sketch the error against time for the stride rule. Where is it zero?


# %%
def read_small_frames(row):
    count = min(vk.count_frames(row), 500)  # a longer clip is reduced to 500 evenly spaced frames
    return vk.read_pixels(row, count, size=24, sampling="centres").reshape(count, -1).astype(float)


def compute_errors(frames, sampled_frames):
    return np.min([np.sqrt(((frames - sampled) ** 2).mean(axis=1)) for sampled in sampled_frames], axis=0)


small_frames = read_small_frames(clip)
stride_indices = vk.sample_indices(len(small_frames), n_frames, "stride")
errors = compute_errors(small_frames, small_frames[stride_indices])
figures.plot_lines(
    errors, "frame", "RMS error (pixel levels)", title=f"{clip['name']}: stride, M = {n_frames}"
)

# %% [markdown]
# The error is zero at each sampled frame, and grows when the picture changes. A moving camera increases it, as a moving
# person does. One clip may be unusual, so we now average the error over all the example clips, for each policy and
# several values of $M$. As a reference, we also represent each clip by one frame of a *different* clip.
#
# > **Predict.** Which step removes more error: from 1 frame to 3, or from 8 frames to 16?


# %%
def compute_mean_error(frames, count, policy):
    indices = vk.sample_indices(len(frames), count, policy, seed, previews=lambda: frames)
    return compute_errors(frames, frames[indices]).mean()


videos = [read_small_frames(row) for row in examples.itertuples()]
mean_errors = pd.DataFrame(
    [
        (policy, count, np.mean([compute_mean_error(frames, count, policy) for frames in videos]))
        for policy in vk.sampling.SAMPLERS
        for count in (1, 2, 3, 5, 8, 16)
    ],
    columns=["policy", "frames", "error"],
)
other_clip_error = np.mean([compute_errors(videos[i], videos[i - 1][:1]).mean() for i in range(len(videos))])

# %%
figures.plot_curves(
    mean_errors,
    "frames",
    "error",
    hue="policy",
    references={"a frame of another clip": other_clip_error},
    log_x=True,
    percent=False,
    xlabel="sampled frames, M",
    ylabel="mean RMS error (pixel levels)",
    title=f"{len(videos)} clips of {clips.attrs['title']}",
)

# %%
figures.display_markdown(
    "In your run, a frame of another clip gives an error of **{other:.0f}**. With `stride`, one frame of the right "
    "clip gives **{error[1]:.0f}**, three give **{error[3]:.0f}**, and sixteen give **{error[16]:.0f}**.",
    other=other_clip_error,
    error=mean_errors[mean_errors.policy == "stride"].set_index("frames").error.to_dict(),
)

# %% [markdown]
# The horizontal axis is logarithmic: on a straight line, each equal decrease in error needs twice as many frames.
# One frame already contains everything that is visible and constant during the clip, such as the place, the clothes and the
# equipment. More frames add only what changes, and each costs the backbone as much time as the first.
#
# This chart does not say which policy classifies best. The policy `cluster` minimises almost this same error, so the
# comparison favours it. Also, pixel error is not importance: a camera movement changes every pixel, and a skipping
# rope changes very few.
#
# ## What is lost: speed and rhythm
#
# Take the simplest repeated movement: a hand that moves up and down at a constant rate for 180 frames. The panel shows
# its true height, and the heights in the frames that the stride rule keeps.
#
# > **Predict.** The hand completes 3 cycles, and we keep 3 frames. What movement do these frames show?


# %% tags=["slide"]
def draw_aliasing(cycles, count):
    height = pd.Series(np.sin(2 * np.pi * cycles * np.arange(180) / 180 + 1))
    curves = {"every frame": height, "sampled frames": height[sample_by_stride(180, count)]}
    title = f"A simulated movement of {cycles} cycles, sampled in {count} frames"
    return figures.plot_lines(curves, "frame", "height of the hand", title=title)


explore(
    draw_aliasing,
    cycles=w.IntSlider(3, min=1, max=12),
    count=w.SelectionSlider(options=[2, 3, 4, 6, 10, 12, 20], value=3, description="frames"),
)

# %% [markdown] tags=["slide-continue"]
# The frames show no movement, because each has the same phase of the cycle. This is **aliasing**: with too few samples,
# different movements give identical frames.

# %% [markdown]
# The reason is one line. If $M$ divides $F$, a movement of $c$ cycles has the phase $2 \pi c i / M$ at sample $i$.
# Replacing $c$ with $c + M$ adds $2 \pi i$ to it, which changes nothing. Check this in the panel: with 3 frames, 1 cycle
# and 4 cycles give the same points. With 10 frames, 9 cycles look like one slow cycle. To determine an unknown rate from
# evenly spaced frames, you need more than two frames in each cycle (the Nyquist condition).
#
# The **order** of the frames is not lost. "Standing, crouching, seated" differs from "seated, crouching, standing",
# provided that the next stage keeps the order. Lesson 02 examines that.
#
# ## Does accuracy depend on the count?
#
# To answer this, we must train a classifier for each count and change nothing else. This
# [recorded run](../docs/glossary.md#recorded-run) does so on 740 real clips from ten UCF101 classes. The classifier is a
# [linear probe](../docs/glossary.md#linear-probe): logistic regression on ResNet50 features. We use UCF101's three
# official splits, which keep [groups](../docs/glossary.md#group) apart.
#
# > **Predict.** How many percentage points of accuracy do three frames add to one?

# %% tags=["slide"]
record = vk.recorded("ucf101-frames").where(model="probe", split=["official1", "official2", "official3"])
recorded_accuracy = record.summary("n_frames").astype({"n_frames": int}).sort_values("n_frames")


def draw_recorded_accuracy(count):
    shown = recorded_accuracy[recorded_accuracy.n_frames.isin([1, count])]
    shown = shown.assign(frames=[f"M = {value}" for value in shown.n_frames])
    title = "Recorded: 740 UCF101 clips, mean of the official splits"
    return figures.plot_accuracy_bars({"linear probe": shown}, "frames", title, references={"chance": 0.1})


explore(
    draw_recorded_accuracy,
    count=w.SelectionSlider(options=list(recorded_accuracy.n_frames), value=3, description="frames"),
)

# %% tags=["slide-continue"]
accuracy_by_count = recorded_accuracy.set_index("n_frames").accuracy
figures.display_markdown(
    "In the recorded run, one frame gives **{one:.0%}**, where chance is 10%. Three frames change this by "
    "**{change:+.1f} points**.",
    one=accuracy_by_count[1],
    change=100 * (accuracy_by_count[3] - accuracy_by_count[1]),
)

# %% [markdown]
# One frame contains no motion, so the accuracy at $M = 1$ comes from appearance alone: objects, poses and places. That
# is why a method with only three frames can work on UCF101. It would not work on classes that differ only in speed.
# The black lines are 95% [confidence intervals](../docs/glossary.md#confidence-interval). They are wide, because ten
# classes have few groups, so the size of the gain is uncertain.
#
# ## Summary
#
# - The paper's rule takes the first frame of each of $M$ segments, so it never uses the end of a long clip.
# - One frame keeps the appearance of a clip. More frames add only what changes.
# - A few frames keep order, but aliasing makes speed and rhythm ambiguous.
#
# If frames mostly show appearance, does the backbone describe the action or the scene?
# [Lesson 02](02_deep_features.ipynb) measures this.

# %%
if output_dir:
    vk.write_csv(mean_errors, Path(output_dir) / "errors.csv")

# %% [markdown]
# ## Self-check
#
# **1.** Which frames does the stride rule take for $F = 100$ and $M = 3$?
#
# <details><summary>A. 0, 50 and 99</summary>
#
# **Incorrect.** The rule takes the first frame of each segment, so it does not reach the end.
#
# </details>
# <details><summary>B. 0, 33 and 66</summary>
#
# **Correct.** The stride is 100 / 3, rounded down to 33.
#
# </details>
# <details><summary>C. 16, 50 and 83</summary>
#
# **Incorrect.** These are the centres of the segments.
#
# </details>

# %% [markdown]
# **2.** Which pair of classes can three evenly spaced frames fail to separate, even with a perfect classifier?
#
# <details><summary>A. Slow waving and fast waving</summary>
#
# **Correct.** Movements of 1 cycle and 4 cycles can give the same three frames.
#
# </details>
# <details><summary>B. Sitting down and standing up</summary>
#
# **Incorrect.** If the movement fills the clip, the frames show the poses in opposite orders.
#
# </details>
# <details><summary>C. Playing the cello and playing billiards</summary>
#
# **Incorrect.** One frame shows the instrument or the table.
#
# </details>

# %% [markdown]
# ## Exercises
#
# **1.** A clip has 31 frames, and you ask for 16. Which frames does `stride` take? Does `centres` have the same problem?
#
# <details><summary>Answer</summary>
#
# The stride is $\lfloor 31 / 16 \rfloor = 1$, so it takes frames 0 to 15 and ignores the second half. It rounds before
# it multiplies, so the rounding error grows with $i$. The policy `centres` rounds last, and takes 0, 2, 4, …, 30.
#
# </details>

# %% [markdown]
# **2.** Write a policy that takes the first frame, the last frame, and evenly spaced frames between them. Pass it to
# `vk.read_frames` as `sampling`.
#
# <details><summary>Answer</summary>
#
# ```python
# def sample_with_endpoints(frame_count, sample_count):
#     return np.linspace(0, frame_count - 1, sample_count).round().astype(int)
#
#
# figures.plot_thumbnails(vk.read_frames(clip, 3, sampling=sample_with_endpoints))
# ```
#
# For 3 of 180 it takes 0, 90 and 179. It suits an action with a clear start and end. In edited video, the first and last
# frames may be a title or a fade.
#
# </details>

# %% [markdown]
# **3.** An event lasts 20 consecutive frames of a clip of 180. How many frames must `stride` take to be certain of
# including it? Would the same number of random frames be enough?
#
# <details><summary>Answer</summary>
#
# Nine. The indices are 0, 20, …, 160, so the longest gap is 19. Nine random frames all miss the event with probability
# $\binom{160}{9} / \binom{180}{9}$, about 34%.
#
# </details>

# %% [markdown]
# **4.** A person skips a rope twice a second for seven seconds. How many evenly spaced frames determine this rate? Could
# a model recognise the action from three frames?
#
# <details><summary>Answer</summary>
#
# There are 14 cycles, so you need more than 28 frames. Three frames may still show the rope or the position of the arms,
# but a thin rope is hard to see. The paper reports that all its models fail on the class JumpRope, and suggests this cause.
#
# </details>

# %% [markdown]
# ## Further reading
#
# - Schindler and Van Gool (2008), *Action Snippets: How many frames does human action recognition require?*
# - Wang et al. (2016), *Temporal Segment Networks: Towards Good Practices for Deep Action Recognition*. It samples from
#   equal segments, at random during training.
# - Huang et al. (2018), *What Makes a Video a Video: Analyzing Temporal Information in Video Understanding Models and
#   Datasets*. It measures how much a video model depends on motion.
