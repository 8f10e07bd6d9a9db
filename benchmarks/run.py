"""Time the kit beside the stock recipes: python benchmarks/run.py [--clips DIRECTORY] [ROW ...]

Each side of each row runs alone in a new process, with an empty cache. Use a quiet machine.
"""

import argparse
import importlib
import json
import os
import platform
import resource
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import stock
from inputs import cache_features, generate_features, write_videos
from scipy import sparse

import vgcnkit as vk
from vgcnkit.features import resolve_precision

N_CLIPS, N_FEATURES, WIDTH, EPOCHS = 13_320, 6_144, 256, 50
Job = Callable[[], Any]  # the timed part; whatever comes before it is set-up


# Row name -> backbone, n_frames and precision. The kit's side includes converting the model.
FEATURE_ROWS = {
    "features": ("resnet50", 3, "auto"),
    "features-int8": ("resnet50", 3, "int8"),
    "video-features": ("xclip", 8, "auto"),
    "video-features-int8": ("xclip", 8, "int8"),
}


def prepare_features(row: str, side: str, work_directory: Path) -> Job:
    paths = json.loads((work_directory / "paths.json").read_text())
    backbone, n_frames, precision = FEATURE_ROWS[row]
    if side == "kit":
        extract = partial(vk.extract_features, paths, n_frames, backbone, precision=precision)
    elif backbone == "xclip":
        extract = partial(stock.extract_xclip_features, paths)
    else:
        extract = partial(stock.extract_resnet_features, paths, int((work_directory / "batch").read_text()))
    return lambda: np.save(work_directory / f"{side}.npy", extract())


def describe_feature_row(row: str, work_directory: Path) -> str:
    backbone, _, precision = FEATURE_ROWS[row]
    a, b = (np.load(work_directory / f"{side}.npy") for side in ("kit", "stock"))
    cosine = (a * b).sum(axis=2) / np.linalg.norm(a, axis=2) / np.linalg.norm(b, axis=2)
    batch_size = (work_directory / "batch").read_text() if backbone == "resnet50" else "one clip"
    return (
        f"{row}: {len(a)} clips; {resolve_precision(backbone, precision)}; stock batch {batch_size}; "
        f"lowest cosine to stock {cosine.min():.5f}"
    )


def describe_instruction_set() -> str:
    supported = np._core._multiarray_umath.__cpu_features__  # type: ignore[attr-defined]
    names = [name for name in ("AVX2", "AVX512F", "AVX512VNNI", "AVX512BF16", "ASIMD") if supported.get(name)]
    limit = os.environ.get("ONEDNN_MAX_CPU_ISA")
    return " ".join(names) + (f" (oneDNN limited to {limit}; ONNX Runtime is not)" if limit else "")


def prepare_camera_frames(side: str, work_directory: Path) -> Job:
    if not (work_directory / "camera").exists():
        write_videos(work_directory / "camera", 8, 300, 1920, 1080)
    read = vk.read_frames if side == "kit" else stock.seek_frames
    return lambda: [read(str(path)) for path in sorted(work_directory.glob("camera/*/*"))]


def prepare_c3d(side: str, work_directory: Path) -> Job:
    clips = vk.load_dataset(write_videos(work_directory / side, 400, 16, 64, 48))
    split, y, pixels = vk.make_split(clips), clips.label.factorize()[0], vk.read_pixels(clips, 16, 32)
    # The stock side keeps TensorFlow's default for oneDNN, since its plain layers are slower with it on AVX2.
    importlib.import_module("vgcnkit.layers" if side == "kit" else "keras")
    if side == "kit":
        return lambda: vk.train("c3d", None, y, split, clips=clips)
    return lambda: stock.train_c3d(pixels, y, split.train, split.val, epochs=16)


def prepare_threshold_graph(side: str, work_directory: Path, n_clips: int = N_CLIPS) -> Job:
    x = generate_features(n_clips, N_FEATURES)[0]
    return (
        (lambda: vk.build_graph(x, "threshold")) if side == "kit" else lambda: stock.build_threshold_graph(x)
    )


def _prepare_training(policy: str, side: str, n_clips: int = N_CLIPS) -> Job:
    x, y, split = generate_features(n_clips, N_FEATURES)
    graph = vk.build_graph(x, policy)
    if side == "stock":  # imported before the kit's layers, it keeps its own default for oneDNN
        importlib.import_module("tensorflow")
    _ = vk.layers  # both sides import TensorFlow before timing starts
    if side == "kit":
        return lambda: vk.train("gcn", x, y, split, graph=graph, epochs=EPOCHS, patience=EPOCHS)
    return lambda: stock.train_gcn(
        x, y, split.train, split.val, graph.adjacency if graph.n_edges else None, EPOCHS
    )


def prepare_cached_features(side: str, work_directory: Path) -> Job:
    """UCF101's number of files, with generated cache entries of the real size."""
    paths = [work_directory / f"{number}.avi" for number in range(N_CLIPS)]
    for path in paths:
        path.write_text(path.name)
    time.sleep(2.1)  # the cache does not remember the digest of a file that was just written
    for path in paths:
        cache_features(path, {index: os.urandom(4 * 2048) for index in (0, 60, 120)}, 180)
    return lambda: vk.extract_features(paths)


def prepare_large_knn(side: str, work_directory: Path) -> Job:
    x = generate_features(133_000, 384)[0]
    return lambda: sparse.save_npz(
        work_directory / "knn.npz", vk.build_graph(x, "knn").adjacency, compressed=False
    )


def _prepare_large_training(model: str, work_directory: Path) -> Job:
    x, y, split = generate_features(133_000, 384)
    graph = vk.Graph(sparse.load_npz(work_directory / "knn.npz"))
    return lambda: vk.train(model, x, y, split, graph=graph, epochs=20 if model == "gcn" else None)


def _prepare_command(*arguments: str) -> Job:
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def prepare_matrix_peak(side: str, work_directory: Path) -> Job:
    a = vk.layers.tf.ones((8192, 8192))
    a @ a
    return lambda: a @ a


# The multiply-adds that the kit's method needs, as GFLOP.
_TRAIN, _VAL, _FIRST = 0.51 * N_CLIPS, 0.09 * N_CLIPS, N_FEATURES * WIDTH
GFLOP = {
    "matrix-peak": 2 * 8192**3 / 1e9,
    "threshold-graph": N_CLIPS**2 * N_FEATURES / 1e9,
    "train-self-loop": 2 * EPOCHS * (2 * _TRAIN + _VAL) * _FIRST / 1e9,
    "knn-133k": 2 * 133_000**2 * 384 / 1e9,
}
COMPARED: dict[str, Callable[[str, Path], Job]] = {
    **{row: partial(prepare_features, row) for row in FEATURE_ROWS},
    "camera-frames": prepare_camera_frames,
    "threshold-graph": prepare_threshold_graph,
    "threshold-graph-11777": partial(prepare_threshold_graph, n_clips=11_777),
    "threshold-graph-4099": partial(prepare_threshold_graph, n_clips=4_099),
    "train-threshold": lambda side, work_directory: _prepare_training("threshold", side, 11_777),
    "train-threshold-4099": lambda side, work_directory: _prepare_training("threshold", side, 4_099),
    "train-self-loop": lambda side, work_directory: _prepare_training("self-loop", side),
    "train-c3d": prepare_c3d,
}
ROWS: dict[str, Callable[[str, Path], Job]] = {
    "matrix-peak": prepare_matrix_peak,
    **COMPARED,
    "cached-features": prepare_cached_features,
    "import": lambda side, work_directory: _prepare_command("-c", "import vgcnkit"),
    "help": lambda side, work_directory: _prepare_command("-m", "vgcnkit", "--help"),
    "knn-133k": prepare_large_knn,
    "gcn-133k": lambda side, work_directory: _prepare_large_training("gcn", work_directory),
    "propagate-133k": lambda side, work_directory: _prepare_large_training("propagate", work_directory),
}


def measure_seconds(job: Job) -> float:
    start = time.perf_counter()
    job()
    return time.perf_counter() - start


def measure(row: str, side: str, work_directory: Path) -> list[float]:
    """Seconds and peak GB, from a process of its own."""
    env = os.environ | {"VGCNKIT_CACHE": str(work_directory / row), "VGCNKIT_PROGRESS": "0"}
    output = subprocess.check_output(
        [sys.executable, __file__, row, "--child", side, str(work_directory)], env=env
    )
    return json.loads(output.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("rows", nargs="*", help=", ".join(ROWS))
    parser.add_argument("--clips", default="demo", help="the videos for the feature rows")
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.child and args.rows == ["batch"]:
        paths = json.loads((Path(args.child[1]) / "paths.json").read_text())[:16]
        stock.extract_resnet_features(paths[:1], 3)
        sizes = {
            size: measure_seconds(partial(stock.extract_resnet_features, paths, size))
            for size in (1, 3, 6, 12, 24)
        }
        return print(json.dumps([min(sizes, key=lambda size: sizes[size])]))
    if args.child:
        seconds = measure_seconds(ROWS[args.rows[0]](args.child[0], Path(args.child[1])))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)
        return print(json.dumps([seconds, peak]))

    print(f"{platform.platform()}, {os.cpu_count()} cores, {describe_instruction_set()}\n")
    print(
        "| row | stock s | kit s | ratio | stock GB | kit GB | kit GFLOP/s |\n|---|---|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as directory:
        work_directory, notes = Path(directory), []
        for row in args.rows or ROWS:
            if row in FEATURE_ROWS and not (work_directory / "batch").exists():
                (work_directory / "paths.json").write_text(json.dumps(list(vk.load_dataset(args.clips).path)))
                (work_directory / "batch").write_text(str(measure("batch", "stock", work_directory)[0]))
            stock_seconds, stock_peak = (
                measure(row, "stock", work_directory) if row in COMPARED else (np.nan, np.nan)
            )
            kit_seconds, kit_peak = measure(row, "kit", work_directory)
            cells = (
                stock_seconds,
                kit_seconds,
                stock_seconds / kit_seconds,
                stock_peak,
                kit_peak,
                GFLOP.get(row, np.nan) / kit_seconds,
            )
            print(
                f"| {row} |",
                " | ".join("" if np.isnan(cell) else f"{cell:.2f}" for cell in cells),
                "|",
                flush=True,
            )
            if row in FEATURE_ROWS:
                notes.append(describe_feature_row(row, work_directory))
    print("", *notes, sep="\n")


if __name__ == "__main__":
    main()
