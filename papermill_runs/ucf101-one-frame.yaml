# Recorded. All 13,320 clips of UCF101, one frame each, with all labels: the networks.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-midframes
  n_frames: 1
  precision: bfloat16
grid:
  - {models: &networks [[gcn-self-loop, gcn-complete, mlp, gcn-knn]], splits: [[paper]], seed: &seeds [0, 1, 2]}
  - {models: *networks, splits: &official [[official1, official2, official3]]}
  - {models: [[gcn-random]], splits: [[paper]]}
  # The threshold graph with the other networks' budget. ucf101-threshold-4000 has its default one.
  - {models: [[gcn-threshold]], learning_rate: [0.001], epochs: [200], patience: [30], splits: [[paper]], seed: *seeds}
  - {models: [[gcn-threshold]], learning_rate: [0.001], epochs: [200], patience: [30], splits: *official}
  - {models: [[gcn-self-loop, gcn-knn]], backbone: [dinov2-small], splits: [[paper]], seed: *seeds}
  - {models: [[gcn-self-loop, gcn-knn]], backbone: [dinov2-small], splits: *official}
