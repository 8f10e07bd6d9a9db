# The seven rows of the paper's Table 2, under its own split and under a split by groups.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [c3d, lrcn, mlp, lstm, gcn-complete, gcn-self-loop, gcn-threshold]
  splits: [paper, groups]
grid:
  seed: [0, 1, 2]
