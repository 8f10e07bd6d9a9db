# Recorded. Edges, whitening and self-training, each on and off, with one label per class and ten label draws.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  splits: [official1]
  labels_per_class: 1
grid:
  - models: [[propagate, propagate-no-edges]]
    whitening: [0.5]
    rounds: [3, 0]
    seed: &draws [0, 1, 2, 3, 4, 5, 6, 7, 8, 9]
  - models: [[propagate, propagate-no-edges]]
    whitening: [0]
    metric: [centred]  # the default metric would whiten the features that the edges are drawn from
    rounds: [3, 0]
    seed: *draws
  - models: [[probe, probe-vote-by-group, soft-kmeans]]
    seed: *draws
