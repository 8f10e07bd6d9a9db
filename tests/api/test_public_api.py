import doctest
import importlib
import re
import subprocess
import sys
from pathlib import Path

import pytest

import vgcnkit as vk

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize("page", ["api.md", "labeling.md"])
def test_documented_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    examples = re.findall(
        r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL
    )
    assert len(examples) > 2
    namespace = {"__name__": "examples"}
    for number, example in enumerate(examples, start=1):
        exec(compile(example, f"{page}, example {number}", "exec"), namespace)


@pytest.mark.parametrize(
    "module", ["distances", "edges", "graph", "labeling", "nodes", "registry", "training"]
)
def test_docstring_examples_run(module):
    outcome = doctest.testmod(importlib.import_module(f"vgcnkit.{module}"))
    assert outcome.attempted and not outcome.failed


def test_documented_paths_resolve_after_a_bare_import():
    pages = [ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    text = " ".join(page.read_text(encoding="utf-8") for page in pages)
    paths = set(re.findall(r"(?<![\w./-])(?:vk|vgcnkit)\.([a-zA-Z][\w.]*\w)", text)) | set(vk.__all__)
    assert {"task.Task", "experiment.ROWS"} <= paths
    code = (
        "import operator, sys, vgcnkit;"
        "assert not {'numpy', 'torch', 'tensorflow'} & set(sys.modules);"
        "operator.attrgetter(*sys.argv[1:])(vgcnkit)"
    )
    subprocess.run([sys.executable, "-c", code, *sorted(paths)], check=True)
