# Recorded. The linear models with all labels, and a 60/40 split by clip against one by group.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
grid:
  - models:
      - [probe, probe-vote-by-group, soft-kmeans, propagate-no-edges, propagate, propagate-across-groups, propagate-one-at-a-time, spreading]
    splits: [[official1, official2, official3, paper]]
  - {models: [[probe]], splits: [[paper]], seed: [1, 2]}
  - {models: [[probe]], splits: [[groups]], seed: [0, 1, 2]}
