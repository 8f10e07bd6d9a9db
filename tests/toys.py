"""Minimal notebooks and image data sets for the tests of the command line."""

import time
from pathlib import Path

import nbformat
import numpy as np
from PIL import Image


def write_notebook(path, parameters_source, *cell_sources):
    """Write a notebook whose first cell has the `parameters` tag. Return `path` as a string."""
    parameters_cell = nbformat.v4.new_code_cell(parameters_source, metadata={"tags": ["parameters"]})
    cells = [parameters_cell, *map(nbformat.v4.new_code_cell, cell_sources)]
    nbformat.write(nbformat.v4.new_notebook(cells=cells), path)
    return str(path)


def read_stream_output(notebook_path):
    """Return the concatenated stdout and stderr of an executed notebook."""
    cells = nbformat.read(notebook_path, as_version=4).cells
    return "".join(output.get("text", "") for cell in cells for output in cell.get("outputs", []))


def write_image_dataset(directory, classes=("red", "blue"), per_class=6, seed=0):
    """Write one directory of noise images per class. Class i is brighter in RGB channel i."""
    rng = np.random.default_rng(seed)
    for channel, label in enumerate(classes):
        Path(directory, label).mkdir(parents=True, exist_ok=True)
        for index in range(per_class):
            pixels = rng.integers(0, 100, (32, 32, 3), np.uint8)
            pixels[..., channel] += 150
            Image.fromarray(pixels).save(Path(directory, label, f"{index}.png"))
    return str(directory)


def wait_until(predicate, timeout=600):
    """Poll `predicate` and return its first truthy result. Fail after `timeout` seconds."""
    deadline = time.monotonic() + timeout
    while not (result := predicate()):
        assert time.monotonic() < deadline, f"{predicate} was still false after timeout={timeout} s"
        time.sleep(0.1)
    return result
