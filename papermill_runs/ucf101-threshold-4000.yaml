# Recorded. The threshold policy on all of UCF101 (one frame per clip), with the paper's whole budget of epochs.
# Adam at 0.01 did better on validation clips than Adam at 0.05 or 0.001 and than the paper preset's SGD.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: bfloat16
  models: [gcn-threshold]
  splits: [paper]
  learning_rate: 0.01
  epochs: 4000
  patience: 4000
