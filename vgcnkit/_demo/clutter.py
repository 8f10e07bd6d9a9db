"""Objects that move behind the actor, independently of the action: pedestrians, balls and balloons."""

from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw

from vgcnkit._demo.actions import ACTIONS, FPS, interpolate_poses
from vgcnkit._demo.actors import SHIRT_COLORS, SUPERSAMPLING, build_body, draw_body, sample_actor


class Sprite(NamedTuple):
    images: list[Image.Image]  # one animation cycle, in RGBA
    velocity: float  # pixels per frame, to the right
    elevation: float  # pixels from the horizon up to the bottom edge
    bounce_height: float = 0  # pixels


def make_pedestrian(rng: np.random.Generator) -> Sprite:
    action = ACTIONS["Running" if rng.random() < 0.25 else "Walking"]
    scale, direction = rng.uniform(19, 28), int(rng.choice([-1, 1]))
    n_frames = round(action.period_seconds * FPS)
    images = [Image.new("RGBA", (48, 64)) for _ in range(n_frames)]
    body = build_body(sample_actor(rng), action, interpolate_poses(action, n_frames, tempo=1, phase=0))
    draw_body(images, body, 80 * direction, np.full(n_frames, scale), np.full(n_frames, 24 + 60j))
    return Sprite(images, direction * action.speed * scale / FPS, elevation=10 - scale)


def make_ball(rng: np.random.Generator) -> Sprite:
    size = SUPERSAMPLING * int(rng.integers(9, 15))
    color, images = str(rng.choice(SHIRT_COLORS[:8])), []
    for angle in range(0, 180, 15):
        image = Image.new("RGBA", (size, size))
        draw = ImageDraw.Draw(image)
        for quadrant, fill in enumerate([color, "#f7f5ee"] * 2):
            draw.pieslice((0, 0, size - 1, size - 1), angle + 90 * quadrant, angle + 90 * quadrant + 90, fill)
        images.append(image.reduce(SUPERSAMPLING))
    direction = int(rng.choice([-1, 1]))
    return Sprite(images[::direction], direction * rng.uniform(1, 2.5), -12, rng.uniform(8, 45))


def make_balloon(rng: np.random.Generator) -> Sprite:
    image = Image.new("RGBA", (42, 108))
    draw = ImageDraw.Draw(image)
    draw.line((21, 50, 18, 80, 22, 108), "#55555a", 2)
    draw.ellipse((0, 0, 41, 52), str(rng.choice(SHIRT_COLORS[:8])))
    draw.ellipse((9, 9, 17, 20), "#f5f0f0")
    return Sprite([image.reduce(SUPERSAMPLING)], rng.uniform(-1, 1), rng.uniform(20, 55), bounce_height=2)


def sample_sprites(rng: np.random.Generator) -> list[Sprite]:
    """Return two to four sprites, ordered from back to front."""
    factories = [make_pedestrian, make_pedestrian, make_ball, make_balloon]
    sprites = [factories[index](rng) for index in rng.integers(len(factories), size=rng.integers(2, 5))]
    return sorted(sprites, key=lambda sprite: -sprite.elevation)


def draw_sprite(image: Image.Image, sprite: Sprite, frame_index: int, x: float, horizon: int) -> None:
    """Draw `sprite` on `image` in place, centred on column `x`."""
    source = sprite.images[frame_index % len(sprite.images)]
    bottom = horizon - sprite.elevation - sprite.bounce_height * abs(np.sin(0.14 * frame_index))
    image.paste(source, (round(x - source.width / 2), round(bottom - source.height)), source)
