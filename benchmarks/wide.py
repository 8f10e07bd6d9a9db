"""Time the public calls on a small and a large generated input: python benchmarks/wide.py [SECTION ...]

Neither input is one that the kit was tuned on. Imports and weights are loaded before timing starts.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from inputs import cache_features, generate_features, write_videos
from PIL import Image

import vgcnkit as vk
from vgcnkit._io.label_file import LabelFile
from vgcnkit._optimized.backbones import load_optimized_backbone
from vgcnkit.experiment import ROWS
from vgcnkit.features import BACKBONES, resolve_precision
from vgcnkit.widgets.labeling import LabelingPanel
from vgcnkit.widgets.labeling_session import LabelingSession

Timed = Callable[[str, Callable[[], Any]], Any]
OTHER_BACKBONE = "resnet18.a1_in1k"


def time_video(timed: Timed, large: bool, work_directory: Path) -> None:
    """8 clips of 160 x 120 and 2 s, or of 1080p and 5 s"""
    directory = write_videos(work_directory, 8, *((150, 1920, 1080) if large else (60, 160, 120)))
    clips = timed("load_dataset", lambda: vk.load_dataset(directory))
    timed("read_frames, one clip", lambda: vk.read_frames(clips.path[0]))
    timed("read_frames, 16 frames", lambda: vk.read_frames(clips.path[1], 16))
    timed("read_frames, cluster", lambda: vk.read_frames(clips.path[2], sampling="cluster"))
    timed("count_frames", lambda: vk.count_frames(clips.path[3]))
    timed("widgets.play", lambda: vk.widgets.play(clips.path[4]))
    timed("widgets.play, again", lambda: vk.widgets.play(clips.path[4]))
    timed("read_pixels, 16 frames of every clip", lambda: vk.read_pixels(clips, 16, 112))
    for backbone, n_frames in [
        ("resnet50", 3),
        ("resnet50", 16),
        ("dinov2-small", 16),
        ("xclip", 8),
        (OTHER_BACKBONE, 16),
    ]:
        load_optimized_backbone(BACKBONES.get(backbone, backbone), resolve_precision(backbone))
        extract = partial(vk.extract_features, clips, n_frames, backbone)
        timed(f"extract_features, {backbone}, {n_frames} frames", extract)


def time_graphs(timed: Timed, large: bool, work_directory: Path) -> None:
    """500 or 10,000 clips of 4 frames x 768 features, in 101 classes"""
    x, y, _ = generate_features(10_000 if large else 500, 4 * 768)
    feats, clips = (
        x.reshape(len(x), 4, -1),
        pd.DataFrame({"label": y, "group": np.arange(len(y)) % (len(y) // 5)}),
    )
    timed("make_split", lambda: vk.make_split(clips, "groups", labels_per_class=5))
    nodes = timed("make_nodes, hierarchy", lambda: vk.make_nodes(feats, "hierarchy"))
    timed("pairwise_distances", lambda: vk.pairwise_distances(x))
    knn = timed("build_graph, knn", lambda: vk.build_graph(x))
    timed("build_graph, knn across groups", lambda: vk.build_graph(x, groups=clips.group))
    timed("build_graph, knn of the hierarchy", lambda: vk.build_graph(nodes))
    timed("build_graph, random", lambda: vk.build_graph(x, "random"))
    dense = timed("build_graph, threshold", lambda: vk.build_graph(x, "threshold"))
    timed("build_graph, a quantile", lambda: vk.build_graph(x, "threshold", quantile=0.01))
    timed(
        "build_graph, weighted complete",
        lambda: vk.build_graph(x, "complete", weighted=True, metric="centred"),
    )
    for name, graph in {"knn": knn, "threshold": dense}.items():
        timed(f"graph_stats, {name}", partial(vk.graph_stats, graph, clips.label, clips.group))
        timed(f"normalize, {name}", partial(vk.normalize, graph))
        timed(f"prune, {name}", partial(graph.prune, 3))
    timed("union of the two", lambda: knn | dense)


def time_models(timed: Timed, large: bool, work_directory: Path) -> None:
    """the same features; networks for 10 epochs"""
    x, y, split = generate_features(10_000 if large else 500, 4 * 768)
    train = partial(vk.train, x=x.reshape(len(x), 4, -1), labels=y, split=split)
    built = {policy: vk.build_graph(x, policy) for policy in ("complete", "self-loop", "threshold", "knn")}
    for name in ["mlp", "lstm", *(f"gcn-{policy}" for policy in built), "gat-knn", "appnp-knn"]:
        options = ROWS[name].options
        timed(
            f"train, {name}",
            partial(
                train,
                ROWS[name].model,
                graph=built.get(options.get("policy", "")),
                layer=options.get("layer"),
                epochs=10,
            ),
        )
    for name in ("probe", "spreading", "propagate"):
        timed(f"train, {name}", partial(train, name, graph=built["knn"]))
    timed("train, propagate on threshold", partial(train, "propagate", graph=built["threshold"]))


def time_pixels(timed: Timed, large: bool, work_directory: Path) -> None:
    """120 clips, 2 epochs; the default size, or width 32 at 64 pixels"""
    clips = vk.load_dataset(write_videos(work_directory, 120, 16, 160, 120))
    split = vk.make_split(clips)
    sizes: dict[str, Any] = {"width": 32, "size": 64} if large else {}
    for name in ("c3d", "lrcn"):
        timed(
            f"train, {name}",
            partial(vk.train, name, None, clips.label, split, clips=clips, epochs=2, **sizes),
        )


def _write_pictures(work_directory: Path, n_pictures: int, n_classes: int) -> Path:
    """Write class directories of pictures, and put generated features for them in the cache."""
    x, y, _ = generate_features(n_pictures, 2048)
    for number, (features, label) in enumerate(zip(x, y % n_classes, strict=True)):
        (work_directory / str(label)).mkdir(exist_ok=True)
        Image.fromarray(features.view(np.uint8).reshape(64, -1)).save(
            path := work_directory / str(label) / f"{number}.bmp"
        )
        cache_features(path, {0: features.tobytes()}, 1)
    time.sleep(2.1)  # the cache does not remember the digest of a file that was just written
    return work_directory


def time_saved_model(timed: Timed, large: bool, work_directory: Path) -> None:
    """300 or 6,000 pictures with cached features; 100 new ones"""
    _write_pictures(work_directory, 6_100 if large else 400, 20)
    timed("load_dataset", lambda: vk.load_dataset(work_directory))
    clips = timed("load_dataset, again", lambda: vk.load_dataset(work_directory)).sample(
        frac=1, random_state=0
    )
    timed("describe_dataset", lambda: vk.describe_dataset(clips))
    new, clips = clips[:100], clips[100:]
    timed(
        "compare, five models on kNN",
        lambda: vk.compare(
            clips,
            ["gcn-random", "spreading", "propagate", "propagate-across-groups", "propagate-one-at-a-time"],
            epochs=10,
        ),
    )
    for name, epochs in {"propagate": None, "gcn": 10, "mlp": 10}.items():
        model = timed(f"fit, {name}", partial(vk.fit, clips, name, epochs=epochs))
        timed(f"predict, {name}, 100 clips", partial(model.predict, new))
        if name == "propagate":
            timed("predict, one clip", partial(model.predict, new.path.iloc[0]))
            timed("neighbours", partial(model.neighbours, new.path.iloc[0]))
            timed("save", partial(model.save, work_directory / "model.vgcn"))
            timed("load_model", lambda: vk.load_model(work_directory / "model.vgcn"))


def time_labeling(timed: Timed, large: bool, work_directory: Path) -> None:
    """300 or 3,000 pictures with cached features, and 20 labels"""
    clips = vk.load_dataset(_write_pictures(work_directory, 3_000 if large else 300, 10))
    x = vk.extract_features(clips, n_frames=1)
    selected = timed("select_clips_to_label", lambda: vk.select_clips_to_label(x, 20))
    clips["label"] = clips.label.where(clips.index.isin(selected))
    model = timed("fit, 20 labels", lambda: vk.fit(clips, backbone="resnet50", n_frames=1))
    timed("predict_labels", lambda: model.predict_labels(clips))

    labels = work_directory / "labels.csv"
    vk.write_csv(clips.loc[selected, ["path", "label"]], labels)
    file = LabelFile(labels, None)
    panel = timed("panel: open", lambda: _open_panel(clips, x[:, 0], file))
    timed("panel: label one clip", lambda: _send_label(panel))
    while len(panel.session.state.queue) > 1:
        _send_label(panel)
    timed("panel: finish a batch", lambda: _send_label(panel))

    for path in list(work_directory.glob("*/*.bmp")):
        path.rename(work_directory / path.name)
    vk.write_csv(clips.loc[selected].assign(path=clips["name"] + ".bmp")[["path", "label"]], labels)
    options = ["--labels", labels, "--out", work_directory / "all.csv", "--backbone", "resnet50"]
    timed("vgcnkit label", lambda: _run_command("label", work_directory, *options))


def _open_panel(clips: pd.DataFrame, x: np.ndarray, file: LabelFile) -> LabelingPanel:
    panel = LabelingPanel(LabelingSession(clips, x, "resnet50", file, batch_size=20, seed=0))
    panel.run()
    return panel


def _send_label(panel: LabelingPanel) -> None:
    panel._handle_message(None, {"step": panel.step, "action": "label", "label": "0"}, [])


def _run_command(*arguments: Any) -> None:
    subprocess.run([sys.executable, "-m", "vgcnkit", *map(str, arguments)], check=True, capture_output=True)


def time_recording(timed: Timed, large: bool, work_directory: Path) -> None:
    """20 s at 320 x 240, or 3 minutes at 720p; windows of 2 s, ResNet50"""
    model = vk.fit(vk.load_dataset(write_videos(work_directory / "known", 12, 30, 160, 120)))
    model.save(model_path := work_directory / "model.vgcn")
    directory = write_videos(work_directory / "new", 2, *((5400, 1280, 720) if large else (600, 320, 240)))
    first, second = sorted(directory.glob("*/*"))
    timed("predict_timeline", lambda: model.predict_timeline(first))
    timed("vgcnkit predict --timeline", lambda: _run_command("predict", model_path, second, "--timeline", 2))
    timed("vgcnkit predict, cached", lambda: _run_command("predict", model_path, work_directory / "known"))


def time_reports(timed: Timed, large: bool, work_directory: Path) -> None:
    """the recorded runs on 10 and on 101 classes"""
    report = timed("recorded", lambda: vk.recorded("ucf101-one-frame" if large else "ucf101-ten-classes"))
    summary = timed("summary", lambda: report.summary())
    timed("gain", lambda: report.gain("gcn-self-loop", over="mlp"))
    counts = timed("confusion", report.where(model="mlp").confusion)
    timed("Report.save", lambda: report.save(work_directory))
    figures = vk.figures
    figures.use_style()
    timed("figures.plot_confusion", lambda: figures.render_figure(figures.plot_confusion(counts)))
    timed("figures.plot_confusion_interactive", lambda: figures.plot_confusion_interactive(counts).to_json())
    bars = {name: rows for name, rows in summary.groupby("split")}  # noqa: C416
    timed("figures.plot_accuracy_bars", lambda: figures.render_figure(figures.plot_accuracy_bars(bars)))


SECTIONS = {
    section.__name__.removeprefix("time_"): section
    for section in (
        time_video,
        time_graphs,
        time_models,
        time_pixels,
        time_saved_model,
        time_labeling,
        time_recording,
        time_reports,
    )
}


def measure_section(section: Callable, large: bool) -> dict[str, float]:
    seconds = {}

    def timed(name: str, job: Callable[[], Any]) -> Any:
        start, result = time.perf_counter(), job()
        seconds[name] = time.perf_counter() - start
        return result

    with (
        tempfile.TemporaryDirectory() as work_directory,
        tempfile.TemporaryDirectory() as os.environ["VGCNKIT_CACHE"],
    ):
        section(timed, large, Path(work_directory))
    return seconds


def main() -> None:
    os.environ["VGCNKIT_PROGRESS"] = "0"
    for name in dir(vk):
        getattr(vk, name)
    for name in sys.argv[1:] or SECTIONS:
        small, large = (measure_section(SECTIONS[name], large) for large in (False, True))
        print(f"\n| {SECTIONS[name].__doc__} | small, s | large, s |\n|---|---|---|")
        for call in small:
            print(f"| {call} | {small[call]:.2f} | {large[call]:.2f} |", flush=True)


if __name__ == "__main__":
    main()
