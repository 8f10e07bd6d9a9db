"""A Hatch hook that explains an installation from source on an unsupported Python.

pip's own message for `requires-python` gives neither the reason nor the remedy.
"""

import platform
import sys

from hatchling.metadata.plugin.interface import MetadataHookInterface

MESSAGE = """
vgcnkit requires Python 3.14, and this is Python {version}. TensorFlow has no build for Python 3.15.

In a clone, this command finds or downloads Python 3.14 and installs everything into .venv:

    python3 tasks.py install        (on Windows: py tasks.py install)

Without a clone, replace SOURCE with the path or URL that you gave to pip:

    python3 -m pip install uv
    python3 -m uv venv --python 3.14 vgcnkit-env
    python3 -m uv pip install --python vgcnkit-env SOURCE
"""


class PythonVersionHook(MetadataHookInterface):
    def __init__(self, root: str, config: dict) -> None:
        if sys.version_info[:2] != (3, 14):
            sys.exit(MESSAGE.format(version=platform.python_version()))
        super().__init__(root, config)

    def update(self, metadata: dict) -> None:
        """Leave the metadata unchanged. Hatch calls this only for a project with dynamic fields."""
