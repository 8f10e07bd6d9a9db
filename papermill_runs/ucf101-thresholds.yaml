# Recorded. The threshold graph at several quantiles, beside the same GCN with no edges.
# 200 epochs are too few for the dense graphs: `note` marks the rows that have not converged.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  splits: [paper]
  learning_rate: 0.01
  epochs: 200
  patience: 30
grid:
  - {models: [[gcn-self-loop]]}
  - {models: [[gcn-threshold]], quantile: [0.0003, 0.001, 0.01, 0.1]}
  - {models: [[gcn-threshold]]}
