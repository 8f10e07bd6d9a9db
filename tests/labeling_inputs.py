"""The unlabelled clips for the tests of the labelling command and panel."""

from pathlib import Path

import toys


def write_unlabeled_clips():
    """Write clips/red0.png to clips/blue5.png in the working directory."""
    Path("clips").mkdir()
    for path in list(Path(toys.write_image_dataset("source")).glob("*/*")):
        path.rename(f"clips/{path.parent.name}{path.name}")
