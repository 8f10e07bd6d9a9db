"""The built-in data set, `demo`: generated videos of drawn people, with UCF101's layout and file names.

The clips of a group share a `Scene`. Its actor, background, clutter and camera are sampled independently of
the action, except that the camera tracks an actor who walks or runs.
"""

import io
from itertools import product
from pathlib import Path
from typing import NamedTuple

import av
import joblib
import numpy as np
from filelock import FileLock
from PIL import Image

from vgcnkit._demo.actions import ACTIONS, FPS, SWAP_SIDES, Action, interpolate_poses
from vgcnkit._demo.actors import Actor, build_body, draw_body, sample_actor
from vgcnkit._demo.backgrounds import BACKGROUND_HEIGHT, draw_background
from vgcnkit._demo.clutter import Sprite, draw_sprite, sample_sprites
from vgcnkit._io.cache import get_cache_directory, translate_write_errors
from vgcnkit._io.files import write_file_atomically
from vgcnkit._progress import show_progress

VERSION = "v3"  # the name of the cache directory: change it whenever the pixels change
GROUPS = (1, 4, 7, 9, 11, 14, 16, 18, 21, 24)  # each of UCF101's official splits tests on three of them
CLIP_NUMBERS = (1, 2, 3, 4)
WIDTH, HEIGHT = 176, 132
CROP_WIDTH = 220  # the columns of the background that cover a frame at every zoom
MAX_PROCESSES = 8
START_OFFSET = 190  # pixels from the background's edge to the actor's first position


class Scene(NamedTuple):
    """What the clips of one group share."""

    seed: tuple[int, int]
    action: Action
    actor: Actor
    background: Image.Image
    horizon: int  # a row of `background`
    sprites: list[Sprite]
    yaw: float  # degrees; negative faces left
    scale: float  # pixels per metre
    tempo: float
    amplitude: float  # multiplies a cyclic action's range of motion
    pose_offset: np.ndarray  # degrees added to each joint angle
    is_left_handed: bool
    shake: float  # standard deviation of the camera's position, in pixels


def sample_scene(label: str, group: int) -> Scene:
    action, seed = ACTIONS[label], (list(ACTIONS).index(label), group)
    rng = np.random.default_rng([*seed, 0])
    horizon = int(rng.integers(102, 118))
    return Scene(
        seed=seed,
        action=action,
        actor=sample_actor(rng),
        background=draw_background(2 * START_OFFSET + int(200 * action.speed), horizon, rng),
        horizon=horizon,
        sprites=sample_sprites(rng),
        yaw=rng.choice([-1, 1]) * rng.uniform(32, 66),
        scale=HEIGHT * rng.uniform(0.33, 0.44),
        tempo=rng.uniform(0.8, 1.2),
        amplitude=rng.uniform(0.75, 1.05),
        pose_offset=rng.normal(0, 3, 17),
        is_left_handed=rng.random() < 0.3,
        shake=rng.uniform(0.6, 2.2),
    )


def sample_poses(scene: Scene, n_frames: int, tempo: float, rng: np.random.Generator) -> np.ndarray:
    """Return (n_frames, 18) poses of the scene's action, in the style of its actor."""
    poses = interpolate_poses(scene.action, n_frames, tempo, phase=rng.random())
    if scene.action.period_seconds:
        mean_pose = np.mean(scene.action.poses, axis=0)
        poses = mean_pose + scene.amplitude * (poses - mean_pose)
    poses[:, :17] += scene.pose_offset + rng.normal(0, 2, 17)
    return poses[:, SWAP_SIDES] if scene.is_left_handed else poses


def sample_camera(n_frames: int, shake: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """Return each frame's offset from the actor (complex pixels, x + iy) and zoom factor."""
    ramp = (1 - np.cos(np.linspace(0, np.pi, n_frames))) / 2
    pan_start, pan_end = rng.uniform(-22, 22, 2) + 1j * rng.uniform(-3, 3, 2)
    zoom_start, zoom_end = rng.uniform(0.93, 1.05, 2)
    # Hand-held shake: on each axis, a sum of four sinusoids of 0.4 to 2.5 Hz.
    seconds = np.arange(n_frames)[:, None, None] / FPS
    waves = np.sin(2 * np.pi * (rng.uniform(0.4, 2.5, (2, 4)) * seconds + rng.random((2, 4))))
    shake_x, shake_y = shake * waves.sum(axis=2).T / np.sqrt(2)
    offsets = pan_start + ramp * (pan_end - pan_start) + shake_x + 0.7j * shake_y
    return offsets, zoom_start + ramp * (zoom_end - zoom_start)


def render_background_frames(
    scene: Scene, centers: np.ndarray, zooms: np.ndarray, rng: np.random.Generator
) -> list[Image.Image]:
    """Return frames of the background and its clutter, seen by a camera aimed at `centers`."""
    middle = len(centers) // 2
    middle_xs = centers[middle].real + rng.uniform(-85, 85, len(scene.sprites))
    time_offsets = rng.integers(100, size=len(scene.sprites)).tolist()
    frames = []
    for index, (center, zoom) in enumerate(zip(centers.tolist(), zooms.tolist(), strict=True)):
        left = int(center.real) - CROP_WIDTH // 2
        crop = scene.background.crop((left, 0, left + CROP_WIDTH, BACKGROUND_HEIGHT))
        for sprite, middle_x, time_offset in zip(scene.sprites, middle_xs, time_offsets, strict=True):
            x = middle_x + (index - middle) * sprite.velocity - left
            draw_sprite(crop, sprite, index + time_offset, x, scene.horizon)
        half_diagonal = complex(WIDTH, HEIGHT) / (2 * zoom)
        low, high = center - left - half_diagonal, center - left + half_diagonal
        box = low.real, low.imag, high.real, high.imag
        frames.append(crop.resize((WIDTH, HEIGHT), Image.Resampling.BILINEAR, box))
    return frames


def render_clip(scene: Scene, clip_number: int) -> list[Image.Image]:
    rng = np.random.default_rng([*scene.seed, clip_number])
    n_frames, tempo = int(rng.integers(32, 61)), scene.tempo * rng.uniform(0.9, 1.1)
    poses = sample_poses(scene, n_frames, tempo, rng)
    offsets, zooms = sample_camera(n_frames, scene.shake, rng)

    step = scene.action.speed * tempo * scene.scale / FPS
    actor_xs = START_OFFSET + rng.uniform(-25, 25) + step * np.arange(n_frames)
    if scene.yaw < 0:
        actor_xs = scene.background.width - actor_xs
    centers = actor_xs + 0.5j * BACKGROUND_HEIGHT + offsets
    frames = render_background_frames(scene, centers, zooms, rng)

    ground_y = BACKGROUND_HEIGHT / 2 + scene.scale * rng.uniform(0.92, 1.0) + 2  # smaller is further away
    origins = complex(WIDTH, HEIGHT) / 2 + zooms * (actor_xs + 1j * ground_y - centers)
    body = build_body(scene.actor, scene.action, poses)
    draw_body(frames, body, scene.yaw + rng.uniform(-8, 8), zooms * scene.scale, origins)
    return frames


def encode_video(frames: list[Image.Image]) -> bytes:
    """Return an H.264 MP4 file, which every browser plays."""
    file = io.BytesIO()
    with av.open(file, "w", format="mp4") as video:
        # One thread, so that the bytes do not depend on the number of cores.
        stream = video.add_stream("libx264", FPS, {"preset": "superfast", "crf": "23", "threads": "1"})
        codec = stream.codec_context
        codec.width, codec.height, codec.pix_fmt = WIDTH, HEIGHT, "yuv420p"
        for frame in frames:
            video.mux(stream.encode(av.VideoFrame.from_ndarray(np.asarray(frame), "rgb24")))
        video.mux(stream.encode())
    return file.getvalue()


def render_videos(label: str, group: int, clip_numbers: list[int]) -> list[bytes]:
    scene = sample_scene(label, group)
    return [encode_video(render_clip(scene, clip_number)) for clip_number in clip_numbers]


def get_demo_directory() -> Path:
    """Return the cache directory of the generated videos, after generating those that are missing."""
    directory = get_cache_directory("demo") / VERSION
    clips = product(ACTIONS, GROUPS, CLIP_NUMBERS)
    paths = {clip: directory / clip[0] / "v_{}_g{:02}_c{:02}.mp4".format(*clip) for clip in clips}
    if all(path.exists() for path in paths.values()):
        return directory
    with translate_write_errors():
        directory.mkdir(parents=True, exist_ok=True)
        with FileLock(directory.with_suffix(".lock")):  # a second process waits, then finds no video missing
            for partial_file in directory.glob("*/.*.partial"):
                partial_file.unlink()
            missing: dict[tuple[str, int], list[int]] = {}
            for (label, group, clip_number), path in paths.items():
                if not path.exists():
                    missing.setdefault((label, group), []).append(clip_number)
            # Processes, since Pillow holds the GIL while it draws.
            parallel = joblib.Parallel(min(MAX_PROCESSES, joblib.cpu_count()), return_as="generator")
            results = parallel(
                joblib.delayed(render_videos)(*key, numbers) for key, numbers in missing.items()
            )
            for key, videos in zip(
                show_progress(missing, "Generating the demo videos"), results, strict=True
            ):
                for clip_number, video in zip(missing[key], videos, strict=True):
                    write_file_atomically(paths[*key, clip_number], video)
    return directory
