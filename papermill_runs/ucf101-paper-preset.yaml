# Recorded. Table 1's settings on all of UCF101 (one frame per clip), for the models that a laptop can afford.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: bfloat16
  preset: paper
  models: [mlp, gcn-self-loop, gcn-complete]
  splits: [paper]
