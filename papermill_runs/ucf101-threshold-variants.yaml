# Recorded. The paper's threshold graph with one change at a time, each trained until early stopping.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-two-per-group
  n_frames: 1
  precision: int8
  splits: [paper]
grid:
  - models:
      - [gcn-threshold]
      - [gcn-threshold-root]
      - [gcn-threshold-standardized]
      - [gcn-threshold-no-dropout]
      - [gcn-threshold-weighted]
  # The control has the threshold row's defaults.
  - {models: [[gcn-self-loop]], learning_rate: [0.01], epochs: [4000], patience: [200]}
