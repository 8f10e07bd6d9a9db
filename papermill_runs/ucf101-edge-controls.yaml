# Recorded. One GCN with the weighted kNN graph, with the same graph on shuffled nodes, and with no edges.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-two-per-group
  n_frames: 1
  precision: int8
  splits: [official1]
  models: [gcn-knn, gcn-shuffled, gcn-self-loop]
