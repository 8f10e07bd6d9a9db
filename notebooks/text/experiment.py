# %% [markdown]
# # One experiment
#
# This notebook is not a lesson: it trains the models that you name and saves the results. A sweep executes it once
# for each point of its grid.
#
# Every option of `vk.compare` is a parameter, whether or not the next cell lists it. Add a line such as
# `dropout = 0.2`, or pass `-p dropout 0.2`. Your own sampler, policy, layer or model is written `"module:function"`,
# and its keyword parameters are options too.

# %% tags=["parameters"]
dataset: str = "demo"  # demo, ucf101-subset, a directory or a CSV file
skip_unreadable: bool = False  # leave out clips that cannot be read
labels = None  # a CSV file that labels the clips of a directory
columns = None  # the CSV file's header for each column
features = None  # an .npz file with an array for each clip name
n_frames: int = 3  # frames taken from each clip
backbone: str = "resnet50"  # resnet50, dinov2-small, xclip or any timm name
splits: list = ["auto"]  # the splits to train and score on
models: list = ["gcn-self-loop", "gcn-knn"]  # the models to train
seed: int = 0  # fixes every random choice
preset: str = "default"  # training settings: default or paper
labels_per_class = None  # labels kept per class; None keeps all
output_dir: str = ""  # directory for the results; empty saves nothing

# %%
import vgcnkit as vk

vk.check_parameters(globals())
clips = vk.load_dataset(dataset, skip_unreadable, labels=labels, columns=columns)
print(vk.describe_dataset(clips))

# %%
report = vk.compare(clips, **vk.get_compare_options(globals()))
if output_dir:
    report.save(output_dir)

# %%
if report.about.get("left_out"):
    print("Left out, since they need several frames per clip:", ", ".join(report.about["left_out"]))
report.table[["dataset", "generated", "model", "split", "accuracy", "epochs_run", "note"]].round(3)
