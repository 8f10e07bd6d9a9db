# How much comes from the image network, and how much from the classifier?
notebooks: [../notebooks/experiment.ipynb]
parameters:
  dataset: demo
  models: [probe, gcn-self-loop, propagate]
  splits: [groups]
grid:
  backbone: [resnet50, dinov2-small]
  seed: [0, 1, 2]
