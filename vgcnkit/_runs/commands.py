"""The commands run, init, lab and cache."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import vgcnkit as vk
from vgcnkit._io import cache
from vgcnkit._io.course import FIRST_LESSON, copy_course
from vgcnkit._validation import KitError, check_number

TABLE_2_LESSON = "07_gcn_vs_baselines"


def run_notebooks(target: str = TABLE_2_LESSON, parameters: Iterable = (), **options: Any) -> None:
    """Execute a notebook or a run file. Print its devices, its files and, last, its results."""
    for name in options.keys() & {"workers", "timeout"}:
        check_number(options[name], f"--{name}", 1, integer=True)
    from vgcnkit._runs.console import format_results, format_table_2
    from vgcnkit._runs.sweep import run_target

    outcome = run_target(target, dict(parameters), **options)
    notebook, page = outcome.notebook, outcome.notebook.with_suffix(".html")
    devices = ", ".join(f"{framework} on {device}" for framework, device in outcome.devices.items())
    if devices or not outcome.errors:
        print(f"\nDevices:  {devices or 'cpu (neither torch nor TensorFlow was used)'}")
    if outcome.report:
        print(f"Results:  {notebook.with_name('results.csv')}")
    if page.exists():
        print(f"Report:   {page}")
    print(f"Notebook: {notebook}")
    if outcome.report:
        format_report = format_table_2 if notebook.stem == TABLE_2_LESSON else format_results
        print(f"\n{format_report(outcome.report)}")
    if outcome.errors:
        raise KitError("\n".join(outcome.errors))


def init_course(directory: Path) -> None:
    copied, skipped = copy_course(directory)
    suffix = f"; kept {len(skipped)} existing files" if skipped else ""
    print(f"Copied {len(copied)} files into {directory}{suffix}.")
    print("Change to that directory, and start with: vgcnkit lab")


def start_lab(options: list[str]) -> None:
    if not FIRST_LESSON.is_file():
        raise KitError(f"There is no {FIRST_LESSON} here: change to the course, or run `vgcnkit init .`.")
    from jupyterlab.labapp import main

    main([str(FIRST_LESSON), *options])


def _fill_cache(dataset: str) -> None:
    from vgcnkit.backbones import load_backbone
    from vgcnkit.config import BACKBONES
    from vgcnkit.labeling import LABELING_FEATURES

    for backbone in BACKBONES:
        load_backbone(backbone)  # downloads the weights even if every feature is cached
        for source in dict.fromkeys(["demo", dataset]):
            print(f"Extracting {backbone} features of {source}", flush=True)
            options = (
                LABELING_FEATURES if backbone == LABELING_FEATURES["backbone"] else {"backbone": backbone}
            )
            vk.extract_features(vk.load_dataset(source), **options)


def manage_cache(clear: bool = False, fill: str | None = None) -> None:
    if clear:
        cache.clear_cache()
    if fill is not None:
        _fill_cache(fill)
    sizes = cache.measure_cache_size()
    print(f"Cache: {cache.get_cache_directory('features').parent} (set VGCNKIT_CACHE to move it)")
    for section, size in (sizes | {"total": sum(sizes.values())}).items():
        print(f"  {section:<10}{size / 1e6:>10,.1f} MB")
