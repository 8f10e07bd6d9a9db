# Recorded. The number of neighbours in the graph of `propagate`, with few labels.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: int8
  splits: [official1]
grid:
  models: [[propagate], [propagate-no-edges]]
  k: [1, 2, 5, 10, 20, 50]
  labels_per_class: [1, 2, 5]
