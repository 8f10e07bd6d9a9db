# Recorded. The width and the learning rate of the self-loop GCN, for at most 100 epochs.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  splits: [paper]
  models: [gcn-self-loop]
  epochs: 100
grid:
  width: [16, 64, 256]
  learning_rate: [0.001, 0.01, 0.05]
