import sys

import numpy as np

from vgcnkit._io.environment import get_versions


def test_a_shadowed_installation_is_not_the_recorded_version(tmp_path, monkeypatch):
    (tmp_path / "numpy-0.1.dist-info").mkdir()
    (tmp_path / "numpy-0.1.dist-info" / "METADATA").write_text("Name: numpy\nVersion: 0.1\n")
    monkeypatch.setattr(sys, "path", [*sys.path, str(tmp_path)])
    assert get_versions()["numpy"] == np.__version__
