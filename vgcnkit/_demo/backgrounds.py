"""The static backgrounds of the generated set. Each is a row of randomised tiles."""

from collections.abc import Callable
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageDraw, ImageFilter

from vgcnkit._demo.actors import SUPERSAMPLING

BACKGROUND_HEIGHT = 176  # taller than a frame, so that the camera can move
TILE_WIDTH = 52
TRUNK_COLOR, GROUND_MARK_COLOR = "#94785a", "#00000020"


class Canvas(NamedTuple):
    """Draws shapes centred on `x`, with their bottom edge `y` pixels above the row `horizon`."""

    draw: ImageDraw.ImageDraw
    horizon: int

    def get_box(self, x: float, y: float, width: float, height: float) -> list[float]:
        edges = x - width / 2, self.horizon - y - height, x + width / 2, self.horizon - y
        return [float(edge * SUPERSAMPLING) for edge in edges]

    def draw_rectangle(self, x: float, y: float, width: float, height: float, color: str) -> None:
        self.draw.rectangle(self.get_box(x, y, width, height), color)

    def draw_ellipse(self, x: float, y: float, width: float, height: float, color: str) -> None:
        self.draw.ellipse(self.get_box(x, y, width, height), color)


def sample_pastel_color(rng: np.random.Generator) -> str:
    return f"hsl({rng.integers(360)}, 42%, 68%)"


def draw_cloud(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    if rng.random() < 0.5:
        altitude = rng.uniform(62, 88)
        for dx, height in [(-8, 6), (0, 10), (9, 7)]:
            canvas.draw_ellipse(x + dx, altitude, 18, height, "#fbfdff")


def draw_pebbles(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    for dx, depth in rng.uniform((0, 6), (TILE_WIDTH, 64), (16, 2)):
        canvas.draw_ellipse(x + dx, -depth, 3.5, 1.5, GROUND_MARK_COLOR)


def draw_floor_joints(canvas: Canvas, x: float) -> None:
    for row, (top, height) in enumerate([(0, 7), (7, 10), (17, 13), (30, 17), (47, 22)]):
        canvas.draw_rectangle(x, -top - height, TILE_WIDTH, 0.6, GROUND_MARK_COLOR)
        canvas.draw_rectangle(x + 26 * (row % 2), -top - height, 0.6, height, GROUND_MARK_COLOR)


def draw_window(canvas: Canvas, x: float) -> None:
    canvas.draw_rectangle(x, 38, 34, 36, "#fcfcfa")
    for dx, y in product((-8, 8), (40, 57)):
        canvas.draw_rectangle(x + dx, y, 14, 15, "#a9d4ee")


def draw_park_tile(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    draw_cloud(canvas, x, rng)
    draw_pebbles(canvas, x, rng)
    x, size, hue = x + rng.uniform(-12, 12), rng.uniform(0.8, 1.5), rng.choice([28, 85, 110, 125, 135])
    canvas.draw_rectangle(x, -3, 4 * size, 30 * size, TRUNK_COLOR)
    for dx, y, lightness in [(-9, 20, 48), (9, 21, 48), (0, 28, 56)]:
        canvas.draw_ellipse(x + dx * size, y * size, 24 * size, 24 * size, f"hsl({hue}, 38%, {lightness}%)")


def draw_beach_tile(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    draw_cloud(canvas, x, rng)
    draw_pebbles(canvas, x, rng)
    canvas.draw_rectangle(x, rng.uniform(3, 16), rng.uniform(18, 32), 0.7, "#ffffffa0")
    canvas.draw_ellipse(x, -1.5, 64, 3.5, "#f6fbfa")
    if rng.random() < 0.6:
        y = rng.uniform(18, 30)
        canvas.draw_rectangle(x, -7, 1.3, y + 20, TRUNK_COLOR)
        canvas.draw.chord(canvas.get_box(x, y, 38, 24), 180, 0, sample_pastel_color(rng))


def draw_street_tile(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    draw_cloud(canvas, x, rng)
    draw_floor_joints(canvas, x)
    height = int(rng.integers(48, 88))
    canvas.draw_rectangle(x, 0, 48, height, sample_pastel_color(rng))
    canvas.draw_rectangle(x, height, 51, 2, "#87838a")
    for dx, y in product((-14, 0, 14), range(6, height - 10, 15)):
        canvas.draw_rectangle(x + dx, y, 8, 9, "#eaf2f7")
    canvas.draw_rectangle(x, 0, 10, 16, "#7f7874")


def draw_gym_tile(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    draw_floor_joints(canvas, x)
    if rng.random() < 0.5:
        draw_window(canvas, x)
        canvas.draw_rectangle(x, -3, 36, rng.uniform(5, 16), sample_pastel_color(rng))
        return
    for dx in (-14, 14):
        canvas.draw_rectangle(x + dx, 0, 2, 72, "#bd935a")
    for y in range(6, 72, 7):
        canvas.draw_rectangle(x, y, 28, 1.4, "#bd935a")


def draw_room_tile(canvas: Canvas, x: float, rng: np.random.Generator) -> None:
    draw_floor_joints(canvas, x)
    if rng.random() < 0.5:
        draw_window(canvas, x)
        return
    color, y, width = sample_pastel_color(rng), rng.uniform(36, 54), rng.uniform(20, 32)
    canvas.draw_rectangle(x, y, width, 20, "#957c62")  # a framed picture
    canvas.draw_rectangle(x, y + 2, width - 4, 16, "#f6f2e8")
    canvas.draw_ellipse(x, y + 5, 11, 10, color)
    for box in [(x, 0, 36, 22), (x, 0, 45, 14), (x - 18, -4, 2, 4), (x + 18, -4, 2, 4)]:  # a sofa
        canvas.draw_rectangle(*box, color)
    for dx, (y, height) in product((-8.3, 8.3), [(4, 5), (10, 10)]):
        canvas.draw_rectangle(x + dx, y, 15.5, height, "#ffffff50")


class Location(NamedTuple):
    gradient: tuple[str, ...]  # colours at the top, just above the horizon, just below it, and at the bottom
    band: tuple[int, str]  # height and colour of the strip on the horizon
    draw_tile: Callable[[Canvas, float, np.random.Generator], None]


LOCATIONS = [
    Location(("#8cc2ec", "#e6f2f4", "#a9cc84", "#78ab58"), (9, "#8fb88a"), draw_park_tile),
    Location(("#7cc5ee", "#fbf0dc", "#f3e4bb", "#dfc286"), (20, "#62b5d0"), draw_beach_tile),
    Location(("#a8c6e4", "#f3e6d8", "#c9c7c4", "#9d9ca0"), (30, "#cdd0d8"), draw_street_tile),
    Location(("#c5d0d8", "#e9edee", "#e3c08c", "#cb9c5c"), (24, "#8fadc1"), draw_gym_tile),
    Location(("#e4d1b9", "#f3eadb", "#c4a98f", "#a5846a"), (4, "#faf6ee"), draw_room_tile),
]


def draw_background(width: int, horizon: int, rng: np.random.Generator) -> Image.Image:
    """Return a random location as an image of `width` x BACKGROUND_HEIGHT pixels."""
    location = LOCATIONS[rng.integers(len(LOCATIONS))]
    stops = np.array([list(bytes.fromhex(color[1:])) for color in location.gradient]) + rng.uniform(
        -10, 10, 3
    )
    stop_rows = [0, horizon - 1, horizon, BACKGROUND_HEIGHT]
    channels = [np.interp(np.arange(BACKGROUND_HEIGHT), stop_rows, channel) for channel in stops.T]
    gradient = Image.fromarray(np.stack(channels, 1)[:, None].clip(0, 255).astype(np.uint8))
    image = gradient.resize(
        (width * SUPERSAMPLING, BACKGROUND_HEIGHT * SUPERSAMPLING), Image.Resampling.NEAREST
    )
    canvas = Canvas(ImageDraw.Draw(image, "RGBA"), horizon)
    canvas.draw_rectangle(0, 0, 2 * width, *location.band)
    for x in np.arange(0, width + TILE_WIDTH, TILE_WIDTH) - rng.uniform(0, TILE_WIDTH):
        location.draw_tile(canvas, x, rng)
    # Haze and defocus keep the actor recognisable in a thumbnail.
    hazy = Image.blend(image.reduce(SUPERSAMPLING), gradient.resize((width, BACKGROUND_HEIGHT)), 0.15)
    return hazy.filter(ImageFilter.GaussianBlur(0.5))
