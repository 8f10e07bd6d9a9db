# conda env create -f environment.yml && conda activate vgcnkit
name: vgcnkit
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.14
  # A CPU-only torch saves the several gigabytes of CUDA that pip's torch brings on Linux.
  - pytorch-cpu>=2.10.0
  - torchvision>=0.25.0
  - numpy>=2.5.5,<2.6  # pyproject.toml gives the reason for the cap
  - pip
  # pip installs the rest: conda-forge has no Spektral, and no TensorFlow for Python 3.14.
  - pip:
      - --editable .[dev]
