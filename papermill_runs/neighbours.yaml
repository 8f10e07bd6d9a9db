# How many nearest neighbours should a clip be joined to?
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [gcn-knn, propagate]
  splits: [groups]
grid:
  k: [1, 3, 5, 10, 20]
  seed: [0, 1, 2]
