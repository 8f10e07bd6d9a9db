# Are the paper's 3 frames a clip enough?
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [probe, gcn-self-loop, lstm]
  splits: [groups]
grid:
  n_frames: [1, 2, 3, 5, 8]
  seed: [0, 1, 2]
