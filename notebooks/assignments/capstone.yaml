# Does the method beat its control and the baselines at each number of labels?
# Run capstone.ipynb first: it writes capstone_method.py.
notebooks: experiment
parameters:
  dataset: demo
  models:
    method: "capstone_method:METHOD"
    control: "capstone_method:CONTROL"
    no edges: propagate-no-edges
    kNN: propagate
    probe: probe
  splits: [groups]
  n_neighbors: 5  # the value that you chose on development clips
grid:
  labels_per_class: [2, 4, 8]
  seed: [0, 1, 2]
