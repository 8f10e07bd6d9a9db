"""Draw the README's figure, docs/overview.png."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import vgcnkit as vk
from vgcnkit import figures

figures.use_style()
clips = vk.load_dataset("demo")
figure = plt.figure(figsize=(12, 5))
top, bottom = figure.subfigures(2, 1, height_ratios=[1, 2.3])

top.suptitle("The demo set (generated)")
classes = clips.groupby("label")
for index, (ax, (label, members)) in enumerate(zip(top.subplots(1, len(classes)), classes, strict=True)):
    ax.imshow(vk.read_frames(members.path.iloc[4 * index], 1, "centres")[0])
    ax.set_title(label, fontsize=9)
    ax.axis("off")

left, right = bottom.subplots(1, 2, width_ratios=[1, 1.3])
rows = figures.sample_row_indices(clips.label, n_classes=5, per_class=12)
graph = vk.build_graph(vk.extract_features(clips.iloc[rows]), "knn", k=4)
figures.plot_graph(
    graph.to_dense(), np.asarray(clips.label)[rows], "Demo clips, joined to their neighbours", ax=left
)

models = ["mlp", "gcn-complete", "gcn-threshold", "gcn-self-loop"]
# The threshold graph converges slowly, so its bar comes from the long run, which has only the paper's split.
one_frame = vk.recorded("ucf101-one-frame").where(backbone="resnet50", model=[*models[:2], models[3]])
paper_split = vk.Report.concat([one_frame.where(split="paper"), vk.recorded("ucf101-threshold-4000")])
official_splits = one_frame.where(split=["official1", "official2", "official3"])
bars = {
    "the paper (3 frames)": vk.paper_table().query("model in @models"),
    "ours, random split (1 frame)": paper_split.summary("model"),
    "ours, official splits (1 frame)": official_splits.summary("model"),
}
figures.plot_accuracy_bars(bars, title="Real UCF101, 101 classes", ax=right)
figure.savefig(Path(__file__).parents[1] / "docs" / "overview.png", dpi=90)
