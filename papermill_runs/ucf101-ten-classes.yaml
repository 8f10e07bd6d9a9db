# Recorded. All seven rows of Table 2 on 740 real UCF101 videos of ten classes. C3D and LRCN are reduced.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-ten-classes
  precision: bfloat16
  pixel_size: 40
  pixel_epochs: 60  # the validation loss was still falling at the default number of epochs
grid:
  - {models: [[c3d]], splits: [[paper]], seed: &seeds [0, 1, 2]}
  - {models: [[c3d]], splits: &official [[official1, official2, official3]]}
  - {models: [[lrcn]], pixel_width: [16], splits: [[paper]], seed: *seeds}
  - {models: [[lrcn]], pixel_width: [16], splits: *official}
  - {models: &networks [[mlp, lstm, gcn-complete, gcn-self-loop, gcn-positive-cosine]], splits: [[paper]], seed: *seeds}
  - {models: *networks, splits: *official}
  # The threshold graph with the other networks' budget.
  - {models: [[gcn-threshold]], learning_rate: [0.001], epochs: [200], patience: [30], splits: [[paper]], seed: *seeds}
  - {models: [[gcn-threshold]], learning_rate: [0.001], epochs: [200], patience: [30], splits: *official}
  - {models: [[probe, propagate]], precision: [float32], splits: [[paper]], seed: *seeds}
  - {models: [[probe, propagate]], precision: [float32], splits: *official}
