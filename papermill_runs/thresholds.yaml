# Would a stricter threshold than the paper's mean distance, which keeps about half of all pairs, do better?
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [gcn-threshold]
  splits: [groups]
grid:
  quantile: [0.01, 0.03, 0.1, 0.5]
  seed: [0, 1, 2]
