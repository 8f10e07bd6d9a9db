# Recorded. The number of labels per class: when does a graph help?
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  models: [probe, soft-kmeans, propagate-no-edges, propagate, propagate-across-groups, propagate-one-at-a-time, spreading]
  splits: [official1, official2, official3]
grid:
  labels_per_class: [1, 2, 5, 10, 20]
