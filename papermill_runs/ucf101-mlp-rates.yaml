# Recorded. The MLP under the paper preset, at its learning rate of 0.05 and at two lower ones.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-two-per-group
  n_frames: 1
  precision: int8
  splits: [paper]
  models: [mlp]
  preset: paper
grid:
  seed: [0, 1, 2]
  learning_rate: [0.05, 0.02, 0.01]
