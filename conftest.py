"""Extend nbval's one execution of a notebook with checks of its fill-in cells and its panels."""

import os
import sys
from collections import defaultdict
from pathlib import Path

import nbformat
import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

sys.path.append(str(Path(__file__).parent / "tests"))
from exercises import CONTROLS_CHECK, format_exercise_check, is_fill_in_cell

os.environ["VGCNKIT_DATASET"] = "demo"  # kernels then ignore the data set that the user chose in lesson 00
LAB = pytest.StashKey()


class BrowserCheck(pytest.Item):
    """Attaches JupyterLab to the kernel in which nbval ran the lesson."""

    def runtest(self):
        from browser import CHROMIUM, Lab
        from browser_checks import check_panels_in_browser

        if not CHROMIUM:
            pytest.skip("no chromium on PATH")
        if LAB not in self.config.stash:
            self.config.stash[LAB] = Lab()
            self.config.add_cleanup(self.config.stash[LAB].close)
        check_panels_in_browser(self.config.stash[LAB], self.parent.kernel.km.connection_file)

    def reportinfo(self):
        return self.path, 0, f"{self.path.name}::{self.name}"


def create_check(collector, name, cell_number, source):
    cell = nbformat.v4.new_code_cell(source)
    return IPyNbCell.from_parent(
        collector, name=name, cell_num=cell_number, cell=cell, options=defaultdict(bool)
    )


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report(collector):
    report = yield
    if not (isinstance(collector, IPyNbFile) and report.passed):
        return report
    cells, items = collector.nb.cells, []
    code_indices = [index for index, cell in enumerate(cells) if cell.cell_type == "code"]
    for index, item in zip(code_indices, report.result, strict=True):
        items.append(item)
        if is_fill_in_cell(item.cell):
            source = format_exercise_check(cells, index)
            items.append(create_check(collector, f"solution {item.cell_num}", item.cell_num, source))
    if any("explore(" in cells[index].source for index in code_indices):
        items.append(create_check(collector, "controls", len(code_indices), CONTROLS_CHECK))
        items.append(BrowserCheck.from_parent(collector, name="browser"))
    report.result = items
    return report
