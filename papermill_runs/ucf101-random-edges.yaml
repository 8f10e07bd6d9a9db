# Recorded. Edges that ignore the features: none, then about 1, 4, 16 and 64 random neighbours a node, then all.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  splits: [paper]
  epochs: 100
grid:
  - {models: [[gcn-self-loop]]}
  - {models: [[gcn-random]], n_edges: [6660, 26640, 106560, 426240]}
  - {models: [[gcn-complete]]}
