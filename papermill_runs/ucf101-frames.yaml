# Recorded. One frame against two, three and eight, on 740 real UCF101 videos of ten classes.
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: ucf101-ten-classes
  precision: int8
  models: [probe]
grid:
  - {n_frames: [1, 2, 3, 8], splits: [[paper]], seed: [0, 1, 2]}
  - {n_frames: [1, 2, 3, 8], splits: [[official1, official2, official3]]}
