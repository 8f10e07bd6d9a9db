# Does a graph help more when labels are few? None keeps every label.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [probe, spreading, propagate, gcn-knn]
  splits: [groups]
grid:
  labels_per_class: [1, 2, 5, 10, None]
  seed: [0, 1, 2]
