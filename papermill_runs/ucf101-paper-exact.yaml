# The paper's own experiment: all 13,320 videos (a 7 GB download), 3 frames, Table 1's settings.
# It has NOT been run. Its full-size C3D and LRCN need a GPU, and C3D holds 8 GB of pixels in memory.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101
  n_frames: 3
  precision: float32
  preset: paper
  splits: [paper]
grid:
  models: [[gcn-self-loop], [gcn-complete], [gcn-threshold], [mlp], [lstm], [lrcn], [c3d]]
