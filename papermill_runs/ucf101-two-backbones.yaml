# Recorded. All 13,320 clips of UCF101, one frame each, with one or two labels per class and two backbones.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: bfloat16
  models: [probe, spreading, propagate, propagate-across-groups, propagate-one-at-a-time, gcn-knn, gcn-self-loop]
  splits: [official1, official2, official3]
grid:
  backbone: [resnet50, dinov2-small]
  labels_per_class: [1, 2]
